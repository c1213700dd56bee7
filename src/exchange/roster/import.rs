//! Entering a roster's rows, and the people in them.

use super::Roster;
use crate::{
    error::Result,
    exchange::{
        importer::Importer,
        register::{Register, name_and_id},
    },
    game::roster::{CHARACTER, Row, Value},
    id::Pair,
    pb,
};

pub fn enter(importer: &mut Importer, roster: &Roster) -> Result {
    roster.warnings.iter().for_each(|warning| importer.warn(warning.clone()));
    let mut characters = Register::of(importer.game().cast());
    let mut npcs = Register::of(importer.game().npc_cast());
    for row in &roster.rows {
        enter_row(importer, &mut characters, &mut npcs, row.clone())
            .map_err(|error| error.at(format_args!("row {}", row.place)))?;
    }
    Ok(())
}

fn enter_row(importer: &mut Importer, characters: &mut Register, npcs: &mut Register, mut row: Row) -> Result {
    let place = format!("Row {}", row.place);
    let who = row.text(CHARACTER).to_owned();
    let character = if who.is_empty() { String::new() } else { find_or_add(importer, characters, &place, &who)? };
    row.cells.insert(CHARACTER, Value::Text(name_and_id(&who).0.into()));
    let npc = importer.enter_npc(npcs, &place, &character, &mut row)?;
    if !character.is_empty() {
        importer.apply(&place, |game, changes| {
            game.contact_changes(&Pair::of(&character, &npc), &row, changes);
            Ok(())
        })?;
    }
    Ok(())
}

fn find_or_add(importer: &mut Importer, characters: &mut Register, place: &str, label: &str) -> Result<String> {
    if let Some(id) = importer.find_character(characters, place, label)? {
        return Ok(id);
    }
    let (name, id) = name_and_id(label);
    let id = importer.send(pb::AddCharacter { character: id.into(), name: name.into(), ..Default::default() })?;
    importer.warn(format!(
        "{name} is new, and starts at level 1 with an empty sheet; update the character, or import their sheet."
    ));
    characters.add(&id, name);
    Ok(id)
}
