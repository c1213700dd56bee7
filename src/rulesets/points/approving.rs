//! What a player's request comes to, once the GM approves it (R33).

use super::Scene;
use crate::{
    error::Result,
    id::Pair,
    pb::{self, RequestKind, command::Kind},
};

pub fn fields(kind: RequestKind) -> &'static [&'static str] {
    match kind {
        RequestKind::Task => &["type"],
        RequestKind::Question => &["skill", "dc"],
        RequestKind::Visit | RequestKind::Sheet | RequestKind::Unspecified => &[],
    }
}

/// A task is a service, and a question is a request for information. The rules have no visits, so one is a note.
pub fn command(scene: Scene, request: &pb::PlayerRequest, terms: &pb::ApproveRequest) -> Result<Kind> {
    let pb::PlayerRequest { character, npc, text, .. } = request.clone();
    Ok(match request.kind() {
        RequestKind::Task => {
            let types = scene.table.own.connections.get(&Pair::of(&character, &npc)).map(|row| &row.types[..]);
            let r#type = match types {
                Some([only]) if terms.r#type.is_empty() => only.clone(),
                _ => terms.r#type.clone(),
            };
            pb::RequestService { character, npc, r#type, description: text }.into()
        }
        RequestKind::Question => {
            pb::RequestInformation { character, npc, skill: terms.skill.clone(), dc: terms.dc, question: text }.into()
        }
        RequestKind::Visit | RequestKind::Sheet | RequestKind::Unspecified => {
            let text = if text.trim().is_empty() { "A visit.".into() } else { text };
            pb::AddNote { character, npc, text, ..Default::default() }.into()
        }
    })
}
