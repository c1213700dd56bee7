//! The faces that are known before a command runs: from the table, or from an earlier version of it.
//!
//! A die is known by its roll name and its *turn*: which of the command's rolls under that name it is, from 1.

use std::collections::{BTreeMap, VecDeque};

use crate::pb::{Roll, RollSource, TableDice};

/// Faces by roll name, in the order that each name will take them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faces(BTreeMap<String, VecDeque<Face>>);

/// What is known of a die before it is used. A long advance has 100,000.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Face {
    face: i32,
    source: i32,
    reroll: bool,
    carried: bool,
}

impl Face {
    fn of(&Roll { face, source, reroll, carried, .. }: &Roll) -> Self {
        Self { face, source, reroll, carried }
    }

    fn roll(self, name: &str) -> Roll {
        let Self { face, source, reroll, carried } = self;
        Roll { name: name.to_owned(), face, source, reroll, carried, ..Roll::default() }
    }
}

/// Counts the turns of one command's dice, as they are rolled.
#[derive(Debug, Default)]
pub struct Turns(BTreeMap<String, usize>);

impl Turns {
    pub fn next(&self, name: &str) -> usize {
        self.0.get(name).map_or(1, |taken| taken + 1)
    }

    /// Counts a die, and gives its turn.
    pub fn take(&mut self, name: &str) -> usize {
        let turn = self.next(name);
        match self.0.get_mut(name) {
            Some(taken) => *taken = turn,
            None => drop(self.0.insert(name.to_owned(), turn)),
        }
        turn
    }
}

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
        let mut faces = Self::default();
        faces.add_past(rolls);
        faces
    }

    pub fn add_past<'a>(&mut self, rolls: impl IntoIterator<Item = &'a Roll>) {
        rolls.into_iter().for_each(|roll| self.push(&roll.name, Face { carried: true, ..Face::of(roll) }));
    }

    fn push(&mut self, name: &str, face: Face) {
        match self.0.get_mut(name) {
            Some(faces) => faces.push_back(face),
            None => drop(self.0.insert(name.to_owned(), [face].into())),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|faces| !faces.is_empty())
    }

    pub fn take(&mut self, name: &str) -> Option<Roll> {
        Some(self.0.get_mut(name)?.pop_front()?.roll(name))
    }

    /// Makes this the face of one turn of its name, or else the next one after those that are known.
    pub fn put(&mut self, turn: usize, roll: Roll) {
        let faces = self.0.entry(roll.name.clone()).or_default();
        match faces.get_mut(turn - 1) {
            Some(old) => *old = Face::of(&roll),
            None => faces.push_back(Face::of(&roll)),
        }
    }

    /// Corrects faces from each name's first, or from `turn_of` it if only one is given. One that was right stays as it is.
    pub fn correct(&mut self, corrections: Self, turn_of: impl Fn(&str) -> Option<usize>) {
        for (name, faces) in corrections.0 {
            let first = turn_of(&name).filter(|_| faces.len() == 1).unwrap_or(1);
            for (turn, roll) in (first..).zip(faces) {
                let old = self.0.get(&name).and_then(|faces| faces.get(turn - 1));
                if old.is_none_or(|old| old.face != roll.face) {
                    self.put(turn, Roll { reroll: old.is_some_and(|old| old.reroll), ..roll.roll(&name) });
                }
            }
        }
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

    /// Those that the table gave for this run of the command.
    pub fn given_now(&self) -> Vec<TableDice> {
        let given = |(name, rolls): (&String, &VecDeque<Face>)| {
            let faces: Vec<i32> = rolls.iter().filter(|roll| !roll.carried).map(|roll| roll.face).collect();
            (!faces.is_empty()).then(|| TableDice { roll: name.clone(), faces })
        };
        self.0.iter().filter_map(given).collect()
    }

    pub fn into_rolls(self) -> Vec<Roll> {
        self.0.iter().flat_map(|(name, faces)| faces.iter().map(|face| face.roll(name))).collect()
    }
}

impl FromIterator<Roll> for Faces {
    fn from_iter<T: IntoIterator<Item = Roll>>(rolls: T) -> Self {
        let mut faces = Self::default();
        for roll in rolls {
            faces.push(&roll.name, Face::of(&roll));
        }
        faces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(faces: &[i32]) -> Faces {
        Faces::from_table(&[TableDice { roll: "d".into(), faces: faces.to_vec() }])
    }

    #[test]
    fn an_overlay_keeps_the_faces_past_its_end() {
        let mut faces = table(&[1, 2, 3]);
        faces.overlay(table(&[9]));
        assert_eq!(faces, table(&[9, 2, 3]));
    }

    #[test]
    fn one_correction_goes_to_its_turn_and_several_start_from_the_first() {
        for (given, corrected) in [(&[9][..], [1, 9, 3]), (&[9, 8], [9, 8, 3])] {
            let mut faces = table(&[1, 2, 3]);
            faces.correct(table(given), |_| Some(2));
            assert_eq!(faces, table(&corrected));
        }
    }
}
