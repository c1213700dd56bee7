//! Working out the game at a point in the log, from the nearest snapshot that no amendment has made wrong.

use std::ops::ControlFlow;

use super::{Projection, Snapshots};
use crate::{error::Result, ledger::history::History, rulesets::Game};

/// Which game is wanted.
#[derive(Clone, Copy)]
pub struct Point {
    /// The end of the commit whose amendments count.
    pub as_of: u64,
    /// Only the commands anchored before this are played.
    pub before: u64,
    /// Commands will be checked against it, so it needs the parts of the state that only checks read.
    pub to_play_on: bool,
}

pub fn fold(projection: &Projection, history: &History, snapshots: &Snapshots, point: Point) -> Result<Game> {
    let Point { as_of, before, to_play_on } = point;
    let timeline = &projection.timeline;
    let is_usable = |sequence: u64| sequence <= as_of && sequence < before && timeline.is_untouched(sequence, as_of);
    let (start, mut game) = match snapshots.game(history, is_usable, to_play_on) {
        Some(found) => found,
        None => (0, history.blank_game()?),
    };
    timeline.walk(history, start + 1, as_of, |slot| {
        if timeline.anchor(slot.id) >= before {
            return Ok(ControlFlow::Break(()));
        }
        slot.events()?.iter().for_each(|event| game.evolve(event));
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(game)
}
