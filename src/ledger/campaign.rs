//! One campaign on this node: the way in for its reads and for its commands.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering},
};

use parking_lot::RwLock;
use tokio::sync::{Notify, watch};

use super::{
    history::History,
    loss::Stretch,
    read::{Memos, Reader, Snapshots},
    words::{Veil, Veils},
    write::{CampaignWriter, Decided, Executed, Leave, Queue, Repeat, Submission, WriterLock, read_answer, set_back},
};
use crate::{
    error::{Error, Result, blocking},
    limits::REMEMBERED_REQUESTS,
    pb, refusal,
    store::{Deleted, Listing, Store, Tip},
};

pub struct Campaign {
    pub listing: Listing,
    store: Arc<Store>,
    lock: Arc<WriterLock>,
    queue: Queue,
    memos: RwLock<Arc<Memos>>,
    veils: Arc<Veils>,
    /// Set once the database no longer has its log: the last entries that this node had of it.
    retired: OnceLock<Stretch>,
    /// In Unix seconds.
    last_used: AtomicU64,
}

/// What a campaign in memory costs.
pub struct Usage {
    /// In Unix seconds.
    pub last_used: u64,
    pub kib: u64,
}

impl Campaign {
    pub(super) fn new(listing: Listing, store: Arc<Store>, snapshots: Snapshots, on_load: Arc<Notify>) -> Self {
        let lock = WriterLock::new(store.clone(), listing.clone(), snapshots, on_load);
        Self {
            listing,
            store,
            lock: Arc::new(lock),
            queue: Queue::default(),
            memos: RwLock::default(),
            veils: Arc::default(),

            retired: OnceLock::new(),
            last_used: 0.into(),
        }
    }

    /// Changes when there is more of the log to read. On a shared store it may lag a little.
    pub fn watch_head(&self) -> watch::Receiver<u64> {
        self.lock.published.watch_head()
    }

    pub(super) fn is_watched(&self) -> bool {
        self.lock.published.is_watched()
    }

    pub(super) fn announce(&self, head: u64) {
        self.lock.published.announce(head);
    }

    pub(super) fn known_head(&self) -> u64 {
        self.lock.published.head()
    }

    pub(super) fn known_tip(&self) -> Tip {
        self.lock.published.tip()
    }

    /// Ends its streams, and gives the last entries that this node has.
    pub(super) fn retire(&self) -> Stretch {
        let tail = self.retired.get_or_init(|| {
            let (after, entries) = self.lock.tail.take();
            if entries.is_empty() { Stretch::of(self.known_head(), entries) } else { Stretch::of(after, entries) }
        });
        self.queue.close();
        self.lock.published.wake_watchers();
        tail.clone()
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired.get().is_some()
    }

    /// Refuses if another has taken its place. Whoever still has this one must start again.
    pub fn check_is_current(&self) -> Result {
        if self.is_retired() { Err(set_back()) } else { Ok(()) }
    }

    /// The log as the store has it now, without reading the campaign into memory.
    pub fn history(&self) -> History {
        History::stored(self.store.clone(), self.listing.number)
    }

    pub async fn stored_head(&self) -> Result<u64> {
        self.store.head(self.listing.number).await
    }

    /// The campaign as of its durable head, without hidden words, and its veil if it has any.
    pub async fn shown(&self) -> Result<(Reader, Option<Arc<Veil>>)> {
        let whole = self.whole().await?;
        let veil = self.veils.over(&whole).await?;
        Ok((veil.as_ref().map_or(whole, |veil| veil.shown.clone()), veil))
    }

    /// The same, with hidden words. It does not wait for a command that is being decided or written.
    pub async fn whole(&self) -> Result<Reader> {
        self.note_use();
        let WriterLock { published, history, snapshots, .. } = &*self.lock;
        let mut projection = self.lock.loaded().await?;
        if self.store.is_shared() {
            projection = published.caught_up(projection, history, snapshots).await?;
        }
        Ok(Reader::new(projection, history.clone(), snapshots.clone()).sharing(self.memos.read().clone()))
    }

    /// Whether deciding it may read the log or take long.
    pub fn is_heavy(&self, submission: &Submission) -> bool {
        submission.is_heavy(|| self.lock.published.latest().map_or(usize::MAX, |projection| projection.game.rows()))
    }

    /// Runs one command, and answers once it is durable. It goes on even if the caller leaves.
    pub async fn execute(&self, submission: Box<Submission>) -> Result<Executed> {
        if self.is_heavy(&submission) {
            return Box::pin(self.execute_alone(submission.into())).await;
        }
        self.note_use();
        let reply = self.queue.submit(&self.lock, submission).await?;
        match reply.decided? {
            Decided::New(answer) => Ok(Executed::New(answer)),
            Decided::Seen { opening, refusal } => {
                Box::pin(self.repeat(reply.submission.into(), opening, refusal)).await
            }
            Decided::NeedsVeil => Box::pin(self.execute_alone(reply.submission.into())).await,
        }
    }

    async fn execute_alone(&self, submission: Arc<Submission>) -> Result<Executed> {
        let shared = submission.clone();
        let decide =
            move |writer: &mut CampaignWriter, veil: Option<&Veil>| Ok((writer.decide(&shared, veil)?, veil.is_some()));
        match self.transact_behind_veil(submission.leave.clone(), decide).await? {
            (Decided::New(answer), true) => Ok(Executed::New(self.masked(answer).await)),
            (Decided::New(answer), false) => Ok(Executed::New(answer)),
            (Decided::Seen { opening, refusal }, _) => self.repeat(submission, opening, refusal).await,
            (Decided::NeedsVeil, _) => Err(refusal!(Internal, "the campaign's hidden words were not worked out")),
        }
    }

    async fn repeat(&self, submission: Arc<Submission>, opening: u64, refusal: Error) -> Result<Executed> {
        let (shown, _) = self.shown().await?;
        Ok(Executed::Repeated(Box::new(Repeat { submission, shown, opening, refusal })))
    }

    /// The same answer, read back through the veil. The command is on disk, so if that fails it only has no events.
    async fn masked(&self, answer: pb::ExecuteResponse) -> pb::ExecuteResponse {
        let Some(opening) = answer.events.first().map(|event| event.sequence) else { return answer };
        let read = async {
            let (shown, _) = self.shown().await?;
            blocking(move || read_answer(&shown, opening)).await
        };
        read.await.unwrap_or(pb::ExecuteResponse { sequence: answer.sequence, cut: true, ..Default::default() })
    }

    /// As [`Self::transact`], for work that answers a caller. It is given the veil of the writer's head, if there is one.
    pub async fn transact_behind_veil<T: Send + 'static>(
        &self,
        leave: Option<Arc<dyn Leave>>,
        work: impl Fn(&mut CampaignWriter, Option<&Veil>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let veils = self.veils.clone();
        self.transact(leave, move |writer| {
            let veil = veils.make(writer.reader())?;
            work(writer, veil.as_deref())
        })
        .await
    }

    /// As [`WriterLock::transact`]. It goes on even if the caller leaves.
    pub(super) async fn transact<T: Send + 'static>(
        &self,
        leave: Option<Arc<dyn Leave>>,
        work: impl Fn(&mut CampaignWriter) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.note_use();
        let lock = self.lock.clone();
        tokio::spawn(async move { lock.transact(leave.as_deref(), work).await }).await?
    }

    /// For a write beside the log, such as a token's. No revocation is answered, and no deletion made, while it is held.
    pub async fn committing(&self) -> impl Send {
        self.lock.committing.read().await
    }

    /// Waits for the writes whose senders' leave was last looked at before now.
    pub(super) async fn wait_for_commits(&self) {
        drop(self.lock.committing.write().await);
    }

    /// As [`WriterLock::delete`].
    pub(super) async fn delete<F: Future<Output = Result>>(&self, keep: impl FnOnce(u64) -> F) -> Result {
        self.lock.delete(&Deleted::of(&self.listing.campaign), keep).await
    }

    fn note_use(&self) {
        self.last_used.store(pb::now().seconds as u64, Ordering::Relaxed);
    }

    /// `None` if it is not in memory. The size is a guess: a KiB for each row of the game, and a little for each request.
    pub(super) fn usage(&self) -> Option<Usage> {
        let projection = self.lock.published.latest()?;
        let requests_kib = projection.head().min(2 * REMEMBERED_REQUESTS as u64) / 48;
        let games = if projection.redactions.hide_nothing() { 1 } else { 2 };
        let kib = 64 + games * projection.game.rows() as u64 + requests_kib + (self.lock.tail.bytes() >> 10) as u64;
        Some(Usage { last_used: self.last_used.load(Ordering::Relaxed), kib })
    }

    pub(super) fn is_writing(&self) -> bool {
        self.lock.is_held()
    }

    /// Waits for the write under way, saves the campaign's snapshot, and takes it out of memory.
    pub(super) async fn unload(&self) {
        self.queue.close();
        self.lock.unload().await;
        *self.memos.write() = Arc::default();
        self.veils.forget();
    }
}
