//! Everything that is derived from one campaign's log, up to its head.

use std::ops::ControlFlow;

use prost::Message;
use serde::{Deserialize, Serialize};

use super::{
    docket::Docket,
    entry::{Draft, ENTRY_EVENTS, Entry, ROOT_BYTES, Versions, damaged, encode_event, stamp},
    history::History,
    index::Index,
    timeline::Timeline,
};
use crate::{
    error::Result,
    limits::EVENTS_PER_COMMAND,
    log::{FORMAT, Run},
    pb::{self, EntryHeader, EntryKind, Event, LeftOut, Salted},
    proof::Frontier,
    rules::{self, Game},
};

/// Cloning it is cheap, and gives a view that later commands don't change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Book {
    pub game: Game,
    pub tree: Frontier,
    pub index: Index,
    pub timeline: Timeline,
    pub docket: Docket,
    /// The version of the rules that the campaign was created under.
    pub first_rules: u32,
    /// The first and last events of the latest command, and the last of its commit.
    latest: (u64, u64, u64),
}

impl Book {
    pub fn head(&self) -> u64 {
        self.tree.size()
    }

    pub fn is_between_commits(&self) -> bool {
        self.latest.2 == self.head()
    }

    /// Takes in the next entry: all but the game, which an amendment may fold anew.
    pub fn absorb(&mut self, entry: &Entry, events: &[Event], left_out: &[LeftOut]) -> Result {
        let header = &entry.header;
        if !self.fits(entry) {
            return Err(damaged(self.head() + 1, "an entry is out of place"));
        }
        self.latest = (header.opening, header.closing, header.commit_end);
        if header.first == 1 {
            self.first_rules = header.rules_version;
        }
        if header.first == header.opening {
            self.timeline.absorb(header, left_out);
        }
        let is_note = matches!(header.kind(), EntryKind::Note | EntryKind::Amendment);
        for (event, leaf) in events.iter().zip(entry.leaf_hashes()) {
            self.index.absorb(event, self.tree.push(leaf?));
            if is_note {
                self.docket.absorb(event, &header.actor);
            }
        }
        Ok(())
    }

    /// Whether an entry can follow the head. An archive may come from anywhere, so nothing is taken on trust.
    fn fits(&self, entry: &Entry) -> bool {
        let EntryHeader { first, opening, closing, commit_end, slot, before, .. } = entry.header;
        let (head, kind) = (self.head(), entry.header.kind());
        let follows = if self.latest.1 > head {
            self.latest == (opening, closing, commit_end) && entry.stored.record.is_none()
        } else {
            let in_its_commit = match kind {
                EntryKind::Creation | EntryKind::Play | EntryKind::Note => {
                    self.is_between_commits() && closing == commit_end
                }
                EntryKind::Amendment => self.is_between_commits() && slot < opening,
                EntryKind::Unspecified => false,
                _ => {
                    self.latest.2 == commit_end
                        && if before == 0 { slot < opening } else { slot == opening && before < slot }
                }
            };
            in_its_commit && opening == first && entry.stored.record.is_some()
        };
        follows
            && first == head + 1
            && (kind == EntryKind::Creation) == (first == 1)
            && (entry.last()..=commit_end).contains(&closing)
    }

    /// Makes one commit of drafts whose events the game has already taken in. It adds the entries to `runs`,
    /// and gives the events for the answer.
    pub fn seal(&mut self, lead: Draft, versions: Versions, runs: &mut Vec<Run>) -> Result<Vec<Event>> {
        let (commit_end, record_time) = (self.head() + (lead.events.len() + versions.events()) as u64, Some(pb::now()));
        let mut seal = |mut draft: Draft, runs: &mut Vec<Run>| {
            (draft.header.commit_end, draft.header.record_time) = (commit_end, record_time);
            self.seal_draft(draft, runs)
        };
        let mut answer = seal(lead, runs)?;
        let first_version = runs.len();
        for draft in versions.into_drafts() {
            seal(draft?, runs)?;
        }
        // Reading the versions back keeps a large answer and a large draft from being in memory together.
        for run in &runs[first_version..] {
            if answer.len() < EVENTS_PER_COMMAND {
                answer.extend(Entry::decode(run.bytes.clone(), run.last)?.stamped_events()?);
            }
        }
        answer.truncate(EVENTS_PER_COMMAND);
        Ok(answer)
    }

    fn seal_draft(&mut self, draft: Draft, runs: &mut Vec<Run>) -> Result<Vec<Event>> {
        let Draft { mut header, record, mut events } = draft;
        // The rules date their own events. A note about the record is dated when it is written.
        if !matches!(header.kind(), EntryKind::Creation | EntryKind::Play | EntryKind::Revised) {
            let now = (self.game.table.day, self.game.table.open_session());
            events.iter_mut().for_each(|event| (event.day, event.session) = now);
        }
        (header.opening, header.closing) = (self.head() + 1, self.head() + events.len() as u64);
        (header.rules_version, header.clock) = (rules::VERSION, self.game.table.day);
        if header.before != 0 {
            header.slot = header.opening;
        }
        let mut salted_record = Some(Salted::new(record.encode_to_vec().into()));
        let mut rest = &mut events[..];
        while !rest.is_empty() {
            let companions = rest.iter().skip(ENTRY_EVENTS).take(ENTRY_EVENTS).take_while(|event| event.secret).count();
            let (part, later) = rest.split_at_mut(rest.len().min(ENTRY_EVENTS + companions));
            rest = later;
            header.first = self.head() + 1;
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
            self.absorb(&entry, part, &record.left_out)?;
            entry.stored.root = self.tree.root().0[..ROOT_BYTES].to_vec().into();
            runs.push(entry.to_run());
            header = entry.header;
        }
        events.iter_mut().for_each(|event| stamp(event, &header));
        Ok(events)
    }

    /// The game as it stood at `as_of`, but only up to the slots anchored at or after `before`.
    ///
    /// `to_play_on` is for a game that commands will be checked against, which needs the ids of long-closed tasks.
    pub fn fold(&self, history: &History, as_of: u64, before: u64, to_play_on: bool) -> Result<Game> {
        let usable =
            |sequence: u64| sequence <= as_of && sequence < before && self.timeline.is_untouched(sequence, as_of);
        let (start, mut game) = history.cache.game(history, usable, to_play_on).unwrap_or_default();
        self.timeline.walk(history, start + 1, as_of, |slot| {
            if self.timeline.anchor(slot.id) >= before {
                return Ok(ControlFlow::Break(()));
            }
            slot.events()?.iter().for_each(|event| game.evolve(event));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(game)
    }
}
