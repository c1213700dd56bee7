//! Hidden words (R36). They belong to the command that they were typed into, wherever the rules have copied them.
//!
//! `sources.rs` follows words from their command to each copy, and `masking.rs` makes a mask of what it finds. A
//! [`Veil`] is the campaign as it reads through that mask, and is all that a caller is ever answered from.
//! `markers.rs` and `stand_ins.rs` turn what a caller sends back into what is stored.

mod holders;
mod markers;
mod masking;
mod placed;
mod redact;
mod sources;
mod stand_ins;
mod summaries;
mod typed;
mod veil;
mod whose;

pub use markers::{Hidden, has_marker};
pub use redact::Redacting;
pub use veil::{Veil, Veils, withheld};
