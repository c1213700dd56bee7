//! Finding, telling and checking what happened. All of it reads through a caller's [`crate::access::View`].

pub mod agenda;
pub mod diff;
pub mod explain;
pub mod luck;
pub mod pages;
pub mod point;
pub mod preview;
pub mod proofs;
pub mod story;
