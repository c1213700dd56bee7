//! What a rule set adds to the verbs that all of them share.

use super::out::Lists;
use crate::{pb, wording::Agenda};

pub struct Part {
    pub rule_set: pb::RuleSet,
    /// The field of the API that holds its sheets.
    pub sheet: &'static str,
    /// A word that `--clear` takes, and the sheet's field that it means, where those differ.
    pub clear_words: &'static [(&'static str, &'static str)],
    /// A refusal's reason, and the verb that would get past it.
    pub hints: &'static [(&'static str, &'static str)],
    /// What `status NAME` says of an NPC.
    pub npc_details: fn(&pb::Npc) -> Vec<String>,
    pub character_details: fn(&pb::Character) -> Vec<String>,
    /// Prints the sections of `status` below the grid.
    pub show_matters: fn(&Agenda, Lists) -> anyhow::Result<()>,
}
