//! Each token's share of the server: its rate of calls, and its open streams.

use std::{collections::HashMap, sync::Arc, time::Instant};

use parking_lot::Mutex;

use crate::{
    error::Result,
    limits::{CALL_BURST, CALLS_PER_SECOND, STREAMS_PER_TOKEN},
    metrics::METRICS,
    require,
};

#[derive(Default)]
pub struct Quotas(Mutex<HashMap<String, Quota>>);

struct Quota {
    calls_left: f64,
    counted: Instant,
    /// Each open stream holds a clone.
    streams: Arc<()>,
}

pub struct StreamPermit {
    _counted: Arc<()>,
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        METRICS.streams.dec();
    }
}

impl Quotas {
    fn with<T>(&self, token: &str, then: impl FnOnce(&mut Quota) -> T) -> T {
        let mut quotas = self.0.lock();
        match quotas.get_mut(token) {
            Some(quota) => then(quota),
            None => {
                let fresh = Quota { calls_left: CALL_BURST.into(), counted: Instant::now(), streams: Arc::new(()) };
                then(quotas.entry(token.to_owned()).or_insert(fresh))
            }
        }
    }

    pub fn spend_call(&self, token: &str) -> Result {
        self.spend_call_at(token, Instant::now())
    }

    fn spend_call_at(&self, token: &str, now: Instant) -> Result {
        self.with(token, |quota| {
            let earned = now.saturating_duration_since(quota.counted).as_secs_f64() * f64::from(CALLS_PER_SECOND);
            quota.calls_left = (quota.calls_left + earned).min(CALL_BURST.into());
            quota.counted = now;
            require!(
                quota.calls_left >= 1.0,
                RateLimited,
                "this token may make {CALLS_PER_SECOND} calls a second; slow down, then retry"
            );
            quota.calls_left -= 1.0;
            Ok(())
        })
    }

    pub fn open_stream(&self, token: &str) -> Result<StreamPermit> {
        self.with(token, |quota| {
            let is_full = Arc::strong_count(&quota.streams) > STREAMS_PER_TOKEN;
            require!(!is_full, TooManyStreams, "this token has {STREAMS_PER_TOKEN} streams open; close one first");
            METRICS.streams.inc();
            Ok(StreamPermit { _counted: quota.streams.clone() })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_token_gets_its_burst_and_then_its_rate_and_takes_nothing_from_another() {
        let quotas = Quotas::default();
        let start = Instant::now();
        let accepted =
            |token, at| (0..2 * CALL_BURST).filter(|_| quotas.spend_call_at(token, at).is_ok()).count() as u32;
        assert_eq!(accepted("a", start), CALL_BURST);
        assert_eq!(accepted("a", start + Duration::from_secs(1)), CALLS_PER_SECOND);
        assert_eq!(accepted("b", start), CALL_BURST);
    }

    #[test]
    fn closing_a_stream_makes_room_for_another() {
        let quotas = Quotas::default();
        let mut open: Vec<_> = (0..STREAMS_PER_TOKEN).map(|_| quotas.open_stream("a").unwrap()).collect();
        assert!(quotas.open_stream("a").is_err());
        open.pop();
        assert!(quotas.open_stream("a").is_ok());
    }
}
