//! The events that answer a command, the first time and whenever its request is repeated.

use std::sync::Arc;

use super::Submission;
use crate::{
    error::{Error, Result},
    ledger::{entry::Entry, read::Reader},
    limits::{ANSWER_BYTES, ANSWER_EVENTS},
    pb::{self, Event, ExecuteResponse},
    wording::phrases::refused,
};

/// A commit's first events: at least as many as fit in an answer, and not many more.
#[derive(Default)]
pub struct FirstEvents {
    events: Vec<Event>,
    /// Less than they take in an answer.
    bytes: usize,
}

impl FirstEvents {
    pub fn is_full(&self) -> bool {
        self.bytes > ANSWER_BYTES || self.events.len() >= ANSWER_EVENTS
    }

    pub fn add(&mut self, entry: &Entry, mut events: Vec<Event>) {
        self.bytes += entry.size();
        if self.events.is_empty() {
            self.events = events;
        } else {
            events.truncate(ANSWER_EVENTS.saturating_sub(self.events.len()));
            self.events.append(&mut events);
        }
    }

    pub fn into_events(self) -> Vec<Event> {
        self.events
    }
}

pub enum Executed {
    New(ExecuteResponse),
    Repeated(Box<Repeat>),
}

/// A request whose id was used before.
pub struct Repeat {
    pub(in crate::ledger) submission: Arc<Submission>,
    /// Without hidden words.
    pub(in crate::ledger) shown: Reader,
    /// Of the commit that used it.
    pub(in crate::ledger) opening: u64,
    /// The answer if that was another request.
    pub(in crate::ledger) refusal: Error,
}

impl Repeat {
    /// The first answer again, from the log. It blocks.
    pub fn answer(self) -> Result<ExecuteResponse> {
        let Self { submission, shown, opening, refusal } = self;
        let record = shown.history.entry_at(opening)?.record()?;
        record.filter(|record| submission.author.sent(record, submission.identity)).ok_or(refusal)?;
        read_answer(&shown, opening)
    }
}

/// The answer to the commit that opens at an event. It blocks.
pub fn read_answer(shown: &Reader, opening: u64) -> Result<ExecuteResponse> {
    let first = shown.history.entry_at(opening)?;
    let pb::Record { unused_dice, mut warnings, mut skipped, .. } = first.record()?.unwrap_or_default();
    // What was said to a sender before a redaction may quote its words.
    let redactions = &shown.projection.redactions;
    if redactions.standing.values().any(|redaction| first.header.commit_end < redaction.sequence) {
        warnings.clear();
        skipped.iter_mut().for_each(|step| step.message = refused(&step.reason));
    }
    let sequence = first.header.commit_end;
    let mut events = FirstEvents::default();
    for entry in shown.history.entries(opening, sequence) {
        if events.is_full() {
            break;
        }
        let entry = entry?;
        events.add(&entry, entry.stamped_events()?);
    }
    Ok(ExecuteResponse { sequence, events: events.into_events(), unused_dice, warnings, skipped, ..Default::default() })
}
