//! Stopping a long read from outside. All long work reads the log as it goes, so that is where it is stopped.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{error::Result, require};

#[derive(Clone)]
pub struct Leash {
    cut: CancellationToken,
    most_bytes: usize,
    read_bytes: Arc<AtomicUsize>,
}

impl Leash {
    pub fn new(most_bytes: usize) -> Self {
        Self { cut: CancellationToken::new(), most_bytes, read_bytes: Arc::default() }
    }

    pub fn cut_on_drop(&self) -> DropGuard {
        self.cut.clone().drop_guard()
    }

    /// Whether a read was stopped for wanting more than its bytes. Whatever it then gave is not to be trusted.
    pub fn ran_out(&self) -> bool {
        self.read_bytes.load(Ordering::Relaxed) > self.most_bytes
    }

    /// Counts bytes that were read. No caller sees the error: they have left, or the read is tried again.
    pub(super) fn spend(&self, bytes: usize) -> Result {
        self.read_bytes.fetch_add(bytes, Ordering::Relaxed);
        require!(!self.cut.is_cancelled() && !self.ran_out(), DeadlineExceeded, "the read was stopped");
        Ok(())
    }
}
