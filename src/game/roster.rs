//! What a roster says, once its file is read.

use std::collections::BTreeMap;

use super::spelling::same;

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
    /// Types, which "and" or a slash may part too.
    List,
    Tags,
    Bonuses,
}

pub const CHARACTER: Column =
    column(&["Character", "Characters", "Character name", "PC", "PCs", "Player character", "Known by"], Holds::Name);
pub const NPC: Column = column(&["NPC", "NPC name", "Contact", "Contact name"], Holds::Name);
pub const NOTES: Column = column(&["Notes", "Note"], Holds::Text);
pub const TYPES: Column = column(&["Types", "Type", "Contact type", "NPC type"], Holds::List);
pub const NPC_LEVEL: Column = column(&["NPC level"], Holds::Number);

pub const DESCRIPTION: Column = column(&["Description", "Public description"], Holds::Text);
pub const TAGS: Column = column(&["Tags", "Tag"], Holds::Tags);
pub const SECRET_TAGS: Column = column(&["Secret tags", "Secret tag"], Holds::Tags);
/// These are read as more tags, and an export has them among those.
pub const MORE_TAGS: [Column; 2] =
    [column(&["Faction", "Factions"], Holds::Tags), column(&["District", "Districts"], Holds::Tags)];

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
    /// What `status` prints for a character and an NPC who are not contacts.
    pub not_contacts: &'static [&'static str],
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
    /// Where it is in the file: `4`, or `4 of “NPCs”` in a workbook of several tabs.
    pub place: String,
    pub cells: BTreeMap<Column, Value>,
}

impl Row {
    pub fn text(&self, column: Column) -> &str {
        if let Some(Value::Text(text)) = self.cells.get(&column) { text } else { "" }
    }

    pub fn number(&self, column: Column) -> Option<i32> {
        if let Some(Value::Number(number)) = self.cells.get(&column) { Some(*number) } else { None }
    }

    /// The row's text, or none if it is the old one.
    pub fn new_text(&self, column: Column, old: &str) -> String {
        Some(self.text(column)).filter(|new| *new != old.trim()).unwrap_or_default().into()
    }

    /// The row's number, unless it is the old one.
    pub fn new_number(&self, column: Column, old: Option<i32>) -> Option<i32> {
        self.number(column).filter(|number| Some(*number) != old)
    }

    /// The row's types, or none if they are the old ones in any order.
    pub fn new_types(&self, old: &[String]) -> Vec<String> {
        self.new_list(&[TYPES], old)
    }

    /// The entries of some columns together, or none if they are the old ones in any order.
    pub fn new_list(&self, columns: &[Column], old: &[String]) -> Vec<String> {
        let entries = |column| if let Some(Value::List(entries)) = self.cells.get(column) { &entries[..] } else { &[] };
        let new: Vec<String> = columns.iter().flat_map(entries).cloned().collect();
        let has_all = |a: &[String], b: &[String]| a.iter().all(|name| b.iter().any(|other| same(name, other)));
        if has_all(&new, old) && has_all(old, &new) { Vec::new() } else { new }
    }

    /// The row's bonuses, or none if they are the old ones.
    pub fn new_bonuses(&self, column: Column, old: &BTreeMap<String, i32>) -> BTreeMap<String, i32> {
        match self.cells.get(&column) {
            Some(Value::Bonuses(bonuses)) if bonuses != old => bonuses.clone(),
            _ => BTreeMap::new(),
        }
    }
}
