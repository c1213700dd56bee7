//! The words in a command, and the forms in which a copy of them may turn up.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    game::{Profile, spelling},
    limits::SHORT_TEXT_CHARS,
    pb::{Amendment, Command, Record, Text, command::Kind, record::Request},
    texts::Texts,
    wording::phrases::clipped,
};

/// One field or one entry of a list, without the space around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    pub holds: Text,
    pub text: String,
}

/// Those of a message's words that are wanted. The rules' own terms are names, and so are not among them.
pub fn words_in(message: &mut impl Texts, rules: &Profile, is_wanted: impl Fn(Text, &str) -> bool) -> Vec<Words> {
    let mut found = Vec::new();
    message.visit_strings(|holds, text| {
        let text = text.trim();
        if holds.is_words() && !text.is_empty() && is_wanted(holds, text) && (rules.term_in)(holds, text) != Some(text)
        {
            found.push(Words { holds, text: text.into() });
        }
    });
    found
}

/// Whether a command has these words only as a copy.
pub fn is_copy(words: &Words, kept_words: &[String]) -> bool {
    words.holds == Text::PickedType || kept_words.iter().any(|kept| kept.trim() == words.text)
}

/// The words that were typed into the command of a record.
pub fn typed_in(record: &mut Record, rules: &Profile, is_wanted: impl Fn(Text, &str) -> bool) -> Vec<Words> {
    let mut words = words_in(record, rules, is_wanted);
    words.retain(|words| !is_copy(words, &record.kept_words));
    words
}

/// The other texts that the rules make of some words.
pub fn other_forms(holds: Text, text: &str) -> Vec<String> {
    match holds {
        // A loan's reason is the start of its task's description.
        Text::Purpose => {
            Vec::from_iter((text.len() > SHORT_TEXT_CHARS).then(|| clipped(text, SHORT_TEXT_CHARS).into()))
        }
        // An award names a talent without its tree.
        Text::Talent => vec![spelling::qualified(text).0.into()],
        // A service names a type in any spelling.
        Text::NpcType | Text::PickedType => vec![spelling::key(text)],
        // An amendment sets a list or a sheet as JSON.
        Text::Words if text.starts_with(['[', '{']) => strings_in(serde_json::from_str(text).unwrap_or_default()),
        _ => Vec::new(),
    }
}

fn strings_in(json: Value) -> Vec<String> {
    match json {
        Value::String(text) => vec![text.trim().into()],
        Value::Array(items) => items.into_iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.into_values().flat_map(strings_in).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

impl Words {
    pub fn forms(&self) -> BTreeSet<String> {
        other_forms(self.holds, &self.text)
            .into_iter()
            .chain([self.text.clone()])
            .filter(|form| !form.is_empty())
            .collect()
    }
}

impl Record {
    pub fn command(&self) -> Option<&Kind> {
        if let Some(Request::Command(Command { kind })) = &self.request { kind.as_ref() } else { None }
    }
}

impl Kind {
    pub fn amendment(&self) -> Option<&Amendment> {
        match self {
            Self::AmendHistory(c) => c.amendment.as_deref(),
            Self::ResolveDispute(c) => c.amendment.as_deref(),
            _ => None,
        }
    }

    pub fn amendment_mut(&mut self) -> Option<&mut Amendment> {
        match self {
            Self::AmendHistory(c) => c.amendment.as_deref_mut(),
            Self::ResolveDispute(c) => c.amendment.as_deref_mut(),
            _ => None,
        }
    }
}
