//! What a roster or a character sheet says, once its file is read, and how a rule set turns that into commands.

use std::collections::BTreeMap;

use super::{
    Evolve, Game, Npc,
    sheets::SheetIn,
    spelling::{self, same},
};
use crate::{
    error::Result,
    id::Pair,
    pb::{self, command::Kind},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column {
    /// The usual heading, and then others that mean the same.
    pub headings: &'static [&'static str],
    pub holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    Name,
    Text,
    Number,
    /// A number from 1 up, or the word for it.
    Scale(&'static [&'static str]),
    /// Read as 1 or 0.
    YesOrNo,
    List,
    Bonuses,
}

pub const CHARACTER: Column = column(&["Character", "Character name", "PC", "Player character"], Holds::Name);
pub const NPC: Column = column(&["NPC", "NPC name", "Contact", "Contact name"], Holds::Name);
pub const NOTES: Column = column(&["Notes", "Note"], Holds::Text);
pub const TYPES: Column = column(&["Types", "Type"], Holds::List);
pub const NPC_LEVEL: Column = column(&["NPC level"], Holds::Number);

pub const fn column(headings: &'static [&'static str], holds: Holds) -> Column {
    Column { headings, holds }
}

impl Column {
    pub fn heading(self) -> &'static str {
        self.headings[0]
    }

    /// Letter case, spacing and punctuation don't matter.
    pub fn is_headed(self, cell: &str) -> bool {
        let letters = |text| str::chars(text).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        cell.len() < 100 && self.headings.iter().any(|heading| letters(heading).eq(letters(cell)))
    }
}

/// One rule set's roster.
pub struct Layout {
    /// In the order that an export has them.
    pub columns: &'static [Column],
    /// The column that says how close a contact is. A roster must have it.
    pub standing: Column,
    /// The columns that are about one character's tie to the NPC. The others are about the NPC.
    pub of_pair: &'static [Column],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Number(i32),
    List(Vec<String>),
    Bonuses(BTreeMap<String, i32>),
}

/// The cells of one row that are not empty.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its place in the file.
    pub number: u64,
    pub cells: BTreeMap<Column, Value>,
}

impl Row {
    pub fn text(&self, column: Column) -> &str {
        if let Some(Value::Text(text)) = self.cells.get(&column) { text } else { "" }
    }

    pub fn number(&self, column: Column) -> Option<i32> {
        if let Some(Value::Number(number)) = self.cells.get(&column) { Some(*number) } else { None }
    }

    /// The row's number, unless it is the old one.
    pub fn new_number(&self, column: Column, old: Option<i32>) -> Option<i32> {
        self.number(column).filter(|number| Some(*number) != old)
    }

    /// The row's types, or none if they are the old ones in any order.
    pub fn new_types(&self, old: &[String]) -> Vec<String> {
        let Some(Value::List(types)) = self.cells.get(&TYPES) else { return Vec::new() };
        let has_all = |a: &[String], b: &[String]| a.iter().all(|name| b.iter().any(|other| same(name, other)));
        if has_all(types, old) && has_all(old, types) { Vec::new() } else { types.clone() }
    }

    /// The row's bonuses, or none if they are the old ones.
    pub fn new_bonuses(&self, column: Column, old: &BTreeMap<String, i32>) -> BTreeMap<String, i32> {
        match self.cells.get(&column) {
            Some(Value::Bonuses(bonuses)) if bonuses != old => bonuses.clone(),
            _ => BTreeMap::new(),
        }
    }
}

/// The commands that bring the campaign in line with a file, and what the GM should know about them.
#[derive(Default)]
pub struct Changes {
    pub commands: Vec<Kind>,
    pub warnings: Vec<String>,
}

/// A character as a sheet's file has them.
pub struct ImportedCharacter {
    pub name: String,
    pub level: i32,
    /// Each skill with its bonus. A number that can't be read is an error only for a rule set that needs it.
    pub skills: Vec<(String, Result<Option<i32>>)>,
    pub wealth: Result<Option<i32>>,
}

impl ImportedCharacter {
    /// The bonus in a skill. It warns if the file has none.
    pub fn bonus(&self, skill: &str, warnings: &mut Vec<String>) -> Result<Option<i32>> {
        let found = self.skills.iter().rev().find(|(name, _)| spelling::same(name, skill));
        let bonus = found.map_or(Ok(None), |(_, bonus)| bonus.clone()).map_err(|error| error.at(skill))?;
        if bonus.is_none() {
            warnings.push(format!("{}'s sheet has no {skill}, so that was left as it is.", self.name));
        }
        Ok(bonus)
    }
}

/// How a rule set reads and writes files. A sheet that it gives holds only what differs.
pub trait Files: Evolve {
    /// The current contacts, for an export.
    fn contacts(game: &Game<Self>) -> Vec<Pair>;

    /// The rule set's own cells of an exported row. The pair has no character for an NPC who is nobody's contact.
    fn cells(game: &Game<Self>, pair: &Pair, npc: &Npc<Self>) -> Vec<(Column, Option<Value>)>;

    fn npc_sheet_changes(game: &Game<Self>, pair: &Pair, row: &Row, old: &Self::NpcSheet) -> Self::NpcSheet;

    /// What a row says of a character and an NPC who are both in the game.
    fn contact_changes(game: &Game<Self>, pair: &Pair, row: &Row) -> Changes;

    fn character_sheet_changes(
        imported: &ImportedCharacter,
        old: &Self::CharacterSheet,
        warnings: &mut Vec<String>,
    ) -> Result<Self::CharacterSheet>;
}

fn unless_empty<S: Default + PartialEq>(sheet: S) -> Option<S> {
    Some(sheet).filter(|sheet| *sheet != S::default())
}

/// Every cell of an exported row but the two names.
pub fn exported_row<R: Files>(game: &Game<R>, pair: &Pair) -> Option<Row> {
    let npc = game.screen.npcs.get(&pair.npc)?;
    let own = R::cells(game, pair, npc).into_iter().filter_map(|(column, value)| Some((column, value?)));
    Some(Row { number: 0, cells: own.chain([(NOTES, Value::Text(npc.notes.clone()))]).collect() })
}

/// The command that adds a row's NPC or updates them, if anything differs. The pair's NPC is empty for a new one.
pub fn npc_change<R: Files>(game: &Game<R>, pair: &Pair, row: &Row) -> Option<Kind> {
    let known = game.screen.npcs.get(&pair.npc);
    let old = known.cloned().unwrap_or_default();
    let sheet = unless_empty(R::npc_sheet_changes(game, pair, row, &old.sheet));
    let notes = Some(row.text(NOTES)).filter(|notes| *notes != old.notes.trim()).unwrap_or_default().to_owned();
    if known.is_none() {
        return Some(
            SheetIn::put(sheet, pb::AddNpc { name: row.text(NPC).into(), notes, ..Default::default() }).into(),
        );
    }
    let differs = sheet.is_some() || !notes.is_empty();
    differs.then(|| SheetIn::put(sheet, pb::UpdateNpc { npc: (&pair.npc).into(), notes, ..Default::default() }).into())
}

/// Adds the character of a sheet, or updates the one with the given id.
pub fn character_changes<R: Files>(game: &Game<R>, id: Option<&str>, imported: &ImportedCharacter) -> Result<Changes> {
    let old = id.and_then(|id| game.table.characters.get(id)).cloned().unwrap_or_default();
    let mut changes = Changes::default();
    let sheet = unless_empty(R::character_sheet_changes(imported, &old.sheet, &mut changes.warnings)?);
    let Some(id) = id else {
        let added = pb::AddCharacter { name: imported.name.clone(), level: Some(imported.level), ..Default::default() };
        changes.commands.push(SheetIn::put(sheet, added).into());
        return Ok(changes);
    };
    let level = Some(imported.level).filter(|level| *level != old.level);
    if level.is_some() || sheet.is_some() {
        let updated = pb::UpdateCharacter { character: id.into(), level, ..Default::default() };
        changes.commands.push(SheetIn::put(sheet, updated).into());
    }
    Ok(changes)
}
