//! Trying a commit out, with no store to take it.

use std::sync::Arc;

use super::CampaignWriter;
use crate::{
    error::Result,
    ledger::{
        history::History,
        read::{Projection, Reader, Requests},
    },
};

impl Reader {
    /// This log as it would be with what `work` stages. It blocks.
    pub(in crate::ledger) fn after_trial(&self, work: impl FnOnce(&mut CampaignWriter) -> Result) -> Result<Self> {
        let snapshots = self.snapshots.read_only();
        let projection = Projection::clone(&self.projection);
        let mut writer = CampaignWriter::new(projection, Requests::default(), self.history.clone(), snapshots.clone());
        work(&mut writer)?;
        let staged = writer.take_staged().into_batches().collect::<Result<Vec<_>>>()?.concat();
        let history = self.history.clone().followed_by(self.head(), History::of(staged));
        Ok(Self::new(Arc::new(writer.projection), history, snapshots))
    }
}
