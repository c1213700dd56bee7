//! Any command as a form, running what a form sent, and telling a page that the campaign has changed.

use axum::response::{IntoResponse, Response, Sse, sse};
use futures_util::{StreamExt, TryStreamExt};
use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{
    dice, fields,
    form_data::FormData,
    forms::{self, Form},
    layout,
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    calendar::{self, Near},
    pb::{self, command::Kind},
    require, rulesets,
};

/// What an edit form starts from, or nothing for a form that starts empty.
fn current(page: &Page, command: &str, given: &Map<String, Value>) -> Option<Value> {
    let state = &page.state;
    let id = |field: &str| given.get(field).and_then(Value::as_str).unwrap_or_default();
    let character = || state.characters.iter().find(|row| row.id == id("character"));
    let row = match command {
        "updateCharacter" | "levelUp" | "adjustCharacter" => json!(character()?),
        "updateNpc" => json!(state.npcs.iter().find(|row| row.id == id("npc"))?),
        "setHouseRules" => json!({"houseRules": state.house_rules}),
        _ => {
            let subjects =
                pb::Subjects { character: id("character"), npc: id("npc"), task: id("task"), ..Default::default() };
            page.hints.edited_row(state, command, subjects)?
        }
    };
    let message = fields::command_message(command).ok()?;
    let own = row.as_object()?.iter().filter(|(name, _)| message.get_field_by_json_name(name).is_some());
    Some(own.map(|(name, value)| (name.clone(), value.clone())).collect())
}

/// A command's form. The subjects that are given are fixed, and other given fields are where it starts.
pub fn form(page: &Page, command: &str, given: Map<String, Value>) -> crate::error::Result<Markup> {
    let message = fields::command_message(command)?;
    let names = page.names();
    let was = current(page, command, &given);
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
    let form = Form { page, id: command, prefix: "", values: &values, without: &without, is_amending: false };
    let spec = rulesets::spec(command)?;
    let has_odds = page.caller.is_gm() && spec.odds.is_some();
    let is_edit = command.starts_with("update") || command == "setHouseRules";
    Ok(html! {
        form method="post" action=(page.href("/do")) data-preview=[has_odds.then(|| page.href("/odds"))] {
            @if !fixed.is_empty() { p.subject { (fixed.iter().map(subject).collect::<Vec<_>>().join(" · ")) } }
            @if !is_edit { p.muted { (forms::about(&message)) } }
            input type="hidden" name="command" value=(command);
            @for (name, id) in &fixed { input type="hidden" name=(name) value=(id); }
            @if let Some(was) = was { input type="hidden" name="was" value=(was); }
            (form.fields(&message, dice::fields(page, spec, values["task"].as_str().unwrap_or_default())))
            @if has_odds { div.preview aria-live="polite" {} }
            (parts::submit(if is_edit { "Save" } else { spec.title }))
        }
    })
}

/// The script shows the `#sheet-body` of this page in a dialog.
pub async fn form_page(page: Page) -> Reply {
    let command = page.segment("command");
    let form = form(&page, command, fields::read(&fields::command_message(command)?, "", &page.query, &page)?)?;
    let title = rulesets::spec(command)?.title;
    let content = html! { section #sheet-body.card { h1 #sheet-title { (title) } (form) } };
    Ok(layout::campaign(&page, "/contacts", title, content))
}

/// "12" and "2w" are spans, and anything else is the day or date to reach.
fn days_until(page: &Page, text: &str) -> crate::error::Result<i32> {
    if let Ok(days) = calendar::read_span(text) {
        return Ok(days);
    }
    let day = calendar::read_day(page.names().calendar(), text, Near::After(page.state.day + 1))?;
    require!(day > page.state.day, OutOfRange, "that is not after today, {}", page.state.date);
    Ok(day - page.state.day)
}

pub async fn execute(page: Page, posted: FormData) -> Reply {
    let mut command = fields::command(posted.text("command"), "", &posted, &page)?;
    if let (Kind::AdvanceTime(advance), false) = (&mut command, posted.text("until").is_empty()) {
        advance.days = days_until(&page, posted.text("until"))?;
    }
    Ok(parts::told(&page.execute(&posted, vec![pb::Step::of(command, dice::posted(&posted)?)]).await?))
}

/// Server-sent events that carry only the head. The page then fetches itself again, through the gate.
pub async fn live(page: Page) -> Reply<Response> {
    let news = page.app.news(&page.caller, &page.campaign, page.query.sequence("after")?).await?;
    let signals = news.map_ok(|head| match head {
        Some(head) => sse::Event::default().data(head.to_string()),
        None => sse::Event::default().comment(""),
    });
    let opening = futures_util::stream::iter([Ok(sse::Event::default().retry(std::time::Duration::from_secs(1)))]);
    Ok(([("x-accel-buffering", "no")], Sse::new(opening.chain(signals))).into_response())
}
