//! What players ask for between evenings, and the GM's answers (R33).

use super::{Plan, Rules, Scene, sheets::SheetIn};
use crate::{
    error::Result,
    id::{self, CharacterId, NpcId},
    limits,
    pb::{self, RequestKind, RequestStatus, command::Kind},
    refusal, require,
    wording::phrases::plain,
};

pub fn make<R: Rules>(scene: Scene<R>, command: &pb::MakeRequest) -> Result<Plan<R>> {
    let character = CharacterId::parse(&command.character)?;
    let kind: RequestKind = limits::choice("kind", command.kind)?;
    id::check("playerRequest", &command.player_request)?;
    let text = limits::short_text("text", &command.text)?;
    let sheet = R::CharacterSheet::sent_in(command)?;
    let changes_sheet = sheet.is_some() || command.level_up;
    let npc = if kind == RequestKind::Sheet {
        require!(command.npc.is_empty(), InvalidField, "a change to the sheet is about no NPC; leave npc out");
        require!(changes_sheet, MissingField, "a change to the sheet needs new values, or levelUp");
        None
    } else {
        require!(!changes_sheet, InvalidField, "a {} changes no sheet; make that a request of its own", plain(kind));
        require!(kind == RequestKind::Visit || !text.trim().is_empty(), MissingField, "text is required");
        Some(NpcId::parse(&command.npc)?)
    };
    let name = &scene.character(&character)?.name;
    npc.as_ref().map(|npc| scene.npc(npc)).transpose()?;

    let requests = &scene.table.requests;
    require!(
        requests.find(&command.player_request).is_none(),
        IdTaken,
        "the request id {:?} is taken; pick another",
        command.player_request
    );
    let waiting = requests.open.iter().filter(|request| request.character == command.character).count();
    require!(
        waiting < limits::OPEN_REQUESTS,
        TooManyRequests,
        "{name} has {waiting} requests waiting; withdraw one, or wait for the GM"
    );
    let request = pb::PlayerRequest {
        id: command.player_request.clone(),
        kind: command.kind,
        status: RequestStatus::Open.into(),
        character: command.character.clone(),
        npc: command.npc.clone(),
        text,
        day: scene.table.day,
        level_up: command.level_up,
        ..Default::default()
    };
    let made = pb::RequestMade {
        character: command.character.clone(),
        npc: command.npc.clone(),
        request: Some(SheetIn::put(sheet.cloned(), request)),
    };
    let mut warnings = sheet.map(R::character_slips).unwrap_or_default();
    warnings.extend(npc.as_ref().and_then(|npc| scene.warning_if_unmet(npc)));
    let plan = Plan::new(move |play| {
        npc.inspect(|npc| play.meet(npc));
        play.publish(made);
    });
    Ok(plan.warning_of(warnings))
}

fn open<'a, R: Rules>(scene: Scene<'a, R>, id: &str) -> Result<&'a pb::PlayerRequest> {
    id::check("playerRequest", id)?;
    let request = scene.table.requests.find(id);
    let request = request
        .ok_or_else(|| refusal!(UnknownRequest, "no request {id:?} is waiting; the state lists those that are"))?;
    require!(
        request.status() == RequestStatus::Open,
        RequestClosed,
        "that request has been {}",
        plain(request.status())
    );
    Ok(request)
}

fn answered(request: &pb::PlayerRequest, status: RequestStatus, reason: &str) -> Result<pb::RequestAnswered> {
    Ok(pb::RequestAnswered {
        character: request.character.clone(),
        npc: request.npc.clone(),
        player_request: request.id.clone(),
        kind: request.kind,
        status: status.into(),
        reason: limits::short_text("reason", reason)?,
    })
}

pub fn close<R: Rules>(scene: Scene<R>, id: &str, status: RequestStatus, reason: &str) -> Result<Plan<R>> {
    Ok(Plan::publish(answered(open(scene, id)?, status, reason)?))
}

/// The event that answers a request, and the command that does what it asks.
pub fn approve<R: Rules>(scene: Scene<R>, terms: &pb::ApproveRequest) -> Result<(pb::RequestAnswered, Kind)> {
    let request = open(scene, &terms.player_request)?;
    let takes = (R::PROFILE.approval_fields)(request.kind());
    let sent = serde_json::json!(terms);
    let is_taken = |field: &&String| ["playerRequest", "reason"].iter().chain(takes).any(|taken| taken == field);
    if let Some(field) = sent.as_object().into_iter().flat_map(|sent| sent.keys()).find(|field| !is_taken(field)) {
        return Err(refusal!(
            InvalidField,
            "{field} is no part of a {} under {}; leave it out",
            plain(request.kind()),
            R::PROFILE.name
        )
        .as_things_stand());
    }
    let character = request.character.clone();
    let sheet = R::CharacterSheet::held_by(request).cloned();
    let command = match request.kind() {
        RequestKind::Sheet if request.level_up => {
            SheetIn::put(sheet, pb::LevelUp { character, ..Default::default() }).into()
        }
        RequestKind::Sheet => SheetIn::put(sheet, pb::UpdateCharacter { character, ..Default::default() }).into(),
        _ => R::approval(scene, request, terms)?,
    };
    Ok((answered(request, RequestStatus::Approved, &terms.reason)?, command))
}
