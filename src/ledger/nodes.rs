//! Keeping up with a store that other nodes write to, and that a failover can set back.

use std::{sync::Arc, sync::atomic::Ordering, time::Duration};

use super::{Campaign, Ledger, Lost, Restore, Stretch};
use crate::{
    error::{Result, blocking},
    metrics::METRICS,
    pb,
    store::Postgres,
};

/// How often a node asks what the others have written to the campaigns that are being watched.
const PULSE: Duration = Duration::from_millis(100);

impl Ledger {
    /// The campaign once it knows of all that was acknowledged before this call, on any node.
    pub(super) async fn current(&self, store: &Postgres, campaign: Arc<Campaign>) -> Result<Arc<Campaign>> {
        let is_sound = self.look(store, std::slice::from_ref(&campaign)).await?.is_empty();
        let campaign = if is_sound && !campaign.is_retired() { campaign } else { self.start_over(campaign).await? };
        let identity = &campaign.listing.campaign.identity;
        let was_deleted = self.deleted.lock().contains(identity);
        if was_deleted && store.deleted().await?.iter().all(|(_, deleted)| deleted.identity != *identity) {
            declare_return(&campaign).await?;
            self.deleted.lock().remove(identity);
        }
        Ok(campaign)
    }

    /// Tells each campaign its head, and gives those whose log no longer has all that this node knew of it.
    async fn look(&self, store: &Postgres, campaigns: &[Arc<Campaign>]) -> Result<Vec<Arc<Campaign>>> {
        let heads: Vec<u64> = campaigns.iter().map(|campaign| campaign.known_head()).collect();
        let tips: Vec<_> =
            campaigns.iter().map(|campaign| (campaign.listing.campaign.id.clone(), campaign.known_tip())).collect();
        let (sightings, revocations) = store.look(&tips).await?;
        // This comes first, so that no stream is given an event from after its token was revoked.
        self.revocations.send_if_modified(|changes| {
            let is_new = self.stored_revocations.swap(revocations, Ordering::Relaxed) != revocations;
            *changes += u64::from(is_new);
            is_new
        });
        let mut set_back = Vec::new();
        for ((campaign, known_head), sighting) in campaigns.iter().zip(heads).zip(sightings) {
            match sighting {
                Some(seen) if seen.number == campaign.listing.number && seen.head >= known_head && seen.has_tip => {
                    campaign.announce(seen.head);
                }
                _ => set_back.push(campaign.clone()),
            }
        }
        Ok(set_back)
    }

    /// Puts a campaign that is read anew from the database in the place of one whose log is gone.
    async fn start_over(&self, old: Arc<Campaign>) -> Result<Arc<Campaign>> {
        let id = &old.listing.campaign.id;
        let _one_at_a_time = self.starting_over.lock().await;
        if !self.campaigns.read().get(id).is_some_and(|known| Arc::ptr_eq(known, &old)) {
            return self.known_or_found(id).await;
        }
        let (tail, acknowledged) = (old.retire(), old.known_head());
        let new = self.find(id).await?.map(|listing| self.open_campaign(listing));
        let stored = new.as_ref().map(|new| Stretch::whole(new.history(), new.listing.campaign.sequence));
        let compared = tail.clone();
        let kept = blocking(move || stored.map_or(Ok(None), |stored| compared.agrees_until(&stored))).await?;
        let identity = &old.listing.campaign.identity;
        let was_deleted = self.store.deleted().await?.iter().any(|(_, deleted)| deleted.identity == *identity);
        if kept.is_none_or(|kept| kept < acknowledged) && !was_deleted {
            match &new {
                Some(new) if new.listing.campaign.identity != *identity && new.listing.number < old.listing.number => {
                    declare_return(new).await?
                }
                Some(new) if new.listing.campaign.identity == *identity && new.listing.number == old.listing.number => {
                    declare_failover(new, kept, acknowledged, old.known_tip().ending).await?
                }
                // A log with a later number is a restore's, which has declared what it lost, or a new campaign's.
                _ => {}
            }
            tracing::error!(
                campaign = id,
                acknowledged,
                kept,
                "THE DATABASE HAS LOST EVENTS THAT WERE ACKNOWLEDGED, as after a failover to a standby that was behind; \
                 play goes on from what it has, and what this node had is kept in its data folder, under lost/"
            );
            METRICS.lost_histories.inc();
            self.lost.lock().push(Lost { campaign: old.listing.campaign.clone(), tail });
            self.on_loss.notify_one();
        }
        match new {
            Some(new) => drop(self.campaigns.write().insert(id.clone(), new)),
            None => drop(self.campaigns.write().remove(id)),
        }
        self.known_or_found(id).await
    }

    /// Follows what other nodes write, until it is dropped.
    pub(super) async fn follow(&self, store: &Postgres) {
        loop {
            tokio::time::sleep(PULSE).await;
            let watched: Vec<_> = self.known().into_iter().filter(|campaign| campaign.is_watched()).collect();
            if watched.is_empty() && self.revocations.receiver_count() == 0 {
                continue;
            }
            for campaign in self.look(store, &watched).await.unwrap_or_default() {
                let _the_next_call_tries_again = self.start_over(campaign).await;
            }
        }
    }
}

/// Declares a loss, unless `is_the_same` finds it declared. It is given each earlier failover, and the log's head.
async fn declare_once(
    campaign: &Campaign,
    loss: pb::HistoryRestored,
    is_the_same: impl Fn(&Restore, u64) -> bool + Send + Sync + 'static,
) -> Result {
    let declared = campaign.transact(None, move |writer| {
        let mut failovers = writer.projection.restores.iter().filter(|restore| restore.event.is_failover);
        if failovers.any(|restore| is_the_same(restore, writer.projection.head())) {
            return Ok(());
        }
        writer.declare_loss(pb::HistoryRestored { is_failover: true, ..loss.clone() })
    });
    declared.await
}

/// Each node may have known another last event, and only the first to find it gone declares the loss.
async fn declare_failover(campaign: &Campaign, kept: Option<u64>, acknowledged: u64, lost_root: Vec<u8>) -> Result {
    let loss = pb::HistoryRestored {
        kept: kept.unwrap_or(0),
        acknowledged,
        lost_root: lost_root.into(),
        ..Default::default()
    };
    declare_once(campaign, loss, move |known, head| match kept {
        // The log that this node knew had no such declaration.
        Some(kept) => known.sequence > kept,
        None => known.sequence == head || (known.event.kept < acknowledged && acknowledged <= known.event.acknowledged),
    })
    .await
}

/// For a campaign that is back, since the database has lost its deletion.
async fn declare_return(campaign: &Campaign) -> Result {
    tracing::error!(
        campaign = campaign.listing.campaign.id,
        "the database has lost the deletion of this campaign; delete it again"
    );
    let loss = pb::HistoryRestored { kept: campaign.known_head(), ..Default::default() };
    declare_once(campaign, loss, |known, _| known.event.acknowledged == 0).await
}
