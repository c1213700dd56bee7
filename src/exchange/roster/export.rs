//! The current contacts, and the NPCs who are nobody's, as CSV.

use std::collections::BTreeSet;

use super::columns::Column;
use crate::{
    error::Result,
    exchange::{
        cells::{BOM, csv_rows, write_bonuses},
        entering::Register,
    },
    id::Pair,
    pb::{self, ConnectionStatus, RuleSet},
    rules::{Game, Npc},
};

fn number(value: Option<i32>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn yes(flag: Option<bool>) -> String {
    flag.map_or("", |flag| if flag { "yes" } else { "no" }).into()
}

pub fn export(game: &Game) -> Result<Vec<u8>> {
    let (table, columns) = (&game.table, Column::of(game.table.rule_set));
    let relationships = table.trust.relationships.iter().filter(|(_, row)| row.is_current()).map(|(pair, _)| pair);
    let connections =
        table.points.connections.iter().filter(|(_, row)| row.status == ConnectionStatus::Active).map(|(pair, _)| pair);
    let mut pairs: Vec<Pair> = relationships.chain(connections).cloned().collect();
    let listed: BTreeSet<_> = pairs.iter().map(|pair| pair.npc.clone()).collect();
    pairs.extend(game.screen.npcs.keys().filter(|id| !listed.contains(*id)).map(|id| Pair::of("", id)));

    let registers = (Register::characters(game), Register::npcs(game));
    let row = |pair: &Pair| {
        let npc = game.screen.npcs.get(&pair.npc)?;
        Some(columns.iter().map(|column| cell(game, &registers, pair, npc, *column)).collect())
    };
    let header = columns.iter().map(|column| column.heading().to_owned()).collect();
    Ok([BOM.as_bytes(), &csv_rows([header].into_iter().chain(pairs.iter().filter_map(row)))?].concat())
}

fn cell(game: &Game, (characters, npcs): &(Register, Register), pair: &Pair, npc: &Npc, column: Column) -> String {
    let (table, trust, points) = (&game.table, &npc.trust_sheet, &npc.points_sheet);
    let (is_trust, connection) = (table.rule_set == RuleSet::Trust, table.points.connections.get(pair));
    match column {
        Column::Character => {
            table.characters.get(&pair.character).map_or("", |row| characters.label(&pair.character, &row.name)).into()
        }
        Column::Npc => npcs.label(&pair.npc, &npc.name).into(),
        Column::Notes => npc.notes.clone(),
        Column::Types if is_trust => trust.types.join(", "),
        Column::Types => connection.map_or(&points.types, |connection| &connection.types).join(", "),
        Column::NpcLevel => number(if is_trust { trust.level } else { points.level }),
        Column::Trust => number(table.trust.relationships.get(pair).map(|row| row.trust.get())),
        Column::Heroic => yes(trust.heroic),
        Column::GearValue => number(trust.gear_value),
        Column::Diplomacy => number(trust.diplomacy),
        Column::MinimumRisk => number(trust.minimum_risk),
        Column::Skills => write_bonuses(&trust.skills),
        Column::Level => number(connection.map(|connection| connection.level)),
        Column::Capability if points.capability() == pb::Capability::Unspecified => String::new(),
        Column::Capability => format!("{:?}", points.capability()),
        Column::Influence => number(connection.map(|connection| connection.influence).or(points.influence)),
        Column::Relative => yes(connection.map(|connection| connection.relative).filter(|relative| *relative)),
        Column::ChallengeLevel => number(points.challenge_level),
        Column::Knowledge => write_bonuses(&points.knowledge),
    }
}
