//! Finding, explaining and checking what happened. All of it reads through a caller's [`crate::access::View`].

pub mod actions;
pub mod checkpoints;
pub mod explain;
pub mod forecast;
pub mod last;
pub mod lookup;
pub mod luck;
pub mod odds;
pub mod options;
pub mod pages;
pub mod preview;
pub mod proofs;
pub mod relationship;
pub mod search;
mod state_part;
pub mod states;
mod terms;
pub mod verify;
mod versions;
