//! The newest entries of a log on a shared store. A node reads each commit once, however many watch it, and still has
//! the last ones if the database loses them.

use std::collections::VecDeque;

use parking_lot::RwLock;

use crate::store::RawEntry;

const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Tail(RwLock<Kept>);

#[derive(Default)]
struct Kept {
    /// The entries hold every event after this one.
    after: u64,
    entries: VecDeque<RawEntry>,
    bytes: usize,
}

impl Kept {
    fn end(&self) -> u64 {
        self.entries.back().map_or(self.after, |last| last.last)
    }
}

impl Tail {
    /// Takes consecutive entries, of which the first holds the event `from`. Those that are not the newest are passed over.
    pub fn add(&self, from: u64, entries: &[RawEntry]) {
        let kept = &mut *self.0.write();
        if from > kept.end() + 1 {
            *kept = Kept { after: from - 1, ..Kept::default() };
        }
        let end = kept.end();
        for entry in entries.iter().filter(|entry| entry.last > end) {
            kept.bytes += entry.bytes.len();
            kept.entries.push_back(entry.clone());
        }
        while kept.bytes > MOST_BYTES
            && let Some(oldest) = kept.entries.pop_front()
        {
            kept.bytes -= oldest.bytes.len();
            kept.after = oldest.last;
        }
    }

    /// As a store's read, or `None` if the entry at `from` is not here.
    pub fn read(&self, from: u64, to: u64) -> Option<Vec<RawEntry>> {
        let kept = self.0.read();
        let first = kept.entries.partition_point(|entry| entry.last < from);
        let last = kept.entries.partition_point(|entry| entry.last < to);
        let wanted = kept.entries.range(first..).take(last.saturating_sub(first) + 1);
        (kept.after < from && from <= kept.end()).then(|| wanted.cloned().collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.read().bytes
    }

    /// Empties it, and gives the entries with the event that they follow.
    pub fn take(&self) -> (u64, Vec<RawEntry>) {
        let Kept { after, entries, .. } = std::mem::take(&mut *self.0.write());
        (after, entries.into())
    }
}
