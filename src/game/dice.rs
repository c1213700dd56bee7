//! The dice handed to one command: the faces that are known, and where any other face comes from.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;

pub use super::faces::Faces;
use super::faces::Turns;
use crate::{
    digest::digest,
    pb::{Roll, RollSource, TableDice},
};

#[derive(Debug, Default)]
pub struct Dice {
    faces: Faces,
    source: Source,
    /// It needed a face that was not known.
    pub rolled_fresh: bool,
}

#[derive(Debug, Default)]
enum Source {
    #[default]
    Random,
    /// Always a 1, for trying commands out without rolling.
    StandIn,
    Replay(Box<NewRolls>),
}

/// One die of a command, by its roll name and its turn.
pub type DieId = (String, usize);

/// What a command that is decided again does about the rolls that history never made.
#[derive(Debug, Default)]
pub struct NewRolls {
    /// A secret of this campaign and command, from which each new face follows (R25).
    pub key: u128,
    /// The GM's physical faces for them. Each is taken out as it is used.
    pub given: BTreeMap<DieId, i32>,
    pub skips_decay: bool,
    pub holds_tasks: bool,
    /// The names under which it makes no new roll. It gains those that the two flags leave out.
    pub left_out: BTreeSet<String>,
    /// The new rolls so far.
    pub made: BTreeSet<DieId>,
    /// Of all rolls so far, old or new.
    pub turns: Turns,
}

/// A check that a replay may go without.
#[derive(Clone, Copy, PartialEq)]
pub enum Optional {
    Decay,
    Task,
    /// One that an earlier command held. It waits for a face, or for today.
    OverdueTask,
}

impl Dice {
    /// The server rolls whatever is not among the faces.
    pub fn new(faces: Faces) -> Self {
        Self { faces, ..Self::default() }
    }

    pub fn rehearsing(faces: Faces) -> Self {
        Self { faces, source: Source::StandIn, rolled_fresh: false }
    }

    pub fn replaying(faces: Faces, new_rolls: NewRolls) -> Self {
        Self { faces, source: Source::Replay(Box::new(new_rolls)), rolled_fresh: false }
    }

    pub fn roll(&mut self, name: &str, sides: i32) -> Roll {
        let roll = self.faces.take(name).unwrap_or_else(|| self.roll_fresh(name, sides));
        if let Source::Replay(new_rolls) = &mut self.source {
            new_rolls.turns.take(name);
        }
        Roll { sides, ..roll }
    }

    fn roll_fresh(&mut self, name: &str, sides: i32) -> Roll {
        self.rolled_fresh = true;
        let (face, source) = match &mut self.source {
            Source::Random => (rand::rng().random_range(1..=sides), RollSource::Server),
            Source::StandIn => (1, RollSource::Server),
            Source::Replay(new_rolls) => new_rolls.roll(name, sides),
        };
        Roll { name: name.to_owned(), face, source: source.into(), ..Roll::default() }
    }

    /// Whether to make a check that a replay may go without (R18, R26).
    pub fn wants(&mut self, name: &str, check: Optional) -> bool {
        match &mut self.source {
            Source::Random | Source::StandIn => true,
            Source::Replay(new_rolls) => self.faces.has(name) || new_rolls.wants(name, check),
        }
    }

    /// The table's faces that no roll took.
    pub fn unused(&self) -> Vec<TableDice> {
        self.faces.given_now()
    }

    /// What became of the new rolls of a replay.
    pub fn into_new_rolls(self) -> NewRolls {
        if let Source::Replay(new_rolls) = self.source { *new_rolls } else { NewRolls::default() }
    }
}

impl NewRolls {
    fn next_die(&self, name: &str) -> DieId {
        (name.to_owned(), self.turns.next(name))
    }

    fn roll(&mut self, name: &str, sides: i32) -> (i32, RollSource) {
        let die = self.next_die(name);
        let (_, turn) = die;
        let given = self.given.remove(&die);
        self.made.insert(die);
        if let Some(face) = given {
            return (face, RollSource::Table);
        }
        // With 128 bits, the remainder favors no face by any amount that could be measured.
        let number = digest(&[&self.key.to_be_bytes(), &(turn as u64).to_be_bytes(), name.as_bytes()]);
        ((number % sides as u128) as i32 + 1, RollSource::Server)
    }

    fn wants(&mut self, name: &str, check: Optional) -> bool {
        if self.given.contains_key(&self.next_die(name)) {
            return true;
        }
        let leaves_out = match check {
            Optional::Decay => self.skips_decay,
            Optional::Task => self.holds_tasks,
            Optional::OverdueTask => return false,
        };
        if leaves_out {
            self.left_out.insert(name.to_owned());
        }
        !self.left_out.contains(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_rolls_once_the_tables_faces_run_out_and_can_roll_every_face() {
        let mut dice = Dice::new(Faces::from_table(&[TableDice { roll: "d".into(), faces: vec![3] }]));
        assert_eq!((dice.roll("d", 6).source(), dice.rolled_fresh), (RollSource::Table, false));
        let faces: BTreeSet<i32> = (0..1_000).map(|_| dice.roll("d", 6).face).collect();
        assert_eq!((faces, dice.rolled_fresh), ((1..=6).collect(), true));
    }

    #[test]
    fn new_faces_follow_from_the_key_and_the_name_and_are_even() {
        let faces = |key, name| {
            let mut dice = Dice::replaying(Faces::default(), NewRolls { key, ..NewRolls::default() });
            Vec::from_iter((0..4_000).map(|_| dice.roll(name, 20).face))
        };
        let rolled = faces(1, "d");
        assert_eq!(rolled, faces(1, "d"));
        assert!(rolled != faces(2, "d") && rolled != faces(1, "e"));
        for face in 1..=20 {
            let times = rolled.iter().filter(|rolled| **rolled == face).count();
            assert!((150..250).contains(&times), "{face} came up {times} times");
        }
    }
}
