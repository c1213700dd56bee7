//! A summary of each block of 256 events, so that a filtered read skips the blocks that can't match.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteArray;

use crate::{
    pb::Event,
    proof::Hash,
    segmented::{Segment, SegmentedList},
};

/// A block's summary is a Bloom filter of its keys, its first and last day, and its Merkle root.
///
/// A block of a large campaign can have 500 keys. The filter then passes one key in 700 that is not there.
const FILTER_BYTES: usize = 1_024;
const DAYS_AT: usize = FILTER_BYTES;
const ROOT_AT: usize = DAYS_AT + 8;
const SUMMARY_BYTES: usize = ROOT_AT + 32;

type Summary = [u8; SUMMARY_BYTES];

/// Something that an event can be found by.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Character(&'a str),
    Npc(&'a str),
    Task(&'a str),
    Kind(&'a str),
    Session(i32),
    Roll,
}

impl Key<'_> {
    /// The filter's bits for this key, from FNV-1a and a final mix. It must not change while the cache's version holds.
    fn bits(self) -> [usize; 5] {
        let session;
        let (tag, bytes): (u8, &[u8]) = match self {
            Self::Character(id) => (1, id.as_bytes()),
            Self::Npc(id) => (2, id.as_bytes()),
            Self::Task(id) => (3, id.as_bytes()),
            Self::Kind(name) => (4, name.as_bytes()),
            Self::Session(number) => {
                session = number.to_le_bytes();
                (5, &session)
            }
            Self::Roll => (6, &[]),
        };
        let hash = [tag]
            .iter()
            .chain(bytes)
            .fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
        let mixed = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        [51, 39, 27, 15, 3].map(|shift| (mixed >> shift) as usize % (FILTER_BYTES * 8))
    }
}

/// What a block must have to be worth reading: every one of `all`, one of `any` if there are some, and a day in range.
pub struct Probe {
    all: Vec<[usize; 5]>,
    any: Vec<[usize; 5]>,
    days: RangeInclusive<i32>,
    /// Set if only game events that stand at this point are sought.
    pub standing_at: Option<u64>,
}

impl Probe {
    pub fn new<'a>(
        all: impl IntoIterator<Item = Key<'a>>,
        any: impl IntoIterator<Item = Key<'a>>,
        days: RangeInclusive<i32>,
    ) -> Self {
        Self {
            all: all.into_iter().map(Key::bits).collect(),
            any: any.into_iter().map(Key::bits).collect(),
            days,
            standing_at: None,
        }
    }

    pub fn standing_at(self, as_of: u64) -> Self {
        Self { standing_at: Some(as_of), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    full: SegmentedList<SUMMARY_BYTES, 64>,
    open: ByteArray<SUMMARY_BYTES>,
}

impl Default for Index {
    fn default() -> Self {
        Self { full: SegmentedList::default(), open: [0; SUMMARY_BYTES].into() }
    }
}

fn days(summary: &Summary) -> (i32, i32) {
    let day = |at: usize| i32::from_le_bytes([summary[at], summary[at + 1], summary[at + 2], summary[at + 3]]);
    (day(DAYS_AT), day(DAYS_AT + 4))
}

impl Index {
    /// Adds the next event. `block_root` is given for the one that completes a block.
    pub fn absorb(&mut self, event: &Event, block_root: Option<Hash>) {
        let subjects = event.subjects();
        let keys = [
            event.body.as_ref().map(|body| Key::Kind(body.name())),
            (!subjects.character.is_empty()).then_some(Key::Character(subjects.character)),
            (!subjects.second().is_empty()).then_some(Key::Character(subjects.second())),
            (!subjects.npc.is_empty()).then_some(Key::Npc(subjects.npc)),
            (!subjects.task.is_empty()).then_some(Key::Task(subjects.task)),
            (event.session != 0).then_some(Key::Session(event.session)),
            (!event.rolls.is_empty()).then_some(Key::Roll),
        ];
        for bit in keys.into_iter().flatten().flat_map(Key::bits) {
            self.open[bit / 8] |= 1 << (bit % 8);
        }
        let (first, last) = days(&self.open);
        let first = if first == 0 { event.day } else { first.min(event.day) };
        self.open[DAYS_AT..DAYS_AT + 4].copy_from_slice(&first.to_le_bytes());
        self.open[DAYS_AT + 4..ROOT_AT].copy_from_slice(&last.max(event.day).to_le_bytes());
        if let Some(root) = block_root {
            self.open[ROOT_AT..].copy_from_slice(&root.0);
            self.full.push(std::mem::replace(&mut *self.open, [0; SUMMARY_BYTES]));
        }
    }

    /// Blocks count from 0.
    pub fn may_match(&self, block: u64, probe: &Probe) -> bool {
        let summary = self.full.get(block as usize).unwrap_or(&self.open);
        let has = |bits: &[usize; 5]| bits.iter().all(|bit| summary[bit / 8] & 1 << (bit % 8) != 0);
        let (first, last) = days(summary);
        probe.all.iter().all(has)
            && (probe.any.is_empty() || probe.any.iter().any(has))
            && first <= *probe.days.end()
            && last >= *probe.days.start()
    }

    pub fn block_root(&self, block: u64) -> Option<Hash> {
        self.full.get(block as usize)?.last_chunk().copied().map(Hash)
    }

    pub fn segments(&mut self) -> &mut [Segment] {
        &mut self.full.segments
    }
}
