//! One statement for all the calls that wait together. Planning and committing it costs far more than each of its rows.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::link::{DEADLINE, Link, too_slow};
use crate::error::Result;

const MOST_CALLS: usize = 256;

/// What a statement found, and which of its questions was this caller's.
type Reply<A> = Result<(Arc<A>, usize)>;

/// One such statement runs at a time, so whoever comes meanwhile is in the next. It begins after they asked.
pub struct Together<Q, A>(mpsc::UnboundedSender<(Q, oneshot::Sender<Reply<A>>)>);

impl<Q: Send + 'static, A: Send + Sync + 'static> Together<Q, A> {
    pub fn start<F: Future<Output = Result<A>> + Send + 'static>(link: &Link, run: fn(Link, Vec<Q>) -> F) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Q, oneshot::Sender<_>)>();
        let link = link.clone();
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while receiver.recv_many(&mut waiting, MOST_CALLS).await > 0 {
                let still_wanted = waiting.drain(..).filter(|(_, reply)| !reply.is_closed());
                let (questions, replies): (Vec<_>, Vec<_>) = still_wanted.unzip();
                if replies.is_empty() {
                    continue;
                }
                let found = run(link.clone(), questions).await.map(Arc::new);
                for (place, reply) in replies.into_iter().enumerate() {
                    let _caller_left = reply.send(found.clone().map(|found| (found, place)));
                }
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, question: Q) -> Reply<A> {
        let (reply, answer) = oneshot::channel();
        let _the_reply_tells = self.0.send((question, reply));
        let answer = tokio::time::timeout(DEADLINE, answer).await.ok().and_then(Result::ok);
        answer.unwrap_or_else(|| Err(too_slow()))
    }
}
