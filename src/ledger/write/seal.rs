//! Giving drafts their places in the log: sequences, salts and hashes.

use prost::Message;

use crate::{
    error::Result,
    ledger::{
        draft::{Draft, Drafts},
        entry::{ENTRY_EVENTS, Entry, ROOT_BYTES, encode_event, stamp},
        read::Projection,
    },
    limits::EVENTS_PER_COMMAND,
    pb::{self, EntryKind, Event, Salted},
    store::{FORMAT, RawEntry},
};

/// Makes one commit of drafts whose events the game has already taken in. It adds the entries to `sealed`, and gives
/// the events for the answer.
pub fn seal(projection: &mut Projection, lead: Draft, rest: Drafts, sealed: &mut Vec<RawEntry>) -> Result<Vec<Event>> {
    let opening = projection.head() + 1;
    let commit_end = projection.head() + (lead.events.len() + rest.events()) as u64;
    let record_time = Some(pb::now());
    let mut seal = |mut draft: Draft, action: u64, sealed: &mut Vec<RawEntry>| {
        draft.header.action = action;
        draft.header.commit_end = commit_end;
        draft.header.record_time = record_time;
        seal_draft(projection, draft, sealed)
    };
    let mut answer = seal(lead, 0, sealed)?;
    let first_of_rest = sealed.len();
    for draft in rest.into_drafts() {
        seal(draft?, opening, sealed)?;
    }
    // Reading the rest back keeps a large answer and a large draft from being in memory together.
    for raw in &sealed[first_of_rest..] {
        if answer.len() < EVENTS_PER_COMMAND {
            answer.extend(Entry::decode(raw.bytes.clone(), raw.last)?.stamped_events()?);
        }
    }
    answer.truncate(EVENTS_PER_COMMAND);
    Ok(answer)
}

fn seal_draft(projection: &mut Projection, draft: Draft, sealed: &mut Vec<RawEntry>) -> Result<Vec<Event>> {
    let Draft { mut header, record, mut events } = draft;
    let table = projection.game.for_table();
    // The rules date their own events. A note about the record is dated when it is written.
    if !matches!(header.kind(), EntryKind::Creation | EntryKind::Play | EntryKind::Revised) {
        for event in &mut events {
            event.day = table.day();
            event.session = table.open_session();
        }
    }
    header.clock = table.day();
    header.opening = projection.head() + 1;
    header.closing = projection.head() + events.len() as u64;
    if header.before != 0 {
        header.slot = header.opening;
    }
    let mut salted_record = Some(Salted::new(record.encode_to_vec().into()));
    let mut rest = &mut events[..];
    while !rest.is_empty() {
        let companions = rest.iter().skip(ENTRY_EVENTS).take(ENTRY_EVENTS).take_while(|event| event.secret).count();
        let (part, later) = rest.split_at_mut(rest.len().min(ENTRY_EVENTS + companions));
        rest = later;
        header.first = projection.head() + 1;
        let stored = pb::Entry {
            format: FORMAT,
            header: header.encode_to_vec().into(),
            record: salted_record.take(),
            events: part
                .iter_mut()
                .zip(header.first..)
                .map(|(event, sequence)| encode_event(event, sequence))
                .collect(),
            root: Default::default(),
        };
        let mut entry = Entry { stored, header };
        projection.absorb(&entry, part, &record.left_out)?;
        entry.stored.root = projection.tree.root().0[..ROOT_BYTES].to_vec().into();
        sealed.push(entry.to_raw());
        header = entry.header;
    }
    events.iter_mut().for_each(|event| stamp(event, &header));
    Ok(events)
}
