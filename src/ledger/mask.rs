//! What a history is read through where words are hidden: events and records that stand in for the stored ones.

use std::ops::RangeInclusive;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::pb::{Event, Record};

/// It goes by places in the log. What is stored, and so every hash, stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mask {
    /// It knows nothing of later events, so they can't be read through it.
    pub head: u64,
    /// By their sequences.
    pub events: OrdMap<u64, Box<Event>>,
    /// By the first events of their entries.
    pub records: OrdMap<u64, Box<Record>>,
}

impl Mask {
    pub fn touches(&self, entry: RangeInclusive<u64>) -> bool {
        self.records.contains_key(entry.start()) || self.events.range(entry).next().is_some()
    }

    pub fn put_on(&self, event: &mut Event) {
        if let Some(masked) = self.events.get(&event.sequence) {
            event.body.clone_from(&masked.body);
            event.rolls.clone_from(&masked.rolls);
        }
    }
}
