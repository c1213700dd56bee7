//! The verbs about tasks under Trust and Risk.

use clap::{Args, Subcommand};

use super::{odds::show_odds, relationships::ApproachArgs};
use crate::cli::{
    context::{Context, just},
    flags::{DiceArgs, ModifierArgs, PairArgs, d20},
    help::example,
    names::tag_in,
    out,
};
use crate::{
    calendar,
    pb::{self, event::Body},
    rulesets::trust::{asking, name_if_open, proposing, several::tasks_among, tables::risk_guide, with_errand_bonus},
};

/// The Risk guide, for the help of every verb that asks for a Risk.
fn with_guide(arguments: &str) -> String {
    let rows = risk_guide().into_iter().map(|row| {
        format!("  {} {:<13}{}\n{:17}if it goes badly: {}\n", row.risk, row.name, row.examples, "", row.stakes)
    });
    format!("Risk:\n{}\n{}", rows.collect::<String>(), example(arguments))
}

#[derive(Args)]
#[command(next_help_heading = "Terms")]
pub struct Terms {
    /// The challenge rating
    #[arg(long)]
    cr: Option<i32>,
    /// A skill on the NPC's sheet; an errand of Risk 1 needs none. Only the GM reads it
    #[arg(long)]
    skill: Option<String>,
    /// A bonus to use in place of the sheet's
    #[arg(long, alias = "bonus", allow_negative_numbers = true, value_name = "BONUS")]
    skill_bonus: Option<i32>,
    /// Added to the DC
    #[arg(long, allow_negative_numbers = true, value_name = "N")]
    gm_modifier: Option<i32>,
    /// For a task longer than a day
    #[arg(long)]
    weeks: Option<i32>,
    /// 0 to 4 more days or weeks; each takes 1 off the DC
    #[arg(long, value_name = "N")]
    extra_time: Option<i32>,
    /// Each has the full length, and its own check
    #[arg(long)]
    stages: Option<i32>,
    /// Gold paid on agreement
    #[arg(long, value_name = "GOLD")]
    price: Option<i32>,
    /// A favor owed on agreement. The table reads it
    #[arg(long)]
    favor: Option<String>,
    /// Gold borrowed, if the task is a loan
    #[arg(long, value_name = "GOLD")]
    loan: Option<i32>,
}

#[derive(Args)]
pub struct Proposal {
    #[command(flatten)]
    pair: PairArgs,
    /// What the contact is asked to do. The table reads it
    description: String,
    /// 1 to 5; the guide is below
    #[arg(long)]
    risk: i32,
    /// The task's id [default: made from the description]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    terms: Terms,
}

#[derive(Args)]
#[command(next_help_heading = "Negotiation")]
pub struct Negotiation {
    /// Gold offered on top of the price; it is paid only if it was needed
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "GOLD")]
    enticement: i32,
    /// The character's physical d20
    #[arg(long, value_parser = d20(), value_name = "FACE")]
    roll: Option<i32>,
    /// The contact's physical d20
    #[arg(long, value_parser = d20(), value_name = "FACE")]
    contact_roll: Option<i32>,
    #[command(flatten)]
    approach: ApproachArgs,
    #[command(flatten)]
    dice: DiceArgs,
    /// If the contact agrees, settle the task within the scene
    #[arg(long)]
    now: bool,
    /// With --now: the contact's physical d20 for the task itself
    #[arg(long, requires = "now", value_parser = d20(), value_name = "FACE")]
    task_roll: Option<i32>,
    /// Show the chances, and change nothing
    #[arg(long)]
    odds: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Propose a task to a contact, and negotiate it
    #[command(after_help = with_guide("ask ama mira \"forge a writ\" --risk 3 --cr 6 --skill forgery --roll 14"))]
    Ask {
        #[command(flatten)]
        proposal: Proposal,
        #[command(flatten)]
        negotiation: Negotiation,
    },
    /// Propose a task, for a player to negotiate
    #[command(after_help = with_guide("propose ama mira \"forge a writ\" --risk 3 --cr 6 --skill forgery"))]
    Propose(Proposal),
    /// Negotiate a task that was proposed, or that failed
    #[command(visible_alias = "retry", after_help = example("negotiate forge --enticement 1200"))]
    Negotiate {
        task: String,
        #[command(flatten)]
        negotiation: Negotiation,
    },
    /// Show the exact chances of negotiating a task, and of its success
    #[command(after_help = example("odds forge --aid bo"))]
    Odds {
        task: String,
        #[command(flatten)]
        negotiation: Negotiation,
    },
    /// Change the terms of a task that is not under way
    #[command(after_help = with_guide("revise forge --price 80 --extra-time 2"))]
    Revise {
        task: String,
        /// The table reads it
        #[arg(long)]
        description: Option<String>,
        /// 1 to 5; the guide is below
        #[arg(long)]
        risk: Option<i32>,
        /// A term to take away: favor or skill-bonus
        #[arg(long, value_delimiter = ',', value_name = "TERM")]
        clear: Vec<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Raise the Risk of a task under way; the contact may give it up
    #[command(after_help = with_guide("escalate forge --risk 4"))]
    Escalate {
        task: String,
        /// The new, higher Risk
        #[arg(long)]
        risk: i32,
        /// The character's physical d20
        #[arg(long, value_parser = d20(), value_name = "FACE")]
        roll: Option<i32>,
        #[command(flatten)]
        modifier: ModifierArgs,
        #[command(flatten)]
        dice: DiceArgs,
    },
    /// Make the check of a task under way today
    #[command(after_help = example("resolve forge --roll 12"))]
    Resolve {
        task: String,
        /// The contact's physical d20
        #[arg(long, value_parser = d20(), value_name = "FACE")]
        roll: Option<i32>,
        #[command(flatten)]
        dice: DiceArgs,
    },
    /// Call tasks off for good
    #[command(after_help = example("cancel forge\ncancel tag:docks\ncancel --stale"))]
    Cancel {
        /// Tasks with commas between them, "all", or tag:TAG for those of the NPCs with that tag
        #[arg(required_unless_present = "stale", conflicts_with = "stale")]
        tasks: Option<String>,
        /// Every task that is not under way, and was left alone for this long [default: 30d]
        #[arg(long, num_args = 0..=1, value_name = "SPAN", value_parser = calendar::read_span)]
        stale: Option<Option<i32>>,
    },
    /// Settle the favor owed for a task
    #[command(after_help = example("settle forge"))]
    Settle { task: String },
}

impl Proposal {
    fn command(self, cx: &Context) -> anyhow::Result<pb::ProposeTask> {
        let (character, npc) = cx.pair(&self.pair)?;
        let terms = self.terms;
        let proposal = with_errand_bonus(pb::ProposeTask {
            task: self.id.unwrap_or_default(),
            character,
            npc,
            description: self.description,
            risk: self.risk,
            cr: terms.cr.unwrap_or(0),
            skill: terms.skill.unwrap_or_default(),
            skill_bonus: terms.skill_bonus,
            gm_modifier: terms.gm_modifier.unwrap_or(0),
            weeks: terms.weeks.unwrap_or(0),
            extra_time: terms.extra_time.unwrap_or(0),
            stages: terms.stages,
            price: terms.price.unwrap_or(0),
            favor: terms.favor.unwrap_or_default(),
            loan_value: terms.loan.unwrap_or(0),
        });
        anyhow::ensure!(
            !proposal.skill.is_empty() || proposal.skill_bonus.is_some(),
            "say what the contact rolls: --skill NAME from their sheet, or --skill-bonus N"
        );
        Ok(proposal)
    }
}

impl Negotiation {
    fn command(&self, task: String, cx: &Context) -> anyhow::Result<pb::Negotiate> {
        let approach = &self.approach;
        let (speaker, aid) = self.approach.people(cx)?;
        let modifier = approach.modifier.modifier;
        let modifier_reason = approach.modifier.why.clone();
        Ok(pb::Negotiate {
            task,
            enticement: self.enticement,
            modifier,
            modifier_reason,
            take_ten: approach.take_ten,
            speaker,
            aid,
        })
    }

    /// `task` is empty for the one that the step before proposes.
    fn steps(&self, task: String, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
        anyhow::ensure!(!self.odds, "--odds sends no command");
        let dice =
            self.dice.with(&[("character", self.roll), ("contact", self.contact_roll), ("task", self.task_roll)]);
        Ok(asking(self.command(task, cx)?, dice, self.now))
    }
}

fn tasks(typed: &str, cx: &Context) -> anyhow::Result<Vec<String>> {
    let listed = || cx.state(pb::StatePart::of(&["tasks"]));
    let is_all = typed.eq_ignore_ascii_case("all") && listed()?.tasks.iter().all(|task| task.id != typed);
    if is_all || tag_in(typed).is_some() {
        let tasks = tasks_among(&listed()?, &cx.characters("all")?, &cx.npcs(typed)?);
        anyhow::ensure!(!tasks.is_empty(), "they have no task that can be called off");
        if cx.outline.open_tasks_omitted > 0 {
            out::warn("this reaches only the latest open tasks; `cancel --stale` clears the older ones");
        }
        return Ok(tasks);
    }
    cx.task(typed).map(|task| vec![task]).or_else(|_| typed.split(',').map(|name| cx.task(name)).collect())
}

/// The tasks between the two, of which a proposal may repeat one.
fn tasks_of_pair(cx: &Context, proposal: &pb::ProposeTask) -> anyhow::Result<pb::State> {
    cx.state(pb::StatePart::of(&["tasks"]).pair(&proposal.character, &proposal.npc))
}

fn propose(proposal: Proposal, cx: &Context) -> anyhow::Result<pb::Step> {
    let proposal = proposal.command(cx)?;
    Ok(proposing(&tasks_of_pair(cx, &proposal)?, proposal))
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Ask { proposal, negotiation } => {
            [vec![propose(proposal, cx)?], negotiation.steps(String::new(), cx)?].concat()
        }
        Verb::Odds { .. } => Vec::new(),
        Verb::Propose(proposal) => vec![propose(proposal, cx)?],
        Verb::Negotiate { task, negotiation } => negotiation.steps(cx.task(&task)?, cx)?,
        Verb::Revise { task, description, risk, clear, terms } => {
            let Terms { cr, skill, skill_bonus, gm_modifier, weeks, extra_time, stages, price, favor, loan } = terms;
            let [description, skill, favor] = [description, skill, favor].map(Option::unwrap_or_default);
            let task = cx.task(&task)?;
            just(pb::ReviseTask {
                task,
                description,
                risk,
                cr,
                skill,
                skill_bonus,
                gm_modifier,
                weeks,
                extra_time,
                stages,
                price,
                favor,
                loan_value: loan,
                clear,
            })
        }
        Verb::Escalate { task, risk, roll, modifier, dice } => {
            let command = pb::EscalateTask {
                task: cx.task(&task)?,
                risk,
                modifier: modifier.modifier,
                modifier_reason: modifier.why,
            };
            vec![pb::Step::of(command, dice.with(&[("character", roll)]))]
        }
        Verb::Resolve { task, roll, dice } => {
            let task = cx.task(&task)?;
            let dice = dice.with(&[(&format!("task/{task}"), roll)]);
            vec![pb::Step::of(pb::ResolveTask { task }, dice)]
        }
        Verb::Cancel { tasks: Some(typed), .. } => {
            tasks(&typed, cx)?.into_iter().flat_map(|task| just(pb::CancelTask { task })).collect()
        }
        Verb::Cancel { tasks: None, stale } => just(pb::CancelStaleTasks { days: stale.flatten() }),
        Verb::Settle { task } => just(pb::SettleFavor { task: cx.task(&task)? }),
    })
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Ask { proposal, negotiation } if negotiation.odds => {
            let mut proposal = proposal.command(cx)?;
            name_if_open(&tasks_of_pair(cx, &proposal)?, &mut proposal);
            odds(cx, Some(proposal), String::new(), &negotiation).await
        }
        Verb::Negotiate { task, negotiation } if negotiation.odds => {
            odds(cx, None, cx.task(&task)?, &negotiation).await
        }
        Verb::Odds { task, negotiation } => odds(cx, None, cx.task(&task)?, &negotiation).await,
        Verb::Ask { .. } | Verb::Negotiate { .. } => {
            let events = cx.run(plan(verb, cx)?).await?;
            let agreed = events.iter().any(|event| matches!(event.body, Some(Body::TaskAgreed(_))));
            let open = events.first().filter(|_| !agreed && !cx.json).map(|event| event.subjects().task);
            out::lines(open.map(|task| format!("The task stays open as \"{task}\": negotiate, revise or cancel it.")))
        }
        verb => cx.run(plan(verb, cx)?).await.map(drop),
    }
}

async fn odds(
    cx: &Context,
    proposal: Option<pb::ProposeTask>,
    task: String,
    negotiation: &Negotiation,
) -> anyhow::Result<()> {
    let tasks = cx.state(pb::StatePart::of(&["tasks"]))?.tasks;
    let is_under_way = tasks.iter().any(|row| row.id == task && row.status() == pb::TaskStatus::Underway);
    let command = if is_under_way {
        pb::Command::of(pb::ResolveTask { task })
    } else {
        pb::Command::of(negotiation.command(task, cx)?)
    };
    let request = pb::GetOddsRequest { campaign: cx.id(), command: Some(command), proposal, ..Default::default() };
    cx.show(&cx.client.call(request).await?, show_odds)
}
