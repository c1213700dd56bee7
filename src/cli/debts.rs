//! The verbs about debts.

use clap::Subcommand;

use super::{
    context::{Context, just},
    flags::PairArgs,
    help::example,
};
use crate::{
    pb,
    rulesets::profile,
    wording::{
        Names,
        lookup::{Named, look_up},
        matters,
        phrases::clipped,
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// Record that a character owes an NPC money or a favor, or is owed one. The table learns of that NPC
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

fn pick_debt(typed: &str, cx: &Context) -> anyhow::Result<String> {
    let state = cx.state(pb::StatePart::of(&["debts"]))?;
    let names = Names::of(&state);
    let rows = Vec::from_iter(state.debts.iter().map(|row| Named::new(&row.id, names.npc(&row.npc))));
    let found = look_up("debt", typed, &rows);
    if !found.id.is_empty() {
        return Ok(found.id);
    }
    anyhow::ensure!(found.candidates.len() > 1, found.problem);
    // Debts to one NPC have one name, so each is told in full.
    let money = profile(state.rule_set())?.money;
    let meant = state.debts.iter().filter(|row| found.candidates.iter().any(|candidate| candidate.id == row.id));
    let told =
        Vec::from_iter(meant.map(|row| format!("{} [{}]", clipped(&matters::debt(&names, row, money), 120), row.id)));
    anyhow::bail!("{typed:?} could be more than one debt; give its id: {}", told.join("; "))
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
        Verb::Repay { debt, amount } => just(pb::RepayDebt { debt: pick_debt(&debt, cx)?, amount }),
    })
}
