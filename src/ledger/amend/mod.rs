//! Changing history by appending to it: amendments, undo, redo and revert.
//!
//! `request.rs` is the way in, and `note.rs` sorts the commands.
//! `amendment.rs`, `rewind.rs` and `revert.rs` say what happens to each command, and `replay.rs` does it.

mod amendment;
mod fields;
mod findings;
mod lifted;
mod named;
mod note;
mod origins;
mod played;
mod replay;
mod request;
mod reroll;
mod revert;
mod rewind;
mod within;

pub use findings::{Findings, Retold};
pub use named::Identity;
pub use note::Note;
pub use origins::{Place, Setter};
pub use replay::Purpose;
pub use request::Logs;
pub use rewind::{redo_summary, undo_summary};
