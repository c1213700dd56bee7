//! Taking an action back, and returning it (R24, R27). Every call here blocks.
//!
//! Undoing play voids its commands. All else here *rewinds* a commit: each command that it rewrote gets the version
//! from before it, just as that was stored. A revert rewinds the newest amendment, and a redo rewinds the undo or the
//! revert. An amendment that others have followed can't be rewound, and `revert.rs` takes it out.

use super::{
    played::Played,
    replay::{NewRollTerms, Purpose, Replay},
    revert,
};
use crate::{
    error::Result,
    ledger::{
        Author, Entry, Reader,
        draft::{public_note, secret_note},
        entry::damaged,
        read::{Slot, disputes::check_sequence},
    },
    limits,
    pb::{self, EntryHeader, EntryKind, Event, event::Body},
    refusal,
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
        EntryKind::Amendment if reader.projection.is_newest(action) => {
            Some(rewind(reader, &lead.header, terms, author, purpose)?)
        }
        EntryKind::Amendment => Some(revert::take_out(reader, lead, terms, author, purpose)?),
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

/// Nothing stands after the latest action, so the replay ends with it.
fn void_commands(reader: &Reader, action: &EntryHeader, author: &Author, purpose: Purpose) -> Result<Replay> {
    let mut replay = Replay::between(reader, action.opening, action.commit_end, NewRollTerms::default(), purpose)?;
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
    let mut replay = Replay::start(reader, revert::first_slot(timeline, commit), terms, purpose)?;
    replay.lifted.spares.end_waiver_of(commit.opening);
    replay.walk(|replay, slot| {
        if timeline.anchor(slot.id) > commit.opening {
            return replay.decide_again(slot);
        }
        if slot.id > commit.opening {
            return if slot.stands() { replay.void(replay.read(slot)?, author) } else { Ok(()) };
        }
        if slot.header().opening < commit.opening {
            return replay.carry_over(slot);
        }
        let earlier = reader.slot_as_of(slot.id, commit.opening - 1)?;
        let was_rewritten =
            timeline.version(slot.id, commit.commit_end).is_some_and(|version| version.opening > commit.opening);
        if was_rewritten || !is_same(&replay.read(slot)?, &earlier)? {
            replay.restate(slot, &earlier)
        } else {
            replay.carry_over(slot)
        }
    })?;
    Ok(replay)
}

/// Whether the later amendments, which were all taken back, have left a command as it was.
fn is_same(now: &Played, earlier: &Slot) -> Result<bool> {
    Ok(now.stands == earlier.stands() && now.came_out_as(&earlier.events().collect::<Result<_>>()?)?)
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
