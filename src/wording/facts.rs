//! One row of a state as a list of named facts, which can be shown or compared.

use super::phrases::{fields, gold};

/// A name and a value. A fact with an empty value does not apply.
pub type Fact = (&'static str, String);

pub struct Row {
    pub title: String,
    pub facts: Vec<Fact>,
}

impl Row {
    pub fn that_apply(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|(_, value)| !value.is_empty())
    }

    pub fn summary(&self) -> String {
        self.that_apply().map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", ")
    }
}

pub fn unless_zero(number: i32) -> String {
    if number == 0 { String::new() } else { number.to_string() }
}

pub fn gold_unless_zero(amount: impl Into<i64>) -> String {
    let amount = amount.into();
    if amount == 0 { String::new() } else { gold(amount) }
}

pub fn yes(flag: bool) -> String {
    if flag { "yes".into() } else { String::new() }
}

pub fn quoted(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("“{text}”") }
}

/// `(diplomacy 5; wealth 900)`, or nothing for an empty sheet.
pub fn sheet(sheet: &impl serde::Serialize) -> String {
    let text = fields(sheet).join("; ");
    if text.is_empty() { text } else { format!("({text})") }
}
