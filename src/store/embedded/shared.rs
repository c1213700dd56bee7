//! The open store, as its readers and its one writer share it.

use std::sync::Arc;

use parking_lot::RwLock;

use super::{db::Db, failure::guarded, tree::Folder};
use crate::error::{Error, Result};

pub struct Shared {
    pub folder: Arc<Folder>,
    /// After a failed write, the reason, until the writer has opened sled again.
    pub db: RwLock<Result<Db>>,
}

impl Shared {
    pub fn with<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        guarded(|| read(self.db.read().as_ref().map_err(Clone::clone)?))
    }

    /// Closes sled. Until it is opened again, every call gets this error.
    pub fn close(&self, error: Error) {
        let old = std::mem::replace(&mut *self.db.write(), Err(error));
        let _closed_all_the_same = guarded(|| old.map(drop));
    }
}
