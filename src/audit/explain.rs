//! Why a roll came out as it did.

use std::ops::ControlFlow;

use super::{terms, versions};
use crate::{
    access::{Filter, View},
    error::Result,
    game::reading::PublicCheck,
    ledger::Place,
    pb::{self, Check, EntryKind, Event, ExplainEventResponse as Explanation, Tally, Term, TermKind, event::Body},
    refusal, rulesets,
    wording::Names,
};

const NEIGHBOURS: u64 = 50;
const MOST_DISPUTES: usize = 100;

fn latest_check(view: &View) -> Result<u64> {
    let kinds = view.game().profile().checks.iter().map(|kind| kind.event.to_owned()).collect();
    let filter = Filter { kinds, newest_first: true, seeks_standing: true, ..Filter::default() };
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

    let place = (sequence - first) as usize;
    let main = &events[versions::main_place(&events, place)];
    let mut explanation = explain_check(&view.game().names(), main, events.get((main.sequence + 1 - first) as usize));
    if explanation.sealed_sequence > 0 && view.is_unsealed(explanation.sealed_sequence) {
        explanation.sealed_sequence = 0;
    }
    if let Some(slot) = header.played_slot() {
        // A superseded check is traced through the history that it was part of.
        let as_of = if main.superseded { header.commit_end } else { view.head() };
        terms::trace(view, main, Place { slot, sequence: main.sequence, as_of }, &mut explanation)?;
        explanation.amendable = true;
        explanation.restorable = !view.timeline().stands(slot);
    }
    explanation.newest_sequence = versions::newest(view, &header, &events[place])?;
    explanation.disputes = versions::disputes(view, &header, main, MOST_DISPUTES + 1)?;
    explanation.played_sequence = if header.is_rewrite() { view.timeline().anchor(header.slot) } else { sequence };
    explanation.revertible = view.as_gm().is_ok_and(|reader| reader.revertible(sequence).is_ok());
    explanation.event = Some(events[place].clone());
    if let Ok(reader) = view.as_gm()
        && let Some(pb::record::Request::Command(command)) =
            reader.history.entry_at(header.opening)?.record()?.and_then(|record| record.request)
    {
        explanation.command = Some(command);
    }
    Ok(fitted(view, explanation, events, place))
}

/// Adds the neighbours of the event at a place, nearest first, for as long as the answer has room.
fn fitted(view: &View, mut explanation: Explanation, mut events: Vec<Event>, place: usize) -> Explanation {
    let mut disputes = std::mem::take(&mut explanation.disputes);
    let has_more_disputes = disputes.drain(MOST_DISPUTES.min(disputes.len())..).count() > 0;
    let mut room = view.room();
    room.takes(&explanation);
    let mut nearest: Vec<usize> = (0..events.len()).collect();
    nearest.sort_by_key(|other| other.abs_diff(place));
    let kept: Vec<usize> = nearest.into_iter().take_while(|other| room.takes(&events[*other])).collect();
    let cut = room.cuts(&mut disputes) || has_more_disputes || kept.len() < events.len();
    events.truncate(kept.iter().max().map_or(0, |last| last + 1));
    events.drain(..kept.iter().min().copied().unwrap_or(0));
    Explanation { command_events: events, disputes, cut, ..explanation }
}

/// A side of a check of which only the die is known. Its total is left at 0.
fn only_die(face: i32) -> Option<Tally> {
    Some(Tally {
        terms: vec![Term { kind: TermKind::Die.into(), label: "d20".into(), value: face, ..Term::default() }],
        total: 0,
    })
}

/// As much of an event's check as it and the event after it show.
pub fn explain_check(names: &Names, event: &Event, next: Option<&Event>) -> Explanation {
    let Some(shown) = rulesets::read(event).check else { return Explanation::default() };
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
        sealed_sequence: companion.map_or(0, |next| next.sequence),
        check: whole.or(public),
        total_label: total_label.into(),
        against_label: against_label.into(),
        ..Explanation::default()
    }
}
