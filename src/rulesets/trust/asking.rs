//! The steps of asking a contact for something, which the command line and the console both send.

use super::{
    dice::{RETRY, TASK},
    state::ASKABLE,
};
use crate::{game::spelling, pb};

/// Names the task that is already open between the two under that description, if there is one.
///
/// A copy of it would get round the wait after a lost negotiation (T11), and the bonus for a failure (T10).
pub fn name_if_open(state: &pb::State, proposal: &mut pb::ProposeTask) -> bool {
    let bare = |description: &str| spelling::key(description.trim().trim_end_matches(['.', '!']));
    let is_same = |task: &&pb::Task| {
        (&task.character, &task.npc) == (&proposal.character, &proposal.npc)
            && ASKABLE.contains(&task.status())
            && bare(&task.description) == bare(&proposal.description)
    };
    let open = state.tasks.iter().rfind(is_same).filter(|_| proposal.task.is_empty());
    open.map(|task| proposal.task = task.id.clone()).is_some()
}

/// An errand of Risk 1 that names no skill is rolled at +0.
pub fn with_errand_bonus(proposal: pb::ProposeTask) -> pb::ProposeTask {
    let is_plain_errand = proposal.risk == 1 && proposal.skill.is_empty();
    pb::ProposeTask { skill_bonus: proposal.skill_bonus.or(is_plain_errand.then_some(0)), ..proposal }
}

/// Proposes a task or, if it is open already, gives it these terms.
pub fn proposing(state: &pb::State, mut proposal: pb::ProposeTask) -> pb::Step {
    if name_if_open(state, &mut proposal) {
        pb::Step::of(proposal.as_revision(), Vec::new())
    } else {
        pb::Step::of(proposal, Vec::new())
    }
}

/// The steps of a negotiation. With `now`, the task is settled within the scene if the contact agrees.
pub fn asking(negotiate: pb::Negotiate, dice: Vec<pb::TableDice>, now: bool) -> Vec<pb::Step> {
    let is_for_task = |die: &pb::TableDice| {
        now && [TASK, RETRY].iter().any(|own| die.roll == own.name || own.whom_in(&die.roll).is_some())
    };
    let (for_task, for_negotiation) = dice.into_iter().partition(is_for_task);
    let resolve = pb::Step { optional: true, ..pb::Step::of(pb::ResolveTask::default(), for_task) };
    [pb::Step::of(negotiate, for_negotiation)].into_iter().chain(now.then_some(resolve)).collect()
}
