//! Backups: one archive for each campaign, outside the store, which grows as the log does.
//!
//! They hold no tokens. A backup can be older than a revocation, so a restored token could let someone back in.

mod file;
mod folder;
mod lost;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use futures_util::TryFutureExt;
use parking_lot::Mutex;

use self::folder::Folder;
pub use self::folder::{deletions_in, files_in};
use super::archive::Tip;
use crate::{
    error::{Error, Refusal, Result, blocking},
    ledger::{Campaign, History, Ledger},
    metrics::METRICS,
    pb, require,
    store::Deleted,
};

/// With the time that a round takes, this keeps the backups well under a minute behind.
const EVERY: Duration = Duration::from_secs(20);
/// Every file is read through again this often, to find damage while the store can still mend it.
const REREAD_EVERY: Duration = Duration::from_secs(24 * 60 * 60);
/// A server that runs only on game night never gets to a day.
const FIRST_REREAD: Duration = Duration::from_secs(10 * 60);

pub struct Backups {
    folder: Arc<Folder>,
    ledger: Arc<Ledger>,
    /// Held for a whole round or deletion, so that two never write one file.
    known: tokio::sync::Mutex<Known>,
    state: Mutex<State>,
}

/// Both are by the campaigns' identities.
#[derive(Default)]
struct Known {
    /// How far each file that has been read is sound.
    tips: HashMap<String, Tip>,
    /// The deleted campaigns that have been cleared away since the start.
    cleared: HashSet<String>,
}

struct State {
    /// When the last round that left out nothing began, in Unix seconds.
    complete: Option<i64>,
    failure: Option<Error>,
}

/// What a round does beside bringing each file up to date.
#[derive(Clone, Copy, Default)]
pub struct Round {
    pub rereads: bool,
    /// It makes the folder anew, even if backups were there and are gone.
    pub starts_afresh: bool,
}

impl Backups {
    /// `is_named` says that the operator chose the folder, which may then be on a disk that comes and goes.
    pub fn new(path: PathBuf, is_named: bool, data: PathBuf, ledger: Arc<Ledger>) -> Self {
        let folder = Folder::new(path, is_named, data);
        let state = State { complete: folder.last_complete(), failure: folder.check_is_there().err() };
        state.complete.inspect(|time| METRICS.last_backup.store(*time, Ordering::Relaxed));
        Self { folder: Arc::new(folder), ledger, known: Default::default(), state: Mutex::new(state) }
    }

    /// Only the admin is told where on the server's disks the fault is.
    pub fn status(&self, is_admin: bool) -> pb::GetBackupStatusResponse {
        let State { complete, failure } = &*self.state.lock();
        let told =
            |failure: &Error| if is_admin { failure.message.clone() } else { "tell whoever runs the server".into() };
        pb::GetBackupStatusResponse {
            age_seconds: complete.map(|time| (pb::now().seconds - time).max(0)),
            problem: failure.as_ref().map(told).unwrap_or_default(),
        }
    }

    /// Backs up until it is dropped.
    pub async fn keep(self: &Arc<Self>) {
        let mut reread_at = Instant::now() + FIRST_REREAD;
        loop {
            let rereads = Instant::now() >= reread_at;
            if rereads {
                reread_at = Instant::now() + REREAD_EVERY;
            }
            if let Err(error) = self.run(Round { rereads, ..Round::default() }).await {
                tracing::error!(%error, "the backups are behind");
            }
            let _or_time_is_up = tokio::time::timeout(EVERY, self.ledger.on_loss.notified()).await;
        }
    }

    /// Brings every backup up to date. One failure doesn't hold up the others.
    pub async fn run(self: &Arc<Self>, round: Round) -> Result<pb::BackUpResponse> {
        // A round goes on if its caller leaves.
        let this = self.clone();
        let finished = tokio::spawn(async move {
            let mut known = this.known.lock().await;
            let started = pb::now().seconds;
            let answer = this.round(&mut known, round, started).await;
            let mut state = this.state.lock();
            state.failure = answer.as_ref().err().cloned();
            if answer.is_ok() {
                state.complete = Some(started);
                METRICS.last_backup.store(started, Ordering::Relaxed);
            }
            answer
        });
        finished.await?
    }

    /// Deletes a campaign, once its backup is whole. That is then set aside, where no restore looks, and its place given.
    pub async fn delete(self: &Arc<Self>, campaign: Arc<Campaign>) -> Result<PathBuf> {
        // It goes on if its caller leaves, and no round runs beside it.
        let this = self.clone();
        let deleted = tokio::spawn(async move {
            let mut known = this.known.lock().await;
            let (folder, keys) = (this.folder.clone(), this.ledger.signing_keys.clone());
            blocking(move || folder.prepare(&keys, false)).await?;
            let listed = &campaign.listing.campaign;
            let back_up = |sequence, tip| {
                this.back_up(pb::Campaign { sequence, ..listed.clone() }, campaign.history(), tip, Round::default())
            };
            // Commands are held up only for what the first pass leaves.
            let tip = back_up(campaign.stored_head().await?, known.tips.remove(&listed.identity)).await?;
            this.ledger.delete(&campaign, |head| back_up(head, tip).map_ok(drop)).await?;
            let kept = this.clear_away(&mut known, campaign.listing.number, Deleted::of(listed)).await?;
            let (folder, deleted) = (this.folder.clone(), Deleted::of(listed));
            blocking(move || folder.note_deletions(vec![deleted], &[])).await?;
            Ok(kept.unwrap_or_default())
        });
        deleted.await?
    }

    /// Finishes a deletion, be it another node's or one that a kill cut short. It gives the place of the last backup.
    async fn clear_away(&self, known: &mut Known, number: u64, deleted: Deleted) -> Result<Option<PathBuf>> {
        known.tips.remove(&deleted.identity);
        self.ledger.clear_away(number, &deleted).await?;
        let (folder, identity) = (self.folder.clone(), deleted.identity.clone());
        let kept = blocking(move || folder.keep_as_deleted(&deleted)).await?;
        known.cleared.insert(identity);
        Ok(kept)
    }

    async fn round(&self, known: &mut Known, round: Round, started: i64) -> Result<pb::BackUpResponse> {
        self.keep_what_was_lost().await;
        let (folder, keys) = (self.folder.clone(), self.ledger.signing_keys.clone());
        blocking(move || folder.prepare(&keys, round.starts_afresh)).await?;
        let mut answer = pb::BackUpResponse::default();
        let mut failure = None;
        // In this order, every campaign that is no longer listed is among the deleted.
        let in_play = self.ledger.list().await?;
        let deleted = self.ledger.store.deleted().await?;
        for (number, deleted) in &deleted {
            if !known.cleared.contains(&deleted.identity)
                && let Err(error) = self.clear_away(known, *number, deleted.clone()).await
            {
                failure = Some(error.at(&deleted.id));
            }
        }
        for listed in &in_play {
            known.cleared.remove(&listed.identity);
            let tip = known.tips.remove(&listed.identity).filter(|_| !round.rereads);
            match async { self.back_up(listed.clone(), self.history_of(listed).await?, tip, round).await }.await {
                Ok(tip) => {
                    answer.campaigns += 1;
                    answer.events += listed.sequence;
                    known.tips.extend(tip.map(|tip| (listed.identity.clone(), tip)));
                }
                Err(error) if error.refusal == Refusal::UnknownCampaign => {}
                Err(error) => failure = Some(error.at(&listed.id)),
            }
        }
        let folder = self.folder.clone();
        blocking(move || folder.note_deletions(deleted.into_iter().map(|(_, row)| row).collect(), &in_play)).await?;
        failure.map_or(Ok(()), Err)?;
        let folder = self.folder.clone();
        blocking(move || folder.note_complete(started)).await.map(|()| answer)
    }

    async fn history_of(&self, listed: &pb::Campaign) -> Result<History> {
        let campaign = self.ledger.campaign(&listed.id).await?;
        require!(campaign.listing.campaign.identity == listed.identity, UnknownCampaign, "it has been deleted");
        // Finding the campaign may find that its log was set back, and the old backup is needed to keep what was lost.
        self.keep_what_was_lost().await;
        Ok(campaign.history())
    }

    async fn back_up(
        &self,
        listed: pb::Campaign,
        history: History,
        known: Option<Tip>,
        round: Round,
    ) -> Result<Option<Tip>> {
        let path = self.folder.file_of(&listed.id);
        let key = self.ledger.notary.verifier_key.clone();
        blocking(move || file::back_up(&path, listed, &key, &history, known, round.rereads)).await
    }

    async fn keep_what_was_lost(&self) {
        let all = std::mem::take(&mut *self.ledger.lost.lock());
        for lost in all {
            let campaign = lost.campaign.id.clone();
            let stored = self.ledger.history_of(&campaign).await.ok();
            let (folder, key) = (self.folder.clone(), self.ledger.notary.verifier_key.clone());
            match blocking(move || lost::keep(&folder, lost, stored, &key)).await {
                Ok((path, events)) => {
                    tracing::error!(campaign, events, path = %path.display(), "the lost history is kept as an archive")
                }
                Err(error) => {
                    tracing::error!(campaign, %error, "the lost history could not be kept; the backup has most of it")
                }
            }
        }
    }
}
