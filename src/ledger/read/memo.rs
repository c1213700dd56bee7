//! The latest answers that many callers ask for alike, such as the state that every open page draws after a command.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{error::Result, pb, wording::Namesakes};

/// One campaign's, while it is in memory. Each pair is for the table and then the GM.
#[derive(Default)]
pub struct Memos {
    pub present: [Memo<pb::State>; 2],
    /// The present without redacted words.
    pub shown: [Memo<Namesakes>; 2],
    pub past: [Memo<pb::State>; 2],
    pub last_command: Memo<pb::GetLastCommandResponse>,
}

/// What was last worked out, and for which point in the log.
#[derive(Default)]
pub struct Memo<T> {
    kept: Mutex<Option<(u64, Arc<T>)>>,
    making: Mutex<()>,
}

impl<T> Memo<T> {
    pub fn get(&self, sequence: u64, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some((_, value)) = self.kept.lock().as_ref().filter(|(at, _)| *at == sequence) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        let _dropped_after_the_lock = self.kept.lock().replace((sequence, value.clone()));
        Ok(value)
    }

    /// Callers who come together wait for the first. It is for work that reads nothing of the log, and so is short.
    pub fn get_together(&self, sequence: u64, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let _my_turn = self.making.lock();
        self.get(sequence, make)
    }
}
