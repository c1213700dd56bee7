//! Making a campaign of a whole log from elsewhere. It is copied in batches, and published with one last key.

use tokio::sync::watch;

use super::{History, Ledger, entry::damaged};
use crate::{
    error::{Result, blocking},
    pb, require,
    store::{Listing, RawEntry, Store, Tip},
};

/// A batch that one more read takes past this still fits in the journal.
const BATCH_BYTES: usize = 200 << 10;

/// The entries as they are. Every source of a copy has checked them, or is a store.
fn next_batch(history: &History, mut head: u64, end: u64) -> Result<Vec<RawEntry>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    while head < end && bytes < BATCH_BYTES {
        let from = head + 1;
        for raw in history.read(from, end)?.into_iter().take_while(|raw| raw.last <= end) {
            head = raw.last;
            bytes += raw.bytes.len();
            batch.push(raw);
        }
        if head < from {
            return Err(damaged(from, "it is missing"));
        }
    }
    Ok(batch)
}

impl Ledger {
    /// False if the id is taken.
    ///
    /// In a shared store it can take the place of another, unless that has grown meanwhile.
    pub async fn adopt_history(
        &self,
        campaign: pb::Campaign,
        history: &History,
        replaces: Option<&Listing>,
    ) -> Result<bool> {
        let (_, all_of_it) = watch::channel(campaign.sequence);
        self.adopt_while_checking(history, all_of_it, async { Ok(campaign) }, replaces).await
    }

    /// The same, for a log that is still being checked. `sound` says how far that has got, and closes at its end.
    ///
    /// Nothing is published unless `check` passes.
    pub async fn adopt_while_checking(
        &self,
        history: &History,
        sound: watch::Receiver<u64>,
        check: impl Future<Output = Result<pb::Campaign>>,
        replaces: Option<&Listing>,
    ) -> Result<bool> {
        let number = self.store.reserve().await?;
        let published = async {
            let (checked, copied) = tokio::join!(check, self.copy_log(number, history, sound));
            let campaign = checked?;
            require!(copied? == campaign.sequence, Internal, "the log was not copied whole");
            match (&*self.store, replaces) {
                (Store::Postgres(store), Some(old)) => store.replace(old, number, campaign).await,
                _ => self.store.publish(number, campaign).await,
            }
        };
        let published = published.await;
        if published != Ok(true) {
            let _only_takes_room = self.store.discard(number).await;
        }
        published
    }

    /// Gives the copy's head.
    async fn copy_log(&self, number: u64, history: &History, mut sound: watch::Receiver<u64>) -> Result<u64> {
        let mut head = 0;
        while let Ok(end) = sound.wait_for(|end| *end > head).await.map(|end| *end) {
            let history = history.clone();
            let batch = blocking(move || next_batch(&history, head, end)).await?;
            let last = batch.last().map_or(head, |raw| raw.last);
            let is_in = self.store.append(number, &Tip::at(head), batch.into_iter().collect()).await?;
            require!(is_in, StoreUnavailable, "the store lost its place; try again");
            head = last;
        }
        Ok(head)
    }
}
