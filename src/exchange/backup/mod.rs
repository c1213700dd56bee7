//! Backups: one archive for each campaign, outside the store, which grows as the log does.
//!
//! They hold no tokens. A backup can be older than a revocation, so a restored token could let someone back in.

mod file;
mod folder;
mod lost;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::folder::Folder;
pub use self::folder::files_in;
use super::archive::Tip;
use crate::{
    error::{Error, Refusal, Result, blocking},
    ledger::{Campaign, Ledger},
    metrics::METRICS,
    pb,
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
    /// How far each file that has been read is sound.
    tips: tokio::sync::Mutex<HashMap<String, Tip>>,
    state: Mutex<State>,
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
        Self { folder: Arc::new(folder), ledger, tips: Default::default(), state: Mutex::new(state) }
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
        // A round goes on if its caller leaves, so that two never write one file.
        let this = self.clone();
        let finished = tokio::spawn(async move {
            let mut tips = this.tips.lock().await;
            let started = pb::now().seconds;
            let answer = this.round(&mut tips, round, started).await;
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
            let mut tips = this.tips.lock().await;
            let id = campaign.listing.campaign.id.clone();
            let (folder, keys) = (this.folder.clone(), this.ledger.signing_keys.clone());
            blocking(move || folder.prepare(&keys, false)).await?;
            let listed = pb::Campaign { sequence: campaign.stored_head().await?, ..campaign.listing.campaign.clone() };
            this.back_up(listed, tips.remove(&id), Round::default()).await?;
            let folder = this.folder.clone();
            let kept = blocking(move || folder.keep_as_deleted(&id)).await?;
            this.ledger.delete(&campaign).await.map(|()| kept)
        });
        deleted.await?
    }

    async fn round(&self, tips: &mut HashMap<String, Tip>, round: Round, started: i64) -> Result<pb::BackUpResponse> {
        self.keep_what_was_lost().await;
        let (folder, keys) = (self.folder.clone(), self.ledger.signing_keys.clone());
        blocking(move || folder.prepare(&keys, round.starts_afresh)).await?;
        let mut answer = pb::BackUpResponse::default();
        let mut failure = None;
        for listed in self.ledger.list().await? {
            let id = listed.id.clone();
            let known = tips.remove(&id).filter(|_| !round.rereads);
            match self.back_up(listed, known, round).await {
                Ok((head, tip)) => {
                    answer.campaigns += 1;
                    answer.events += head;
                    tips.extend(tip.map(|tip| (id, tip)));
                }
                Err(error) if error.refusal == Refusal::UnknownCampaign => {}
                Err(error) => failure = Some(error.at(id)),
            }
        }
        failure.map_or(Ok(()), Err)?;
        let folder = self.folder.clone();
        blocking(move || folder.note_complete(started)).await.map(|()| answer)
    }

    async fn back_up(&self, listed: pb::Campaign, known: Option<Tip>, round: Round) -> Result<(u64, Option<Tip>)> {
        // Finding the campaign may find that its log was set back, and the old backup is needed to keep what was lost.
        let history = self.ledger.history_of(&listed.id).await?;
        self.keep_what_was_lost().await;
        let (path, head) = (self.folder.file_of(&listed.id), listed.sequence);
        let key = self.ledger.notary.verifier_key.clone();
        Ok((head, blocking(move || file::back_up(&path, listed, &key, &history, known, round.rereads)).await?))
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
