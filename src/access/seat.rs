//! What one call holds of its token's share, from its first byte until its answer has been read.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{quota::Hold, share::Share};
use crate::{error::Result, limits::OPEN_CALLS_PER_TOKEN, refusal};

/// A request or an answer of up to this size is paid for by its seat alone.
const FREE_BYTES: usize = 8 << 10;
/// Up to this size it counts only against its token and its campaign, so that other campaigns can't crowd it out.
const SMALL_BYTES: usize = 128 << 10;
/// How long after its start a read still waits for its caller to take earlier answers.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Seat {
    /// The token's own.
    pub(super) share: Arc<Share>,
    arrived: Instant,
    _open: Hold,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    request_bytes: usize,
    request: Vec<Hold>,
    /// The turn that made its answer. It lasts until the answer is counted, so that few wait uncounted.
    turn: Option<Hold>,
    /// The share that its answer counts against, if that is not the token's own.
    answered_from: Option<Arc<Share>>,
    answer: Option<Hold>,
}

/// Bytes on their way to a caller.
struct Unsent {
    bytes: Bytes,
    _seat: Arc<Seat>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Seat {
    pub(super) fn take(share: Arc<Share>) -> Result<Arc<Self>> {
        let open = share.open_calls.try_take(1).ok_or_else(|| {
            refusal!(
                TooManyCalls,
                "this token has {OPEN_CALLS_PER_TOKEN} calls open, or its campaign too many; wait for answers, then retry"
            )
        })?;
        Ok(Arc::new(Self { share, arrived: Instant::now(), _open: open, held: Mutex::default() }))
    }

    /// Counts more of the request, by the memory that it may take once it is decoded.
    ///
    /// It refuses at once. A request that waited unread would block the others on its HTTP/2 connection.
    pub fn hold_request(&self, bytes: usize, is_file: bool) -> Result {
        // Two bytes can be a row of a list. A file is only copied.
        let bytes = bytes.saturating_mul(if is_file { 2 } else { 16 });
        let mut held = self.held.lock();
        held.request_bytes = held.request_bytes.saturating_add(bytes);
        let hold = match held.request_bytes {
            ..=FREE_BYTES => return Ok(()),
            all if all <= SMALL_BYTES => self.share.requests.within_campaign().try_take(bytes),
            _ => self.share.requests.try_take(bytes),
        };
        let crowded = || refusal!(TooManyCalls, "too many large requests are under way; wait for them, then retry");
        held.request.push(hold.ok_or_else(crowded)?);
        Ok(())
    }

    /// The turn lasts until it is dropped.
    pub async fn turn_at_a_page(&self) -> impl Send + use<> {
        self.share.pages.take(1).await
    }

    pub(super) fn keep_turn(&self, turn: Hold, share: &Arc<Share>) {
        let mut held = self.held.lock();
        held.turn = Some(turn);
        held.answered_from = Some(share.clone());
    }

    /// Gives up the turn of the last read, for a call that goes on to wait for something else.
    pub fn end_turn(&self) {
        self.held.lock().turn = None;
    }

    /// Counts an answer, or a stream's latest part, as unread. It waits until the caller has read enough of the others.
    pub async fn hold_answer(&self, bytes: usize) {
        let (mut turn, share) = {
            let mut held = self.held.lock();
            held.answer = None;
            (held.turn.take(), held.answered_from.take())
        };
        let unread = &share.as_ref().unwrap_or(&self.share).unread;
        // Whoever has left too much unread waits with the turn, and so can make no more answers.
        match &mut turn {
            Some(turn) if unread.has_own(bytes) => turn.let_other_campaigns_pass(),
            Some(turn) => turn.let_other_tokens_pass(),
            None => {}
        }
        let hold = match bytes {
            ..=FREE_BYTES => return,
            all if all <= SMALL_BYTES => unread.within_campaign().take(bytes).await,
            _ => unread.take(bytes).await,
        };
        self.held.lock().answer = Some(hold);
    }

    /// As [`Self::hold_answer`], for an answer that changed nothing and so can be refused.
    pub async fn hold_answer_or_refuse(&self, bytes: usize) -> Result {
        tokio::time::timeout_at(self.arrived + PATIENCE, self.hold_answer(bytes))
            .await
            .map_err(|_| refusal!(TooManyCalls, "too many answers wait to be read; read them, then retry"))
    }

    /// The same bytes, which keep the seat until the connection has sent them or closed.
    pub fn until_sent(self: &Arc<Self>, bytes: Bytes) -> Bytes {
        Bytes::from_owner(Unsent { bytes, _seat: self.clone() })
    }
}
