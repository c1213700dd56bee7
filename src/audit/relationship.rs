//! How a relationship came to stand where it does.

use std::ops::ControlFlow;

use super::pages::PAGE_BYTES;
use crate::{
    access::{Filter, View},
    error::Result,
    game::reading::PublicCheck,
    id::Pair,
    pb::{self, EntryKind},
    require, rulesets,
};

const MOST_STEPS: usize = 1_000;

pub fn explain(view: &View, request: &pb::ExplainRelationshipRequest) -> Result<pb::ExplainRelationshipResponse> {
    let state = view.state(view.commit_end(request.as_of_sequence)?)?;
    let pair = Pair::parse(&request.character, state.npc_known_as(&request.npc).map_or(&request.npc, |row| &row.id))?;
    let is_known = state.character_row(&pair.character).is_some();
    require!(is_known, UnknownCharacter, "there is no character \"{}\"; the state lists their ids", pair.character);
    require!(state.npc_row(&pair.npc).is_some(), UnknownNpc, "there is no such NPC; the state lists their ids");

    let character = request.character.clone();
    let npc = request.npc.clone();
    let filter = Filter {
        character,
        npc,
        as_of: request.as_of_sequence,
        newest_first: true,
        seeks_standing: true,
        ..Filter::default()
    };
    let mut ranked = Vec::new();
    let mut cut = false;
    let mut room = view.room().at_most(PAGE_BYTES);
    view.scan(&filter, None, |event, next, header| {
        let is_play = matches!(header.kind(), EntryKind::Play | EntryKind::Revised);
        if !is_play || event.superseded || event.subjects().character != request.character {
            return ControlFlow::Continue(());
        }
        let event = view.game().narrated(event, next);
        cut = ranked.len() == MOST_STEPS || !room.takes(&event);
        if !cut && !event.story.is_empty() {
            ranked.push((view.timeline().rank(header.command_sequence()), event));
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
        let is_same_command = check.is_some_and(|check| check.is_of_same_command_as(&event));
        let cause_sequence = if standing.is_some() && is_same_command { event.sequence - 1 } else { event.sequence };
        steps.push(pb::RelationshipStep { standing, cause_sequence, event: Some(event) });
    }

    let today = rulesets::agenda(&state)?.pair(&pair.character, &pair.npc);
    let summary = Vec::from_iter(today.map(|row| format!("{}: {}.", row.title, row.summary())));
    Ok(pb::ExplainRelationshipResponse { steps, cut, summary })
}
