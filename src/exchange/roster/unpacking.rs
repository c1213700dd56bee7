//! Measuring a workbook before it is opened. A small file can unpack to more than the reader of workbooks can hold.

use std::io::{BufRead, BufReader, Cursor, Read};

use crate::{
    error::{Error, Result},
    limits::FILE_BYTES,
    refusal, require,
};

const UNPACKED_BYTES: u64 = 4 * FILE_BYTES as u64;
/// The elements that make up cells are read as a stream, so they cost only time.
const CELL_ELEMENTS: u64 = 4_000_000;
/// Each of the others, such as a shared string or a style, may be kept in memory.
const OTHER_ELEMENTS: u64 = 300_000;
/// How many times over the limits all the sheets may come to, if each were the largest part.
const READINGS: u64 = 4;

pub fn unreadable(error: impl std::fmt::Display) -> Error {
    refusal!(InvalidFile, "the file can't be read as a workbook ({error}); save it again as xlsx, ODS or CSV")
}

fn too_large(what: impl std::fmt::Display) -> Error {
    refusal!(TooLarge, "the workbook {what}; keep only the roster's sheet, or save that as CSV")
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: u64,
    cell_elements: u64,
    other_elements: u64,
}

#[derive(Default)]
pub struct Measures {
    all: Size,
    /// The most of each in any one part.
    largest: Size,
    sheet_parts: usize,
    pub is_open_document: bool,
    pub has_comments: bool,
    pub has_merges: bool,
    /// Its formulas have not been worked out since it was written.
    pub awaits_calculation: bool,
}

/// The name of the element that begins a text, without its namespace. An end tag has none.
fn element_name(text: &[u8]) -> &[u8] {
    let name = text.split(|byte| byte.is_ascii_whitespace() || b"/><".contains(byte)).next().unwrap_or_default();
    name.rsplit(|byte| *byte == b':').next().unwrap_or_default()
}

impl Measures {
    pub fn of(file: &[u8]) -> Result<Self> {
        let mut zip = zip::ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
        let mut measures = Self { is_open_document: zip.index_for_name("content.xml").is_some(), ..Self::default() };
        for part in 0..zip.len() {
            measures.add(zip.by_index(part).map_err(unreadable)?)?;
        }
        Ok(measures)
    }

    fn add(&mut self, part: impl Read) -> Result {
        let before = self.all;
        let mut part = BufReader::new(part.take(UNPACKED_BYTES + 1 - before.bytes));
        let mut text = Vec::new();
        while part.by_ref().take(128).read_until(b'<', &mut text).map_err(unreadable)? > 0 {
            let rest = if text.ends_with(b"<") { 0 } else { part.skip_until(b'<').map_err(unreadable)? };
            self.all.bytes += (text.len() + rest) as u64;
            let name = element_name(&text);
            self.has_comments |= matches!(name, b"comment" | b"annotation");
            self.has_merges |= name == b"mergeCell";
            self.awaits_calculation |=
                name == b"calcPr" && String::from_utf8_lossy(&text).contains("fullCalcOnLoad=\"1\"");
            match name {
                b"" | b"row" | b"c" | b"v" | b"f" | b"is" | b"t" | b"table-row" | b"table-cell" | b"p" => {
                    self.all.cell_elements += u64::from(!text.starts_with(b"/"))
                }
                b"worksheet" | b"chartsheet" | b"dialogsheet" | b"macrosheet" => self.sheet_parts += 1,
                _ => self.all.other_elements += 1,
            }
            self.check()?;
            text.clear();
        }
        self.largest.bytes = self.largest.bytes.max(self.all.bytes - before.bytes);
        self.largest.cell_elements = self.largest.cell_elements.max(self.all.cell_elements - before.cell_elements);
        Ok(())
    }

    fn check(&self) -> Result {
        let Size { bytes, cell_elements, other_elements } = self.all;
        if bytes > UNPACKED_BYTES {
            Err(too_large(format_args!("unpacks to more than {} MiB", UNPACKED_BYTES >> 20)))
        } else if cell_elements > CELL_ELEMENTS {
            Err(too_large(format_args!("has more than {CELL_ELEMENTS} rows, cells and values")))
        } else if other_elements + self.sheet_parts as u64 > OTHER_ELEMENTS {
            Err(too_large(format_args!("has more than {OTHER_ELEMENTS} shared strings, styles and other items")))
        } else {
            Ok(())
        }
    }

    /// Several sheets can name one part, which would then be read again for each.
    pub fn check_sheets(&self, sheets: usize) -> Result {
        crate::limits::list("the workbook's list of sheets", sheets)?;
        let parts = self.sheet_parts;
        require!(
            sheets <= parts,
            TooLarge,
            "the workbook lists {sheets} sheets and holds {parts}; the limit is one sheet for each part"
        );
        let Size { bytes, cell_elements, .. } = self.largest;
        if sheets as u64 * bytes > READINGS * UNPACKED_BYTES || sheets as u64 * cell_elements > READINGS * CELL_ELEMENTS
        {
            return Err(too_large(format_args!(
                "has {sheets} sheets, which is past the limit for one with so large a sheet"
            )));
        }
        Ok(())
    }
}
