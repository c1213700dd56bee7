//! A contact carries a task out, or fails at it (T15, T16, T18, T19, R11).

use super::{
    Plan, Play, Scene,
    dice::{RETRY, TASK},
    state::{Task, task_in},
    trouble,
};
use crate::{
    error::Result,
    game::{
        about,
        checks::{Sum, against_dc},
        dice::Optional,
        die_id::Check,
        reading::Occasion,
    },
    id::{Pair, TaskId},
    limits,
    pb::{self, SecretTerms, TaskStatus},
};

/// The most events that the last check of a task makes, beside the tasks that trouble cancels.
pub const MOST_EVENTS: usize = 6;

pub fn skill(secret: &SecretTerms) -> Sum {
    Sum::of(if secret.skill.is_empty() { "skill" } else { &secret.skill }, secret.skill_bonus, "T15")
}

pub fn dc(task: &Task, secret: &SecretTerms) -> Sum {
    Sum::of("base", 10, "T15")
        .plus("CR", secret.cr, "T15")
        .plus("Risk", task.risk().get(), "T15")
        .by_gm("GM modifier", secret.gm_modifier, "T15")
        .plus("extra time", task.terms.extra_time.saturating_neg(), "T15")
}

/// Missing the DC by 5 or more (T19).
pub fn is_critical(margin: i32) -> bool {
    margin <= -5
}

pub fn resolve(scene: Scene, command: &pb::ResolveTask) -> Result<Plan> {
    let id = TaskId::parse(&command.task)?;
    task_in(scene, &id, &[TaskStatus::Underway])?;
    limits::events(scene.table.own.under_way() + MOST_EVENTS, "Cancel some tasks first.")?;
    Ok(Plan::new(move |play| {
        check_stage(play, &id);
    }))
}

const PURPOSE: &str = "task";

fn next_check(task: &Task) -> Check<'_> {
    Check::of(Occasion::TaskCheck, &task.pair).numbered(task.checks_made.saturating_add(1))
}

/// Whether a check that has fallen due is made. A replay may hold it (R26).
pub fn is_wanted(play: &mut Play, id: &TaskId, optional: Optional) -> bool {
    let task = play.game().table.own.tasks.get(id).cloned();
    task.is_some_and(|task| play.wants(&TASK.name_for(id), PURPOSE, next_check(&task), optional))
}

/// Makes the check of the current stage today, and says whether the contact fell into trouble.
pub fn check_stage(play: &mut Play, id: &TaskId) -> bool {
    let Some(task) = play.game().table.own.tasks.get(id).cloned() else { return false };
    let pair = &task.pair;
    let secret = play.game().screen.own.terms(id);
    let face = play.roll(&TASK.name_for(id), TASK.sides, &pair.npc, PURPOSE, next_check(&task));
    let check = against_dc(skill(&secret).with_die(face), dc(&task, &secret));
    let passed = check.passed;
    let critical = is_critical(check.margin);
    let goes_on = passed && task.stages_left() > 1;
    let next_due_day = if goes_on { play.today + task.stage_days() } else { 0 };
    let stage = task.stages_passed.saturating_add(1);
    let stages = task.terms.stages;
    play.publish(about!(TaskChecked, pair, task: id.into(), face, passed, stage, stages, next_due_day));
    play.confide(about!(CheckDetailed, pair, task: id.into(), check: Some(check)));
    if !passed {
        fail(play, pair, id, Check { occasion: Occasion::AfterTaskCheck, ..next_check(&task) });
    } else if !goes_on {
        play.publish(about!(TaskSucceeded, pair, task: id.into()));
    }
    critical && trouble::critical_failure(play, pair, id, task.risk())
}

/// The contact can be asked again after 1d4 days (T18). With no check of the task behind it, they have abandoned it.
pub fn fail(play: &mut Play, pair: &Pair, id: &TaskId, check: Check) {
    let abandoned = !check.occasion.is_of_task();
    let retry_day = play.today + play.roll(&RETRY.name_for(id), RETRY.sides, &pair.npc, "days until a retry", check);
    play.publish(about!(TaskFailed, pair, task: id.into(), abandoned, retry_day));
}
