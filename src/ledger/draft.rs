//! What is to be written, before it has a place in the log.

use prost::Message;

use crate::{
    error::Result,
    pb::{EntryHeader, Event, Record, event::Body},
    refusal,
};

/// One command's record and events.
#[derive(Message)]
pub struct Draft {
    /// Its kind, slot, place, actor and rules. Sealing fills in the rest.
    #[prost(message, required, tag = "1")]
    pub header: EntryHeader,
    #[prost(message, required, tag = "2")]
    pub record: Record,
    #[prost(message, repeated, tag = "3")]
    pub events: Vec<Event>,
}

/// What follows the first command of a commit: an action's other steps, or the versions that an amendment writes.
///
/// There may be a million events, so they wait encoded, at a tenth of the size.
#[derive(Default)]
pub struct Drafts {
    encoded: Vec<Vec<u8>>,
    events: usize,
}

impl Drafts {
    pub fn push(&mut self, draft: &Draft) {
        self.encoded.push(draft.encode_to_vec());
        self.events += draft.events.len();
    }

    pub fn events(&self) -> usize {
        self.events
    }

    pub fn into_drafts(self) -> impl Iterator<Item = Result<Draft>> {
        self.encoded.into_iter().map(|bytes| Draft::decode(&bytes[..]).map_err(|error| refusal!(Internal, "{error}")))
    }
}

/// An event about the record, which the whole table sees.
pub fn public_note(body: impl Into<Body>) -> Event {
    Event { body: Some(body.into()), ..Event::default() }
}

/// An event about the record, which only the GM sees.
pub fn secret_note(body: impl Into<Body>) -> Event {
    Event { secret: true, ..public_note(body) }
}
