//! Which command sets each term of the checks of Contact Points.

use crate::{
    game::origin::{
        Origin,
        Side::{Against, Total},
        TermOrigin,
    },
    pb::{self, Check, TermKind, event::Body},
};

pub fn of_terms<'a>(body: &'a Body, check: &'a Check) -> Vec<TermOrigin<'a>> {
    let pb::Subjects { character, npc, .. } = body.subjects();
    match body {
        Body::InformationRequested(_) => {
            let terms = check.total.iter().flat_map(|total| &total.terms).filter(|term| term.kind() == TermKind::Rule);
            let of_sheet = |term: &'a pb::Term| {
                // The other term is labelled with the Knowledge skill's name.
                match &*term.label {
                    "half level" => Origin::npc(npc, "pointsSheet.level").is_term(Total, &term.label).worked_out(),
                    skill => Origin::npc(npc, &format!("pointsSheet.knowledge.{skill}")).is_term(Total, skill),
                }
            };
            terms.map(of_sheet).chain([Origin::command("dc").is_base(Against)]).collect()
        }
        Body::ActivationRolled(_) => vec![
            Origin::character(character, "pointsSheet.persuasion").is_base(Total),
            Origin::command("modifier").is_modifier(Total),
            Origin::npc(npc, "pointsSheet.challengeLevel").is_term(Against, "challenge level").also_at_zero(),
        ],
        _not_a_check => Vec::new(),
    }
}
