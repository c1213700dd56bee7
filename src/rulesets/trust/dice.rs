//! The dice of Trust and Risk.

use crate::game::spec::{Die, NamedFor, die};

pub const CHARACTER: Die = die("character", 20, "Character's d20");
pub const CONTACT: Die = die("contact", 20, "Contact's d20");
pub const AID: Die = die("aid", 20, "d20, if aiding").of(NamedFor::Helper);
pub const TASK: Die = die("task", 20, "Contact's d20").of(NamedFor::Task);
pub const RETRY: Die = die("retry", 4, "d4 for the wait").of(NamedFor::Task);
pub const DECAY: Die = die("decay", 20, "Character's d20").of(NamedFor::Pair);

pub const OF_AN_ADVANCE: &[Die] = &[TASK, RETRY, DECAY];
