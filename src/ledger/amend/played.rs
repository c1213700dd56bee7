//! A game command as it was last played, ready to be decided again.

use std::{
    borrow::{Borrow, Cow},
    collections::BTreeSet,
};

use crate::{
    error::Result,
    game::{
        Events, Outcome, Profile,
        dice::{Dice, Faces},
        faces::each_die,
    },
    ledger::{
        Author,
        draft::Draft,
        entry::{Entry, damaged},
        read::{RETOLD_EVENTS, Slot},
    },
    pb::{Command, EntryHeader, EntryKind, Event, Record, Roll, command::Kind, record::Request},
    rulesets::Game,
};

#[derive(Clone)]
pub struct Played {
    /// 0 for a command being inserted, which has `before` instead.
    pub slot: u64,
    pub before: u64,
    pub stands: bool,
    pub command: Kind,
    pub author: Author,
    pub rules_version: u32,
    /// The events of its first entry, which for nearly every command are all.
    first_events: Vec<Event>,
    /// Where the rest are, if it has more.
    long: Option<Slot>,
    /// The faces that belong to it, from any of its versions. Those of checks that can move belong to their checks.
    pub faces: Faces,
    pub pinned_days: Option<i32>,
    pub left_out: BTreeSet<String>,
    /// As in its record.
    kept_words: Vec<String>,
}

/// The command that a version's first entry keeps.
pub fn command_of(entry: &Entry) -> Result<Kind> {
    command_in(entry.record()?.unwrap_or_default().request, &entry.header)
}

fn command_in(request: Option<Request>, header: &EntryHeader) -> Result<Kind> {
    match request {
        Some(Request::Command(Command { kind: Some(command) })) => Ok(command),
        _ => Err(damaged(header.opening, "its command is missing")),
    }
}

/// A stored version as a new one, under the rules that decided it. Its dice are carried over, not rolled again.
pub fn restated(version: &Slot) -> Result<Draft> {
    let old = version.header();
    let kind = if version.stands() { EntryKind::Revised } else { old.kind() };
    let header = EntryHeader {
        kind: kind.into(),
        slot: version.id,
        actor: old.actor.clone(),
        rules_version: old.rules_version,
        ..EntryHeader::default()
    };
    let Record { request, token_id, role, faces, pinned_days, kept_words, .. } =
        version.first.record()?.unwrap_or_default();
    let carried = |mut event: Event| {
        event.rolls.iter_mut().for_each(|roll| roll.carried = true);
        event
    };
    let events = version.stored_events().map(|event| event.map(carried)).collect::<Result<_>>()?;
    let record = Record { request, token_id, role, faces, pinned_days, kept_words, ..Record::default() };
    Ok(Draft { header, record, events })
}

/// The faces in a command's events that belong to the command.
pub fn own_faces<E: Borrow<Event>>(rules: &Profile, events: impl Iterator<Item = Result<E>>) -> Result<Faces> {
    let mut faces = Faces::default();
    each_die(rules, events, |event, roll, face| {
        if !rules.occasion(event).can_move() {
            faces.push(&roll.name, face);
        }
    })?;
    Ok(faces)
}

/// Every face in a command's events.
pub fn all_faces<E: Borrow<Event>>(rules: &Profile, events: impl Iterator<Item = Result<E>>) -> Result<Faces> {
    let mut faces = Faces::default();
    each_die(rules, events, |_, roll, face| faces.push(&roll.name, face))?;
    Ok(faces)
}

impl Played {
    pub fn read(rules: &Profile, slot: &Slot, left_out: BTreeSet<String>) -> Result<Self> {
        let header = slot.header();
        let first_events = if slot.stands() { slot.first.events()? } else { Vec::new() };
        let record = slot.first.record()?.unwrap_or_default();
        let author = Author { role: record.role(), token_id: record.token_id, name: header.actor.clone() };
        let command = command_in(record.request, header)?;
        let long = (slot.stands() && slot.is_long()).then(|| slot.clone());
        let mut played = Self {
            slot: slot.id,
            before: 0,
            stands: slot.stands(),
            command,
            author,
            rules_version: header.rules_version,
            first_events,
            long,
            faces: Faces::from_rolls(&record.faces),
            pinned_days: (record.pinned_days > 0).then_some(record.pinned_days),
            left_out,
            kept_words: record.kept_words,
        };
        played.faces.overlay(own_faces(rules, played.events())?);
        Ok(played)
    }

    /// Its game events: none if it doesn't stand.
    pub fn events(&self) -> impl Iterator<Item = Result<Cow<'_, Event>>> {
        let later = self.long.iter().flat_map(Slot::later_events).map(|event| event.map(Cow::Owned));
        self.first_events.iter().map(|event| Ok(Cow::Borrowed(event))).chain(later)
    }

    /// Enough of its events to tell it by.
    pub fn sample(&self) -> Result<Vec<Event>> {
        let last = self.first_events.last().filter(|_| self.first_events.len() > RETOLD_EVENTS);
        let of_short = || self.first_events.iter().take(RETOLD_EVENTS).chain(last).cloned().collect();
        self.long.as_ref().map_or_else(|| Ok(of_short()), |slot| slot.sample(RETOLD_EVENTS))
    }

    /// Whether the table saw any of it.
    pub fn is_public(&self) -> Result<bool> {
        let first_public = self.events().find(|event| !event.as_ref().is_ok_and(|event| event.secret));
        Ok(first_public.transpose()?.is_some())
    }

    /// The same place in the order of play, with another's command.
    pub fn replaced(self, command: Kind, author: &Author, pinned_days: Option<i32>) -> Self {
        Self { command, author: author.clone(), pinned_days, ..self }
    }

    /// Gives it the command, the sender and the faces of an earlier version.
    pub fn change_back_to(&mut self, earlier: Self) {
        self.faces.overlay(earlier.faces);
        self.command = earlier.command;
        self.author = earlier.author;
        self.pinned_days = earlier.pinned_days;
        self.kept_words = earlier.kept_words;
    }

    /// A new command, to be inserted just before this one.
    pub fn with_one_before(&self, command: Kind, author: &Author) -> Self {
        Self {
            slot: 0,
            before: self.slot,
            stands: true,
            command,
            author: author.clone(),
            rules_version: crate::game::VERSION,
            first_events: Vec::new(),
            long: None,
            faces: Faces::default(),
            pinned_days: None,
            left_out: BTreeSet::new(),
            kept_words: Vec::new(),
        }
    }

    /// Decides it with its sender's role, and gives the outcome with any warnings.
    pub fn decide(&self, game: &mut Game, dice: &mut Dice) -> Result<(Outcome, Vec<String>)> {
        let mut accepted = game.check(self.author.sender(), &self.command)?;
        let warnings = std::mem::take(&mut accepted.warnings);
        Ok((accepted.run(dice, self.pinned_days), warnings))
    }

    pub fn came_out_as(&self, events: &Events) -> Result<bool> {
        let same_die = |(old, new): (&Roll, &Roll)| {
            (&old.name, old.face, old.source, old.reroll, &old.roller)
                == (&new.name, new.face, new.source, new.reroll, &new.roller)
                && [0, new.check_number].contains(&old.check_number)
        };
        let same = |(old, new): (&Event, &Event)| {
            (old.day, old.session, old.secret, &old.body, old.rolls.len())
                == (new.day, new.session, new.secret, &new.body, new.rolls.len())
                && old.rolls.iter().zip(&new.rolls).all(same_die)
        };
        let mut events = events.iter();
        for old in self.events() {
            let old = old?;
            if !events.next().is_some_and(|new| same((&old, &new))) {
                return Ok(false);
            }
        }
        Ok(events.next().is_none())
    }

    /// `rolled` are the faces of the outcome that belong to the command.
    pub fn revised(mut self, outcome: Outcome, rolled: Faces) -> Draft {
        self.faces.overlay(rolled.clone());
        if self.faces == rolled {
            self.faces = Faces::default();
        }
        self.pinned_days = outcome.pinned_days;
        let header = self.author.header(EntryKind::Revised);
        self.draft(header, outcome.events)
    }

    /// A version that only says so. It keeps the command and its faces, so that it can be restored.
    pub fn no_longer_stands(self, kind: EntryKind, markers: Vec<Event>, by: &Author) -> Draft {
        self.draft(by.header(kind), markers.into_iter().collect())
    }

    fn draft(self, header: EntryHeader, events: Events) -> Draft {
        let mut record = self.author.record(Request::Command(Command::of(self.command)));
        record.faces = self.faces.into_rolls();
        record.pinned_days = self.pinned_days.unwrap_or(0);
        record.kept_words = self.kept_words;
        Draft { header: EntryHeader { slot: self.slot, before: self.before, ..header }, record, events }
    }
}
