//! Spreadsheet cells: numbers as people type them, and text that never becomes a formula.

use crate::{error::Result, limits::LIST_ENTRIES, refusal, require};

/// Spreadsheets need the mark to read a CSV file as UTF-8.
pub const BOM: &str = "\u{feff}";

fn could_be_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r'])
        || text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace()).starts_with(['=', '+', '-', '@'])
}

/// Takes off the apostrophe that [`csv_rows`] puts before text that could be a formula.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| could_be_formula(rest)).unwrap_or(cell)
}

pub fn csv_rows(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let guard =
        |cell: String| if could_be_formula(&cell) && cell.parse::<i64>().is_err() { format!("'{cell}") } else { cell };
    // Quoting all text keeps it in one cell where a spreadsheet splits on semicolons too.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    let written = rows.into_iter().try_for_each(|row| writer.write_record(row.into_iter().map(guard)));
    written.map_err(|error| refusal!(Internal, "{error}"))?;
    writer.into_inner().map_err(|error| refusal!(Internal, "{error}"))
}

/// The entries of a list in one cell. It stops one past the limit, which the rules then refuse.
pub fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '|', '\n']).map(str::trim).filter(|item| !item.is_empty()).take(LIST_ENTRIES + 1)
}

/// Reads "+4", "−1", "(1)", "1,650 gp", "1 650" or "2400.0".
pub fn whole_number(text: &str) -> Result<i32> {
    let wrong = || refusal!(InvalidFile, "{:?} is not a whole number", text.chars().take(40).collect::<String>());
    // Only full-width forms are changed: "2²" is not 22.
    let narrow = |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
    let lower = text.trim().chars().map(narrow).collect::<String>().to_lowercase().replace(['−', '–'], "-");
    if let Some(number) =
        lower.parse::<f64>().ok().filter(|number| lower.contains("e+") && f64::from(*number as i32) == *number)
    {
        return Ok(number as i32);
    }
    let bare =
        ["gold pieces", "gold", "gp.", "gp"].iter().find_map(|unit| lower.strip_suffix(unit)).unwrap_or(&lower).trim();
    let negative = bare.strip_prefix('-').or_else(|| bare.strip_prefix('(')?.strip_suffix(')'));
    let digits = negative.or(bare.strip_prefix('+')).unwrap_or(bare).trim_start();

    let mut groups: Vec<&str> = digits.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let has_fraction = groups.len() > 1
        && groups.last().is_some_and(|last| last.len() != 3 && !last.is_empty() && last.bytes().all(|b| b == b'0'));
    if has_fraction {
        groups.pop();
    }
    let is_grouped =
        groups.len() == 1 || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
    if !is_grouped || !groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(wrong());
    }
    let could_be_decimal = !has_fraction && digits.matches('.').count() == 1;
    require!(!could_be_decimal, InvalidFile, "{text:?} could be a decimal or thousands; write it with no point");
    let number: i32 = groups.concat().parse().map_err(|_| wrong())?;
    Ok(if negative.is_some() { -number } else { number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_type_them() {
        for (text, number) in [
            ("+4", 4),
            ("−1", -1),
            ("(2)", -2),
            ("1,650 gp", 1_650),
            ("1 650", 1_650),
            ("2400.0", 2_400),
            ("1.650,00", 1_650),
            ("1.000.000", 1_000_000),
            ("1.65E+03", 1_650),
            ("＋４", 4),
        ] {
            assert_eq!(whole_number(text), Ok(number), "{text}");
        }
        for text in ["1.650", "2.5", "1,65", "", "four", "99999999999", "1,,000", "--1"] {
            assert!(whole_number(text).is_err(), "{text}");
        }
    }

    #[test]
    fn text_never_becomes_a_formula_and_reads_back_as_it_was() {
        for text in ["=1+1", "+cmd", "-x", "@a", " =1", "'=1", "\tx"] {
            let row = String::from_utf8(csv_rows([vec![text.to_owned()]]).unwrap()).unwrap();
            assert_eq!(row, format!("\"'{text}\"\r\n"));
            assert_eq!(unguard(&format!("'{text}")), text);
        }
        assert_eq!(csv_rows([vec!["-1".into(), "'Tis".into()]]).unwrap(), b"-1,\"'Tis\"\r\n");
    }
}
