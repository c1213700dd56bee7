//! What a rule set tells the forms about its fields, beyond what the `.proto` files say.

use std::collections::BTreeMap;

use maud::Markup;
use serde_json::Value;

use crate::{
    game::spec::Situation,
    pb::{self, Subjects},
};

/// What it means that a field of an edit form, which had a value, is now empty.
pub enum Emptied {
    Cleared,
    Zero,
}

/// One value that a field may take.
pub struct Choice {
    pub value: String,
    pub shown: String,
}

/// A field is given by its JSON name, and a message by its name in the `.proto` files.
#[expect(unused_variables, reason = "the names tell an implementer what is given")]
pub trait FieldHints: Sync {
    /// Where the field's name, put in words, would be wrong.
    fn label(&self, field: &str) -> Option<&'static str> {
        None
    }

    /// Where the field's comment is no help to a GM.
    fn help(&self, field: &str) -> Option<&'static str>;

    /// Whether most uses leave it alone, so that it can be folded away.
    fn is_rare(&self, message: &str, field: &str) -> bool;

    /// `pair` is whom the form is about, if that is known and the command is for today.
    fn choices(&self, message: &str, field: &str, pair: Option<Situation>) -> Option<Vec<Choice>>;

    /// Whether the rules would refuse the field from this caller, for this pair.
    fn is_ruled_out(&self, message: &str, field: &str, pair: Situation) -> bool {
        false
    }

    /// `None` for a field that must be filled in again.
    fn emptied(&self, message: &str, field: &str) -> Option<Emptied> {
        None
    }

    fn suggestions(&self, state: &pb::State, field: &str) -> Vec<String>;

    /// A control of its own, in place of the usual one. `name` is what it posts under.
    fn control(&self, field: &str, name: &str, value: &str) -> Option<Markup> {
        None
    }

    /// The bonuses on an NPC's sheet, for the GM.
    fn skills<'a>(&self, npc: &'a pb::Npc) -> Option<&'a BTreeMap<String, i32>>;

    /// The row that one of its edit forms starts from.
    fn edited_row(&self, state: &pb::State, command: &str, subjects: Subjects) -> Option<Value>;

    /// The sheet to send with a command about an NPC, even when nothing in it has changed.
    fn sheet_sent_on_save(&self, state: &pb::State, command: &str, npc: &str) -> Option<&'static str> {
        None
    }
}

impl Choice {
    pub fn new(value: &str, shown: &str) -> Self {
        Self { value: value.into(), shown: shown.into() }
    }

    /// `1 Wary`, `2 Skeptical` and so on.
    pub fn numbered(first: i32, names: &[impl AsRef<str>]) -> Vec<Self> {
        let choice =
            |(number, name): (i32, &str)| Self { value: number.to_string(), shown: format!("{number} {name}") };
        (first..).zip(names.iter().map(AsRef::as_ref)).map(choice).collect()
    }
}
