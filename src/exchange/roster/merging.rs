//! One roster from all of a file's tabs.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    party::{Meant, Party},
    rows::Reader,
    shape::{Role, Shape},
    tabs::{Book, Tab},
};
use crate::{
    error::Result,
    exchange::register::name_key,
    game::{
        roster::{CHARACTER, Holds, Layout, NPC, Row, Value},
        spelling::key,
    },
    require,
};

#[derive(Debug, Default)]
pub struct Roster {
    /// Each is about one NPC, and at most one character.
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

fn names<'a>(shape: &'a Shape) -> impl Iterator<Item = &'a str> {
    let column = shape.roles.iter().position(|role| *role == Role::Field(NPC));
    shape.body.iter().filter_map(move |line| Some(line.text(column?))).filter(|name| !name.is_empty())
}

/// Whether a list of names is of NPCs, going by its tab's name and by whom the other tabs list.
fn lists_npcs(tab: &Tab, shape: &Shape, party: &Party, listed_elsewhere: &BTreeSet<String>, is_alone: bool) -> bool {
    let is_named_so = ["npc", "contact", "roster"].iter().any(|word| tab.name.to_lowercase().contains(word));
    let is_known = || names(shape).any(|name| listed_elsewhere.contains(&name_key(name)));
    !names(shape).all(|name| party.has(name)) && (is_alone || is_named_so || is_known())
}

impl Roster {
    pub(super) fn of(book: Book) -> Result<Self> {
        let Book { headings, mut tabs, warnings, .. } = book;
        let layout = &headings.rule_set.roster;
        tabs.retain(|tab| !tab.lines.is_empty());
        let place =
            |tab: &Tab, row: u64| if tabs.len() > 1 { format!("{row} of “{}”", tab.name) } else { row.to_string() };
        let shapes =
            tabs.iter().map(|tab| Shape::of(tab, headings, |row| place(tab, row))).collect::<Result<Vec<_>>>()?;
        let sure = shapes.iter().flatten().filter(|shape| !shape.is_doubtful);
        let listed: BTreeSet<String> = sure.flat_map(names).map(name_key).collect();
        let is_alone = shapes.iter().flatten().count() == 1;

        let mut roster = Self { rows: Vec::new(), warnings };
        let mut reader = Reader { layout, rows: &mut roster.rows, warnings: &mut roster.warnings };
        let mut has_roster = false;
        for (tab, shape) in tabs.iter().zip(&shapes) {
            match shape {
                Some(shape) if !shape.is_doubtful || lists_npcs(tab, shape, headings.party, &listed, is_alone) => {
                    reader.warnings.extend_from_slice(&shape.warnings);
                    reader.read(shape, |row| place(tab, row))?;
                    has_roster = true;
                }
                _ => reader.warnings.push(format!("The tab “{}” has no NPC column, and was left out.", tab.name)),
            }
        }
        require!(
            has_roster,
            InvalidFile,
            "the file has no header row with an NPC column; head the columns Character, NPC and {}",
            layout.standing.heading()
        );
        one_character_each(&mut reader, headings.party)?;
        // A contact starts from what the NPC's own row says, so those come first.
        roster.rows.sort_by_key(|row| row.cells.contains_key(&CHARACTER));
        roster.agree(layout, headings.party)?;
        Ok(roster)
    }

    /// Refuses rows that contradict each other, and gives the first row of an NPC, or of a contact, all that is said.
    fn agree(&mut self, layout: &Layout, party: &Party) -> Result {
        let mut said = BTreeMap::new();
        let mut first_rows = BTreeMap::new();
        for place in 0..self.rows.len() {
            let row = self.rows[place].clone();
            let npc = name_key(row.text(NPC));
            let character = party.key(row.text(CHARACTER));
            let first_of_npc = *first_rows.entry((npc.clone(), None)).or_insert(place);
            let first_of_pair = *first_rows.entry((npc, Some(character))).or_insert(place);
            for (column, value) in row.cells.iter().filter(|(column, _)| column.holds != Holds::Name) {
                let first = if layout.of_pair.contains(column) { first_of_pair } else { first_of_npc };
                let (earlier, known) =
                    said.entry((first, *column)).or_insert_with(|| (row.place.clone(), value.clone()));
                require!(
                    are_alike(known, value),
                    InvalidFile,
                    "rows {earlier} and {} differ in {} for {}; make them agree, or leave one empty",
                    row.place,
                    column.heading(),
                    row.text(NPC)
                );
                self.rows[place].cells.remove(column);
                self.rows[first].cells.insert(*column, known.clone());
            }
        }
        Ok(())
    }
}

fn are_alike(a: &Value, b: &Value) -> bool {
    let keys = |list: &[String]| list.iter().map(|item| key(item)).collect::<BTreeSet<_>>();
    match (a, b) {
        (Value::List(a), Value::List(b)) => keys(a) == keys(b),
        (Value::Text(a), Value::Text(b)) => name_key(a) == name_key(b),
        _ => a == b,
    }
}

/// Repeats a row for each character that it names. "All" are those in play, and any others that the file names.
fn one_character_each(reader: &mut Reader, party: &Party) -> Result {
    let rows = std::mem::take(reader.rows);
    let meant: Vec<Meant> = rows.iter().map(|row| party.meant_by(row.text(CHARACTER))).collect();
    let named = meant.iter().flat_map(|meant| if let Meant::These(names) = meant { &names[..] } else { &[] });
    let mut seen = BTreeSet::new();
    let everyone = party.in_play.iter().chain(named.filter(|name| !party.has(name)));
    let everyone: Vec<&String> = everyone.filter(|name| seen.insert(party.key(name))).collect();
    for (mut row, meant) in rows.into_iter().zip(&meant) {
        let characters = match meant {
            Meant::These(names) => names.iter().collect(),
            Meant::Everyone => everyone.clone(),
        };
        if characters.is_empty() {
            let cell = row.text(CHARACTER);
            require!(
                cell.is_empty(),
                InvalidFile,
                "row {}: {cell:?} is nobody yet; add the characters, or name them",
                row.place
            );
            reader.add(std::mem::take(&mut row))?;
        }
        for character in characters {
            row.cells.insert(CHARACTER, Value::Text(character.clone()));
            reader.add(row.clone())?;
        }
    }
    Ok(())
}
