//! Words that were taken back (R36). The log keeps them, and they are blanked out of whatever is read from it.
//!
//! Text gets copied: into later events, summaries, the state, and ids that were made from it. So a redaction goes by the
//! words themselves, wherever they turn up, and not by the event that first held them.

use std::{borrow::Cow, sync::Arc};

use imbl::OrdMap;
use memchr::memmem;
use prost::{
    Message, Name,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_varint, skip_field},
};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde::{Deserialize, Serialize};

use crate::pb::{self, Event, event::Body};

const MARKER: &str = "[redacted]";
/// What an id that was made from such words is shown as, before the number of the redaction.
const STAND_IN: &str = "redacted-";
/// A shorter text is blanked only where it is a whole field or a quotation, or "no" would be gone from every sentence.
const DISTINCTIVE_BYTES: usize = 6;
/// Fields that hold the id of a character or an NPC. That is made from a name, so it is like a redacted id only by chance.
const PEOPLE: [&str; 11] = [
    "character", "npc", "other", "speaker", "helper", "aid", "by_character", "by_npc", "because_of", "declared_npc",
    "former_ids",
];
/// Other fields that are never a copy of free text, even where they happen to equal one.
const NOT_FREE_TEXT: [&str; 12] = [
    "id", "campaign", "task", "dispute", "name", "roll", "date", "types", "skill", "field", "next_page_token",
    "checkpoint",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Redactions(
    /// By the first event of the command.
    OrdMap<u64, Arc<Hidden>>,
);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Hidden {
    texts: Vec<String>,
    /// Each with its stand-in.
    ids: Vec<(String, String)>,
}

/// Replaces an id wherever it stands alone, or with a number after it as in `errand-2`.
fn replace_id<'a>(text: Cow<'a, str>, id: &str, new: &str) -> Cow<'a, str> {
    let is_of_id = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let stands_alone = |place: &usize| {
        let after = &text[place + id.len()..];
        let number = after.strip_prefix('-').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let rest = number.filter(|rest| rest.len() + 1 < after.len()).unwrap_or(after);
        !text[..*place].ends_with(is_of_id) && !rest.starts_with(is_of_id)
    };
    let places: Vec<usize> = text.match_indices(id).map(|(place, _)| place).filter(stands_alone).collect();
    let mut text = text;
    places.into_iter().rev().for_each(|place| text.to_mut().replace_range(place..place + id.len(), new));
    text
}

fn blank<'a>(mut text: Cow<'a, str>, words: &str) -> Cow<'a, str> {
    if text.trim() == words {
        return MARKER.into();
    }
    if words.len() < DISTINCTIVE_BYTES {
        let quoted = format!("“{words}”");
        return if text.contains(&quoted) { text.replace(&quoted, &format!("“{MARKER}”")).into() } else { text };
    }
    if text.contains(words) {
        text = text.replace(words, MARKER).into();
    }
    // A summary may hold only the start of them.
    let start = &words[..words.floor_char_boundary(DISTINCTIVE_BYTES)];
    let clipped = |(place, _): (usize, &str)| {
        let shared = text[place..].chars().zip(words.chars()).take_while(|(a, b)| a == b);
        let end = place + shared.map(|(letter, _)| letter.len_utf8()).sum::<usize>();
        text[end..].trim_start().starts_with('…').then_some(place..end)
    };
    let mut from = usize::MAX;
    for range in text.match_indices(start).filter_map(clipped).collect::<Vec<_>>().into_iter().rev() {
        if range.end <= from {
            from = range.start;
            text.to_mut().replace_range(range, MARKER);
        }
    }
    text
}

/// An encoded message with its strings changed. Only the parts in which `may_change` finds something are taken apart.
fn rewrite(
    mut bytes: &[u8],
    message: &MessageDescriptor,
    may_change: &impl Fn(&[u8]) -> bool,
    change: &impl Fn(&FieldDescriptor, &str) -> String,
) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(bytes.len());
    while !bytes.is_empty() {
        let start = bytes;
        let (number, wire_type) = decode_key(&mut bytes).ok()?;
        if wire_type != WireType::LengthDelimited {
            skip_field(wire_type, number, &mut bytes, DecodeContext::default()).ok()?;
            out.extend(&start[..start.len() - bytes.len()]);
            continue;
        }
        out.extend(&start[..start.len() - bytes.len()]);
        let length = decode_varint(&mut bytes).ok()? as usize;
        let value = bytes.split_off(..length)?;
        let field = may_change(value).then(|| message.get_field(number)).flatten();
        let value: Cow<[u8]> = match field.map(|field| (field.kind(), field)) {
            Some((Kind::String, field)) => change(&field, str::from_utf8(value).ok()?).into_bytes().into(),
            Some((Kind::Message(inner), _)) => rewrite(value, &inner, may_change, change)?.into(),
            _ => value.into(),
        };
        encode_varint(value.len() as u64, &mut out);
        out.extend(&*value);
    }
    Some(out)
}

/// `None` if nothing in it changes.
fn changed<M: Message + Name + Default>(
    message: &M,
    needles: &[memmem::Finder],
    change: impl Fn(&FieldDescriptor, &str) -> String,
) -> Option<M> {
    let may_change = |bytes: &[u8]| needles.iter().any(|needle| needle.find(bytes).is_some());
    let bytes = Some(message.encode_to_vec()).filter(|bytes| may_change(bytes))?;
    let rewritten =
        pb::POOL.get_message_by_name(&M::full_name()).and_then(|own| rewrite(&bytes, &own, &may_change, &change));
    // Our own encoding always reads back. If it ever didn't, an empty message is better than the words.
    (rewritten.as_ref() != Some(&bytes))
        .then(|| rewritten.and_then(|bytes| M::decode(&bytes[..]).ok()).unwrap_or_default())
}

impl Redactions {
    pub fn absorb(&mut self, event: &Event) {
        match &event.body {
            Some(Body::EventRedacted(e)) if e.lifted => drop(self.0.remove(&e.sequence)),
            Some(Body::RedactionDetailed(e)) => {
                let stand_in = |(place, id): (usize, &String)| {
                    (id.clone(), format!("{STAND_IN}{}{}", e.sequence, "x".repeat(place)))
                };
                let ids = e.ids.iter().filter(|id| !id.is_empty()).enumerate().map(stand_in).collect();
                let texts = e.texts.iter().filter(|text| !text.is_empty()).cloned().collect();
                self.0.insert(e.sequence, Arc::new(Hidden { texts, ids }));
            }
            _ => {}
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn covers(&self, command: u64) -> bool {
        self.0.contains_key(&command)
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(|hidden| &hidden.texts)
    }

    fn ids(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.values().flat_map(|hidden| &hidden.ids)
    }

    fn without_ids<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        self.ids().fold(text, |text, (id, stand_in)| replace_id(text, id, stand_in))
    }

    pub fn blank_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.without_ids(self.texts().fold(text.into(), |text, words| blank(text, words)))
    }

    /// The message without the words, or `None` if it has none of them.
    pub fn blanked<M: Message + Name + Default>(&self, message: &M) -> Option<M> {
        let starts = self
            .texts()
            .chain(self.ids().map(|(id, _)| id))
            .map(|text| &text.as_bytes()[..text.len().min(DISTINCTIVE_BYTES - 2)]);
        let needles: Vec<_> = starts.map(memmem::Finder::new).collect();
        let change = |field: &FieldDescriptor, text: &str| match field.name() {
            name if PEOPLE.contains(&name) => text.to_owned(),
            "id" if [pb::Character::NAME, pb::Npc::NAME].contains(&field.parent_message().name()) => text.to_owned(),
            name if NOT_FREE_TEXT.contains(&name) => self.without_ids(text.into()).into_owned(),
            _ => self.blank_text(text).into_owned(),
        };
        if needles.is_empty() { None } else { changed(message, &needles, change) }
    }

    pub fn blank<M: Message + Name + Default>(&self, message: M) -> M {
        self.blanked(&message).unwrap_or(message)
    }

    /// A request with the real id in the place of each stand-in.
    pub fn restore<M: Message + Name + Default>(&self, request: M) -> M {
        let change = |_: &FieldDescriptor, text: &str| {
            self.ids().fold(text.into(), |text, (id, stand_in)| replace_id(text, stand_in, id)).into_owned()
        };
        self.ids().next().and_then(|_| changed(&request, &[memmem::Finder::new(STAND_IN)], change)).unwrap_or(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_blanked_whole_clipped_or_as_an_id_and_a_short_one_only_where_it_is_quoted() {
        let hidden = Hidden {
            texts: vec!["ring 555 0100".into(), "no".into()],
            ids: vec![("ring-555".into(), "redacted-7".into())],
        };
        let redactions = Redactions(OrdMap::unit(7, Arc::new(hidden)));
        for (text, shown) in [
            ("Ama will ring 555 0100 today", "Ama will [redacted] today"),
            ("Undone: ring 555 01… And more.", "Undone: [redacted]… And more."),
            ("task/ring-555-2, not ring-5556 or ring-555-a", "task/redacted-7-2, not ring-5556 or ring-555-a"),
            ("no more, she said: “no”.", "no more, she said: “[redacted]”."),
        ] {
            assert_eq!(redactions.blank_text(text), shown);
        }
    }
}
