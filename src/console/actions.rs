//! Any command as a form, and running what a form sent.
use maud::{Markup, html};
use prost_reflect::MessageDescriptor;
use serde_json::{Map, Value, json};

use super::{
    changes, dice, feed, fields,
    form_data::FormData,
    forms::{self, Form},
    imports, layout, odds, oversize,
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    calendar,
    game::spec::CommandSpec,
    pb::{self, command::Kind},
    require, rulesets,
    wording::matters,
};

/// A form can't change these, once the button that opens it has given them.
const FIXED: [&str; 9] =
    ["character", "npc", "task", "sequence", "active", "available", "playerRequest", "debt", "kind"];
/// Ids that nobody needs to choose.
const MADE_UP: [&str; 4] = ["dispute", "playerRequest", "debt", "taskId"];

/// What an edit form starts from, or nothing for a form that starts empty.
fn current(page: &Page, command: &str, given: &Map<String, Value>) -> Option<Value> {
    let state = &page.state;
    let id = |field: &str| given.get(field).and_then(Value::as_str).unwrap_or_default();
    let character = || state.characters.iter().find(|row| row.id == id("character"));
    let row = match command {
        "updateCharacter" | "levelUp" | "adjustCharacter" => json!(character()?),
        "updateNpc" => json!(state.npcs.iter().find(|row| row.id == id("npc"))?),
        "makeRequest" if is_for_sheet(given) => json!(character()?),
        "updateCampaign" => json!({"name": state.name, "shelved": state.shelved}),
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

fn is_for_sheet(given: &Map<String, Value>) -> bool {
    given.get("kind").is_some_and(|kind| kind == pb::RequestKind::Sheet.as_str_name())
}

/// The fields that have no use on a form, going by what it is about.
fn unused(page: &Page, message: &MessageDescriptor, given: &Map<String, Value>) -> Vec<String> {
    let names = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    match message.name() {
        "AddNote" if given.contains_key("task") => names(&["character", "npc"]),
        "AddNote" => names(&["task"]),
        "MakeRequest" if is_for_sheet(given) => names(&["npc"]),
        "MakeRequest" => names(&[page.rule_set.own_fields, &["levelUp"]].concat()),
        "ApproveRequest" => {
            let kind = request_in(page, given).map(pb::PlayerRequest::kind).unwrap_or_default();
            let is_used = |name: &String| name == "reason" || (page.rule_set.approval_fields)(kind).contains(&&**name);
            message.fields().map(|field| field.json_name().to_owned()).filter(|name| !is_used(name)).collect()
        }
        _ => Vec::new(),
    }
}

fn request_in<'a>(page: &'a Page, given: &Map<String, Value>) -> Option<&'a pb::PlayerRequest> {
    let id = given.get("playerRequest")?;
    page.state.requests.iter().find(|request| request.id == *id)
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
    let mut was = current(page, command, &given);
    let too_long = was.as_mut().map(|was| oversize::take_out(page, was)).unwrap_or_default();
    let with_room_for =
        |name: &str| html! { a data-sheet href=(page.href_here(oversize::FIRST, name)) { "Edit that" } };
    let fixed: Vec<(&str, String)> =
        FIXED.into_iter().filter_map(|name| Some((name, fields::text_of(given.get(name)?)))).collect();
    let subject = |(name, id): &(&str, String)| match *name {
        "character" => Some(names.character(id).to_owned()),
        "npc" => Some(names.npc(id).to_owned()),
        "task" => page.state.tasks.iter().find(|task| task.id == *id).map(|task| page.task_title(task)),
        "sequence" => Some(format!("Event #{id}")),
        "playerRequest" => request_in(page, &given).map(|request| matters::request(&names, request)),
        "debt" => page
            .state
            .debts
            .iter()
            .find(|debt| debt.id == *id)
            .map(|debt| matters::debt(&names, debt, page.rule_set.money)),
        _ => None,
    };
    let mut values = was.clone().unwrap_or(json!({}));
    given.iter().for_each(|(name, value)| values[name] = value.clone());
    // So that the form suggests this NPC's skills.
    request_in(page, &given).inspect(|request| values["npc"] = json!(request.npc));
    let unused = unused(page, &message, &given);
    let without = fixed.iter().map(|(name, _)| *name).chain(MADE_UP).chain(unused.iter().map(String::as_str));
    let without: Vec<&str> = without.chain(too_long.iter().map(|field| &*field.name)).collect();
    let form = Form { page, id: command, prefix: "", values: &values, without: &without, is_amending: false };
    let spec = rulesets::spec(command)?;
    let as_it_starts = fields::parse::<pb::Command>(json!({command: given})).ok().and_then(|command| command.kind);
    let stakes = as_it_starts.and_then(|command| odds::stakes(page, &command));
    let asks_the_server = spec.odds.is_some() || command == pb::RedactEvent::JSON_NAME;
    let has_preview = stakes.is_some() || (page.caller.is_gm() && asks_the_server);
    let is_edit = command.starts_with("update") || command == "setHouseRules";
    Ok(html! {
        form method="post" action=(page.href("/do")) data-preview=[has_preview.then(|| page.href("/odds"))] {
            @if !fixed.is_empty() { p.subject { (fixed.iter().filter_map(subject).collect::<Vec<_>>().join(" · ")) } }
            @if !is_edit && stakes.is_none() { p.muted { (forms::about(&message)) } }
            input type="hidden" name="command" value=(command);
            @for (name, id) in &fixed { input type="hidden" name=(name) value=(id); }
            @if let Some(was) = was { input type="hidden" name="was" value=(was); }
            (form.fields(&message, dice::fields(page, spec, values["task"].as_str().unwrap_or_default())))
            (oversize::notes(page, &too_long, with_room_for))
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
            advance.days = calendar::days_ahead(page.names().calendar(), until, page.state.day)?;
        }
    }
    let answer = page.execute(&posted, vec![pb::Step::of(command, dice::posted(&page, &posted)?)]).await?;
    Ok(html! { (left_out) (feed::told(&page, &answer)) })
}
