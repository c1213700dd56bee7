//! Reading the form of a command that is being amended. A field that nobody touched stays exactly as it was.

use prost_reflect::{FieldDescriptor, Kind as Type, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::{fields, form_data::FormData, page::Page};
use crate::{error::Result, exchange::cells::items, pb};

/// `was` has the values that the form started from. `prefix` is what its fields' names start with.
pub fn command(name: &str, was: &Value, prefix: &str, posted: &FormData, page: &Page) -> Result<pb::Command> {
    let edited = edited(&fields::command_message(name)?, was, prefix, posted, page)?;
    fields::parse(json!({name: edited}))
}

fn edited(
    message: &MessageDescriptor,
    was: &Value,
    prefix: &str,
    posted: &FormData,
    page: &Page,
) -> Result<Map<String, Value>> {
    let mut values = Map::new();
    for field in message.fields() {
        let name = format!("{prefix}{}", field.json_name());
        let old = &was[field.json_name()];
        let value = match field.kind() {
            Type::Message(inner) if !field.is_list() && !field.is_map() => {
                let inner = edited(&inner, old, &format!("{name}."), posted, page)?;
                (old.is_object() || !inner.is_empty()).then(|| inner.into())
            }
            _ if is_touched(&field, &name, old, posted) => fields::read_field(&field, &name, posted, page)?,
            _ => Some(old.clone()).filter(|old| !old.is_null()),
        };
        values.extend(value.map(|value| (field.json_name().to_owned(), value)));
    }
    Ok(values)
}

fn is_touched(field: &FieldDescriptor, name: &str, old: &Value, posted: &FormData) -> bool {
    let shown = fields::text_of(old);
    let typed = posted.text(name);
    if posted.all(name).next().is_none() {
        // The form did not show it.
        return false;
    }
    if field.kind() == Type::Bool && !field.supports_presence() {
        return posted.is_on(name) != (old == true);
    }
    if field.is_list() {
        // Ticked boxes come in the order of the page.
        let sorted = |mut items: Vec<&str>| {
            items.sort_unstable();
            items.join(",")
        };
        return sorted(posted.all(name).flat_map(items).collect()) != sorted(items(&shown).collect());
    }
    // A browser changes line ends in a box of several lines, and drops them in a box of one.
    let shown = shown.trim();
    typed.replace("\r\n", "\n") != shown.replace("\r\n", "\n").replace('\r', "\n")
        && typed != shown.replace(['\r', '\n'], "")
}
