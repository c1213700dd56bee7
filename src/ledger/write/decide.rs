//! Deciding one submission, and staging its commit.

use super::{
    CampaignWriter, Submission,
    action::{Run, play_steps},
    submission::Step,
};
use crate::{
    error::{Error, Result},
    ledger::{
        amend::{Note, Purpose},
        draft::{Draft, Drafts},
    },
    pb::{self, Command, ExecuteResponse, RecordCommand, command::Kind, record::Request},
    refusal, require,
};

pub enum Decided {
    New(ExecuteResponse),
    /// The request id was used by the commit that opens here. `refusal` is the answer if that was another request.
    Seen {
        opening: u64,
        refusal: Error,
    },
}

impl CampaignWriter {
    /// A refusal leaves the writer as it was.
    pub fn decide(&mut self, submission: &Submission) -> Result<Decided> {
        let table = self.projection.game.for_table();
        let allowed = submission.guard.as_ref().map_or(Ok(()), |guard| guard(table, submission));
        if let Some(opening) = submission.identity.and_then(|identity| self.find_request(identity.key)) {
            let reused = || refusal!(RequestIdReused, "this requestId was used for another request; send a fresh one");
            return Ok(Decided::Seen { opening, refusal: allowed.err().unwrap_or_else(reused) });
        }
        allowed?;
        let answer = match &submission.steps[..] {
            [only] if RecordCommand::try_from(&only.command).is_ok() => self.decide_note(submission, only),
            _ => self.decide_play(submission),
        };
        answer.map(Decided::New)
    }

    fn decide_play(&mut self, submission: &Submission) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        let is_current = check_expected(submission, head);
        if submission.steps.len() > 1 || submission.validate_only || is_current.is_err() {
            let (lead, _) = play_steps(&mut self.projection.game.clone(), submission, Run::Rehearsal)?;
            is_current?;
            if submission.validate_only {
                return Ok(ExecuteResponse { sequence: head, warnings: lead.record.warnings, ..Default::default() });
            }
        }
        let (lead, rest) = play_steps(&mut self.projection.game, submission, Run::ForReal)?;
        self.stage_and_answer(submission, lead, rest)
    }

    /// One that reads the log is heavy, and so is decided with nothing staged.
    fn decide_note(&mut self, submission: &Submission, step: &Step) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        self.projection.game.check_dice(&step.command, &step.table_dice)?;
        let mut command = step.command.clone();
        if let Kind::OpenDispute(dispute) = &mut command {
            self.projection.disputes.make_id(dispute);
        }
        let purpose = if submission.validate_only { Purpose::Preview } else { Purpose::Commit };
        let note = Note::work_out(&self.projection, &self.reader(), &command, &submission.author, purpose)?;
        check_expected(submission, head)?;
        if submission.validate_only {
            let warnings = note.replay.map(|replay| replay.findings.warnings).unwrap_or_default();
            return Ok(ExecuteResponse { sequence: head, warnings, ..Default::default() });
        }
        let record = submission.author.record(Request::Command(Command::of(command)));
        let (lead, versions) = note.into_drafts(&submission.author, record, &mut self.projection);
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
