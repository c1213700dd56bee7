//! Rosters as text: CSV with any usual separator, or a table as `status` or Markdown draws it.

use std::io::Read;

use super::{header::Headings, tabs::Book};
use crate::{error::Result, refusal, require};

/// The reader keeps eight bytes for each cell of a row, however many it has.
const ROW_BYTES: u64 = 1 << 20;
const BARS: [char; 4] = ['│', '┆', '┃', '|'];

pub fn read<'a>(file: &[u8], headings: Headings<'a>) -> Result<Book<'a>> {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(file);
    let line = || text.split('\u{fffd}').next().map_or(0, |before| before.split('\n').count());
    require!(!is_garbled, InvalidFile, "line {} is not UTF-8 text; save the file as \"CSV UTF-8\" or xlsx", line());
    let text = text.trim_end_matches(' ');
    let read_as = |separator: Option<u8>, is_whole: bool| {
        let mut book = Book::new(headings);
        book.begin_tab("")?;
        let text = if is_whole { text } else { start_of(text) };
        let outcome = match separator {
            Some(separator) => separated_by(text, separator, &mut book),
            None => drawn(text, &mut book),
        };
        // The start alone may end within a quoted cell.
        if is_whole { outcome.map(|()| book) } else { Ok(book) }
    };
    // The separator is the one that makes the best header. Of equals, the last is taken.
    let likeness = |separator: &Option<u8>| Some(read_as(*separator, false).ok()?.tabs.pop()?.header?.0);
    let separator = [Some(b'|'), None, Some(b'\t'), Some(b';'), Some(b',')].into_iter().max_by_key(likeness);
    read_as(separator.flatten(), true)
}

/// Enough of a text to hold its header.
fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(64 << 10)]
}

fn drawn(text: &str, book: &mut Book) -> Result {
    let is_rule = |line: &str| line.chars().all(|c| "|-:+= ".contains(c) || ('─'..='╿').contains(&c));
    let mut first_outside = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !is_rule(line)) {
        match line.strip_prefix(BARS) {
            Some(cells) => book.add_texts(number, cells.split(BARS).map(|cell| cell.trim().trim_matches('*')))?,
            None if book.has_header() => _ = first_outside.get_or_insert(number),
            None => {}
        }
    }
    book.warnings
        .extend(first_outside.map(|number| format!("The text outside the table, from line {number}, was left out.")));
    Ok(())
}

fn separated_by(text: &str, separator: u8, book: &mut Book) -> Result {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes().take(ROW_BYTES));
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
        if book.has_header() {
            check_quotes(&record, raw, number)?;
        }
        book.add_texts(number, &record)?;
        if !book.wants_more() {
            return Ok(());
        }
    }
    let unread = reader.get_ref().get_ref();
    require!(
        unread.trim_ascii().is_empty(),
        TooLarge,
        "there is more than 1 MiB of empty lines after row {number}; take them out"
    );
    Ok(())
}

/// The reader takes these slips without a word, and gives the wrong cells.
fn check_quotes(record: &csv::StringRecord, raw: &str, number: u64) -> Result {
    let has_odd_quotes = |text: &str| text.matches('"').count() % 2 == 1;
    let runs_on = record.iter().next_back().is_some_and(|cell| cell.contains(['\n', '\r']));
    require!(!(runs_on && has_odd_quotes(raw)), InvalidFile, "row {number} opens a quote that is never closed");
    require!(
        !record.iter().any(|cell| cell.starts_with(" \"") && has_odd_quotes(cell)),
        InvalidFile,
        "row {number} has a space before an opening quote, which splits the cell; take it out"
    );
    Ok(())
}
