//! The verbs that send game commands. An amendment takes the same words for its replacement.

use clap::{Parser, Subcommand};

use super::{campaign, context::Context, debts, lore, people, requests, rulesets};
use crate::pb;

#[derive(Subcommand)]
pub enum Verb {
    #[command(flatten)]
    Campaign(campaign::Verb),
    #[command(flatten)]
    People(people::Verb),
    #[command(flatten)]
    Lore(lore::Verb),
    #[command(flatten)]
    Requests(requests::Verb),
    #[command(flatten)]
    Debts(debts::Verb),
    #[command(flatten)]
    RuleSet(rulesets::Verb),
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Campaign(verb) => campaign::run(verb, cx).await,
        Verb::People(verb) => people::run(verb, cx).await,
        Verb::Lore(verb) => cx.run(lore::plan(verb, cx)?).await.map(drop),
        Verb::Requests(verb) => requests::run(verb, cx).await,
        Verb::Debts(verb) => cx.run(debts::plan(verb, cx)?).await.map(drop),
        Verb::RuleSet(verb) => rulesets::run(verb, cx).await,
    }
}

/// The game command that the words of a verb stand for, without sending it.
pub fn command_from_words(words: &[String], cx: &Context) -> anyhow::Result<pb::Step> {
    #[derive(Parser)]
    #[command(no_binary_name = true, name = "the command after --")]
    struct Words {
        #[command(subcommand)]
        verb: Verb,
    }
    let mut planned = match Words::try_parse_from(words)?.verb {
        Verb::Campaign(verb) => campaign::plan(verb, cx)?,
        Verb::People(verb) => people::plan(verb, cx)?,
        Verb::Lore(verb) => lore::plan(verb, cx)?,
        Verb::Requests(verb) => requests::plan(verb, cx)?,
        Verb::Debts(verb) => debts::plan(verb, cx)?,
        Verb::RuleSet(verb) => rulesets::plan(verb, cx)?,
    };
    anyhow::ensure!(
        planned.len() == 1,
        "the words after -- must be one game command, for one character; `ask` is two, `propose` and `negotiate`"
    );
    Ok(planned.remove(0))
}
