//! An action: game commands that are played in order, and stored as one commit (R21, R22).

use tonic::Code;

use super::{
    board::Board,
    submission::{Step, Submission},
};
use crate::{
    error::{Error, Result},
    game::{
        dice::Dice,
        spec::{NamedFor, Whom},
    },
    ledger::draft::{Draft, Drafts},
    limits,
    pb::{self, TableDice, command::Kind},
    refusal, rulesets,
};

/// The commands that have been played so far. The first one's record speaks for them all.
#[derive(Default)]
pub struct Action {
    lead: Option<Draft>,
    rest: Drafts,
    events: usize,
    /// Of the later commands it keeps only what the first one's record says of them.
    is_rehearsal: bool,
    skipped: Vec<pb::SkippedStep>,
    dice_of_skipped: Vec<TableDice>,
}

impl Action {
    pub fn push(&mut self, mut draft: Draft) {
        self.events += draft.events.count();
        let Some(lead) = &mut self.lead else {
            self.lead = Some(draft);
            return;
        };
        let warnings = &mut lead.record.warnings;
        for warning in std::mem::take(&mut draft.record.warnings) {
            if warnings.len() < limits::STEPS && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        lead.record.unused_dice.append(&mut draft.record.unused_dice);
        if !self.is_rehearsal {
            self.rest.push(draft);
        }
    }

    /// `None` if nothing was played.
    pub fn into_drafts(self) -> Option<(Draft, Drafts)> {
        let mut lead = self.lead?;
        lead.record.skipped = self.skipped;
        lead.record.unused_dice.extend(self.dice_of_skipped);
        Some((lead, self.rest))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    /// On a copy of the game, with stand-ins for the server's dice, to find all that refuses the action as a whole.
    Rehearsal,
    /// With real dice. After a rehearsal, or with a single step, it can't be refused once it has changed the game.
    ForReal,
}

/// Plays a submission's steps.
pub fn play_steps(mut board: Board, submission: &Submission, run: Run) -> Result<(Draft, Drafts)> {
    let mut action = Action { is_rehearsal: run == Run::Rehearsal, ..Action::default() };
    let mut has_rolled = false;
    let mut last_task = String::new();
    let mut first_refusal = None;
    for (place, step) in submission.steps.iter().enumerate() {
        let (command, mut table_dice) = fill_in(&board, step, &last_task)?;
        if place + 1 < submission.steps.len() {
            command.subjects().task.clone_into(&mut last_task);
        }
        let to_dice = if run == Run::Rehearsal { Dice::rehearsing } else { Dice::new };
        let played = limits::events(action.events + 1, "Send fewer steps at a time.")
            .and_then(|()| board.play(&submission.author, command, &mut table_dice, to_dice));
        match played {
            Ok(played) => {
                has_rolled |= played.has_rolled;
                action.push(played.draft);
            }
            Err(error) => {
                let is_left_out = match run {
                    Run::Rehearsal if is_malformed(&error) => false,
                    Run::Rehearsal | Run::ForReal => has_rolled || step.is_optional,
                };
                if !is_left_out {
                    return Err(submission.at_step(place, error));
                }
                let reason = error.refusal.reason();
                action.skipped.push(pb::SkippedStep { step: place as i32 + 1, reason, message: error.message.clone() });
                action.dice_of_skipped.extend(table_dice);
                first_refusal.get_or_insert(submission.at_step(place, error));
            }
        }
    }
    action.into_drafts().ok_or_else(|| first_refusal.unwrap_or_else(|| refusal!(MissingField, "steps is empty")))
}

/// It would be refused whatever the state of the game.
fn is_malformed(error: &Error) -> bool {
    !error.depends_on_state
        && matches!(error.refusal.code(), Code::InvalidArgument | Code::ResourceExhausted | Code::PermissionDenied)
}

/// The step's command with the ids that it left out, and its dice under their full names.
fn fill_in(board: &Board, step: &Step, last_task: &str) -> Result<(Kind, Vec<TableDice>)> {
    let mut command = step.command.clone();
    let mut table_dice = step.table_dice.clone();
    board.make_ids(&mut command);
    let game = board.shown();
    for given in &mut table_dice {
        if let Some((die, Whom::Pair { character, npc })) = game.profile().die_named(&given.roll) {
            given.roll = die.name_for_pair(character, game.for_gm().current_npc_id(npc));
        }
    }
    // A note that names no task is about none.
    let is_note = matches!(command, Kind::AddNote(_));
    if let Some(task) = command.task_mut().filter(|task| task.is_empty() && !last_task.is_empty() && !is_note) {
        last_task.clone_into(task);
        for die in rulesets::spec(command.name())?.dice.iter().filter(|die| die.named_for == NamedFor::Task) {
            for given in table_dice.iter_mut().filter(|given| given.roll == die.name) {
                given.roll = die.name_for(last_task);
            }
        }
    }
    Ok((command, table_dice))
}
