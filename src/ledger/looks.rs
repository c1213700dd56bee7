//! One question to the database for all the calls that wait for it together.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Result;

#[derive(Default)]
pub struct Looks {
    begun: AtomicU64,
    /// The number of the last look that ended, and what it found.
    last: tokio::sync::Mutex<Option<(u64, Result<bool>)>>,
}

impl Looks {
    /// Gives the answer of a look that began after this call did: another caller's if there is one, and else its own.
    pub async fn share(&self, look: impl Future<Output = Result<bool>>) -> Result<bool> {
        let begun_before = self.begun.load(Ordering::SeqCst);
        let mut last = self.last.lock().await;
        if let Some((_, found)) = last.as_ref().filter(|(number, _)| *number > begun_before) {
            return found.clone();
        }
        let number = self.begun.fetch_add(1, Ordering::SeqCst) + 1;
        last.insert((number, look.await)).1.clone()
    }
}
