//! Taking turns with a campaign's writer, making what it stages durable, and only then publishing it.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Mutex, Notify};

use super::{CampaignWriter, Decided, Submission};
use crate::{
    error::{Error, Refusal, Result, blocking},
    ledger::{
        history::History,
        read::{Projection, Published, Snapshots, lost_events},
    },
    metrics::METRICS,
    refusal,
    store::Store,
};

/// How often a node that keeps losing the race to append decides again.
const RACES: u32 = 100;

/// It is empty when the campaign is not in memory. If a caller drops the writer without putting it back, the next one
/// loads it from the log.
type Slot = Option<Box<CampaignWriter>>;

pub struct WriterLock {
    pub published: Published,
    pub history: History,
    pub snapshots: Snapshots,
    store: Arc<Store>,
    /// The campaign's log in the store.
    number: u64,
    /// Held from deciding until the write is durable.
    writer: Arc<Mutex<Slot>>,
    /// Told whenever the campaign is read into memory.
    on_load: Arc<Notify>,
}

fn crowded() -> Error {
    refusal!(StoreUnavailable, "other nodes keep writing to this campaign first; retry with the same requestId")
}

impl WriterLock {
    pub fn new(store: Arc<Store>, number: u64, head: u64, snapshots: Snapshots, on_load: Arc<Notify>) -> Self {
        let history = History::stored(store.clone(), number);
        Self { published: Published::new(head), history, snapshots, store, number, writer: Arc::default(), on_load }
    }

    /// The published state. If there is none, it loads the campaign, unless a command gets to that first.
    pub async fn loaded(self: &Arc<Self>) -> Result<Arc<Projection>> {
        if let Some(projection) = self.published.latest() {
            return Ok(projection);
        }
        let mut slot = tokio::select! {
            Some(projection) = self.published.once_loaded() => return Ok(projection),
            slot = self.writer.clone().lock_owned() => slot,
        };
        // It goes on if the caller leaves, or each caller who left would have started a load of their own.
        let this = self.clone();
        let load = tokio::spawn(async move {
            let writer = this.take(&mut slot).await?;
            this.published.publish(writer.durable());
            Ok(slot.insert(writer).durable().clone())
        });
        load.await?
    }

    /// Takes the writer out of its slot, up to date with the store.
    async fn take(&self, slot: &mut Slot) -> Result<Box<CampaignWriter>> {
        if !self.store.is_shared()
            && let Some(writer) = slot.take()
        {
            return Ok(writer);
        }
        let head = self.store.head(self.number).await?;
        let writer = match slot.take() {
            Some(writer) if writer.projection.head() == head => writer,
            Some(mut writer) if writer.projection.head() < head => {
                blocking(move || writer.catch_up(head).map(|()| writer)).await?
            }
            Some(writer) => return Err(lost_events(head, slot.insert(writer).projection.head())),
            None => {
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

    /// Makes what the writer has staged durable, and puts the writer back. False if another node appended first.
    async fn write(&self, mut writer: Box<CampaignWriter>, slot: &mut Slot) -> Result<bool> {
        let entries = writer.take_staged();
        if entries.is_empty() {
            *slot = Some(writer);
            return Ok(true);
        }
        let after = writer.durable().head();
        // A write that failed may still have reached the log, so readers must go back to the log too.
        let is_first =
            self.store.append(self.number, after, entries).await.inspect_err(|_| self.published.withdraw())?;
        if is_first {
            writer.confirm();
            self.published.publish(writer.durable());
            METRICS.events.inc_by(writer.projection.head() - after);
            writer.snapshot_work().map(tokio::task::spawn_blocking);
            *slot = Some(writer);
        } else if self.store.is_shared() {
            writer.roll_back();
            *slot = Some(writer);
        }
        Ok(is_first)
    }

    /// Decides a batch in order, and writes it as one. Even a refusal waits for that, as it may rest on the batch.
    pub async fn decide_batch(&self, submissions: &[Box<Submission>]) -> Result<Vec<Result<Decided>>> {
        let mut slot = self.writer.lock().await;
        for race in 0..RACES {
            let mut writer = self.take(&mut slot).await?;
            let answers: Vec<_> = submissions.iter().map(|submission| writer.decide(submission)).collect();
            // Unlike a refusal, a failing disk can leave a command half staged. The writer is dropped with it.
            let mut errors = answers.iter().filter_map(|answer| answer.as_ref().err());
            if let Some(failure) = errors.find(|error| error.refusal == Refusal::StoreUnavailable) {
                return Err(failure.clone());
            }
            if self.write(writer, &mut slot).await? {
                return Ok(answers);
            }
            back_off(race).await;
        }
        Err(crowded())
    }

    /// Runs long work with the writer to itself, off the threads that serve calls. All that it stages is written, or none.
    ///
    /// `work` runs again if another node appends first. Nobody has seen the dice of the run that lost.
    pub async fn transact<T: Send + 'static>(
        &self,
        work: impl Fn(&mut CampaignWriter) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let work = Arc::new(work);
        let mut slot = self.writer.lock().await;
        for race in 0..RACES {
            let mut writer = self.take(&mut slot).await?;
            let work = work.clone();
            let (result, mut writer) = blocking(move || Ok((work(&mut writer), writer))).await?;
            if result.is_err() {
                writer.roll_back();
            }
            if self.write(writer, &mut slot).await? {
                return result;
            }
            back_off(race).await;
        }
        Err(crowded())
    }

    /// Saves the campaign's snapshot and takes it out of memory.
    pub async fn unload(&self) {
        let mut slot = self.writer.lock().await;
        self.published.withdraw();
        if let Some(writer) = slot.take() {
            let _only_a_snapshot = tokio::task::spawn_blocking(move || writer.save_on_unload()).await;
        }
    }
}

/// Random waits keep two nodes from losing to each other in step.
async fn back_off(race: u32) {
    if race > 1 {
        tokio::time::sleep(Duration::from_micros(rand::random_range(0..500 * u64::from(race)))).await;
    }
}
