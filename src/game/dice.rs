//! The dice handed to one command: the faces that are known, and where any other face comes from.
//!
//! A check takes the face that is given for it now, or else the one that it has had, or else a new one.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;

pub use super::faces::Faces;
use super::{
    die_id::DieId,
    faces::{Turn, Turns},
    spares::Spares,
};
use crate::{
    digest::digest,
    pb::{Face, Roll, RollSource, TableDice},
};

#[derive(Debug, Default)]
pub struct Dice {
    given: Faces,
    pub spares: Spares,
    source: Source,
    /// It needed a face that was not given.
    pub rolled_fresh: bool,
}

#[derive(Debug, Default)]
enum Source {
    #[default]
    Random,
    /// Always a 1, for trying commands out without rolling.
    StandIn,
    Replay(Box<Again>),
}

/// What a command that is decided again brings with it, and what it does about the rolls that history never made.
#[derive(Debug, Default)]
pub struct Again {
    pub slot: u64,
    /// The faces that belong to the command.
    pub own: Faces,
    /// They may also stand in for a check that can move. A voided command of format 2 kept such faces nowhere else.
    pub own_are_all: bool,
    /// A secret of this campaign, from which each new face follows (R25).
    pub secret: u128,
    /// The GM's physical faces for new rolls. Each is taken out as it is used.
    pub new_faces: BTreeMap<Turn, i32>,
    pub skips_decay: bool,
    pub holds_tasks: bool,
    /// The names under which it makes no new roll. It gains those that the two flags leave out.
    pub left_out: BTreeSet<String>,
    /// The new rolls so far.
    pub made: BTreeSet<Turn>,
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

pub struct Rolled {
    pub roll: Roll,
    /// Those of its check when its face was last used.
    pub terms: Option<u64>,
}

/// Where a check's face comes from.
enum Found {
    Carried(Face),
    New(Face),
}

/// A face from the generator.
pub fn random_face(sides: i32) -> Face {
    Face::new(rand::rng().random_range(1..=sides), RollSource::Server)
}

impl Dice {
    /// The server rolls whatever is not among the faces.
    pub fn new(given: Faces) -> Self {
        Self { given, ..Self::default() }
    }

    pub fn rehearsing(given: Faces) -> Self {
        Self { given, source: Source::StandIn, ..Self::default() }
    }

    pub fn replaying(given: Faces, spares: Spares, again: Again) -> Self {
        Self { given, spares, source: Source::Replay(Box::new(again)), rolled_fresh: false }
    }

    pub fn roll(&mut self, die: &DieId, sides: i32) -> Rolled {
        let given = self.given.take(die.name);
        self.rolled_fresh |= given.is_none();
        let found = match &mut self.source {
            Source::Random => in_play(given, self.spares.take(die), || random_face(sides)),
            Source::StandIn => in_play(given, self.spares.take(die), || Face::new(1, RollSource::Server)),
            Source::Replay(again) => again.roll(die, sides, given, &mut self.spares),
        };
        let carried = matches!(found, Found::Carried(_));
        let (Found::Carried(face) | Found::New(face)) = found;
        let terms = face.terms;
        let (purpose, check_number) = (die.purpose.to_owned(), die.check.number);
        Rolled { roll: Roll { sides, carried, purpose, check_number, ..face.into_roll(die.name) }, terms }
    }

    /// Whether to make a check that a replay may go without (R18, R26, R45).
    pub fn wants(&mut self, die: &DieId, check: Optional) -> bool {
        match &mut self.source {
            _ if self.spares.is_waived(die) => false,
            Source::Random | Source::StandIn => true,
            Source::Replay(again) => self.given.has(die.name) || self.spares.has(die) || again.wants(die.name, check),
        }
    }

    /// The table's faces that no roll took.
    pub fn unused(&self) -> Vec<TableDice> {
        self.given.to_table()
    }

    /// What became of the spare faces and the new rolls of a replay.
    pub fn into_parts(self) -> (Spares, Again) {
        (self.spares, if let Source::Replay(again) = self.source { *again } else { Again::default() })
    }
}

/// A physical face wins over a spare one, and a spare one over a new one (R39).
fn in_play(given: Option<Face>, spare: Option<Face>, roll: impl FnOnce() -> Face) -> Found {
    if let Some(face) = spare.as_ref().filter(|_| given.is_none()).and_then(Face::when_made_again) {
        return Found::Carried(Face { kept: true, ..face });
    }
    let new = given.unwrap_or_else(roll);
    Found::New(if let Some(spare) = spare { spare.replaced_by(new) } else { new })
}

impl Again {
    fn next_turn(&self, name: &str) -> Turn {
        (name.to_owned(), self.turns.next(name))
    }

    fn roll(&mut self, die: &DieId, sides: i32, given: Option<Face>, spares: &mut Spares) -> Found {
        let found = match (self.face_it_has_had(die, spares), given) {
            // A correction that was right changes nothing.
            (Some(had), Some(given)) if had.face != given.face || given.reroll => {
                let reroll = had.reroll || given.reroll;
                Found::New(Face { reroll, ..had.replaced_by(given) })
            }
            (Some(had), _) => Found::Carried(had),
            (None, given) => {
                let spare = spares.take(die);
                in_play(given, spare, || self.roll_new(die, sides, spares.new_faces_of(die)))
            }
        };
        if matches!(found, Found::New(_)) {
            spares.count_new_face(die);
        }
        self.turns.take(die.name);
        found
    }

    /// The newest face of a check that can move, or else the command's own (R38).
    fn face_it_has_had(&mut self, die: &DieId, spares: &mut Spares) -> Option<Face> {
        let own = self.own.take(die.name);
        if die.check.occasion.can_move() {
            let Some(face) = spares.take(die) else { return own.filter(|_| self.own_are_all) };
            let has_waited = face.is_spare() && face.first_rolled != self.slot;
            return Some(Face { kept: face.kept || has_waited, ..face });
        }
        let own = own?;
        // A command that is restored takes back the faces that it left.
        let left = spares.claim(die, own.first_rolled_or(self.slot));
        Some(Face { terms: own.terms.or(left.and_then(|left| left.terms)), ..own })
    }

    /// `before` counts the new faces of its kind, so neither the command's place nor its terms pick the face (R40).
    fn roll_new(&mut self, die: &DieId, sides: i32, before: u64) -> Face {
        let turn = self.next_turn(die.name);
        let physical = self.new_faces.remove(&turn);
        self.made.insert(turn);
        if let Some(face) = physical {
            return Face::new(face, RollSource::Table);
        }
        // With 128 bits, the remainder favors no face by any amount that could be measured.
        let number = digest(&[&self.secret.to_be_bytes(), &die.kind().to_be_bytes(), &before.to_be_bytes()]);
        Face { previewed: true, ..Face::new((number % sides as u128) as i32 + 1, RollSource::Server) }
    }

    fn wants(&mut self, name: &str, check: Optional) -> bool {
        if self.own_are_all && self.own.has(name) || self.new_faces.contains_key(&self.next_turn(name)) {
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
