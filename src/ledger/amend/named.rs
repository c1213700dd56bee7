//! The event that an amendment names, and finding the same roll or event in another version of its command (R28).

use crate::{
    error::Result,
    game::faces::rolled,
    ledger::{Reader, read::timeline::read_command},
    pb::{Event, event::Body},
    refusal,
};

#[derive(Clone)]
pub struct Named {
    pub slot: u64,
    /// The version that holds it, which may not be the newest.
    pub events: Vec<Event>,
    /// Its place among those. A check's companion stands for the check.
    place: usize,
}

impl Named {
    /// It blocks.
    pub fn find(reader: &Reader, field: &str, sequence: u64) -> Result<Self> {
        let header = reader.entry_at(field, sequence)?.header;
        let slot = header.played_slot().ok_or_else(|| {
            refusal!(
                NotAmendable,
                "event {sequence} is not from a game command; the creation and disputes stand as they are, and an amendment can only be reverted"
            )
        })?;
        let events = read_command(&reader.history, slot, header.opening, header.closing)?.stored_events()?;
        let place = (sequence - header.opening) as usize;
        let is_companion = place > 0 && matches!(events[place].body, Some(Body::CheckDetailed(_)));
        Ok(Self { slot, events, place: place - usize::from(is_companion) })
    }

    pub fn event(&self) -> &Event {
        &self.events[self.place]
    }

    pub fn is_first_of_its_command(&self) -> bool {
        self.place == 0
    }

    /// The turn of its own die of this name, if it has just one.
    pub fn turn_of(&self, name: &str) -> Option<usize> {
        let mut own = rolled(&self.events).filter(|die| die.place == self.place && die.roll.name == name);
        own.next().filter(|_| own.next().is_none()).map(|die| die.turn)
    }

    pub fn place_in(&self, version: &[Event]) -> Option<usize> {
        counterpart(&self.events, self.place, version)
    }
}

/// Where one event of a command is in another version of it: the event with the same die, or else the like event
/// about the same people.
pub fn counterpart(events: &[Event], place: usize, version: &[Event]) -> Option<usize> {
    let event = events.get(place)?;
    if let Some(die) = rolled(events).find(|die| die.place == place) {
        let same_die = rolled(version).find(|other| other.roll.name == die.roll.name && other.turn == die.turn);
        if let Some(other) = same_die {
            return Some(other.place);
        }
    }
    let kind = event.body.as_ref()?.name();
    let is_alike = |other: &Event| {
        other.body.as_ref().is_some_and(|body| body.name() == kind) && other.subjects() == event.subjects()
    };
    let earlier = events[..place].iter().filter(|other| is_alike(other)).count();
    version.iter().enumerate().filter(|(_, other)| is_alike(other)).nth(earlier).map(|(place, _)| place)
}
