//! The two kinds of limit on callers: an amount that they hold for a time, and a rate.

use std::{sync::Arc, time::Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits::Rate;

/// One token's part of something that the whole server also has only so much of.
///
/// A caller waits for their own part first, so one token has few places in the server's queue however much it asks.
#[derive(Clone)]
pub struct Quota {
    own: Arc<Semaphore>,
    server: Option<Arc<Semaphore>>,
}

/// It is given back when this is dropped.
pub struct Hold {
    _own: Option<OwnedSemaphorePermit>,
    server: Option<OwnedSemaphorePermit>,
}

impl Quota {
    pub fn new(own: usize, server: Option<&Arc<Semaphore>>) -> Self {
        Self { own: Arc::new(Semaphore::new(own)), server: server.cloned() }
    }

    /// The token's part alone, for amounts so small that no other token's greed should hold them up.
    pub fn own_part(&self) -> Self {
        Self { own: self.own.clone(), server: None }
    }

    pub fn try_take(&self, amount: usize) -> Option<Hold> {
        let take = |from: &Arc<Semaphore>| from.clone().try_acquire_many_owned(u32::try_from(amount).ok()?).ok();
        let own = take(&self.own)?;
        let server = match &self.server {
            Some(server) => Some(take(server)?),
            None => None,
        };
        Some(Hold { _own: Some(own), server })
    }

    /// The amount must be within the token's part.
    pub async fn take(&self, amount: usize) -> Hold {
        let own = self.own.clone().acquire_many_owned(amount as u32).await.ok();
        let server = match &self.server {
            Some(server) => server.clone().acquire_many_owned(amount as u32).await.ok(),
            None => None,
        };
        Hold { _own: own, server }
    }
}

impl Hold {
    /// Keeps only the token's own part.
    pub fn let_others_pass(&mut self) {
        self.server = None;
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
    fn a_token_is_held_to_its_part_and_all_of_them_to_the_servers() {
        let server = Arc::new(Semaphore::new(3));
        let [first, second] = [2, 2].map(|own| Quota::new(own, Some(&server)));
        let held = first.try_take(2);
        assert!(held.is_some() && first.try_take(1).is_none());
        assert!(second.try_take(2).is_none() && second.own_part().try_take(2).is_some());
        drop(held);
        assert!(second.try_take(2).is_some());
    }
}
