//! Finding the characters and NPCs that a file names.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::{
    error::Result,
    game::{former::Person, spelling::key},
    id, refusal, require,
};

/// The ids of the characters or NPCs, by their names.
#[derive(Default)]
pub struct Register {
    named: HashMap<String, Vec<String>>,
    /// A file that was saved before a renaming still means the same person.
    once_named: HashMap<String, Vec<String>>,
    /// By id.
    names: HashMap<String, String>,
}

/// The same for two names that look the same, however their accents, widths, apostrophes and last stop were typed.
pub fn name_key(name: &str) -> String {
    key(&name.nfkc().collect::<String>()).trim_end_matches('.').replace(['’', '‘', 'ʼ'], "'")
}

/// Takes apart "Twin (id: twin-2)", which is how a file names exactly one person. The id is empty if there is none.
pub fn name_and_id(label: &str) -> (&str, &str) {
    let parts = label.strip_suffix(')').and_then(|label| label.rsplit_once(" (id: "));
    parts.filter(|(_, id)| id::is_valid(id)).unwrap_or((label, ""))
}

impl Register {
    pub fn of(people: Vec<Person>) -> Self {
        let mut register = Self::default();
        for person in people {
            register.add(person.id, person.name);
            for name in person.former_names {
                register.once_named.entry(name_key(name)).or_default().push(person.id.to_owned());
            }
        }
        register
    }

    pub fn add(&mut self, id: &str, name: &str) {
        self.named.entry(name_key(name)).or_default().push(id.to_owned());
        self.names.insert(id.to_owned(), name.to_owned());
    }

    fn ids(&self, name: &str) -> &[String] {
        let key = name_key(name);
        self.named.get(&key).or(self.once_named.get(&key)).map_or(&[], Vec::as_slice)
    }

    pub fn knows(&self, name: &str) -> bool {
        !self.ids(name).is_empty()
    }

    /// By name in any letter case, by id, or by a name that they once had.
    pub fn find(&self, label: &str) -> Result<Option<String>> {
        let (name, id) = name_and_id(label);
        if !id.is_empty() {
            // In another campaign the same id may be someone else's.
            let is_theirs = |names: &HashMap<String, Vec<String>>| {
                names.get(&name_key(name)).is_some_and(|ids| ids.iter().any(|known| known == id))
            };
            let is_free = !self.names.contains_key(id);
            require!(
                is_free || is_theirs(&self.named) || is_theirs(&self.once_named),
                InvalidFile,
                "the id {id} is not {name}'s here; change it, or take it out"
            );
            return Ok((!is_free).then(|| id.to_owned()));
        }
        match self.ids(name) {
            [only] => Ok(Some(only.clone())),
            _ if self.names.contains_key(name) => Ok(Some(name.to_owned())),
            [] => Ok(None),
            several => Err(refusal!(
                InvalidFile,
                "more than one is named {name:?}; write the id instead: {}",
                several.join(" or ")
            )),
        }
    }

    /// The name that someone has now, the first time that the file calls them by another.
    pub fn take_other_name(&mut self, id: &str, label: &str) -> Option<String> {
        let name = self.names.get_mut(id)?;
        let used = name_and_id(label).0;
        (label != id && name_key(name) != name_key(used)).then(|| std::mem::replace(name, used.to_owned()))
    }

    /// What to write so that [`Self::find`] gives this id, here or in a new campaign.
    pub fn label(&self, id: &str, is_plain: impl Fn(&str) -> bool) -> String {
        let Some(name) = self.names.get(id) else { return String::new() };
        let is_enough = self.ids(name).len() == 1 && is_plain(name) && name_and_id(name).1.is_empty();
        if is_enough { name.clone() } else { format!("{name} (id: {id})") }
    }
}
