//! Ask: proposing and negotiating a task in one form, with the odds as it is filled in.

use maud::{Markup, html};
use serde_json::{Map, json};

use super::{
    actions, fields,
    forms::Form,
    layout,
    page::{Page, Reply, sentence},
    parts,
    typed::Typed,
};
use crate::{
    audit::{
        agenda::Agenda,
        story::words::{count, gold, percent},
    },
    error::Result,
    pb::{self, ConnectionStatus, RelationshipStatus, command::Kind, event::Body},
    require,
};

/// The commands whose forms show their odds.
pub const WITH_ODDS: [&str; 6] =
    ["negotiate", "escalateTask", "resolveTask", "recordInteraction", "requestInformation", "resolveActivation"];

fn pair_select(page: &Page, agenda: &Agenda, pairs: Vec<(&str, &str, String)>) -> Markup {
    let option = |(character, npc, standing): (&str, &str, String)| {
        (
            format!("{character}/{npc}"),
            format!("{} asks {} ({standing})", agenda.names.character(character), agenda.names.npc(npc)),
        )
    };
    let options: Vec<(String, String)> = pairs.into_iter().map(option).collect();
    html! { div.wide { (parts::select("pair", "Who asks whom", page.query.text("pair"), options.iter().map(|(value, text)| (&**value, &**text)))) } }
}

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let (agenda, state) = (Agenda::of(&page.state), &page.state);
    let relationships = state.relationships.iter().filter(|row| row.status() == RelationshipStatus::Active);
    let pairs: Vec<_> = relationships.map(|row| (&*row.character, &*row.npc, format!("Trust {}", row.trust))).collect();
    let has_contacts =
        !pairs.is_empty() || state.connections.iter().any(|row| row.status() == ConnectionStatus::Active);
    let body = match (has_contacts, page.is_trust()) {
        (false, _) => {
            html! { section.card { p { "Nobody has an active contact yet. " a href=(page.href("/contacts")) { "Go to Contacts" } " to make one." } } }
        }
        (_, true) => task_form(&page, pair_select(&page, &agenda, pairs))?,
        _ => points_forms(&page, &agenda)?,
    };
    Ok(layout::campaign(
        &page,
        "/ask",
        "Ask",
        html! { div.heading { h1 { "Ask a contact" } } div #ask data-region { (body) } },
    ))
}

fn task_form(page: &Page, pair: Markup) -> Result<Markup> {
    let (propose, negotiate) = (fields::command_message("proposeTask")?, fields::command_message("negotiate")?);
    let form = Form { page, id: "ask", prefix: "", values: &json!({"risk": 1}), without: &[] };
    Ok(html! {
        form.columns.lead method="post" action=(page.href("/ask")) data-preview=(page.href("/odds")) {
            section.card {
                h2 { "The task" }
                div.fields { (pair) (form.only(&propose, &["description", "risk", "skill", "cr", "extraTime", "price"])) }
                details {
                    summary { "More terms" }
                    div.fields { (form.only(&propose, &["weeks", "stages", "gmModifier", "skillBonus", "loanValue", "favor"])) }
                }
                h2 { "The negotiation" }
                div.fields { (form.only(&negotiate, &["enticement", "speaker", "aid"])) }
                details { summary { "Modifiers" } div.fields { (form.only(&negotiate, &["modifier", "modifierReason", "takeTen"])) } }
                details { summary { "Physical dice" } div.fields { @if let Some(dice) = actions::dice(page, "negotiate", "") { (dice) } } }
            }
            section.card.sticky {
                h2 { "The odds" }
                div.preview aria-live="polite" {}
                (parts::tick("now", "If they agree, settle it within the scene", false))
                div.outcome role="alert" {}
                div.actions { button.primary { "Ask" } button name="only" value="true" title="The player can then negotiate it" { "Only propose" } }
            }
        }
    })
}

fn points_forms(page: &Page, agenda: &Agenda) -> Result<Markup> {
    let values = Map::new().into();
    let card = |command: &str, title: &str, level: i32| -> Result<Markup> {
        let is_able = |row: &&pb::Connection| {
            row.usable && row.level >= level && !(command == "declareActivation" && row.declared_this_session)
        };
        let able = page.state.connections.iter().filter(is_able);
        let pairs: Vec<_> = able.map(|row| (&*row.character, &*row.npc, format!("level {}", row.level))).collect();
        if pairs.is_empty() {
            return Ok(
                html! { section.card { h2 { (title) } p.muted { "No contact of level " (level) " or more can be asked now." } } },
            );
        }
        let pair = pair_select(page, agenda, pairs);
        let (message, has_odds) = (fields::command_message(command)?, WITH_ODDS.contains(&command));
        let form = Form { page, id: command, prefix: "", values: &values, without: &["character", "npc"] };
        Ok(html! {
            form.card method="post" action=(page.href("/do")) data-preview=[has_odds.then(|| page.href("/odds"))] {
                h2 { (title) }
                input type="hidden" name="command" value=(command);
                div.fields { (pair) }
                (form.fields(&message, actions::dice(page, command, "")))
                @if has_odds { div.preview aria-live="polite" {} }
                (parts::submit(&actions::title(command)))
            }
        })
    };
    Ok(html! {
        @if !page.state.session_open { p.banner { span { "Contacts are used during a play session." } } }
        div.columns {
            (card("requestInformation", "Information", 1)?)
            div.stack { (card("requestService", "A service", 2)?) (card("declareActivation", "Field assistance", 3)?) }
        }
    })
}

fn asked(page: &Page, typed: &Typed) -> Result<(pb::ProposeTask, pb::Negotiate)> {
    let read = |command| fields::read(&fields::command_message(command)?, "", typed, page);
    Ok((fields::parse(read("proposeTask")?.into())?, fields::parse(read("negotiate")?.into())?))
}

async fn odds_of(page: &Page, command: Kind, proposal: Option<pb::ProposeTask>) -> Result<pb::GetOddsResponse> {
    page.call(pb::GetOddsRequest { campaign: page.id(), command: Some(pb::Command::of(command)), proposal }).await
}

pub async fn submit(page: Page, typed: Typed) -> Reply {
    let ((proposal, mut negotiate), dice) = (asked(&page, &typed)?, actions::typed_dice(&typed)?);
    let proposes_only = typed.is_on("only");
    // The negotiation is checked with the proposal, so that a slip in it leaves no task behind.
    if !proposes_only {
        odds_of(&page, negotiate.clone().into(), Some(proposal.clone())).await?;
        crate::rules::check_dice(&Default::default(), &negotiate.clone().into(), &dice)?;
    }
    let mut answers = vec![page.execute(&typed, "-propose", proposal.into(), Vec::new()).await?];
    let task = answers[0].events.first().map(|event| event.subjects().task.to_owned()).unwrap_or_default();
    if !proposes_only {
        negotiate.task.clone_from(&task);
        answers.push(page.execute(&typed, "-negotiate", negotiate.into(), dice).await?);
    }
    if typed.is_on("now")
        && answers.iter().flat_map(|answer| &answer.events).any(|event| matches!(event.body, Some(Body::TaskAgreed(_))))
    {
        answers.push(page.execute(&typed, "-resolve", pb::ResolveTask { task }.into(), Vec::new()).await?);
    }
    Ok(parts::told(&answers))
}

/// A form that is half filled has no odds yet, which is no error: it says what is still needed.
pub async fn odds(page: Page, typed: Typed) -> Reply {
    let (command, npc) = (typed.text("command"), page.state.npcs.iter().find(|npc| npc.id == typed.text("npc")));
    let odds = async {
        let has_skill = command != "requestInformation" || !typed.text("skill").is_empty();
        require!(has_skill, MissingField, "name the skill and the DC to see the odds");
        if !command.is_empty() {
            return odds_of(&page, fields::command(command, "", &typed, &page)?, None).await;
        }
        let (proposal, negotiate) = asked(&page, &typed)?;
        require!(
            !proposal.skill.is_empty() || proposal.skill_bonus.is_some(),
            MissingField,
            "name the skill that the contact will use"
        );
        odds_of(&page, negotiate.into(), Some(pb::ProposeTask { description: "odds".into(), ..proposal })).await
    };
    let skills = npc.and_then(|npc| {
        npc.trust_sheet.as_ref().map(|sheet| &sheet.skills).or(npc.points_sheet.as_ref().map(|sheet| &sheet.knowledge))
    });
    Ok(html! {
        @match odds.await {
            Ok(odds) => (show(&odds, command)),
            Err(error) => p.muted { (sentence(&error.message)) },
        }
        @if let (Some(npc), Some(skills), "" | "requestInformation") = (npc, skills, command) {
            p.muted {
                (npc.name) ": " (if skills.is_empty() { "no skills on the sheet".into() } else { crate::exchange::cells::write_bonuses(skills) }) "."
                @if npc.enticement_price > 0 { " An enticement of " (gold(npc.enticement_price)) " counts as 1 more Trust." }
            }
        }
    })
}

fn show(odds: &pb::GetOddsResponse, command: &str) -> Markup {
    let what = match command {
        "" | "negotiate" => "that they agree",
        "escalateTask" => "that they stay with it",
        "recordInteraction" => "that Trust rises",
        _ => "to pass",
    };
    let rows = if odds.by_extra_time.is_empty() { odds.task.as_slice() } else { &odds.by_extra_time };
    html! {
        p.chance { strong { (percent(odds.chance)) } " " (what) @if odds.negotiation_risk > 0 { small { "Negotiation Risk " (odds.negotiation_risk) } } }
        @if odds.refuses && odds.enticement_price > 0 { p.warning { "They would refuse. It takes an enticement of " (gold(odds.enticement_price)) "." } }
        @else if odds.refuses { p.warning { "They would refuse, whatever the enticement: the Risk is too far above their Trust." } }
        @if !rows.is_empty() {
            table.odds {
                caption { "Once it is under way" }
                thead { tr { @for heading in ["Extra", "Takes", "DC", "Success", "Failure", "Critical"] { th scope="col" { (heading) } } } }
                tbody {
                    @for row in rows {
                        tr.chosen[Some(row) == odds.task.as_ref()] {
                            th scope="row" { "+" (row.extra_time) }
                            td { (count(row.days, "day")) } td { (row.dc) }
                            @for chance in [row.success, row.failure, row.critical_failure] { td { (percent(chance)) } }
                        }
                    }
                }
            }
        }
    }
}
