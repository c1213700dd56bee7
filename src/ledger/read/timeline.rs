//! The order of play: which version of each game command stands, at any point in the log.
//!
//! A *slot* is a game command's place in that order, named by the first event of its first version. Only slots that
//! an amendment touched are listed here; any other stands as it was first written.

use std::{collections::BTreeSet, ops::ControlFlow};

use imbl::{OrdMap, Vector};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    ledger::{
        entry::{Entry, damaged},
        history::History,
    },
    pb::{EntryHeader, EntryKind, Event, LeftOut},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The versions that amendments wrote, oldest first.
    versions: OrdMap<u64, Vec<Version>>,
    /// The slots inserted before a slot, in the order that they play.
    inserted: OrdMap<u64, Vec<u64>>,
    /// For an inserted slot: the slot that it went before.
    hosts: OrdMap<u64, u64>,
    amendments: Vector<Amended>,
    left_out: OrdMap<u64, BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Amended {
    commit_end: u64,
    /// Where the slot that it named plays.
    anchor: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub commit_end: u64,
    pub opening: u64,
    pub closing: u64,
    pub stands: bool,
}

/// One slot, with the entries of its newest version.
pub struct Slot {
    pub id: u64,
    pub entries: Vec<Entry>,
}

impl Slot {
    pub fn header(&self) -> &EntryHeader {
        &self.entries[0].header
    }

    pub fn stands(&self) -> bool {
        !matches!(self.header().kind(), EntryKind::Voided | EntryKind::Dropped)
    }

    /// Its game events: none if it doesn't stand.
    pub fn events(&self) -> Result<Vec<Event>> {
        match &self.entries[..] {
            _ if !self.stands() => Ok(Vec::new()),
            [only] => only.events(),
            several => Ok(several.iter().map(Entry::events).collect::<Result<Vec<_>>>()?.concat()),
        }
    }
}

impl Timeline {
    /// Takes in the first entry of a command.
    pub fn absorb(&mut self, header: &EntryHeader, left_out: &[LeftOut]) {
        let EntryHeader { commit_end, opening, closing, slot, before, .. } = *header;
        match header.kind() {
            EntryKind::Amendment => {
                self.amendments.push_back(Amended { commit_end, anchor: self.anchor(slot) });
                for row in left_out {
                    self.left_out.entry(row.slot).or_default().extend(row.names.iter().cloned());
                }
            }
            kind @ (EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped) => {
                let stands = kind == EntryKind::Revised;
                self.versions.entry(slot).or_default().push(Version { commit_end, opening, closing, stands });
                if before != 0 {
                    self.inserted.entry(before).or_default().push(slot);
                    self.hosts.insert(slot, before);
                }
            }
            EntryKind::Unspecified | EntryKind::Creation | EntryKind::Play | EntryKind::Note => {}
        }
    }

    /// The slot, then the one that it was inserted before, and so on up to one that was really played there.
    fn lineage(&self, slot: u64) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(slot), |slot| self.hosts.get(slot).copied())
    }

    /// Where in the log a slot plays.
    pub fn anchor(&self, slot: u64) -> u64 {
        self.lineage(slot).last().unwrap_or(slot)
    }

    /// Sorts slots into the order of play.
    pub fn rank(&self, slot: u64) -> Vec<u64> {
        let mut rank: Vec<u64> = self.lineage(slot).collect();
        rank.reverse();
        rank.push(u64::MAX);
        rank
    }

    /// The newest version that an amendment had written by `as_of`.
    pub fn version(&self, slot: u64, as_of: u64) -> Option<Version> {
        self.versions.get(&slot)?.iter().rev().find(|version| version.commit_end <= as_of).copied()
    }

    pub fn is_superseded(&self, entry: &Entry, as_of: u64) -> bool {
        let is_play = matches!(entry.header.kind(), EntryKind::Play | EntryKind::Revised);
        let newest = entry.header.played_slot().filter(|_| is_play).and_then(|slot| self.version(slot, as_of));
        newest.is_some_and(|version| version.opening != entry.header.opening)
    }

    pub fn left_out(&self, slot: u64) -> BTreeSet<String> {
        self.left_out.get(&slot).cloned().unwrap_or_default()
    }

    /// Whether the game as it was at `sequence` is still a true start for the game at `as_of`.
    pub fn is_untouched(&self, sequence: u64, as_of: u64) -> bool {
        let later = self.amendments.iter().rev().take_while(|amended| amended.commit_end > sequence);
        later.filter(|amended| amended.commit_end <= as_of).all(|amended| amended.anchor > sequence)
    }

    /// Visits, in the order of play and as they stood at `as_of`, the slots anchored from `from` on.
    ///
    /// `from` must be the first event of a commit. The creation of the campaign is visited as slot 1.
    pub fn walk(
        &self,
        history: &History,
        from: u64,
        as_of: u64,
        mut visit: impl FnMut(Slot) -> Result<ControlFlow<()>>,
    ) -> Result {
        let mut command = Vec::new();
        for entry in history.entries(from, as_of) {
            let entry = entry?;
            if !matches!(entry.header.kind(), EntryKind::Creation | EntryKind::Play) {
                continue;
            }
            let anchor = entry.header.opening;
            let is_complete = entry.last() >= entry.header.closing;
            command.push(entry);
            if !is_complete {
                continue;
            }
            for id in self.inserted_before(anchor) {
                let Some(version) = self.version(id, as_of) else { continue };
                if visit(read_version(history, id, version)?)?.is_break() {
                    return Ok(());
                }
            }
            let first_version = Slot { id: anchor, entries: std::mem::take(&mut command) };
            let slot = self
                .version(anchor, as_of)
                .map_or(Ok(first_version), |version| read_version(history, anchor, version))?;
            if visit(slot)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Every slot that hangs before this one, directly or not, in the order of play.
    pub fn inserted_before(&self, anchor: u64) -> Vec<u64> {
        let guests = |slot: u64| self.inserted.get(&slot).into_iter().flatten().copied();
        let mut order = Vec::new();
        let mut waiting = guests(anchor).collect::<Vec<_>>();
        while let Some(slot) = waiting.pop() {
            order.push(slot);
            waiting.extend(guests(slot));
        }
        order.reverse();
        order
    }
}

pub fn read_version(history: &History, id: u64, version: Version) -> Result<Slot> {
    let entries: Vec<Entry> = history.entries(version.opening, version.closing).collect::<Result<_>>()?;
    if entries.is_empty() { Err(damaged(version.opening, "it is missing")) } else { Ok(Slot { id, entries }) }
}
