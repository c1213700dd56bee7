//! Taking an action back, and returning it (R24, R27). Every call here blocks.
//!
//! Undoing play voids its commands. All else here *rewinds* a commit: each command that it rewrote gets the version
//! from before it, just as that was stored. A revert rewinds an amendment, and a redo rewinds the undo or the revert.

use super::replay::{NewRollTerms, Purpose, Replay};
use crate::{
    error::Result,
    ledger::{
        Author, Entry, Reader,
        draft::{public_note, secret_note},
        entry::damaged,
        read::disputes::check_sequence,
    },
    limits,
    pb::{self, EntryHeader, EntryKind, Event, event::Body},
    refusal, require,
};

pub struct Rewind {
    /// The action that is taken back or returned.
    pub action: u64,
    pub events: Vec<Event>,
    /// `None` for a ruling that amended nothing.
    pub replay: Option<Replay>,
}

pub fn undo(reader: &Reader, command: &pb::Undo, author: &Author, purpose: Purpose) -> Result<Rewind> {
    let reason = limits::text("reason", &command.reason)?;
    let lead = reader.latest_action()?.ok_or_else(|| refusal!(NothingToUndo, "there is nothing to undo"))?;
    take_back(reader, &lead, reason, NewRollTerms::default(), author, purpose)
}

pub fn revert(reader: &Reader, command: &pb::RevertAmendment, author: &Author, purpose: Purpose) -> Result<Rewind> {
    let sequence = command.sequence;
    let reason = limits::text("reason", &command.reason)?;
    check_sequence("sequence", sequence, reader.head())?;
    let lead = reader.history.entry_at(reader.revertible(sequence)?)?;
    let terms = NewRollTerms {
        skips_decay: command.skip_new_decay,
        holds_tasks: command.hold_new_tasks,
        faces: &command.new_faces,
    };
    take_back(reader, &lead, reason, terms, author, purpose)
}

impl Reader {
    /// The first event of the amendment that holds an event, if that is the newest one that stands.
    pub fn revertible(&self, sequence: u64) -> Result<u64> {
        let projection = &self.projection;
        let holder = projection.timeline.amendment_holding(sequence).ok_or_else(|| {
            refusal!(NotRevertible, "event {sequence} is not part of an amendment; undo it, or amend it")
        })?;
        let header = self.history.entry_at(holder.opening)?.header;
        require!(
            header.takes_back == 0,
            NotRevertible,
            "event {sequence} is part of an undo or a revert; redo returns what that took"
        );
        // A redo speaks for what it returned.
        let opening = if header.returns == 0 { holder.opening } else { header.returns };
        let is_amendment = projection.timeline.amendment_holding(opening).is_some();
        require!(is_amendment, NotRevertible, "event {sequence} is part of a redo; undo takes that back again");
        require!(!projection.actions.is_taken_back(opening), NotRevertible, "amendment #{opening} is reverted already");
        let newest = projection.newest_amendment().unwrap_or(opening);
        require!(newest == opening, NotRevertible, "amendments are reverted newest first, and #{newest} is newer");
        Ok(opening)
    }
}

fn take_back(
    reader: &Reader,
    lead: &Entry,
    reason: String,
    terms: NewRollTerms,
    author: &Author,
    purpose: Purpose,
) -> Result<Rewind> {
    let action = lead.header.opening;
    let replay = match lead.header.kind() {
        EntryKind::Play => Some(void_commands(reader, &lead.header, author, purpose)?),
        EntryKind::Amendment => Some(rewind(reader, &lead.header, terms, author, purpose)?),
        _ => None,
    };
    let told = reader.events_to_tell(lead, reader.head())?;
    let game = &reader.projection.game;
    let summary = game.for_table().summary(&told);
    let mut events = vec![
        public_note(pb::ActionTakenBack { sequence: action, summary, reason: public_reason(&reason, &told) }),
        secret_note(pb::ActionDetailed { summary: game.for_gm().summary(&told), reason }),
    ];
    events.extend(ruling_in(&told).map(|ruling| public_note(pb::DisputeReopened { dispute: ruling.dispute.clone() })));
    Ok(Rewind { action, events, replay })
}

pub fn redo(reader: &Reader, command: &pb::Redo, author: &Author, purpose: Purpose) -> Result<Rewind> {
    let reason = limits::text("reason", &command.reason)?;
    let taken_back = reader.projection.actions.next_to_redo().ok_or_else(|| {
        refusal!(
            NothingToRedo,
            "nothing has been undone since the last action; an amendment can restore an older command"
        )
    })?;
    let action = taken_back.action;
    let undo = reader.history.entry_at(taken_back.by)?;
    let has_versions = undo.header.kind() == EntryKind::Amendment;
    let replay =
        has_versions.then(|| rewind(reader, &undo.header, NewRollTerms::default(), author, purpose)).transpose()?;
    let (public, whole) = summaries(&undo)?;
    let told = reader.history.entry_at(action)?.events()?;
    let mut events = vec![
        public_note(pb::ActionReturned { sequence: action, summary: public, reason: public_reason(&reason, &told) }),
        secret_note(pb::ActionDetailed { summary: whole, reason }),
    ];
    events.extend(ruling_in(&told).cloned().map(public_note));
    Ok(Rewind { action, events, replay })
}

/// What undo would take back, for the GM.
pub fn undo_summary(reader: &Reader) -> Result<Option<pb::ActionSummary>> {
    let Some(lead) = reader.latest_action()? else { return Ok(None) };
    let story = reader.projection.game.for_gm().summary(&reader.events_to_tell(&lead, reader.head())?);
    Ok(Some(pb::ActionSummary { sequence: lead.header.opening, story }))
}

/// What redo would return, for the GM.
pub fn redo_summary(reader: &Reader) -> Result<Option<pb::ActionSummary>> {
    let Some(taken_back) = reader.projection.actions.next_to_redo() else { return Ok(None) };
    let (_, story) = summaries(&reader.history.entry_at(taken_back.by)?)?;
    Ok(Some(pb::ActionSummary { sequence: taken_back.action, story }))
}

fn void_commands(reader: &Reader, action: &EntryHeader, author: &Author, purpose: Purpose) -> Result<Replay> {
    let mut replay = Replay::start(reader, action.opening, NewRollTerms::default(), purpose)?;
    replay.walk(|replay, slot| {
        if slot.stands() && (action.opening..=action.commit_end).contains(&slot.id) {
            return replay.void(replay.read(slot)?, author);
        }
        replay.decide_again(slot)
    })?;
    Ok(replay)
}

/// What was played before the commit comes back as it was stored. Only what was played since is decided again.
fn rewind(
    reader: &Reader,
    commit: &EntryHeader,
    terms: NewRollTerms,
    author: &Author,
    purpose: Purpose,
) -> Result<Replay> {
    let timeline = &reader.projection.timeline;
    // A command that it inserted plays just before the one that it named.
    let inserted = timeline
        .inserted_before(commit.slot)
        .into_iter()
        .find(|slot| (commit.opening..=commit.commit_end).contains(slot));
    let mut replay = Replay::start(reader, inserted.unwrap_or(commit.slot), terms, purpose)?;
    replay.walk(|replay, slot| {
        let was_rewritten =
            timeline.version(slot.id, commit.commit_end).is_some_and(|version| version.opening > commit.opening);
        if Some(slot.id) == inserted {
            replay.void(replay.read(slot)?, author)
        } else if was_rewritten {
            replay.restate(slot, &reader.slot_as_of(slot.id, commit.opening - 1)?)
        } else if timeline.anchor(slot.id) < commit.opening {
            replay.carry_over(slot)
        } else {
            replay.decide_again(slot)
        }
    })?;
    Ok(replay)
}

/// What an undo said that it took back: to the table, and to the GM.
fn summaries(undo: &Entry) -> Result<(String, String)> {
    let mut bodies = undo.events()?.into_iter().filter_map(|event| event.body);
    match (bodies.next(), bodies.next()) {
        (Some(Body::ActionTakenBack(public)), Some(Body::ActionDetailed(whole))) => Ok((public.summary, whole.summary)),
        _ => Err(damaged(undo.header.opening, "it does not say what it took back")),
    }
}

fn ruling_in(events: &[Event]) -> Option<&pb::DisputeResolved> {
    events
        .iter()
        .find_map(|event| if let Some(Body::DisputeResolved(ruling)) = &event.body { Some(ruling) } else { None })
}

/// A reason can give away the secret command that it is about, as an amendment's own can.
fn public_reason(reason: &str, action: &[Event]) -> String {
    let is_known = |event: &Event| match &event.body {
        Some(Body::HistoryAmended(amended)) => !amended.reason.is_empty(),
        _ => !event.secret,
    };
    if action.iter().any(is_known) { reason.to_owned() } else { String::new() }
}
