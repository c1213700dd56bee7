//! After a revocation every open stream checks its token. Those that share a token share one look at the store.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::pb::Credential;

type LookedUp = Arc<OnceCell<Option<Credential>>>;

/// What was looked up since the revocation with this count.
#[derive(Default)]
pub struct Rechecks(Mutex<(u64, HashMap<String, LookedUp>)>);

impl Rechecks {
    pub fn of(&self, id: &str, revocations: u64) -> LookedUp {
        let (known, by_id) = &mut *self.0.lock();
        if *known < revocations {
            *known = revocations;
            by_id.clear();
        }
        by_id.entry(id.to_owned()).or_default().clone()
    }
}
