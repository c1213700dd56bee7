//! What one caller may see of a campaign. Every read goes through here, and all but [`View::cast`] may block.

use std::ops::ControlFlow;

use super::{Cursor, Filter};
use crate::{
    error::Result,
    ledger::{Entry, Reader, Timeline},
    pb::{self, Event},
    proof::Hash,
    require,
    rules::{self, Game, Screen, Table},
};

#[derive(Clone)]
pub struct View {
    reader: Reader,
    is_gm: bool,
}

/// The names and dates that a caller may see.
#[derive(Clone, Copy)]
pub struct Cast<'a> {
    pub table: &'a Table,
    screen: Option<&'a Screen>,
}

impl<'a> Cast<'a> {
    pub fn for_gm(game: &'a Game) -> Self {
        Self { table: &game.table, screen: Some(&game.screen) }
    }

    /// Someone whom an amendment took out of the game goes by their id.
    pub fn character(self, id: &'a str) -> &'a str {
        self.table.characters.get(id).map_or(id, |character| &character.name)
    }

    pub fn npc(self, id: &'a str) -> &'a str {
        let unmet = || Some(self.screen?.npcs.get(id)?.name.as_str());
        self.table.met.get(id).map(|npc| &*npc.name).or_else(unmet).unwrap_or(id)
    }
}

/// Leaves the envelope, and nothing else.
pub fn seal(event: &mut Event) {
    let Event { sequence, day, session, record_time, superseded, .. } = *event;
    let actor = std::mem::take(&mut event.actor);
    *event = Event { sequence, day, session, record_time, superseded, actor, sealed: true, ..Event::default() };
}

impl View {
    pub(super) fn new(reader: Reader, is_gm: bool) -> Self {
        Self { reader, is_gm }
    }

    /// The campaign with nothing hidden.
    pub fn as_gm(&self) -> Result<&Reader> {
        require!(self.is_gm, NotAllowed, "that is the GM's; ask them");
        Ok(&self.reader)
    }

    pub fn is_gm(&self) -> bool {
        self.is_gm
    }

    pub fn head(&self) -> u64 {
        self.reader.head()
    }

    pub fn cast(&self) -> Cast<'_> {
        let game = &self.reader.book.game;
        Cast { table: &game.table, screen: self.is_gm.then_some(&game.screen) }
    }

    /// Which commands were amended is no secret.
    pub fn timeline(&self) -> &Timeline {
        &self.reader.book.timeline
    }

    pub fn commit_end(&self, sequence: u64) -> Result<u64> {
        self.reader.commit_end(sequence)
    }

    /// The end of the commit that a request means by a sequence, a day or a session.
    pub fn point(&self, request: &pb::GetStateRequest) -> Result<u64> {
        let day = crate::limits::number("asOfDay", request.as_of_day, 0..=i32::MAX)?;
        match (request.as_of_sequence, day, crate::limits::number("asOfSession", request.as_of_session, 0..=i32::MAX)?)
        {
            (sequence, 0, 0) => self.commit_end(sequence),
            (0, day, 0) => self.reader.end_of_day(day),
            (0, 0, session) => self.reader.end_of_session(session),
            _ => Err(crate::refusal!(InvalidField, "give only one of asOfSequence, asOfDay and asOfSession")),
        }
    }

    pub fn state(&self, commit_end: u64) -> Result<pb::State> {
        Ok(self.state_of(&self.reader.game_at(commit_end)?, commit_end))
    }

    pub fn state_of(&self, game: &Game, sequence: u64) -> pb::State {
        let state = if self.is_gm { rules::gm_view(game) } else { rules::table_view(&game.table) };
        pb::State { sequence, disputes: self.reader.book.docket.disputes(sequence), ..state }
    }

    pub fn is_unsealed(&self, sequence: u64) -> bool {
        self.reader.book.docket.is_unsealed(sequence)
    }

    fn may_read(&self, event: &Event) -> bool {
        self.is_gm || !event.secret || self.is_unsealed(event.sequence)
    }

    /// An entry's events as this caller sees them, marked as they stood at `as_of`.
    fn show(&self, entry: &Entry, as_of: u64) -> Result<Vec<Event>> {
        let (mut events, superseded) = (entry.stamped_events()?, self.timeline().is_superseded(entry, as_of));
        for event in &mut events {
            event.superseded = superseded;
            if !self.may_read(event) {
                seal(event);
            }
        }
        Ok(events)
    }

    /// An entry's public header.
    pub fn header_at(&self, sequence: u64) -> Result<pb::EntryHeader> {
        Ok(self.reader.entry_at("sequence", sequence)?.header)
    }

    /// Visits each event that matches, with the one after it and its entry's header.
    pub fn scan(
        &self,
        filter: &Filter,
        resume: Option<Cursor>,
        mut visit: impl FnMut(&Event, Option<&Event>, &pb::EntryHeader) -> ControlFlow<()>,
    ) -> Result {
        let as_of = self.commit_end(filter.as_of)?;
        let (from, to) = (filter.after.saturating_add(1), as_of);
        let range = match resume {
            None => from..=to,
            Some(cursor) if filter.newest_first => from..=to.min(cursor.sequence),
            Some(cursor) => from.max(cursor.sequence)..=to,
        };
        self.reader.scan(range.clone(), &filter.probe(), filter.newest_first, |entry| {
            let events = self.show(&entry, as_of)?;
            let place = |step: usize| if filter.newest_first { events.len() - 1 - step } else { step };
            let mut places = (0..events.len())
                .map(place)
                .filter(|at| range.contains(&events[*at].sequence) && filter.matches(&events[*at]));
            Ok(places.try_for_each(|at| visit(&events[at], events.get(at + 1), &entry.header)))
        })
    }

    /// The events of a short range.
    pub fn events(&self, from: u64, to: u64) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for entry in self.reader.history.entries(from, to.min(self.head())) {
            events.extend(
                self.show(&entry?, self.head())?.into_iter().filter(|event| (from..=to).contains(&event.sequence)),
            );
        }
        Ok(events)
    }

    /// The stored entries from an event on, with all that the caller may not read reduced to its hash.
    pub fn stored(&self, from: u64, to: u64) -> impl Iterator<Item = Result<Entry>> {
        self.reader.history.entries(from, to.min(self.head())).map(|entry| {
            let mut entry = entry?;
            if !self.is_gm {
                entry.stored.record = entry.stored.record.map(|record| record.withheld());
                for (_, stored) in
                    entry.events()?.iter().zip(&mut entry.stored.events).filter(|(event, _)| !self.may_read(event))
                {
                    stored.body = stored.body.as_ref().map(pb::Salted::withheld);
                }
            }
            Ok(entry)
        })
    }

    /// Closed tasks in the order that they closed, from the cursor's count on, replaying from its sequence.
    pub fn closed_tasks(&self, from: Cursor, most: usize) -> Result<(Vec<pb::Task>, Option<Cursor>)> {
        let Reader { book, history } = &self.reader;
        let start = if from.sequence <= 1 { 1 } else { self.header_at(from.sequence)?.opening };
        let mut game = book.fold(history, self.head(), start, false)?;
        let (mut rows, mut next) = (Vec::new(), None);
        book.timeline.walk(history, start, self.head(), |slot| {
            for event in slot.events()? {
                let closed = game.table.trust.closed();
                game.evolve(&event);
                let (state, id) = (&game.table.trust, event.subjects().task);
                let Some(task) = state.tasks.get(id).filter(|_| state.closed() > closed && closed >= from.skip) else {
                    continue;
                };
                if rows.len() == most {
                    next = Some(Cursor { sequence: book.timeline.anchor(slot.id), skip: closed });
                    return Ok(ControlFlow::Break(()));
                }
                rows.push(rules::trust::task_row(id, task, game.table.day, self.is_gm.then_some(&game.screen.trust)));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((rows, next))
    }

    /// The tasks that can still change, by id, after the given one.
    pub fn open_tasks<'a>(&'a self, after: &'a str) -> impl Iterator<Item = pb::Task> {
        let Game { table, screen } = &self.reader.book.game;
        let open = table
            .trust
            .tasks
            .range(crate::id::TaskId::from(after)..)
            .filter(move |(id, task)| &***id != after && !task.is_closed());
        open.map(|(id, task)| rules::trust::task_row(id, task, table.day, self.is_gm.then_some(&screen.trust)))
    }

    pub fn root(&self) -> Hash {
        self.reader.book.tree.root()
    }

    pub fn prove_inclusion(&self, size: u64, sequence: u64) -> Result<Vec<Hash>> {
        self.reader.prover().inclusion(size, sequence - 1)
    }

    pub fn prove_consistency(&self, size: u64, old_size: u64) -> Result<Vec<Hash>> {
        self.reader.prover().consistency(size, old_size)
    }
}
