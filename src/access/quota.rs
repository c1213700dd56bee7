//! The two kinds of limit on callers: an amount that they hold for a time, and a rate.

use std::{sync::Arc, time::Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits::Rate;

/// One token's part of something of which its campaign, and perhaps the whole server, also has only so much.
///
/// A caller waits for each in that order, so a token or a campaign has few places in the next queue however much it asks.
#[derive(Clone)]
pub struct Quota {
    own: Arc<Semaphore>,
    campaign: Option<Arc<Semaphore>>,
    server: Option<Arc<Semaphore>>,
}

/// It is given back when this is dropped.
pub struct Hold {
    _own: Option<OwnedSemaphorePermit>,
    campaign: Option<OwnedSemaphorePermit>,
    server: Option<OwnedSemaphorePermit>,
}

impl Quota {
    pub fn new(own: usize, campaign: Option<&Arc<Semaphore>>, server: Option<&Arc<Semaphore>>) -> Self {
        Self { own: Arc::new(Semaphore::new(own)), campaign: campaign.cloned(), server: server.cloned() }
    }

    /// Without the server's limit, for amounts so small that no other campaign's greed should hold them up.
    pub fn within_campaign(&self) -> Self {
        Self { server: None, ..self.clone() }
    }

    pub fn has_own(&self, amount: usize) -> bool {
        self.own.available_permits() >= amount
    }

    pub fn try_take(&self, amount: usize) -> Option<Hold> {
        let amount = u32::try_from(amount).ok()?;
        let take = |from: Option<&Arc<Semaphore>>| {
            from.map(|from| from.clone().try_acquire_many_owned(amount)).transpose().ok()
        };
        Some(Hold {
            _own: take(Some(&self.own))?,
            campaign: take(self.campaign.as_ref())?,
            server: take(self.server.as_ref())?,
        })
    }

    /// The amount must be within the token's part.
    pub async fn take(&self, amount: usize) -> Hold {
        let take = async |from: Option<Arc<Semaphore>>| from?.acquire_many_owned(amount as u32).await.ok();
        Hold {
            _own: take(Some(self.own.clone())).await,
            campaign: take(self.campaign.clone()).await,
            server: take(self.server.clone()).await,
        }
    }
}

impl Hold {
    pub fn let_other_campaigns_pass(&mut self) {
        self.server = None;
    }

    /// Keeps only the token's own part.
    pub fn let_other_tokens_pass(&mut self) {
        self.server = None;
        self.campaign = None;
    }
}

/// A token bucket.
pub struct Allowance {
    rate: Rate,
    left: Mutex<(f64, Instant)>,
}

impl Allowance {
    pub fn new(rate: Rate) -> Self {
        Self { rate, left: Mutex::new((rate.burst.into(), Instant::now())) }
    }

    /// False if there is nothing left.
    pub fn spend(&self) -> bool {
        self.spend_at(Instant::now())
    }

    pub fn is_spent(&self) -> bool {
        *self.left_at(Instant::now()) < 1.0
    }

    fn spend_at(&self, now: Instant) -> bool {
        let mut left = self.left_at(now);
        let has_some = *left >= 1.0;
        *left -= f64::from(has_some);
        has_some
    }

    fn left_at(&self, now: Instant) -> MappedMutexGuard<'_, f64> {
        MutexGuard::map(self.left.lock(), |(left, counted)| {
            let earned = now.saturating_duration_since(*counted).as_secs_f64() * f64::from(self.rate.per_second);
            *left = (*left + earned).min(self.rate.burst.into());
            *counted = now;
            left
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_allowance_gives_its_burst_and_then_its_rate() {
        let allowance = Allowance::new(Rate { per_second: 3, burst: 10 });
        let start = Instant::now();
        let spent = |at| (0..100).filter(|_| allowance.spend_at(at)).count();
        assert_eq!([0, 1, 3, 60].map(|seconds| spent(start + Duration::from_secs(seconds))), [10, 3, 6, 10]);
    }

    #[test]
    fn a_token_is_held_to_its_part_to_its_campaigns_and_to_the_servers() {
        let [server, near, far] = [4, 3, 3].map(|all| Arc::new(Semaphore::new(all)));
        let [first, neighbour, stranger] =
            [&near, &near, &far].map(|campaign| Quota::new(2, Some(campaign), Some(&server)));
        let held = first.try_take(2);
        assert!(held.is_some() && first.try_take(1).is_none());
        assert!(neighbour.try_take(2).is_none() && stranger.try_take(2).is_some());
        let _also_held = neighbour.try_take(1).unwrap();
        assert!(stranger.try_take(2).is_none() && stranger.within_campaign().try_take(2).is_some());
        drop(held);
        assert!(stranger.try_take(2).is_some());
    }
}
