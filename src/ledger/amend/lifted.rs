//! The faces that a replay has lifted from history, for whichever command now makes their checks (R38, R39).

use std::{
    borrow::Borrow,
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use crate::{
    error::Result,
    game::{
        Profile,
        die_id::{DieId, SpareKey},
        due_faces::{DueFace, DueFaces},
        faces::each_die,
        reading::Occasion,
        spares::Spares,
    },
    ledger::Reader,
    pb::{Event, Face, SpareFace},
    rulesets::Game,
};

/// Numbers the checks of tasks, through events in the order of play. Format 2 stores no numbers.
pub struct Numbering {
    /// The game before the first of those events.
    start: Game,
    checks_made: BTreeMap<String, i32>,
}

impl Numbering {
    pub fn from(start: &Game) -> Self {
        Self { start: start.clone(), checks_made: BTreeMap::new() }
    }

    /// Visits the dice of the next command.
    pub fn each_die<E: Borrow<Event>>(
        &mut self,
        events: impl Iterator<Item = Result<E>>,
        mut visit: impl FnMut(DieId, Face),
    ) -> Result {
        let rules = self.start.profile();
        each_die(rules, events, |event, roll, face| {
            let mut die = DieId::of(rules, event, roll);
            if die.check.occasion.is_of_task() {
                let task = event.subjects().task;
                let at_start = || self.start.progress(task).map_or(0, |progress| progress.checks_made);
                let made = self.checks_made.entry(task.into()).or_insert_with(at_start);
                *made += i32::from(die.check.occasion == Occasion::TaskCheck);
                die.check.number = *made;
            }
            visit(die, face);
        })
    }
}

pub struct Lifted {
    /// The campaign's own, and those lifted. A check takes its face out.
    pub spares: Spares,
    /// What was put in, with the slot that had it.
    from: Vec<(SpareKey, u64)>,
    voided: BTreeSet<u64>,
}

impl Lifted {
    /// Lifts the faces of the checks that can move. `game` is the one before the first slot's anchor. It blocks.
    ///
    /// A check may come to be made by an earlier command as well as by a later one, so all are lifted before any is made.
    pub fn between(reader: &Reader, game: &Game, first: u64, last: u64) -> Result<Self> {
        let timeline = &reader.projection.timeline;
        let mut lifted = Self { spares: reader.projection.spares.clone(), from: Vec::new(), voided: BTreeSet::new() };
        if game.profile().advance_dice.is_empty() {
            return Ok(lifted);
        }
        let mut numbering = Numbering::from(game);
        let mut reached = false;
        let mut due = Vec::new();
        timeline.walk_between(&reader.history, timeline.anchor(first)..=last, reader.head(), |slot| {
            reached |= slot.id == first;
            numbering.each_die(slot.events(), |die, face| {
                if !reached || !die.check.occasion.can_move() {
                    return;
                }
                let is_due = die.check.occasion == Occasion::Due;
                match is_due.then(|| DueFace::of(die.on_day(), slot.id, &face)).flatten() {
                    Some(brief) => due.push(brief),
                    None => lifted.lift(&die, face, slot.id),
                }
            })?;
            Ok(ControlFlow::Continue(()))
        })?;
        lifted.spares.due = DueFaces::new(due);
        Ok(lifted)
    }

    pub fn lift(&mut self, die: &DieId, face: Face, slot: u64) {
        if let Some(key) = die.key(face.first_rolled_or(slot)) {
            if die.check.occasion.can_move() {
                self.spares.lift(key.clone(), face)
            } else {
                self.spares.put(key.clone(), face)
            }
            self.from.push((key, slot));
        }
    }

    /// Lifts the dice that a command asked for, but for the roll names that it still uses.
    pub fn lift_own<E: Borrow<Event>>(
        &mut self,
        rules: &'static Profile,
        slot: u64,
        events: impl Iterator<Item = Result<E>>,
        is_used: impl Fn(&str) -> bool,
    ) -> Result {
        each_die(rules, events, |event, roll, face| {
            let die = DieId::of(rules, event, roll);
            if die.check.occasion == Occasion::Asked && !is_used(die.name) {
                self.lift(&die, face.set_aside(slot, true), slot);
            }
        })
    }

    pub fn note_voided(&mut self, slot: u64) {
        self.voided.insert(slot);
    }

    /// Sets aside the faces that no check took, and gives them for the record.
    pub fn finish(&mut self) -> impl Iterator<Item = SpareFace> {
        let mut left = BTreeMap::new();
        for (key, slot) in std::mem::take(&mut self.from) {
            let Some(mut face) = self.spares.remove(&key) else { continue };
            if !face.is_spare() {
                face = face.set_aside(slot, self.voided.contains(&slot));
            }
            self.spares.put(key.clone(), face.clone());
            left.insert(key, face);
        }
        let due =
            self.spares.due.left().map(|(check, slot, face)| {
                (SpareKey::OnDay(check, 0), face.set_aside(slot, self.voided.contains(&slot)))
            });
        left.into_iter().chain(due).map(|(key, face)| SpareFace::of(key, face))
    }
}
