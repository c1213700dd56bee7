//! Amending history: change one game command, and decide every later one again with the same dice.

mod change;
mod played;
mod replay;

pub use replay::{Purpose, RETOLD_EVENTS, Replay, Retold};
