//! Working out the game at a point in the log, from the nearest saved game that no amendment has made wrong.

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
    fold_noting(projection, history, snapshots, point, |_, _| ())
}

/// `passing` is shown the game before each anchor on the way.
pub fn fold_noting(
    projection: &Projection,
    history: &History,
    snapshots: &Snapshots,
    point: Point,
    mut passing: impl FnMut(u64, &Game),
) -> Result<Game> {
    let Point { as_of, before, .. } = point;
    let timeline = &projection.timeline;
    let (start, mut game) = starting_point(projection, history, snapshots, point)?;
    if start >= before {
        return Ok(game);
    }
    let mut last_anchor = 0;
    timeline.walk(history, start, as_of, |slot| {
        let anchor = timeline.anchor(slot.id);
        if anchor >= before {
            return Ok(ControlFlow::Break(()));
        }
        if std::mem::replace(&mut last_anchor, anchor) != anchor {
            passing(anchor, &game);
        }
        slot.play_on(&mut game).map(ControlFlow::Continue)
    })?;
    Ok(game)
}

/// A game, and the first anchor that it has yet to play.
fn starting_point(
    projection: &Projection,
    history: &History,
    snapshots: &Snapshots,
    Point { as_of, before, to_play_on }: Point,
) -> Result<(u64, Game)> {
    let timeline = &projection.timeline;
    let same_as_today = timeline.first_touched(as_of, u64::MAX);
    if let Some(recent) = projection.recent.latest(before.min(as_of + 1).min(same_as_today)) {
        return Ok(recent);
    }
    let is_usable =
        |sequence: u64| sequence <= as_of && sequence < before && sequence < timeline.first_touched(sequence, as_of);
    match snapshots.game(history, is_usable, to_play_on) {
        Some((sequence, game)) => Ok((sequence + 1, game)),
        None => Ok((1, history.blank_game()?)),
    }
}
