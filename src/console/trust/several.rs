//! Doing one thing to many contacts at once: to those whom the filters of Contacts leave, or to some of them.

use maud::{Markup, html};

use crate::{
    console::{clip::short, feed, form_data::FormData, grid, page::Page, parts, reply::Reply},
    pb::{self, DecayPolicy, command::Kind},
    refusal, require,
    rulesets::trust::several::{contacts_among, tasks_among},
    wording::phrases::count,
};

/// With more NPCs than this, the filters must do the choosing.
const MOST_TICKS: usize = 60;
const POLICIES: [(DecayPolicy, &str); 3] = [
    (DecayPolicy::Monthly, "Decay monthly"),
    (DecayPolicy::Yearly, "Decay yearly"),
    (DecayPolicy::Never, "Never decay"),
];

pub fn card(page: &Page) -> Markup {
    let found = grid::found(page);
    let filters = ["find", "tag", "character"].map(|name| (name, page.query.text(name)));
    let names = page.names();
    let body = html! {
        form method="post" action=(page.href_with("/several", &filters)) {
            p.muted { "For every contact between the " (count(found.characters.len() as i64, "character")) " and the " (count(found.npcs.len() as i64, "NPC")) " that the filters leave. One undo takes it back." }
            @if found.npcs.len() <= MOST_TICKS {
                details {
                    summary { "Only some of these NPCs" }
                    div.ticks { @for npc in &found.npcs { label.tick { input type="checkbox" name="only" value=(npc.id); span { (short(names.npc(&npc.id))) } } } }
                }
            }
            div.actions {
                button name="what" value="keepInTouch" { "Keep in touch with all" }
                @for (policy, label) in POLICIES { button name="what" value=(policy.as_str_name()) { (label) } }
                button name="what" value="cancelTask" { "Cancel their tasks" }
            }
            div.outcome role="alert" {}
        }
        div.actions {
            span.muted { "In the whole campaign, whatever the filters:" }
            (parts::opens(page, "Clear stale proposals", "cancelStaleTasks", &[("days", "30")]))
        }
    };
    parts::card("several", "Several at once", body)
}

pub async fn submit(page: Page, posted: FormData) -> Reply {
    let found = grid::found(&page);
    let characters: Vec<String> = found.characters.iter().map(|row| row.id.clone()).collect();
    let mut npcs: Vec<String> = found.npcs.iter().map(|row| row.id.clone()).collect();
    if !posted.text("only").is_empty() {
        npcs.retain(|npc| posted.all("only").any(|ticked| ticked == npc));
    }
    let pairs = || contacts_among(&page.state, &characters, &npcs).into_iter();
    let commands: Vec<Kind> = match posted.text("what") {
        "keepInTouch" => pairs().map(|(character, npc)| pb::KeepInTouch { character, npc }.into()).collect(),
        "cancelTask" => tasks_among(&page.state, &characters, &npcs)
            .into_iter()
            .map(|task| pb::CancelTask { task }.into())
            .collect(),
        policy => {
            let policy =
                DecayPolicy::from_str_name(policy).ok_or_else(|| refusal!(InvalidField, "tap what to do"))?.into();
            pairs().map(|(character, npc)| pb::SetDecayPolicy { character, npc, policy }.into()).collect()
        }
    };
    require!(!commands.is_empty(), InvalidField, "none of them has anything that this would change");
    let steps = commands.into_iter().map(|command| pb::Step::of(command, Vec::new())).collect();
    Ok(feed::told(&page, &page.execute(&posted, steps).await?))
}
