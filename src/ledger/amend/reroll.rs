//! Rolling one die of a past command again (R15).

use std::collections::BTreeSet;

use super::{named::Named, played::Played, replay::Replay};
use crate::{
    error::Result,
    game::{
        dice::{Faces, random_face},
        faces::Turns,
    },
    ledger::draft::public_note,
    pb::{self, Amendment, Event, Face, Roll, RollSource},
    refusal, rulesets,
};

/// How many of a command's roll names an error lists.
const MOST_NAMES: usize = 20;

pub struct Reroll {
    old: Roll,
    turn: usize,
    holder: Event,
    keeps_better: bool,
}

impl Reroll {
    /// The named event's die of that name, or else the command's only one.
    pub fn find(amendment: &Amendment, named: &Named, played: &Played) -> Result<Self> {
        let name = &amendment.reroll;
        // A command's first event may stand for the whole of it, and so picks no die unless the request says so.
        let own_turn = named.turn_of(name).filter(|_| amendment.this_die || !named.is_first_of_its_command());
        let mut names = BTreeSet::new();
        let mut turn = 0;
        let mut found = None;
        for event in played.events() {
            let event = event?;
            for roll in &event.rolls {
                names.extend((names.len() < MOST_NAMES).then(|| roll.name.clone()));
                turn += usize::from(roll.name == *name);
                if roll.name == *name && turn == own_turn.unwrap_or(1) {
                    let holder = Event::clone(&event);
                    found = Some(Self { old: roll.clone(), turn, holder, keeps_better: amendment.keep_better });
                }
            }
        }
        found.filter(|_| own_turn.is_some() || turn == 1).ok_or_else(|| {
            let rolled = if names.is_empty() { "nothing".to_owned() } else { Vec::from_iter(names).join(", ") };
            refusal!(
                NotRolledOnce,
                "{name:?} must be a die of the named event, or one that the command rolled exactly once; it rolled {rolled}"
            )
        })
    }

    /// Puts the new die among the given faces if it counts, and else gives the event that records it.
    pub fn roll(&self, physical: Option<Face>, faces: &mut Faces) -> Option<Event> {
        let old = &self.old;
        let new = Face { reroll: true, ..physical.unwrap_or_else(|| random_face(old.sides.max(1))) };
        if !self.keeps_better || new.face > old.face {
            faces.put(&old.name, self.turn, new);
            return None;
        }
        let pb::Subjects { character, npc, task, .. } = self.holder.subjects();
        let discarded = pb::RerollDiscarded {
            character: character.into(),
            npc: npc.into(),
            task: task.into(),
            kept_face: old.face,
        };
        Some(Event {
            rolls: vec![Roll {
                superseded: true,
                sides: old.sides,
                roller: old.roller.clone(),
                purpose: old.purpose.clone(),
                ..new.into_roll(&old.name)
            }],
            secret: self.holder.secret,
            ..public_note(discarded)
        })
    }

    /// The chance that the die's check passes, found by deciding the command with each face. `None` if it is in no check.
    pub fn chance(&self, replay: &Replay, played: &Played, faces: &Faces) -> Result<Option<f64>> {
        let old = &self.old;
        let mut passes = 0;
        for face in 1..=old.sides {
            let mut faces = faces.clone();
            self.roll(Some(Face::new(face, RollSource::Table)), &mut faces);
            let (outcome, _) = played.decide(&mut replay.game.clone(), &mut replay.dice(played, faces)?)?;
            let mut turns = Turns::default();
            let mut is_the_die = |roll: &Roll| roll.name == old.name && turns.take(&roll.name) == self.turn;
            let holder = outcome.events.iter().find(|event| event.rolls.iter().any(&mut is_the_die));
            let Some(check) = holder.as_deref().and_then(|event| rulesets::read(event).check) else {
                return Ok(None);
            };
            passes += i32::from(check.passed());
        }
        Ok(Some(f64::from(passes) / f64::from(old.sides.max(1))))
    }
}
