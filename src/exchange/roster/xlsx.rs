//! Excel's workbooks. Cells are streamed, since a sheet's stated size can be anything.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, SheetVisible, Xlsx};

use super::{
    tabs::{Book, Cell, Line, Merge},
    unpacking::{Measures, unreadable},
};
use crate::error::Result;

pub fn read(file: &[u8], measures: &Measures, book: &mut Book) -> Result {
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().to_vec();
    measures.check_sheets(sheets.len())?;
    for sheet in sheets {
        if sheet.visible != SheetVisible::Visible {
            book.warnings.push(format!("The hidden tab {:?} was left out.", sheet.name));
            continue;
        }
        // A chart has no cells.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&sheet.name) else { continue };
        book.begin_tab(&sheet.name)?;
        let mut line = Line::default();
        while let Some(found) =
            cells.next_cell_with_formula_metadata().map_err(unreadable)?.filter(|_| book.wants_more())
        {
            let (down, across) = found.pos;
            let number = u64::from(down) + 1;
            if number != line.number {
                book.add(std::mem::replace(&mut line, Line { number, cells: Vec::new() }))?;
            }
            book.put(&mut line, across as usize, cell(found.value.into(), found.formula.is_some(), measures))?;
        }
        book.add(line)?;
        drop(cells);
        if book.has_header() && measures.has_merges {
            for area in workbook.merge_cells_by_sheet_name(&sheet.name).map_err(unreadable)? {
                let rows = u64::from(area.start.0) + 1..=u64::from(area.end.0) + 1;
                book.fill(&Merge { rows, columns: area.start.1 as usize..=area.end.1 as usize })?;
            }
        }
    }
    Ok(())
}

fn cell(value: Data, is_formula: bool, measures: &Measures) -> Cell {
    match value {
        Data::Empty if is_formula => Cell::without_value(),
        // Programs that write formulas and can't work them out store 0, and ask whoever opens the file to do it.
        Data::Float(0.0) | Data::Int(0) if is_formula && measures.awaits_calculation => Cell::without_value(),
        Data::Error(error) => Cell::Unreadable(format!("the cell holds the error {error}")),
        Data::DateTime(date) => Cell::Text(spelled(date)),
        value => Cell::of(&value.to_string()),
    }
}

/// A date is stored as a count of days, which must never be read as a number.
fn spelled(date: ExcelDateTime) -> String {
    let (year, month, day, hour, minute, ..) = date.to_ymd_hms_milli();
    if date.is_duration() || date.as_f64() < 1.0 {
        let minutes = (date.as_f64() * 24.0 * 60.0).round() as i64;
        return format!("{}:{:02}", minutes / 60, minutes % 60);
    }
    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}").trim_end_matches(" 00:00").to_owned()
}
