//! What each command about the record adds to the log. A preview shows the [`Note`], and the writer appends it.

use super::{
    amendment, redact,
    replay::{Purpose, Replay},
    rewind::{self, Rewind},
};
use crate::{
    error::Result,
    ledger::{
        Author, Reader,
        draft::{Draft, Drafts, public_note},
        read::{Projection, disputes::check_sequence},
    },
    limits,
    pb::{self, EntryHeader, EntryKind, Event, Record, RecordCommand, command::Kind},
    refusal, require,
};

#[derive(Default)]
pub struct Note {
    pub events: Vec<Event>,
    pub replay: Option<Replay>,
    /// As in the entry's header.
    takes_back: u64,
    returns: u64,
}

impl Note {
    /// It blocks, but for a new dispute. Only that may come while `projection` has more than `reader` does.
    pub fn work_out(
        projection: &Projection,
        reader: &Reader,
        command: &Kind,
        author: &Author,
        purpose: Purpose,
    ) -> Result<Self> {
        let disputes = &projection.disputes;
        let amend = |mut events: Vec<Event>, amendment: &pb::Amendment| {
            let (replay, told) = amendment::work_out(reader, amendment, author, purpose)?;
            events.extend(told);
            Ok(Self { events, replay: Some(replay), ..Self::default() })
        };
        let takes_back = |Rewind { action, events, replay }| Self { events, replay, takes_back: action, returns: 0 };
        let command = RecordCommand::try_from(command)
            .map_err(|()| refusal!(InvalidField, "{} is a game command, and amends nothing", command.name()))?;
        match command {
            RecordCommand::OpenDispute(c) => Ok(Self::of(public_note(disputes.open(c, author, projection.head())?))),
            RecordCommand::ResolveDispute(c) => {
                let ruling = public_note(disputes.resolve(c)?);
                match &c.amendment {
                    Some(amendment) => amend(vec![ruling], amendment),
                    None => Ok(Self::of(ruling)),
                }
            }
            RecordCommand::AmendHistory(c) => {
                let amendment = c.amendment.as_ref().ok_or_else(|| refusal!(MissingField, "amendment is required"))?;
                limits::required_text("amendment.reason", &amendment.reason)?;
                amend(Vec::new(), amendment)
            }
            RecordCommand::UnsealEvent(c) => unseal(reader, c).map(Self::of),
            RecordCommand::RedactEvent(c) => Ok(Self { events: redact::work_out(reader, c)?, ..Self::default() }),
            RecordCommand::Undo(c) => rewind::undo(reader, c, author, purpose).map(takes_back),
            RecordCommand::RevertAmendment(c) => rewind::revert(reader, c, author, purpose).map(takes_back),
            RecordCommand::Redo(c) => {
                let Rewind { action, events, replay } = rewind::redo(reader, c, author, purpose)?;
                Ok(Self { events, replay, takes_back: 0, returns: action })
            }
        }
    }

    /// The preview of an amendment that has no reason or ruling yet.
    pub fn of_amendment(reader: &Reader, amendment: &pb::Amendment, author: &Author) -> Result<Self> {
        let (replay, events) = amendment::work_out(reader, amendment, author, Purpose::Preview)?;
        Ok(Self { events, replay: Some(replay), ..Self::default() })
    }

    fn of(event: Event) -> Self {
        Self { events: vec![event], ..Self::default() }
    }

    /// The whole commit. The projection's game becomes the one that it leads to.
    pub(in crate::ledger) fn into_drafts(
        self,
        author: &Author,
        record: Record,
        projection: &mut Projection,
    ) -> (Draft, Drafts) {
        let Self { events, replay, takes_back, returns } = self;
        let header = EntryHeader { takes_back, returns, ..author.header(EntryKind::Note) };
        let lead = Draft { header, record, events: events.into_iter().collect() };
        match replay {
            Some(replay) => replay.into_drafts(lead, projection),
            None => (lead, Drafts::default()),
        }
    }
}

fn unseal(reader: &Reader, command: &pb::UnsealEvent) -> Result<Event> {
    let sequence = command.sequence;
    let reason = limits::text("reason", &command.reason)?;
    check_sequence("sequence", sequence, reader.head())?;
    let events = reader.history.entry_at(sequence)?.events()?;
    let is_secret = events.iter().any(|event| event.sequence == sequence && event.secret);
    require!(is_secret, NotSealed, "event {sequence} was never sealed; the table sees it already");
    Ok(public_note(pb::EventUnsealed { sequence, reason }))
}
