//! A state in sentences. The command line and the console both show these.

use std::borrow::Cow;

use super::{
    Names,
    facts::{Fact, Row},
    phrases::count,
};
use crate::pb;

/// A state, with what it takes to speak of it.
pub struct Agenda<'a> {
    pub state: &'a pb::State,
    pub names: Names<'a>,
    pub rule_set: &'static dyn StateWording,
}

/// Where a character and an NPC stand, in the few words that fit a cell of a grid.
#[derive(Default)]
pub struct Brief {
    pub what: String,
    pub note: String,
    /// Their place on the rule set's scale, if they are contacts.
    pub standing: Option<i32>,
    pub is_grave: bool,
}

/// Something about an NPC that a search can find.
pub struct Term<'a> {
    /// Such as "skill".
    pub what: &'static str,
    pub text: Cow<'a, str>,
    /// Whoever matches by a heavier one is listed first.
    pub weight: i32,
}

impl<'a> Term<'a> {
    pub fn new(what: &'static str, text: &'a str, weight: i32) -> Self {
        Self { what, text: text.into(), weight }
    }

    /// The better they are at it, the sooner they come.
    pub fn skill(name: &str, bonus: i32) -> Self {
        Self { what: "skill", text: format!("{name} {bonus:+}").into(), weight: 1_500 + bonus }
    }

    pub fn kind(name: &'a str) -> Self {
        Self::new("type", name, 3)
    }
}

/// How one rule set speaks of its parts of a state.
pub trait StateWording: Sync {
    /// Each character and NPC who have a standing with each other.
    fn pairs<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, &'a str)>;
    fn pairs_of<'a>(&self, state: &'a pb::State, character: &str) -> Vec<(&'a str, &'a str)>;
    fn pair_brief(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Brief>;
    fn pair_facts(&self, agenda: &Agenda, character: &str, npc: &str) -> Option<Vec<Fact>>;
    fn character_facts(&self, names: &Names, row: &pb::Character) -> Vec<Fact>;
    /// The numbers that are worth a glance, beside the level.
    fn character_brief(&self, row: &pb::Character) -> Vec<String>;
    fn npc_facts(&self, row: &pb::Npc) -> Vec<Fact>;
    /// Each NPC's skills and types, by their id.
    fn terms<'a>(&self, state: &'a pb::State) -> Vec<(&'a str, Term<'a>)>;
    /// The highest Risk that an NPC would take for a character, or 0, and in words the most that they would do.
    fn reach(&self, agenda: &Agenda, character: &str, npc: &str) -> (i32, String);
    /// What a command would cost or risk, in sentences. `None` for a kind of command that has no stakes.
    fn stakes(&self, agenda: &Agenda, command: &pb::command::Kind) -> Option<Vec<String>>;
    /// Its other rows, such as tasks, each with a key that sorts it and finds it in another state.
    fn matters(&self, agenda: &Agenda) -> Vec<(String, Row)>;
    /// Whether a matter that `after` lacks may only have dropped off the end of a long list.
    fn may_be_cut(&self, key: &str, before: &pb::State, after: &pb::State) -> bool;
}

impl Agenda<'_> {
    /// `day 13 (in 2 days)`.
    pub fn when(&self, day: i32) -> String {
        match day - self.state.day {
            0 => format!("{} (today)", self.names.date(day)),
            1 => format!("{} (tomorrow)", self.names.date(day)),
            days => format!("{} (in {})", self.names.date(day), count(days, "day")),
        }
    }

    pub fn session(&self) -> String {
        match (self.state.session, self.state.session_open) {
            (0, _) => "no session yet".into(),
            (session, true) => format!("session {session}"),
            (session, false) => format!("after session {session}"),
        }
    }

    pub fn character(&self, row: &pb::Character) -> String {
        let mut parts = vec![format!("level {}", row.level)];
        parts.extend(self.rule_set.character_brief(row));
        parts.extend(row.inactive.then(|| "out of play".to_owned()));
        parts.join(", ")
    }

    pub fn brief(&self, character: &str, npc: &str) -> Option<Brief> {
        self.rule_set.pair_brief(self, character, npc)
    }

    /// `Ama: 3 Reliable, up to Risk 3`.
    pub fn known_by(&self, character: &str, npc: &str) -> Option<pb::KnownBy> {
        let brief = self.brief(character, npc)?;
        let (highest_risk, reach) = self.rule_set.reach(self, character, npc);
        let more = [reach, brief.note].into_iter().find(|more| !more.is_empty()).map(|more| format!(", {more}"));
        let story = format!("{}: {}{}", self.names.character(character), brief.what, more.unwrap_or_default());
        Some(pb::KnownBy { character: character.into(), standing: brief.standing.unwrap_or(0), highest_risk, story })
    }

    pub fn pair(&self, character: &str, npc: &str) -> Option<Row> {
        let facts = self.rule_set.pair_facts(self, character, npc)?;
        Some(Row { title: self.names.pair(character, npc), facts })
    }
}
