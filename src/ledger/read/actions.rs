//! Which actions are taken back, and which of them a redo would return (R24, R27).
//!
//! An action is known by its first event. Nothing lists those that stand: undo finds the latest at the end of the log.

use imbl::OrdSet;
use serde::{Deserialize, Serialize};

use crate::pb::{EntryHeader, EntryKind, Event, event::Body};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Actions {
    /// Also each undo and revert that a redo has cancelled.
    taken_back: OrdSet<u64>,
    /// Redo takes from the end. A new action empties it.
    to_redo: Vec<TakenBack>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TakenBack {
    pub action: u64,
    /// The undo or the revert.
    pub by: u64,
}

/// Whether an entry is of something that undo can take back: play, an amendment or a ruling.
///
/// A dispute is the table's word, and neither an unsealing nor a redaction should go by a slip. Undo steps over those,
/// as it does over itself.
pub fn can_be_undone(header: &EntryHeader, events: &[Event]) -> bool {
    match header.kind() {
        _ if header.is_rewind() => false,
        EntryKind::Play | EntryKind::Amendment => true,
        EntryKind::Note => events.iter().any(|event| matches!(event.body, Some(Body::DisputeResolved(_)))),
        EntryKind::Unspecified | EntryKind::Creation | EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped => {
            false
        }
    }
}

impl Actions {
    /// Takes in the first entry of a command.
    pub fn absorb(&mut self, header: &EntryHeader, events: &[Event]) {
        if header.takes_back != 0 {
            self.taken_back.insert(header.takes_back);
            self.to_redo.push(TakenBack { action: header.takes_back, by: header.opening });
        } else if let Some(returned) = self.to_redo.pop_if(|last| last.action == header.returns) {
            self.taken_back.remove(&returned.action);
            self.taken_back.insert(returned.by);
        } else if can_be_undone(header, events) {
            self.to_redo.clear();
        }
    }

    pub fn is_taken_back(&self, action: u64) -> bool {
        self.taken_back.contains(&action)
    }

    pub fn next_to_redo(&self) -> Option<TakenBack> {
        self.to_redo.last().copied()
    }
}
