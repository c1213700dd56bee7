//! Deciding one submission, and staging its commit.

use super::{
    CampaignWriter, Submission,
    action::{Run, play_steps},
    board::Board,
    submission::Step,
};
use crate::{
    error::{Error, Result},
    ledger::{
        amend::{Logs, Note, Purpose},
        draft::{Draft, Drafts},
        words::Veil,
    },
    pb::{self, ExecuteResponse, RecordCommand},
    refusal, require,
};

pub enum Decided {
    New(ExecuteResponse),
    /// The request id was used by the commit that opens here. `refusal` is the answer if that was another request.
    Seen {
        opening: u64,
        refusal: Error,
    },
    /// Words are hidden, and it was given no veil to be decided by.
    NeedsVeil,
}

impl CampaignWriter {
    /// A refusal leaves the writer as it was. `veil` is that of its head, and so comes only when nothing is staged.
    pub fn decide(&mut self, submission: &Submission, veil: Option<&Veil>) -> Result<Decided> {
        if veil.is_none() && !self.projection.redactions.hide_nothing() {
            return Ok(Decided::NeedsVeil);
        }
        let table = veil.map_or(&self.projection, |veil| &veil.shown.projection).game.for_table();
        let allowed = submission.guard.as_ref().map_or(Ok(()), |guard| guard(table, submission));
        if let Some(opening) = submission.identity.and_then(|identity| self.find_request(identity.key)) {
            let reused = || refusal!(RequestIdReused, "this requestId was used for another request; send a fresh one");
            return Ok(Decided::Seen { opening, refusal: allowed.err().unwrap_or_else(reused) });
        }
        allowed?;
        let answer = match &submission.steps[..] {
            [only] if RecordCommand::try_from(&only.command).is_ok() => self.decide_note(submission, only, veil),
            _ => self.decide_play(submission, veil),
        };
        answer.map(Decided::New)
    }

    fn decide_play(&mut self, submission: &Submission, veil: Option<&Veil>) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        let is_current = check_expected(submission, head);
        if submission.steps.len() > 1 || submission.validate_only || is_current.is_err() {
            let (lead, _) = play_steps(Board::new(&mut self.projection.clone(), veil), submission, Run::Rehearsal)?;
            is_current?;
            if submission.validate_only {
                return Ok(ExecuteResponse { sequence: head, warnings: lead.record.warnings, ..Default::default() });
            }
        }
        let (lead, rest) = play_steps(Board::new(&mut self.projection, veil), submission, Run::ForReal)?;
        self.stage_and_answer(submission, lead, rest)
    }

    /// One that reads the log is heavy, and so is decided with nothing staged.
    fn decide_note(&mut self, submission: &Submission, step: &Step, veil: Option<&Veil>) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        self.projection.game.check_dice(&step.command, &step.table_dice)?;

        let purpose = if submission.validate_only { Purpose::Preview } else { Purpose::Commit };
        let logs = Logs { projection: &self.projection, whole: &self.reader(), veil };
        let note = Note::of_request(logs, step.command.clone(), &submission.author, purpose)?;
        check_expected(submission, head)?;
        if submission.validate_only {
            return Ok(ExecuteResponse { sequence: head, warnings: note.record.warnings, ..Default::default() });
        }

        let (lead, versions) = note.into_drafts(&submission.author, &mut self.projection);
        self.stage_and_answer(submission, lead, versions)
    }

    fn stage_and_answer(&mut self, submission: &Submission, mut lead: Draft, rest: Drafts) -> Result<ExecuteResponse> {
        if let Some(identity) = submission.identity {
            identity.put_in(&mut lead.record);
        }
        let pb::Record { warnings, unused_dice, skipped, .. } = &lead.record;
        let mut answer = ExecuteResponse {
            warnings: warnings.clone(),
            unused_dice: unused_dice.clone(),
            skipped: skipped.clone(),
            ..Default::default()
        };
        answer.events = self.stage(lead, rest)?;
        answer.sequence = self.projection.head();
        Ok(answer)
    }
}

/// This is checked last, so that a caller first hears of anything that a fresh look would not mend.
fn check_expected(submission: &Submission, head: u64) -> Result {
    let expected = submission.expected_sequence.unwrap_or(head);
    require!(
        expected == head,
        StaleSequence,
        "the campaign is at event {head}, not {expected}; look at it again, then retry"
    );
    Ok(())
}
