//! What second thoughts have left for later dice: faces with no check, waived checks, and counts of new faces.
//!
//! Only amendments, undos and reverts add to it, so it grows with those and not with play.

use std::{collections::HashMap, sync::Arc};

use imbl::{OrdMap, OrdSet};
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Profile,
    die_id::{DieId, SpareKey},
    due_faces::DueFaces,
    reading::Occasion,
};
use crate::pb::{EntryHeader, EntryKind, Event, Face, Record, SpareFace};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spares {
    /// Encoded, since one undo can leave 100,000.
    faces: OrdMap<SpareKey, ByteBuf>,
    /// During a replay, the faces of the checks that can move. They win over `due`, and that over `faces`.
    #[serde(skip)]
    lifted: Arc<HashMap<SpareKey, Face>>,
    #[serde(skip)]
    pub due: DueFaces,
    /// The check that each waiver names, by its amendment.
    waivers: OrdMap<u64, u64>,
    /// The checks of those that stand.
    waived: OrdSet<u64>,
    /// How many faces of each kind have been new in a replay (R40).
    new_faces: OrdMap<u64, u64>,
}

fn decoded(face: &ByteBuf) -> Face {
    Face::decode(face.as_slice()).unwrap_or_default()
}

impl Spares {
    /// Takes in the first entry of a command about the record.
    pub fn absorb_note(&mut self, header: &EntryHeader, note: &Record) {
        for SpareFace { roll, check_number, check_digest, order, face } in note.spare_faces.iter().cloned() {
            let key = match check_number {
                0 => SpareKey::OnDay(check_digest, order),
                _ => SpareKey::OfTask(roll, check_number),
            };
            self.put(key, face.unwrap_or_default());
        }
        self.waivers.extend(note.waived.map(|check| (header.opening, check)));
        self.waived.extend(note.waived.or(self.waivers.get(&header.returns).copied()));
        self.end_waiver_of(header.takes_back);
    }

    /// Takes in an event, whose dice are not spare.
    pub fn absorb(&mut self, rules: &'static Profile, header: &EntryHeader, event: &Event) {
        let is_replayed = header.kind() == EntryKind::Revised;
        for roll in event.rolls.iter().filter(|roll| is_replayed || roll.first_rolled != 0) {
            let die = DieId::of(rules, event, roll);
            if is_replayed && !roll.carried {
                self.count_new_face(&die);
            }
            self.claim(&die, if roll.first_rolled == 0 { header.slot } else { roll.first_rolled });
        }
    }

    pub fn put(&mut self, key: SpareKey, face: Face) {
        self.faces.insert(key, ByteBuf::from(face.encode_to_vec()));
    }

    pub fn get(&self, key: &SpareKey) -> Option<Face> {
        let due = || self.due.get(key.due_check()?);
        self.lifted.get(key).cloned().or_else(due).or_else(|| self.faces.get(key).map(decoded))
    }

    pub fn lift(&mut self, key: SpareKey, face: Face) {
        Arc::make_mut(&mut self.lifted).insert(key, face);
    }

    pub fn remove(&mut self, key: &SpareKey) -> Option<Face> {
        let lifted = if self.lifted.is_empty() { None } else { Arc::make_mut(&mut self.lifted).remove(key) };
        let due = key.due_check().and_then(|check| self.due.take(check));
        // Removing copies a part of a shared map, even for a key that it lacks.
        let spare = if self.faces.contains_key(key) { self.faces.remove(key) } else { None };
        lifted.or(due).or(spare.as_ref().map(decoded))
    }

    /// Where a die's check would find its face.
    fn next_key(&self, die: &DieId) -> Option<SpareKey> {
        if self.faces.is_empty() && self.lifted.is_empty() && self.due.is_empty() {
            return None;
        }
        match die.key(0)? {
            SpareKey::OnDay(check, _) if die.check.occasion == Occasion::Asked => {
                let mut of_check = self.faces.range(SpareKey::OnDay(check, 0)..=SpareKey::OnDay(check, u64::MAX));
                of_check.next().map(|(key, _)| key.clone())
            }
            key => Some(key),
        }
    }

    pub fn has(&self, die: &DieId) -> bool {
        self.next_key(die).is_some_and(|key| self.get(&key).is_some())
    }

    pub fn take(&mut self, die: &DieId) -> Option<Face> {
        self.remove(&self.next_key(die)?)
    }

    /// Takes the face of a die that a command already has. `first_rolled` tells it from others of its kind and day.
    pub fn claim(&mut self, die: &DieId, first_rolled: u64) -> Option<Face> {
        if die.check.occasion != Occasion::Asked || self.faces.is_empty() {
            return self.take(die);
        }
        self.remove(&die.key(first_rolled)?)
    }

    /// Each roll name and check number of a task that has a face.
    pub fn of_tasks(&self) -> impl Iterator<Item = (&str, i32, Face)> {
        self.faces.iter().map_while(|(key, face)| match key {
            SpareKey::OfTask(name, number) => Some((name.as_str(), *number, decoded(face))),
            SpareKey::OnDay(..) => None,
        })
    }

    pub fn is_waived(&self, die: &DieId) -> bool {
        die.check.occasion == Occasion::Due && !self.waived.is_empty() && self.has_waived(die.on_day())
    }

    pub fn has_waived(&self, check: u64) -> bool {
        self.waived.contains(&check)
    }

    pub fn waive(&mut self, check: u64) {
        self.waived.insert(check);
    }

    pub fn end_waiver_of(&mut self, amendment: u64) {
        if let Some(check) = self.waivers.get(&amendment) {
            self.waived.remove(check);
        }
    }

    pub fn new_faces_of(&self, die: &DieId) -> u64 {
        self.new_faces.get(&die.kind()).copied().unwrap_or(0)
    }

    pub fn count_new_face(&mut self, die: &DieId) {
        *self.new_faces.entry(die.kind()).or_default() += 1;
    }
}

impl SpareFace {
    pub fn of(key: SpareKey, face: Face) -> Self {
        match key {
            SpareKey::OfTask(roll, check_number) => Self { roll, check_number, face: Some(face), ..Self::default() },
            SpareKey::OnDay(check_digest, order) => Self { check_digest, order, face: Some(face), ..Self::default() },
        }
    }
}
