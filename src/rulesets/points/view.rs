//! Contact Points in the API's state.

use std::collections::BTreeSet;

use super::{
    ContactPoints, Game, Table,
    acquiring::level_three_cap,
    settled::{Inquiry, Key},
    state::{Connection, check_free},
};
use crate::{
    game::{
        Views,
        cast::{Cast, differing, keep_rows},
    },
    id::Pair,
    limits::RECENT_ROWS,
    pb::{self, ConnectionStatus as Status},
};

/// A pair's row in a state, which lists them by character and then NPC.
pub fn connection<'a>(state: &'a pb::State, character: &str, npc: &str) -> Option<&'a pb::Connection> {
    let place = state.connections.binary_search_by(|row| (&*row.character, &*row.npc).cmp(&(character, npc)));
    Some(&state.connections[place.ok()?])
}

pub fn connections_of<'a>(state: &'a pb::State, character: &str) -> impl Iterator<Item = &'a pb::Connection> {
    let first = state.connections.partition_point(|row| *row.character < *character);
    state.connections[first..].iter().take_while(move |row| row.character == character)
}

impl Views for ContactPoints {
    fn fill_table_view(view: &mut pb::State, table: &Table) {
        fill_table_view(view, table);
    }

    fn fill_gm_view(view: &mut pb::State, game: &Game) {
        for (row, (id, npc)) in view.npcs.iter_mut().zip(&game.screen.npcs) {
            row.types.clone_from(&npc.sheet.types);
            row.influence = npc.sheet.influence();
            if let Some(generated) = game.screen.own.generated.get(id) {
                row.species.clone_from(&generated.species);
                row.service_branch.clone_from(&generated.service_branch);
                row.needs_gm = generated.needs_gm;
            }
            for (shown, by_hand) in
                [(&mut row.species, &npc.sheet.species), (&mut row.service_branch, &npc.sheet.service_branch)]
            {
                if !by_hand.is_empty() {
                    shown.clone_from(by_hand);
                }
            }
        }
    }

    /// Whether a contact can be used goes by the NPC, the character and their calls into the field.
    fn add_differences(cast: &mut Cast, one: &Game, other: &Game) {
        cast.npcs.extend(differing(&one.screen.own.generated, &other.screen.own.generated));
        let (one, other) = (&one.table, &other.table);
        cast.pairs.extend(differing(&one.own.connections, &other.own.connections));
        cast.add_pairs_of_npcs(&one.own.connections);
        let characters = [
            differing(&one.characters, &other.characters),
            differing(&one.own.in_field, &other.own.in_field),
            differing(&one.own.declared, &other.own.declared),
        ];
        for character in characters.iter().flatten() {
            cast.add_pairs_of(character, &one.own.connections);
        }
        if one.open_session() != other.open_session() {
            let used =
                one.own.connections.iter().filter(|(_, row)| [one.session, other.session].contains(&row.used_in));
            cast.pairs.extend(used.map(|(pair, _)| pair.clone()));
        }
    }

    fn keep_pairs(game: &mut Game, pairs: &BTreeSet<Pair>) {
        keep_rows(&mut game.table.own.connections, pairs);
    }

    fn inquiries(table: &Table, session: i32, skip: usize, most: usize) -> Vec<pb::Inquiry> {
        let first = (session, Pair::default());
        let enough = skip.saturating_add(most);
        let mut rows = Vec::from_iter(table.own.settled.from(first.clone()).take(enough));
        rows.extend(table.own.inquiries.range(first..).take(enough).map(|(key, row)| (key.clone(), row.clone())));
        rows.sort_by(|(one, _), (other, _)| one.cmp(other));
        rows.iter().skip(skip).take(most).map(|(key, inquiry)| inquiry_row(key, inquiry)).collect()
    }
}

fn fill_table_view(view: &mut pb::State, table: &Table) {
    let state = &table.own;
    for (row, (id, character)) in view.characters.iter_mut().zip(&table.characters) {
        row.contact_points = state.contact_points(id);
        row.hero_points = state.hero_points(id);
        row.level_three_cap = level_three_cap(&character.sheet);

        row.declared_npc = state.declared.get(id).map(String::from).unwrap_or_default();
        let feats = state.purses.get(id).map_or(&[][..], |purse| &purse.resolved_feats);
        let omitted = feats.len().saturating_sub(RECENT_ROWS);
        row.resolved_story_feats = feats[omitted..].to_vec();
        row.story_feats_omitted = omitted as i32;
    }
    view.connections = state.connections.iter().map(|(pair, row)| connection_row(table, pair, row)).collect();
    let mut delivered = 0;
    for (key, inquiry) in state.inquiries.iter().rev() {
        delivered += usize::from(inquiry.delivered);
        if !inquiry.delivered || delivered <= RECENT_ROWS {
            view.inquiries.push(inquiry_row(key, inquiry));
        }
    }
    view.inquiries.reverse();
}

fn connection_row(table: &Table, pair: &Pair, connection: &Connection) -> pb::Connection {
    let this_session = |session: i32| table.session_open && session == table.session;
    let in_play = table.characters.get(&pair.character).is_some_and(|character| !character.inactive);
    let mut row = pb::Connection {
        character: (&pair.character).into(),
        npc: (&pair.npc).into(),
        status: connection.status.into(),
        level: connection.level,
        influence: connection.influence,
        types: connection.types.clone(),
        used_this_session: this_session(connection.used_in),
        declared_this_session: this_session(connection.declared_in),
        in_field: table.own.in_field.get(&pair.character) == Some(&pair.npc),
        usable: in_play && connection.status == Status::Active && check_free(table, pair, connection).is_ok(),
        disposition: connection.disposition.into(),
        story_feat: connection.story_feat.clone(),
        relative: connection.relative,
        origin: connection.origin.into(),
        ..pb::Connection::default()
    };
    if let Some(offer) = connection.offer.clone() {
        row.types = offer.types;
        row.influence = offer.influence;
        row.has_no_influence = offer.has_no_influence;
        row.prices = offer.prices;
        row.lapses_after_session = connection.offered_in.saturating_add(1);
    }
    row
}

fn inquiry_row((session, pair): &Key, inquiry: &Inquiry) -> pb::Inquiry {
    pb::Inquiry {
        character: (&pair.character).into(),
        npc: (&pair.npc).into(),
        session: *session,
        answered: inquiry.answered,
        delivered: inquiry.delivered,
        r#type: inquiry.service_type.clone(),
        request: inquiry.request.clone(),
        answer: inquiry.answer.clone(),
    }
}
