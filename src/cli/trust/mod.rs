//! The command line's part for Trust and Risk.

mod flags;
mod odds;
mod relationships;
mod status;
mod tasks;

use clap::Subcommand;
pub use flags::{AdjustFlags, CharacterFlags, HouseRuleFlags, NpcFlags};

use super::{context::Context, part::Part};
use crate::pb;

pub const PART: Part = Part {
    rule_set: pb::RuleSet::Trust,
    sheet: "trustSheet",
    clear_words: &[],
    hints: &[
        ("CONTACT_IN_TROUBLE", "bail CHARACTER NPC, or abandon CHARACTER NPC"),
        ("NO_RELATIONSHIP", "met CHARACTER NPC, or grant CHARACTER NPC"),
    ],
    npc_details: status::npc_details,
    character_details: status::character_details,
    show_matters: status::show_matters,
};

#[derive(Subcommand)]
#[expect(clippy::large_enum_variant, reason = "there is one in a process")]
pub enum Verb {
    #[command(flatten)]
    Relationships(relationships::Verb),
    #[command(flatten)]
    Tasks(Box<tasks::Verb>),
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    match verb {
        Verb::Relationships(verb) => relationships::plan(verb, cx),
        Verb::Tasks(verb) => tasks::plan(*verb, cx),
    }
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Relationships(verb) => cx.run(relationships::plan(verb, cx)?).await.map(drop),
        Verb::Tasks(verb) => tasks::run(*verb, cx).await,
    }
}
