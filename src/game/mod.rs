//! What every rule set shares: characters, NPCs, the clock, dice and checks. It names no rule set.
//!
//! [`check`] may refuse and has no dice, [`Plan::run`] has dice and cannot refuse, and only [`Game::evolve`] changes
//! state. Nothing here reads a clock, a disk or a network, and the only randomness is the dice handed in.
//!
//! A rule set plugs in through [`Parts`], [`Evolve`], [`Rules`], [`Views`], [`Stories`] and [`imports::Files`].

mod campaign;
pub mod cast;
mod characters;
pub mod checks;
mod commands;
mod debts;
pub mod dice;
pub mod die_id;
pub mod due_faces;
mod events;
mod evolve;
pub mod faces;
pub mod former;
pub mod house_rules;
pub mod identity;
pub mod imported;
pub mod imports;
pub mod lore;
mod matters;
mod notes;
pub mod npcs;
pub mod origin;
mod play;
pub mod profile;
pub mod reading;
mod requests;
pub mod roster;
mod rules;
pub mod sheets;
pub mod spares;
pub mod spec;
pub mod spelling;
mod state;
mod story;
pub mod used_ids;
mod view;

pub use campaign::creation;
pub use commands::{SHARED_COMMANDS, character_behind, check, check_dice, claim, fill_id, make_ids};
pub use events::{Events, LONGEST_RUN};
pub use evolve::Evolve;
pub use house_rules::HouseRules;
pub(crate) use play::about;
pub use play::{Outcome, Plan, Play};
pub use profile::Profile;
pub use rules::{Progress, Rules, VERSION};
pub use state::{Character, Game, Npc, Parts, Scene, Screen, Sender, Table, rows_of};
pub use story::{Stories, tell};
pub use view::{Views, differences, gm_view, table_view, with_only, with_result};
