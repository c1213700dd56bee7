//! Trust and Risk. `docs/rules-trust.md` carries the rule numbers that are cited here.

mod approach;
mod cultivation;
mod decay;
mod evolve;
mod negotiation;
mod odds;
mod scales;
mod state;
pub mod tables;
mod tasks;
mod time;
mod trouble;
mod view;
mod work;

pub use evolve::evolve;
pub use odds::odds;
pub use scales::{Risk, Trust};
pub use state::{Secrets, State};
pub use tables::npc_slips;
pub use time::{check_advance, pass_days};
pub use trouble::{check_availability, check_leaving};
pub use view::{fill_gm_view, fill_table_view, task_row};
pub use work::cancel_tasks;

use super::{Game, Plan, Scene};
use crate::{error::Result, pb::command::Kind};

/// Checks a command of this rule set, or gives `None` for any other.
pub fn check(scene: Scene, command: &Kind) -> Option<Result<Plan>> {
    Some(match command {
        Kind::RecordInteraction(c) => cultivation::interact(scene, c),
        Kind::GrantContact(c) => cultivation::grant(scene, c),
        Kind::SetTrust(c) => cultivation::set_trust(scene, c),
        Kind::EndRelationship(c) => cultivation::end(scene, c),
        Kind::SetDecayPolicy(c) => decay::set_policy(scene, c),
        Kind::KeepInTouch(c) => decay::keep_in_touch(scene, c),
        Kind::ProposeTask(c) => tasks::propose(scene, c),
        Kind::ReviseTask(c) => tasks::revise(scene, c),
        Kind::CancelTask(c) => tasks::cancel(scene, c),
        Kind::SettleFavor(c) => tasks::settle_favor(scene, c),
        Kind::Negotiate(c) => negotiation::negotiate(scene, c),
        Kind::EscalateTask(c) => negotiation::escalate(scene, c),
        Kind::ResolveTask(c) => work::resolve(scene, c),
        Kind::RectifyTrouble(c) => trouble::rectify(scene, c),
        Kind::AbandonContact(c) => trouble::abandon(scene, c),
        Kind::RestoreContact(c) => trouble::restore(scene, c),
        _ => return None,
    })
}

/// The rolls that a command can make, with their sides.
///
/// An advance can roll for any task or pair, so it gives the `asked` name if that is one, and else patterns with 0 sides.
pub fn dice(game: &Game, command: &Kind, asked: &str) -> Vec<(String, i32)> {
    let d20 = |name: &str| (name.to_owned(), 20);
    let aid = |helpers: &[String]| helpers.iter().map(|helper| (format!("aid/{helper}"), 20)).collect::<Vec<_>>();
    let retry = |task: &str| (format!("retry/{task}"), 4);
    match command {
        Kind::RecordInteraction(c) => [vec![d20("character")], aid(&c.aid)].concat(),
        Kind::Negotiate(c) => [vec![d20("character"), d20("contact")], aid(&c.aid)].concat(),
        Kind::EscalateTask(c) => vec![d20("character"), d20("contact"), retry(&c.task)],
        Kind::ResolveTask(c) => vec![d20(&format!("task/{}", c.task)), retry(&c.task)],
        Kind::AdvanceTime(_) if game.table.rule_set == crate::pb::RuleSet::Trust => {
            let is_pair =
                |character, npc| game.table.characters.contains_key(character) && game.screen.npcs.contains_key(npc);
            match asked.split('/').collect::<Vec<_>>()[..] {
                ["task", task] if game.table.trust.has_task(task) => vec![d20(asked)],
                ["retry", task] if game.table.trust.has_task(task) => vec![retry(task)],
                ["decay", character, npc] if is_pair(character, npc) => vec![d20(asked)],
                _ => ["task/TASK", "retry/TASK", "decay/CHARACTER/NPC"].map(|pattern| (pattern.to_owned(), 0)).into(),
            }
        }
        _ => Vec::new(),
    }
}
