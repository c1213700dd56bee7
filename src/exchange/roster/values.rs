//! What one cell of a roster means.

use crate::{
    error::Result,
    exchange::{cells::whole_number, typed},
    game::roster::{Column, Holds, Layout, Value},
    refusal,
    wording::phrases::clipped,
};

/// A number, one of the words for 1, 2, 3…, or both, as in "3 (Reliable)" or "level 2".
fn number_or_word(cell: &str, words: &[&str]) -> Result<i32> {
    let meaning = |part: &str| {
        let place = |words: &[&str]| {
            words.iter().position(|word| word.eq_ignore_ascii_case(part)).map(|place| place as i32 + 1)
        };
        place(words).or_else(|| place(&["one", "two", "three", "four", "five"])).or_else(|| whole_number(part).ok())
    };
    let is_filler = |part: &&str| ["", "-", "–", "level"].iter().any(|filler| filler.eq_ignore_ascii_case(part));
    let parts = cell.split([' ', '(', ')', ':']).filter(|part| !is_filler(part));
    let meanings: Vec<Option<i32>> =
        meaning(cell).map_or_else(|| parts.take(3).map(meaning).collect(), |whole| vec![Some(whole)]);
    let agreed =
        meanings.first().copied().flatten().filter(|first| meanings.iter().all(|other| *other == Some(*first)));
    agreed.filter(|number| (1..=words.len() as i32).contains(number)).ok_or_else(|| {
        refusal!(InvalidFile, "{:?} is not 1 to {}, or one of {}", clipped(cell, 40), words.len(), words.join(", "))
    })
}

fn yes_or_no(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "yes" | "y" | "true" | "x" | "✓" | "✔" | "1" => Some(true),
        "no" | "n" | "false" | "0" => Some(false),
        _ => None,
    }
}

/// Whether a cell only says that there is nothing to say.
fn is_blank(column: Column, cell: &str) -> bool {
    let is_free_text = matches!(column.holds, Holds::Name | Holds::Text);
    let says_nothing = ["-", "–", "—", "n/a", "none"].iter().any(|word| word.eq_ignore_ascii_case(cell));
    cell.is_empty() || (says_nothing && !is_free_text)
}

pub fn read(column: Column, cell: &str, warnings: &mut Vec<String>) -> Result<Option<Value>> {
    if is_blank(column, cell) {
        return Ok(None);
    }
    Ok(Some(match column.holds {
        Holds::Name => Value::Text(cell.split_whitespace().collect::<Vec<_>>().join(" ")),
        Holds::Text => Value::Text(cell.replace("\r\n", "\n").replace('\r', "\n")),
        Holds::List => Value::List(typed::types(cell)),
        Holds::Tags => Value::List(typed::names(cell)),
        Holds::Scale(words) => Value::Number(number_or_word(cell, words)?),
        Holds::YesOrNo => {
            Value::Number(yes_or_no(cell).ok_or_else(|| refusal!(InvalidFile, "write yes or no"))?.into())
        }
        Holds::Bonuses => Value::Bonuses(typed::bonuses(cell, warnings)?),
        Holds::Number => Value::Number(whole_number(cell)?),
    }))
}

/// What a matrix says where a character and an NPC cross.
pub enum Crossing {
    Nothing,
    /// They know each other, but are not contacts.
    NotContacts,
    /// With how close they are, unless the cell is only a tick.
    Contacts(Option<Value>),
}

/// It gives any remark too, as in "3 Reliable, decay in 20 days".
pub fn crossing<'a>(layout: &Layout, cell: &'a str) -> Result<(Crossing, &'a str)> {
    let is_remark = |(_, remark): &(&str, &str)| remark.starts_with(' ') && remark.contains(char::is_alphabetic);
    let (cell, remark) = cell.split_once(',').filter(is_remark).unwrap_or((cell, ""));
    let crossing = match read(layout.standing, cell, &mut Vec::new()) {
        Ok(None) => Crossing::Nothing,
        Ok(standing) => Crossing::Contacts(standing),
        Err(_) if layout.not_contacts.iter().any(|word| word.eq_ignore_ascii_case(cell)) => Crossing::NotContacts,
        Err(error) => {
            if yes_or_no(cell).ok_or(error)? {
                Crossing::Contacts(None)
            } else {
                Crossing::Nothing
            }
        }
    };
    Ok((crossing, remark.trim()))
}

/// Whether a name is only the label of a sum.
pub fn is_total(name: &str) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "grand total", "subtotal", "sub-total", "sum", "average", "total contacts"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(name.trim_end_matches(':')))
}
