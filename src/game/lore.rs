//! What is known of NPCs beside their numbers: who they are, their links to each other, and notes. No rule reads it.

use std::{collections::BTreeSet, sync::Arc};

use imbl::{OrdMap, Vector};
use serde::{Deserialize, Serialize};

use super::sheets::sheet;
use crate::{
    id::{NpcId, TaskId},
    limits, pb,
};

sheet!(pb::Persona, "persona", [description, tags, secret_tags], |persona| {
    limits::text("description", &persona.description)?;
    limits::names("tags", persona.tags.iter())?;
    limits::names("secretTags", persona.secret_tags.iter())
});

/// The table and the GM each have one. The GM's has every link, and only the secret notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lore {
    /// From the first NPC to the second.
    pub links: OrdMap<(NpcId, NpcId), Link>,
    /// Oldest first.
    pub notes: Vector<Arc<Note>>,
    /// The latest note on each task that has one.
    results: OrdMap<TaskId, Arc<Note>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub relation: String,
    pub is_public: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub day: i32,
    pub npc: NpcId,
    pub text: String,
}

impl Lore {
    /// An empty relation takes the link away.
    pub fn set_link(&mut self, npc: &str, other: &str, relation: &str, is_public: bool) {
        let key = (npc.into(), other.into());
        if relation.is_empty() {
            self.links.remove(&key);
        } else {
            self.links.insert(key, Link { relation: relation.into(), is_public });
        }
    }

    /// The links from an NPC and to them.
    pub fn links_of<'a>(&'a self, id: &'a str) -> impl Iterator<Item = pb::NpcLink> + 'a {
        self.links.iter().filter(move |((npc, other), _)| **npc == *id || **other == *id).map(row)
    }

    pub fn link_rows(&self) -> Vec<pb::NpcLink> {
        self.links.iter().map(row).collect()
    }

    pub fn keep_links_from(&mut self, npcs: &BTreeSet<NpcId>) {
        let links_from = |npc: &NpcId| {
            let npc = npc.clone();
            self.links.range((npc.clone(), NpcId::default())..).take_while(move |((from, _), _)| *from == npc)
        };
        self.links = npcs.iter().flat_map(links_from).map(|(key, link)| (key.clone(), link.clone())).collect();
    }

    /// Takes away an NPC's links, and gives them.
    pub fn take_links(&mut self, id: &str) -> Vec<pb::NpcLink> {
        let links: Vec<_> = self.links_of(id).collect();
        links.iter().for_each(|link| self.set_link(&link.npc, &link.other, "", false));
        links
    }

    pub fn add_note(&mut self, day: i32, event: &pb::NoteAdded) {
        let note = Arc::new(Note { day, npc: event.npc.as_str().into(), text: event.text.clone() });
        if !event.task.is_empty() {
            self.results.insert(event.task.as_str().into(), note.clone());
        }
        self.notes.push_back(note);
    }

    pub fn result(&self, task: &str) -> String {
        self.results.get(task).map(|note| note.text.clone()).unwrap_or_default()
    }
}

fn row(((npc, other), link): (&(NpcId, NpcId), &Link)) -> pb::NpcLink {
    pb::NpcLink { npc: npc.into(), other: other.into(), relation: link.relation.clone(), public: link.is_public }
}

/// The same link, with one NPC in the place of another.
pub fn relinked(link: pb::NpcLink, old: &str, new: &str) -> pb::NpcLink {
    let moved = |id: String| if id == old { new.to_owned() } else { id };
    pb::NpcLink { npc: moved(link.npc), other: moved(link.other), ..link }
}
