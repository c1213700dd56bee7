//! The cells of a file, whatever its format.

use super::header::{Headings, Likeness};
use crate::{
    error::Result,
    limits::{self, FILE_BYTES, ROSTER_ROWS},
    require,
};

/// How many rows that are not empty may stand above the header.
const TITLE_ROWS: usize = 50;
/// Room for a matrix of the most characters that a list may hold.
pub const COLUMNS: usize = 256;
/// What all the cells may take in memory.
const CELL_BYTES: usize = 2 * FILE_BYTES;

#[derive(Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// It is merged with the one on its left.
    AsLeft,
    /// With the reason. It is an error only in a column that is read.
    Unreadable(String),
}

impl Cell {
    pub fn of(text: &str) -> Self {
        if text.trim().is_empty() { Self::Empty } else { Self::Text(text.trim().to_owned()) }
    }

    pub fn without_value() -> Self {
        let why = "the formula has no stored value; open the file in a spreadsheet program, and save it again";
        Self::Unreadable(why.into())
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + if let Self::Text(text) | Self::Unreadable(text) = self { text.len() } else { 0 }
    }
}

/// A row that is not empty.
#[derive(Default)]
pub struct Line {
    /// As a spreadsheet shows it.
    pub number: u64,
    pub cells: Vec<Cell>,
}

impl Line {
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", Cell::text)
    }

    pub fn texts(&self) -> Vec<&str> {
        self.cells.iter().map(Cell::text).collect()
    }
}

#[derive(Default)]
pub struct Tab {
    pub name: String,
    pub lines: Vec<Line>,
    /// The place in `lines` of the row that looks most like a header.
    pub header: Option<(Likeness, usize)>,
    /// A cell lies past the last column that is read.
    pub is_too_wide: bool,
}

/// Cells that are shown as one, by their rows' numbers and their columns from 0.
pub struct Merge {
    pub rows: std::ops::RangeInclusive<u64>,
    pub columns: std::ops::RangeInclusive<usize>,
}

/// A file while it is read. Cells go to its last tab.
pub struct Book<'a> {
    pub headings: Headings<'a>,
    pub tabs: Vec<Tab>,
    pub warnings: Vec<String>,
    bytes: usize,
}

impl<'a> Book<'a> {
    pub fn new(headings: Headings<'a>) -> Self {
        Self { headings, tabs: Vec::new(), warnings: Vec::new(), bytes: 0 }
    }

    pub fn begin_tab(&mut self, name: &str) -> Result {
        self.tabs.push(Tab { name: name.chars().take(60).collect(), ..Tab::default() });
        limits::list("the workbook's list of sheets", self.tabs.len())
    }

    pub fn has_header(&self) -> bool {
        self.tabs.last().is_some_and(|tab| tab.header.is_some())
    }

    /// False once it is clear that no header is coming.
    pub fn wants_more(&self) -> bool {
        self.tabs.last().is_some_and(|tab| tab.header.is_some() || tab.lines.len() <= TITLE_ROWS)
    }

    fn count(&mut self, bytes: usize) -> Result {
        self.bytes += bytes;
        require!(
            self.bytes <= CELL_BYTES,
            TooLarge,
            "the cells come to more than {} MiB; split the file",
            CELL_BYTES >> 20
        );
        Ok(())
    }

    /// Puts a cell in a row that is being read.
    pub fn put(&mut self, line: &mut Line, column: usize, cell: Cell) -> Result {
        if cell == Cell::Empty {
            return Ok(());
        }
        if column >= COLUMNS {
            self.tabs.last_mut().into_iter().for_each(|tab| tab.is_too_wide = true);
            return Ok(());
        }
        self.count(cell.bytes() + column.saturating_sub(line.cells.len()) * size_of::<Cell>())?;
        line.cells.resize(line.cells.len().max(column + 1), Cell::Empty);
        line.cells[column] = cell;
        Ok(())
    }

    pub fn add_texts<'t>(&mut self, number: u64, texts: impl IntoIterator<Item = &'t str>) -> Result {
        let mut line = Line { number, cells: Vec::new() };
        texts.into_iter().enumerate().try_for_each(|(column, text)| self.put(&mut line, column, Cell::of(text)))?;
        self.add(line)
    }

    pub fn add(&mut self, line: Line) -> Result {
        let is_code_fence = line.cells.len() == 1 && line.text(0).starts_with("```");
        let is_wanted = self.wants_more() && !line.cells.is_empty() && !is_code_fence;
        let Some(tab) = self.tabs.last_mut().filter(|_| is_wanted) else { return Ok(()) };
        let place = tab.lines.len();
        if place <= TITLE_ROWS
            && let Some(likeness) = self.headings.likeness(&line.texts())
            && tab.header.is_none_or(|(best, _)| likeness > best)
        {
            tab.header = Some((likeness, place));
        }
        let rows = place - tab.header.map_or(place, |(_, header)| header);
        require!(rows <= ROSTER_ROWS, TooLarge, "the roster has more than {ROSTER_ROWS} rows; split it");
        tab.lines.push(line);
        Ok(())
    }

    /// Gives every row of a merged cell what its first one holds.
    pub fn fill(&mut self, merge: &Merge) -> Result {
        let Some(tab) = self.tabs.last_mut() else { return Ok(()) };
        let mut lines = std::mem::take(&mut tab.lines);
        let first = lines.partition_point(|line| line.number < *merge.rows.start());
        let (left, right) = (*merge.columns.start(), COLUMNS.min(merge.columns.end().saturating_add(1)));
        let top = lines.get(first).filter(|line| line.number == *merge.rows.start());
        if let Some(cell) = top.and_then(|line| line.cells.get(left)).filter(|cell| **cell != Cell::Empty).cloned() {
            for line in lines[first..].iter_mut().take_while(|line| merge.rows.contains(&line.number)) {
                self.put(line, left, cell.clone())?;
                (left + 1..right).try_for_each(|column| self.put(line, column, Cell::AsLeft))?;
            }
        }
        self.tabs.last_mut().into_iter().for_each(|tab| tab.lines = std::mem::take(&mut lines));
        Ok(())
    }
}
