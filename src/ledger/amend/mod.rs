//! Changing history by appending to it: amendments, undo, redo and revert.
//!
//! `note.rs` is the way in. `amendment.rs` and `rewind.rs` say what happens to each command, and `replay.rs` does it.

mod amendment;
mod fields;
mod findings;
mod named;
mod note;
mod origins;
mod played;
mod redact;
mod replay;
mod reroll;
mod rewind;

pub use findings::{Findings, RETOLD_EVENTS, Retold};
pub use named::Identity;
pub use note::Note;
pub use origins::{Place, Setter};
pub use replay::Purpose;
pub use rewind::{redo_summary, undo_summary};
