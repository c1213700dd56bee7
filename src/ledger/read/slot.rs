//! One version of a game command, as the log has it. Every call here may block.

use crate::{
    error::Result,
    ledger::{
        entry::{Entry, one_by_one},
        history::History,
    },
    pb::{EntryHeader, EntryKind, Event},
    rulesets::Game,
};

/// A command can have 100,000 events, so all but its first entry stay in the log until they are visited.
#[derive(Clone)]
pub struct Slot {
    pub id: u64,
    pub first: Entry,
    /// For a command of more than one entry.
    history: Option<History>,
}

impl Slot {
    pub(super) fn new(history: &History, id: u64, first: Entry) -> Self {
        Self { id, history: (first.header.closing > first.last()).then(|| history.clone()), first }
    }

    /// The version that opens at an event.
    pub fn read(history: &History, id: u64, opening: u64) -> Result<Self> {
        Ok(Self::new(history, id, history.entry_at(opening)?))
    }

    pub fn header(&self) -> &EntryHeader {
        &self.first.header
    }

    pub fn stands(&self) -> bool {
        !matches!(self.header().kind(), EntryKind::Voided | EntryKind::Dropped)
    }

    /// Its game events, or those that say that it doesn't stand.
    pub fn stored_events(&self) -> impl Iterator<Item = Result<Event>> {
        one_by_one(std::iter::once_with(|| self.first.events())).chain(self.later_events())
    }

    pub fn is_long(&self) -> bool {
        self.history.is_some()
    }

    /// Those after its first entry.
    pub fn later_events(&self) -> impl Iterator<Item = Result<Event>> {
        let later =
            self.history.iter().flat_map(|history| history.entries(self.first.last() + 1, self.header().closing));
        one_by_one(later.map(|entry| entry?.events()))
    }

    /// Its game events: none if it doesn't stand.
    pub fn events(&self) -> impl Iterator<Item = Result<Event>> {
        self.stands().then(|| self.stored_events()).into_iter().flatten()
    }

    pub fn play_on(&self, game: &mut Game) -> Result {
        self.events().try_for_each(|event| event.map(|event| game.evolve(&event)))
    }

    /// Enough of its game events to tell it by: the first ones, and the last.
    pub fn sample(&self, most: usize) -> Result<Vec<Event>> {
        let mut events = if self.stands() { self.first.events()? } else { Vec::new() };
        let last = match &self.history {
            Some(history) if self.stands() => history.entry_at(self.header().closing)?.events()?.pop(),
            _ if events.len() > most => events.pop(),
            _ => None,
        };
        events.truncate(most);
        events.extend(last);
        Ok(events)
    }
}
