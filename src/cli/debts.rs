//! The verbs about debts.

use clap::Subcommand;

use super::{
    context::{Context, just},
    flags::PairArgs,
    help::example,
    names::pick,
};
use crate::{pb, wording::Names};

#[derive(Subcommand)]
pub enum Verb {
    /// Record that a character owes an NPC money or a favor, or is owed one
    #[command(after_help = example("owe ama mira --amount 300 --why \"a forged seal\"\nowe ama mira --favor \"a night's lodging\" --by-npc"))]
    #[command(group = clap::ArgGroup::new("what").required(true).args(["amount", "favor"]))]
    Owe {
        #[command(flatten)]
        pair: PairArgs,
        #[arg(long)]
        amount: Option<i32>,
        /// The table reads it
        #[arg(long)]
        favor: Option<String>,
        /// It is the NPC who owes it
        #[arg(long)]
        by_npc: bool,
        /// What it is for. The table reads it
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
    },
    /// Repay a loan, a fee or a favor
    #[command(after_help = example("repay mira --amount 100"))]
    Repay {
        /// Its id, as `status` gives it, or the NPC's name
        debt: String,
        /// [default: all of it]
        #[arg(long)]
        amount: Option<i32>,
    },
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Owe { pair, amount, favor, by_npc, why } => {
            let (character, npc) = cx.pair(&pair)?;
            let (amount, favor) = (amount.unwrap_or(0), favor.unwrap_or_default());
            just(pb::RecordDebt {
                debt: String::new(),
                character,
                npc,
                owed_by_npc: by_npc,
                amount,
                favor,
                reason: why,
            })
        }
        Verb::Repay { debt, amount } => {
            let names = Names::of(&cx.state);
            let debts = cx.state.debts.iter().map(|row| (&*row.id, names.npc(&row.npc)));
            just(pb::RepayDebt { debt: pick("debt", &debt, debts)?, amount })
        }
    })
}
