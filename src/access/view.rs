//! What one caller may see of a campaign. Every read goes through here, and all but [`View::game`] may block.

use std::{ops::ControlFlow, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

use super::{Caller, Filter};
use crate::{
    error::Result,
    game::origin::Origin,
    ledger::{Author, Disputes, Entry, Leash, Note, Place, Reader, Restore, Setter, Timeline, Veil, one_by_one},
    paging::{Cursor, Encoding, Pager, Room},
    pb::{self, Event},
    proof::Hash,
    require,
    rulesets::GameView,
    wording::Namesakes,
};

#[derive(Clone)]
pub struct View {
    /// It has no hidden words.
    reader: Reader,
    veil: Option<Arc<Veil>>,
    is_gm: bool,
    encoding: Option<Encoding>,
}

/// Leaves the envelope, and nothing else.
pub fn seal(event: &mut Event) {
    let Event { sequence, day, session, record_time, superseded, action_sequence, command_sequence, rewrite, .. } =
        *event;
    let actor = std::mem::take(&mut event.actor);
    *event = Event {
        sequence,
        day,
        session,
        record_time,
        superseded,
        action_sequence,
        command_sequence,
        rewrite,
        actor,
        sealed: true,
        ..Event::default()
    };
}

impl View {
    pub(super) fn new(reader: Reader, veil: Option<Arc<Veil>>, caller: &Caller) -> Self {
        Self { reader, veil, is_gm: caller.is_gm(), encoding: caller.encoding }
    }

    pub(super) fn on_leash(&self, leash: &Leash) -> Self {
        let veil = self.veil.as_ref().map(|veil| Arc::new(veil.on_leash(leash)));
        Self { reader: self.reader.on_leash(leash), veil, ..*self }
    }

    /// What an answer to this caller can take.
    pub fn room(&self) -> Room {
        Room::new(self.encoding)
    }

    pub fn pager(&self, token: &str) -> Result<Pager> {
        Pager::new(self.room(), token)
    }

    /// The GM and the table each have their own, since it holds what they can see.
    pub fn bookmark<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.reader.bookmark(&self.own_name(name))
    }

    pub fn set_bookmark(&self, name: &str, value: Option<&impl Serialize>) {
        self.reader.set_bookmark(&self.own_name(name), value);
    }

    fn own_name(&self, name: &str) -> String {
        format!("{name}-{}", if self.is_gm { "gm" } else { "table" })
    }

    /// The campaign with the GM's secrets.
    pub fn as_gm(&self) -> Result<&Reader> {
        require!(self.is_gm, NotAllowed, "that is the GM's; ask them");
        Ok(&self.reader)
    }

    /// What a command about the record would do.
    pub fn preview(&self, command: &pb::command::Kind, author: &Author) -> Result<Note> {
        Note::preview(self.as_gm()?, self.veil.as_deref(), command, author)
    }

    pub fn is_gm(&self) -> bool {
        self.is_gm
    }

    pub fn head(&self) -> u64 {
        self.reader.head()
    }

    /// The last event that is not sealed from this caller.
    pub fn last_readable(&self) -> u64 {
        if self.is_gm { self.head() } else { self.reader.projection.last_public }
    }

    /// The game at the head.
    pub fn game(&self) -> GameView<'_> {
        GameView::new(&self.reader.projection.game, self.is_gm)
    }

    /// The game at the end of a commit.
    pub fn with_game_at<T>(&self, commit_end: u64, read: impl FnOnce(GameView) -> T) -> Result<T> {
        Ok(read(GameView::new(&self.reader.game_at(commit_end)?, self.is_gm)))
    }

    /// Which commands were amended is no secret.
    pub fn timeline(&self) -> &Timeline {
        &self.reader.projection.timeline
    }

    /// Nor is which actions were taken back.
    pub fn is_taken_back(&self, action: u64) -> bool {
        self.reader.projection.actions.is_taken_back(action)
    }

    pub fn restores(&self) -> &[Restore] {
        &self.reader.projection.restores
    }

    /// Nor is any dispute.
    pub fn disputes(&self) -> &Disputes {
        &self.reader.projection.disputes
    }

    /// The command that set a number, if this caller may know it.
    pub fn setter(&self, place: Place, origin: &Origin) -> Result<Option<Setter>> {
        if self.is_gm || origin.owner.is_public() { Setter::find(&self.reader, place, origin) } else { Ok(None) }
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

    pub fn state(&self, commit_end: u64) -> Result<Arc<pb::State>> {
        if commit_end == self.head() {
            return Ok(self.present().state.clone());
        }
        let make = || self.with_game_at(commit_end, |game| self.with_disputes(game.state(), commit_end));
        self.reader.memos.past[usize::from(self.is_gm)].get(commit_end, make)
    }

    /// The same, with the names that tell namesakes apart.
    pub fn named_state(&self, commit_end: u64) -> Result<Arc<Namesakes>> {
        Ok(if commit_end == self.head() { self.present() } else { Arc::new(Namesakes::of(self.state(commit_end)?)) })
    }

    /// The state at the head. It is made from the last one where that can be done.
    fn present(&self) -> Arc<Namesakes> {
        let memo = &self.reader.memos.present[usize::from(self.is_gm)];
        memo.get(self.head(), &self.reader.projection.game, |last| {
            let state = last.map_or_else(|| self.game().state(), |(game, state)| self.game().state_from(&game, state));
            self.with_disputes(state, self.head())
        })
    }

    fn with_disputes(&self, mut state: pb::State, commit_end: u64) -> pb::State {
        self.disputes().fill(&mut state, commit_end);
        state
    }

    /// What differs between the ends of two commits, in sentences.
    pub fn changes(&self, from: u64, to: u64) -> Result<Vec<String>> {
        let games = [self.reader.game_at(from)?, self.reader.game_at(to)?];
        let [before, after] = games.each_ref().map(|game| GameView::new(game, self.is_gm));
        Ok(before.changes(after, |[old, new]| {
            self.disputes().fill(old, from);
            self.disputes().fill(new, to);
        }))
    }

    pub fn is_unsealed(&self, sequence: u64) -> bool {
        self.reader.projection.disputes.is_unsealed(sequence)
    }

    fn may_read(&self, event: &Event) -> bool {
        self.is_gm || !event.secret || self.is_unsealed(event.sequence)
    }

    /// An entry's events as this caller sees them, marked as they stood at `as_of`.
    fn show(&self, entry: &Entry, as_of: u64) -> Result<Vec<Event>> {
        let mut events = entry.stamped_events()?;
        let superseded = self.timeline().is_superseded(entry, as_of);
        for event in &mut events {
            event.superseded = superseded;
            if !self.may_read(event) {
                seal(event);
            }
        }
        Ok(events)
    }

    /// The creation, as this caller's archive has it.
    pub fn first_entry(&self) -> Result<Entry> {
        self.stored(1, 1, false).next().unwrap_or_else(|| self.reader.history.entry_at(1))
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
        visit: impl FnMut(&Event, Option<&Event>, &pb::EntryHeader) -> ControlFlow<()>,
    ) -> Result {
        self.scan_to(u64::MAX, filter, resume, visit)
    }

    /// As [`Self::scan`], up to an event.
    pub fn scan_to(
        &self,
        last: u64,
        filter: &Filter,
        resume: Option<Cursor>,
        mut visit: impl FnMut(&Event, Option<&Event>, &pb::EntryHeader) -> ControlFlow<()>,
    ) -> Result {
        let filter = &Filter { npc_ids: self.game().all_npc_ids(&filter.npc), ..filter.clone() };
        let as_of = self.commit_end(filter.as_of)?;
        let from = filter.after.saturating_add(1);
        let to = as_of.min(last);
        let range = match resume {
            None => from..=to,
            Some(cursor) if filter.newest_first => from..=to.min(cursor.sequence),
            Some(cursor) => from.max(cursor.sequence)..=to,
        };
        self.reader.scan(range.clone(), &filter.probe(as_of), filter.newest_first, |entry| {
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
        self.each_event(from, to).collect()
    }

    pub fn each_event(&self, from: u64, to: u64) -> impl Iterator<Item = Result<Event>> {
        self.each_event_as_of(from, to, self.head())
    }

    pub fn each_event_as_of(&self, from: u64, to: u64, as_of: u64) -> impl Iterator<Item = Result<Event>> {
        let entries = self.reader.history.entries(from, to.min(self.head()));
        let is_outside = move |event: &Event| !(from..=to).contains(&event.sequence);
        one_by_one(entries.map(move |entry| self.show(&entry?, as_of)))
            .filter(move |event| !event.as_ref().is_ok_and(is_outside))
    }

    /// The stored entries from an event on, with all that the caller may not read reduced to its hash.
    ///
    /// Only the GM's own archive `is_whole`: it keeps redacted words, or it could not be imported.
    pub fn stored(&self, from: u64, to: u64, is_whole: bool) -> impl Iterator<Item = Result<Entry>> {
        self.reader.history.entries(from, to.min(self.head())).map(move |entry| {
            let mut entry = entry?;
            if !(self.is_gm && is_whole) {
                entry.stored.record = entry.stored.record.map(|record| record.withheld());
                for (place, event) in entry.events()?.iter().enumerate() {
                    if !self.may_read(event) || entry.is_masked(event.sequence) {
                        let body = &mut entry.stored.events[place].body;
                        *body = body.as_ref().map(pb::Salted::withheld);
                    }
                }
            }
            Ok(entry)
        })
    }

    /// Visits the closed tasks in the order that they closed, each with the cursor that finds it again.
    pub fn closed_tasks(&self, from: Cursor, mut visit: impl FnMut(pb::Task, Cursor) -> ControlFlow<()>) -> Result {
        self.reader.closed_tasks(from, |game, id, place| match GameView::new(game, self.is_gm).task(id) {
            Some(task) => visit(self.game().with_result(task), place),
            None => ControlFlow::Continue(()),
        })
    }

    pub fn root(&self) -> Hash {
        self.reader.projection.tree.root()
    }

    pub fn prove_inclusion(&self, size: u64, sequence: u64) -> Result<Vec<Hash>> {
        self.reader.prover().inclusion(size, sequence - 1)
    }

    pub fn prove_consistency(&self, size: u64, old_size: u64) -> Result<Vec<Hash>> {
        self.reader.prover().consistency(size, old_size)
    }
}
