//! From a file's bytes to the rows of a roster: its header and what is below.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, Xlsx};

use super::unpacking::{Measures, unreadable};
use crate::{
    error::{Error, Result},
    game::roster::{CHARACTER, NPC},
    limits::{FILE_BYTES, ROSTER_ROWS},
    refusal, require,
};

/// How many rows that are not empty may stand above the header.
const TITLE_ROWS: usize = 50;
const COLUMNS: usize = 100;
/// The reader keeps eight bytes for each cell of a row, however many it has.
const ROW_BYTES: u64 = 1 << 20;

/// The header, and then each row that is not empty, with its number as a spreadsheet shows it.
#[derive(Default)]
pub struct Grid {
    pub rows: Vec<(u64, Vec<String>)>,
    titles: usize,
    bytes: usize,
}

impl Grid {
    /// Takes the next row. False once it is clear that no header is coming.
    fn take(&mut self, number: u64, cells: Vec<String>) -> Result<bool> {
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(true);
        }
        if self.rows.is_empty() && !is_header(&cells) {
            self.titles += 1;
            return Ok(self.titles <= TITLE_ROWS);
        }
        require!(self.rows.len() <= ROSTER_ROWS, TooLarge, "the roster has more than {ROSTER_ROWS} rows; split it");
        self.rows.push((number, cells));
        Ok(true)
    }
}

fn is_header(cells: &[String]) -> bool {
    [CHARACTER, NPC].iter().all(|column| cells.iter().any(|cell| column.is_headed(cell)))
}

fn no_header() -> Error {
    refusal!(InvalidFile, "the file has no header row with the columns Character and NPC")
}

pub fn read(file: &[u8]) -> Result<Grid> {
    require!(
        !file.starts_with(b"\xd0\xcf\x11\xe0"),
        InvalidFile,
        "this is an old or password-protected Excel file; save it as xlsx or CSV"
    );
    if file.starts_with(b"PK\x03\x04") { workbook(file) } else { delimited(file) }
}

fn delimited(file: &[u8]) -> Result<Grid> {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(file);
    let line = || text.split('\u{fffd}').next().map_or(0, |before| before.split('\n').count());
    require!(!is_garbled, InvalidFile, "line {} is not UTF-8 text; save the file as \"CSV UTF-8\" or xlsx", line());
    // The separator is the one that makes a header.
    for separator in *b",;\t|" {
        let grid = separated_by(text.trim_end_matches(' '), separator)?;
        if !grid.rows.is_empty() {
            return Ok(grid);
        }
    }
    Err(no_header())
}

fn separated_by(text: &str, separator: u8) -> Result<Grid> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes().take(ROW_BYTES));
    let mut grid = Grid::default();
    let mut record = csv::StringRecord::new();
    let mut number = 0;
    let mut start = 0;
    while reader.read_record(&mut record).map_err(|error| refusal!(InvalidFile, "after row {number}: {error}"))? {
        require!(
            reader.get_ref().limit() > 0,
            TooLarge,
            "the row after row {number} is longer than 1 MiB; look for a quote that is never closed"
        );
        reader.get_mut().set_limit(ROW_BYTES);
        // The reader passes over empty lines, which a spreadsheet counts.
        let end = reader.position().byte() as usize;
        let raw = text.get(start..end).unwrap_or_default();
        let skipped = &raw[..raw.len() - raw.trim_start_matches(['\r', '\n']).len()];
        let ends_last_line = usize::from(skipped.starts_with('\n') && text[..start].ends_with('\r'));
        number += 1 + (skipped.replace("\r\n", "\n").len() - ends_last_line) as u64;
        start = end;
        let is_open = record.iter().next_back().is_some_and(|cell| cell.contains(['\n', '\r']))
            && raw.matches('"').count() % 2 == 1;
        require!(grid.rows.is_empty() || !is_open, InvalidFile, "row {number} opens a quote that is never closed");
        let spaced_quote = record.iter().any(|cell| cell.starts_with(" \"") && cell.matches('"').count() % 2 == 1);
        require!(
            grid.rows.is_empty() || !spaced_quote,
            InvalidFile,
            "row {number} has a space before an opening quote, which splits the cell; take it out"
        );
        if !grid.take(number, record.iter().take(COLUMNS).map(String::from).collect())? {
            return Ok(grid);
        }
    }
    let unread = reader.get_ref().get_ref();
    require!(
        unread.trim_ascii().is_empty(),
        TooLarge,
        "there is more than 1 MiB of empty lines after row {number}; take them out"
    );
    Ok(grid)
}

/// Takes the one sheet that has a roster's header. Cells are streamed, since a sheet's stated size can be anything.
fn workbook(file: &[u8]) -> Result<Grid> {
    let measures = Measures::of(file)?;
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(unreadable)?;
    let names = workbook.sheet_names();
    let mut found = None::<(String, Grid)>;
    measures.check_sheets(names.len())?;
    for name in names {
        // A chart has no cells.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else { continue };
        let mut grid = Grid::default();
        let mut row = Vec::new();
        let mut number = 0;
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (down, across) = cell.get_position();
            if u64::from(down) + 1 != number
                && !grid.take(std::mem::replace(&mut number, u64::from(down) + 1), std::mem::take(&mut row))?
            {
                break;
            }
            let value = Data::from(cell.get_value().clone());
            let is_wrong = matches!(value, Data::Error(_)) && !grid.rows.is_empty();
            require!(
                !is_wrong,
                InvalidFile,
                "row {number}, column {}: the cell holds the error {value}",
                u64::from(across) + 1
            );
            if (across as usize) < COLUMNS {
                row.resize(row.len().max(across as usize + 1), String::new());
                row[across as usize] = value.to_string();
                grid.bytes += row[across as usize].len();
                require!(
                    grid.bytes <= FILE_BYTES,
                    TooLarge,
                    "the sheet has more than {} MiB of text; split it",
                    FILE_BYTES >> 20
                );
            }
        }
        grid.take(number, row)?;
        if !grid.rows.is_empty()
            && let Some((other, _)) = found.replace((name.clone(), grid))
        {
            return Err(refusal!(
                InvalidFile,
                "the sheets {other:?} and {name:?} both look like a roster; keep one in the file"
            ));
        }
    }
    found.map(|(_, grid)| grid).ok_or_else(no_header)
}
