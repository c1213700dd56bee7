//! Finding each task at the moment that it closed, since the state forgets those that closed long ago.
//!
//! A task is made by its own events alone. So these are played on a blank game, and the rest of the log is passed over.

use std::ops::ControlFlow;

use super::{Key, Probe, Reader, Slot};
use crate::{
    error::Result,
    paging::Cursor,
    pb::{EntryKind, Event},
    proof::BLOCK,
    rulesets::Game,
};

impl Reader {
    /// Visits the tasks in the order that they closed: a game that has the task, its id, and where to find it again.
    ///
    /// The cursor is where a command plays, and how many events that may close a task to pass over there.
    pub fn closed_tasks(&self, from: Cursor, mut visit: impl FnMut(&Game, &str, Cursor) -> ControlFlow<()>) -> Result {
        let timeline = &self.projection.timeline;
        let Some(kinds) = self.projection.game.profile().task_events else { return Ok(()) };
        let probe = Probe::new([], kinds.closing.iter().map(|kind| Key::Kind(kind)), 1..=i32::MAX);
        let blank = self.history.blank_game()?;
        let mut next = from.sequence.max(1);
        let mut is_done = false;
        while !is_done && let Some((start, end)) = self.next_stretch(next, &probe)? {
            // It knows nothing of what was passed over, so it must not go on from the last stretch's tasks.
            let mut game = blank.clone();
            let mut place = Cursor { sequence: start, skip: 0 };
            timeline.walk_between(&self.history, start..=end, self.head(), |slot| {
                let anchor = timeline.anchor(slot.id);
                if place.sequence != anchor {
                    place = Cursor { sequence: anchor, skip: 0 };
                }
                for event in slot.events() {
                    let event = event?;
                    let task = event.subjects().task;
                    let may_close = kinds.closing.contains(&event.kind_name());
                    let is_wanted = may_close && (anchor > from.sequence || place.skip >= from.skip);
                    if is_wanted && game.for_table().task(task).is_none() {
                        self.earlier_events(&slot, &event, kinds.opening)?.iter().for_each(|event| game.evolve(event));
                    }
                    let closed_before = game.for_table().closed_tasks();
                    if !task.is_empty() {
                        game.evolve(&event);
                    }
                    let has_closed = game.for_table().closed_tasks() > closed_before;
                    if is_wanted && has_closed && visit(&game, task, place).is_break() {
                        is_done = true;
                        return Ok(ControlFlow::Break(()));
                    }
                    place.skip += usize::from(may_close);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            next = end + 1;
        }
        Ok(())
    }

    /// The first run of blocks, from an event on, in which a command that matches may play. It starts with a command.
    fn next_stretch(&self, from: u64, probe: &Probe) -> Result<Option<(u64, u64)>> {
        if from > self.head() {
            return Ok(None);
        }
        let projection = &self.projection;
        // An amended command plays here, but its events are stored elsewhere.
        let is_wanted = |block: &u64| {
            projection.index.may_match(*block, probe)
                || projection.timeline.has_amended(block * BLOCK + 1..=(block + 1) * BLOCK)
        };
        let mut blocks = (from - 1) / BLOCK..self.head().div_ceil(BLOCK);
        let Some(first) = blocks.find(is_wanted) else { return Ok(None) };
        let last = blocks.take_while(is_wanted).last().unwrap_or(first);
        let header = self.history.entry_at(from.max(first * BLOCK + 1))?.header;
        let start = if header.opening < from { header.closing + 1 } else { header.opening };
        Ok(Some((start, self.head().min((last + 1) * BLOCK))))
    }

    /// The events of an event's task that play before it, in order. `opening` is the kind of a task's first event.
    fn earlier_events(&self, slot: &Slot, event: &Event, opening: &str) -> Result<Vec<Event>> {
        let timeline = &self.projection.timeline;
        let task = event.subjects().task;
        let limit = (timeline.rank(slot.id), event.sequence);
        // Whatever plays before it is stored before it, unless an amendment has written that anew.
        let anchor = timeline.anchor(slot.id);
        let rewritten_to = timeline.amendments().rev().find(|amended| amended.anchor <= anchor);
        let last = event.sequence.max(rewritten_to.map_or(0, |amended| amended.commit_end));
        let mut found = Vec::new();
        let probe = Probe::new([Key::Task(task)], [], 1..=i32::MAX).standing_at(self.head());
        self.scan(1..=last, &probe, true, |entry| {
            let Some(slot) = timeline.slot_if_standing(&entry, self.head()) else {
                return Ok(ControlFlow::Continue(()));
            };
            let mut is_first = false;
            for event in entry.events()?.into_iter().filter(|event| event.subjects().task == task) {
                is_first |= event.kind_name() == opening && entry.header.kind() == EntryKind::Play;
                found.push(((timeline.rank(slot), event.sequence), event));
            }
            Ok(if is_first { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        found.retain(|(order, _)| *order < limit);
        found.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(found.into_iter().map(|(_, event)| event).collect())
    }
}
