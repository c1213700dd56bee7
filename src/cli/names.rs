//! From what was typed to an id.

use anyhow::ensure;

use crate::{
    pb,
    wording::{
        lookup::{Named, look_up},
        phrases::some_of,
    },
};

/// Picks from a list that is at hand, in the way that the server resolves a name. Each row is an id and a name.
pub fn pick<'a>(what: &str, typed: &str, rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> anyhow::Result<String> {
    let rows: Vec<Named> = rows.into_iter().map(|(id, name)| Named::new(id, name)).collect();
    let found = look_up(what, typed, &rows);
    ensure!(!found.id.is_empty(), found.problem);
    Ok(found.id)
}

/// The tag in `tag:docks`.
pub fn tag_in(typed: &str) -> Option<&str> {
    typed.split_once(':').filter(|(word, _)| word.trim().eq_ignore_ascii_case("tag")).map(|(_, tag)| tag.trim())
}

/// The NPCs who have a tag.
pub fn tagged(state: &pb::State, tag: &str) -> anyhow::Result<Vec<String>> {
    let ids: Vec<String> = state.npcs.iter().filter(|row| row.has_tag(tag)).map(|row| row.id.clone()).collect();
    let known: Vec<String> = state.tags().into_iter().map(String::from).collect();
    ensure!(!known.is_empty(), "no NPC has a tag yet; give one with `update-npc NAME --tag TAG`");
    ensure!(!ids.is_empty(), "no NPC has the tag {tag:?}; there are {}", some_of(&known));
    Ok(ids)
}
