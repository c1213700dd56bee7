//! Inquiries that were delivered long ago. Nothing about them can change, so snapshots keep them once and share them.

use std::{ops::Bound, sync::Arc};

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{id::Pair, limits::RECENT_ROWS, segmented::Segment};

const PER_SEGMENT: usize = 1_024;

/// A pair has at most one inquiry in a session.
pub type Key = (i32, Pair);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    pub service_type: String,
    pub request: String,
    pub answered: bool,
    pub delivered: bool,
    pub answer: String,
}

/// In order, across its segments too. So one that is delivered after later ones have settled never does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub segments: Vec<Segment>,
    /// Of each segment.
    last_keys: Arc<Vec<Key>>,
    /// How many are delivered past the last of those.
    waiting: usize,
}

impl Settled {
    /// Counts a delivery. Now and then it takes the oldest out of `open`, but leaves those that the state lists.
    pub fn note_delivery(&mut self, key: &Key, open: &mut OrdMap<Key, Arc<Inquiry>>) {
        let last = self.last_keys.last();
        self.waiting += usize::from(Some(key) > last);
        if self.waiting < PER_SEGMENT + RECENT_ROWS {
            return;
        }
        self.waiting = RECENT_ROWS;
        let later = open.range::<_, Key>((last.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let oldest = later.filter(|(_, inquiry)| inquiry.delivered).take(PER_SEGMENT);
        let rows = Vec::from_iter(oldest.map(|(key, inquiry)| (Key::clone(key), inquiry.clone())));
        let Some((last, _)) = rows.last() else { return };
        Arc::make_mut(&mut self.last_keys).push(last.clone());
        self.segments.push(Segment::of(&rmp_serde::to_vec(&rows).expect("plain data can be encoded")));
        rows.iter().for_each(|(key, _)| drop(open.remove(key)));
    }

    /// In order, from a key on. A game that is only looked at in the past is loaded without them.
    pub fn from(&self, first: Key) -> impl Iterator<Item = (Key, Arc<Inquiry>)> {
        let decode = |segment: &Segment| rmp_serde::from_slice::<Vec<(Key, _)>>(&segment.bytes).unwrap_or_default();
        let segments = &self.segments[self.last_keys.partition_point(|last| *last < first)..];
        segments.iter().flat_map(decode).skip_while(move |(key, _)| *key < first)
    }

    pub fn has(&self, key: &Key) -> bool {
        self.from(key.clone()).next().is_some_and(|(found, _)| found == *key)
    }
}
