//! Finding, explaining and checking what happened. All of it reads through a caller's [`crate::access::View`].

pub mod explain;
pub mod luck;
pub mod odds;
pub mod pages;
pub mod preview;
pub mod proofs;
