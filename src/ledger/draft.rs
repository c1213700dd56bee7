//! What is to be written, before it has a place in the log.

use prost::Message;

use crate::{
    error::Result,
    game::Events,
    pb::{EntryHeader, Event, Record, event::Body},
    spool::Spool,
};

/// One command's record and events.
pub struct Draft {
    /// Its kind, slot, place, actor and rules. Sealing fills in the rest.
    pub header: EntryHeader,
    pub record: Record,
    pub events: Events,
}

/// What follows the first command of a commit: an action's other steps, or the versions that an amendment writes.
///
/// There may be a million events, so they wait in a spool.
#[derive(Default)]
pub struct Drafts {
    pieces: Spool<Piece>,
    events: usize,
}

/// A draft's start, or some of its events.
#[derive(Message)]
pub struct Piece {
    #[prost(message, optional, boxed, tag = "1")]
    pub start: Option<Box<Start>>,
    #[prost(message, repeated, tag = "2")]
    pub events: Vec<Event>,
}

#[derive(Message)]
pub struct Start {
    #[prost(message, required, tag = "1")]
    pub header: EntryHeader,
    #[prost(message, required, tag = "2")]
    pub record: Record,
    /// How many events the whole draft has.
    #[prost(uint64, tag = "3")]
    pub events: u64,
}

impl Draft {
    /// One piece for each entry that it will be.
    pub fn into_pieces(self) -> impl Iterator<Item = Piece> {
        let Self { header, record, events } = self;
        let mut start = Some(Box::new(Start { header, record, events: events.count() as u64 }));
        events.into_runs().map(move |events| Piece { start: start.take(), events })
    }
}

impl Drafts {
    pub fn push(&mut self, draft: Draft) {
        self.events += draft.events.count();
        draft.into_pieces().for_each(|piece| self.pieces.push(piece));
    }

    pub fn events(&self) -> usize {
        self.events
    }

    pub fn try_for_each(self, mut visit: impl FnMut(Piece) -> Result) -> Result {
        self.pieces.into_batches().try_for_each(|batch| batch?.into_iter().try_for_each(&mut visit))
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
