//! The verbs that write lore down: notes, and links between NPCs.

use clap::Subcommand;

use super::{
    context::{Context, just},
    help::example,
};
use crate::pb;

#[derive(Subcommand)]
pub enum Verb {
    /// Write down a task's result, or something about a pair, an NPC or the day. It changes no rule
    #[command(after_help = example("note --task forge \"the writ is ready\" --gm \"the seal is last year's\"\nnote --npc mira \"has moved to the quay\""))]
    Note {
        /// The table reads it
        #[arg(required_unless_present = "gm")]
        text: Option<String>,
        /// Text that only the GM reads
        #[arg(long, value_name = "TEXT")]
        gm: Option<String>,
        #[arg(long)]
        character: Option<String>,
        #[arg(long)]
        npc: Option<String>,
        /// The task whose result it is
        #[arg(long, conflicts_with_all = ["character", "npc"])]
        task: Option<String>,
    },
    /// Say what one NPC is to another
    #[command(after_help = example("link hale \"brother of\" mira --public"))]
    Link {
        npc: String,
        relation: String,
        other: String,
        /// The table reads it once both are met. Otherwise only the GM does
        #[arg(long)]
        public: bool,
    },
    /// Take away the link from one NPC to another
    #[command(after_help = example("unlink hale mira"))]
    Unlink { npc: String, other: String },
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Note { text, gm, character, npc, task } => just(pb::AddNote {
            character: character.map(|typed| cx.character(&typed)).transpose()?.unwrap_or_default(),
            npc: npc.map(|typed| cx.npc(&typed)).transpose()?.unwrap_or_default(),
            task: task.map(|typed| cx.task(&typed)).transpose()?.unwrap_or_default(),
            text: text.unwrap_or_default(),
            gm_text: gm.unwrap_or_default(),
        }),
        Verb::Link { npc, relation, other, public } => {
            just(pb::LinkNpcs { npc: cx.npc(&npc)?, relation, other: cx.npc(&other)?, public })
        }
        Verb::Unlink { npc, other } => just(pb::UnlinkNpcs { npc: cx.npc(&npc)?, other: cx.npc(&other)? }),
    })
}
