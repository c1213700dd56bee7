//! From the lines of one tab to rows of a roster.

use super::{
    shape::{Role, Shape},
    tabs::{Cell, Line},
    values::{self, Crossing, is_total},
};
use crate::{
    error::Result,
    exchange::cells::unguard,
    game::roster::{CHARACTER, Column, Layout, NPC, Row, Value},
    limits::ROSTER_ROWS,
    refusal, require,
};

const DITTO: [&str; 6] = ["\"", "''", "〃", "”", "ditto", "same as above"];

pub struct Reader<'a> {
    pub layout: &'a Layout,
    pub rows: &'a mut Vec<Row>,
    pub warnings: &'a mut Vec<String>,
}

fn text(cell: &Cell) -> Result<&str> {
    match cell {
        Cell::Unreadable(why) => Err(refusal!(InvalidFile, "{why}")),
        cell => Ok(unguard(cell.text())),
    }
}

impl Reader<'_> {
    pub fn read(&mut self, shape: &Shape, place: impl Fn(u64) -> String) -> Result {
        let mut above = vec![&Cell::Empty; shape.roles.len()];
        for line in shape.body.iter().filter(|line| line.cells != shape.header.cells) {
            let place = place(line.number);
            require!(
                line.texts().iter().skip(shape.roles.len()).all(|cell| cell.is_empty()),
                InvalidFile,
                "row {place} has more cells than the header; head each column, and quote a cell that holds the separator"
            );
            for (column, cell) in above.iter_mut().enumerate() {
                if !DITTO.iter().any(|mark| mark.eq_ignore_ascii_case(line.text(column))) {
                    *cell = line.cells.get(column).unwrap_or(&Cell::Empty);
                }
            }
            if is_totals(shape, line) {
                self.warnings.push(format!("Row {place} is a total, and was left out."));
            } else {
                self.read_line(shape, &above, place)?;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, row: Row) -> Result {
        require!(self.rows.len() < ROSTER_ROWS, TooLarge, "the roster comes to more than {ROSTER_ROWS} rows; split it");
        self.rows.push(row);
        Ok(())
    }

    fn read_line(&mut self, shape: &Shape, cells: &[&Cell], place: String) -> Result {
        let mut row = Row { place, ..Row::default() };
        for (role, cell) in shape.roles.iter().zip(cells) {
            if let Role::Field(column) = role {
                self.read_cell(*column, cell, &mut row)?;
            }
        }
        let place = row.place.clone();
        if shape.is_matrix() {
            return self.read_crossings(shape, cells, row);
        }
        // A lone cell is more often a remark or a heading than a name.
        let is_lone = row.cells.len() == 1 && !row.cells.contains_key(&NPC);
        let is_banner = row.cells.len() == 1 && cells.contains(&&Cell::AsLeft);
        if is_lone || is_banner || row.cells.is_empty() {
            self.warnings.push(format!("Row {place} names no NPC, and was left out."));
            return Ok(());
        }
        require!(row.cells.contains_key(&NPC), InvalidFile, "row {place} names no NPC");
        row.cells.extend(shape.owner.map(|owner| (CHARACTER, Value::Text(owner.into()))));
        let standing = self.layout.standing;
        require!(
            row.cells.contains_key(&CHARACTER) || !row.cells.contains_key(&standing),
            InvalidFile,
            "row {place} has a {} but no character; fill the Character column in on every row",
            standing.heading()
        );
        self.add(row)
    }

    fn read_cell(&mut self, column: Column, cell: &Cell, row: &mut Row) -> Result {
        let mut left_out = Vec::new();
        let value = text(cell).and_then(|text| values::read(column, text, &mut left_out));
        let value = value.map_err(|error| error.at(format_args!("row {}, {}", row.place, column.heading())))?;
        row.cells.extend(value.map(|value| (column, value)));
        self.warnings.extend(left_out.iter().map(|warning| format!("Row {}: {warning}", row.place)));
        Ok(())
    }

    /// `row` has the line's other cells.
    fn read_crossings(&mut self, shape: &Shape, cells: &[&Cell], mut row: Row) -> Result {
        let place = row.place.clone();
        if let Some(name) = row.text(NPC).strip_suffix(" (unavailable)").map(String::from) {
            self.warnings.push(format!("Row {place}: that {name} is unavailable was left out."));
            row.cells.insert(NPC, Value::Text(name));
        }
        let mut cell = &Cell::Empty;
        let rows_before = self.rows.len();
        for (role, own) in shape.roles.iter().zip(cells) {
            let Role::Crossing(across, name) = role else {
                cell = &Cell::Empty;
                continue;
            };
            cell = if **own == Cell::AsLeft { cell } else { own };
            let read = text(cell).and_then(|text| values::crossing(self.layout, text));
            let standing = match read.map_err(|error| error.at(format_args!("row {place}, {name}")))? {
                (Crossing::Nothing, _) => continue,
                (Crossing::NotContacts, _) => {
                    self.warnings
                        .push(format!("Row {place}, {name}: {:?} is not a contact, and was left out.", cell.text()));
                    continue;
                }
                (Crossing::Contacts(standing), remark) => {
                    let told = "What follows a comma in a matrix's cell, such as the next decay, was left out.";
                    self.warnings.extend((!remark.is_empty()).then(|| told.to_owned()));
                    standing
                }
            };
            let mut contact = row.clone();
            contact.cells.insert(*across, Value::Text(name.clone()));
            contact.cells.extend(standing.map(|standing| (self.layout.standing, standing)));
            require!(contact.cells.contains_key(&NPC), InvalidFile, "row {place} names no NPC");
            require!(contact.cells.contains_key(&CHARACTER), InvalidFile, "row {place} names no character");
            self.add(contact)?;
        }
        if self.rows.len() > rows_before {
            Ok(())
        } else if row.cells.contains_key(&NPC) && !cells.contains(&&Cell::AsLeft) {
            self.add(row)
        } else {
            self.warnings.push(format!("Row {place} has no contact, and was left out."));
            Ok(())
        }
    }
}

/// A row of sums is labelled as one, or else is the last row, with numbers and no name.
fn is_totals(shape: &Shape, line: &Line) -> bool {
    let is_name = |role: &Role| [Role::Field(NPC), Role::Field(CHARACTER)].contains(role);
    let names =
        || shape.roles.iter().enumerate().filter(|(_, role)| is_name(role)).map(|(column, _)| line.text(column));
    let is_number = |text: &str| !text.contains(char::is_alphabetic);
    let is_last = shape.body.last().is_some_and(|last| last.number == line.number);
    let is_subtotal = |name: &str| name.rsplit_once(' ').is_some_and(|(_, last)| is_total(last));
    names().any(is_total)
        || (names().all(is_number) && is_total(line.text(0)))
        || (names().filter(|name| !is_number(name)).map(is_subtotal).eq([true])
            && shape.has(CHARACTER)
            && shape.has(NPC)
            && names().any(str::is_empty))
        || (is_last
            && names().all(str::is_empty)
            && line.texts().iter().filter(|text| !text.is_empty()).all(|text| is_number(text)))
}
