//! The latest answers that many callers ask for alike, such as the state that every open page draws after a command.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{error::Result, pb, rulesets::Game, wording::Namesakes};

/// One campaign's, while it is in memory. Each pair is for the table and then the GM.
#[derive(Default)]
pub struct Memos {
    pub present: [Present; 2],
    pub past: [Memo<pb::State>; 2],
    pub last_command: Memo<pb::GetLastCommandResponse>,
}

/// The state at the head that was last asked for. Callers who come together wait for the first.
#[derive(Default)]
pub struct Present(Mutex<Option<Box<Kept>>>);

struct Kept {
    game: Game,

    shown: Arc<Namesakes>,
}

impl Present {
    /// `make` is given the last game and its state to build on, unless someone is still reading that.
    pub fn get(
        &self,
        head: u64,
        game: &Game,

        make: impl FnOnce(Option<(Game, pb::State)>) -> pb::State,
    ) -> Arc<Namesakes> {
        let mut kept = self.0.lock();
        if let Some(kept) = kept.as_ref().filter(|kept| kept.shown.state.sequence == head) {
            return kept.shown.clone();
        }
        let last = kept.take().and_then(|last| {
            let state = Arc::into_inner(last.shown)?.state;
            Some((last.game, Arc::into_inner(state)?))
        });
        let shown = Arc::new(Namesakes::of(Arc::new(make(last))));
        kept.insert(Box::new(Kept { game: game.clone(), shown })).shown.clone()
    }
}

/// What was last worked out, and for which point in the log.
#[derive(Default)]
pub struct Memo<T> {
    kept: Mutex<Option<(u64, Arc<T>)>>,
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
}
