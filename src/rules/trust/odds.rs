//! Exact chances, from the same sums that the rules roll.

use super::{
    cultivation::Interaction,
    negotiation::{Negotiation, Willingness, escalation},
    state::{Task, task_in},
    work,
};
use crate::{
    error::Result,
    id::TaskId,
    pb::{GetOddsResponse as Odds, SecretTerms, TaskOdds, TaskStatus, command::Kind},
    rules::{
        Scene,
        sum::{Tie, chance, over_d20},
    },
};

/// The odds of a command of this rule set that rolls a check, or `None` for any other.
pub fn odds(scene: Scene, command: &Kind) -> Option<Result<Odds>> {
    let secret = scene.screen.trust.terms(command.subjects().task);
    Some(match command {
        Kind::Negotiate(c) => Negotiation::check(scene, c).map(|negotiation| {
            let Negotiation { task, contest, willingness, grounds } = negotiation;
            let refuses = willingness == Willingness::Refuses;
            let with_extra_time = |extra_time| {
                let mut task = task.clone();
                task.terms.extra_time = extra_time;
                task_odds(&task, &secret)
            };
            Odds {
                chance: if refuses { 0.0 } else { contest.chance() },
                refuses,
                enticement_price: grounds.enticement_price,
                negotiation_risk: contest.risk.get(),
                task: Some(task_odds(task, &secret)),
                by_extra_time: (0..=4).map(with_extra_time).collect(),
            }
        }),
        Kind::EscalateTask(c) => escalation(scene, c).map(|(task, contest)| {
            let mut task = task.clone();
            task.terms.risk = c.risk;
            let task = Some(task_odds(&task, &secret));
            Odds { chance: contest.chance(), negotiation_risk: contest.risk.get(), task, ..Odds::default() }
        }),
        Kind::ResolveTask(c) => {
            TaskId::parse(&c.task).and_then(|id| task_in(scene, &id, &[TaskStatus::Underway])).map(|task| Odds {
                chance: chance(&work::skill(&secret), &work::dc(task, &secret)),
                task: Some(task_odds(task, &secret)),
                ..Odds::default()
            })
        }
        Kind::RecordInteraction(c) => Interaction::check(scene, c).map(|interaction| {
            let passes = |dc: i32| interaction.approach.chance(|total| Tie::Passes.passes(total - dc).into());
            Odds {
                chance: interaction.attempt.as_ref().map_or(0.0, |attempt| passes(attempt.dc.total())),
                ..Odds::default()
            }
        }),
        _ => return None,
    })
}

fn task_odds(task: &Task, secret: &SecretTerms) -> TaskOdds {
    let (skill, dc, stages) = (work::skill(secret), work::dc(task, secret), task.stages_left());
    let passes = chance(&skill, &dc);
    let critical = over_d20(|face| work::is_critical(face + skill.total() - dc.total()).into());
    // The first failure ends the task, so each stage counts by the chance of reaching it.
    let checks: f64 = (0..stages).map(|stage| passes.powi(stage)).sum();
    TaskOdds {
        extra_time: task.terms.extra_time,
        days: task.stage_days() * stages,
        dc: dc.total(),
        success: passes.powi(stages),
        failure: checks * (1.0 - passes - critical).max(0.0),
        critical_failure: checks * critical,
    }
}
