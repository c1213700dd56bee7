//! One campaign's writer: a working copy of its state, its recent requests, and the entries that are not yet durable.

use std::sync::Arc;

use super::{action::Action, seal::seal};
use crate::{
    error::Result,
    ledger::{
        author::request_key,
        draft::{Draft, Drafts},
        history::History,
        read::{Projection, Reader, Requests, Snapshots, load},
    },
    pb::Event,
    spool::Spool,
    store::RawEntry,
};

pub struct CampaignWriter {
    /// With all that is staged. No reader sees it.
    pub projection: Projection,
    durable: Arc<Projection>,
    history: History,
    snapshots: Snapshots,
    requests: Requests,
    staged: Spool<RawEntry>,
    staged_requests: Vec<StagedRequest>,
}

struct StagedRequest {
    key: u64,
    opening: u64,
}

impl CampaignWriter {
    pub fn new(projection: Projection, requests: Requests, history: History, snapshots: Snapshots) -> Self {
        let durable = Arc::new(projection.clone());
        Self {
            projection,
            durable,
            history,
            snapshots,
            requests,
            staged: Spool::default(),
            staged_requests: Vec::new(),
        }
    }

    /// It blocks.
    pub fn load(history: History, snapshots: Snapshots, head: u64) -> Result<Self> {
        let (projection, requests) = load::load(&history, &snapshots, head)?;
        Ok(Self::new(projection, requests, history, snapshots))
    }

    /// Takes in what other nodes have written. It blocks.
    pub fn catch_up(&mut self, head: u64) -> Result {
        load::catch_up(&mut self.projection, &mut self.requests, &self.history, &self.snapshots, head)?;
        self.confirm();
        Ok(())
    }

    pub fn durable(&self) -> &Arc<Projection> {
        &self.durable
    }

    /// Reads what is durable, which is all that the store can give.
    pub fn reader(&self) -> Reader {
        Reader::new(self.durable.clone(), self.history.clone(), self.snapshots.clone())
    }

    /// Where the answer to an earlier request begins.
    pub fn find_request(&self, key: u64) -> Option<u64> {
        let staged = || self.staged_requests.iter().find(|staged| staged.key == key).map(|staged| staged.opening);
        self.requests.find(key).or_else(staged)
    }

    /// Seals one commit, to go out with the next write.
    pub fn stage(&mut self, lead: Draft, rest: Drafts) -> Result<Vec<Event>> {
        let opening = self.projection.head() + 1;
        let request = request_key(&lead.record).map(|key| StagedRequest { key, opening });
        let events = seal(&mut self.projection, lead, rest, &mut self.staged)?;
        self.staged_requests.extend(request);
        Ok(events)
    }

    /// Stages the commands of an action that were played on this writer's game, if there are any.
    pub fn stage_action(&mut self, action: Action) -> Result {
        action.into_drafts().map_or(Ok(()), |(lead, rest)| self.stage(lead, rest).map(drop))
    }

    pub fn take_staged(&mut self) -> Spool<RawEntry> {
        std::mem::take(&mut self.staged)
    }

    /// What was staged is durable.
    pub fn confirm(&mut self) {
        self.durable = Arc::new(self.projection.clone());
        for StagedRequest { key, opening } in self.staged_requests.drain(..) {
            self.requests.remember(key, opening);
        }
    }

    /// Forgets all that is not durable.
    pub fn roll_back(&mut self) {
        self.projection = Projection::clone(&self.durable);
        self.staged = Spool::default();
        self.staged_requests.clear();
    }

    /// The work of saving snapshots, if they are due. It can run beside later commands.
    pub fn snapshot_work(&self) -> Option<impl FnOnce() + Send + use<>> {
        if !self.snapshots.is_due(&self.durable) {
            return None;
        }
        self.snapshots.start_from(self.durable.head());
        let snapshots = self.snapshots.clone();
        let projection = self.durable.clone();
        let requests = self.requests.to_bytes();
        Some(move || {
            snapshots.save_game(&projection);
            snapshots.save_head(&projection, requests);
        })
    }

    /// It blocks.
    pub fn save_on_unload(self) {
        self.snapshots.save_on_unload(&self.durable, &self.requests);
    }
}
