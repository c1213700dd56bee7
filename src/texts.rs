//! The strings of a message, each with what its `.proto` file says that it holds. `build.rs` writes the visitors.

use std::{collections::BTreeSet, sync::LazyLock};

use heck::ToSnakeCase;
use prost_reflect::FieldDescriptor;

use crate::pb::{self, TermKind, Text};

/// What hidden words read as.
pub const REDACTED: &str = "[redacted]";

pub enum Strings<'a> {
    One(&'a mut String),
    List(&'a mut Vec<String>),
}

pub type Visit<'a> = dyn FnMut(Text, Strings) + 'a;

pub trait Texts {
    fn visit_texts(&mut self, visit: &mut Visit);

    /// Visits each string that is not empty, be it a field or an entry of a list.
    fn visit_strings(&mut self, mut visit: impl FnMut(Text, &mut String))
    where
        Self: Sized,
    {
        self.visit_texts(&mut |holds, mut strings| {
            strings.as_slice().iter_mut().filter(|text| !text.is_empty()).for_each(|text| visit(holds, text));
        });
    }
}

impl Strings<'_> {
    pub fn as_slice(&mut self) -> &mut [String] {
        match self {
            Self::One(text) => std::slice::from_mut(text),
            Self::List(list) => list,
        }
    }
}

impl<'a> From<&'a mut String> for Strings<'a> {
    fn from(text: &'a mut String) -> Self {
        Self::One(text)
    }
}

impl<'a> From<&'a mut Vec<String>> for Strings<'a> {
    fn from(list: &'a mut Vec<String>) -> Self {
        Self::List(list)
    }
}

impl Text {
    /// `Unspecified` for a field that the `.proto` files don't class.
    pub fn of(field: &FieldDescriptor) -> Self {
        let option = pb::POOL.get_extension_by_name("campaignledger.v1.holds");
        let number = option.and_then(|option| field.options().get_extension(&option).as_enum_number());
        number.and_then(|number| number.try_into().ok()).unwrap_or_default()
    }

    pub fn is_words(self) -> bool {
        self >= Self::Words
    }
}

impl Texts for pb::command::Kind {
    fn visit_texts(&mut self, visit: &mut Visit) {
        let mut command = pb::Command::of(std::mem::replace(self, pb::StartSession {}.into()));
        command.visit_texts(visit);
        if let Some(kind) = command.kind {
            *self = kind;
        }
    }
}

impl Texts for pb::Term {
    fn visit_texts(&mut self, visit: &mut Visit) {
        // The GM's own number is labelled with their reason for it.
        let holds = if self.kind() == TermKind::Gm { Text::Words } else { Text::Name };
        visit(holds, (&mut self.label).into());
    }
}

/// The names of the fields that hold words, directly or within a message, and of those that hold a task's id.
static SETTABLE: LazyLock<[BTreeSet<String>; 2]> = LazyLock::new(|| {
    let named = |is_wanted: fn(&FieldDescriptor) -> bool| {
        let fields = pb::POOL.all_messages().flat_map(|message| Vec::from_iter(message.fields()));
        // A talent's name is set only with the whole list of talents, so `name` is always someone's.
        fields.filter(|field| field.name() != "name" && is_wanted(field)).map(|field| field.name().into()).collect()
    };
    [
        named(|field| {
            let has_words = |field: &FieldDescriptor| Text::of(field).is_words();
            let is_sheet = |inner: &prost_reflect::MessageDescriptor| inner.fields().any(|field| has_words(&field));
            has_words(field) || field.kind().as_message().is_some_and(is_sheet)
        }),
        named(|field| Text::of(field) == Text::TaskId),
    ]
});

impl Texts for pb::FieldChange {
    fn visit_texts(&mut self, visit: &mut Visit) {
        let field = self.field.rsplit('.').next().unwrap_or_default().to_snake_case();
        let [words, task_ids] = &*SETTABLE;
        let holds = match field {
            _ if task_ids.contains(&field) => Text::TaskId,
            _ if words.contains(&field) => Text::Words,
            _ => Text::Name,
        };
        visit(holds, (&mut self.value).into());
    }
}

#[cfg(test)]
mod tests {
    use prost_reflect::Kind;

    use super::*;

    #[test]
    fn every_string_of_a_command_or_an_event_is_classed() {
        let message = |name: &str| pb::POOL.get_message_by_name(&format!("campaignledger.v1.{name}")).unwrap();
        let mut waiting = vec![message("Command"), message("Event")];
        let mut seen = BTreeSet::new();
        while let Some(message) = waiting.pop() {
            for field in message.fields().filter(|field| seen.insert(field.full_name().to_owned())) {
                let name = field.full_name();
                match field.kind() {
                    // No visitor can change a key, so none may be words.
                    _ if field.is_map() => assert_eq!(Text::of(&field), Text::Name, "{name}"),
                    Kind::String => assert_ne!(Text::of(&field), Text::Unspecified, "{name} needs the option `holds`"),
                    Kind::Message(inner) => waiting.push(inner),
                    _ => {}
                }
            }
        }
        assert!(seen.contains("campaignledger.v1.Talent.tree"));
    }

    #[test]
    fn a_value_that_an_amendment_sets_holds_what_its_field_does() {
        for (field, expected) in [
            ("note", Text::Words),
            ("persona.secretTags", Text::Words),
            ("pointsSheet.talents", Text::Words),
            ("persona", Text::Words),
            ("task", Text::TaskId),
            ("name", Text::Name),
            ("cr", Text::Name),
        ] {
            let mut holds = Vec::new();
            pb::FieldChange { field: field.into(), value: "14".into(), sequence: 0 }
                .visit_strings(|text, _| holds.push(text));
            assert_eq!(holds, [expected], "{field}");
        }
    }
}
