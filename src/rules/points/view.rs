//! Contact Points in the API's state.

use super::{
    acquiring::level_three_cap,
    state::{Connection, Inquiry, check_free},
};
use crate::{
    id::Pair,
    limits::RECENT_ROWS,
    pb::{self, ConnectionStatus as Status},
    rules::{Game, Table},
};

pub fn fill_table_view(view: &mut pb::State, table: &Table) {
    let state = &table.points;
    for (row, (id, character)) in view.characters.iter_mut().zip(&table.characters) {
        (row.contact_points, row.hero_points) = (state.contact_points(id), state.hero_points(id));
        row.level_three_cap = level_three_cap(&character.points_sheet);
        row.points_sheet = Some(character.points_sheet.clone());
        row.declared_npc = state.declared.get(id).map(String::from).unwrap_or_default();
        row.resolved_story_feats = state.purses.get(id).map(|purse| purse.resolved_feats.clone()).unwrap_or_default();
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
        in_field: table.points.in_field.get(&pair.character) == Some(&pair.npc),
        usable: in_play && connection.status == Status::Active && check_free(table, pair, connection).is_ok(),
        disposition: connection.disposition.into(),
        story_feat: connection.story_feat.clone(),
        relative: connection.relative,
        origin: connection.origin.into(),
        ..pb::Connection::default()
    };
    if let Some(offer) = connection.offer.clone() {
        (row.types, row.influence, row.prices) = (offer.types, offer.influence, offer.prices);
        row.lapses_after_session = connection.offered_in.saturating_add(1);
    }
    row
}

pub fn inquiry_row((session, pair): &(i32, Pair), inquiry: &Inquiry) -> pb::Inquiry {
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

pub fn fill_gm_view(view: &mut pb::State, game: &Game) {
    for (row, npc) in view.npcs.iter_mut().zip(game.screen.npcs.values()) {
        (row.types, row.influence) = (npc.points_sheet.types.clone(), npc.points_sheet.influence());
        row.points_sheet = Some(npc.points_sheet.clone());
    }
}
