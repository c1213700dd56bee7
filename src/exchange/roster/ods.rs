//! OpenDocument spreadsheets. The library that reads xlsx gives neither their merged cells nor a stream of rows.

use std::io::{BufReader, Cursor};

use super::{
    tabs::{Book, COLUMNS, Cell, Line, Merge},
    unpacking::unreadable,
};
use crate::{
    error::Result,
    exchange::xml::{self, Element, Node},
    limits::TEXT_CHARS,
};

const TABLE: &str = "/document-content/body/spreadsheet/table";

struct Walk<'a, 'b> {
    book: &'a mut Book<'b>,
    merges: Vec<Merge>,
    /// The row being read. One element can stand for many rows, or many cells.
    line: Line,
    row_repeats: u64,
    column: usize,
    cell_repeats: usize,
    /// What the cell's attributes say. Without it, the cell is its text.
    value: Option<Cell>,
    is_error: bool,
    text: String,
}

fn count(element: &Element, name: &str) -> Result<u32> {
    Ok(element.attribute(name)?.parse().unwrap_or(1).max(1))
}

fn value_of(element: &Element) -> Result<Option<Cell>> {
    let attribute = |name: &str| element.attribute(&format!("office:{name}"));
    Ok(match &*attribute("value-type")? {
        "float" | "currency" | "percentage" => Some(Cell::of(&attribute("value")?)),
        "boolean" => Some(Cell::of(&attribute("boolean-value")?)),
        "date" => Some(Cell::of(&attribute("date-value")?.trim_end_matches("T00:00:00").replace('T', " "))),
        _ => None,
    })
}

impl Walk<'_, '_> {
    fn open_cell(&mut self, element: &Element) -> Result {
        self.cell_repeats = count(element, "table:number-columns-repeated")? as usize;
        self.value = value_of(element)?.filter(|value| *value != Cell::Empty);
        self.is_error = element.attribute("calcext:value-type")? == "error";
        self.text.clear();
        let is_formula = !element.attribute("table:formula")?.is_empty();
        if is_formula && self.value.is_none() && element.attribute("office:value-type")? != "string" {
            self.value = Some(Cell::without_value());
        }
        let down = u64::from(count(element, "table:number-rows-spanned")? - 1);
        let across = count(element, "table:number-columns-spanned")? as usize - 1;
        if (down, across) != (0, 0) && self.column < COLUMNS {
            let rows = self.line.number..=self.line.number + down;
            self.merges.push(Merge { rows, columns: self.column..=self.column + across });
        }
        Ok(())
    }

    /// A formula's result is stored once there is a paragraph, even an empty one.
    fn open_paragraph(&mut self) {
        self.value.take_if(|value| matches!(value, Cell::Unreadable(_)));
        self.text.push('\n');
    }

    fn close_cell(&mut self) -> Result {
        let cell = match self.value.take() {
            _ if self.is_error => Cell::Unreadable(format!("the cell holds the error {}", self.text.trim())),
            value => value.unwrap_or_else(|| Cell::of(&self.text)),
        };
        if cell != Cell::Empty && self.book.wants_more() {
            for column in (self.column..).take(self.cell_repeats.min(COLUMNS + 1)) {
                self.book.put(&mut self.line, column, cell.clone())?;
            }
        }
        self.column += self.cell_repeats;
        Ok(())
    }

    fn close_row(&mut self) -> Result {
        let Line { number: first, cells } = std::mem::take(&mut self.line);
        self.line.number = first + self.row_repeats;
        for number in first..self.line.number {
            if cells.is_empty() || !self.book.wants_more() {
                break;
            }
            let mut line = Line { number, cells: Vec::new() };
            cells.iter().enumerate().try_for_each(|(column, cell)| self.book.put(&mut line, column, cell.clone()))?;
            self.book.add(line)?;
        }
        Ok(())
    }

    /// `inner` is the path below the table.
    fn visit(&mut self, inner: &str, node: Node) -> Result {
        let name = inner.rsplit('/').next().unwrap_or_default();
        // Comments and drawings have paragraphs too, but deeper down.
        let in_cell = inner.split_once("table-cell/").map(|(_, within)| within);
        let is_in_text = in_cell.is_some_and(|within| within == "p" || within.starts_with("p/"));
        match (name, node) {
            ("p", Node::Open(_)) if is_in_text => self.open_paragraph(),
            ("s", Node::Open(spaces)) if is_in_text && self.text.len() < 4 * TEXT_CHARS => {
                self.text += &" ".repeat(count(&spaces, "text:c")?.min(100) as usize);
            }
            ("tab", Node::Open(_)) if is_in_text => self.text.push('\t'),
            ("line-break", Node::Open(_)) if is_in_text => self.text.push('\n'),
            (_, Node::Text(text)) if is_in_text => self.text += text,
            _ if in_cell.is_some() => {}
            ("", Node::Open(table)) => {
                self.book.begin_tab(&table.attribute("table:name")?)?;
                self.line.number = 1;
            }
            ("", Node::Close(_)) => {
                std::mem::take(&mut self.merges).iter().try_for_each(|merge| self.book.fill(merge))?
            }
            ("table-row", Node::Open(row)) => {
                self.row_repeats = count(&row, "table:number-rows-repeated")?.into();
                self.column = 0;
            }
            ("table-row", Node::Close(_)) => self.close_row()?,
            ("table-cell" | "covered-table-cell", Node::Open(cell)) => self.open_cell(&cell)?,
            ("table-cell" | "covered-table-cell", Node::Close(_)) => self.close_cell()?,
            _ => {}
        }
        Ok(())
    }
}

pub fn read(file: &[u8], book: &mut Book) -> Result {
    let mut zip = zip::ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
    let content = BufReader::new(zip.by_name("content.xml").map_err(unreadable)?);
    let mut walk = Walk {
        book,
        merges: Vec::new(),
        line: Line::default(),
        row_repeats: 1,
        column: 0,
        cell_repeats: 1,
        value: None,
        is_error: false,
        text: String::new(),
    };
    xml::walk(content, |path, node| match path.strip_prefix(TABLE) {
        Some(inner) if inner.is_empty() || inner.starts_with('/') => walk.visit(inner, node),
        _ => Ok(()),
    })
}
