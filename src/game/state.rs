//! The state of a campaign, in two halves: what the table knows, and what is behind the GM's screen.

use std::{fmt::Debug, sync::Arc};

use imbl::OrdMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    HouseRules,
    former::Former,
    lore::Lore,
    matters::{Debts, Requests},
    sheets::{Sheet, SheetIn},
};
use crate::{
    calendar::{self, Calendar},
    error::Result,
    id::{CharacterId, NpcId, Pair},
    pb, refusal, require,
    wording::People,
};

/// Anything that can be part of the state: it is copied for readers, compared by verification, and kept in snapshots.
pub trait Data: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// What a rule set adds to the state.
pub trait Parts: Copy + Debug + Default + PartialEq + Send + Sync + 'static {
    type CharacterSheet: Data
        + Sheet
        + SheetIn<pb::AddCharacter>
        + SheetIn<pb::UpdateCharacter>
        + SheetIn<pb::LevelUp>
        + SheetIn<pb::CharacterAdded>
        + SheetIn<pb::CharacterUpdated>
        + SheetIn<pb::MakeRequest>
        + SheetIn<pb::PlayerRequest>
        + SheetIn<pb::Character>;
    type NpcSheet: Data
        + Sheet
        + SheetIn<pb::AddNpc>
        + SheetIn<pb::UpdateNpc>
        + SheetIn<pb::NpcAdded>
        + SheetIn<pb::NpcUpdated>
        + SheetIn<pb::Npc>;
    /// Its part of the [`Table`].
    type Public: Data;
    /// Its part of the [`Screen`].
    type Secret: Data;
}

/// Cloning it is cheap: its maps share their nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Game<R: Parts> {
    pub table: Table<R>,
    pub screen: Screen<R>,
}

/// Built from public events alone, so anything in it may be shown to a player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Table<R: Parts> {
    pub name: Arc<str>,
    pub house_rules: HouseRules,
    pub calendar: Option<Arc<Calendar>>,
    pub day: i32,
    pub session: i32,
    pub session_open: bool,
    pub characters: OrdMap<CharacterId, Arc<Character<R>>>,
    pub met: OrdMap<NpcId, MetNpc>,
    pub lore: Lore,
    pub requests: Requests,
    pub debts: Debts,
    pub is_shelved: bool,
    /// The rule set's own state.
    pub own: R::Public,
}

/// What only the GM knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Screen<R: Parts> {
    /// Every NPC, met or not.
    pub npcs: OrdMap<NpcId, Arc<Npc<R>>>,
    /// The ids that NPCs have given up, each with the one that it now means.
    pub former_ids: OrdMap<NpcId, NpcId>,
    pub lore: Lore,
    /// The rule set's own secrets.
    pub own: R::Secret,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Character<R: Parts> {
    pub name: String,
    pub level: i32,
    pub inactive: bool,
    pub sheet: R::CharacterSheet,
    /// They have gained a level in play.
    pub has_leveled: bool,
    pub former: Former,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetNpc {
    pub name: Arc<str>,
    pub available: bool,
    /// Its public part.
    pub persona: Option<Arc<pb::Persona>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Npc<R: Parts> {
    pub name: String,
    pub notes: String,
    pub available: bool,
    pub sheet: R::NpcSheet,
    pub persona: pb::Persona,
    /// The id that they will take when they are met, if their own would give an old name away.
    pub table_id: Option<String>,
    pub former: Former,
}

impl<R: Parts> Npc<R> {
    pub fn new(name: &str, sheet: Option<&R::NpcSheet>) -> Self {
        Self { name: name.into(), available: true, sheet: sheet.cloned().unwrap_or_default(), ..Self::default() }
    }
}

impl<R: Parts> Table<R> {
    pub fn date(&self, day: i32) -> String {
        calendar::show(self.calendar.as_deref(), day)
    }

    /// The open play session, or 0.
    pub fn open_session(&self) -> i32 {
        if self.session_open { self.session } else { 0 }
    }
}

/// The people whom the table knows.
impl<R: Parts> People for Table<R> {
    fn character(&self, id: &str) -> Option<&str> {
        self.characters.get(id).map(|character| character.name.as_str())
    }

    fn npc(&self, id: &str) -> Option<&str> {
        self.met.get(id).map(|npc| &*npc.name)
    }
}

/// The people whom the GM knows.
impl<R: Parts> People for Game<R> {
    fn character(&self, id: &str) -> Option<&str> {
        self.table.character(id)
    }

    fn npc(&self, id: &str) -> Option<&str> {
        self.table.npc(id).or_else(|| Some(self.screen.npcs.get(self.screen.current_id(id))?.name.as_str()))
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
pub struct Scene<'a, R: Parts> {
    pub table: &'a Table<R>,
    pub screen: &'a Screen<R>,
    pub sender: Sender,
}

impl<R: Parts> Game<R> {
    pub fn scene(&self, sender: Sender) -> Scene<'_, R> {
        Scene { table: &self.table, screen: &self.screen, sender }
    }
}

impl<'a, R: Parts> Scene<'a, R> {
    pub fn any_character(self, id: &str) -> Result<&'a Character<R>> {
        let found = self.table.characters.get(id).map(Arc::as_ref);
        found.ok_or_else(|| refusal!(UnknownCharacter, "there is no character {id:?}; the state lists their ids"))
    }

    /// A character who is in play (R6).
    pub fn character(self, id: &str) -> Result<&'a Character<R>> {
        let character = self.any_character(id)?;
        require!(!character.inactive, CharacterInactive, "{} is out of play; bring them back first", character.name);
        Ok(character)
    }

    /// For a command that is no meeting, and yet makes an NPC known.
    pub fn warning_if_unmet(self, id: &NpcId) -> Option<String> {
        let npc = self.screen.npcs.get(id).filter(|_| !self.table.met.contains_key(id))?;
        Some(format!("The table has not met {}, and learns of them by this.", npc.name))
    }

    /// To a player, an NPC whom nobody has met is one who doesn't exist.
    pub fn npc(self, id: &str) -> Result<&'a Npc<R>> {
        let visible = self.sender == Sender::Gm || self.table.met.contains_key(id);
        let found = self.screen.npcs.get(id).filter(|_| visible).map(Arc::as_ref);
        found.ok_or_else(|| refusal!(UnknownNpc, "there is no such NPC; the state lists their ids"))
    }

    pub fn pair(self, pair: &Pair) -> Result<(&'a Character<R>, &'a Npc<R>)> {
        self.any_character(&pair.character)?;
        let npc = self.npc(&pair.npc)?;
        Ok((self.character(&pair.character)?, npc))
    }
}

impl pb::Persona {
    /// What the table sees of it, if that is anything.
    pub fn public_part(&self) -> Option<Self> {
        Some(Self { secret_tags: Vec::new(), ..self.clone() }).filter(|public| *public != Self::default())
    }
}

/// The rows of one character, in a map by pair.
pub fn rows_of<'a, T>(rows: &'a OrdMap<Pair, T>, character: &'a str) -> impl Iterator<Item = (&'a Pair, &'a T)> {
    rows.range(Pair::of(character, "")..).take_while(move |(pair, _)| &*pair.character == character)
}
