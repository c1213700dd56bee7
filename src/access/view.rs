//! What one caller may see of a campaign. Every read goes through here, and all but [`View::game`] may block.

use std::{ops::ControlFlow, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

use super::{Caller, Filter};
use crate::{
    error::Result,
    game::origin::Origin,
    ledger::{Disputes, Entry, Leash, Place, Reader, Redactions, Restore, Setter, Timeline, one_by_one},
    paging::{Cursor, Encoding, Pager, Room},
    pb::{self, Event},
    proof::Hash,
    require,
    rulesets::GameView,
    wording::Namesakes,
};

#[derive(Clone)]
pub struct View {
    reader: Reader,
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
    pub(super) fn new(reader: Reader, caller: &Caller) -> Self {
        Self { reader, is_gm: caller.is_gm(), encoding: caller.encoding }
    }

    pub(super) fn on_leash(&self, leash: &Leash) -> Self {
        Self { reader: self.reader.on_leash(leash), ..*self }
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

    /// Every answer is blanked on its way out. What turns text into a file of its own must do that first.
    pub fn redactions(&self) -> &Redactions {
        &self.reader.projection.redactions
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
        let memos = &self.reader.memos;
        let whose = usize::from(self.is_gm);
        let with_disputes = |mut state| {
            self.disputes().fill(&mut state, commit_end);
            state
        };
        if commit_end != self.head() {
            let make = || self.with_game_at(commit_end, |game| with_disputes(game.state()));
            return memos.past[whose].get(commit_end, make);
        }
        Ok(memos.present[whose].state(commit_end, &self.reader.projection.game, |last| {
            with_disputes(match last {
                Some((game, state)) => self.game().state_from(&game, state),
                None => self.game().state(),
            })
        }))
    }

    /// The state without redacted words, for whatever uses its text before it becomes an answer.
    pub fn shown(&self, commit_end: u64) -> Result<Arc<Namesakes>> {
        let make =
            |state: Arc<pb::State>| Arc::new(Namesakes::of(self.redactions().blanked(&*state).map_or(state, Arc::new)));
        Ok(self.reader.memos.present[usize::from(self.is_gm)].shown(self.state(commit_end)?, make))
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
        let is_withheld = |event: &Event| !self.may_read(event) || self.redactions().blanked(event).is_some();
        self.reader.history.entries(from, to.min(self.head())).map(move |entry| {
            let mut entry = entry?;
            if !(self.is_gm && is_whole) {
                entry.stored.record = entry.stored.record.map(|record| record.withheld());
                for (_, stored) in
                    entry.events()?.iter().zip(&mut entry.stored.events).filter(|(event, _)| is_withheld(event))
                {
                    stored.body = stored.body.as_ref().map(pb::Salted::withheld);
                }
            }
            Ok(entry)
        })
    }

    /// Plays the game again as it stands, from the command that holds an event, and visits it then and after each event.
    ///
    /// `visit` gets the game, the event if the caller may read it, and the sequence to start from to reach that event again.
    pub fn play_from(
        &self,
        sequence: u64,
        mut visit: impl FnMut(GameView, Option<&Event>, u64) -> ControlFlow<()>,
    ) -> Result {
        let start = if sequence <= 1 { 1 } else { self.header_at(sequence)?.opening };
        let mut game = self.reader.game_before(start, false)?;
        if visit(GameView::new(&game, self.is_gm), None, start).is_break() {
            return Ok(());
        }
        self.timeline().walk(&self.reader.history, start, self.head(), |slot| {
            let anchor = self.timeline().anchor(slot.id);
            for event in slot.events() {
                let event = event?;
                game.evolve(&event);
                let readable = Some(&event).filter(|event| self.may_read(event));
                if visit(GameView::new(&game, self.is_gm), readable, anchor).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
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
