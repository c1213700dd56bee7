//! Giving drafts their places in the log: sequences, salts and hashes.

use prost::Message;

use super::answer::FirstEvents;
use crate::{
    error::Result,
    ledger::{
        draft::{Draft, Drafts, Piece, Start},
        entry::{Entry, ROOT_BYTES, encode_event, stamp},
        read::Projection,
    },
    pb::{self, EntryHeader, EntryKind, Event, Salted},
    spool::Spool,
    store::{FORMAT, RawEntry},
};

/// Makes one commit of drafts whose events the game has already taken in. It adds the entries to `sealed`, and gives
/// the events for the answer.
pub fn seal(
    projection: &mut Projection,
    lead: Draft,
    rest: Drafts,
    sealed: &mut Spool<RawEntry>,
) -> Result<Vec<Event>> {
    let mut commit = Commit {
        opening: projection.head() + 1,
        end: projection.head() + (lead.events.count() + rest.events()) as u64,
        time: pb::now(),
        header: EntryHeader::default(),
        answer: FirstEvents::default(),
        projection,
        sealed,
    };
    lead.into_pieces().try_for_each(|piece| commit.add(piece))?;
    rest.try_for_each(|piece| commit.add(piece))?;
    commit.projection.note_game();
    Ok(commit.answer.into_events())
}

struct Commit<'a> {
    projection: &'a mut Projection,
    sealed: &'a mut Spool<RawEntry>,
    opening: u64,
    end: u64,
    time: pb::Timestamp,
    /// Of the command that is being sealed.
    header: EntryHeader,
    answer: FirstEvents,
}

impl Commit<'_> {
    fn begin_command(&mut self, start: &mut Start) -> Salted {
        let mut header = std::mem::take(&mut start.header);
        header.opening = self.projection.head() + 1;
        header.closing = self.projection.head() + start.events;
        header.action = if header.opening == self.opening { 0 } else { self.opening };
        header.commit_end = self.end;
        header.record_time = Some(self.time);
        header.clock = self.projection.game.for_table().day();
        if header.before != 0 {
            header.slot = header.opening;
        }
        self.header = header;
        Salted::new(start.record.encode_to_vec().into())
    }

    fn add(&mut self, Piece { start, mut events }: Piece) -> Result {
        let record = start.map(|mut start| self.begin_command(&mut start));
        let mut header = std::mem::take(&mut self.header);
        header.first = self.projection.head() + 1;
        // The rules date their own events. A note about the record is dated when it is written.
        if !matches!(header.kind(), EntryKind::Creation | EntryKind::Play | EntryKind::Revised) {
            for event in &mut events {
                event.day = header.clock;
                event.session = self.projection.game.for_table().open_session();
            }
        }
        let stored = pb::Entry {
            format: FORMAT,
            header: header.encode_to_vec().into(),
            record,
            events: events.iter_mut().zip(header.first..).map(|(event, at)| encode_event(event, at)).collect(),
            root: Default::default(),
        };
        let hashed = Entry { stored, header, mask: None }.hashed()?;
        self.projection.absorb(&hashed, &events)?;
        let mut entry = hashed.entry;
        entry.stored.root = self.projection.tree.root().0[..ROOT_BYTES].to_vec().into();
        self.sealed.push(entry.to_raw());
        if !self.answer.is_full() {
            events.iter_mut().for_each(|event| stamp(event, &entry.header));
            self.answer.add(&entry, events);
        }
        self.header = entry.header;
        Ok(())
    }
}
