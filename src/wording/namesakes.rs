//! Names that tell two people of one name apart.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use super::{Names, People};
use crate::{calendar::Calendar, pb};

/// A state, and the names in it that are borne twice. They are found when a name is first asked for.
pub struct Namesakes {
    pub state: Arc<pb::State>,
    /// For the characters and for the NPCs: by id, the name with that id after it.
    told_apart: OnceLock<[HashMap<String, String>; 2]>,
    /// Reading a calendar checks all of it, and a page asks for it in every row.
    calendar: OnceLock<Option<Arc<Calendar>>>,
}

fn told_apart<'a>(people: impl Iterator<Item = (&'a String, &'a String)> + Clone) -> HashMap<String, String> {
    let names = Vec::from_iter(people.clone().map(|(_, name)| name.to_lowercase()));
    let mut bearers = HashMap::<&str, usize>::with_capacity(names.len());
    names.iter().for_each(|name| *bearers.entry(name).or_default() += 1);
    let namesakes = people.zip(&names).filter(|(_, name)| bearers[name.as_str()] > 1).map(|(person, _)| person);
    namesakes.map(|(id, name)| (id.clone(), format!("{name} ({id})"))).collect()
}

impl Namesakes {
    pub fn of(state: Arc<pb::State>) -> Self {
        Self { state, told_apart: OnceLock::new(), calendar: OnceLock::new() }
    }

    pub fn names(&self) -> Names<'_> {
        Names::new(self, self.calendar.get_or_init(|| self.state.read_calendar()).clone())
    }

    fn both(&self) -> &[HashMap<String, String>; 2] {
        self.told_apart.get_or_init(|| {
            let characters = told_apart(self.state.characters.iter().map(|row| (&row.id, &row.name)));
            [characters, told_apart(self.state.npcs.iter().map(|row| (&row.id, &row.name)))]
        })
    }

    /// The longer names of those of the two who need one.
    pub fn among(&self, character: &str, npc: &str) -> impl Iterator<Item = &String> {
        let [characters, npcs] = self.both();
        characters.get(character).into_iter().chain(npcs.get(npc))
    }
}

impl People for Namesakes {
    fn character(&self, id: &str) -> Option<&str> {
        self.both()[0].get(id).map(String::as_str).or_else(|| self.state.character(id))
    }

    fn npc(&self, id: &str) -> Option<&str> {
        self.both()[1].get(id).map(String::as_str).or_else(|| self.state.npc(id))
    }
}
