//! The latest durable state of one campaign, which the writer publishes and any number of readers take.

use std::sync::Arc;

use tokio::sync::watch;

use super::{Projection, Requests, Snapshots, load::catch_up};
use crate::{
    error::{Result, blocking},
    ledger::history::History,
    store::Tip,
};

pub struct Published {
    /// `None` while the campaign is not in memory.
    projection: watch::Sender<Option<Arc<Projection>>>,
    head: watch::Sender<u64>,
    /// Where the log ended when the campaign last left memory.
    last_tip: parking_lot::Mutex<Tip>,
    /// Readers hold it while they take in what other nodes wrote, so that one does it for all. No writer does.
    catching_up: tokio::sync::Mutex<()>,
}

impl Published {
    pub fn new(head: u64) -> Self {
        Self {
            projection: watch::Sender::new(None),
            head: watch::Sender::new(head),
            last_tip: Default::default(),
            catching_up: Default::default(),
        }
    }

    pub fn latest(&self) -> Option<Arc<Projection>> {
        self.projection.borrow().clone()
    }

    /// Waits until the campaign is in memory.
    pub async fn once_loaded(&self) -> Option<Arc<Projection>> {
        self.projection.subscribe().wait_for(Option::is_some).await.ok()?.clone()
    }

    /// The state comes first, so that a watcher who is woken finds the events.
    pub fn publish(&self, projection: &Arc<Projection>) {
        let mut newer = Some(projection.clone());
        self.projection.send_if_modified(|known| {
            let was_unloaded = known.is_none();
            if known.as_ref().is_none_or(|known| known.head() < projection.head()) {
                // The old state is dropped after the lock is let go.
                std::mem::swap(known, &mut newer);
            }
            was_unloaded
        });
        self.announce(projection.head());
    }

    /// The next read loads the campaign from the log.
    pub fn withdraw(&self) {
        let mut last_tip = self.last_tip.lock();
        if let Some(last) = self.projection.send_replace(None) {
            *last_tip = last.tip();
        }
    }

    /// The end of all that this node has read or written.
    pub fn tip(&self) -> Tip {
        let last_tip = self.last_tip.lock();
        self.latest().map_or_else(|| last_tip.clone(), |latest| latest.tip())
    }

    /// The last event that this node has heard of. It may not have read it yet.
    pub fn head(&self) -> u64 {
        *self.head.borrow()
    }

    pub fn wake_watchers(&self) {
        self.head.send_modify(|_| ());
    }

    pub fn announce(&self, head: u64) {
        self.head.send_if_modified(|known| std::mem::replace(known, head.max(*known)) < head);
    }

    pub fn watch_head(&self) -> watch::Receiver<u64> {
        self.head.subscribe()
    }

    pub fn is_watched(&self) -> bool {
        self.head.receiver_count() > 0
    }

    /// A state with all that this node has heard of, where `known` may lack what other nodes have written.
    pub async fn caught_up(
        &self,
        known: Arc<Projection>,
        history: &History,
        snapshots: &Snapshots,
    ) -> Result<Arc<Projection>> {
        let head = self.head();
        if known.head() >= head {
            return Ok(known);
        }
        let _my_turn = self.catching_up.lock().await;
        let known = self.latest().unwrap_or(known);
        if known.head() >= head {
            return Ok(known);
        }
        let history = history.clone();
        let snapshots = snapshots.clone();
        let projection = blocking(move || {
            let mut projection = Projection::clone(&known);
            catch_up(&mut projection, &mut Requests::default(), &history, &snapshots, head)?;
            Ok(Arc::new(projection))
        });
        let projection = projection.await?;
        // A campaign that has left memory meanwhile stays out.
        if self.latest().is_some() {
            self.publish(&projection);
        }
        Ok(projection)
    }
}
