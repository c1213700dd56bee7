//! Matching the names of skills, types and feats, and spotting a slip in one (R19).

use std::collections::BTreeSet;

/// A name without what doesn't matter: letter case, spacing, and round against square brackets.
pub fn key(name: &str) -> String {
    let round = name.to_lowercase().replace(['[', '('], " (").replace(']', ")");
    round.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(" )", ")")
}

pub fn same(a: &str, b: &str) -> bool {
    a == b || key(a) == key(b)
}

/// A name and what narrows it, from "Presence (Influence)", "Presence [Influence]" or "Skill Focus: Persuasion".
pub fn qualified(text: &str) -> (&str, &str) {
    let text = text.trim();
    let in_brackets = text.strip_suffix([')', ']']).and_then(|text| text.rsplit_once(['(', '[']));
    let after_mark = || {
        text.rsplit_once([':', '=']).or_else(|| [" - ", " – ", " — "].iter().find_map(|dash| text.rsplit_once(dash)))
    };
    in_brackets.or_else(after_mark).map_or((text, ""), |(name, rest)| (name.trim(), rest.trim()))
}

/// The known word that a name means, in its usual spelling.
pub fn find<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = key(name);
    known.into_iter().find(|word| key(word) == name)
}

/// The known word within two edits of an unknown name.
pub fn likely<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    // Most names are spelled right, and measuring edits is slow.
    if known.iter().any(|word| word.eq_ignore_ascii_case(name)) {
        return None;
    }
    let name = key(name);
    let near = known.iter().map(|word| (key(word), *word)).filter(|(key, _)| key.len().abs_diff(name.len()) <= 8);
    let (edits, word) = near.map(|(key, word)| (strsim::osa_distance(&name, &key), word)).min()?;
    (1..=2).contains(&edits).then_some(word)
}

/// One warning for each distinct name that looks like a slip.
pub fn slips<'a>(what: &str, names: impl IntoIterator<Item = &'a String>, known: &[&str]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let warn = |name: &String| {
        let word = likely(name, known)?;
        let warning = || format!("{name:?} is not a known {what}, and was kept as written. Did you mean {word:?}?");
        seen.insert(key(name)).then(warning)
    };
    names.into_iter().filter_map(warn).collect()
}

/// The end of an error message about an unknown name.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    likely(name, known).map(|word| format!(" Did you mean {word:?}?")).unwrap_or_default()
}
