//! What a replay found on its way, for the preview and the answer. No list here grows with its reach.

use std::borrow::{Borrow, Cow};

use crate::{
    error::Result,
    game::{Events, dice::Again, faces::Turns},
    ledger::{
        read::{RETOLD_EVENTS, Slot},
        words::Veil,
    },
    pb::{self, Event, event::Body},
};

/// How many changed commands a preview tells before and after.
const RETOLD: usize = 20;
/// How many dropped commands, new rolls and flags a preview lists.
pub(super) const LISTED: usize = 1_000;

#[derive(Clone, Default)]
pub struct Findings {
    /// Some command comes out differently, or a die is rolled again.
    pub changes_something: bool,
    /// The first commands that changed.
    pub retold: Vec<Retold>,
    pub dropped: Vec<pb::CommandDropped>,
    pub dropped_count: usize,
    pub new_rolls: Vec<pb::Roll>,
    pub new_roll_count: usize,
    /// The faces that would wait for the next check of a task.
    pub waiting_rolls: Vec<pb::Roll>,
    /// Commands that today's rules would decide differently even without the amendment, with their names.
    pub by_newer_rules: Vec<(u64, &'static str)>,
    /// The named event as it comes out, and the event after it.
    pub named_after: Vec<Event>,
    /// Its slot, and how many events of its command come before it.
    pub(super) named_place: Option<(u64, usize)>,
    /// The replay stopped at the die of a reroll, which a preview may not roll.
    pub is_provisional: bool,
    pub reroll_chance: Option<f64>,
    pub warnings: Vec<String>,
    pub unused_dice: Vec<pb::TableDice>,
}

/// A command that comes out differently, by its first events.
#[derive(Clone)]
pub struct Retold {
    pub sequence: u64,
    pub before: Vec<Event>,
    pub after: Vec<Event>,
    /// How many of its events come before those.
    skipped: usize,
}

impl Findings {
    /// Notes a changed command. Of a long one it keeps the part where it first differs.
    pub(super) fn retell<E: Borrow<Event>, I: Iterator<Item = Result<E>>>(
        &mut self,
        sequence: u64,
        before: impl Fn() -> I,
        after: &Events,
    ) -> Result {
        self.changes_something = true;
        if self.retold.len() == RETOLD {
            return Ok(());
        }
        let agrees = |(old, new): &(Result<E>, Cow<Event>)| old.as_ref().is_ok_and(|old| old.borrow().body == new.body);
        let agreed = before().zip(after.iter()).take_while(agrees).count();
        let is_long = after.count() > RETOLD_EVENTS / 4 || before().nth(RETOLD_EVENTS / 4).is_some();
        // The difference may be in a companion, which the event before it tells.
        let start = if is_long { agreed.saturating_sub(1) } else { 0 };
        let before = before().skip(start).take(RETOLD_EVENTS).map(|event| Ok(event?.borrow().clone()));
        let after = after.iter().skip(start).take(RETOLD_EVENTS).map(Cow::into_owned).collect();
        self.retold.push(Retold { sequence, before: before.collect::<Result<_>>()?, after, skipped: start });
        Ok(())
    }

    /// Takes the hidden words out. The veil is over a log in which the replay's commit opens at `opening`. It blocks.
    pub(super) fn mask(&mut self, veil: &Veil, opening: u64) -> Result {
        let shown = &veil.shown;
        let newest = |slot: u64| shown.slot_as_of(slot, shown.head());
        // Each command that is retold has a new version, and they are in the same order.
        let mut next = shown.history.entry_at(opening)?.header.closing + 1;
        for retold in &mut self.retold {
            let version = Slot::read(&shown.history, retold.sequence, next)?;
            retold.before.iter_mut().for_each(|event| veil.mask(event));
            retold.after = version.events().skip(retold.skipped).take(retold.after.len()).collect::<Result<_>>()?;
            next = version.header().closing + 1;
        }
        for row in &mut self.dropped {
            let body = newest(row.sequence)?.first.events()?.pop().and_then(|event| event.body);
            *row = if let Some(Body::CommandDropped(masked)) = body { masked } else { Default::default() };
        }
        if let Some((slot, place)) = self.named_place {
            self.named_after = newest(slot)?.events().skip(place).take(2).collect::<Result<_>>()?;
        }
        self.new_rolls.iter_mut().chain(&mut self.waiting_rolls).for_each(|roll| veil.show_ids(roll));
        self.unused_dice.iter_mut().for_each(|die| veil.show_ids(die));
        Ok(())
    }

    pub(super) fn note_dropped(&mut self, dropped: &pb::CommandDropped) {
        self.dropped_count += 1;
        if self.dropped.len() < LISTED {
            self.dropped.push(dropped.clone());
        }
    }

    pub(super) fn note_newer_rules(&mut self, slot: u64, command: &'static str) {
        if self.by_newer_rules.len() < LISTED {
            self.by_newer_rules.push((slot, command));
        }
    }

    pub(super) fn note_new_rolls(&mut self, slot: u64, events: &Events, new_rolls: &Again) {
        self.new_roll_count += new_rolls.made.len();
        let spare =
            |((roll, _), face): (&(String, usize), &i32)| pb::TableDice { roll: roll.clone(), faces: vec![*face] };
        self.unused_dice.extend(new_rolls.new_faces.iter().map(spare));
        if new_rolls.made.is_empty() || self.new_rolls.len() == LISTED {
            return;
        }
        let mut turns = Turns::default();
        for event in events.iter() {
            for roll in &event.rolls {
                let turn = turns.take(&roll.name);
                if self.new_rolls.len() < LISTED && new_rolls.made.contains(&(roll.name.clone(), turn)) {
                    self.new_rolls.push(pb::Roll { sequence: slot, turn: turn as i32, ..event.listed(roll) });
                }
            }
        }
    }
}
