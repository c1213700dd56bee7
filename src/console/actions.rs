//! Any command as a form, running what a form sent, and telling a page that the campaign has changed.

use axum::response::{IntoResponse, Response, Sse, sse};
use futures_util::StreamExt;
use heck::ToTitleCase;
use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{
    ask, fields,
    forms::{self, Form},
    layout,
    page::{Page, Reply},
    parts,
    typed::Typed,
};
use crate::{
    audit::diff::Names,
    calendar::{self, Near},
    pb::{self, command::Kind},
    require,
};

pub fn title(command: &str) -> String {
    let special = match command {
        "addNpc" => "Add an NPC",
        "updateNpc" => "Edit the NPC",
        "generateNpc" => "Roll up an NPC",
        "setNpcAvailability" => "Set availability",
        "updateCharacter" => "Edit the character",
        "openDispute" => "Dispute",
        "setTrust" => "Set Trust",
        "rectifyTrouble" => "Get them out of trouble",
        "acquireContact" => "Buy the contact",
        "declareActivation" => "Call into the field",
        "resolveActivation" => "Resolve the call",
        _ => "",
    };
    let words = command.to_title_case();
    if special.is_empty() { format!("{}{}", &words[..1], words[1..].to_lowercase()) } else { special.into() }
}

/// What an edit form starts from, or nothing for a form that starts empty.
fn current(page: &Page, command: &str, given: &Map<String, Value>) -> Option<Value> {
    let (state, id) = (&page.state, |field: &str| given.get(field).and_then(Value::as_str).unwrap_or_default());
    let character = || state.characters.iter().find(|row| row.id == id("character"));
    let row = match command {
        "updateCharacter" | "levelUp" | "adjustCharacter" => json!(character()?),
        "updateNpc" => json!(state.npcs.iter().find(|row| row.id == id("npc"))?),
        "reviseTask" => json!(state.tasks.iter().find(|row| row.id == id("task"))?),
        "reviseContact" => {
            json!(state.connections.iter().find(|row| row.character == id("character") && row.npc == id("npc"))?)
        }
        "setHouseRules" => json!({"houseRules": state.house_rules}),
        _ => return None,
    };
    let message = fields::command_message(command).ok()?;
    let own = row.as_object()?.iter().filter(|(name, _)| message.get_field_by_json_name(name).is_some());
    Some(own.map(|(name, value)| (name.clone(), value.clone())).collect())
}

/// The physical dice that a command's form offers.
pub fn dice(page: &Page, command: &str, task: &str) -> Option<Markup> {
    let own = forms::die("character", "Character's d20");
    if !page.caller.is_gm() {
        return (command == "negotiate" && page.state.house_rules?.players_enter_dice()).then_some(own);
    }
    let aid = html! { @for (id, name) in parts::characters(&page.state) { (forms::die(&format!("aid/{id}"), &format!("{name}'s d20, if aiding"))) } };
    let contact = forms::die("contact", "Contact's d20");
    Some(match command {
        "recordInteraction" => html! { (own) (aid) },
        "negotiate" => html! { (own) (contact) (aid) },
        "escalateTask" => html! { (own) (contact) (forms::die(&format!("retry/{task}"), "d4 for the wait")) },
        "resolveTask" => {
            html! { (forms::die(&format!("task/{task}"), "Contact's d20")) (forms::die(&format!("retry/{task}"), "d4 for the wait")) }
        }
        "requestInformation" => contact,
        "resolveActivation" => own,
        "generateNpc" => html! {
            @for (roll, label) in [("species", "Species d100"), ("alien", "Alien d2"), ("type/d10", "Type d10s"), ("type/d4", "Type d4s"),
                ("influence/d8", "Influence d8"), ("influence/d6", "Influence d6"), ("branch", "Branch d6")] { (forms::die(roll, label)) }
        },
        _ => return None,
    })
}

/// The dice of a form, without those of anyone who is not aiding.
pub fn typed_dice(typed: &Typed) -> crate::error::Result<Vec<pb::TableDice>> {
    let mut dice = typed.dice()?;
    dice.retain(|die| die.roll.strip_prefix("aid/").is_none_or(|helper| typed.all("aid").any(|aids| aids == helper)));
    Ok(dice)
}

/// A command's form. The subjects that are given are fixed, and other given fields are where it starts.
pub fn form(page: &Page, command: &str, given: Map<String, Value>) -> crate::error::Result<Markup> {
    let (message, names, was) =
        (fields::command_message(command)?, Names::of(&page.state), current(page, command, &given));
    let fixed: Vec<(&str, &str)> = ["character", "npc", "task", "sequence"]
        .into_iter()
        .filter_map(|name| Some((name, given.get(name)?.as_str()?)))
        .collect();
    let subject = |(name, id): &(&str, &str)| match *name {
        "character" => names.character(id).to_owned(),
        "npc" => names.npc(id).to_owned(),
        "task" => page.state.tasks.iter().find(|task| task.id == *id).map_or(*id, |task| &task.description).to_owned(),
        _ => format!("Event #{id}"),
    };
    let mut values = was.clone().unwrap_or(json!({}));
    given.iter().for_each(|(name, value)| values[name] = value.clone());
    let without: Vec<&str> = fixed.iter().map(|(name, _)| *name).chain(["clear", "dispute"]).collect();
    let form = Form { page, id: command, prefix: "", values: &values, without: &without };
    let has_odds = page.caller.is_gm() && ask::WITH_ODDS.contains(&command);
    let is_edit = command.starts_with("update") || command == "setHouseRules";
    Ok(html! {
        form method="post" action=(page.href("/do")) data-preview=[has_odds.then(|| page.href("/odds"))] {
            @if !fixed.is_empty() { p.subject { (fixed.iter().map(subject).collect::<Vec<_>>().join(" · ")) } }
            @if !is_edit { p.muted { (forms::about(&message)) } }
            input type="hidden" name="command" value=(command);
            @for (name, id) in &fixed { input type="hidden" name=(name) value=(id); }
            @if let Some(was) = was { input type="hidden" name="was" value=(was); }
            (form.fields(&message, dice(page, command, values["task"].as_str().unwrap_or_default())))
            @if has_odds { div.preview aria-live="polite" {} }
            (parts::submit(&if is_edit { "Save".to_owned() } else { title(command) }))
        }
    })
}

/// The script shows the `#sheet-body` of this page in a dialog.
pub async fn form_page(page: Page) -> Reply {
    let command = page.segment("command");
    let form = form(&page, command, fields::read(&fields::command_message(command)?, "", &page.query, &page)?)?;
    let content = html! { section #sheet-body.card { h1 #sheet-title { (title(command)) } (form) } };
    Ok(layout::campaign(&page, "/contacts", &title(command), content))
}

/// "12" and "2w" are spans, and anything else is the day or date to reach.
fn days_until(page: &Page, text: &str) -> crate::error::Result<i32> {
    if let Ok(days) = calendar::read_span(text) {
        return Ok(days);
    }
    let day = calendar::read_day(Names::of(&page.state).calendar.as_ref(), text, Near::After(page.state.day + 1))?;
    require!(day > page.state.day, OutOfRange, "that is not after today, {}", page.state.date);
    Ok(day - page.state.day)
}

pub async fn execute(page: Page, typed: Typed) -> Reply {
    let mut command = fields::command(typed.text("command"), "", &typed, &page)?;
    if let (Kind::AdvanceTime(advance), false) = (&mut command, typed.text("until").is_empty()) {
        advance.days = days_until(&page, typed.text("until"))?;
    }
    Ok(parts::told(&[page.execute(&typed, "", command, typed_dice(&typed)?).await?]))
}

/// Server-sent events that carry only the head. The page then fetches itself again, through the gate.
pub async fn live(page: Page) -> Reply<Response> {
    // The page's own head is as far back as it needs to hear: it has all that came before.
    let after = page.query.sequence("after")?.clamp(page.state.sequence - 1, page.state.sequence);
    let events = page
        .app
        .stream(&page.caller, pb::WatchEventsRequest { campaign: page.id(), after_sequence: after, narrate: false })
        .await?;

    let signals = events.filter_map(|answer| {
        std::future::ready(match answer {
            Ok(pb::WatchEventsResponse { event: Some(event), head }) => {
                (event.sequence == head).then(|| Ok(sse::Event::default().data(head.to_string())))
            }
            Ok(_keep_alive) => Some(Ok(sse::Event::default().comment(""))),
            Err(error) => Some(Err(error)),
        })
    });
    let opening = futures_util::stream::iter([Ok(sse::Event::default().retry(std::time::Duration::from_secs(1)))]);
    Ok(([("x-accel-buffering", "no")], Sse::new(opening.chain(signals))).into_response())
}
