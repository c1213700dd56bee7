//! The state as the API gives it. The table's view is built from [`Table`] alone, and the GM's adds to it.

use super::{Game, Table, rule_set};
use crate::pb;

pub fn table_view(table: &Table) -> pb::State {
    let rules = table.house_rules;
    let mut state = pb::State {
        name: table.name.to_string(),
        rule_set: table.rule_set.into(),
        day: table.day,
        date: table.date(table.day),
        session: table.session,
        session_open: table.session_open,
        calendar: table.calendar.as_ref().map(|calendar| calendar.message().clone()),
        house_rules: Some(pb::HouseRules {
            ties_go_to_character: Some(rules.0.ties_go_to_character()),
            minimum_risk_spares_refusal: Some(rules.0.minimum_risk_spares_refusal()),
            decay_month_days: Some(rules.month_days()),
            decay_year_days: Some(rules.year_days()),
            points_at_first_level: Some(rules.0.points_at_first_level()),
            players_enter_dice: Some(rules.0.players_enter_dice()),
        }),
        ..pb::State::default()
    };
    for (id, character) in &table.characters {
        let (name, level, inactive) = (character.name.clone(), character.level, character.inactive);
        state.characters.push(pb::Character { id: id.into(), name, level, inactive, ..Default::default() });
    }
    for (id, npc) in &table.met {
        let name = npc.name.to_string();
        state.npcs.push(pb::Npc { id: id.into(), name, available: npc.available, ..Default::default() });
    }
    rule_set::fill_table_view(&mut state, table);
    state
}

pub fn gm_view(game: &Game) -> pb::State {
    let mut state = table_view(&game.table);
    let rows = game.screen.npcs.iter().map(|(id, npc)| pb::Npc {
        id: id.into(),
        name: npc.name.clone(),
        available: npc.available,
        notes: npc.notes.clone(),
        species: npc.species.clone(),
        service_branch: npc.service_branch.clone(),
        needs_gm: npc.needs_gm,
        unmet: !game.table.met.contains_key(id),
        ..Default::default()
    });
    state.npcs = rows.collect();
    rule_set::fill_gm_view(&mut state, game);
    state
}
