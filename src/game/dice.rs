//! Faces by roll name: from the table, from the past, or from the server.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rand::RngExt;

use crate::pb::{Roll, RollSource, TableDice};

/// Faces that are known before a command runs, in the order that each name will take them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faces(BTreeMap<String, VecDeque<Roll>>);

impl Faces {
    pub fn from_table(dice: &[TableDice]) -> Self {
        let source = RollSource::Table.into();
        let rolls = |die: &TableDice| {
            let name = die.roll.clone();
            die.faces.clone().into_iter().map(move |face| Roll { name: name.clone(), face, source, ..Roll::default() })
        };
        dice.iter().flat_map(rolls).collect()
    }

    /// The faces of rolls already made, marked as carried over.
    pub fn from_past<'a>(rolls: impl IntoIterator<Item = &'a Roll>) -> Self {
        let carry = |roll: &Roll| Roll {
            name: roll.name.clone(),
            face: roll.face,
            source: roll.source,
            reroll: roll.reroll,
            carried: true,
            ..Roll::default()
        };
        rolls.into_iter().map(carry).collect()
    }

    /// Puts the newer faces in the first places of each name, and keeps those past their end.
    pub fn overlay(&mut self, newer: Self) {
        for (name, mut faces) in newer.0 {
            let older = self.0.remove(&name).unwrap_or_default();
            let covered = faces.len();
            faces.extend(older.into_iter().skip(covered));
            self.0.insert(name, faces);
        }
    }

    /// Gives each of the newer names its newer faces alone.
    pub fn replace(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    pub fn into_rolls(self) -> Vec<Roll> {
        self.0.into_values().flatten().collect()
    }
}

impl FromIterator<Roll> for Faces {
    fn from_iter<T: IntoIterator<Item = Roll>>(rolls: T) -> Self {
        let mut faces = Self::default();
        for roll in rolls {
            faces.0.entry(roll.name.clone()).or_default().push_back(roll);
        }
        faces
    }
}

/// The dice handed to one command.
#[derive(Debug, Default)]
pub struct Dice {
    faces: Faces,
    /// Make no optional roll that has no face waiting.
    skip_new: bool,
    /// The names under which that holds in any case, and those that `skip_new` has added to them.
    pub left_out: BTreeSet<String>,
    /// The server had to roll.
    pub rolled_fresh: bool,
}

impl Dice {
    pub fn new(faces: Faces) -> Self {
        Self { faces, ..Self::default() }
    }

    /// For a command that an amendment decides again.
    pub fn replaying(faces: Faces, skip_new: bool, left_out: BTreeSet<String>) -> Self {
        Self { faces, skip_new, left_out, rolled_fresh: false }
    }

    /// The faces that no roll took.
    pub fn into_faces(self) -> Faces {
        self.faces
    }

    pub fn roll(&mut self, name: &str, sides: i32) -> Roll {
        let waiting = self.faces.0.get_mut(name).and_then(VecDeque::pop_front);
        let roll = waiting.unwrap_or_else(|| {
            self.rolled_fresh = true;
            let face = rand::rng().random_range(1..=sides);
            Roll { name: name.to_owned(), face, source: RollSource::Server.into(), ..Roll::default() }
        });
        Roll { sides, ..roll }
    }

    /// Whether to make a roll that an amendment may leave out (R18).
    pub fn wants(&mut self, name: &str) -> bool {
        if self.faces.0.get(name).is_some_and(|faces| !faces.is_empty()) {
            return true;
        }
        if self.skip_new {
            self.left_out.insert(name.to_owned());
        }
        !self.left_out.contains(name)
    }

    /// The table's faces that no roll took.
    pub fn unused(&self) -> Vec<TableDice> {
        let left = |(name, rolls): (&String, &VecDeque<Roll>)| {
            let faces: Vec<i32> = rolls.iter().filter(|roll| !roll.carried).map(|roll| roll.face).collect();
            (!faces.is_empty()).then(|| TableDice { roll: name.clone(), faces })
        };
        self.faces.0.iter().filter_map(left).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(faces: &[i32]) -> Faces {
        Faces::from_table(&[TableDice { roll: "d".into(), faces: faces.to_vec() }])
    }

    #[test]
    fn the_server_rolls_once_the_tables_faces_run_out_and_can_roll_every_face() {
        let mut dice = Dice::new(table(&[3]));
        assert_eq!((dice.roll("d", 6).source(), dice.rolled_fresh), (RollSource::Table, false));
        let faces: BTreeSet<i32> = (0..1_000).map(|_| dice.roll("d", 6).face).collect();
        assert_eq!((faces, dice.rolled_fresh), ((1..=6).collect(), true));
    }

    #[test]
    fn an_overlay_keeps_the_faces_past_its_end() {
        let mut faces = table(&[1, 2, 3]);
        faces.overlay(table(&[9]));
        assert_eq!(faces, table(&[9, 2, 3]));
    }
}
