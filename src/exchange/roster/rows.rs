//! What the cells of a roster mean.

use std::collections::BTreeMap;

use super::grid::Grid;
use crate::{
    error::Result,
    exchange::{
        cells::{items, read_bonuses, unguard, whole_number},
        register::name_key,
    },
    game::{
        Profile,
        roster::{CHARACTER, Column, Holds, Layout, NPC, Row, Value},
        spelling::key,
    },
    refusal, require,
};

#[derive(Debug)]
pub struct Roster {
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

/// A number, one of the words for 1, 2, 3…, or both, as in "3 (Reliable)".
fn number_or_word(cell: &str, words: &[&str]) -> Result<i32> {
    let meaning = |part: &str| {
        let place = |words: &[&str]| {
            words.iter().position(|word| word.eq_ignore_ascii_case(part)).map(|place| place as i32 + 1)
        };
        place(words).or_else(|| place(&["one", "two", "three", "four", "five"])).or_else(|| whole_number(part).ok())
    };
    let parts = cell.split([' ', '(', ')', ':']).filter(|part| !["", "-", "–"].contains(part));
    let meanings: Vec<Option<i32>> =
        meaning(cell).map_or_else(|| parts.take(3).map(meaning).collect(), |whole| vec![Some(whole)]);
    let agreed =
        meanings.first().copied().flatten().filter(|first| meanings.iter().all(|other| *other == Some(*first)));
    agreed.filter(|number| (1..=words.len() as i32).contains(number)).ok_or_else(|| {
        refusal!(
            InvalidFile,
            "{:?} is not 1 to {}, or one of {}",
            cell.chars().take(40).collect::<String>(),
            words.len(),
            words.join(", ")
        )
    })
}

fn value(column: Column, cell: &str) -> Result<Value> {
    Ok(match column.holds {
        Holds::Name => Value::Text(cell.split_whitespace().collect::<Vec<_>>().join(" ")),
        Holds::Text => Value::Text(cell.replace("\r\n", "\n").replace('\r', "\n")),
        Holds::List => Value::List(items(cell).map(String::from).collect()),
        Holds::Scale(words) => Value::Number(number_or_word(cell, words)?),
        Holds::YesOrNo => Value::Number(match cell.to_lowercase().as_str() {
            "yes" | "y" | "true" | "x" | "1" => 1,
            "no" | "n" | "false" | "0" => 0,
            _ => return Err(refusal!(InvalidFile, "write yes or no")),
        }),
        Holds::Bonuses => Value::Bonuses(read_bonuses(cell)?),
        Holds::Number => Value::Number(whole_number(cell)?),
    })
}

/// Whether a cell only says that there is nothing to say.
fn is_blank(column: Column, cell: &str) -> bool {
    let is_free_text = matches!(column.holds, Holds::Name | Holds::Text);
    cell.is_empty() || (!is_free_text && ["-", "–", "—", "n/a", "none"].contains(&cell.to_lowercase().as_str()))
}

impl Roster {
    pub fn read(grid: Grid, rule_set: &Profile) -> Result<Self> {
        let mut lines = grid.rows.into_iter();
        let (header_row, header) = lines.next().unwrap_or_default();
        let column = |cell: &String| rule_set.roster.columns.iter().copied().find(|column| column.is_headed(cell));
        let columns: Vec<Option<Column>> = header.iter().map(column).collect();
        for (place, column) in columns.iter().enumerate().filter_map(|(place, column)| Some((place, (*column)?))) {
            require!(
                !columns[..place].contains(&Some(column)),
                InvalidFile,
                "row {header_row} has two {} columns; keep one",
                column.heading()
            );
        }
        let needed = rule_set.roster.standing;
        require!(
            columns.contains(&Some(needed)),
            InvalidFile,
            "row {header_row} has no {} column, which a roster for {} needs",
            needed.heading(),
            rule_set.name
        );
        let unknown = header.iter().zip(&columns).filter(|(cell, column)| column.is_none() && !cell.trim().is_empty());
        let warnings = unknown.map(|(cell, _)| {
            format!(
                "The column {:?} is not one that a roster has, and was left out.",
                cell.chars().take(60).collect::<String>()
            )
        });
        let mut roster = Self { rows: Vec::new(), warnings: warnings.collect() };

        for (number, cells) in lines.filter(|(_, cells)| *cells != header) {
            let has_extra = cells.iter().skip(header.len()).any(|cell| !cell.trim().is_empty());
            require!(
                !has_extra,
                InvalidFile,
                "row {number} has more cells than the header; put quotes round a cell that holds the separator"
            );
            let mut row = Row { number, cells: BTreeMap::new() };
            for (column, cell) in
                columns.iter().zip(&cells).filter_map(|(column, cell)| Some(((*column)?, unguard(cell.trim()))))
            {
                if !is_blank(column, cell) {
                    row.cells.insert(
                        column,
                        value(column, cell)
                            .map_err(|error| error.at(format_args!("row {number}, {}", column.heading())))?,
                    );
                }
            }
            // A lone cell is more often a remark or a total than a name.
            let is_lone = row.cells.len() == 1 && row.cells.contains_key(&CHARACTER);
            if is_lone || row.cells.is_empty() {
                roster.warnings.push(format!("Row {number} names no NPC, and was left out."));
                continue;
            }
            require!(row.cells.contains_key(&NPC), InvalidFile, "row {number} names no NPC");
            let is_orphan = row.cells.contains_key(&needed) && !row.cells.contains_key(&CHARACTER);
            require!(
                !is_orphan,
                InvalidFile,
                "row {number} has a {} but no character; fill the character in on every row",
                needed.heading()
            );
            roster.rows.push(row);
        }
        roster.agree(&rule_set.roster)?;
        Ok(roster)
    }

    /// Refuses rows that contradict each other, and gives an NPC's first row all that its rows say of them.
    fn agree(&mut self, layout: &Layout) -> Result {
        let of_pair = |column| layout.of_pair.contains(&column);
        let alike = |a: &Value, b: &Value| match (a, b) {
            (Value::List(a), Value::List(b)) => a.iter().map(|item| key(item)).eq(b.iter().map(|item| key(item))),
            (Value::Text(a), Value::Text(b)) => name_key(a) == name_key(b),
            _ => a == b,
        };
        let mut said = BTreeMap::new();
        let mut first_rows = BTreeMap::new();
        for place in 0..self.rows.len() {
            let row = self.rows[place].clone();
            let npc = name_key(row.text(NPC));
            let character = name_key(row.text(CHARACTER));
            let first = *first_rows.entry(npc.clone()).or_insert(place);
            for (column, value) in row.cells.iter().filter(|(column, _)| column.holds != Holds::Name) {
                let about = (npc.clone(), of_pair(*column).then(|| character.clone()), *column);
                let (earlier, known) = said.entry(about).or_insert_with(|| (row.number, value.clone()));
                let heading = column.heading();
                let name = row.text(NPC);
                require!(
                    alike(known, value),
                    InvalidFile,
                    "rows {earlier} and {} differ in {heading} for {name}; make them agree, or leave one empty",
                    row.number
                );
                if !of_pair(*column) {
                    self.rows[place].cells.remove(column);
                    self.rows[first].cells.insert(*column, known.clone());
                }
            }
        }
        Ok(())
    }
}
