//! The game at a few points just before the head, so that undoing or previewing a late command replays little.
//!
//! A copy of a game shares all that has not changed, so each takes about 10 KB.

use std::sync::Arc;

use crate::rulesets::Game;

const EVERY_EVENTS: u64 = 32;
const KEPT: usize = 12;
/// A game of fewer rows is quickly read from a snapshot, and a server may have hundreds of them in memory.
const FEW_ROWS: usize = 1_000;
const KEPT_OF_SMALL: usize = 3;

/// Oldest first. Each game has played the commands that are anchored before its sequence, in today's order of play.
#[derive(Clone, Debug, Default)]
pub struct RecentGames(Arc<Vec<(u64, Arc<Game>)>>);

/// They only save time, so they make no two projections differ.
impl PartialEq for RecentGames {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl RecentGames {
    /// How far back they reach when every command is small.
    pub const REACH: u64 = EVERY_EVENTS * KEPT as u64;

    /// Keeps the game, unless the last one is close.
    pub fn note(&mut self, before: u64, game: &Game) {
        if self.0.last().is_none_or(|(last, _)| before >= last + EVERY_EVENTS) {
            let games = Arc::make_mut(&mut self.0);
            games.push((before, Arc::new(game.clone())));
            let kept = if game.rows() < FEW_ROWS { KEPT_OF_SMALL } else { KEPT };
            games.drain(..games.len().saturating_sub(kept));
        }
    }

    /// Forgets those that have played a command anchored here or later.
    pub fn forget_after(&mut self, anchor: u64) {
        Arc::make_mut(&mut self.0).retain(|(before, _)| *before <= anchor);
    }

    pub fn extend(&mut self, later: &Self) {
        later.0.iter().for_each(|(before, game)| self.note(*before, game));
    }

    /// The latest that has played nothing anchored at `before` or later, with the first anchor that it has not played.
    pub fn latest(&self, before: u64) -> Option<(u64, Game)> {
        self.0.iter().rev().find(|(start, _)| *start <= before).map(|(start, game)| (*start, Game::clone(game)))
    }
}
