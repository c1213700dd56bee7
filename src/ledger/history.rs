//! Reading one campaign's entries, wherever they are kept. Every call here blocks.

use std::sync::Arc;

use super::{
    entry::{Entry, damaged},
    leash::Leash,
    mask::Mask,
    tail::Tail,
};
use crate::{
    error::Result,
    pb::event::Body,
    require,
    rulesets::Game,
    store::{RawEntry, Store},
};

type Read = dyn Fn(u64, u64) -> Result<Vec<RawEntry>> + Send + Sync;

#[derive(Clone)]
pub struct History {
    read: Arc<Read>,
    mask: Option<Arc<Mask>>,
}

impl History {
    pub(super) fn stored(store: Arc<Store>, number: u64) -> Self {
        Self::from_fn(move |from, to| store.read(number, from, to))
    }

    /// A history that is not in a store. `read` behaves as [`Store::read`].
    pub fn from_fn(read: impl Fn(u64, u64) -> Result<Vec<RawEntry>> + Send + Sync + 'static) -> Self {
        Self { read: Arc::new(read), mask: None }
    }

    /// Consecutive entries that are in memory.
    pub(super) fn of(entries: Vec<RawEntry>) -> Self {
        Self::from_fn(move |from, _| {
            let first = entries.partition_point(|entry| entry.last < from);
            Ok(entries[first..].iter().take(64).cloned().collect())
        })
    }

    /// As [`Store::read`].
    pub(super) fn read(&self, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        (self.read)(from, to)
    }

    /// The same history, whose newest entries are read once and then kept.
    pub(super) fn through(self, tail: Arc<Tail>) -> Self {
        Self::from_fn(move |from, to| match tail.read(from, to) {
            Some(entries) => Ok(entries),
            None => self.read(from, to).inspect(|entries| tail.add(from, entries)),
        })
    }

    /// The same history, read without some words.
    pub(super) fn masked(&self, mask: Arc<Mask>) -> Self {
        Self { read: self.read.clone(), mask: Some(mask) }
    }

    /// This history up to its head, and then entries that no store has.
    pub(super) fn followed_by(self, head: u64, later: Self) -> Self {
        Self::from_fn(move |from, to| if from > head { later.read(from, to) } else { self.read(from, to.min(head)) })
    }

    /// The same history, whose reads fail once the leash is cut or has run out.
    pub fn on_leash(&self, leash: &Leash) -> Self {
        let read = self.read.clone();
        let leash = leash.clone();
        let leashed = Self::from_fn(move |from, to| {
            let entries = read(from, to)?;
            leash.spend(entries.iter().map(|entry| entry.bytes.len()).sum()).map(|()| entries)
        });
        Self { mask: self.mask.clone(), ..leashed }
    }

    /// The root once the creation is in, which tells this log and its copies from all others.
    pub fn first_root(&self) -> Result<bytes::Bytes> {
        Ok(self.entry_at(1)?.stored.root)
    }

    /// The game before the first event, which says what rules it plays.
    pub fn blank_game(&self) -> Result<Game> {
        let first = self.entry_at(1)?.events()?.swap_remove(0);
        let Some(Body::CampaignCreated(created)) = first.body else {
            return Err(damaged(1, "it is not a campaign's creation"));
        };
        Game::blank(created.rule_set()).ok_or_else(|| damaged(1, "it names no rules that this release knows"))
    }

    /// The entries that overlap `from..=to`. A missing one is an error, never a shorter history.
    pub fn entries(&self, from: u64, to: u64) -> Entries<'_> {
        Entries { history: self, next: from, to, ready: Vec::new().into_iter() }
    }

    pub fn entry_at(&self, sequence: u64) -> Result<Entry> {
        self.entries(sequence, sequence).next().unwrap_or_else(|| Err(damaged(sequence, "it is missing")))
    }
}

pub struct Entries<'a> {
    history: &'a History,
    next: u64,
    to: u64,
    ready: std::vec::IntoIter<RawEntry>,
}

impl Entries<'_> {
    fn read_next(&mut self) -> Result<Entry> {
        if self.ready.len() == 0 {
            self.ready = (self.history.read)(self.next, self.to)?.into_iter();
        }
        let raw = self.ready.next().ok_or_else(|| damaged(self.next, "it is missing"))?;
        let mut entry = Entry::decode(raw.bytes, self.next)?;
        if entry.last() != raw.last || !(entry.header.first..=entry.last()).contains(&self.next) {
            return Err(damaged(self.next, format_args!("event {} is in its place", entry.header.first)));
        }
        if let Some(mask) = &self.history.mask {
            require!(entry.last() <= mask.head, Internal, "it is not known yet what event {} must hide", entry.last());
            entry.mask = mask.touches(entry.header.first..=entry.last()).then(|| mask.clone());
        }
        Ok(entry)
    }
}

impl Iterator for Entries<'_> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        let entry = (self.next <= self.to).then(|| self.read_next())?;
        match &entry {
            Ok(entry) => self.next = entry.last() + 1,
            Err(_) => {
                self.next = 1;
                self.to = 0;
            }
        }
        Some(entry)
    }
}
