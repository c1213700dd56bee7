//! Exact chances, from the same sums that the rules roll.

use super::{
    Scene,
    cultivation::Interaction,
    negotiation::{Negotiation, Willingness, check_escalation},
    state::{Task, task_in},
    work,
};
use crate::{
    error::Result,
    game::checks::{Tie, chance, over_d20},
    id::TaskId,
    pb::{self, GetOddsResponse as Odds, SecretTerms, TaskOdds, TaskStatus},
};

pub fn negotiation(scene: Scene, command: &pb::Negotiate) -> Result<Odds> {
    let Negotiation { task, contest, willingness, grounds } = Negotiation::check(scene, command)?;
    let secret = scene.screen.own.terms(&command.task);
    let refuses = willingness == Willingness::Refuses;
    let with_extra_time = |extra_time| {
        let mut task = task.clone();
        task.terms.extra_time = extra_time;
        task_odds(&task, &secret)
    };
    Ok(Odds {
        chance: if refuses { 0.0 } else { contest.chance() },
        refuses,
        enticement_price: grounds.enticement_price,
        negotiation_risk: contest.risk.get(),
        task: Some(task_odds(task, &secret)),
        by_extra_time: (0..=4).map(with_extra_time).collect(),
        rolls_nothing: false,
    })
}

pub fn escalation(scene: Scene, command: &pb::EscalateTask) -> Result<Odds> {
    let (task, contest) = check_escalation(scene, command)?;
    let mut riskier = task.clone();
    riskier.terms.risk = command.risk;
    let task = Some(task_odds(&riskier, &scene.screen.own.terms(&command.task)));
    Ok(Odds { chance: contest.chance(), negotiation_risk: contest.risk.get(), task, ..Odds::default() })
}

pub fn resolution(scene: Scene, command: &pb::ResolveTask) -> Result<Odds> {
    let task = task_in(scene, &TaskId::parse(&command.task)?, &[TaskStatus::Underway])?;
    let secret = scene.screen.own.terms(&command.task);
    let chance = chance(&work::skill(&secret), &work::dc(task, &secret));
    Ok(Odds { chance, task: Some(task_odds(task, &secret)), ..Odds::default() })
}

pub fn interaction(scene: Scene, command: &pb::RecordInteraction) -> Result<Odds> {
    let Interaction { approach, attempt, .. } = Interaction::check(scene, command)?;
    let passes = |dc: i32| approach.chance(|total| Tie::Passes.passes(total - dc).into());
    let chance = attempt.map(|attempt| passes(attempt.total_dc()));
    Ok(Odds { chance: chance.unwrap_or(0.0), rolls_nothing: chance.is_none(), ..Odds::default() })
}

fn task_odds(task: &Task, secret: &SecretTerms) -> TaskOdds {
    let skill = work::skill(secret);
    let dc = work::dc(task, secret);
    let stages = task.stages_left();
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
