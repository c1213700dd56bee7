//! What Contact Points remembers, and the look-ups that its rules share.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use super::settled::{Inquiry, Key, Settled};
use crate::{
    error::Result,
    game::{
        self, Parts, rows_of,
        sheets::{check_bonuses, sheet, sheets_in},
    },
    id::{CharacterId, NpcId, Pair},
    limits::{self, BONUS},
    pb::{self, ConnectionStatus as Status, ContactOrigin, Disposition},
    refusal, require,
};

/// The depths of a contact, each named for what it lets a character ask (P7).
pub const INFORMATION_LEVEL: i32 = 1;
pub const SERVICE_LEVEL: i32 = 2;
pub const FIELD_LEVEL: i32 = 3;
pub const DEEPEST: i32 = FIELD_LEVEL;
pub const LEVEL_NAMES: [&str; 3] = ["Information", "Favors", "Field assistance"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContactPoints;

impl Parts for ContactPoints {
    type CharacterSheet = pb::CharacterPointsSheet;
    type NpcSheet = pb::NpcPointsSheet;
    type Public = State;
    type Secret = Secrets;
}

pub type Game = game::Game<ContactPoints>;
pub type Table = game::Table<ContactPoints>;
pub type Screen = game::Screen<ContactPoints>;
pub type Character = game::Character<ContactPoints>;
pub type Npc = game::Npc<ContactPoints>;
pub type Scene<'a> = game::Scene<'a, ContactPoints>;
pub type Plan = game::Plan<ContactPoints>;
pub type Play<'a> = game::Play<'a, ContactPoints>;

sheets_in!(points_sheet: pb::CharacterPointsSheet, pb::NpcPointsSheet);

sheet!(
    pb::CharacterPointsSheet,
    "pointsSheet",
    [charisma_modifier, persuasion, trained_skills, feats, talents, titles],
    |sheet| {
        limits::optional("charismaModifier", sheet.charisma_modifier, BONUS)?;
        limits::optional("persuasion", sheet.persuasion, BONUS)?;
        limits::names("trainedSkills", sheet.trained_skills.iter())?;
        limits::names("feats", sheet.feats.iter())?;
        limits::names("titles", sheet.titles.iter())?;
        limits::names("talents", sheet.talents.iter().map(|talent| &talent.name))?;
        sheet.talents.iter().try_for_each(|talent| limits::name("a talent's tree", &talent.tree).map(drop))
    }
);

sheet!(
    pb::NpcPointsSheet,
    "pointsSheet",
    [capability, level, challenge_level, knowledge, types, influence, species, service_branch],
    |sheet| {
        limits::name("species", &sheet.species)?;
        limits::name("serviceBranch", &sheet.service_branch)?;
        if let Some(capability) = sheet.capability.filter(|capability| *capability != 0) {
            limits::choice::<pb::Capability>("capability", capability)?;
        }
        limits::optional("level", sheet.level, limits::LEVEL_OR_NONE)?;
        limits::optional("challengeLevel", sheet.challenge_level, limits::LEVEL_OR_NONE)?;
        limits::optional("influence", sheet.influence, 0..=11)?;
        limits::names("types", sheet.types.iter())?;
        check_bonuses("knowledge", &sheet.knowledge)
    }
);

/// The GM's half.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    pub generated: OrdMap<NpcId, Arc<Generated>>,
}

/// What the dice said of an NPC, beside their sheet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generated {
    pub species: String,
    pub service_branch: String,
    pub needs_gm: bool,
}

/// The table's half.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub purses: OrdMap<CharacterId, Purse>,
    pub connections: OrdMap<Pair, Arc<Connection>>,
    /// The connections on offer.
    pub offered: OrdSet<Pair>,
    /// Each character's declaration that waits for the GM.
    pub declared: OrdMap<CharacterId, NpcId>,
    /// Each character's contact in the field this session.
    pub in_field: OrdMap<CharacterId, NpcId>,
    /// All but the settled ones.
    pub inquiries: OrdMap<Key, Arc<Inquiry>>,
    pub settled: Settled,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Purse {
    pub contact_points: i32,
    pub hero_points: i32,
    pub resolved_feats: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub status: Status,
    pub disposition: Disposition,
    pub story_feat: String,
    pub offer: Option<pb::Offer>,
    /// The session count when it was offered. It lapses when a later session ends.
    pub offered_in: i32,
    pub level: i32,
    pub types: Vec<String>,
    pub influence: i32,
    pub relative: bool,
    pub origin: ContactOrigin,
    /// The last sessions in which it was used and declared.
    pub used_in: i32,
    pub declared_in: i32,
}

impl State {
    pub fn contact_points(&self, character: &str) -> i32 {
        self.purses.get(character).map_or(0, |purse| purse.contact_points)
    }

    pub fn hero_points(&self, character: &str) -> i32 {
        self.purses.get(character).map_or(0, |purse| purse.hero_points)
    }

    /// The offers and declarations that are open.
    pub fn pending(&self) -> usize {
        self.offered.len() + self.declared.len()
    }

    pub fn pairs_in(&self, character: &str, status: Status) -> Vec<Pair> {
        let rows = rows_of(&self.connections, character).filter(|(_, connection)| connection.status == status);
        rows.map(|(pair, _)| pair.clone()).collect()
    }

    /// The connections that a level-up would offer or lapse.
    pub fn changed_by_level(&self, character: &str) -> usize {
        self.pairs_in(character, Status::Potential).len() + self.pairs_in(character, Status::Offered).len()
    }
}

/// A connection, with the two people in it.
#[derive(Clone, Copy)]
pub struct Contact<'a> {
    pub character: &'a Character,
    pub npc: &'a Npc,
    pub connection: &'a Connection,
}

impl<'a> Contact<'a> {
    pub fn find(scene: Scene<'a>, pair: &Pair, wanted: Status) -> Result<Self> {
        let (character, npc) = scene.pair(pair)?;
        let who = &character.name;
        let whom = &npc.name;
        let connection = scene.table.own.connections.get(pair).ok_or_else(|| {
            refusal!(
                NoConnection,
                "{who} has no connection to {whom}; it takes a friendly encounter in which they contributed"
            )
        })?;
        let is = match connection.status {
            Status::Blocked => "is bound to a story feat; resolve that first",
            Status::Potential => "is only a potential contact, and goes on offer at the next level",
            Status::Offered => "is on offer; acquire the contact first",
            Status::Active => "is a contact already",
            Status::Retired => "is retired; the GM can offer them again after an encounter",
            _ => "is no longer on offer; the GM can offer them again after an encounter",
        };
        require!(connection.status == wanted, ConnectionStatus, "for {who}, {whom} {is}");
        Ok(Self { character, npc, connection })
    }

    /// A contact of at least this level, whose one use this session is still free.
    pub fn usable(scene: Scene<'a>, pair: &Pair, level: i32) -> Result<Self> {
        let contact = Self::find(scene, pair, Status::Active)?;
        check_free(scene.table, pair, contact.connection)?;
        let name = &contact.npc.name;
        let has = contact.connection.level;
        require!(
            has >= level,
            ContactLevel,
            "{name} is a level {has} contact, and this takes level {level}; deepen the contact first"
        );
        Ok(contact)
    }
}

/// Refuses unless an active contact can be used right now.
pub fn check_free(table: &Table, pair: &Pair, connection: &Connection) -> Result {
    let (name, available) = table.met.get(&pair.npc).map_or(("", false), |npc| (&npc.name, npc.available));
    require!(table.session_open, NoSession, "contacts are used during a play session; start one first");
    require!(available, NpcUnavailable, "{name} is unavailable; the GM can mark them available");
    require!(
        connection.used_in != table.session,
        AlreadyUsed,
        "{name} has been used this session; ask again in the next"
    );
    let waiting = table.own.declared.get(&pair.character) == Some(&pair.npc);
    require!(!waiting, DeclarationWaiting, "{name} has been called into the field; the GM resolves that first");
    Ok(())
}
