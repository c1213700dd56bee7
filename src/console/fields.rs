//! From a form's fields back to a message, guided by the message's descriptor.

use prost_reflect::{FieldDescriptor, Kind as Type, MessageDescriptor};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{form_data::FormData, page::Page};
use crate::{
    api::explain_json,
    error::Result,
    exchange::typed::{self, write_bonuses, write_names},
    pb, refusal,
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

pub fn read_field(field: &FieldDescriptor, name: &str, posted: &FormData, page: &Page) -> Result<Option<Value>> {
    let text = posted.text(name);
    let label = page.label(field.json_name());

    Ok(Some(match field.kind() {
        Type::Message(inner) if !field.is_list() && !field.is_map() => {
            let inner = read(&inner, &format!("{name}."), posted, page)?;
            return Ok((!inner.is_empty()).then(|| inner.into()));
        }
        _ if text.is_empty() => return Ok(None),
        _ if field.is_map() => json!(typed::bonuses(text, &mut Vec::new()).map_err(|error| error.at(label))?),
        Type::Message(_) => json!(typed::talents(text)),
        _ if field.json_name() == "types" => posted.all(name).flat_map(typed::types).collect(),
        _ if field.is_list() => posted.all(name).flat_map(typed::names).collect(),
        Type::Enum(choices) if choices.get_value_by_name(text).is_none() => {
            return Err(refusal!(InvalidField, "{label}: pick one of the choices"));
        }
        Type::Bool => posted.is_on(name).into(),
        Type::Int32 if name.ends_with("Day") => {
            point::past_day(text, page.names().calendar(), page.state.day).map_err(|error| error.at(label))?.into()
        }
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

/// What [`read`] left out of the bonuses that were typed, such as one that holds only sometimes.
pub fn left_out(message: &MessageDescriptor, prefix: &str, posted: &FormData) -> Vec<String> {
    let of_field = |field: FieldDescriptor| {
        let name = format!("{prefix}{}", field.json_name());
        let mut warnings = Vec::new();
        match field.kind() {
            _ if field.is_map() => drop(typed::bonuses(posted.text(&name), &mut warnings)),
            Type::Message(inner) if !field.is_list() => warnings = left_out(&inner, &format!("{name}."), posted),
            _ => {}
        }
        warnings
    };
    message.fields().flat_map(of_field).collect()
}

pub fn parse<M: DeserializeOwned>(json: Value) -> Result<M> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| explain_json(&error.path().to_string(), &error.inner().to_string()))
}

/// A value as [`read`] takes it back.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => write_names(&items.iter().map(text_of).collect::<Vec<_>>()),
        Value::Object(talent) if talent.get("name").is_some_and(Value::is_string) => match talent.get("tree") {
            Some(tree) => format!("{} ({})", text_of(&talent["name"]), text_of(tree)),
            None => text_of(&talent["name"]),
        },
        Value::Object(_) => write_bonuses(&serde_json::from_value(value.clone()).unwrap_or_default()),
        other => other.to_string(),
    }
}
