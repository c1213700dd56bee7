//! From a roster's rows to commands. Only what differs from the campaign is sent.

use super::rows::Roster;
use crate::{
    error::Result,
    exchange::{importer::Importer, register::Register},
    game::roster::{CHARACTER, NPC, Row},
    id::Pair,
    pb,
};

pub fn enter(importer: &mut Importer, roster: &Roster) -> Result {
    roster.warnings.iter().for_each(|warning| importer.warn(warning.clone()));
    let mut characters = Register::of(importer.game().for_gm().characters());
    let mut npcs = Register::of(importer.game().for_gm().npcs());
    for row in &roster.rows {
        enter_row(importer, &mut characters, &mut npcs, row)
            .map_err(|error| error.at(format_args!("row {}", row.number)))?;
    }
    Ok(())
}

fn enter_row(importer: &mut Importer, characters: &mut Register, npcs: &mut Register, row: &Row) -> Result {
    let who = row.text(CHARACTER);
    let mut character = characters.find(who, importer.game().for_gm().people().character(who).is_some())?;
    if character.is_none() && !who.is_empty() {
        let id = importer.send(pb::AddCharacter { name: who.into(), ..Default::default() })?;
        importer.warn(format!(
            "{who} is new, and starts at level 1 with an empty sheet; update the character, or import their sheet."
        ));
        characters.add(character.insert(id), who);
    }
    let whom = row.text(NPC);
    let known = npcs.find(whom, importer.game().for_gm().people().npc(whom).is_some())?;
    let mut pair = Pair::of(character.as_deref().unwrap_or(""), known.as_deref().unwrap_or(""));
    if let Some(change) = importer.game().roster_npc_change(&pair, row) {
        pair.npc = importer.send(change)?.as_str().into();
    }
    if known.is_none() {
        npcs.add(&pair.npc, whom);
    }
    if character.is_none() {
        return Ok(());
    }
    importer.apply(importer.game().roster_contact_changes(&pair, row))
}
