//! The events by which a summary tells an action. Every call here blocks.

use std::ops::ControlFlow;

use super::Reader;
use crate::{
    error::Result,
    ledger::entry::Entry,
    pb::{EntryKind, Event},
};

/// How many of a command's events are enough to tell it.
pub const RETOLD_EVENTS: usize = 48;

impl Reader {
    /// Enough of an action's events to tell it by: those of its commands as they stood at a point, or those of the
    /// ruling and the amendment.
    pub fn events_to_tell(&self, lead: &Entry, as_of: u64) -> Result<Vec<Event>> {
        let action = &lead.header;
        if action.kind() != EntryKind::Play {
            return lead.events();
        }
        let timeline = &self.projection.timeline;
        let mut events = Vec::new();
        timeline.walk(&self.history, action.opening, as_of, |slot| {
            if (action.opening..=action.commit_end).contains(&slot.id) {
                events.extend(slot.sample(RETOLD_EVENTS)?);
            }
            let is_past_it = timeline.anchor(slot.id) > action.commit_end;
            Ok(if is_past_it || events.len() >= RETOLD_EVENTS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
        Ok(events)
    }
}
