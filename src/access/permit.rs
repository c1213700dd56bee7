//! What a player may send, read from the tables of commands, and running a command through the gate.

use super::{Caller, Pass, view::seal};
use crate::{
    error::{Error, Result, blocking},
    ledger::{Executed, Step, Submission},
    pb::{self, command::Kind},
    refusal, require,
    rulesets::{self, GameView},
    wording::phrases::refused,
};

/// The one roll that a player may enter a physical die for.
pub const PLAYERS_ROLL: &str = "character";

impl Pass {
    pub async fn execute(&self, request: pb::ExecuteRequest) -> Result<pb::ExecuteResponse> {
        let as_table = request.as_table;
        let mut submission = Box::new(Submission::new(request, self.caller.author())?);
        submission.leave = Some(self.caller.validity.clone());
        if self.caller.is_gm() {
            let answer = self.submit(submission).await;
            return if as_table { without_secrets(answer) } else { answer };
        }
        submission.check_each_step(|step| check_command(&self.caller, step))?;
        let caller = self.caller.clone();
        // No command of a player's changes a house rule or whose a task is, so every step can be checked beforehand.
        submission.guard = Some(Box::new(move |table, submission| {
            submission.check_each_step(|step| check_against_game(&caller, table, step))
        }));
        let mut answer = self.submit(submission).await?;
        answer.events.iter_mut().filter(|event| event.secret).for_each(seal);
        Ok(answer)
    }

    /// Whatever may have a large answer takes a turn, so that a caller who reads none of them gets only a few.
    async fn submit(&self, submission: Box<Submission>) -> Result<pb::ExecuteResponse> {
        let campaign = self.opened()?;
        let mut turn = if campaign.is_heavy(&submission) { Some(self.share.heavy.take(1).await) } else { None };
        let answer = match campaign.execute(submission).await? {
            Executed::New(answer) => answer,
            Executed::Repeated(repeat) => {
                let held = match turn {
                    Some(turn) => turn,
                    None => self.share.heavy.take(1).await,
                };
                let (answer, held) = blocking(move || Ok((repeat.answer()?, held))).await?;
                turn = Some(held);
                answer
            }
        };
        if let Some(turn) = turn {
            self.keep_turn(turn);
        }
        Ok(answer)
    }
}

/// The GM's answer as the table may read it. What is said to a GM may name a skill or an NPC that it doesn't know.
fn without_secrets(answer: Result<pb::ExecuteResponse>) -> Result<pb::ExecuteResponse> {
    let withheld = |reason: &str| format!("{}; without asTable the GM is told more", refused(reason));
    let mut answer = answer.map_err(|error| Error { message: withheld(&error.refusal.reason()), ..error })?;
    answer.events.iter_mut().filter(|event| event.secret).for_each(seal);
    answer.skipped.iter_mut().for_each(|step| step.message = withheld(&step.reason));
    if !(answer.warnings.is_empty() && answer.unused_dice.is_empty()) {
        answer.warnings =
            vec!["There is a warning, or a die was not used; without asTable the GM is told more.".into()];
        answer.unused_dice.clear();
    }
    Ok(answer)
}

/// What can be told from a player's command alone.
fn check_command(caller: &Caller, step: &Step) -> Result {
    let command = &step.command;
    let spec = rulesets::spec(command.name())?;
    require!(spec.is_for_players, NotAllowed, "{} is the GM's command; ask them", spec.name);
    if let Some(field) = first_sent(command, spec.gm_fields) {
        return Err(refusal!(NotAllowed, "{field} is the GM's to send; leave it out, or ask them"));
    }
    let has_others_die = step.table_dice.iter().any(|die| die.roll != PLAYERS_ROLL);
    require!(!has_others_die, NotAllowed, "a player enters only their own die, the roll {PLAYERS_ROLL:?}");
    check_own(caller, command.subjects().character)
}

/// JSON leaves out every field that was not sent.
fn first_sent(command: &Kind, fields: &[&'static str]) -> Option<&'static str> {
    if fields.is_empty() {
        return None;
    }
    let json = serde_json::json!(pb::Command::of(command.clone()));
    fields.iter().copied().find(|field| json[command.name()].get(field).is_some())
}

fn check_against_game(caller: &Caller, table: GameView, step: &Step) -> Result {
    let may_enter_dice = step.table_dice.is_empty() || table.house_rules().set.players_enter_dice();
    require!(
        may_enter_dice,
        NotAllowed,
        "the server rolls for players, unless the GM sets the house rule playersEnterDice"
    );
    table.character_behind(&step.command).map_or(Ok(()), |character| check_own(caller, character))
}

fn check_own(caller: &Caller, character: &str) -> Result {
    let own =
        if caller.token.characters.is_empty() { "no character".to_owned() } else { caller.token.characters.join(", ") };
    require!(character.is_empty() || caller.plays(character), NotAllowed, "this token acts only for {own}");
    Ok(())
}
