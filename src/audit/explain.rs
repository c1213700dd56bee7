//! Why a roll came out as it did, and how a relationship came to stand where it does.

use std::ops::ControlFlow;

use super::{
    diff::{self, Names},
    story,
};
use crate::{
    access::{Filter, View},
    error::Result,
    id::Pair,
    pb::{self, Check, EntryKind, Event, ExplainEventResponse as Explanation, Tally, Term, TermKind, event::Body},
    refusal,
};

const NEIGHBOURS: u64 = 50;
const MOST_STEPS: usize = 1_000;

/// The kinds of event that a check, or the lack of one, is told by.
pub const CHECKS: [&str; 9] = [
    "negotiationRolled", "trustCheckRolled", "taskChecked", "decayChecked", "informationRequested", "activationRolled",
    "aidRolled", "taskRefused", "npcGenerated",
];

fn latest_check(view: &View) -> Result<u64> {
    let (filter, mut found) =
        (Filter { kinds: CHECKS.map(String::from).into(), newest_first: true, ..Filter::default() }, None);
    view.scan(&filter, None, |event, _, _| {
        found = (!event.superseded).then_some(event.sequence);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    found.ok_or_else(|| refusal!(UnknownEvent, "nothing has been rolled yet; name an event by its sequence"))
}

pub fn event(view: &View, sequence: u64) -> Result<Explanation> {
    let sequence = if sequence == 0 { latest_check(view)? } else { sequence };
    let header = view.header_at(sequence)?;
    // An amendment's consequences are the rest of its commit.
    let closing = if header.kind() == EntryKind::Amendment { header.commit_end } else { header.closing };
    let first = header.opening.max(sequence.saturating_sub(NEIGHBOURS));
    let mut events = view.events(first, closing.min(sequence + NEIGHBOURS))?;
    story::narrate(view.cast(), &mut events);

    // A companion is explained with the event that it belongs to.
    let place = (sequence - first) as usize;
    let is_companion = place > 0 && matches!(events[place].body, Some(Body::CheckDetailed(_)));
    let main = place - usize::from(is_companion);
    let mut explanation = explain_check(view, &events[main], events.get(main + 1));
    explanation.event = Some(events[place].clone());
    explanation.command_events = events;

    let slot = match header.kind() {
        EntryKind::Play => Some(header.opening),
        EntryKind::Revised | EntryKind::Voided | EntryKind::Dropped => Some(header.slot),
        _ => None,
    };
    let newest = slot.and_then(|slot| view.timeline().version(slot, view.head()));
    explanation.amendable = slot.is_some();
    explanation.restorable = newest.is_some_and(|version| !version.stands);
    explanation.newest_sequence =
        newest.map(|version| version.opening).filter(|opening| *opening != header.opening).unwrap_or(0);
    if let Ok(reader) = view.as_gm()
        && let Some(pb::record::Request::Command(command)) =
            reader.history.entry_at(header.opening)?.record()?.and_then(|record| record.request)
    {
        explanation.command = Some(command);
    }
    Ok(explanation)
}

/// A side of a check of which only the die is known. Its total is left at 0.
fn only_die(face: i32) -> Option<Tally> {
    Some(Tally {
        terms: vec![Term { kind: TermKind::Die.into(), label: "d20".into(), value: face, rule: String::new() }],
        total: 0,
    })
}

fn explain_check(view: &View, event: &Event, next: Option<&Event>) -> Explanation {
    let (cast, subjects) = (view.cast(), event.subjects());
    let character = cast.character(if subjects.second.is_empty() { subjects.character } else { subjects.second });
    let npc = cast.npc(subjects.npc);
    let partly = |total, against, passed| Some(Check { total, against, passed, margin: 0 });
    let (public, has_companion, total_label, against_label) = match &event.body {
        Some(
            Body::AidRolled(pb::AidRolled { check, .. })
            | Body::TrustCheckRolled(pb::TrustCheckRolled { check, .. })
            | Body::DecayChecked(pb::DecayChecked { check, .. }),
        ) => (check.clone(), false, character, "DC"),
        Some(Body::NegotiationRolled(e)) => {
            (partly(e.total.clone(), only_die(e.contact_face), e.won), true, character, npc)
        }
        Some(Body::TaskChecked(e)) => (partly(only_die(e.face), None, e.passed), true, npc, "DC"),
        Some(Body::InformationRequested(e)) => (partly(only_die(e.face), None, e.answered), true, npc, "DC"),
        Some(Body::ActivationRolled(e)) => (partly(e.total.clone(), None, e.passed), true, character, "DC"),
        _ => return Explanation::default(),
    };
    let companion = next.filter(|_| has_companion);
    let whole = companion.and_then(|next| {
        if let Some(Body::CheckDetailed(detailed)) = &next.body { detailed.check.clone() } else { None }
    });
    Explanation {
        is_partial: has_companion && whole.is_none(),
        sealed_sequence: companion
            .map(|next| next.sequence)
            .filter(|sequence| !view.is_unsealed(*sequence))
            .unwrap_or(0),
        check: whole.or(public),
        total_label: total_label.into(),
        against_label: against_label.into(),
        ..Explanation::default()
    }
}

/// The Trust, or the contact's level, that an event sets.
fn standing(event: &Event) -> Option<i32> {
    match event.body.as_ref()? {
        Body::ContactMade(_) => Some(1),
        Body::ContactGranted(e) => Some(e.trust),
        Body::TrustChanged(pb::TrustChanged { to, .. }) | Body::TrustDecayed(pb::TrustDecayed { to, .. }) => Some(*to),
        Body::ContactAcquired(pb::ContactAcquired { level, .. })
        | Body::ContactDeepened(pb::ContactDeepened { level, .. }) => Some(*level),
        _ => None,
    }
}

pub fn relationship(view: &View, request: &pb::ExplainRelationshipRequest) -> Result<pb::ExplainRelationshipResponse> {
    let pair = Pair::parse(&request.character, &request.npc)?;
    let state = view.state(view.commit_end(request.as_of_sequence)?)?;
    let is_known = state.characters.iter().any(|row| row.id == *pair.character);
    crate::require!(
        is_known,
        UnknownCharacter,
        "there is no character \"{}\"; the state lists their ids",
        pair.character
    );
    crate::require!(
        state.npcs.iter().any(|row| row.id == *pair.npc),
        UnknownNpc,
        "there is no such NPC; the state lists their ids"
    );

    let (character, npc) = (request.character.clone(), request.npc.clone());
    let filter = Filter { character, npc, as_of: request.as_of_sequence, newest_first: true, ..Filter::default() };
    let (mut ranked, mut cut) = (Vec::new(), false);
    view.scan(&filter, None, |event, next, header| {
        let is_play = matches!(header.kind(), EntryKind::Play | EntryKind::Revised);
        if !is_play || event.superseded || event.subjects().character != request.character {
            return ControlFlow::Continue(());
        }
        let event = story::narrated(view.cast(), event, next);
        cut = ranked.len() == MOST_STEPS;
        if !cut && !event.story.is_empty() {
            ranked.push((view.timeline().rank(if header.slot == 0 { header.opening } else { header.slot }), event));
        }
        if cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    ranked.sort_by(|(a, first), (b, second)| (a, first.sequence).cmp(&(b, second.sequence)));

    let mut steps: Vec<pb::RelationshipStep> = Vec::new();
    for (_, event) in ranked {
        let before =
            steps.last().and_then(|step| step.event.as_ref()).filter(|before| before.sequence + 1 == event.sequence);
        let check =
            before.filter(|before| matches!(before.body, Some(Body::TrustCheckRolled(_) | Body::DecayChecked(_))));
        let (standing, is_same_command) =
            (standing(&event), check.is_some_and(|check| check.record_time == event.record_time));
        let cause_sequence = if standing.is_some() && is_same_command { event.sequence - 1 } else { event.sequence };
        steps.push(pb::RelationshipStep { standing, cause_sequence, event: Some(event) });
    }

    let names = Names::of(&state);
    let is_pair = |character: &str, npc: &str| (character, npc) == (&*pair.character, &*pair.npc);
    let relationships = state
        .relationships
        .iter()
        .filter(|row| is_pair(&row.character, &row.npc))
        .map(|row| diff::relationship(&names, row));
    let connections = state
        .connections
        .iter()
        .filter(|row| is_pair(&row.character, &row.npc))
        .map(|row| diff::connection(&names, row));
    let summary = relationships.chain(connections).map(|row| format!("{}: {}.", row.title, row.summary())).collect();
    Ok(pb::ExplainRelationshipResponse { steps, cut, summary })
}
