//! What a character or an NPC used to be, so that importing an old file again doesn't take back what came after it.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use crate::digest::digest;

/// Of the names, and of the other values. The newest are kept.
const REMEMBERED: usize = 64;

/// Stands for one value of one field.
pub type Mark = u64;

pub fn mark(field: &str, value: &impl Debug) -> Mark {
    digest(&[field.as_bytes(), format!("{value:?}").as_bytes()]) as Mark
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Former {
    pub names: Vec<String>,
    values: Vec<Mark>,
}

/// A character or an NPC, by all that a file might call them.
pub struct Person<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub former_names: &'a [String],
}

fn remember<T: PartialEq>(list: &mut Vec<T>, entry: T) {
    list.retain(|known| *known != entry);
    list.push(entry);
    if list.len() > REMEMBERED {
        list.remove(0);
    }
}

impl Former {
    /// Gives someone a new name, unless it is empty.
    pub fn rename(&mut self, name: &mut String, new: &str) {
        if !new.is_empty() && new != name {
            remember(&mut self.names, std::mem::replace(name, new.to_owned()));
        }
    }

    pub fn add_name(&mut self, name: &str) {
        remember(&mut self.names, name.to_owned());
    }

    pub fn note_change(&mut self, before: Vec<(&str, Mark)>, after: &[(&str, Mark)]) {
        for (_, mark) in before.into_iter().filter(|old| !after.contains(old)) {
            remember(&mut self.values, mark);
        }
    }

    pub fn had(&self, mark: Mark) -> bool {
        self.values.contains(&mark)
    }
}
