//! The command line's part for Contact Points.

mod flags;
mod status;
mod verbs;

pub use flags::{AdjustFlags, CharacterFlags, HouseRuleFlags, NpcFlags};
pub use verbs::{Verb, plan};

use super::part::Part;
use crate::pb;

pub const PART: Part = Part {
    rule_set: pb::RuleSet::ContactPoints,
    sheet: "pointsSheet",
    clear_words: &[("skills", "knowledge"), ("trained", "trainedSkills")],
    hints: &[
        ("NO_CONNECTION", "encounter CHARACTER NPC friendly"),
        ("HERO_POINTS", "hero-points CHARACTER 1"),
        ("NO_DECLARATION", "call CHARACTER NPC"),
        ("DECLARATION_WAITING", "resolve-call CHARACTER"),
    ],
    npc_details: status::npc_details,
    character_details: status::character_details,
    show_matters: status::show_matters,
};
