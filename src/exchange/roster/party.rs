//! Whom a cell in the Character column means.

use crate::{
    exchange::{
        register::{Register, name_and_id, name_key},
        typed,
    },
    rulesets::Game,
};

const EVERYONE: [&str; 9] = [
    "all", "all characters", "all pcs", "everyone", "everybody", "party", "the party", "whole party", "the whole party",
];

/// The campaign's characters, before the import.
pub struct Party {
    register: Register,
    /// How a file would name each one who is in play.
    pub in_play: Vec<String>,
}

pub enum Meant {
    Everyone,
    These(Vec<String>),
}

/// Whether a name that stands alone in a cell is read as that one person, even by a campaign that doesn't know them.
pub fn is_one_name(name: &str) -> bool {
    !EVERYONE.contains(&&*name_key(name)) && typed::types(name) == [name]
}

impl Party {
    pub fn of(game: &Game) -> Self {
        let register = Register::of(game.cast());
        let in_play = game.cast().into_iter().filter(|person| game.is_in_play(person.id));
        Self { in_play: in_play.map(|person| register.label(person.id, |_| true)).collect(), register }
    }

    pub fn has(&self, name: &str) -> bool {
        self.register.knows(name.trim())
    }

    /// The same for every way of naming one character.
    pub fn key(&self, label: &str) -> String {
        self.register.find(label).ok().flatten().map_or_else(|| name_key(label), |id| format!("id {id}"))
    }

    pub fn meant_by(&self, cell: &str) -> Meant {
        if self.has(cell) || !name_and_id(cell).1.is_empty() {
            Meant::These(vec![cell.to_owned()])
        } else if EVERYONE.contains(&&*name_key(cell)) {
            Meant::Everyone
        } else {
            Meant::These(typed::types(cell))
        }
    }
}
