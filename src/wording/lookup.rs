//! From what someone typed to an id.

use super::phrases::clipped;
use crate::pb;

/// As many as a chat's menu can show.
const MOST_CANDIDATES: usize = 25;
const MOST_LISTED: usize = 20;

#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub former_ids: &'a [String],
}

impl<'a> Named<'a> {
    pub fn new(id: &'a str, name: &'a str) -> Self {
        Self { id, name, former_ids: &[] }
    }

    /// How well it fits, 0 being the best. A name comes before an id, which may be left from someone's old name.
    fn fit(&self, wanted: &str) -> Option<usize> {
        let has_id = |id: &str| self.id == id || self.former_ids.iter().any(|former| former == id);
        if let Some(id) = wanted.strip_prefix("id:") {
            return has_id(id.trim()).then_some(0);
        }
        let name = folded(self.name);
        let tests = [
            name == wanted && self.id == wanted,
            name == wanted,
            has_id(wanted),
            name.starts_with(wanted),
            self.id.starts_with(wanted),
            name.split_whitespace().any(|word| word.starts_with(wanted)),
        ];
        tests.iter().position(|fits| *fits)
    }

    fn shown(&self) -> String {
        if folded(self.name) == self.id {
            self.name.into()
        } else {
            format!("{} ({})", clipped(self.name, 60), self.id)
        }
    }
}

fn folded(text: &str) -> String {
    text.trim().to_lowercase().replace(['’', '‘'], "'")
}

fn listed(rows: &[Named]) -> String {
    let more = (rows.len() > MOST_LISTED).then(|| format!("{} more", rows.len() - MOST_LISTED));
    rows.iter().take(MOST_LISTED).map(Named::shown).chain(more).collect::<Vec<_>>().join(", ")
}

/// `what` is the kind of thing, for the message.
pub fn look_up(what: &str, typed: &str, rows: &[Named]) -> pb::ResolveNameResponse {
    let wanted = folded(typed);
    let mut fitting: Vec<(usize, Named)> = rows.iter().filter_map(|row| Some((row.fit(&wanted)?, *row))).collect();
    fitting.sort_by_key(|(fit, _)| *fit);
    let best: Vec<Named> = fitting.iter().take_while(|(fit, _)| *fit == fitting[0].0).map(|(_, row)| *row).collect();
    let (id, problem) = match &best[..] {
        _ if rows.is_empty() => ("", format!("no {what} matches {typed:?}; there are none yet")),
        [only] if !wanted.is_empty() => (only.id, String::new()),
        [_, _, ..] if !wanted.is_empty() => ("", format!("{typed:?} could be more than one {what}: {}", listed(&best))),
        _ => ("", format!("no {what} matches {typed:?}; the candidates are {}", listed(rows))),
    };
    let candidate =
        |(_, row): &(usize, Named)| pb::Candidate { id: row.id.into(), name: clipped(row.name, 200).into() };
    let candidates = fitting.iter().take(MOST_CANDIDATES).map(candidate).collect();
    pb::ResolveNameResponse { id: id.into(), candidates, problem }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_beats_an_id_and_a_prefix_must_fit_only_one() {
        let npcs = [
            ("mira", "Mira Voss"),
            ("miro", "Miro"),
            ("mirage", "The Mirage"),
            ("g", "Grum’shar"),
            ("hale", "Anna"),
            ("hale-2", "Hale"),
            ("twin", "Twin"),
            ("twin-2", "Twin"),
        ];
        let npcs = npcs.map(|(id, name)| Named::new(id, name));
        for (typed, id) in [
            ("mira", "mira"),
            ("MIRA VOSS", "mira"),
            ("MIRO", "miro"),
            ("mirag", "mirage"),
            ("voss", "mira"),
            ("grum'", "g"),
            ("hale", "hale-2"),
            ("hal", "hale-2"),
            ("id:hale", "hale"),
            ("twin", "twin"),
            ("twin-2", "twin-2"),
            ("", ""),
        ] {
            assert_eq!(look_up("NPC", typed, &npcs).id, id, "{typed}");
        }
        let several = look_up("NPC", "mir", &npcs);
        assert_eq!(several.problem, "\"mir\" could be more than one NPC: Mira Voss (mira), Miro");
        assert_eq!(several.candidates.len(), 3);
    }
}
