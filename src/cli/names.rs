//! From what was typed to an id.

use anyhow::{bail, ensure};

use crate::{pb, wording::phrases::some_of};

const MOST_LISTED: usize = 20;

/// Matches by id, then by name in any letter case, then by a prefix of either, or of a word of the name.
pub fn pick<'a>(what: &str, typed: &str, rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> anyhow::Result<String> {
    let rows: Vec<(&str, &str)> = rows.into_iter().collect();
    let fold = |text: &str| text.trim().to_lowercase().replace(['’', '‘'], "'");
    let wanted = fold(typed);
    type Fits<'a> = &'a dyn Fn(&str, &str) -> bool;
    let tests: [Fits; 4] = [
        &|id, _| id == typed,
        &|id, name| id == wanted || name == wanted,
        &|id, name| id.starts_with(&wanted) || name.starts_with(&wanted),
        &|_, name| name.split_whitespace().any(|word| word.starts_with(&wanted)),
    ];
    let listed = |rows: &[(&str, &str)]| {
        let shown = |(id, name): &(&str, &str)| {
            if fold(name) == *id {
                (*name).to_owned()
            } else {
                format!("{} ({id})", name.chars().take(60).collect::<String>())
            }
        };
        let more = (rows.len() > MOST_LISTED).then(|| format!("{} more", rows.len() - MOST_LISTED));
        rows.iter().take(MOST_LISTED).map(shown).chain(more).collect::<Vec<_>>().join(", ")
    };
    for test in tests.iter().filter(|_| !wanted.is_empty()) {
        match rows.iter().copied().filter(|(id, name)| test(id, &fold(name))).collect::<Vec<_>>()[..] {
            [] => {}
            [(id, _)] => return Ok(id.to_owned()),
            ref several => bail!("{typed:?} could be more than one {what}: {}", listed(several)),
        }
    }
    if rows.is_empty() {
        bail!("no {what} matches {typed:?}; there are none yet");
    }
    bail!("no {what} matches {typed:?}; the candidates are {}", listed(&rows))
}

/// The tag in `tag:docks`.
pub fn tag_in(typed: &str) -> Option<&str> {
    typed.split_once(':').filter(|(word, _)| word.trim().eq_ignore_ascii_case("tag")).map(|(_, tag)| tag.trim())
}

/// The NPCs who have a tag.
pub fn tagged(state: &pb::State, tag: &str) -> anyhow::Result<Vec<String>> {
    let ids: Vec<String> = state.npcs.iter().filter(|row| row.has_tag(tag)).map(|row| row.id.clone()).collect();
    let known: Vec<String> = state.tags().into_iter().map(String::from).collect();
    ensure!(!known.is_empty(), "no NPC has a tag yet; give one with `update-npc NAME --tag TAG`");
    ensure!(!ids.is_empty(), "no NPC has the tag {tag:?}; there are {}", some_of(&known));
    Ok(ids)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_by_id_name_or_a_prefix_that_fits_only_one() {
        let npcs = [("mira", "Mira Voss"), ("miro", "Miro"), ("mirage", "The Mirage"), ("g", "Grum’shar")];
        for (typed, id) in [
            ("mira", "mira"),
            ("MIRA VOSS", "mira"),
            ("MIRO", "miro"),
            ("mirag", "mirage"),
            ("voss", "mira"),
            ("grum'", "g"),
        ] {
            assert_eq!(pick("NPC", typed, npcs).unwrap(), id);
        }
        let error = pick("NPC", "mir", npcs).unwrap_err().to_string();
        assert_eq!(error, "\"mir\" could be more than one NPC: Mira Voss (mira), Miro, The Mirage (mirage)");
    }
}
