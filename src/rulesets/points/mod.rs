//! Contact Points. `docs/rules-points.md` carries the rule numbers that are cited here.
//!
//! Start at `commands.rs`, whose table leads to each rule.

mod acquiring;
pub mod agenda;
mod approving;
mod commands;
mod earning;
mod evolve;
mod field;
mod files;
mod generating;
mod inquiries;
mod offers;
mod origins;
mod rules;
mod settled;
mod stakes;
mod state;
mod story;
pub mod tables;
mod view;

pub use stakes::open_prices;
pub use state::{ContactPoints, FIELD_LEVEL, INFORMATION_LEVEL, LEVEL_NAMES, SERVICE_LEVEL};
use state::{Game, Npc, Plan, Play, Scene, Screen, State, Table};
pub use view::connection;
