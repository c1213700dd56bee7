//! One campaign on this node: its queue of orders, and the desk that decides them one after another.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, oneshot, watch};

use super::{
    desk::Desk,
    history::History,
    order::{Decided, Order},
    reader::Reader,
};
use crate::{
    error::{Error, Result, blocking},
    log::{Listing, Store},
    metrics::METRICS,
    pb::{self, ExecuteResponse},
    refusal,
    waves::in_waves,
};

/// The most orders of one campaign in one write.
const BATCH: usize = 128;
/// How often a node that keeps losing the race to append decides again.
const RACES: u32 = 100;

pub struct Campaign {
    pub listing: Listing,
    store: Arc<Store>,
    history: History,
    /// Held from deciding until the write is durable, so nobody sees a commit before that.
    /// It is empty when the campaign is not in memory, and after a failed write.
    desk: tokio::sync::Mutex<Option<Box<Desk>>>,
    queue: Mutex<Option<mpsc::UnboundedSender<Waiting>>>,
    /// Told whenever the campaign is read into memory.
    loaded: Arc<Notify>,
    head: watch::Sender<u64>,
    /// In Unix seconds; 0 when it is not in memory.
    last_used: AtomicU64,
    /// As of its last use.
    weight: AtomicU64,
}

/// The order comes back with its answer, which a repeated request needs.
type Waiting = (Box<Order>, oneshot::Sender<(Box<Order>, Result<Decided>)>);

fn interrupted() -> Error {
    refusal!(Internal, "the server failed on this request; its log says more")
}

fn crowded() -> Error {
    refusal!(StoreUnavailable, "other nodes keep writing to this campaign first; retry with the same requestId")
}

impl Campaign {
    pub(super) fn new(listing: Listing, store: Arc<Store>, history: History, loaded: Arc<Notify>) -> Self {
        let head = watch::Sender::new(listing.campaign.sequence);
        let (desk, queue, last_used, weight) = Default::default();
        Self { listing, store, history, desk, queue, loaded, head, last_used, weight }
    }

    /// Changes when there is more of the log to read. On a shared store it may lag a little.
    pub fn watch_head(&self) -> watch::Receiver<u64> {
        self.head.subscribe()
    }

    pub(super) fn is_watched(&self) -> bool {
        self.head.receiver_count() > 0
    }

    pub(super) fn announce(&self, head: u64) {
        self.head.send_if_modified(|known| std::mem::replace(known, head.max(*known)) < head);
    }

    pub(super) fn stored_history(&self) -> History {
        self.history.without_cache()
    }

    /// The stored log and its head, without reading the campaign into memory.
    pub async fn history(&self) -> Result<(History, u64)> {
        Ok((self.stored_history(), self.store.head(self.listing.number).await?))
    }

    /// The campaign as of its durable head.
    pub async fn reader(self: &Arc<Self>) -> Result<Reader> {
        let mut slot = self.desk.lock().await;
        // If the caller leaves while the desk is out, the next one loads it again.
        let desk = self.take_desk(&mut slot).await?;
        let reader = Reader { book: desk.book.clone(), history: self.history.clone() };
        *slot = Some(desk);
        Ok(reader)
    }

    /// Takes the desk out of its slot, up to date. Whoever fails to put it back sends memory back to the log.
    async fn take_desk(&self, slot: &mut Option<Box<Desk>>) -> Result<Box<Desk>> {
        self.last_used.store(pb::now().seconds as u64, Ordering::Relaxed);
        if !self.store.is_shared()
            && let Some(desk) = slot.take()
        {
            self.weight.store(desk.weight(), Ordering::Relaxed);
            return Ok(desk);
        }
        let (head, history) = (self.store.head(self.listing.number).await?, self.history.clone());
        let desk = match slot.take() {
            Some(desk) if desk.book.head() == head => desk,
            Some(mut desk) if desk.book.head() < head => blocking(move || desk.catch_up(head).map(|()| desk)).await?,
            Some(desk) => {
                let known = slot.insert(desk).book.head();
                return Err(refusal!(
                    StoreDamaged,
                    "the database has {head} events of this campaign, and {known} were acknowledged"
                ));
            }
            None => {
                let desk = blocking(move || Desk::load(history, head).map(Box::new)).await?;
                self.loaded.notify_one();
                desk
            }
        };
        self.weight.store(desk.weight(), Ordering::Relaxed);
        self.announce(head);
        Ok(desk)
    }

    /// Makes what the desk has staged durable. False if another node appended first.
    async fn write(&self, desk: &mut Desk, after: u64) -> Result<bool> {
        let runs = desk.take_staged();
        if runs.is_empty() {
            return Ok(true);
        }
        if !self.store.append(self.listing.number, after, runs).await? {
            return Ok(false);
        }
        desk.confirm();
        METRICS.events.inc_by(desk.book.head() - after);
        self.announce(desk.book.head());
        desk.snapshot().map(tokio::task::spawn_blocking);
        Ok(true)
    }

    /// Runs one command, and answers once it is durable. It goes on even if the caller leaves.
    pub async fn execute(self: &Arc<Self>, order: Box<Order>) -> Result<ExecuteResponse> {
        let (order, decided) = if order.is_heavy() {
            let order = Arc::<Order>::from(order);
            let shared = order.clone();
            (order, self.transact(move |desk| desk.decide(&shared)).await?)
        } else {
            let (order, decided) = self.enqueue(order).await.map_err(|_| interrupted())?;
            match decided? {
                Decided::New(answer) => return Ok(answer),
                seen => (order.into(), seen),
            }
        };
        match decided {
            Decided::New(answer) => Ok(answer),
            Decided::Seen { opening, refusal } => {
                let history = self.history.clone();
                blocking(move || order.first_answer(&history, opening)?.ok_or(refusal)).await
            }
        }
    }

    fn enqueue(self: &Arc<Self>, order: Box<Order>) -> oneshot::Receiver<(Box<Order>, Result<Decided>)> {
        let ((reply, answer), mut queue) = (oneshot::channel(), self.queue.lock());
        // If the last task panicked, its callers got an error, and this one starts anew.
        queue.take_if(|orders| orders.is_closed());
        let orders = queue.get_or_insert_with(|| {
            let (orders, waiting) = mpsc::unbounded_channel();
            tokio::spawn(in_waves(self.clone().drive(waiting)));
            orders
        });
        let _the_answer_tells = orders.send((order, reply));
        answer
    }

    /// Empties the queue, until the campaign leaves memory.
    async fn drive(self: Arc<Self>, mut waiting: mpsc::UnboundedReceiver<Waiting>) {
        let mut orders = Vec::new();
        while waiting.recv_many(&mut orders, BATCH).await > 0 {
            let answers = self.decide_batch(&orders).await;
            let answers = answers.unwrap_or_else(|error| orders.iter().map(|_| Err(error.clone())).collect());
            for ((order, reply), answer) in orders.drain(..).zip(answers) {
                let _caller_left = reply.send((order, answer));
            }
        }
    }

    /// Decides a batch in order, and writes it as one. Even a refusal waits for that, as it may rest on the batch.
    async fn decide_batch(&self, orders: &[Waiting]) -> Result<Vec<Result<Decided>>> {
        let mut slot = self.desk.lock().await;
        for race in 0..RACES {
            let mut desk = self.take_desk(&mut slot).await?;
            let (after, before) = (desk.book.head(), self.store.is_shared().then(|| desk.book.clone()));
            let answers = orders.iter().map(|(order, _)| desk.decide(order)).collect();
            if self.write(&mut desk, after).await? {
                *slot = Some(desk);
                return Ok(answers);
            }
            if let Some(before) = before {
                desk.roll_back(before);
                *slot = Some(desk);
            }
            back_off(race).await;
        }
        Err(crowded())
    }

    /// Runs long work with the desk to itself, off the threads that serve calls. All that it stages is written, or none.
    ///
    /// `work` runs again if another node appends first. Nobody has seen the dice of the run that lost.
    pub async fn transact<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Fn(&mut Desk) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let (this, work) = (self.clone(), Arc::new(work));
        let task = tokio::spawn(async move {
            let mut slot = this.desk.lock().await;
            for race in 0..RACES {
                let (mut desk, work) = (this.take_desk(&mut slot).await?, work.clone());
                let before = desk.book.clone();
                let (result, mut desk) = blocking(move || Ok((work(&mut desk), desk))).await?;
                let is_written = result.is_ok() && this.write(&mut desk, before.head()).await?;
                if !is_written {
                    desk.roll_back(before);
                }
                *slot = Some(desk).filter(|_| is_written || result.is_err() || this.store.is_shared());
                if is_written || result.is_err() {
                    return result;
                }
                back_off(race).await;
            }
            Err(crowded())
        });
        task.await?
    }

    /// When it was last used, if it is in memory.
    pub(super) fn loaded_since(&self) -> Option<u64> {
        Some(self.last_used.load(Ordering::Relaxed)).filter(|time| *time > 0)
    }

    pub(super) fn weight(&self) -> u64 {
        self.weight.load(Ordering::Relaxed)
    }

    /// Saves the campaign's snapshot and takes it out of memory.
    pub(super) async fn unload(&self) {
        let mut slot = self.desk.lock().await;
        self.queue.lock().take();
        self.last_used.store(0, Ordering::Relaxed);
        if let Some(mut desk) = slot.take() {
            let _only_a_cache = tokio::task::spawn_blocking(move || desk.save_head()).await;
        }
    }
}

/// Random waits keep two nodes from losing to each other in step.
async fn back_off(race: u32) {
    if race > 1 {
        tokio::time::sleep(Duration::from_micros(rand::random_range(0..500 * u64::from(race)))).await;
    }
}
