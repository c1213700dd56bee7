//! What undo, redo and reroll would name.

use std::collections::BTreeMap;

use crate::{
    access::View,
    error::Result,
    ledger::{RETOLD_EVENTS, Reader, redo_summary, undo_summary},
    pb,
};

const MOST_ROLLS: usize = 50;
/// The dice of an action are looked for in so many of its commands, from its end.
const MOST_COMMANDS: usize = 50;

pub fn last_command(view: &View) -> Result<pb::GetLastCommandResponse> {
    let reader = view.as_gm()?;
    let last = reader.last_commands()?;
    let mut answer = pb::GetLastCommandResponse {
        sequence: view.head(),
        undo: undo_summary(reader)?,
        redo: redo_summary(reader)?,
        ..Default::default()
    };
    if let Some(slot) = last.standing {
        let events = reader.slot_as_of(slot, view.head())?.events()?;
        let mut rolled = BTreeMap::<&str, usize>::new();
        events.iter().flat_map(|event| &event.rolls).for_each(|roll| *rolled.entry(&roll.name).or_default() += 1);
        answer.rerollable =
            rolled.into_iter().filter(|(_, times)| *times == 1).map(|(name, _)| name.to_owned()).collect();
        answer.undo_sequence = slot;
        answer.undo_story = view.game().summary(&events[..events.len().min(RETOLD_EVENTS)]);
        answer.rolls = rolls_of_action(reader, slot, events)?;
    }
    if let Some(slot) = last.voided {
        let events = view.events(slot, view.header_at(slot)?.closing.min(slot + RETOLD_EVENTS as u64))?;
        answer.redo_sequence = slot;
        answer.redo_story = view.game().summary(&events);
    }
    Ok(answer)
}

/// The last dice of a command, whose events are given, and of the steps before it in its action.
fn rolls_of_action(reader: &Reader, mut slot: u64, mut events: Vec<pb::Event>) -> Result<Vec<pb::Roll>> {
    let header = reader.history.entry_at(slot)?.header;
    // An inserted command is an action's only one.
    let action = if header.is_rewrite() { slot } else { header.action_sequence() };
    let mut rolls = Vec::new();
    for _ in 0..MOST_COMMANDS {
        let dice = events.iter().rev().flat_map(|event| {
            event.rolls.iter().rev().map(|roll| pb::Roll { sequence: event.sequence, ..event.listed(roll) })
        });
        rolls.extend(dice.take(MOST_ROLLS - rolls.len()));
        if slot == action || rolls.len() == MOST_ROLLS {
            break;
        }
        slot = reader.history.entry_at(slot - 1)?.header.opening;
        events = reader.slot_as_of(slot, reader.head())?.events()?;
    }
    rolls.reverse();
    Ok(rolls)
}
