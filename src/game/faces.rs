//! Faces that are known before a command runs: from the table, or from an earlier version of history.
//!
//! Within one command a die goes by its roll name and its *turn*: which of the rolls under that name it is, from 1.

use std::{
    borrow::Borrow,
    collections::{BTreeMap, VecDeque},
};

use super::Profile;
use crate::{
    error::Result,
    pb::{self, Event, Face, FaceState, Roll, RollSource, TableDice, Tally, TermKind},
};

const MOST_EARLIER_FACES: usize = 20;

/// A roll name, and a turn.
pub type Turn = (String, usize);

impl Face {
    pub fn new(face: i32, source: RollSource) -> Self {
        Self { face, source: source.into(), ..Self::default() }
    }

    pub fn of(roll: &Roll) -> Self {
        let Roll { face, source, reroll, previewed, terms_changed, kept, first_rolled, server_face, .. } = *roll;
        let earlier_faces = roll.earlier_faces.clone();
        Self {
            face,
            source,
            reroll,
            earlier_faces,
            previewed,
            terms_changed,
            kept,
            first_rolled,
            server_face,
            ..Self::default()
        }
    }

    pub fn into_roll(self, name: &str) -> Roll {
        let Self {
            face, source, reroll, earlier_faces, previewed, terms_changed, kept, first_rolled, server_face, ..
        } = self;
        let name = name.to_owned();
        Roll {
            name,
            face,
            source,
            reroll,
            earlier_faces,
            previewed,
            terms_changed,
            kept,
            first_rolled,
            server_face,
            ..Roll::default()
        }
    }

    /// The first event of the command that first rolled its check, where `holder` has it now.
    pub fn first_rolled_or(&self, holder: u64) -> u64 {
        if self.first_rolled == 0 { holder } else { self.first_rolled }
    }

    pub fn is_spare(&self) -> bool {
        self.state() != FaceState::Unspecified
    }

    /// The face once the command `holder` no longer has it. One that has waited for its check before waits again.
    pub fn set_aside(self, holder: u64, is_taken_back: bool) -> Self {
        let state = if is_taken_back && !self.kept { FaceState::TakenBack } else { FaceState::Waiting };
        Self { first_rolled: self.first_rolled_or(holder), state: state.into(), ..self }
    }

    /// The face that takes this one's place, with this one in its past.
    pub fn replaced_by(mut self, new: Self) -> Self {
        let server_face = if self.source() == RollSource::Server { self.face } else { self.server_face };
        let is_typed_again = new.face == self.face && new.source() == RollSource::Table && !new.reroll;
        if !is_typed_again {
            self.earlier_faces.push(self.face);
            self.earlier_faces.drain(..self.earlier_faces.len().saturating_sub(MOST_EARLIER_FACES));
        }
        Self {
            earlier_faces: self.earlier_faces,
            first_rolled: self.first_rolled,
            server_face: if new.source() == RollSource::Table { server_face } else { 0 },
            terms: self.terms.filter(|_| is_typed_again),
            terms_changed: self.terms_changed && is_typed_again,
            ..new
        }
    }

    /// What the check gets when it is made again. A physical die that was taken back may have been mistyped, so it
    /// gives way to the server's face, or with `None` to a new one (R39).
    pub fn when_made_again(&self) -> Option<Self> {
        if self.source() == RollSource::Server || self.state() != FaceState::TakenBack {
            return Some(self.clone());
        }
        let own = Self { state: self.state, ..Self::new(self.server_face, RollSource::Server) };
        let mut own = self.clone().replaced_by(own);
        own.earlier_faces.retain(|earlier| *earlier != self.server_face);
        (self.server_face != 0).then_some(own)
    }
}

/// The two sides of a check without their dice, as one number.
pub fn terms_of(check: &pb::Check) -> u64 {
    let [total, against] = [&check.total, &check.against].map(|side| {
        let terms = side.iter().flat_map(|tally: &Tally| &tally.terms).filter(|term| term.kind() != TermKind::Die);
        u64::from(terms.fold(0, |sum: i32, term| sum.wrapping_add(term.value)).cast_unsigned())
    });
    total << 32 | against
}

/// Visits the dice of a command's events, each with the terms of its check.
pub fn each_die<E: Borrow<Event>>(
    rules: &Profile,
    events: impl Iterator<Item = Result<E>>,
    mut visit: impl FnMut(&Event, &Roll, Face),
) -> Result {
    let mut events = events.peekable();
    while let Some(event) = events.next().transpose()? {
        let event = event.borrow();
        if event.rolls.is_empty() {
            continue;
        }
        let companion =
            events.peek().and_then(|next| next.as_ref().ok()).map(E::borrow).filter(|next| next.rolls.is_empty());
        let terms = [event].into_iter().chain(companion).find_map(|event| rules.check_in(event)).map(terms_of);
        event.rolls.iter().for_each(|roll| visit(event, roll, Face { terms, ..Face::of(roll) }));
    }
    Ok(())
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

/// Faces by roll name, in the order of their turns. A turn may have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faces(BTreeMap<String, VecDeque<Option<Face>>>);

impl Faces {
    pub fn from_table(dice: &[TableDice]) -> Self {
        let mut faces = Self::default();
        for die in dice {
            die.faces.iter().for_each(|face| faces.push(&die.roll, Face::new(*face, RollSource::Table)));
        }
        faces
    }

    pub fn from_rolls<'a>(rolls: impl IntoIterator<Item = &'a Roll>) -> Self {
        let mut faces = Self::default();
        rolls.into_iter().for_each(|roll| faces.push(&roll.name, Face::of(roll)));
        faces
    }

    pub fn push(&mut self, name: &str, face: Face) {
        match self.0.get_mut(name) {
            Some(faces) => faces.push_back(Some(face)),
            None => drop(self.0.insert(name.to_owned(), [Some(face)].into())),
        }
    }

    /// Whether the next turn of a name has a face.
    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).and_then(VecDeque::front).is_some_and(Option::is_some)
    }

    /// Uses up a turn.
    pub fn take(&mut self, name: &str) -> Option<Face> {
        self.0.get_mut(name)?.pop_front()?
    }

    pub fn put(&mut self, name: &str, turn: usize, face: Face) {
        let faces = self.0.entry(name.to_owned()).or_default();
        faces.resize(faces.len().max(turn), None);
        faces[turn - 1] = Some(face);
    }

    /// Moves each face that is the only one of its name to `turn_of` that name.
    pub fn aim(&mut self, turn_of: impl Fn(&str) -> Option<usize>) {
        for (name, faces) in self.0.iter_mut().filter(|(_, faces)| faces.len() == 1) {
            (1..turn_of(name).unwrap_or(1)).for_each(|_| faces.push_front(None));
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

    pub fn to_table(&self) -> Vec<TableDice> {
        let of_name = |(name, faces): (&String, &VecDeque<Option<Face>>)| {
            let faces: Vec<i32> = faces.iter().flatten().map(|face| face.face).collect();
            (!faces.is_empty()).then(|| TableDice { roll: name.clone(), faces })
        };
        self.0.iter().filter_map(of_name).collect()
    }

    pub fn into_rolls(self) -> Vec<Roll> {
        let of_name = |(name, faces): (String, VecDeque<Option<Face>>)| {
            faces.into_iter().flatten().map(move |face| Roll { carried: true, ..face.into_roll(&name) })
        };
        self.0.into_iter().flat_map(of_name).collect()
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
        for (given, taken) in [(&[9][..], [None, Some(9), None]), (&[9, 8], [Some(9), Some(8), None])] {
            let mut faces = table(given);
            faces.aim(|_| Some(2));
            assert_eq!([(); 3].map(|()| faces.take("d").map(|face| face.face)), taken);
        }
    }
}
