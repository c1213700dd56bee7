//! Putting things in the table's words. It renders what events and states hold, and decides nothing.
//!
//! The stories of a rule set's events live with that rule set, and are built from these parts.

pub mod agenda;
pub mod backups;
pub mod diff;
pub mod facts;
pub mod imports;
pub mod links;
pub mod lookup;
pub mod matters;
pub mod names;
mod namesakes;
pub mod paragraphs;
pub mod past;
pub mod phrases;
pub mod point;
pub mod preview;
pub mod record;
pub mod telling;

pub use agenda::{Agenda, Brief, StateWording};
pub use names::{Names, People};
pub use namesakes::Namesakes;
pub use telling::Telling;
