//! Events that were acknowledged and are gone, after a restore or a failover: finding where, and saying so in the log.

use super::{
    Author, CampaignWriter, History, Reader,
    draft::{Draft, Drafts, public_note},
};
use crate::{
    error::Result,
    pb::{self, EntryKind, Role},
    store::RawEntry,
};

/// A stretch of a log, from wherever it is kept.
#[derive(Clone)]
pub struct Stretch {
    pub history: History,
    /// It has the events after this one, up to `end`.
    pub after: u64,
    pub end: u64,
}

/// What a node had of a campaign that the database no longer has.
pub struct Lost {
    pub campaign: pb::Campaign,
    pub tail: Stretch,
}

impl Stretch {
    pub fn whole(history: History, end: u64) -> Self {
        Self { history, after: 0, end }
    }

    pub fn of(after: u64, entries: Vec<RawEntry>) -> Self {
        let end = entries.last().map_or(after, |last| last.last);
        Self { history: History::of(entries), after, end }
    }

    /// The last event that both have alike. `None` if they differ already where this stretch begins. It blocks.
    pub fn agrees_until(&self, other: &Self) -> Result<Option<u64>> {
        // An entry holds the root of all that came before it, so two logs that differ once differ from there on.
        let (mut agreed, mut differing) = (self.after, self.end.min(other.end) + 1);
        while agreed + 1 < differing {
            let middle = agreed.midpoint(differing);
            if self.history.entry_at(middle)?.stored == other.history.entry_at(middle)?.stored {
                agreed = middle;
            } else {
                differing = middle;
            }
        }
        // Their first difference may also be just where it begins, if its first entry follows on from the other's.
        let follows_on = agreed > self.after || self.after == 0 || self.follows(other)?;
        Ok(follows_on.then_some(agreed))
    }

    fn follows(&self, other: &Self) -> Result<bool> {
        if self.after > other.end || self.after == self.end {
            return Ok(false);
        }
        let mut tree = crate::proof::Frontier::default();
        let first = self.history.entry_at(self.after + 1)?;
        for entry in other.history.entries(1, self.after).chain([Ok(first.clone())]) {
            entry?.add_to(&mut tree)?;
        }
        Ok(first.has_root(tree.root()))
    }
}

/// A new name for the log from here on, so that no checkpoint of the lost events can clash with a later one.
fn new_branch() -> String {
    hex::encode(rand::random::<[u8; 6]>())
}

impl CampaignWriter {
    pub fn declare_loss(&mut self, loss: pb::HistoryRestored) -> Result {
        let server = Author { token_id: String::new(), name: "The server".into(), role: Role::Admin };
        let events = [public_note(pb::HistoryRestored { branch: new_branch(), ..loss })].into_iter().collect();
        let note = Draft { header: server.header(EntryKind::Note), record: pb::Record::default(), events };
        self.stage(note, Drafts::default()).map(drop)
    }
}

impl Reader {
    /// This log with a declaration of a loss after its head, for a store that doesn't have it yet.
    pub fn with_loss_declared(&self, loss: pb::HistoryRestored) -> Result<Stretch> {
        let declared = self.after_trial(|writer| writer.declare_loss(loss))?;
        Ok(Stretch::whole(declared.history.clone(), declared.head()))
    }
}
