//! Deciding one submission, and staging its commit.

use super::{CampaignWriter, Submission};
use crate::{
    error::{Error, Result},
    game::dice::{Dice, Faces},
    ledger::{
        amend::{Purpose, Replay},
        draft::{Draft, Versions, public_note},
        read::disputes::check_sequence,
    },
    limits,
    pb::{self, EntryKind, Event, ExecuteResponse, RecordCommand, command::Kind},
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

/// What a command about the record adds to the log.
#[derive(Default)]
struct Note {
    event: Option<Event>,
    replay: Option<Replay>,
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
        self.projection.game.check_dice(&submission.command, &submission.table_dice)?;
        let is_about_the_record = RecordCommand::try_from(&submission.command).is_ok();
        if is_about_the_record { self.decide_note(submission) } else { self.decide_play(submission) }.map(Decided::New)
    }

    fn decide_play(&mut self, submission: &Submission) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        let mut command = submission.command.clone();
        self.projection.game.make_ids(&mut command, None);
        let mut accepted = self.projection.game.check(submission.author.sender(), &command)?;
        let warnings = std::mem::take(&mut accepted.warnings);
        check_expected(submission, head)?;
        if submission.validate_only {
            return Ok(ExecuteResponse { sequence: head, warnings, ..Default::default() });
        }
        let mut dice = Dice::new(Faces::from_table(&submission.table_dice));
        let outcome = accepted.run(&mut dice, None);
        let mut draft = submission.draft(EntryKind::Play, command, outcome.events);
        draft.record.warnings = warnings;
        draft.record.unused_dice = dice.unused();
        draft.record.pinned_days = outcome.pinned_days.unwrap_or(0);
        self.stage_and_answer(draft, Versions::default())
    }

    fn decide_note(&mut self, submission: &Submission) -> Result<ExecuteResponse> {
        let head = self.projection.head();
        let mut command = submission.command.clone();
        if let Kind::OpenDispute(dispute) = &mut command {
            self.projection.disputes.make_id(dispute);
        }
        let Note { event, replay } = self.check_note(submission, &command)?;
        check_expected(submission, head)?;
        if submission.validate_only {
            let warnings = replay.map(|replay| replay.warnings).unwrap_or_default();
            return Ok(ExecuteResponse { sequence: head, warnings, ..Default::default() });
        }
        let draft = submission.draft(EntryKind::Note, command, Vec::from_iter(event));
        let (lead, versions) = match replay {
            Some(replay) => replay.into_drafts(draft, &mut self.projection),
            None => (draft, Versions::default()),
        };
        self.stage_and_answer(lead, versions)
    }

    /// Checks a command about the record, and works out the amendment that it carries.
    ///
    /// One that reads the log is heavy, and so is decided with nothing staged.
    fn check_note(&self, submission: &Submission, command: &Kind) -> Result<Note> {
        let disputes = &self.projection.disputes;
        let head = self.projection.head();
        let purpose = if submission.validate_only { Purpose::Preview } else { Purpose::Commit };
        let replay = |amendment: &pb::Amendment| Replay::new(&self.reader(), amendment, &submission.author, purpose);
        let command = RecordCommand::try_from(command).map_err(|()| refusal!(Internal, "that is a game command"))?;
        Ok(match command {
            RecordCommand::OpenDispute(c) => Note { event: Some(public_note(disputes.open(c, head)?)), replay: None },
            RecordCommand::ResolveDispute(c) => Note {
                event: Some(public_note(disputes.resolve(c)?)),
                replay: c.amendment.as_deref().map(replay).transpose()?,
            },
            RecordCommand::AmendHistory(c) => {
                let amendment =
                    c.amendment.as_deref().ok_or_else(|| refusal!(MissingField, "amendment is required"))?;
                limits::required_text("amendment.reason", &amendment.reason)?;
                Note { event: None, replay: Some(replay(amendment)?) }
            }
            RecordCommand::UnsealEvent(c) => {
                let sequence = c.sequence;
                let reason = limits::text("reason", &c.reason)?;
                check_sequence("sequence", sequence, head)?;
                let events = self.reader().history.entry_at(sequence)?.events()?;
                let is_secret = events.iter().any(|event| event.sequence == sequence && event.secret);
                require!(is_secret, NotSealed, "event {sequence} was never sealed; the table sees it already");
                Note { event: Some(public_note(pb::EventUnsealed { sequence, reason })), replay: None }
            }
        })
    }

    fn stage_and_answer(&mut self, lead: Draft, versions: Versions) -> Result<ExecuteResponse> {
        let warnings = lead.record.warnings.clone();
        let unused_dice = lead.record.unused_dice.clone();
        let events = self.stage(lead, versions)?;
        Ok(ExecuteResponse { sequence: self.projection.head(), events, unused_dice, warnings })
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
