//! The current contacts, and the NPCs who are nobody's, as CSV.

use std::collections::BTreeSet;

use crate::{
    error::Result,
    exchange::{
        cells::{BOM, csv_rows, write_bonuses},
        register::Register,
    },
    game::roster::{CHARACTER, Column, Holds, NPC, Value},
    id::Pair,
    rulesets::Game,
};

pub fn export(game: &Game) -> Result<Vec<u8>> {
    let view = game.for_gm();
    let mut pairs = game.roster_contacts();
    let listed: BTreeSet<_> = pairs.iter().map(|pair| pair.npc.clone()).collect();
    pairs.extend(view.npcs().into_iter().filter(|(id, _)| !listed.contains(*id)).map(|(id, _)| Pair::of("", id)));

    let names = view.names();
    let characters = Register::of(view.characters());
    let npcs = Register::of(view.npcs());
    let columns = game.profile().roster.columns;
    let line = |pair: &Pair| {
        let mut row = game.roster_row(pair)?;
        row.cells
            .insert(CHARACTER, Value::Text(characters.label(&pair.character, names.character(&pair.character)).into()));
        row.cells.insert(NPC, Value::Text(npcs.label(&pair.npc, names.npc(&pair.npc)).into()));
        Some(
            columns
                .iter()
                .map(|column| row.cells.remove(column).map(|value| text(*column, value)).unwrap_or_default())
                .collect(),
        )
    };
    let header = columns.iter().map(|column| column.heading().to_owned()).collect();
    Ok([BOM.as_bytes(), &csv_rows([header].into_iter().chain(pairs.iter().filter_map(line)))?].concat())
}

fn text(column: Column, value: Value) -> String {
    match value {
        Value::Text(text) => text,
        Value::Number(yes) if column.holds == Holds::YesOrNo => if yes == 1 { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
        Value::List(items) => items.join(", "),
        Value::Bonuses(bonuses) => write_bonuses(&bonuses),
    }
}
