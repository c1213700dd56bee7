//! From a form's fields back to a message, guided by the message's descriptor.

use heck::ToTitleCase;
use prost_reflect::{FieldDescriptor, Kind as Type, MessageDescriptor};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{form_data::FormData, page::Page};
use crate::{
    api::explain_json,
    error::Result,
    exchange::cells::{items, read_bonuses, write_bonuses},
    pb::{self, command::Kind},
    refusal,
    wording::point,
};

pub fn message(name: &str) -> Result<MessageDescriptor> {
    pb::POOL
        .get_message_by_name(&format!("campaignledger.v1.{name}"))
        .ok_or_else(|| refusal!(Internal, "there is no message {name}"))
}

/// The message of a command, by its JSON name. Amendments and calendars have pages of their own.
pub fn command_message(command: &str) -> Result<MessageDescriptor> {
    let field = message("Command")?
        .get_field_by_json_name(command)
        .filter(|_| !["amendHistory", "resolveDispute", "revertAmendment", "setCalendar"].contains(&command));
    field
        .and_then(|field| field.kind().as_message().cloned())
        .ok_or_else(|| refusal!(InvalidField, "the console has no form for that command"))
}

pub fn label(page: &Page, field: &FieldDescriptor) -> String {
    let special = match field.json_name() {
        "npc" => Some("NPC"),
        "dc" => Some("DC"),
        "claim" => Some("What is wrong?"),
        "sequence" => Some("Event"),
        other => page.hints.label(other),
    };
    let words = field.name().to_title_case();
    special.map_or_else(|| format!("{}{}", &words[..1], words[1..].to_lowercase()), String::from)
}

pub fn read_field(field: &FieldDescriptor, name: &str, posted: &FormData, page: &Page) -> Result<Option<Value>> {
    let text = posted.text(name);
    let label = label(page, field);
    let talent = |item: &str| match item.strip_suffix(')').and_then(|item| item.rsplit_once('(')) {
        Some((name, tree)) => json!({"name": name.trim(), "tree": tree.trim()}),
        None => json!({"name": item}),
    };
    Ok(Some(match field.kind() {
        Type::Message(inner) if !field.is_list() && !field.is_map() => {
            let inner = read(&inner, &format!("{name}."), posted, page)?;
            return Ok((!inner.is_empty()).then(|| inner.into()));
        }
        _ if text.is_empty() => return Ok(None),
        _ if field.is_map() => json!(read_bonuses(text).map_err(|error| error.at(label))?),
        Type::Message(_) => items(text).map(talent).collect(),
        _ if field.is_list() => posted.all(name).flat_map(items).collect(),
        Type::Bool => posted.is_on(name).into(),
        Type::Int32 if name.ends_with("Day") => point::past_day(text, page.names().calendar(), page.state.day)?.into(),
        Type::Int32 => posted.number(name, &label)?.into(),
        _ => text.replace("\r\n", "\n").into(),
    }))
}

/// The JSON of the fields that were filled.
pub fn read(message: &MessageDescriptor, prefix: &str, posted: &FormData, page: &Page) -> Result<Map<String, Value>> {
    let mut filled = Map::new();
    for field in message.fields() {
        let value = read_field(&field, &format!("{prefix}{}", field.json_name()), posted, page)?;
        filled.extend(value.map(|value| (field.json_name().to_owned(), value)));
    }
    Ok(filled)
}

pub fn parse<M: DeserializeOwned>(json: Value) -> Result<M> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| explain_json(&error.path().to_string(), &error.inner().to_string()))
}

/// Turns a filled edit form into an update: what is as it was goes, and what was emptied is cleared or zeroed.
fn keep_changes(now: &mut Map<String, Value>, was: &Map<String, Value>, prefix: &str, clear: &mut Vec<String>) {
    now.retain(|name, value| was.contains_key(name) || *value != json!(false));
    for (name, old) in was.iter().filter(|(name, _)| !["character", "npc", "task"].contains(&name.as_str())) {
        match (now.remove(name), old) {
            (new, Value::Object(old)) if name.ends_with("Sheet") || name == "houseRules" => {
                let mut inner = if let Some(Value::Object(inner)) = new { inner } else { Map::new() };
                keep_changes(&mut inner, old, &format!("{name}."), clear);
                now.extend((!inner.is_empty()).then(|| (name.clone(), inner.into())));
            }
            (Some(new), old) => now.extend((new != *old).then(|| (name.clone(), new))),
            // A box that the form did not show.
            (None, Value::Bool(_)) => {}
            (None, _) if !prefix.is_empty() || ["notes", "favor"].contains(&name.as_str()) => {
                clear.push(format!("{prefix}{name}"))
            }
            (None, Value::Number(_)) if !["level", "skillBonus", "stages", "influence"].contains(&name.as_str()) => {
                drop(now.insert(name.clone(), 0.into()))
            }
            (None, _) => {}
        }
    }
}

/// The command that a form's fields spell. `prefix` is what their names start with.
pub fn command(name: &str, prefix: &str, posted: &FormData, page: &Page) -> Result<Kind> {
    let message = command_message(name)?;
    let mut fields = read(&message, prefix, posted, page)?;
    if let Ok(Value::Object(was)) = serde_json::from_str(posted.text("was")) {
        let mut clear = Vec::new();
        keep_changes(&mut fields, &was, "", &mut clear);
        fields.extend(
            (!clear.is_empty() && message.get_field_by_name("clear").is_some())
                .then(|| ("clear".to_owned(), json!(clear))),
        );
        // Saving unchanged house rules is no slip.
        let sent_anyway = match name {
            "updateNpc" => page.hints.sheet_sent_on_save(),
            "setHouseRules" => Some("houseRules"),
            _ => None,
        };
        sent_anyway.map(|sheet| fields.entry(sheet).or_insert(json!({})));
    }
    parse::<pb::Command>(json!({name: fields}))?.kind.ok_or_else(|| refusal!(MissingField, "the form names no command"))
}

/// A value as [`read`] takes it back.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
        Value::Object(talent) if talent.get("name").is_some_and(Value::is_string) => match talent.get("tree") {
            Some(tree) => format!("{} ({})", text_of(&talent["name"]), text_of(tree)),
            None => text_of(&talent["name"]),
        },
        Value::Object(_) => write_bonuses(&serde_json::from_value(value.clone()).unwrap_or_default()),
        other => other.to_string(),
    }
}
