//! The event that an amendment names, and finding the same roll or event in another version of its command (R28).

use std::{borrow::Borrow, ops::ControlFlow};

use crate::{
    error::Result,
    game::{die_id::DieId, faces::Turn, reading::Occasion},
    ledger::{Key, Probe, Reader, entry::damaged, read::Slot},
    pb::{Event, event::Body},
    refusal,
};

#[derive(Clone)]
pub struct Named {
    pub slot: u64,
    /// The version that holds it, which may not be the newest.
    pub version: Slot,
    /// A check's companion stands for the check.
    pub identity: Identity,
}

impl Named {
    /// It blocks.
    pub fn find(reader: &Reader, field: &str, sequence: u64) -> Result<Self> {
        let entry = reader.entry_at(field, sequence)?;
        let slot = entry.header.played_slot().ok_or_else(|| {
            refusal!(
                NotAmendable,
                "event {sequence} is not from a game command; the creation and disputes stand as they are, and an amendment can only be reverted"
            )
        })?;
        let opening = entry.header.opening;
        let is_companion =
            |event: &Event| event.sequence == sequence && matches!(event.body, Some(Body::CheckDetailed(_)));
        let main = sequence - u64::from(sequence > opening && entry.events()?.iter().any(is_companion));
        let event = reader.history.entry_at(main)?.events()?.into_iter().find(|event| event.sequence == main);
        let event = event.ok_or_else(|| damaged(main, "it is missing"))?;
        let version = Slot::read(&reader.history, slot, opening)?;
        let identity = Identity::of(event, version.stored_events().take((main - opening) as usize))?;
        Ok(Self { slot, version, identity })
    }

    /// The event that now makes the same check, if an amendment has moved that to another command (R38). It blocks.
    pub fn where_it_stands(self, reader: &Reader) -> Result<Self> {
        let (rules, timeline) = (reader.projection.game.profile(), &reader.projection.timeline);
        let key_of = |event: &Event| {
            let die = DieId::of(rules, event, event.rolls.first()?);
            let is_known = die.check.occasion == Occasion::Due || die.check.number > 0;
            die.key(0).filter(|_| is_known)
        };
        let is_superseded = timeline.is_superseded(&self.version.first, reader.head());
        let Some(key) = key_of(self.event()).filter(|_| is_superseded) else { return Ok(self) };
        let subjects = self.event().subjects();
        let keys = [Key::Character(subjects.character), Key::Npc(subjects.npc)];
        let probe = Probe::new(keys, [Key::Kind(self.event().kind_name())], 1..=i32::MAX).standing_at(reader.head());
        let mut found = None;
        reader.scan(1..=reader.head(), &probe, true, |entry| {
            if timeline.slot_if_standing(&entry, reader.head()).is_some() {
                found = entry.events()?.into_iter().find(|event| key_of(event).as_ref() == Some(&key));
            }
            Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        found.map_or(Ok(self.clone()), |event| Self::find(reader, "amendment.sequence", event.sequence))
    }

    pub fn event(&self) -> &Event {
        &self.identity.event
    }

    pub fn is_first_of_its_command(&self) -> bool {
        self.event().sequence == self.version.header().opening
    }

    /// The turn of its own die of this name, if it has just one.
    pub fn turn_of(&self, name: &str) -> Option<usize> {
        let mut own = self.identity.dice.iter().filter(|(own, _)| own == name);
        own.next().filter(|_| own.next().is_none()).map(|(_, turn)| *turn)
    }
}

/// What finds one event of a command in another version of it.
#[derive(Clone)]
pub struct Identity {
    event: Event,
    dice: Vec<Turn>,
    /// How many events before it are of its kind and about the same people.
    earlier_alike: usize,
}

fn times_rolled(event: &Event, name: &str) -> usize {
    event.rolls.iter().filter(|roll| roll.name == name).count()
}

impl Identity {
    /// `earlier` are the events before it in its command.
    pub fn of(event: Event, earlier: impl Iterator<Item = Result<Event>>) -> Result<Self> {
        let mut dice: Vec<Turn> = Vec::new();
        for roll in &event.rolls {
            let before = dice.iter().filter(|(name, _)| *name == roll.name).count();
            dice.push((roll.name.clone(), before + 1));
        }
        let mut identity = Self { event, dice, earlier_alike: 0 };
        for other in earlier {
            let other = other?;
            identity.earlier_alike += usize::from(identity.is_like(&other));
            identity.dice.iter_mut().for_each(|(name, turn)| *turn += times_rolled(&other, name));
        }
        Ok(identity)
    }

    fn is_like(&self, other: &Event) -> bool {
        let kind = |event: &Event| event.body.as_ref().map(Body::name);
        kind(other).is_some() && kind(other) == kind(&self.event) && other.subjects() == self.event.subjects()
    }

    /// Its place in a version: the event with the same die, or else the like event about the same people.
    pub fn place_in(&self, version: impl Iterator<Item = Result<impl Borrow<Event>>>) -> Result<Option<usize>> {
        let mut turns = 0;
        let mut alike = 0;
        let mut like_event = None;
        for (place, other) in version.enumerate() {
            let other = other?;
            if self.is_like(other.borrow()) {
                like_event = like_event.or((alike == self.earlier_alike).then_some(place));
                alike += 1;
            }
            match self.dice.first() {
                Some((name, turn)) => {
                    turns += times_rolled(other.borrow(), name);
                    if turns >= *turn {
                        return Ok(Some(place));
                    }
                }
                None if like_event.is_some() => break,
                None => {}
            }
        }
        Ok(like_event)
    }
}
