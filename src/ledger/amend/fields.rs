//! Reading and setting one field of a command, by its name in the API's JSON.

use heck::ToSnakeCase;
use prost_reflect::MessageDescriptor;
use serde_json::Value;

use crate::{
    error::Result,
    game::Profile,
    pb::{self, Command, command::Kind},
    refusal,
};

/// A field that a command is known to have.
#[derive(Clone, PartialEq)]
pub struct Field {
    /// From the command inwards, such as `houseRules` and `playersEnterDice`.
    names: Vec<String>,
    /// One entry of it, if it is a map.
    key: Option<String>,
}

/// A new value for a field.
pub struct Edit {
    pub field: Field,
    pub value: String,
}

fn json_of(command: &Kind) -> Value {
    serde_json::json!(Command::of(command.clone()))
}

impl Field {
    /// Finds a field by its path, in which the sheet may be left out.
    pub fn find(command: &Kind, typed: &str, rules: &Profile) -> Option<Self> {
        let commands = pb::POOL.get_message_by_name("campaignledger.v1.Command")?;
        let message = commands.get_field_by_json_name(command.name())?.kind().as_message()?.clone();
        let mut sheets = rules.own_fields.iter().chain(&["houseRules"]);
        Self::within(&message, typed)
            .or_else(|| sheets.find_map(|sheet| Self::within(&message, &format!("{sheet}.{typed}"))))
    }

    fn within(message: &MessageDescriptor, path: &str) -> Option<Self> {
        let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let field = message.get_field_by_name(&name.to_snake_case())?;
        let mut found = match rest {
            Some(rest) if !field.is_map() => {
                Self::within(field.kind().as_message().filter(|_| !field.is_list())?, rest)?
            }
            key => Self { names: Vec::new(), key: key.map(String::from) },
        };
        found.names.insert(0, field.json_name().to_owned());
        Some(found)
    }

    pub fn path(&self) -> String {
        self.names.iter().chain(&self.key).map(String::as_str).collect::<Vec<_>>().join(".")
    }

    /// Whether the command sends it or resets it. A map is sent whole, so any of its entries counts.
    pub fn is_sent_in(&self, command: &Kind) -> bool {
        let json = &json_of(command)[command.name()];
        let own = self.names.join(".").to_snake_case();
        let resets = |path: &Value| {
            let path = path.as_str().unwrap_or_default().to_snake_case();
            path == own || path == self.names[0].to_snake_case()
        };
        let is_reset = json["clear"].as_array().is_some_and(|paths| paths.iter().any(resets));
        is_reset || !self.names.iter().fold(json, |place, name| &place[name]).is_null()
    }

    pub fn number_in(&self, command: &Kind) -> Option<i32> {
        let json = json_of(command);
        let value = self.names.iter().chain(&self.key).fold(&json[command.name()], |place, name| &place[name]);
        value.as_i64()?.try_into().ok()
    }
}

impl Edit {
    /// The value is read as text where the field takes text, and else as JSON.
    pub fn apply(&self, command: &Kind) -> Result<Kind> {
        let with = |value: Value| {
            let mut json = json_of(command);
            let mut place = &mut json[command.name()];
            for name in self.field.names.iter().chain(&self.field.key) {
                place =
                    Some(place).filter(|place| place.is_object() || place.is_null()).map(|place| &mut place[name])?;
            }
            *place = value;
            serde_json::from_value::<Command>(json).ok()?.kind
        };
        let edited = with(self.value.clone().into()).or_else(|| with(serde_json::from_str(&self.value).ok()?));
        let shown: String = self.value.chars().take(60).collect();
        edited.ok_or_else(|| refusal!(InvalidField, "{} of {} can't be {shown:?}", self.field.path(), command.name()))
    }
}
