//! An NPC's id, where it would give away a name or a namesake that the table must never learn of (R32).
//!
//! A renaming before the first meeting picks a new id, and stores it in its command, so a replay picks the same. The
//! NPC takes it when they are met. The old one goes on meaning them, for the GM.

use std::borrow::Cow;

use super::{
    Game, Parts, Screen,
    used_ids::{IdOf, UsedIds},
};
use crate::{
    id::{self, NpcId},
    pb::command::Kind,
};

impl<R: Parts> Screen<R> {
    /// The id that an NPC goes by now.
    pub fn current_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.former_ids.get(id).map_or(id, |current| current)
    }

    pub fn is_id_taken(&self, id: &str) -> bool {
        self.npcs.contains_key(id) || self.former_ids.contains_key(id)
    }

    /// Lets `old`, and any id that meant the same NPC, mean `new`. With none, they mean nobody.
    pub(super) fn pass_id_on(&mut self, old: &str, new: &str) {
        let older = self.former_ids.iter().filter(|(_, current)| ***current == *old).map(|(id, _)| id.clone());
        for id in older.chain([old.into()]).collect::<Vec<NpcId>>() {
            match new {
                "" => self.former_ids.remove(&id),
                _ => self.former_ids.insert(id, new.into()),
            };
        }
    }
}

fn id_words(name: &str) -> Vec<String> {
    id::candidates(name, "").next().unwrap_or_default().split('-').map(String::from).collect()
}

/// Whether an id has a word of a name that was given up, and not of the new one.
fn gives_away<'a>(id: &str, given_up: impl Iterator<Item = &'a String>, name: &str) -> bool {
    let kept = id_words(name);
    let mut lost = given_up.flat_map(|name| id_words(name)).filter(|word| !kept.contains(word));
    lost.any(|word| id.split('-').any(|part| part == word))
}

/// So many of the ids before a new one are looked at, to see whether the table could know why they are taken.
const NAMESAKES: usize = 64;

pub struct NewIds {
    /// Made from the name.
    pub own: String,
    /// One that says nothing, where `tom-2` would tell of a Tom whom the table has not met.
    pub for_table: Option<String>,
}

/// `current` is the id of an NPC who is being renamed, which is free for them.
pub fn new_ids<R: Parts>(game: &Game<R>, used: &UsedIds, name: &str, current: &str) -> NewIds {
    let is_taken = |id: &str| id != current && (game.screen.is_id_taken(id) || used.has(IdOf::Npc, id));
    let mut own = String::new();
    id::fill(&mut own, name, "npc", is_taken);
    let is_planned = |id: &str| {
        game.screen.npcs.iter().any(|(other, npc)| **other != *current && npc.table_id.as_deref() == Some(id))
    };
    let is_secret =
        |id: &String| !game.table.met.contains_key(id.as_str()) && (game.screen.is_id_taken(id) || is_planned(id));
    let tells = id::candidates(name, "npc").take(NAMESAKES).take_while(|id| *id != own).any(|id| is_secret(&id));
    let for_table = tells.then(|| {
        let mut plain = String::new();
        id::fill(&mut plain, &format!("npc {}", game.table.met.len() + 1), "npc", is_taken);
        plain
    });
    NewIds { own, for_table }
}

/// Gives a command that names an unmet NPC anew the id for the table to know them by, if theirs won't do.
///
/// `game` is the present one, also for a command that amends the past.
pub fn pick_table_id<R: Parts>(game: &Game<R>, used: &UsedIds, command: &mut Kind, is_amending: bool) {
    let (id, name, table_id) = match command {
        Kind::UpdateNpc(c) => (&c.npc, &c.name, &mut c.table_id),
        Kind::AddNpc(c) if is_amending => (&c.npc, &c.name, &mut c.table_id),
        _ => return,
    };
    let id = game.screen.current_id(id);
    let Some(npc) = game.screen.npcs.get(id).filter(|_| !game.table.met.contains_key(id)) else { return };
    let is_renamed = !name.is_empty() && *name != npc.name;
    let name = if name.is_empty() { &npc.name } else { name };
    let given_up = || npc.former.names.iter().chain([&npc.name]);
    // An amendment starts from the stored command, whose id was made from the name that it replaces.
    if is_amending && is_renamed && gives_away(table_id, given_up(), name) {
        table_id.clear();
    }
    let planned = npc.table_id.as_deref().unwrap_or(id);
    if table_id.is_empty() && gives_away(planned, given_up(), name) {
        let ids = new_ids(game, used, name, id);
        *table_id = ids.for_table.unwrap_or(ids.own);
    }
}

/// The command with each NPC under the id that they go by now.
pub fn with_current_ids<'a, R: Parts>(screen: &Screen<R>, command: &'a Kind) -> Cow<'a, Kind> {
    if screen.former_ids.is_empty() || matches!(command, Kind::AddNpc(_) | Kind::GenerateNpc(_)) {
        return Cow::Borrowed(command);
    }
    let update = |id: &mut String| *id = screen.current_id(id).to_owned();
    let mut command = command.clone();
    command.npc_mut().map(update);
    match &mut command {
        Kind::LinkNpcs(c) => update(&mut c.other),
        Kind::UnlinkNpcs(c) => update(&mut c.other),
        Kind::RemoveNpc(c) => update(&mut c.merge_into),
        _ => {}
    }
    Cow::Owned(command)
}

/// The id that a command's NPC must take first, if it could be their first meeting.
pub fn id_for_meeting<R: Parts>(screen: &Screen<R>, command: &Kind) -> Option<String> {
    let subjects = command.subjects();
    let may_meet = !subjects.character.is_empty() && !matches!(command, Kind::AddNote(_));
    let planned = screen.npcs.get(subjects.npc).filter(|_| may_meet)?.table_id.as_deref()?;
    // Another NPC may have taken it since.
    let mut id = if screen.is_id_taken(planned) { String::new() } else { planned.to_owned() };
    id::fill(&mut id, planned, "npc", |other| screen.is_id_taken(other));
    Some(id)
}
