//! From a command about the record, as it was sent, to its [`Note`]. Every call here may block.
//!
//! Where words are hidden it is worked out twice: on the log that its sender sees, for its ids, refusals and warnings,
//! and then on the whole log, for what is stored.

use super::{named::Named, note::Note, played::command_of, replay::Purpose};
use crate::{
    error::Result,
    ledger::{
        author::Author,
        read::{Projection, Reader},
        words::{Hidden, Redacting, Veil, has_marker, withheld},
    },
    pb::{Amendment, Command, command::Kind, record::Request},
    require,
    texts::REDACTED,
};

#[derive(Clone, Copy)]
pub struct Logs<'a> {
    /// For a new dispute it may have more than `whole` does.
    pub projection: &'a Projection,
    pub whole: &'a Reader,
    pub veil: Option<&'a Veil>,
}

impl Note {
    /// With a veil, that of a [`Purpose::Preview`] is good only for its refusals and its warnings.
    pub(in crate::ledger) fn of_request(
        logs: Logs,
        mut command: Kind,
        author: &Author,
        purpose: Purpose,
    ) -> Result<Self> {
        let shown = logs.veil.map_or(logs.whole, |veil| &veil.shown);
        if let Kind::OpenDispute(dispute) = &mut command {
            logs.veil.map_or(logs.projection, |_| &shown.projection).disputes.make_id(dispute);
        }
        let (mut note, warnings, kept_words) = match (&command, logs.veil) {
            (Kind::RedactEvent(c), Some(_)) => {
                let note = Self::of_redaction(Redacting::work_out(logs.whole, shown, c)?);
                (note, None, keep_words(logs.whole, shown, &mut command)?)
            }
            (_, None) => {
                let kept_words = keep_words(logs.whole, shown, &mut command)?;
                (Self::work_out(logs.projection, logs.whole, &command, author, purpose)?, None, kept_words)
            }
            (_, Some(veil)) => {
                let seen = Self::work_out(&shown.projection, shown, &command, author, Purpose::Preview)?;
                let made = seen.replay.as_ref().and_then(|replay| replay.replacement.clone());
                if let Some((amendment, made)) = command.amendment_mut().zip(made) {
                    amendment.replacement = Some(Command::of(made).into());
                }
                veil.store_ids(&mut command, &mut []);
                let kept_words = keep_words(logs.whole, shown, &mut command)?;
                let warnings = seen.warnings();
                let note = match purpose {
                    Purpose::Preview => seen,
                    Purpose::Commit => {
                        Self::work_out(logs.projection, logs.whole, &command, author, purpose).map_err(withheld)?
                    }
                };
                (note, Some(warnings), kept_words)
            }
        };
        note.record = author.record(Request::Command(Command::of(command)));
        note.record.warnings = warnings.unwrap_or_else(|| note.warnings());
        note.record.kept_words = kept_words;
        Ok(note)
    }

    /// What a command would do, without hidden words. `veil` is the one that `shown` is read through, if any.
    pub fn preview(shown: &Reader, veil: Option<&Veil>, command: &Kind, author: &Author) -> Result<Self> {
        let whole = veil.map_or(shown, |veil| &veil.whole);
        let logs = Logs { projection: &whole.projection, whole, veil };
        let mut seen = Self::of_request(logs, command.clone(), author, Purpose::Preview)?;
        let replay = seen.replay.as_mut().filter(|replay| !replay.findings.is_provisional);
        let Some((veil, replay)) = veil.zip(replay) else { return Ok(seen) };
        // A few rules read words, and a new die goes by its stored name. So only the whole log gives the true outcome.
        let note = Self::of_request(logs, command.clone(), author, Purpose::Commit)?;
        let mut findings = note.replay.as_ref().map(|replay| replay.findings.clone()).unwrap_or_default();
        let after = veil.over_trial(whole.after_trial(|writer| {
            let (lead, versions) = note.into_drafts(author, &mut writer.projection);
            writer.stage(lead, versions).map(drop)
        })?)?;
        findings.mask(&after, whole.head() + 1)?;
        findings.warnings = std::mem::take(&mut replay.findings.warnings);
        replay.findings = findings;
        replay.game = after.shown.projection.game.clone();
        Ok(seen)
    }
}

/// Puts the words of the command that is replaced in the place of each marker, and gives them. No other is let through.
fn keep_words(whole: &Reader, shown: &Reader, command: &mut Kind) -> Result<Vec<String>> {
    if whole.projection.redactions.newest == 0 || !has_marker(command) {
        return Ok(Vec::new());
    }
    let mut replacement = command.amendment_mut().and_then(|amendment| amendment.replacement.take());
    Hidden::default().restore(command)?;
    let Some(amendment) = command.amendment_mut() else { return Ok(Vec::new()) };
    require!(
        !amendment.set.iter_mut().any(has_marker),
        InvalidField,
        "{REDACTED} stands for hidden words, and can't be set; leave that field out, or type all of it anew"
    );
    let kept = replacement.as_deref_mut().map(|replacement| replaced(whole, shown, amendment)?.restore(replacement));
    amendment.replacement = replacement;
    kept.unwrap_or(Ok(Vec::new()))
}

fn replaced(whole: &Reader, shown: &Reader, amendment: &Amendment) -> Result<Hidden> {
    if amendment.insert {
        return Ok(Hidden::default());
    }
    let slot = Named::find(whole, "amendment.sequence", amendment.sequence)?.slot;
    let newest = |log: &Reader| command_of(&log.slot_as_of(slot, whole.head())?.first);
    Ok(Hidden::between(newest(shown)?, newest(whole)?))
}
