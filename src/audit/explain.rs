//! Why a roll came out as it did, and how a relationship came to stand where it does.

use std::ops::ControlFlow;

use crate::{
    access::{Filter, View},
    error::Result,
    game::reading::PublicCheck,
    id::Pair,
    pb::{self, Check, EntryKind, Event, ExplainEventResponse as Explanation, Tally, Term, TermKind, event::Body},
    refusal, require, rulesets,
};

const NEIGHBOURS: u64 = 50;
const MOST_STEPS: usize = 1_000;

fn latest_check(view: &View) -> Result<u64> {
    let kinds = view.game().profile().checks.iter().map(|kind| kind.event.to_owned()).collect();
    let filter = Filter { kinds, newest_first: true, ..Filter::default() };
    let mut found = None;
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
    view.game().narrate(&mut events);

    // A companion is explained with the event that it belongs to.
    let place = (sequence - first) as usize;
    let is_companion = place > 0 && matches!(events[place].body, Some(Body::CheckDetailed(_)));
    let main = place - usize::from(is_companion);
    let mut explanation = explain_check(view, &events[main], events.get(main + 1));
    explanation.event = Some(events[place].clone());
    explanation.command_events = events;

    let slot = header.played_slot();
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
    let Some(shown) = rulesets::read(event).check else { return Explanation::default() };
    let names = view.game().names();
    let subjects = event.subjects();
    let character = names.character(if subjects.second().is_empty() { subjects.character } else { subjects.second() });
    let npc = names.npc(subjects.npc);
    let partly = |total, against, passed| Some(Check { total, against, passed, margin: 0 });
    let public = match shown {
        PublicCheck::Whole(check) => check.cloned(),
        PublicCheck::ByCharacter { total, passed } => partly(total.cloned(), None, passed),
        PublicCheck::Opposed { total, npc_face, passed } => partly(total.cloned(), only_die(npc_face), passed),
        PublicCheck::ByNpc { face, passed } => partly(only_die(face), None, passed),
    };
    let total_label = if matches!(shown, PublicCheck::ByNpc { .. }) { npc } else { character };
    let against_label = if matches!(shown, PublicCheck::Opposed { .. }) { npc } else { "DC" };
    let has_companion = !matches!(shown, PublicCheck::Whole(_));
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

pub fn relationship(view: &View, request: &pb::ExplainRelationshipRequest) -> Result<pb::ExplainRelationshipResponse> {
    let pair = Pair::parse(&request.character, &request.npc)?;
    let state = view.state(view.commit_end(request.as_of_sequence)?)?;
    let is_known = state.characters.iter().any(|row| row.id == *pair.character);
    require!(is_known, UnknownCharacter, "there is no character \"{}\"; the state lists their ids", pair.character);
    require!(
        state.npcs.iter().any(|row| row.id == *pair.npc),
        UnknownNpc,
        "there is no such NPC; the state lists their ids"
    );

    let character = request.character.clone();
    let npc = request.npc.clone();
    let filter = Filter { character, npc, as_of: request.as_of_sequence, newest_first: true, ..Filter::default() };
    let mut ranked = Vec::new();
    let mut cut = false;
    view.scan(&filter, None, |event, next, header| {
        let is_play = matches!(header.kind(), EntryKind::Play | EntryKind::Revised);
        if !is_play || event.superseded || event.subjects().character != request.character {
            return ControlFlow::Continue(());
        }
        let event = view.game().narrated(event, next);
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
        let check = before.filter(|before| matches!(rulesets::read(before).check, Some(PublicCheck::Whole(_))));
        let standing = rulesets::read(&event).standing;
        let is_same_command = check.is_some_and(|check| check.record_time == event.record_time);
        let cause_sequence = if standing.is_some() && is_same_command { event.sequence - 1 } else { event.sequence };
        steps.push(pb::RelationshipStep { standing, cause_sequence, event: Some(event) });
    }

    let today = rulesets::agenda(&state)?.pair(&pair.character, &pair.npc);
    let summary = Vec::from_iter(today.map(|row| format!("{}: {}.", row.title, row.summary())));
    Ok(pb::ExplainRelationshipResponse { steps, cut, summary })
}
