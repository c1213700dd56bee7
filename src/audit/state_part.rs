//! Cutting a state down to the rows that a caller asks for.

use std::collections::BTreeSet;

use crate::{error::Result, game::spelling, id, pb, require};

const LISTS: [&str; 11] = [
    "characters", "npcs", "relationships", "connections", "tasks", "inquiries", "attention", "disputes", "links",
    "requests", "debts",
];

/// Picks rows, and notes whom they name.
struct Sieve<'a> {
    lists: &'a [String],
    /// Whom a row must be about. An empty set lets every row pass.
    characters: BTreeSet<&'a str>,
    npcs: BTreeSet<&'a str>,
    named_characters: BTreeSet<&'a str>,
    named_npcs: BTreeSet<&'a str>,
}

impl<'a> Sieve<'a> {
    fn wants(&self, list: &str) -> bool {
        self.lists.iter().any(|wanted| wanted == list)
    }

    /// The whole list if it is wanted, or else nothing.
    fn listed<T>(&self, list: &str, rows: &'a [T]) -> &'a [T] {
        if self.wants(list) { rows } else { &[] }
    }

    fn pairs<T: Clone>(&mut self, list: &str, rows: &'a [T], pair: fn(&T) -> (&str, &str)) -> Vec<T> {
        let passes = |wanted: &BTreeSet<&str>, id: &str| wanted.is_empty() || wanted.contains(id);
        let mut kept = Vec::new();
        for row in self.listed(list, rows) {
            let (character, npc) = pair(row);
            if passes(&self.characters, character) && passes(&self.npcs, npc) {
                self.named_characters.insert(character);
                self.named_npcs.insert(npc);
                kept.push(row.clone());
            }
        }
        kept
    }

    fn links(&mut self, rows: &'a [pb::NpcLink]) -> Vec<pb::NpcLink> {
        let passes = |row: &&pb::NpcLink| {
            self.npcs.is_empty() || self.npcs.contains(&*row.npc) || self.npcs.contains(&*row.other)
        };
        let kept = Vec::from_iter(self.listed("links", rows).iter().filter(passes));
        self.named_npcs.extend(kept.iter().flat_map(|row| [&*row.npc, &row.other]));
        kept.into_iter().cloned().collect()
    }

    fn characters(&mut self, state: &'a pb::State) -> Vec<pb::Character> {
        let kept = match self.wants("characters") {
            true => Vec::from_iter(&state.characters),
            false => self.named_characters.iter().filter_map(|id| state.character_row(id)).collect(),
        };
        self.named_npcs.extend(kept.iter().map(|row| &*row.declared_npc));
        kept.into_iter().cloned().collect()
    }

    fn npcs(&self, state: &pb::State) -> Vec<pb::Npc> {
        match self.wants("npcs") {
            true => state.npcs.clone(),
            false => self.named_npcs.iter().filter_map(|id| state.npc_row(id)).cloned().collect(),
        }
    }
}

pub fn check(part: &pb::StatePart) -> Result {
    crate::limits::names("part.lists", part.lists.iter())?;
    for list in &part.lists {
        let hint = spelling::suggestion(list, &LISTS);
        require!(LISTS.contains(&&**list), InvalidField, "the state has no list {list:?}.{hint}");
    }
    part.characters.iter().try_for_each(|id| id::check("an entry of part.characters", id))?;
    part.npcs.iter().try_for_each(|id| id::check("an entry of part.npcs", id))
}

pub fn cut(state: &pb::State, part: &pb::StatePart) -> pb::State {
    let characters = BTreeSet::from_iter(part.characters.iter().map(String::as_str));
    let mut npcs = BTreeSet::from_iter(part.npcs.iter().map(String::as_str));
    // The GM may name an NPC by an id that they had before.
    let is_named = |row: &&pb::Npc| row.former_ids.iter().any(|id| npcs.contains(&**id));
    let renamed = Vec::from_iter(state.npcs.iter().filter(is_named));
    npcs.extend(renamed.iter().map(|row| &*row.id));
    let mut sieve =
        Sieve { lists: &part.lists, named_characters: characters.clone(), named_npcs: npcs.clone(), characters, npcs };
    pb::State {
        relationships: sieve.pairs("relationships", &state.relationships, |row| (&row.character, &row.npc)),
        connections: sieve.pairs("connections", &state.connections, |row| (&row.character, &row.npc)),
        tasks: sieve.pairs("tasks", &state.tasks, |row| (&row.character, &row.npc)),
        inquiries: sieve.pairs("inquiries", &state.inquiries, |row| (&row.character, &row.npc)),
        attention: sieve.pairs("attention", &state.attention, |row| (&row.character, &row.npc)),
        requests: sieve.pairs("requests", &state.requests, |row| (&row.character, &row.npc)),
        debts: sieve.pairs("debts", &state.debts, |row| (&row.character, &row.npc)),
        links: sieve.links(&state.links),
        disputes: sieve.listed("disputes", &state.disputes).to_vec(),
        // The people come last, once all who are named are known.
        characters: sieve.characters(state),
        npcs: sieve.npcs(state),
        calendar: state.calendar.clone(),
        name: state.name.clone(),
        date: state.date.clone(),
        next_page_token: String::new(),
        ..*state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_of_the_state_can_be_asked_for() {
        let state = pb::POOL.get_message_by_name("campaignledger.v1.GetStateResponse").unwrap();
        let lists = state.fields().filter(|field| field.is_list()).map(|field| field.json_name().to_owned());
        assert_eq!(BTreeSet::from_iter(lists), LISTS.map(String::from).into());
    }
}
