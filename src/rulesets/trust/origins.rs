//! Which command sets each term of the checks of Trust and Risk.

use crate::{
    game::origin::{
        Origin, Owner, Setters,
        Side::{Against, Total},
        TermOrigin,
    },
    pb::{self, Check, event::Body},
};

pub const TASK_SETTERS: Setters = Setters {
    always: &[pb::TaskProposed::JSON_NAME],
    if_sent: &[pb::TaskRevised::JSON_NAME, pb::TaskEscalated::JSON_NAME],
};
const TRUST_SETTERS: Setters = Setters {
    always: &[
        pb::ContactMade::JSON_NAME,
        pb::ContactGranted::JSON_NAME,
        pb::TrustChanged::JSON_NAME,
        pb::TrustDecayed::JSON_NAME,
    ],
    if_sent: &[],
};
const FAILURE_SETTERS: Setters =
    Setters { always: &[pb::TaskFailed::JSON_NAME], if_sent: &[pb::ContactGranted::JSON_NAME] };
const PENALTY_SETTERS: Setters =
    Setters { always: &[pb::ContactLost::JSON_NAME], if_sent: &[pb::CharacterAdjusted::JSON_NAME] };

pub fn of_terms<'a>(body: &'a Body, _: &'a Check) -> Vec<TermOrigin<'a>> {
    let subjects = body.subjects();
    let pb::Subjects { character, npc, task, .. } = subjects;
    let roller = if subjects.second().is_empty() { character } else { subjects.second() };
    let pair = Owner::Pair { character, npc };
    let of_task = |field| Origin::new(Owner::Task(task), TASK_SETTERS, field);

    let diplomacy = Origin::character(roller, "trustSheet.diplomacy").is_base(Total);
    let modifier = Origin::command("modifier").is_modifier(Total);
    let trust = Origin::new(pair, TRUST_SETTERS, "trust").is_base(Against);
    let failures = Origin::new(pair, FAILURE_SETTERS, "failureBonus").is_term(Against, "past failures");
    match body {
        Body::AidRolled(_) => vec![diplomacy],
        Body::DecayChecked(_) => vec![diplomacy, trust, failures],
        Body::TrustCheckRolled(_) => {
            let penalty = Origin::new(Owner::Character(character), PENALTY_SETTERS, "trustDcPenalty");
            vec![diplomacy, modifier, trust, failures, penalty.is_term(Against, "lost contacts")]
        }
        Body::NegotiationRolled(_) => vec![
            diplomacy,
            modifier,
            Origin::npc(npc, "trustSheet.diplomacy").is_base(Against),
            of_task("risk").is_term(Against, "Risk"),
            Origin::npc(npc, "trustSheet.minimumRisk").is_term(Against, "Minimum Risk"),
            failures,
            Origin::new(Owner::Task(task), FAILURE_SETTERS, "").is_term(Against, "failed before"),
        ],
        Body::TaskChecked(_) => vec![
            of_task("skillBonus").is_base(Total),
            of_task("cr").is_term(Against, "CR").also_at_zero(),
            of_task("risk").is_term(Against, "Risk"),
            of_task("gmModifier").is_modifier(Against),
            of_task("extraTime").is_term(Against, "extra time").also_at_zero(),
        ],
        _not_a_check => Vec::new(),
    }
}
