//! From a filled form to its command. An edit form sends only what was changed in it.

use prost_reflect::{Kind as Type, MessageDescriptor};
use serde_json::{Map, Value, json};

use super::{fields, form_data::FormData, hints::Emptied, page::Page};
use crate::{
    error::Result,
    pb::{self, command::Kind},
    refusal, require,
};

const SUBJECTS: [&str; 3] = ["character", "npc", "task"];

struct Edit<'a> {
    page: &'a Page,
    posted: &'a FormData,
    clear: Vec<String>,
}

impl Edit<'_> {
    /// Takes out of `now` what is as it was. `path` is empty, or a sheet's name and a dot.
    fn keep_changes(
        &mut self,
        message: &MessageDescriptor,
        path: &str,
        now: &mut Map<String, Value>,
        was: &Value,
    ) -> Result {
        for field in message.fields().filter(|field| !SUBJECTS.contains(&field.json_name())) {
            let name = field.json_name();
            let (old, new) = (&was[name], now.remove(name));
            let changed = match (field.kind(), new) {
                (Type::Message(sheet), new) if !field.is_list() && !field.is_map() => {
                    let mut inner = if let Some(Value::Object(inner)) = new { inner } else { Map::new() };
                    self.keep_changes(&sheet, &format!("{name}."), &mut inner, old)?;
                    (!inner.is_empty()).then(|| inner.into())
                }
                // A box that was never ticked says nothing.
                (_, Some(new)) => Some(new).filter(|new| new != old && !(old.is_null() && *new == false)),
                (_, None) if old.is_null() || self.posted.all(&format!("{path}{name}")).next().is_none() => None,
                (_, None) => self.emptied(message, path, name)?,
            };
            now.extend(changed.map(|value| (name.to_owned(), value)));
        }
        Ok(())
    }

    fn emptied(&mut self, message: &MessageDescriptor, path: &str, name: &str) -> Result<Option<Value>> {
        let is_clearable = !path.is_empty() || name == "notes";
        match is_clearable.then_some(Emptied::Cleared).or_else(|| self.page.hints.emptied(message.name(), name)) {
            Some(Emptied::Cleared) => self.clear.push(format!("{path}{name}")),
            Some(Emptied::Zero) => return Ok(Some(0.into())),
            None => return Err(refusal!(MissingField, "{} is empty; fill it in", self.page.label(name))),
        }
        Ok(None)
    }
}

/// The command that a form's fields spell. `None` for an edit form in which nothing was changed.
pub fn command(name: &str, posted: &FormData, page: &Page) -> Result<Option<Kind>> {
    let message = fields::command_message(name)?;
    let mut sent = fields::read(&message, "", posted, page)?;
    let was: Value = serde_json::from_str(posted.text("was")).unwrap_or_default();
    let mut edit = Edit { page, posted, clear: Vec::new() };
    edit.keep_changes(&message, "", &mut sent, &was)?;
    require!(
        edit.clear.is_empty() || message.get_field_by_name("clear").is_some(),
        MissingField,
        "this form can't empty a field; fill it in again, and say what you want in the text"
    );
    sent.extend((!edit.clear.is_empty()).then(|| ("clear".to_owned(), json!(edit.clear))));
    if let Some(sheet) = page.hints.sheet_sent_on_save(&page.state, name, posted.text("npc")) {
        sent.entry(sheet).or_insert(json!({}));
    }
    let is_unchanged = sent.keys().all(|field| SUBJECTS.contains(&field.as_str()));
    if is_unchanged && was.is_object() && name != pb::LevelUp::JSON_NAME {
        return Ok(None);
    }
    Ok(fields::parse::<pb::Command>(json!({name: sent}))?.kind)
}
