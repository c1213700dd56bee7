//! Whether a caller's token and session are still good. Nothing is looked up unless something has been revoked.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{Seat, secret::ADMIN};
use crate::{
    error::{Error, Result},
    ledger::Leave,
    pb::{self, Credential, Timestamp},
    refusal,
    store::{CREDENTIAL_FORMAT, Store, check_format_up_to},
};

/// A timer can't be set for any length.
const LONGEST_SLEEP: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub fn invalid() -> Error {
    refusal!(
        InvalidToken,
        "the token is missing, unknown, expired or revoked; send a valid one as `Authorization: Bearer TOKEN`"
    )
}

/// Zero once the time has passed.
fn time_until(time: Timestamp) -> Duration {
    let since_1970 = |time: Timestamp| Duration::new(time.seconds.max(0) as u64, time.nanos.max(0) as u32);
    since_1970(time).saturating_sub(since_1970(pb::now()))
}

pub fn has_passed(time: Timestamp) -> bool {
    time_until(time).is_zero()
}

pub fn has_ended(credential: &Credential) -> bool {
    credential.is_revoked() || credential.token.as_ref().and_then(|token| token.expire_time).is_some_and(has_passed)
}

pub fn usable(credential: Option<Credential>) -> Result<Credential> {
    let credential = credential.ok_or_else(invalid)?;
    check_format_up_to(CREDENTIAL_FORMAT, "a token", credential.format)?;
    if has_ended(&credential) { Err(invalid()) } else { Ok(credential) }
}

/// Whoever waits for it drives it on, so a stream that nobody polls holds up no other.
type LookUp = Shared<BoxFuture<'static, Result<Option<Credential>>>>;

/// After a revocation every open call checks its token. Those that share a token share one look at the store.
pub struct Rechecks {
    store: Arc<Store>,
    /// What was looked up since the revocation with this count.
    latest: Mutex<(u64, HashMap<String, LookUp>)>,
}

impl Rechecks {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, latest: Mutex::default() }
    }

    fn look_up(&self, id: &str, revocations: u64) -> LookUp {
        let (known, by_id) = &mut *self.latest.lock();
        if *known < revocations {
            *known = revocations;
            by_id.clear();
        }
        if let Some(earlier) = by_id.get(id).filter(|earlier| !earlier.peek().is_some_and(Result::is_err)) {
            return earlier.clone();
        }
        let (store, own_id) = (self.store.clone(), id.to_owned());
        let look_up = async move { store.credential(&own_id).await }.boxed().shared();
        by_id.insert(id.to_owned(), look_up.clone());
        look_up
    }
}

/// One call's hold on its token.
pub struct Validity {
    pub(super) token: Arc<pb::Token>,
    pub(super) session: Option<Arc<str>>,
    pub(super) rechecks: Arc<Rechecks>,
    /// While any node has a receiver, it asks a shared store for the revocations of the others.
    pub(super) revocations: watch::Receiver<u64>,
    /// The count of revocations from before the token was last found good.
    pub(super) checked: AtomicU64,
    /// A command keeps its seat until it is decided, even if its caller leaves.
    pub(super) _seat: Arc<Seat>,
}

impl Validity {
    /// Refuses a caller whose token or session has ended since they called.
    pub async fn check(&self) -> Result {
        match self.doubt() {
            Some(looked_up) => looked_up.await,
            None => Ok(()),
        }
    }

    /// Resolves once the token or the session has ended.
    pub async fn ending(&self) -> Error {
        let mut revocations = self.revocations.clone();
        loop {
            revocations.mark_unchanged();
            if let Err(error) = self.check().await {
                return error;
            }
            let wait = self.token.expire_time.map_or(LONGEST_SLEEP, time_until).min(LONGEST_SLEEP);
            if let Ok(Err(_closed)) = tokio::time::timeout(wait, revocations.changed()).await {
                return invalid();
            }
        }
    }

    async fn look_up(&self, revocations: u64) -> Result {
        if self.token.expire_time.is_some_and(has_passed) {
            return Err(invalid());
        }
        let token = Some(&*self.token.token_id).filter(|id| *id != ADMIN);
        for id in token.into_iter().chain(self.session.as_deref()) {
            usable(self.rechecks.look_up(id, revocations).await?)?;
        }
        self.checked.fetch_max(revocations, Ordering::Relaxed);
        Ok(())
    }
}

impl Leave for Validity {
    fn doubt(&self) -> Option<BoxFuture<'_, Result>> {
        let revocations = *self.revocations.borrow();
        let is_sure =
            revocations == self.checked.load(Ordering::Relaxed) && !self.token.expire_time.is_some_and(has_passed);
        (!is_sure).then(|| self.look_up(revocations).boxed())
    }
}
