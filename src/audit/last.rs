//! What undo, redo and reroll would name.

use std::collections::{BTreeMap, VecDeque};

use crate::{
    access::View,
    error::Result,
    ledger::{RETOLD_EVENTS, Reader, redo_summary, undo_summary},
    pb,
};

const MOST_ROLLS: usize = 50;
/// The dice of an action are looked for in so many of its commands, from its end.
const MOST_COMMANDS: usize = 50;

const MOST_REROLLABLE: usize = 1_000;
const MOST_WAITING: usize = 1_000;

pub fn last_command(view: &View) -> Result<pb::GetLastCommandResponse> {
    let shared = view.as_gm()?.memos.last_command.get(view.head(), || work_out(view))?;
    Ok(pb::GetLastCommandResponse::clone(&shared))
}

/// What one version of a command rolled.
#[derive(Default)]
struct Dice {
    times: BTreeMap<String, usize>,
    last: VecDeque<pb::Roll>,
}

fn dice_of(reader: &Reader, slot: u64) -> Result<Dice> {
    let mut dice = Dice::default();
    for event in reader.slot_as_of(slot, reader.head())?.events() {
        let event = event?;
        for roll in &event.rolls {
            *dice.times.entry(roll.name.clone()).or_default() += 1;
            dice.last.push_back(pb::Roll { sequence: event.sequence, ..event.listed(roll) });
            dice.last.drain(..dice.last.len().saturating_sub(MOST_ROLLS));
        }
    }
    Ok(dice)
}

fn work_out(view: &View) -> Result<pb::GetLastCommandResponse> {
    let reader = view.as_gm()?;
    let last = reader.last_commands()?;
    let mut answer = pb::GetLastCommandResponse {
        sequence: view.head(),
        undo: undo_summary(reader)?,
        redo: redo_summary(reader)?,
        waiting_rolls: reader.projection.game.waiting_rolls(&reader.projection.spares).take(MOST_WAITING).collect(),
        ..Default::default()
    };
    if let Some(slot) = last.standing {
        let Dice { times, last } = dice_of(reader, slot)?;
        let rolled_once = times.into_iter().filter(|(_, times)| *times == 1);
        answer.rerollable = rolled_once.map(|(name, _)| name).take(MOST_REROLLABLE).collect();
        answer.undo_sequence = slot;
        answer.undo_story = view.game().summary(&reader.slot_as_of(slot, view.head())?.sample(RETOLD_EVENTS)?);
        answer.rolls = rolls_of_action(reader, slot, last)?;
    }
    if let Some(slot) = last.voided {
        let events = view.events(slot, view.header_at(slot)?.closing.min(slot + RETOLD_EVENTS as u64))?;
        answer.redo_sequence = slot;
        answer.redo_story = view.game().summary(&events);
    }
    Ok(answer)
}

/// The last dice of a command, which are given, and of the steps before it in its action.
fn rolls_of_action(reader: &Reader, mut slot: u64, mut dice: VecDeque<pb::Roll>) -> Result<Vec<pb::Roll>> {
    let header = reader.history.entry_at(slot)?.header;
    // An inserted command is an action's only one.
    let action = if header.is_rewrite() { slot } else { header.action_sequence() };
    let mut rolls = Vec::new();
    for _ in 0..MOST_COMMANDS {
        rolls.extend(dice.into_iter().rev().take(MOST_ROLLS - rolls.len()));
        if slot == action || rolls.len() == MOST_ROLLS {
            break;
        }
        slot = reader.history.entry_at(slot - 1)?.header.opening;
        dice = dice_of(reader, slot)?.last;
    }
    rolls.reverse();
    Ok(rolls)
}
