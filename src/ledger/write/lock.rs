//! Taking turns with a campaign's writer, making what it stages durable, and only then publishing it.

use std::{sync::Arc, time::Instant};

use tokio::sync::{Mutex, Notify, RwLock};

use super::{CampaignWriter, Decided, Leave, Submission};
use crate::{
    error::{Error, Refusal, Result, blocking},
    ledger::{
        history::History,
        read::{Projection, Published, Snapshots},
        tail::Tail,
    },
    metrics::METRICS,
    pb, refusal,
    store::{Deleted, Exclusive, Listing, Store, Tip},
};

/// It is empty when the campaign is not in memory. If a caller drops the writer without putting it back, the next one
/// loads it from the log.
type Slot = Option<Box<CampaignWriter>>;

pub struct WriterLock {
    pub published: Published,
    pub history: History,
    pub snapshots: Snapshots,
    pub tail: Arc<Tail>,
    store: Arc<Store>,
    /// Shared from the last look at a sender's leave until their write is durable. A revocation waits for those.
    pub committing: RwLock<()>,
    /// The campaign's log in the store.
    number: u64,
    /// What this node last knew the list of campaigns to say.
    listed: parking_lot::Mutex<pb::Campaign>,
    /// Held from deciding until the write is durable.
    writer: Arc<Mutex<Slot>>,
    last_failure: parking_lot::Mutex<Option<(Instant, Error)>>,
    /// Told whenever the campaign is read into memory.
    on_load: Arc<Notify>,
}

pub fn set_back() -> Error {
    refusal!(StoreUnavailable, "the campaign's log has changed under this node; retry with the same requestId")
}

/// The server's own writes need no leave.
async fn check(leave: Option<&(dyn Leave + 'static)>) -> Result {
    match leave.and_then(Leave::doubt) {
        Some(looked_up) => looked_up.await,
        None => Ok(()),
    }
}

impl WriterLock {
    pub fn new(store: Arc<Store>, listing: Listing, snapshots: Snapshots, on_load: Arc<Notify>) -> Self {
        let Listing { number, campaign } = listing;
        let tail = Arc::<Tail>::default();
        let stored = History::stored(store.clone(), number);
        let history = if store.is_shared() { stored.through(tail.clone()) } else { stored };
        let published = Published::new(campaign.sequence);
        Self {
            published,
            history,
            snapshots,
            tail,
            store,
            committing: RwLock::default(),
            number,
            listed: campaign.into(),
            writer: Arc::default(),
            last_failure: None.into(),
            on_load,
        }
    }

    /// The published state. If there is none, it loads the campaign, unless a command gets to that first.
    pub async fn loaded(self: &Arc<Self>) -> Result<Arc<Projection>> {
        if let Some(projection) = self.published.latest() {
            return Ok(projection);
        }
        let arrived = Instant::now();
        let mut slot = tokio::select! {
            Some(projection) = self.published.once_loaded() => return Ok(projection),
            slot = self.writer.clone().lock_owned() => slot,
        };
        // It goes on if the caller leaves, or each caller who left would have started a load of their own.
        let this = self.clone();
        let load = tokio::spawn(async move {
            let writer = this.unless_failing(arrived, this.take(&mut slot)).await?;
            this.published.publish(writer.durable());
            Ok(slot.insert(writer).durable().clone())
        });
        load.await?
    }

    /// Whoever waited while the store failed gets that failure, instead of each waiting out a deadline in turn.
    async fn unless_failing<T>(&self, arrived: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
        if let Some((_, failure)) = self.last_failure.lock().as_ref().filter(|(when, _)| *when > arrived) {
            return Err(failure.clone());
        }
        let done = work.await;
        if let Some(failure) = done.as_ref().err().filter(|error| error.refusal == Refusal::StoreUnavailable) {
            *self.last_failure.lock() = Some((Instant::now(), failure.clone()));
        }
        done
    }

    /// Takes the writer out of its slot, with all that this node has heard of.
    async fn take(&self, slot: &mut Slot) -> Result<Box<CampaignWriter>> {
        let heard = self.published.head();
        let writer = match slot.take() {
            Some(writer) if writer.projection.head() >= heard => return Ok(writer),
            Some(mut writer) => blocking(move || writer.catch_up(heard).map(|()| writer)).await?,
            None => {
                let head = self.store.head(self.number).await?;
                if self.store.is_shared() && head < heard {
                    return Err(set_back());
                }
                let history = self.history.clone();
                let snapshots = self.snapshots.clone();
                let writer = blocking(move || CampaignWriter::load(history, snapshots, head).map(Box::new)).await?;
                self.on_load.notify_one();
                writer
            }
        };
        self.published.publish(writer.durable());
        Ok(writer)
    }

    /// Makes what the writer has staged durable, and puts the writer back. False if the log has moved on without it.
    async fn write(&self, mut writer: Box<CampaignWriter>, slot: &mut Slot, lock: Option<Exclusive>) -> Result<bool> {
        let entries = writer.take_staged();
        if entries.is_empty() && lock.is_none() {
            *slot = Some(writer);
            return Ok(true);
        }
        let is_shared = self.store.is_shared();
        let after = if is_shared { writer.durable().tip() } else { Tip::at(writer.durable().head()) };
        let for_the_tail = entries.in_memory().filter(|_| is_shared).map(<[_]>::to_vec).unwrap_or_default();
        let relisted = self.relisted(&writer);
        let appended = match (relisted.clone(), lock) {
            (Some(campaign), lock) => {
                Box::pin(self.store.append_and_relist(Listing { number: self.number, campaign }, &after, entries, lock))
                    .await
            }
            (None, Some(lock)) => Box::pin(lock.append(&after, entries)).await,
            (None, None) => self.store.append(self.number, &after, entries).await,
        };
        // A write that failed may still have reached the log, so readers must go back to the log too.
        let is_first = appended.inspect_err(|_| self.published.withdraw())?;
        if is_first {
            if let Some(campaign) = relisted {
                *self.listed.lock() = campaign;
            }
            if !for_the_tail.is_empty() {
                self.tail.add(after.head + 1, &for_the_tail);
            }
            writer.confirm();
            self.published.publish(writer.durable());
            METRICS.events.inc_by(writer.projection.head() - after.head);
            writer.snapshot_work().map(tokio::task::spawn_blocking);
            *slot = Some(writer);
        } else if is_shared {
            writer.roll_back();
            *slot = Some(writer);
        }
        Ok(is_first)
    }

    /// The list of campaigns is read without reading their logs, so it has a copy of what a command may change. This
    /// gives that copy anew if the write changes it, or if it was wrong.
    fn relisted(&self, writer: &CampaignWriter) -> Option<pb::Campaign> {
        let [before, after] = [&**writer.durable(), &writer.projection].map(|projection| projection.game.for_table());
        let (name, shelved) = (after.name(), after.is_shelved());
        let listed = self.listed.lock();
        let is_same = (before.name(), before.is_shelved()) == (name, shelved)
            && (&*listed.name, listed.shelved) == (name, shelved);
        (!is_same && writer.projection.head() > writer.durable().head()).then(|| pb::Campaign {
            name: name.into(),
            shelved,
            ..listed.clone()
        })
    }

    /// Decides and writes. A node that loses the race locks the others out for its second try, so none can starve.
    ///
    /// Nobody has seen the dice of the try that lost.
    async fn decide_and_write<T, F: Future<Output = Result<(T, Box<CampaignWriter>)>>>(
        &self,
        arrived: Instant,
        decide: impl Fn(Box<CampaignWriter>) -> F,
    ) -> Result<T> {
        let mut slot = self.writer.lock().await;
        let both_tries = async {
            let (answer, writer) = decide(self.take(&mut slot).await?).await?;
            if self.write(writer, &mut slot, None).await? {
                return Ok(answer);
            }
            // It has a share of `committing`, and a second could wait for ever behind a revocation.
            drop(answer);
            let mut lock = self.store.lock(self.number).await?;
            lock.iter().for_each(|lock| self.published.announce(lock.head));
            let decided = async { decide(self.take(&mut slot).await?).await };
            let (answer, writer) = match &mut lock {
                Some(lock) => Box::pin(lock.keep_during(decided)).await?,
                None => decided.await?,
            };
            if self.write(writer, &mut slot, lock).await? { Ok(answer) } else { Err(set_back()) }
        };
        self.unless_failing(arrived, both_tries).await
    }

    /// Decides a batch in order, and writes it as one. Even a refusal waits for that, as it may rest on the batch.
    pub async fn decide_batch(
        &self,
        arrived: Instant,
        submissions: &[Box<Submission>],
    ) -> Result<Vec<Result<Decided>>> {
        let decide = async |mut writer: Box<CampaignWriter>| {
            let committing = self.committing.read().await;
            let mut answers = Vec::with_capacity(submissions.len());
            for submission in submissions {
                let is_allowed = check(submission.leave.as_deref()).await;
                answers.push(is_allowed.and_then(|()| writer.decide(submission, None)));
            }
            // Unlike a refusal, a failing disk can leave a command half staged. The writer is dropped with it.
            let mut errors = answers.iter().filter_map(|answer| answer.as_ref().err());
            let failure = errors.find(|error| error.refusal == Refusal::StoreUnavailable).cloned();
            failure.map_or(Ok(((answers, committing), writer)), Err)
        };
        self.decide_and_write(arrived, decide).await.map(|(answers, _committing)| answers)
    }

    /// Runs long work with the writer to itself, off the threads that serve calls. All that it stages is written, or none.
    ///
    /// `work` runs again if another node appends first.
    pub async fn transact<T: Send + 'static>(
        &self,
        leave: Option<&(dyn Leave + 'static)>,
        work: impl Fn(&mut CampaignWriter) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let work = Arc::new(work);
        let decide = async |mut writer: Box<CampaignWriter>| {
            let work = work.clone();
            let (result, mut writer) = blocking(move || Ok((work(&mut writer), writer))).await?;
            let committing = self.committing.read().await;
            let result = check(leave).await.and(result).inspect_err(|_| writer.roll_back());
            Ok(((result, committing), writer))
        };
        self.decide_and_write(Instant::now(), decide).await.and_then(|(result, _committing)| result)
    }

    /// Deletes the log once `keep` has kept it up to its head. Meanwhile no node can add to it.
    pub async fn delete<F: Future<Output = Result>>(&self, deleted: &Deleted, keep: impl FnOnce(u64) -> F) -> Result {
        let mut slot = self.writer.lock().await;
        let _no_new_tokens = self.committing.write().await;
        let mut lock = self.store.lock(self.number).await?;
        match &mut lock {
            Some(lock) => lock.keep_during(keep(lock.head)).await?,
            None => keep(self.store.head(self.number).await?).await?,
        }
        // Whoever comes next asks the store, which knows whether this worked.
        slot.take();
        self.published.withdraw();
        self.store.delete(self.number, deleted, lock).await
    }

    pub fn is_held(&self) -> bool {
        self.writer.try_lock().is_err()
    }

    /// Saves the campaign's snapshot and takes it out of memory.
    pub async fn unload(&self) {
        let mut slot = self.writer.lock().await;
        self.published.withdraw();
        self.tail.take();
        if let Some(writer) = slot.take() {
            let _only_a_snapshot = tokio::task::spawn_blocking(move || writer.save_on_unload()).await;
        }
    }
}
