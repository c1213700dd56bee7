//! The current contacts, and the NPCs who are nobody's, as CSV.

use std::collections::BTreeMap;

use super::{party::is_one_name, values::is_total};
use crate::{
    access::View,
    error::Result,
    exchange::{
        cells::{BOM, csv_rows},
        register::Register,
        typed::{write_bonuses, write_names},
    },
    game::roster::{CHARACTER, Column, Holds, NPC, Value},
    id::Pair,
    paging::Cursor,
    pb,
    rulesets::Game,
};

/// A page ends at the first row past this. As base64 it is a third larger, and its last row may be long.
const PAGE_BYTES: usize = 2 << 20;

/// The first page has the header. Every page is of the game as the first one found it.
pub fn export_page(view: &View, token: &str) -> Result<pb::ExportRosterResponse> {
    let from = Cursor::parse(token)?.unwrap_or(Cursor { sequence: 0, skip: 0 });
    let sequence = view.commit_end(from.sequence)?;
    let (data, next) = export(&view.as_gm()?.game_at(sequence)?, from.skip)?;
    let next_page_token = next.map(|skip| Cursor { sequence, skip }.token()).unwrap_or_default();
    Ok(pb::ExportRosterResponse { data: data.into(), next_page_token })
}

/// The rows from one on, and the first that did not fit.
fn export(game: &Game, from: usize) -> Result<(Vec<u8>, Option<usize>)> {
    let mut pairs = game.roster_contacts();
    let first_rows: BTreeMap<&str, &Pair> = pairs.iter().rev().map(|pair| (&*pair.npc, pair)).collect();
    let own_rows = game.npc_cast().into_iter().map(|npc| Pair::of("", npc.id));
    let own_rows = own_rows.filter(|own| first_rows.get(&*own.npc).is_none_or(|first| says_more(game, own, first)));
    pairs.extend(own_rows.collect::<Vec<_>>());

    let characters = Register::of(game.cast());
    let npcs = Register::of(game.npc_cast());
    let columns = game.profile().roster.columns;
    let line = |pair: &Pair| -> Option<Vec<String>> {
        let mut row = game.roster_row(pair)?;
        let character = characters.label(&pair.character, |name| is_one_name(name) && !is_total(name));
        row.cells.insert(CHARACTER, Value::Text(character));
        row.cells.insert(NPC, Value::Text(npcs.label(&pair.npc, |name| !name.split(' ').any(is_total))));
        Some(
            columns
                .iter()
                .map(|column| row.cells.remove(column).map(|value| text(*column, value)).unwrap_or_default())
                .collect(),
        )
    };
    let mut bytes = 0;
    let mut next = from;
    let mut rows =
        Vec::from_iter((from == 0).then(|| columns.iter().map(|column| column.heading().to_owned()).collect()));
    while let Some(pair) = pairs.get(next).filter(|_| bytes < PAGE_BYTES) {
        let row = line(pair);
        // CSV writes a quote as two, and each cell may have a pair of them and a comma.
        bytes += row.iter().flatten().map(|cell| cell.len() + cell.matches('"').count() + 4).sum::<usize>();
        rows.extend(row);
        next += 1;
    }
    let start = if from == 0 { BOM.as_bytes() } else { &[] };
    Ok(([start, &csv_rows(rows)?].concat(), (next < pairs.len()).then_some(next)))
}

/// Whether an NPC's own row has something that their first contact's doesn't, such as other types.
fn says_more(game: &Game, own: &Pair, first: &Pair) -> bool {
    let (Some(own), Some(first)) = (game.roster_row(own), game.roster_row(first)) else { return false };
    own.cells.iter().any(|(column, value)| *value != Value::List(Vec::new()) && first.cells.get(column) != Some(value))
}

fn text(column: Column, value: Value) -> String {
    match value {
        Value::Text(text) => text,
        Value::Number(yes) if column.holds == Holds::YesOrNo => if yes == 1 { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
        Value::List(items) => write_names(&items),
        Value::Bonuses(bonuses) => write_bonuses(&bonuses),
    }
}
