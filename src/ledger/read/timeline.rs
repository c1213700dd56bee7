//! The order of play: which version of each game command stands, at any point in the log.
//!
//! A *slot* is a game command's place in that order, named by the first event of its first version. Only slots that
//! an amendment touched are listed here; any other stands as it was first written.

use std::{
    ops::{ControlFlow, RangeInclusive},
    sync::Arc,
};

use imbl::{OrdMap, Vector};
use serde::{Deserialize, Serialize};

use super::slot::Slot;
use crate::{
    error::Result,
    ledger::{entry::Entry, history::History},
    pb::{EntryHeader, EntryKind, LeftOut},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The versions that amendments wrote, oldest first.
    versions: OrdMap<u64, Arc<[Version]>>,
    /// The slots inserted before a slot, in the order that they play.
    inserted: OrdMap<u64, Vec<u64>>,
    /// For an inserted slot: the slot that it went before.
    hosts: OrdMap<u64, u64>,
    /// Oldest first, with each undo, revert and redo that wrote versions.
    amendments: Vector<Amended>,
    left_out: OrdMap<u64, Vec<LeftOutBy>>,
}

/// One commit that can write versions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Amended {
    pub opening: u64,
    /// The last event that tells it. The versions come after that.
    pub closing: u64,
    pub commit_end: u64,
    /// For an undo or a revert: the action that it takes back. Else 0.
    pub takes_back: u64,
    pub is_redo: bool,
    /// Where the first slot that it changed plays.
    pub anchor: u64,
    /// How many of its versions with game events stand, and the end of the last commit that superseded one.
    standing: usize,
    thinned_at: u64,
}

impl Amended {
    /// It is an undo, a revert or a redo.
    pub fn is_rewind(&self) -> bool {
        self.takes_back != 0 || self.is_redo
    }
}

/// The checks that one amendment left out of a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOutBy {
    pub amendment: u64,
    pub names: Vec<String>,
}

/// There can be millions, so a snapshot keeps them without the names of their fields.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u64, u64, u64, i32)", into = "(u64, u64, u64, i32)")]
pub struct Version {
    pub commit_end: u64,
    pub opening: u64,
    pub closing: u64,
    pub kind: EntryKind,
}

impl Version {
    pub fn stands(self) -> bool {
        self.kind == EntryKind::Revised
    }
}

impl From<Version> for (u64, u64, u64, i32) {
    fn from(Version { commit_end, opening, closing, kind }: Version) -> Self {
        (commit_end, opening, closing, kind.into())
    }
}

impl From<(u64, u64, u64, i32)> for Version {
    fn from((commit_end, opening, closing, kind): (u64, u64, u64, i32)) -> Self {
        Self { commit_end, opening, closing, kind: kind.try_into().unwrap_or_default() }
    }
}

impl Timeline {
    /// Takes in the first entry of a command.
    pub fn absorb(&mut self, header: &EntryHeader, left_out: &[LeftOut]) {
        let EntryHeader { commit_end, opening, closing, slot, before, .. } = *header;
        match header.kind() {
            EntryKind::Amendment => {
                self.amendments.push_back(Amended {
                    opening,
                    closing,
                    commit_end,
                    takes_back: header.takes_back,
                    is_redo: header.returns != 0,
                    anchor: self.anchor(slot),
                    standing: 0,
                    thinned_at: commit_end,
                });
                for row in left_out {
                    let names = row.names.clone();
                    self.left_out.entry(row.slot).or_default().push(LeftOutBy { amendment: opening, names });
                }
            }
            kind @ (EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped) => {
                let newest = Version { commit_end, opening, closing, kind };
                self.count_standing(slot, newest);
                self.versions.insert(slot, self.versions(slot).iter().copied().chain([newest]).collect());
                if before != 0 {
                    self.inserted.entry(before).or_default().push(slot);
                    self.hosts.insert(slot, before);
                }
            }
            EntryKind::Unspecified | EntryKind::Creation | EntryKind::Play | EntryKind::Note => {}
        }
    }

    /// Moves a slot from the count of the amendment that wrote it last to that of the newest.
    fn count_standing(&mut self, slot: u64, newest: Version) {
        if let Some(older) = self.versions(slot).last().filter(|older| older.stands())
            && let Some(amended) = self.amendments.get_mut(self.place_from(older.opening))
        {
            amended.standing = amended.standing.saturating_sub(1);
            amended.thinned_at = newest.commit_end;
        }
        if let Some(amended) = self.amendments.back_mut() {
            amended.standing += usize::from(newest.stands());
        }
    }

    /// A range without the amendments of which no game event stands at `as_of`. `keeps_notes` keeps what tells them.
    pub fn standing_parts(
        &self,
        range: RangeInclusive<u64>,
        as_of: u64,
        keeps_notes: bool,
    ) -> Vec<RangeInclusive<u64>> {
        let (mut from, to) = range.into_inner();
        let within = self.amendments().skip(self.place_from(from)).take_while(|amended| amended.opening <= to);
        let mut parts = Vec::new();
        for amended in within.filter(|amended| amended.standing == 0 && amended.thinned_at <= as_of) {
            let last_kept = if keeps_notes { amended.closing } else { amended.opening - 1 };
            parts.push(from..=last_kept.min(to));
            from = amended.commit_end + 1;
        }
        parts.push(from..=to);
        parts.retain(|part| !part.is_empty());
        parts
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

    /// Every version that amendments wrote of a slot, oldest first.
    pub fn versions(&self, slot: u64) -> &[Version] {
        self.versions.get(&slot).map_or(&[], |versions| versions)
    }

    /// Whether a slot stands today.
    pub fn stands(&self, slot: u64) -> bool {
        self.versions(slot).last().is_none_or(|version| version.stands())
    }

    pub fn amendments(&self) -> impl DoubleEndedIterator<Item = &Amended> {
        self.amendments.iter()
    }

    pub fn amendment_holding(&self, sequence: u64) -> Option<Amended> {
        self.amendment_from(sequence).filter(|amended| amended.opening <= sequence)
    }

    /// The first amendment that ends at or after an event.
    fn amendment_from(&self, sequence: u64) -> Option<Amended> {
        self.amendments.get(self.place_from(sequence)).copied()
    }

    fn place_from(&self, sequence: u64) -> usize {
        let (Ok(place) | Err(place)) = self.amendments.binary_search_by_key(&sequence, |amended| amended.commit_end);
        place
    }

    /// The stretches of a range that no amendment wrote.
    fn between_amendments(&self, mut from: u64, to: u64) -> impl Iterator<Item = (u64, u64)> {
        let stretches = std::iter::from_fn(move || {
            let start = Some(from).filter(|start| *start <= to)?;
            let next = self.amendment_from(start);
            from = next.map_or(to, |amended| amended.commit_end) + 1;
            Some((start, next.map_or(to, |amended| to.min(amended.opening - 1))))
        });
        stretches.filter(|(start, end)| start <= end)
    }

    /// How many events follow one, without those of amendments.
    pub fn played_since(&self, sequence: u64, head: u64) -> u64 {
        let later = self.amendments().rev().take_while(|amended| amended.opening > sequence);
        head - sequence - later.map(|amended| amended.commit_end + 1 - amended.opening).sum::<u64>()
    }

    /// The commands from an anchor on that were played, and no longer stand.
    pub fn fallen_since(&self, anchor: u64) -> impl Iterator<Item = u64> {
        let slots = self.versions.range(anchor..).map(|(slot, _)| *slot);
        slots.filter(|slot| !self.stands(*slot) && !self.hosts.contains_key(slot))
    }

    pub fn is_superseded(&self, entry: &Entry, as_of: u64) -> bool {
        let is_play = matches!(entry.header.kind(), EntryKind::Play | EntryKind::Revised);
        let newest = entry.header.played_slot().filter(|_| is_play).and_then(|slot| self.version(slot, as_of));
        newest.is_some_and(|version| version.opening != entry.header.opening)
    }

    /// The slot of an entry that holds game events which stand at `as_of`.
    pub fn slot_if_standing(&self, entry: &Entry, as_of: u64) -> Option<u64> {
        let is_play = matches!(entry.header.kind(), EntryKind::Play | EntryKind::Revised);
        entry.header.played_slot().filter(|_| is_play && !self.is_superseded(entry, as_of))
    }

    /// Whether an amendment has changed or inserted a command that plays within a range.
    pub fn has_amended(&self, anchors: RangeInclusive<u64>) -> bool {
        self.versions.range(anchors.clone()).next().is_some() || self.inserted.range(anchors).next().is_some()
    }

    /// The first anchor that the amendments between two points have touched. What plays before it is the same at both.
    pub fn first_touched(&self, earlier: u64, later: u64) -> u64 {
        let since = self.amendments().rev().take_while(|amended| amended.commit_end > earlier);
        since.filter(|amended| amended.commit_end <= later).map(|amended| amended.anchor).min().unwrap_or(u64::MAX)
    }

    pub fn left_out(&self, slot: u64) -> &[LeftOutBy] {
        self.left_out.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Visits, in the order of play and as they stood at `as_of`, the slots anchored from `from` on.
    ///
    /// `from` must be the first event of a command. The creation of the campaign is visited as slot 1.
    pub fn walk(
        &self,
        history: &History,
        from: u64,
        as_of: u64,
        visit: impl FnMut(Slot) -> Result<ControlFlow<()>>,
    ) -> Result {
        self.walk_between(history, from..=as_of, as_of, visit)
    }

    /// As [`Self::walk`], for the slots anchored within a range.
    pub fn walk_between(
        &self,
        history: &History,
        anchors: RangeInclusive<u64>,
        as_of: u64,
        mut visit: impl FnMut(Slot) -> Result<ControlFlow<()>>,
    ) -> Result {
        let read = |id, version: Version| Slot::read(history, id, version.opening);
        for (start, end) in self.between_amendments(*anchors.start(), *anchors.end()) {
            let mut entries = history.entries(start, end);
            while let Some(entry) = entries.next().transpose()? {
                let EntryHeader { opening: anchor, closing, .. } = entry.header;
                // The rest of a long command is read by whoever wants it.
                if closing > entry.last() {
                    entries = history.entries(closing + 1, end);
                }
                if !matches!(entry.header.kind(), EntryKind::Creation | EntryKind::Play) {
                    continue;
                }
                for id in self.inserted_before(anchor) {
                    let Some(version) = self.version(id, as_of) else { continue };
                    if visit(read(id, version)?)?.is_break() {
                        return Ok(());
                    }
                }
                let slot = match self.version(anchor, as_of) {
                    Some(version) => read(anchor, version)?,
                    None => Slot::new(history, anchor, entry),
                };
                if visit(slot)?.is_break() {
                    return Ok(());
                }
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
