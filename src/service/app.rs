//! All that a method can reach.

use std::{path::PathBuf, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::reach::Reach;
use crate::{access::Gate, exchange::backup::Backups};

pub struct App {
    pub gate: Gate,
    pub backups: Arc<Backups>,
    /// Where an upload is kept while it is checked.
    pub scratch: PathBuf,
    /// Set before serving, unless the server is only for this machine.
    pub reach: std::sync::OnceLock<Reach>,
    /// Cancelled when the server begins to stop, which ends every stream.
    pub stopping: CancellationToken,
}

impl App {
    pub async fn is_ready(&self) -> bool {
        let ready = tokio::time::timeout(std::time::Duration::from_secs(2), self.gate.ledger.store.check_ready());
        !self.stopping.is_cancelled() && ready.await == Ok(Ok(()))
    }
}
