//! The rule sets, a folder each. Everything above works with a [`Game`] of any of them, and `dispatch.rs` lists them.

mod catalog;
mod dispatch;
mod game;
pub mod points;
pub mod trust;
mod view;

pub use catalog::{RECORD_COMMANDS, agenda, profile, read, spec};
pub use dispatch::{Game, PROFILES};
pub use game::Accepted;
pub use view::GameView;
