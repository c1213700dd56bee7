//! What a die is known by: its check, whichever command makes that (R38 to R40).

use serde::{Deserialize, Serialize};

use super::{Profile, reading::Occasion, spec::Whom};
use crate::{
    digest::digest,
    id::Pair,
    pb::{Event, Roll},
};

/// The check that a die is rolled in.
#[derive(Clone, Copy, Default)]
pub struct Check<'a> {
    pub occasion: Occasion,
    pub character: &'a str,
    pub npc: &'a str,
    /// Of a task's check, from 1.
    pub number: i32,
}

impl<'a> Check<'a> {
    pub const GENERATING: Self = Self { occasion: Occasion::Generating, character: "", npc: "", number: 0 };

    pub fn of(occasion: Occasion, pair: &'a Pair) -> Self {
        Self { occasion, character: &pair.character, npc: &pair.npc, number: 0 }
    }

    pub fn asked(pair: &'a Pair) -> Self {
        Self::of(Occasion::Asked, pair)
    }

    pub fn numbered(self, number: i32) -> Self {
        Self { number, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct DieId<'a> {
    pub rules: &'static Profile,
    /// Its roll name.
    pub name: &'a str,
    pub purpose: &'a str,
    pub day: i32,
    pub check: Check<'a>,
}

/// Where a spare face is kept. Records store the digests, so what goes into one is part of the format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SpareKey {
    /// A roll name, and the number of the task's check.
    OfTask(String, i32),
    /// The digest of a kind of roll between two people on a day. They may have asked for several, so the first
    /// event of the command that rolled it puts them in order. For a check that falls due, that is 0.
    OnDay(u64, u64),
}

impl SpareKey {
    /// The digest of its check, if that fell due.
    pub fn due_check(&self) -> Option<u64> {
        if let Self::OnDay(check, 0) = self { Some(*check) } else { None }
    }
}

impl<'a> DieId<'a> {
    /// That of a stored roll.
    pub fn of(rules: &'static Profile, event: &'a Event, roll: &'a Roll) -> Self {
        let subjects = event.subjects();
        let check = match rules.occasion(event) {
            Occasion::Generating => Check::GENERATING,
            occasion => Check { occasion, character: subjects.character, npc: subjects.npc, number: roll.check_number },
        };
        Self { rules, name: &roll.name, purpose: &roll.purpose, day: event.day, check }
    }

    fn digest_with(&self, day: i32) -> u64 {
        let die = match self.rules.die_named(self.name) {
            Some((die, Whom::Task(_))) => die.name,
            _ => self.name,
        };
        let words = [die, self.purpose, self.check.character, self.check.npc].join("\n");
        digest(&[&day.to_be_bytes(), words.as_bytes()]) as u64
    }

    /// Who rolls with whom and for what, with no day, task or terms (R40).
    pub fn kind(&self) -> u64 {
        self.digest_with(0)
    }

    /// Its kind on its day.
    pub fn on_day(&self) -> u64 {
        self.digest_with(self.day)
    }

    /// `first_rolled` is the first event of the command that first rolled it.
    pub fn key(&self, first_rolled: u64) -> Option<SpareKey> {
        match self.check.occasion {
            Occasion::TaskCheck | Occasion::AfterTaskCheck => {
                Some(SpareKey::OfTask(self.name.into(), self.check.number))
            }
            Occasion::Due => Some(SpareKey::OnDay(self.on_day(), 0)),
            Occasion::Asked => Some(SpareKey::OnDay(self.on_day(), first_rolled)),
            Occasion::Generating => None,
        }
    }
}
