//! From what a file says to commands. Only what differs is sent, and nothing that would take back play.

use super::{
    Evolve, Game, Npc,
    former::{Former, mark},
    imported::ImportedSheet,
    roster::{Column, DESCRIPTION, MORE_TAGS, NOTES, NPC, Row, SECRET_TAGS, TAGS, Value},
    sheets::{Sheet, SheetIn},
};
use crate::{
    error::Result,
    id::Pair,
    pb::{self, command::Kind},
    wording::phrases::{field_name, list},
};

/// The commands that bring the campaign in line with a file, and what the GM should know about them.
#[derive(Default)]
pub struct Changes {
    /// The file's word counts even against what has happened since.
    pub overwrites: bool,
    pub commands: Vec<Kind>,
    pub warnings: Vec<String>,
    /// The differences that were left as the campaign has them.
    pub kept: Vec<String>,
}

impl Changes {
    pub fn send(&mut self, command: impl Into<Kind>) {
        self.commands.push(command.into());
    }

    /// Whether the campaign's side of a difference stands. If it does, the difference is listed.
    pub fn keeps(&mut self, difference: String) -> bool {
        self.kept.extend((!self.overwrites).then_some(difference));
        !self.overwrites
    }

    /// Takes out of a sheet each value that has been replaced before: the file is older than that change.
    fn keep_newer(&mut self, name: &str, sheet: &mut impl Sheet, former: &Former) {
        let stale = sheet.marks().into_iter().filter(|(_, mark)| former.had(*mark));
        let fields: Vec<&str> = stale.map(|(field, _)| field).collect();
        let told = list(&fields.iter().map(|field| field_name(field)).collect::<Vec<_>>());
        if !fields.is_empty() && self.keeps(format!("the file has what {name}'s {told} used to be")) {
            fields.into_iter().for_each(|field| sheet.reset(field));
        }
    }
}

/// How a rule set reads and writes files. A sheet that it gives holds only what differs.
pub trait Files: Evolve {
    /// The current contacts, for an export.
    fn contacts(game: &Game<Self>) -> Vec<Pair>;

    /// The rule set's own cells of an exported row. The pair has no character for a row about the NPC alone.
    fn cells(game: &Game<Self>, pair: &Pair, npc: &Npc<Self>) -> Vec<(Column, Option<Value>)>;

    /// An NPC's sheet, as the cells of a roster's row.
    fn npc_cells(imported: &ImportedSheet, warnings: &mut Vec<String>) -> Result<Vec<(Column, Option<Value>)>>;

    fn npc_sheet_changes(
        game: &Game<Self>,
        pair: &Pair,
        row: &Row,
        old: &Self::NpcSheet,
        changes: &mut Changes,
    ) -> Self::NpcSheet;

    /// What a row says of a character and an NPC who are both in the game.
    fn contact_changes(game: &Game<Self>, pair: &Pair, row: &Row, changes: &mut Changes);

    fn character_sheet_changes(
        imported: &ImportedSheet,
        old: &Self::CharacterSheet,
        warnings: &mut Vec<String>,
    ) -> Result<Self::CharacterSheet>;

    /// Gives a character who so far was only a name what they would have had by joining with this sheet.
    fn first_sheet(_: &Game<Self>, _id: &str, _level: i32, _: &Self::CharacterSheet, _: &mut Changes) {}
}

fn unless_empty<S: Default + PartialEq>(sheet: S) -> Option<S> {
    Some(sheet).filter(|sheet| *sheet != S::default())
}

fn row_of(cells: Vec<(Column, Option<Value>)>) -> Row {
    Row { cells: cells.into_iter().filter_map(|(column, value)| Some((column, value?))).collect(), ..Row::default() }
}

/// Every cell of an exported row but the two names.
pub fn exported_row<R: Files>(game: &Game<R>, pair: &Pair) -> Option<Row> {
    let npc = game.screen.npcs.get(&pair.npc)?;
    let mut row = row_of(R::cells(game, pair, npc));
    let pb::Persona { description, tags, secret_tags } = npc.persona.clone();
    row.cells.extend([(NOTES, Value::Text(npc.notes.clone())), (DESCRIPTION, Value::Text(description))]);
    row.cells.extend([(TAGS, Value::List(tags)), (SECRET_TAGS, Value::List(secret_tags))]);
    Some(row)
}

/// An NPC's sheet, as a roster's row.
pub fn npc_row<R: Files>(_: &Game<R>, imported: &ImportedSheet, warnings: &mut Vec<String>) -> Result<Row> {
    let mut row = row_of(R::npc_cells(imported, warnings)?);
    row.cells.insert(NPC, Value::Text(imported.name.clone()));
    Ok(row)
}

fn persona_changes(row: &Row, old: &pb::Persona) -> pb::Persona {
    pb::Persona {
        description: row.new_text(DESCRIPTION, &old.description),
        tags: row.new_list(&[&[TAGS], &MORE_TAGS[..]].concat(), &old.tags),
        secret_tags: row.new_list(&[SECRET_TAGS], &old.secret_tags),
    }
}

/// Updates a row's NPC, or adds them if the game has none of the pair's id, which may be empty.
pub fn npc_changes<R: Files>(game: &Game<R>, pair: &Pair, row: &Row, changes: &mut Changes) {
    let npc = String::from(&pair.npc);
    let mut notes = row.text(NOTES);
    let Some(old) = game.screen.npcs.get(&pair.npc) else {
        let sheet = R::npc_sheet_changes(game, pair, row, &Default::default(), changes);
        let persona = unless_empty(persona_changes(row, &Default::default()));
        let added = pb::AddNpc { npc, name: row.text(NPC).into(), notes: notes.into(), persona, ..Default::default() };
        return changes.send(SheetIn::put(unless_empty(sheet), added));
    };
    let mut sheet = R::npc_sheet_changes(game, pair, row, &old.sheet, changes);
    changes.keep_newer(&old.name, &mut sheet, &old.former);
    let is_stale = !notes.is_empty() && old.former.had(mark("notes", &notes));
    if notes == old.notes.trim() || (is_stale && changes.keeps(format!("the file has {}'s older notes", old.name))) {
        notes = "";
    }
    let mut persona = persona_changes(row, &old.persona);
    changes.keep_newer(&old.name, &mut persona, &old.former);
    let (sheet, persona) = (unless_empty(sheet), unless_empty(persona));
    if sheet.is_some() || persona.is_some() || !notes.is_empty() {
        changes.send(SheetIn::put(sheet, pb::UpdateNpc { npc, notes: notes.into(), persona, ..Default::default() }));
    }
}

/// Adds the character of a sheet, or updates the one with the given id.
pub fn character_changes<R: Files>(
    game: &Game<R>,
    id: Option<&str>,
    imported: &ImportedSheet,
    changes: &mut Changes,
) -> Result {
    let old = id.and_then(|id| game.table.characters.get(id)).cloned().unwrap_or_default();
    let mut sheet = R::character_sheet_changes(imported, &old.sheet, &mut changes.warnings)?;
    let Some(id) = id else {
        let added = pb::AddCharacter { name: imported.name.clone(), level: Some(imported.level), ..Default::default() };
        changes.send(SheetIn::put(unless_empty(sheet), added));
        return Ok(());
    };
    let is_outgrown = old.has_leveled && imported.level < old.level;
    let difference =
        format!("{} has reached level {}, and the sheet is of level {}", old.name, old.level, imported.level);
    if is_outgrown && changes.keeps(difference) {
        return Ok(());
    }
    changes.keep_newer(&old.name, &mut sheet, &old.former);
    let level = Some(imported.level).filter(|level| *level != old.level);
    let changed = unless_empty(sheet.clone());
    if level.is_none() && changed.is_none() {
        return Ok(());
    }
    changes.send(SheetIn::put(changed, pb::UpdateCharacter { character: id.into(), level, ..Default::default() }));
    if old.level == 1 && old.sheet == Default::default() {
        R::first_sheet(game, id, imported.level, &sheet, changes);
    }
    Ok(())
}
