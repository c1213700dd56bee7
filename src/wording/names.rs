//! From ids and day numbers to the names and dates that one reader may see.

use std::sync::Arc;

use crate::{
    calendar::{self, Calendar},
    pb::{self, roll::Roller},
};

/// Somewhere to look names up: a game on the server, or a state that the API gave.
pub trait People: Sync {
    fn character(&self, id: &str) -> Option<&str>;
    fn npc(&self, id: &str) -> Option<&str>;
}

/// A state lists its characters and its NPCs by id.
impl pb::State {
    pub fn character_row(&self, id: &str) -> Option<&pb::Character> {
        self.characters.get(self.characters.binary_search_by(|row| row.id.as_str().cmp(id)).ok()?)
    }

    pub fn npc_row(&self, id: &str) -> Option<&pb::Npc> {
        self.npcs.get(self.npcs.binary_search_by(|row| row.id.as_str().cmp(id)).ok()?)
    }

    /// By their id or, for the GM, by one that they had before (R32).
    pub fn npc_known_as(&self, id: &str) -> Option<&pb::Npc> {
        self.npc_row(id).or_else(|| self.npcs.iter().find(|row| row.former_ids.iter().any(|former| former == id)))
    }

    pub(super) fn read_calendar(&self) -> Option<Arc<Calendar>> {
        Calendar::new(self.calendar.clone()?).ok().map(Arc::new)
    }

    /// The requests that wait for the GM, oldest first.
    pub fn waiting_requests(&self) -> impl Iterator<Item = &pb::PlayerRequest> {
        self.requests.iter().filter(|row| row.status() == pb::RequestStatus::Open)
    }

    /// Every tag in use, in order, and each in one spelling.
    pub fn tags(&self) -> Vec<&str> {
        let tags = self.npcs.iter().flat_map(pb::Npc::tags).map(|tag| (tag.trim().to_lowercase(), tag.as_str()));
        std::collections::BTreeMap::from_iter(tags).into_values().collect()
    }
}

impl pb::Task {
    /// A failed or abandoned task can be asked for again, and so is not.
    pub fn is_over(&self) -> bool {
        matches!(self.status(), pb::TaskStatus::Succeeded | pb::TaskStatus::Cancelled)
    }
}

impl pb::Npc {
    /// All the tags that this reader knows of.
    pub fn tags(&self) -> impl Iterator<Item = &String> {
        self.persona.iter().flat_map(|persona| persona.tags.iter().chain(&persona.secret_tags))
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags().any(|own| own.trim().to_lowercase() == tag.trim().to_lowercase())
    }
}

impl People for pb::State {
    fn character(&self, id: &str) -> Option<&str> {
        Some(&self.character_row(id)?.name)
    }

    fn npc(&self, id: &str) -> Option<&str> {
        Some(&self.npc_row(id)?.name)
    }
}

/// Someone whom an amendment took out of the game goes by their id.
#[derive(Clone)]
pub struct Names<'a> {
    people: &'a dyn People,
    calendar: Option<Arc<Calendar>>,
}

impl<'a> Names<'a> {
    pub fn new(people: &'a dyn People, calendar: Option<Arc<Calendar>>) -> Self {
        Self { people, calendar }
    }

    pub fn of(state: &'a pb::State) -> Self {
        Self::new(state, state.read_calendar())
    }

    /// The same names, with days in another's calendar.
    pub fn dated_by(&self, other: &Names) -> Self {
        Self::new(self.people, other.calendar.clone())
    }

    pub fn character<'b>(&'b self, id: &'b str) -> &'b str {
        self.people.character(id).unwrap_or(id)
    }

    pub fn npc<'b>(&'b self, id: &'b str) -> &'b str {
        self.people.npc(id).unwrap_or(id)
    }

    pub fn pair(&self, character: &str, npc: &str) -> String {
        format!("{} and {}", self.character(character), self.npc(npc))
    }

    /// Whose die it was.
    pub fn roller<'b>(&'b self, roll: &'b pb::Roll) -> &'b str {
        match &roll.roller {
            Some(Roller::ByCharacter(id)) => self.character(id),
            Some(Roller::ByNpc(id)) => self.npc(id),
            None => "",
        }
    }

    /// A listed die as the table would name it: `Ama's d20 (decay, with Mira)`.
    pub fn die(&self, roll: &pb::Roll) -> String {
        let other = self.counterpart(roll);
        let with = if other.is_empty() { String::new() } else { format!(", with {other}") };
        format!("{}'s d{} ({}{with})", self.roller(roll), roll.sides, roll.purpose)
    }

    /// The other party to a listed roll.
    pub fn counterpart<'b>(&'b self, roll: &'b pb::Roll) -> &'b str {
        match &roll.roller {
            Some(Roller::ByCharacter(_)) => self.npc(&roll.npc),
            Some(Roller::ByNpc(_)) => self.character(&roll.character),
            None => "",
        }
    }

    pub fn calendar(&self) -> Option<&Calendar> {
        self.calendar.as_deref()
    }

    pub fn date(&self, day: i32) -> String {
        calendar::show(self.calendar(), day)
    }

    /// Nothing for day 0, which stands for no day.
    pub fn date_if_any(&self, day: i32) -> String {
        if day == 0 { String::new() } else { self.date(day) }
    }
}
