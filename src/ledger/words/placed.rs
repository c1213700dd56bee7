//! Values that commands have put somewhere, of which a later command finds the last in the order of play.

use serde::{Deserialize, Serialize};

use crate::{ledger::read::Timeline, pb::EntryHeader};

/// One version of a command, at the time that it was written.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    timeline: &'a Timeline,
    pub command: u64,
    version: u64,
    as_of: u64,
}

impl<'a> Spot<'a> {
    pub fn of(header: &EntryHeader, timeline: &'a Timeline) -> Self {
        Self { timeline, command: header.command_sequence(), version: header.opening, as_of: header.commit_end }
    }

    /// That of the next command.
    pub fn at_the_end(timeline: &'a Timeline) -> Self {
        Self { timeline, command: u64::MAX, version: u64::MAX, as_of: u64::MAX }
    }
}

/// In the order of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placed<T>(Vec<Placing<T>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Placing<T> {
    command: u64,
    version: u64,
    value: T,
}

impl<T> Default for Placed<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Placed<T> {
    pub fn put(&mut self, spot: Spot, value: T) {
        self.0.push(Placing { command: spot.command, version: spot.version, value });
    }

    /// The value that a command finds: the last that was put there by a version which stands, and plays before it.
    pub fn standing(&self, spot: Spot) -> Option<&T> {
        let timeline = spot.timeline;
        let limit = timeline.rank(spot.command);
        let mut latest: Option<(Vec<u64>, &T)> = None;
        for placing in self.0.iter().rev() {
            let newest =
                timeline.version(placing.command, spot.as_of).map_or(placing.command, |version| version.opening);
            let rank = timeline.rank(placing.command);
            if newest != placing.version || rank > limit {
                continue;
            }
            if latest.as_ref().is_none_or(|(known, _)| rank > *known) {
                latest = Some((rank, &placing.value));
            }
            // Whatever plays after a command is also stored after it.
            if timeline.anchor(placing.command) == placing.version {
                break;
            }
        }
        latest.map(|(_, value)| value)
    }

    /// The last value that was put there, be it by a command that no longer stands.
    pub fn last(&self) -> Option<&T> {
        self.0.last().map(|placing| &placing.value)
    }

    /// The last value that any version of a command put there.
    pub fn by(&self, command: u64) -> Option<&T> {
        self.0.iter().rfind(|placing| placing.command == command).map(|placing| &placing.value)
    }
}
