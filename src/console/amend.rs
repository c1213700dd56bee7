//! The screen for ruling on a dispute or amending a command. `ruling.rs` reads what it posts.

use axum::response::Response;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{
    clip::fit,
    disputes, feed, fields,
    form_data::FormData,
    forms::Form,
    layout, oversize,
    page::Page,
    parts,
    reply::{Reply, go_to},
    ruling::{EDIT, INSERT, INSERTED, ON_DAY},
    terms,
};
use crate::{
    error::Result,
    game::{SHARED_COMMANDS, reading::Occasion},
    pb, require, rulesets,
    wording::{
        paragraphs::{key_event, paragraphs, text_of},
        point,
    },
};

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let explain = async |sequence| {
        page.call(pb::ExplainEventRequest { campaign: page.id(), sequence, ..Default::default() }).await
    };
    let mut named = explain(page.sequence()?).await?;
    // What is ruled on is the roll as it stands now, and a check's secret terms stand for the check.
    if named.newest_sequence > 0 {
        named = explain(named.newest_sequence).await?;
    }
    if let Some(pb::Event { sequence, body: Some(pb::event::Body::CheckDetailed(_)), .. }) = named.event {
        named = explain(sequence - 1).await?;
    }
    let dispute = disputes::by_id(&page, page.query.text("dispute")).await?;
    // On a disputed event, an amendment is the ruling.
    let open = named.disputes.iter().find(|dispute| dispute.status() == pb::DisputeStatus::Open && named.amendable);
    let dispute = dispute.as_ref().or(open);
    let event = named.event.clone().unwrap_or_default();
    let dispute_id = dispute.map_or("", |dispute| &dispute.id);
    let link = |sequence: u64| page.href_with(&format!("/amend/{sequence}"), &[("dispute", dispute_id)]);
    let related = related(&page, &named, link).await?;
    let (title, verb) = match dispute {
        Some(_) => ("Rule on a dispute", "Give the ruling"),
        None if named.revertible && !named.amendable => ("Revert a ruling", "Revert"),
        None => ("Amend history", "Amend"),
    };
    // The script keeps what is typed under this name while the GM goes from one command to another.
    let draft = format!("{} {dispute_id}", page.campaign);
    let content = html! {
        div.heading { div { p.eyebrow { a href=(page.href("/disputes")) { "Disputes" } } h1 { (title) } } }
        @if let Some(dispute) = dispute { section.card { (disputes::claim(&page, dispute, 32 << 10)) } }
        form.columns method="post" action=(page.href("/amend")) data-preview=(page.href("/preview")) data-draft=(draft) {
            input type="hidden" name="sequence" value=(event.sequence);
            input type="hidden" name="dispute" value=(dispute_id);
            div.stack {
                section.card { h2 { "Event #" (event.sequence) } (terms::story(&page, &named, 16 << 10)) (terms::to_rule_on(&page, &named, link)) }
                section.card { h2 { "What to change" } (changes(&page, &named, dispute_id)?) (related) }
            }
            section.card.sticky {
                h2 { "Before and after" }
                div.preview aria-live="polite" {}
                (words(dispute.is_some()))
                @if !page.rule_set.advance_dice.is_empty() {
                    (parts::tick("skipNewDecay", "Roll no decay check that was never rolled before", true))
                    (parts::tick("holdNewTasks", "Hold any task that was never rolled, until today", true))
                }
                (parts::submit(verb))
            }
        }
    };
    Ok(layout::campaign(&page, "/disputes", title, content))
}

fn words(is_ruling: bool) -> Markup {
    let field = |name: &str, label: &str, readers: &str, is_required: bool| {
        html! {
            div.field {
                label for=(name) { (label) }
                textarea id=(name) name=(name) rows="2" required[is_required] data-quiet aria-describedby={ (name) "-help" } {}
                small id={ (name) "-help" } { (readers) }
            }
        }
    };
    html! {
        (field("reason", if is_ruling { "Ruling" } else { "Reason" }, "The table sees it, so leave out a CR or any other secret.", true))
        (field("gmNote", "Your own note", "Only the GM sees it. It is kept with the change.", false))
    }
}

/// The fault may be in another roll of the same command, or in another command about the same people.
async fn related(page: &Page, named: &pb::ExplainEventResponse, link: impl Fn(u64) -> String) -> Result<Markup> {
    let event = named.event.clone().unwrap_or_default();
    let pb::Subjects { character, npc, task, .. } = event.subjects();
    let filter = pb::ListEventsRequest {
        character: character.into(),
        npc: npc.into(),
        task: task.into(),
        page_size: 24,
        ..Default::default()
    };
    let (mut others, _) = feed::latest(page, filter).await?;
    others.retain(|other| !other.superseded && !other.is_of_same_command_as(&event));
    let rolls = named.command_events.iter().filter(|other| !other.rolls.is_empty() && other.sequence != event.sequence);
    let rolls: Vec<(u64, String)> = rolls.map(|other| (other.sequence, other.story.clone())).collect();
    let others: Vec<(u64, String)> =
        paragraphs(&others).iter().rev().map(|paragraph| (key_event(paragraph).sequence, text_of(paragraph))).collect();
    let listing = |title: &str, rows: &[(u64, String)], is_open: bool| {
        html! {
            @if !rows.is_empty() {
                details open[is_open] { summary { (title) } ul.rows { @for (sequence, story) in rows { li { a href=(link(*sequence)) { "#" (sequence) " " (fit(story, 400)) } } } } }
            }
        }
    };
    Ok(html! {
        (listing("Another roll of this command", &rolls, event.rolls.is_empty()))
        (listing("Another command", &others, false))
    })
}

/// One thing that a ruling can do.
struct Choice {
    value: &'static str,
    label: &'static str,
    /// Shown while it is chosen.
    fields: Markup,
}

fn choices(page: &Page, named: &pb::ExplainEventResponse, dispute: &str) -> Result<Vec<Choice>> {
    let event = named.event.clone().unwrap_or_default();
    let stands = named.amendable && !named.restorable;
    let mut choices = Vec::new();
    let mut offer = |value, label, fields| choices.push(Choice { value, label, fields });
    match (event.rolls.is_empty() || !stands, dispute.is_empty()) {
        (false, true) => offer("terms", "Only the numbers above", html! {}),
        (false, false) => offer("terms", "Only the numbers above. If none is changed, the record stands", html! {}),
        (true, false) => offer("terms", "Nothing: the record stands", html! {}),
        (true, true) => {}
    }
    if named.revertible && !named.amendable && dispute.is_empty() {
        offer("revert", "Take it back", html! {});
    }
    if named.restorable {
        offer("restore", "Bring the command back", html! {});
    }
    if stands && !event.rolls.is_empty() {
        let names = page.names();
        let dice: Vec<(&str, String)> = event.rolls.iter().map(|roll| (&*roll.name, names.die(roll))).collect();
        let die = parts::select("reroll", "Die", "", dice.iter().map(|(name, label)| (*name, &**label)));
        let face = parts::input("face", "New face", "", "server rolls");
        let fields = html! { div.fields { (die) (face) } (parts::tick("keepBetter", "The higher face counts", false)) };
        offer("reroll", "Roll a die again", fields);
    }
    if stands && page.rule_set.occasion(&event) == Occasion::Due {
        offer("waive", "Waive this check, and nothing else", html! {});
    }
    let name = named.command.as_ref().and_then(|command| command.kind.as_ref()).map_or("", |kind| kind.name());
    if stands && fields::command_message(name).is_ok() {
        // Two forms could take more than a page has room for.
        let fields = match page.query.text("insert") {
            "" => edit_form(page, name, json!(named.command)[name].take(), dispute)?,
            _ => html! { a.button href=(edit_link(page, dispute, "")) { "Show its fields" } },
        };
        offer("edit", "Edit the command", fields);
    }
    if stands {
        offer("void", "Take the command out", html! {});
    }
    if named.amendable {
        let is_advance = stands && name == pb::AdvanceTime::JSON_NAME;
        let label = if is_advance {
            "Enter a forgotten command before it, or on one of its days"
        } else {
            "Enter a forgotten command before it"
        };
        offer("insert", label, insertion(page, dispute, is_advance)?);
    }
    Ok(choices)
}

fn changes(page: &Page, named: &pb::ExplainEventResponse, dispute: &str) -> Result<Markup> {
    let choices = choices(page, named, dispute)?;
    let asked = if page.query.text("insert").is_empty() { page.query.text("change") } else { "insert" };
    let chosen = choices.iter().find(|choice| choice.value == asked).or(choices.first()).map(|choice| choice.value);
    Ok(html! {
        @if choices.is_empty() { p.muted { "This event is not from a game command, so it stands as it is." } }
        @for choice in &choices {
            div.option {
                label.tick { input type="radio" name="change" value=(choice.value) checked[Some(choice.value) == chosen]; span { (choice.label) } }
                div.detail { (choice.fields) }
            }
        }
    })
}

fn edit_form(page: &Page, name: &str, mut values: Value, dispute: &str) -> Result<Markup> {
    let too_long = oversize::take_out(page, &mut values);
    let without = Vec::from_iter(too_long.iter().map(|field| &*field.name));
    let form = Form { page, id: "amend", prefix: EDIT, values: &values, without: &without, is_amending: true };
    let with_room_for = |field: &str| html! { a href=(edit_link(page, dispute, field)) { "Edit that" } };
    Ok(html! { (form.fields(&fields::command_message(name)?, None)) (oversize::notes(page, &too_long, with_room_for)) })
}

/// `first` is a field to make room for, or nothing.
fn edit_link(page: &Page, dispute: &str, first: &str) -> String {
    page.href_with(&here(page), &[("dispute", dispute), ("change", "edit"), (oversize::FIRST, first)])
}

fn here(page: &Page) -> String {
    format!("/amend/{}", page.segment("sequence"))
}

/// The form of the command to enter, or until one is picked, a link for each game command.
fn insertion(page: &Page, dispute: &str, is_advance: bool) -> Result<Markup> {
    let picked = page.query.text("insert");
    if !picked.is_empty() {
        let form = Form { page, id: "amend", prefix: INSERT, values: &json!({}), without: &[], is_amending: true };
        return Ok(html! {
            p.subject { (rulesets::spec(picked)?.title) }
            input type="hidden" name=(INSERTED) value=(picked);
            @if is_advance { (parts::input(ON_DAY, "On which day of the advance", "", "before it")) }
            (form.fields(&fields::command_message(picked)?, None))
        });
    }
    let here = here(page);
    let commands = SHARED_COMMANDS.iter().chain(page.rule_set.commands);
    let listed = commands.filter(|command| fields::command_message(command.name).is_ok());
    Ok(html! {
        div.actions { @for command in listed { a.button href=(page.href_with(&here, &[("dispute", dispute), ("insert", command.name)])) { (command.title) } } }
    })
}

/// Leads to this screen, set to enter a house rule at a past point.
pub async fn house_rule_from(page: Page, posted: FormData) -> Reply<Response> {
    let point = point::parse(posted.text("point"), page.names().calendar(), page.state.day)?;
    let events = page.call(pb::ListEventsRequest { campaign: page.id(), ..point::events_from(&point) }).await?.events;
    let path = format!("/amend/{}", point::first_command(&point, &events)?);
    Ok(go_to(&page.href_with(&path, &[("insert", pb::SetHouseRules::JSON_NAME)])))
}
