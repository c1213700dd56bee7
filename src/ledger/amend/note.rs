//! What each command about the record adds to the log. A preview shows the [`Note`], and the writer appends it.

use super::{
    amendment,
    replay::{Purpose, Replay},
    rewind::{self, Rewind},
};
use crate::{
    error::Result,
    ledger::{
        Author, Reader,
        draft::{Draft, Drafts, public_note},
        read::{Projection, disputes::check_sequence},
        words::Redacting,
    },
    limits,
    pb::{self, EntryHeader, EntryKind, Event, Record, RecordCommand, command::Kind},
    refusal, require,
    wording::preview::same_words,
};

#[derive(Default)]
pub struct Note {
    pub events: Vec<Event>,
    pub replay: Option<Replay>,
    /// For a redaction, as in a preview.
    pub redacted: Vec<pb::TypedWords>,
    pub same_words: Vec<pb::TypedWords>,
    pub(in crate::ledger) record: Record,
    /// As in the entry's header.
    takes_back: u64,
    returns: u64,
}

impl Note {
    /// It blocks, but for a new dispute. Only that may come while `projection` has more than `reader` does.
    pub(super) fn work_out(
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
        let takes_back =
            |Rewind { action, events, replay }| Self { events, replay, takes_back: action, ..Self::default() };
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
            RecordCommand::RedactEvent(c) => Redacting::work_out(reader, reader, c).map(Self::of_redaction),
            RecordCommand::Undo(c) => rewind::undo(reader, c, author, purpose).map(takes_back),
            RecordCommand::RevertAmendment(c) => rewind::revert(reader, c, author, purpose).map(takes_back),
            RecordCommand::Redo(c) => {
                let Rewind { action, events, replay } = rewind::redo(reader, c, author, purpose)?;
                Ok(Self { events, replay, returns: action, ..Self::default() })
            }
        }
    }

    pub(super) fn of_redaction(Redacting { events, redacted, same_words }: Redacting) -> Self {
        Self { events, redacted, same_words, ..Self::default() }
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let of_replay = self.replay.iter().flat_map(|replay| replay.findings.warnings.iter().cloned());
        of_replay.chain(same_words(&self.same_words)).collect()
    }

    fn of(event: Event) -> Self {
        Self { events: vec![event], ..Self::default() }
    }

    /// The whole commit. The projection's game becomes the one that it leads to.
    pub(in crate::ledger) fn into_drafts(self, author: &Author, projection: &mut Projection) -> (Draft, Drafts) {
        let Self { events, replay, record, takes_back, returns, .. } = self;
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
