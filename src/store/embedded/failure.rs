//! What a caller is told when the disk or sled fails.

use std::io;

use crate::{
    error::{Error, Result},
    refusal,
};

pub fn damaged(what: impl std::fmt::Display) -> Error {
    refusal!(
        StoreDamaged,
        "the store is damaged: {what}. Stop the server and run `campaign-ledger restore --force`, with the server's own --data-dir and --backup-dir if it has them"
    )
}

pub fn failed(error: io::Error) -> Error {
    if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput) {
        return damaged(error);
    }
    refusal!(StoreUnavailable, "the disk failed ({error}); once that is mended, retry with the same requestId")
}

pub fn stopped() -> Error {
    refusal!(Stopping, "the server is stopping; retry with the same requestId")
}

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => failed(error),
            sled::Error::Corruption { .. } => damaged("part of its file fails its checksum"),
            _ => damaged("its files are not as they were written"),
        }
    }
}

/// sled asserts its way through some kinds of damage, and unwraps a failed sync when it closes.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("sled gave up on it")))
}
