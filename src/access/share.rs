//! Each token's and each campaign's share of the server: of its threads, its memory and its time.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::quota::{Allowance, Quota};
use crate::limits::{CALLS, OPEN_CALLS_PER_TOKEN, SIGN_INS, STREAMS_PER_TOKEN};

const MIB: usize = 1 << 20;
/// A GM can make many tokens, so together they get only about this many times what one does.
const TOKENS_WORTH: usize = 4;
const HEAVY_TURNS: usize = 4;
const PAGE_TURNS: usize = 4;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(2, usize::from)
}

fn quick_turns() -> usize {
    (2 * cores()).clamp(6, 24)
}

fn quick_turns_of_token() -> usize {
    cores().max(4) / 2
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
    /// It is remembered for as long as one of its tokens is.
    _campaign: Option<Arc<CampaignShare>>,
}

/// What the tokens of one campaign have between them, of each thing in a [`Share`].
struct CampaignShare {
    open_calls: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    unread: Arc<Semaphore>,
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    pages: Arc<Semaphore>,
}

fn pool(size: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(size))
}

impl Default for CampaignShare {
    fn default() -> Self {
        Self {
            open_calls: pool(TOKENS_WORTH * OPEN_CALLS_PER_TOKEN),
            // These three leave part of the server's to the other campaigns.
            requests: pool(160 * MIB),
            unread: pool(112 * MIB),
            slow: pool(2),
            quick: pool(TOKENS_WORTH * quick_turns_of_token()),
            heavy: pool(TOKENS_WORTH * HEAVY_TURNS),
            pages: pool(TOKENS_WORTH * PAGE_TURNS),
        }
    }
}

pub struct Shares {
    by_token: Mutex<HashMap<String, Arc<Share>>>,
    by_campaign: Mutex<HashMap<String, Arc<CampaignShare>>>,
    requests: Arc<Semaphore>,
    unread: Arc<Semaphore>,
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
}

impl Default for Shares {
    fn default() -> Self {
        Self {
            by_token: Mutex::default(),
            by_campaign: Mutex::default(),
            requests: pool(256 * MIB),
            unread: pool(160 * MIB),
            quick: pool(quick_turns()),
            slow: pool(slow_turns()),
        }
    }
}

impl Shares {
    /// `campaign` is empty for the admin's token, which no campaign's tokens can crowd out.
    pub fn of(&self, token: &str, campaign: &str) -> Arc<Share> {
        let mut shares = self.by_token.lock();
        if let Some(share) = shares.get(token) {
            return share.clone();
        }
        let campaign =
            (!campaign.is_empty()).then(|| self.by_campaign.lock().entry(campaign.into()).or_default().clone());
        let part = |pool: fn(&CampaignShare) -> &Arc<Semaphore>| campaign.as_deref().map(pool);
        let share = Share {
            calls: Allowance::new(CALLS),
            sign_ins: Allowance::new(SIGN_INS),
            open_calls: Quota::new(OPEN_CALLS_PER_TOKEN, part(|all| &all.open_calls), None),
            streams: Quota::new(STREAMS_PER_TOKEN, None, None),
            requests: Quota::new(96 * MIB, part(|all| &all.requests), Some(&self.requests)),
            unread: Quota::new(32 * MIB, part(|all| &all.unread), Some(&self.unread)),
            quick: Quota::new(quick_turns_of_token(), part(|all| &all.quick), Some(&self.quick)),
            slow: Quota::new(1, part(|all| &all.slow), Some(&self.slow)),
            heavy: Quota::new(HEAVY_TURNS, part(|all| &all.heavy), None),
            pages: Quota::new(PAGE_TURNS, part(|all| &all.pages), None),
            inviting: Default::default(),
            _campaign: campaign,
        };
        shares.entry(token.to_owned()).or_insert(Arc::new(share)).clone()
    }

    /// Forgets the tokens that have no call open.
    pub fn forget_idle(&self) {
        self.by_token.lock().retain(|_, share| Arc::strong_count(share) > 1);
        self.by_campaign.lock().retain(|_, share| Arc::strong_count(share) > 1);
    }
}
