//! The submissions that wait for one campaign's writer. Those that wait together are written together.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{Decided, Submission, WriterLock};
use crate::{error::Result, refusal, waves::in_waves};

/// The most submissions of one campaign in one write.
const BATCH: usize = 128;

struct Waiting {
    submission: Box<Submission>,
    reply: oneshot::Sender<Reply>,
    arrived: Instant,
}

/// The submission comes back with its answer, which a repeated request needs.
pub struct Reply {
    pub submission: Box<Submission>,
    pub decided: Result<Decided>,
}

/// It has a task of its own while the campaign is in memory, so a command goes on even if its caller leaves.
#[derive(Default)]
pub struct Queue(Mutex<Option<mpsc::UnboundedSender<Waiting>>>);

impl Queue {
    pub async fn submit(&self, lock: &Arc<WriterLock>, submission: Box<Submission>) -> Result<Reply> {
        let (reply, answer) = oneshot::channel();
        self.send(lock, Waiting { submission, reply, arrived: Instant::now() });
        answer.await.map_err(|_| refusal!(Internal, "the server failed on this request; its log says more"))
    }

    fn send(&self, lock: &Arc<WriterLock>, waiting: Waiting) {
        let mut queue = self.0.lock();
        // If the last task panicked, its callers got an error, and this one starts anew.
        queue.take_if(|sender| sender.is_closed());
        let sender = queue.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            tokio::spawn(in_waves(Box::pin(drive(lock.clone(), receiver))));
            sender
        });
        let _the_reply_tells = sender.send(waiting);
    }

    /// Lets the task end once it has answered those who wait.
    pub fn close(&self) {
        self.0.lock().take();
    }
}

async fn drive(lock: Arc<WriterLock>, mut receiver: mpsc::UnboundedReceiver<Waiting>) {
    let mut batch = Vec::new();
    let mut submissions = Vec::new();
    let mut replies = Vec::new();
    while receiver.recv_many(&mut batch, BATCH).await > 0 {
        let arrived = batch[batch.len() - 1].arrived;
        for Waiting { submission, reply, .. } in batch.drain(..) {
            submissions.push(submission);
            replies.push(reply);
        }
        let answers = lock.decide_batch(arrived, &submissions).await;
        let answers = answers.unwrap_or_else(|error| submissions.iter().map(|_| Err(error.clone())).collect());
        for ((submission, reply), decided) in submissions.drain(..).zip(replies.drain(..)).zip(answers) {
            let _caller_left = reply.send(Reply { submission, decided });
        }
    }
}
