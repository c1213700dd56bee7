//! Lists of names.

use crate::{game::spelling, limits::LIST_ENTRIES, pb::Talent};

const SEPARATORS: &[&str] = &[",", ";", "|", "\n", "\r", "\t", "•", "·", "、", "，"];
/// These part types and people, but are found within the names of feats.
const JOINERS: &[&str] = &["/", "\\", "&", "+", " and ", " - ", " – ", " — "];

/// The rest of a text after the quoted name that begins it, and that name. Two quotes within it stand for one.
pub(super) fn take_quoted(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('"')?;
    let mut name = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        name += part;
        let Some(after) = after.strip_prefix('"') else { return Some((name, after)) };
        name.push('"');
        rest = after;
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Splits outside brackets and quoted names. It stops one past the limit, which the rules then refuse.
pub(super) fn split<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut place = 0;
    let mut depth = 0usize;
    let mut has_begun = false;
    while let Some(next) = text[place..].chars().next().filter(|_| pieces.len() <= LIST_ENTRIES) {
        let rest = &text[place..];
        let begins_rest = |word: &&&str| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if let Some(separator) = separators.iter().find(begins_rest).filter(|_| depth == 0) {
            pieces.extend(has_begun.then(|| text[start..place].trim()));
            place += separator.len();
            start = place;
            has_begun = false;
            continue;
        }
        match next {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let after_name = if has_begun { None } else { take_quoted(rest) };
        place = after_name.map_or(place + next.len_utf8(), |(_, after)| text.len() - after.len());
        has_begun |= !next.is_whitespace();
    }
    pieces.extend((has_begun && pieces.len() <= LIST_ENTRIES).then(|| text[start..].trim()));
    pieces
}

fn name(piece: &str) -> String {
    match take_quoted(piece) {
        Some((name, "")) => name,
        _ => piece.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

/// Reads "Famous, Skill Focus (Persuasion)".
pub fn names(text: &str) -> Vec<String> {
    split(text, SEPARATORS).into_iter().map(name).collect()
}

/// Reads "Merchant/Assassin" and "Fence and Thug" too.
pub fn types(text: &str) -> Vec<String> {
    split(text, &[SEPARATORS, JOINERS].concat()).into_iter().map(name).collect()
}

/// Reads "Presence (Influence)", "Presence [Influence]" or "Presence: Influence".
pub fn talents(text: &str) -> Vec<Talent> {
    let talent = |text: String| {
        let (name, tree) = spelling::qualified(&text);
        // The marker of hidden words is all in brackets.
        let (name, tree) = if name.is_empty() { (text.as_str(), "") } else { (name, tree) };
        Talent { name: name.into(), tree: tree.into() }
    };
    names(text).into_iter().map(talent).collect()
}

/// A list that both [`names`] and [`types`] read back.
pub fn write_names(list: &[String]) -> String {
    let write = |name: &String| {
        let reads_back = types(&format!("{name}, next")) == [name, "next"];
        if reads_back { name.clone() } else { quoted(name) }
    };
    list.iter().map(write).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_parted_by_any_usual_separator() {
        for text in ["Fence/Thug", "Fence and Thug", "Fence & Thug", "Fence; Thug", "Fence, and Thug", "Fence – Thug"]
        {
            assert_eq!(types(text), ["Fence", "Thug"], "{text}");
        }
        assert_eq!(types("Fence (gems, art), Ex-soldier"), ["Fence (gems, art)", "Ex-soldier"]);
        assert_eq!(names("Hit and Run, Famous"), ["Hit and Run", "Famous"]);
    }

    #[test]
    fn any_list_reads_back_as_it_was_written() {
        let list = ["Rum and Salt", "a, b", "(open", "\"Knuckles\"", "6\" blade", "Plain"].map(String::from);
        assert_eq!((types(&write_names(&list)), names(&write_names(&list))), (list.to_vec(), list.to_vec()));
    }
}
