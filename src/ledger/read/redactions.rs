//! Which commands are redacted (R36). `words/` works out what that hides.

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::pb::{Event, Record, command::Kind, event::Body, record::Request};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Redactions {
    /// By the first event of the command.
    pub standing: OrdMap<u64, Redaction>,
    /// The newest one that was ever made, or 0. Until there is one, the marker is text like any other.
    pub newest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redaction {
    pub sequence: u64,
    /// Format 2 didn't follow a copy to its source. For such a redaction this is the event that the GM named.
    pub named: Option<u64>,
}

impl Redactions {
    /// `record` is that of the event's command.
    pub fn absorb(&mut self, event: &Event, record: &Record) {
        match &event.body {
            Some(Body::EventRedacted(e)) if e.lifted => drop(self.standing.remove(&e.sequence)),
            Some(Body::EventRedacted(e)) => {
                self.standing.insert(e.sequence, Redaction { sequence: event.sequence, named: None });
                self.newest = event.sequence;
            }
            Some(Body::RedactionDetailed(e)) if !e.texts.is_empty() => {
                if let Some(Request::Command(command)) = &record.request
                    && let Some(Kind::RedactEvent(command)) = &command.kind
                    && let Some(redaction) = self.standing.get_mut(&e.sequence)
                {
                    redaction.named = Some(command.sequence);
                }
            }
            _ => {}
        }
    }

    pub fn hide_nothing(&self) -> bool {
        self.standing.is_empty()
    }
}
