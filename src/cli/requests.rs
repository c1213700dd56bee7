//! What players ask for between evenings, and the GM's queue.

use clap::{Args, Subcommand};

use super::{
    context::{Context, just},
    flags::{DiceArgs, PairArgs},
    help::example,
    names::pick,
    out::{self, ALARM, BOLD, Lists},
    rulesets::CharacterSheet,
};
use crate::{
    pb::{self, RequestKind, RequestStatus},
    rulesets,
    wording::{Agenda, matters},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Ask the GM for a task, a question, a visit or a change to your sheet
    #[command(subcommand, after_help = example("request task ama mira \"forge a writ\""))]
    Request(Wish),
    /// List the requests that wait for the GM, and the latest answers
    #[command(after_help = example("requests"))]
    Requests,
    /// Grant a request, and do what it asks
    #[command(after_help = example("approve 3 --risk 3 --cr 6 --skill forgery"))]
    Approve {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        terms: Terms,
        /// The table reads it
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
        #[command(flatten)]
        dice: DiceArgs,
    },
    /// Turn a request down
    #[command(after_help = example("decline 3 --why \"she has left town\""))]
    Decline {
        #[command(flatten)]
        which: Which,
        /// The table reads it
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
    },
    /// Take your request back
    #[command(after_help = example("withdraw 3"))]
    Withdraw(Which),
}

#[derive(Subcommand)]
pub enum Wish {
    /// Something for a contact to do
    #[command(after_help = example("request task ama mira \"forge a writ\""))]
    Task {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        text: String,
    },
    /// Something for a contact to find out
    #[command(after_help = example("request question ama mira \"who bought the ship?\""))]
    Question {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        text: String,
    },
    /// Time spent with an NPC
    #[command(after_help = example("request visit ama mira \"with a bottle of wine\""))]
    Visit {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        text: Option<String>,
    },
    /// A change to the character's sheet
    #[command(after_help = example("request sheet ama --level-up --diplomacy 7"))]
    Sheet {
        character: String,
        /// The table reads it
        text: Option<String>,
        /// It comes with a new level
        #[arg(long)]
        level_up: bool,
        #[command(flatten)]
        sheet: CharacterSheet,
    },
}

#[derive(Args)]
pub struct Which {
    /// Its number or id, as `requests` gives it, or the start of its text
    request: String,
}

/// The server says which of these a request takes, under the campaign's rules.
#[derive(Args)]
#[command(next_help_heading = "Terms")]
pub struct Terms {
    /// 1 to 5 [default for a question: 1]
    #[arg(long)]
    risk: Option<i32>,
    /// A skill on the NPC's sheet. Only the GM reads it
    #[arg(long)]
    skill: Option<String>,
    /// The challenge rating
    #[arg(long)]
    cr: Option<i32>,
    /// A bonus to use in place of the sheet's
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS")]
    skill_bonus: Option<i32>,
    /// For a task longer than a day
    #[arg(long)]
    weeks: Option<i32>,
    /// Gold paid on agreement
    #[arg(long, value_name = "GOLD")]
    price: Option<i32>,
    /// The visit makes a contact at once, or adds 5 to the check
    #[arg(long)]
    profound: bool,
    /// The DC of a Knowledge check
    #[arg(long)]
    dc: Option<i32>,
    /// The contact's type that a service falls under, if they have several
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
}

impl Which {
    fn id(&self, cx: &Context) -> anyhow::Result<String> {
        let numbered = format!("request-{}", self.request.trim_start_matches('#'));
        let state = cx.state(pb::StatePart::of(&["requests"]))?;
        // The server says what became of one that is no longer waiting.
        let named = state.requests.iter().find(|row| row.id == numbered || row.id == self.request);
        let waiting = state.waiting_requests().map(|row| (&*row.id, &*row.text));
        named.map_or_else(|| pick("waiting request", &self.request, waiting), |row| Ok(row.id.clone()))
    }
}

fn wished(wish: Wish, cx: &Context) -> anyhow::Result<pb::MakeRequest> {
    let (kind, pair, text) = match wish {
        Wish::Task { pair, text } => (RequestKind::Task, pair, text),
        Wish::Question { pair, text } => (RequestKind::Question, pair, text),
        Wish::Visit { pair, text } => (RequestKind::Visit, pair, text.unwrap_or_default()),
        Wish::Sheet { character, text, level_up, sheet } => {
            let character = cx.character(&character)?;
            let old = cx.character_row(&character)?;
            let (kind, text) = (RequestKind::Sheet.into(), text.unwrap_or_default());
            return Ok(sheet.put_in(
                pb::MakeRequest { character, kind, text, level_up, ..Default::default() },
                old.as_ref(),
                &[],
            ));
        }
    };
    let (character, npc) = cx.pair(&pair)?;
    Ok(pb::MakeRequest { character, npc, kind: kind.into(), text, ..Default::default() })
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Request(wish) => just(wished(wish, cx)?),
        Verb::Requests => Vec::new(),
        Verb::Approve { which, terms, why, dice } => {
            let command = pb::ApproveRequest {
                player_request: which.id(cx)?,
                risk: terms.risk,
                skill: terms.skill.unwrap_or_default(),
                cr: terms.cr.unwrap_or(0),
                skill_bonus: terms.skill_bonus,
                weeks: terms.weeks.unwrap_or(0),
                price: terms.price.unwrap_or(0),
                profound: terms.profound,
                dc: terms.dc,
                r#type: terms.kind.unwrap_or_default(),
                reason: why,
                task_id: String::new(),
            };
            vec![pb::Step::of(command, dice.dice)]
        }
        Verb::Decline { which, why } => just(pb::DeclineRequest { player_request: which.id(cx)?, reason: why }),
        Verb::Withdraw(which) => just(pb::WithdrawRequest { player_request: which.id(cx)? }),
    })
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    if !matches!(verb, Verb::Requests) {
        return cx.run(plan(verb, cx)?).await.map(drop);
    }
    let state = cx.state(pb::StatePart::of(&["requests"]))?;
    cx.show(&serde_json::json!({"requests": state.requests}), |_| {
        let agenda = rulesets::agenda(&state)?;
        let answered = state.requests.iter().filter(|row| row.status() != RequestStatus::Open);
        out::lines(state.waiting_requests().next().is_none().then_some("No request is waiting."))?;
        show_waiting(&agenda, Lists::Whole)?;
        let line =
            |row: &pb::PlayerRequest| format!("{} {}", matters::request(&agenda.names, row), matters::answer(row));
        out::section(BOLD, "Answered", answered.map(line))
    })
}

pub fn show_waiting(agenda: &Agenda, lists: Lists) -> anyhow::Result<()> {
    let names = &agenda.names;
    let line =
        |row: &pb::PlayerRequest| format!("[{}] {}: {}", row.id, names.date(row.day), matters::request(names, row));
    lists.section(ALARM, "Requests waiting for the GM", agenda.state.waiting_requests().map(line))
}
