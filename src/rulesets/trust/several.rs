//! One command for each of several contacts or tasks, which the command line and the console both send as one action.

use std::collections::HashSet;

use super::state::ASKABLE;
use crate::pb::{self, RelationshipStatus as Status, TaskStatus};

/// Whether a character in play and an NPC are both among those given.
fn among<'a>(state: &'a pb::State, characters: &'a [String], npcs: &'a [String]) -> impl Fn(&String, &String) -> bool {
    let is_in_play = |id: &&String| state.character_row(id).is_some_and(|row| !row.inactive);
    let characters: HashSet<&String> = characters.iter().filter(is_in_play).collect();
    let npcs: HashSet<&String> = npcs.iter().collect();
    move |character, npc| characters.contains(character) && npcs.contains(npc)
}

/// The active contacts between any of these characters and any of these NPCs.
pub fn contacts_among(state: &pb::State, characters: &[String], npcs: &[String]) -> Vec<(String, String)> {
    let is_meant = among(state, characters, npcs);
    let active = state.relationships.iter().filter(|row| row.status() == Status::Active);
    active
        .filter(|row| is_meant(&row.character, &row.npc))
        .map(|row| (row.character.clone(), row.npc.clone()))
        .collect()
}

/// Their tasks that can be called off.
pub fn tasks_among(state: &pb::State, characters: &[String], npcs: &[String]) -> Vec<String> {
    let is_meant = among(state, characters, npcs);
    let open =
        state.tasks.iter().filter(|task| ASKABLE.contains(&task.status()) || task.status() == TaskStatus::Underway);
    open.filter(|task| is_meant(&task.character, &task.npc)).map(|task| task.id.clone()).collect()
}
