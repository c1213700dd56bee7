//! What a player's request comes to, once the GM approves it (R33).

use super::asking::with_errand_bonus;
use crate::{
    error::Result,
    pb::{self, RequestKind, command::Kind},
    refusal,
};

pub fn fields(kind: RequestKind) -> &'static [&'static str] {
    match kind {
        RequestKind::Task | RequestKind::Question => &["risk", "skill", "cr", "skillBonus", "weeks", "price", "taskId"],
        RequestKind::Visit => &["profound"],
        RequestKind::Sheet | RequestKind::Unspecified => &[],
    }
}

/// A visit is an interaction. Anything else is a task, which the player can then negotiate.
pub fn command(request: &pb::PlayerRequest, terms: &pb::ApproveRequest) -> Result<Kind> {
    let pb::PlayerRequest { character, npc, text, .. } = request.clone();
    if request.kind() == RequestKind::Visit {
        return Ok(pb::RecordInteraction {
            character,
            npc,
            note: text,
            profound: terms.profound,
            ..Default::default()
        }
        .into());
    }
    let risk = terms.risk.or((request.kind() == RequestKind::Question).then_some(1));
    let proposal = pb::ProposeTask {
        task: terms.task_id.clone(),
        character,
        npc,
        description: text,
        risk: risk.ok_or_else(|| refusal!(MissingField, "risk is required").as_things_stand())?,
        cr: terms.cr,
        skill: terms.skill.clone(),
        skill_bonus: terms.skill_bonus,
        weeks: terms.weeks,
        price: terms.price,
        ..Default::default()
    };
    Ok(with_errand_bonus(proposal).into())
}
