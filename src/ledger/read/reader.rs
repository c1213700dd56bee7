//! Reading one campaign as of a fixed head, with the GM's secrets. Every call here blocks.

use std::{
    ops::{ControlFlow, Range, RangeInclusive},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Key, Memos, Probe, Projection, RecentGames, Requests, Snapshots,
    disputes::check_sequence,
    fold::{Point, fold, fold_noting},
    load::{load, take_in},
    slot::Slot,
};
use crate::{
    error::Result,
    ledger::{
        entry::{Entry, Hashed},
        history::History,
        leash::Leash,
    },
    pb::EntryKind,
    proof::{BLOCK, Hash, Prover},
    refusal,
    rulesets::Game,
};

#[derive(Clone)]
pub struct Reader {
    pub projection: Arc<Projection>,
    pub history: History,
    pub memos: Arc<Memos>,
    pub(in crate::ledger) snapshots: Snapshots,
}

impl Reader {
    pub fn new(projection: Arc<Projection>, history: History, snapshots: Snapshots) -> Self {
        Self { projection, history, memos: Arc::default(), snapshots }
    }

    pub(in crate::ledger) fn sharing(self, memos: Arc<Memos>) -> Self {
        Self { memos, ..self }
    }

    pub fn on_leash(&self, leash: &Leash) -> Self {
        Self { history: self.history.on_leash(leash), ..self.clone() }
    }

    pub fn bookmark<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.snapshots.bookmark(name, &self.history, self.head())
    }

    /// Keeps a bookmark at the head, or with `None` removes it.
    pub fn set_bookmark(&self, name: &str, value: Option<&impl Serialize>) {
        self.snapshots.set_bookmark(name, &self.projection, value);
    }

    /// Hashes and replays a whole history, trusting no snapshot.
    pub fn replay(history: &History, head: u64) -> Result<Self> {
        let snapshots = Snapshots::default();
        let (projection, _) = load(history, &snapshots, head)?;
        Ok(Self::new(Arc::new(projection), history.clone(), snapshots))
    }

    /// The same, with the history's entries from someone who has hashed them. It has those that have been given.
    pub fn replay_of(history: &History, entries: impl Iterator<Item = Result<Hashed>>, head: u64) -> Result<Self> {
        let mut entries = entries.peekable();
        // The first entry says what rules it plays.
        entries.peek();
        let mut projection = Projection::new(history.blank_game()?);
        let snapshots = Snapshots::default();
        take_in(&mut projection, &mut Requests::default(), history, &snapshots, &mut entries, head)?;
        Ok(Self::new(Arc::new(projection), history.clone(), snapshots))
    }

    pub fn head(&self) -> u64 {
        self.projection.head()
    }

    pub fn entry_at(&self, field: &str, sequence: u64) -> Result<Entry> {
        check_sequence(field, sequence, self.head())?;
        self.history.entry_at(sequence)
    }

    /// The end of the commit that holds an event, or the head for 0.
    pub fn commit_end(&self, sequence: u64) -> Result<u64> {
        if sequence == 0 || sequence == self.head() {
            return Ok(self.head());
        }
        Ok(self.entry_at("asOfSequence", sequence)?.header.commit_end)
    }

    /// The game at the end of a commit.
    pub fn game_at(&self, commit_end: u64) -> Result<Game> {
        if commit_end == self.head() {
            Ok(self.projection.game.clone())
        } else {
            self.fold(Point { as_of: commit_end, before: u64::MAX, to_play_on: false })
        }
    }

    /// The game as the commands anchored at a sequence find it, in today's order of play.
    ///
    /// With it come some of the games just before, so that a run of undos need not start from a snapshot each time.
    pub fn game_before(&self, anchor: u64) -> Result<(Game, RecentGames)> {
        let mut recent = RecentGames::default();
        let point = Point { as_of: self.head(), before: anchor, to_play_on: true };
        let game = fold_noting(&self.projection, &self.history, &self.snapshots, point, |passed, game| {
            if passed > 1 && passed + RecentGames::REACH >= anchor {
                recent.note(passed, game);
            }
        })?;
        Ok((game, recent))
    }

    fn fold(&self, point: Point) -> Result<Game> {
        fold(&self.projection, &self.history, &self.snapshots, point)
    }

    /// Visits the entries that may match, among those that overlap the range.
    pub fn scan(
        &self,
        range: RangeInclusive<u64>,
        probe: &Probe,
        newest_first: bool,
        mut visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result {
        let mut parts = match probe.standing_at {
            Some(as_of) => self.projection.timeline.standing_parts(range, as_of, false),
            None => vec![range],
        };
        if newest_first {
            parts.reverse();
        }
        for part in parts {
            if self.scan_part(part, probe, newest_first, &mut visit)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn scan_part(
        &self,
        range: RangeInclusive<u64>,
        probe: &Probe,
        newest_first: bool,
        visit: &mut impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        // What is left to read. An entry that spans two blocks is visited with the first of them.
        let mut from = *range.start().max(&1);
        let mut to = self.head().min(*range.end());
        // Reads start small and grow, since most scans end within a page.
        let mut stride = BLOCK / 4;
        while from <= to {
            let block = (if newest_first { to } else { from } - 1) / BLOCK;
            let mut first = from.max(block * BLOCK + 1);
            let mut last = to.min((block + 1) * BLOCK);
            if self.projection.index.may_match(block, probe) {
                if newest_first {
                    first = first.max(last.saturating_sub(stride))
                } else {
                    last = last.min(first + stride)
                }
                stride = BLOCK.min(stride * 2);
                let mut entries: Vec<Entry> = self.history.entries(first, last).collect::<Result<_>>()?;
                first = entries.first().map_or(first, |entry| entry.header.first);
                last = entries.last().map_or(last, Entry::last);
                if newest_first {
                    entries.reverse();
                }
                for entry in entries {
                    if visit(entry)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
            if newest_first { to = first - 1 } else { from = last + 1 }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn latest(&self, probe: &Probe, mut wanted: impl FnMut(&Entry) -> Result<bool>) -> Result<Option<u64>> {
        let mut found = None;
        self.scan(1..=self.head(), probe, true, |entry| {
            found = wanted(&entry)?.then_some(entry.header.commit_end);
            Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found)
    }

    /// The last commit after which the clock was on or before a day.
    pub fn end_of_day(&self, day: i32) -> Result<u64> {
        let found = self.latest(&Probe::new([], [], 1..=day), |entry| Ok(entry.header.clock <= day))?;
        found.ok_or_else(|| refusal!(UnknownEvent, "the campaign's log starts after day {day}"))
    }

    /// The last commit that was made during a play session.
    pub fn end_of_session(&self, session: i32) -> Result<u64> {
        let probe = Probe::new([Key::Session(session)], [], 1..=i32::MAX);
        let within = |entry: &Entry| Ok(entry.events()?.iter().any(|event| event.session == session));
        // A version written by a later amendment counts only for a session that was entered that way.
        let played = self.latest(&probe, |entry| Ok(entry.header.kind() != EntryKind::Revised && within(entry)?))?;
        let found = if played.is_some() { played } else { self.latest(&probe, within)? };
        found.ok_or_else(|| {
            refusal!(
                UnknownSession,
                "the log has no session {session}; the latest is {}",
                self.projection.game.for_table().session()
            )
        })
    }

    /// A slot in the newest version that it had at a point.
    pub fn slot_as_of(&self, id: u64, as_of: u64) -> Result<Slot> {
        let opening = self.projection.timeline.version(id, as_of).map_or(id, |version| version.opening);
        Slot::read(&self.history, id, opening)
    }

    #[expect(clippy::type_complexity, reason = "closures have no names")]
    pub fn prover(&self) -> Prover<impl Fn(u64) -> Option<Hash>, impl Fn(Range<u64>) -> Result<Vec<Hash>>> {
        let leaves = |range: Range<u64>| {
            let mut hashes = Vec::new();
            for entry in self.history.entries(range.start + 1, range.end) {
                let entry = entry?;
                for (_, hash) in
                    (entry.header.first - 1..).zip(entry.leaf_hashes()).filter(|(index, _)| range.contains(index))
                {
                    hashes.push(hash?);
                }
            }
            Ok(hashes)
        };
        Prover { block_root: |block| self.projection.index.block_root(block), leaves }
    }
}
