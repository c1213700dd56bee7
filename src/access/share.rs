//! Each token's share of the server: of its threads, its memory and its time.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::quota::{Allowance, Quota};
use crate::limits::{CALLS, OPEN_CALLS_PER_TOKEN, SIGN_INS, STREAMS_PER_TOKEN};

const MIB: usize = 1 << 20;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(2, usize::from)
}

fn quick_turns() -> usize {
    (2 * cores()).clamp(6, 24)
}

/// Whole-log work has half as many turns as there are cores. A long replay takes a second core for its hashes.
fn slow_turns() -> usize {
    (cores() / 2).clamp(1, 4)
}

/// Enough that every turn has a thread, with some left for the writers and the store.
///
/// Each thread has a heap of its own, so there are no more than that.
pub fn blocking_threads() -> usize {
    quick_turns() + slow_turns() + 6
}

pub struct Share {
    pub calls: Allowance,
    pub sign_ins: Allowance,
    pub open_calls: Quota,
    pub streams: Quota,
    /// The bytes that its requests may take once they are decoded.
    pub requests: Quota,
    /// The bytes of answers that it has yet to read.
    pub unread: Quota,
    /// Turns at a read that touches little of the log.
    pub quick: Quota,
    /// Turns at work on much of a log, or on a file.
    pub slow: Quota,
    /// Turns at a command whose answer may be large.
    pub heavy: Quota,
    /// Turns at drawing a page of the console.
    pub pages: Quota,
    pub inviting: tokio::sync::Mutex<()>,
}

pub struct Shares {
    by_token: Mutex<HashMap<String, Arc<Share>>>,
    requests: Arc<Semaphore>,
    unread: Arc<Semaphore>,
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
}

impl Default for Shares {
    fn default() -> Self {
        let [requests, unread, quick, slow] =
            [256 * MIB, 160 * MIB, quick_turns(), slow_turns()].map(|all| Arc::new(Semaphore::new(all)));
        Self { by_token: Mutex::default(), requests, unread, quick, slow }
    }
}

impl Shares {
    pub fn of(&self, token: &str) -> Arc<Share> {
        let mut shares = self.by_token.lock();
        if let Some(share) = shares.get(token) {
            return share.clone();
        }
        let share = Share {
            calls: Allowance::new(CALLS),
            sign_ins: Allowance::new(SIGN_INS),
            open_calls: Quota::new(OPEN_CALLS_PER_TOKEN, None),
            streams: Quota::new(STREAMS_PER_TOKEN, None),
            requests: Quota::new(96 * MIB, Some(&self.requests)),
            unread: Quota::new(32 * MIB, Some(&self.unread)),
            quick: Quota::new(cores().max(4) / 2, Some(&self.quick)),
            slow: Quota::new(1, Some(&self.slow)),
            heavy: Quota::new(4, None),
            pages: Quota::new(4, None),
            inviting: Default::default(),
        };
        shares.entry(token.to_owned()).or_insert(Arc::new(share)).clone()
    }

    /// Forgets the tokens that have no call open.
    pub fn forget_idle(&self) {
        self.by_token.lock().retain(|_, share| Arc::strong_count(share) > 1);
    }
}
