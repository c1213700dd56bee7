//! Trust and Risk. `docs/rules-trust.md` carries the rule numbers that are cited here.
//!
//! Start at `commands.rs`, whose table leads to each rule.

pub mod agenda;
mod approach;
mod approving;
mod asking;
mod commands;
mod cultivation;
mod decay;
mod dice;
mod evolve;
mod files;
mod forecast;
mod negotiation;
mod odds;
mod origins;
mod rules;
mod scales;
pub mod several;
mod stakes;
mod state;
mod story;
pub mod tables;
mod tasks;
mod time;
mod trouble;
mod view;
mod work;

pub use asking::{asking, name_if_open, proposing, with_errand_bonus};
pub use dice::{DECAY, TASK};
pub use scales::{Risk, Trust};
pub use state::TrustAndRisk;
use state::{Character, Game, Npc, Plan, Play, Scene, Screen, Secrets, State, Table};
pub use view::{decay_checks, relationship};
