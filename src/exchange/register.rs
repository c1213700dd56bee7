//! Finding the characters and NPCs that a file names.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::{error::Result, game::spelling::key, refusal};

/// The ids of the characters or NPCs, by their names.
pub struct Register(HashMap<String, Vec<String>>);

/// The same for two names that look the same, however their accents, widths and apostrophes were typed.
pub fn name_key(name: &str) -> String {
    key(&name.nfkc().collect::<String>()).replace(['’', '‘', 'ʼ'], "'")
}

impl Register {
    /// From ids and names.
    pub fn of(people: Vec<(&str, &str)>) -> Self {
        let mut register = Self(HashMap::new());
        people.into_iter().for_each(|(id, name)| register.add(id, name));
        register
    }

    pub fn add(&mut self, id: &str, name: &str) {
        self.0.entry(name_key(name)).or_default().push(id.to_owned());
    }

    /// By name in any letter case, or else by id.
    pub fn find(&self, name: &str, is_id: bool) -> Result<Option<String>> {
        match self.0.get(&name_key(name)).map_or(&[][..], Vec::as_slice) {
            [only] => Ok(Some(only.clone())),
            _ if is_id => Ok(Some(name.to_owned())),
            [] => Ok(None),
            several => Err(refusal!(
                InvalidFile,
                "more than one is named {name:?}; write the id instead: {}",
                several.join(" or ")
            )),
        }
    }

    /// What to write so that [`Self::find`] gives this id.
    pub fn label<'a>(&self, id: &'a str, name: &'a str) -> &'a str {
        if self.0.get(&name_key(name)).is_some_and(|ids| ids.len() > 1) { id } else { name }
    }
}
