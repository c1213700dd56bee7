//! Any command as a form, and running what a form sent.
use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::{
    changes, dice, feed, fields,
    form_data::FormData,
    forms::{self, Form},
    imports, layout, odds,
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    calendar,
    game::spec::CommandSpec,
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

/// A command that goes either way is called by the way that it is going.
fn title(spec: &CommandSpec, given: &Map<String, Value>) -> &'static str {
    match ["active", "available"].map(|name| given.get(name).and_then(Value::as_bool)) {
        [Some(false), _] => "Take out of play",
        [_, Some(false)] => "Mark unavailable",
        _ => spec.title,
    }
}

/// A command's form. The subjects that are given are fixed, and other given fields are where it starts.
pub fn form(page: &Page, command: &str, given: Map<String, Value>) -> crate::error::Result<Markup> {
    let message = fields::command_message(command)?;
    let names = page.names();
    let was = current(page, command, &given);
    let fixed: Vec<(&str, String)> = ["character", "npc", "task", "sequence", "active", "available"]
        .into_iter()
        .filter_map(|name| Some((name, fields::text_of(given.get(name)?))))
        .collect();
    let subject = |(name, id): &(&str, String)| match *name {
        "character" => Some(names.character(id).to_owned()),
        "npc" => Some(names.npc(id).to_owned()),
        "task" => page.state.tasks.iter().find(|task| task.id == *id).map(|task| page.task_title(task)),
        "sequence" => Some(format!("Event #{id}")),
        _ => None,
    };
    let mut values = was.clone().unwrap_or(json!({}));
    given.iter().for_each(|(name, value)| values[name] = value.clone());
    let without: Vec<&str> = fixed.iter().map(|(name, _)| *name).chain(["dispute"]).collect();
    let form = Form { page, id: command, prefix: "", values: &values, without: &without, is_amending: false };
    let spec = rulesets::spec(command)?;
    let as_it_starts = fields::parse::<pb::Command>(json!({command: given})).ok().and_then(|command| command.kind);
    let stakes = as_it_starts.and_then(|command| odds::stakes(page, &command));
    let has_preview = stakes.is_some() || (page.caller.is_gm() && spec.odds.is_some());
    let is_edit = command.starts_with("update") || command == "setHouseRules";
    Ok(html! {
        form method="post" action=(page.href("/do")) data-preview=[has_preview.then(|| page.href("/odds"))] {
            @if !fixed.is_empty() { p.subject { (fixed.iter().filter_map(subject).collect::<Vec<_>>().join(" · ")) } }
            @if !is_edit && stakes.is_none() { p.muted { (forms::about(&message)) } }
            input type="hidden" name="command" value=(command);
            @for (name, id) in &fixed { input type="hidden" name=(name) value=(id); }
            @if let Some(was) = was { input type="hidden" name="was" value=(was); }
            (form.fields(&message, dice::fields(page, spec, values["task"].as_str().unwrap_or_default())))
            @if has_preview { div.preview aria-live="polite" { @if let Some(stakes) = stakes { (stakes) } } }
            (parts::submit(if is_edit { "Save" } else { title(spec, &given) }))
        }
    })
}

/// The script shows the `#sheet-body` of this page in a dialog.
pub async fn form_page(page: Page) -> Reply {
    let command = page.segment("command");
    let given = fields::read(&fields::command_message(command)?, "", &page.query, &page)?;
    let spec = rulesets::spec(command)?;
    require!(page.caller.is_gm() || spec.is_for_players, NotAllowed, "that is the GM's to do; ask them");
    let title = title(spec, &given);
    let form = form(&page, command, given)?;
    let content = html! { section #sheet-body.card { h1 #sheet-title { (title) } (form) @if command == pb::AddNpc::JSON_NAME { (imports::stat_block_form(&page)) } } };
    Ok(layout::campaign(&page, "/contacts", title, content))
}

/// "12" and "2w" are spans, and anything else is the day or date to reach.
fn days_until(page: &Page, text: &str) -> crate::error::Result<i32> {
    calendar::read_span(text).or_else(|_| calendar::days_until(page.names().calendar(), text, page.state.day))
}

pub async fn execute(page: Page, posted: FormData) -> Reply {
    let left_out = fields::left_out(&fields::command_message(posted.text("command"))?, "", &posted);
    let left_out = feed::warnings(&page, &left_out, &[]);
    let Some(mut command) = changes::command(posted.text("command"), &posted, &page)? else {
        return Ok(html! { (left_out) p { "Nothing was changed." } });
    };
    if let Kind::AdvanceTime(advance) = &mut command {
        let until = posted.text("until");
        require!(advance.days != 0 || !until.is_empty(), MissingField, "type the days or a date, or tap a span");
        require!(
            advance.days == 0 || until.is_empty(),
            InvalidField,
            "you typed “{until}” too; tap Advance for that, or empty it"
        );
        if !until.is_empty() {
            advance.days = days_until(&page, until)?;
        }
    }
    let answer = page.execute(&posted, vec![pb::Step::of(command, dice::posted(&page, &posted)?)]).await?;
    Ok(html! { (left_out) (feed::told(&page, &answer)) })
}
