//! Entries, the units of the log: their headers, their events and their hashes.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::mask::Mask;
use crate::{
    error::{Error, Result},
    game::LONGEST_RUN,
    pb::{self, EntryHeader, EntryKind, Envelope, Event, Record, Salted},
    proof::{self, Frontier, Hash},
    refusal,
    store::{RawEntry, check_format},
};

/// How much of the Merkle root an entry keeps.
pub const ROOT_BYTES: usize = 16;

pub fn damaged(sequence: u64, what: impl std::fmt::Display) -> Error {
    refusal!(StoreDamaged, "the log is damaged at event {sequence}: {what}")
}

/// A stored entry with its header read.
#[derive(Clone, Debug)]
pub struct Entry {
    pub stored: pb::Entry,
    pub header: EntryHeader,
    /// Set if some of it reads otherwise than it is stored.
    pub(super) mask: Option<Arc<Mask>>,
}

/// An entry with the hash of each event's leaf.
pub struct Hashed {
    pub entry: Entry,
    pub leaves: Vec<Hash>,
}

impl Hashed {
    pub fn size(&self) -> usize {
        self.entry.size() + self.entry.stored.record.as_ref().map_or(0, |record| record.data.len())
    }
}

impl EntryHeader {
    /// The first event of the command's first version. Only game commands have one.
    pub fn played_slot(&self) -> Option<u64> {
        match self.kind() {
            EntryKind::Play => Some(self.opening),
            EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped => Some(self.slot),
            EntryKind::Unspecified | EntryKind::Creation | EntryKind::Note | EntryKind::Amendment => None,
        }
    }

    pub fn command_sequence(&self) -> u64 {
        self.played_slot().unwrap_or(self.opening)
    }

    /// The first event of its action. In format 1 each command is an action of its own.
    pub fn action_sequence(&self) -> u64 {
        if self.action == 0 { self.command_sequence() } else { self.action }
    }

    pub fn is_rewrite(&self) -> bool {
        matches!(self.kind(), EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped)
    }

    /// Whether it is an undo, a revert or a redo.
    pub fn is_rewind(&self) -> bool {
        self.takes_back != 0 || self.returns != 0
    }
}

impl Entry {
    /// `near` is where it should begin, for an error's sake.
    pub fn decode(bytes: Bytes, near: u64) -> Result<Self> {
        let stored = pb::Entry::decode(bytes).map_err(|error| damaged(near, error))?;
        check_format("an entry of the log", stored.format)?;
        let header = EntryHeader::decode(&stored.header[..]).map_err(|error| damaged(near, error))?;
        let is_sound = stored.format > 0 && (1..=LONGEST_RUN).contains(&stored.events.len());
        if !is_sound || !(1..1 << 62).contains(&header.first) {
            return Err(damaged(near, "an entry is malformed"));
        }
        Ok(Self { stored, header, mask: None })
    }

    pub fn last(&self) -> u64 {
        self.header.first + self.stored.events.len() as u64 - 1
    }

    /// The events as the rules wrote them, with their sequences. A withheld one has no body.
    pub fn events(&self) -> Result<Vec<Event>> {
        let mut events = Vec::with_capacity(self.stored.events.len());
        for (sequence, stored) in (self.header.first..).zip(&self.stored.events) {
            events.push(decode_event(sequence, stored)?);
        }
        if let Some(mask) = &self.mask {
            events.iter_mut().for_each(|event| mask.put_on(event));
        }
        Ok(events)
    }

    /// Whether an event's stored bytes hold hidden words.
    pub fn is_masked(&self, sequence: u64) -> bool {
        self.mask.as_ref().is_some_and(|mask| mask.events.contains_key(&sequence))
    }

    /// The bytes of its events, without their salts.
    pub fn size(&self) -> usize {
        let size =
            |event: &pb::StoredEvent| event.envelope.len() + event.body.as_ref().map_or(0, |body| body.data.len());
        self.stored.events.iter().map(size).sum()
    }

    /// The events with what they take from their entry's header.
    pub fn stamped_events(&self) -> Result<Vec<Event>> {
        let mut events = self.events()?;
        events.iter_mut().for_each(|event| stamp(event, &self.header));
        Ok(events)
    }

    /// The request behind it, if this is the first entry of its command and not from a player's archive.
    pub fn record(&self) -> Result<Option<Record>> {
        if let Some(masked) = self.mask.as_ref().and_then(|mask| mask.records.get(&self.header.first)) {
            return Ok(Some(Record::clone(masked)));
        }
        let shown = self.stored.record.as_ref().filter(|record| !record.is_withheld());
        shown
            .map(|record| Record::decode(record.data.clone()).map_err(|error| damaged(self.header.first, error)))
            .transpose()
    }

    pub fn leaf(&self, place: usize) -> Result<Vec<u8>> {
        let event = &self.stored.events[place];
        let record = self.stored.record.as_ref().filter(|_| place == 0);
        let leaf = event.body.as_ref().and_then(|body| proof::leaf(&self.stored.header, &event.envelope, body, record));
        leaf.ok_or_else(|| damaged(self.header.first + place as u64, "its hash can't be taken"))
    }

    pub fn leaf_hashes(&self) -> impl Iterator<Item = Result<Hash>> {
        (0..self.stored.events.len()).map(|place| Ok(proof::record_hash(&self.leaf(place)?)))
    }

    pub fn add_to(&self, tree: &mut Frontier) -> Result {
        self.leaf_hashes().try_for_each(|leaf| leaf.map(|leaf| _ = tree.push(leaf)))
    }

    pub fn hashed(self) -> Result<Hashed> {
        Ok(Hashed { leaves: self.leaf_hashes().collect::<Result<_>>()?, entry: self })
    }

    pub fn to_raw(&self) -> RawEntry {
        RawEntry { last: self.last(), bytes: self.stored.encode_to_vec().into() }
    }

    pub fn has_root(&self, root: Hash) -> bool {
        self.stored.root == root.0[..ROOT_BYTES]
    }
}

/// The events of several entries, one at a time.
pub fn one_by_one(entries: impl Iterator<Item = Result<Vec<Event>>>) -> impl Iterator<Item = Result<Event>> {
    entries.flat_map(|events| {
        let (events, error) = events.map_or_else(|error| (Vec::new(), Some(error)), |events| (events, None));
        events.into_iter().map(Ok).chain(error.map(Err))
    })
}

/// Fills in what an event takes from its entry.
pub fn stamp(event: &mut Event, header: &EntryHeader) {
    event.record_time = header.record_time;
    event.actor.clone_from(&header.actor);
    event.action_sequence = header.action_sequence();
    event.command_sequence = header.command_sequence();
    event.rewrite = header.is_rewrite();
    for roll in &mut event.rolls {
        roll.sequence = event.sequence;
    }
}

fn decode_event(sequence: u64, stored: &pb::StoredEvent) -> Result<Event> {
    let envelope = Envelope::decode(&stored.envelope[..]).map_err(|error| damaged(sequence, error))?;
    let body = stored.body.as_ref().ok_or_else(|| damaged(sequence, "it has no body"))?;
    if envelope.sequence != sequence {
        return Err(damaged(sequence, format_args!("event {} is in its place", envelope.sequence)));
    }
    let Event { body: fact, rolls, .. } = Event::decode(&body.data[..]).map_err(|error| damaged(sequence, error))?;
    if fact.is_none() && !body.is_withheld() {
        return Err(refusal!(
            NewerFormat,
            "event {sequence} is of a kind that this release doesn't know; upgrade campaign-ledger"
        ));
    }
    let Envelope { day, session, secret, .. } = envelope;
    Ok(Event { sequence, day, session, secret, body: fact, rolls, ..Event::default() })
}

/// Gives an event its sequence, and encodes it.
pub fn encode_event(event: &mut Event, sequence: u64) -> pb::StoredEvent {
    let envelope = Envelope { sequence, day: event.day, session: event.session, secret: event.secret };
    let fact = Event { body: event.body.take(), rolls: std::mem::take(&mut event.rolls), ..Event::default() };
    let body = Salted::new(fact.encode_to_vec().into());
    event.sequence = sequence;
    event.body = fact.body;
    event.rolls = fact.rolls;
    pb::StoredEvent { envelope: envelope.encode_to_vec().into(), body: Some(body) }
}
