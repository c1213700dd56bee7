//! Clipping users' text, so that a page stays small whatever they wrote.

use std::borrow::Cow;

fn bytes_of(letter: char) -> usize {
    if matches!(letter, '"' | '&' | '<' | '>') { "&quot;".len() } else { letter.len_utf8() }
}

/// The most that a text takes in a page.
pub fn html_bytes(text: &str) -> usize {
    text.chars().map(bytes_of).sum()
}

/// As much of a text as takes so many bytes of HTML.
pub fn fit(text: &str, most_bytes: usize) -> Cow<'_, str> {
    let mut bytes = 0;
    let first_too_many = text.char_indices().find(|(_, letter)| {
        bytes += bytes_of(*letter);
        bytes > most_bytes
    });
    first_too_many.map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// A name in a cell or a menu.
pub fn short(text: &str) -> Cow<'_, str> {
    fit(text, 80)
}

/// A description or a sentence in a row. The page that the row leads to has all of it.
pub fn brief(text: &str) -> Cow<'_, str> {
    fit(text, 900)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_clipped_by_what_it_takes_once_escaped() {
        assert_eq!([fit("abc", 3), fit("abcd", 3), fit("a\"b", 7), fit("語語", 5)], ["abc", "abc…", "a\"…", "語…"]);
    }
}
