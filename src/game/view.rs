//! The state as the API gives it. The table's view is built from [`Table`] alone, and the GM's adds to it.

use std::collections::BTreeSet;

use super::{
    Game, Rules, Screen, Table,
    cast::{Cast, differing, keep_rows},
    sheets::SheetIn,
};
use crate::{id::Pair, pb};

/// How a rule set shows its own state. The lists are for the API's paged methods, and are empty by default.
#[expect(unused_variables, reason = "the names tell an implementer what is given")]
pub trait Views: Rules {
    /// `view.characters` is in the order of `table.characters`.
    fn fill_table_view(view: &mut pb::State, table: &Table<Self>);

    /// `view.npcs` is in the order of `screen.npcs`.
    fn fill_gm_view(view: &mut pb::State, game: &Game<Self>);

    /// Adds each pair whose rows may differ between two games, and each NPC whose row its own state makes differ.
    ///
    /// If the open session differs, it need add only the pairs of which a change is told.
    fn add_differences(cast: &mut Cast, one: &Game<Self>, other: &Game<Self>);

    /// Takes the other pairs out of all that the views list by pair.
    fn keep_pairs(game: &mut Game<Self>, pairs: &BTreeSet<Pair>);

    /// The first tasks that can still change, by id, after the given one. `screen` is given for the GM.
    fn open_tasks(table: &Table<Self>, screen: Option<&Screen<Self>>, after: &str, most: usize) -> Vec<pb::Task> {
        Vec::new()
    }

    /// How many tasks have ever closed.
    fn closed_tasks(table: &Table<Self>) -> usize {
        0
    }

    /// A task that is open, or has just closed.
    fn task(table: &Table<Self>, screen: Option<&Screen<Self>>, id: &str) -> Option<pb::Task> {
        None
    }

    /// The first inquiries from a session on, once `skip` of them are passed over.
    fn inquiries(table: &Table<Self>, session: i32, skip: usize, most: usize) -> Vec<pb::Inquiry> {
        Vec::new()
    }
}

pub fn table_view<R: Views>(table: &Table<R>) -> pb::State {
    let mut state = pb::State {
        name: table.name.to_string(),
        rule_set: R::PROFILE.id.into(),
        day: table.day,
        date: table.date(table.day),
        session: table.session,
        session_open: table.session_open,
        calendar: table.calendar.as_ref().map(|calendar| calendar.message().clone()),
        house_rules: Some(table.house_rules.with_defaults()),
        shelved: table.is_shelved,
        links: table.lore.link_rows(),
        requests: table.requests.open.iter().chain(&table.requests.answered).map(|row| (**row).clone()).collect(),
        debts: table.debts.open.values().map(|row| (**row).clone()).collect(),
        ..pb::State::default()
    };
    for (id, character) in &table.characters {
        let row = pb::Character {
            id: id.into(),
            name: character.name.clone(),
            level: character.level,
            inactive: character.inactive,
            ..Default::default()
        };
        state.characters.push(SheetIn::put(Some(character.sheet.clone()), row));
    }
    for (id, npc) in &table.met {
        let name = npc.name.to_string();
        let persona = npc.persona.as_deref().cloned();
        state.npcs.push(pb::Npc { id: id.into(), name, available: npc.available, persona, ..Default::default() });
    }
    R::fill_table_view(&mut state, table);
    state.tasks.iter_mut().for_each(|task| task.result = table.lore.result(&task.id));
    state
}

pub fn gm_view<R: Views>(game: &Game<R>) -> pb::State {
    let mut state = table_view(&game.table);
    state.npcs.clear();
    for (id, npc) in &game.screen.npcs {
        let row = pb::Npc {
            id: id.into(),
            name: npc.name.clone(),
            available: npc.available,
            notes: npc.notes.clone(),
            persona: Some(&npc.persona).filter(|persona| **persona != Default::default()).cloned(),
            unmet: !game.table.met.contains_key(id),
            ..Default::default()
        };
        state.npcs.push(SheetIn::put(Some(npc.sheet.clone()), row));
    }
    for (former, current) in &game.screen.former_ids {
        if let Ok(place) = state.npcs.binary_search_by(|row| row.id.as_str().cmp(current)) {
            state.npcs[place].former_ids.push(former.into());
        }
    }
    state.links = game.screen.lore.link_rows();
    R::fill_gm_view(&mut state, game);
    state.tasks.iter_mut().for_each(|task| task.gm_result = game.screen.lore.result(&task.id));
    state
}

/// Everyone whose row may differ between the views of two games of one campaign.
pub fn differences<R: Views>(one: &Game<R>, other: &Game<R>) -> Cast {
    let mut cast = Cast::default();
    cast.npcs.extend(differing(&one.screen.npcs, &other.screen.npcs));
    cast.npcs.extend(differing(&one.table.met, &other.table.met));
    R::add_differences(&mut cast, one, other);
    for former in differing(&one.screen.former_ids, &other.screen.former_ids) {
        cast.npcs.extend([one, other].iter().filter_map(|game| game.screen.former_ids.get(&former)).cloned());
    }
    for (one, other) in [(&one.table.lore, &other.table.lore), (&one.screen.lore, &other.screen.lore)] {
        cast.npcs.extend(differing(&one.links, &other.links).into_iter().map(|(from, _)| from));
    }
    cast.npcs.extend(cast.pairs.iter().map(|pair| pair.npc.clone()));
    cast
}

/// The game without its other NPCs and pairs. It is only fit to be viewed.
pub fn with_only<R: Views>(game: &Game<R>, cast: &Cast) -> Game<R> {
    let mut part = game.clone();
    keep_rows(&mut part.screen.npcs, &cast.npcs);
    keep_rows(&mut part.table.met, &cast.npcs);
    part.table.lore.keep_links_from(&cast.npcs);
    part.screen.lore.keep_links_from(&cast.npcs);
    R::keep_pairs(&mut part, &cast.pairs);
    part
}

/// A task with the latest notes on it. `screen` is given for the GM.
pub fn with_result<R: Views>(table: &Table<R>, screen: Option<&Screen<R>>, task: pb::Task) -> pb::Task {
    let gm_result = screen.map(|screen| screen.lore.result(&task.id)).unwrap_or_default();
    pb::Task { result: table.lore.result(&task.id), gm_result, ..task }
}
