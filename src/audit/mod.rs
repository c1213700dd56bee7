//! Finding, explaining and checking what happened. All of it reads through a caller's [`crate::access::View`].

pub mod explain;
pub mod last;
pub mod luck;
pub mod odds;
pub mod pages;
pub mod preview;
pub mod proofs;
pub mod relationship;
mod terms;
mod versions;
