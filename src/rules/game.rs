//! The state of a campaign, in two halves: what the table knows, and what is behind the GM's screen.

use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::{points, trust};
use crate::{
    calendar::{self, Calendar},
    error::Result,
    id::{CharacterId, NpcId, Pair},
    pb::{self, RuleSet},
    refusal, require,
};

/// Cloning it is cheap: its maps share their nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Game {
    pub table: Table,
    pub screen: Screen,
}

/// Built from public events alone, so anything in it may be shown to a player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub name: Arc<str>,
    pub rule_set: RuleSet,
    pub house_rules: HouseRules,
    pub calendar: Option<Arc<Calendar>>,
    pub day: i32,
    pub session: i32,
    pub session_open: bool,
    pub characters: OrdMap<CharacterId, Arc<Character>>,
    pub met: OrdMap<NpcId, MetNpc>,
    pub trust: trust::State,
    pub points: points::State,
}

/// What only the GM knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// Every NPC, met or not.
    pub npcs: OrdMap<NpcId, Arc<Npc>>,
    pub trust: trust::Secrets,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Character {
    pub name: String,
    pub level: i32,
    pub inactive: bool,
    pub trust_sheet: pb::CharacterTrustSheet,
    pub points_sheet: pb::CharacterPointsSheet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetNpc {
    pub name: Arc<str>,
    pub available: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Npc {
    pub name: String,
    pub notes: String,
    pub available: bool,
    pub trust_sheet: pb::NpcTrustSheet,
    pub points_sheet: pb::NpcPointsSheet,
    pub species: String,
    pub service_branch: String,
    pub needs_gm: bool,
}

/// The house rules that were set, read with their defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HouseRules(pub pb::HouseRules);

impl HouseRules {
    pub fn month_days(self) -> i32 {
        self.0.decay_month_days.unwrap_or(30).max(1)
    }

    pub fn year_days(self) -> i32 {
        self.0.decay_year_days.unwrap_or(365).max(1)
    }
}

impl Table {
    pub fn date(&self, day: i32) -> String {
        calendar::show(self.calendar.as_deref(), day)
    }

    /// The open play session, or 0.
    pub fn open_session(&self) -> i32 {
        if self.session_open { self.session } else { 0 }
    }
}

/// The role that a command is decided for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Gm,
    Player,
}

/// A game as one sender's command finds it.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub table: &'a Table,
    pub screen: &'a Screen,
    pub sender: Sender,
}

impl Game {
    /// Roughly how large the state is.
    pub fn rows(&self) -> usize {
        let (trust, points) = (&self.table.trust, &self.table.points);
        let pairs = trust.relationships.len() + points.connections.len();
        self.table.characters.len() + self.screen.npcs.len() + pairs + trust.tasks.len() + points.inquiries.len()
    }

    pub fn scene(&self, sender: Sender) -> Scene<'_> {
        Scene { table: &self.table, screen: &self.screen, sender }
    }
}

impl<'a> Scene<'a> {
    pub fn any_character(self, id: &str) -> Result<&'a Character> {
        let found = self.table.characters.get(id).map(Arc::as_ref);
        found.ok_or_else(|| refusal!(UnknownCharacter, "there is no character {id:?}; the state lists their ids"))
    }

    /// A character who is in play (R6).
    pub fn character(self, id: &str) -> Result<&'a Character> {
        let character = self.any_character(id)?;
        require!(!character.inactive, CharacterInactive, "{} is out of play; bring them back first", character.name);
        Ok(character)
    }

    /// To a player, an NPC whom nobody has met is one who doesn't exist.
    pub fn npc(self, id: &str) -> Result<&'a Npc> {
        let visible = self.sender == Sender::Gm || self.table.met.contains_key(id);
        let found = self.screen.npcs.get(id).filter(|_| visible).map(Arc::as_ref);
        found.ok_or_else(|| refusal!(UnknownNpc, "there is no such NPC; the state lists their ids"))
    }

    pub fn pair(self, pair: &Pair) -> Result<(&'a Character, &'a Npc)> {
        self.any_character(&pair.character)?;
        let npc = self.npc(&pair.npc)?;
        Ok((self.character(&pair.character)?, npc))
    }

    pub fn plays(self, rule_set: RuleSet, what: &str) -> Result {
        let name = |rule_set| if rule_set == RuleSet::Trust { "Trust and Risk" } else { "Contact Points" };
        require!(
            self.table.rule_set == rule_set,
            OtherRuleSet,
            "{what} belongs to {}, and this campaign plays {}",
            name(rule_set),
            name(self.table.rule_set)
        );
        Ok(())
    }
}

/// The rows of one character, in a map by pair.
pub fn rows_of<'a, T>(rows: &'a OrdMap<Pair, T>, character: &'a str) -> impl Iterator<Item = (&'a Pair, &'a T)> {
    rows.range(Pair::of(character, "")..).take_while(move |(pair, _)| &*pair.character == character)
}
