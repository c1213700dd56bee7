//! Counting the dice in the log. A bookmark keeps the counts, so that the next count reads only what is new.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    access::View,
    error::Result,
    pb::{self, Event, TermKind, event::Body, roll::Roller},
    rulesets,
};

const BOOKMARK: &str = "luck";
/// Fewer events than this are counted faster than a file is written.
const WORTH_A_BOOKMARK: u64 = 256;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub faces: [i32; 20],
    /// Dice of any size: really rolled, and still standing.
    pub rolled: i32,
    pub standing: i32,
    pub overrides: i32,
    pub second_thoughts: pb::SecondThoughts,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Who {
    Character(String),
    Npc(String),
    Source(i32),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub groups: BTreeMap<Who, Count>,
    pub overrides: i32,
    pub second_thoughts: pb::SecondThoughts,
    /// The end of the last commit that is counted.
    as_of: u64,
    /// An unsealing shows the table an old event, so counts from before it are of no use.
    unsealed: usize,
}

/// The numbers that the GM chose in an event, counted where they are first shown.
fn overrides(event: &Event) -> i32 {
    let chosen = |tally: Option<&pb::Tally>| {
        tally.map_or(0, |tally| {
            tally.terms.iter().filter(|term| matches!(term.kind(), TermKind::Gm | TermKind::TakeTen)).count() as i32
        })
    };
    if let Some(Body::CheckDetailed(e)) = &event.body {
        return chosen(e.check.as_ref().and_then(|check| check.against.as_ref()));
    }
    let reading = rulesets::read(event);
    let is_outright = reading.is_override || matches!(event.body, Some(Body::CharacterAdjusted(_)));
    chosen(reading.check.and_then(|check| check.characters_total())) + i32::from(is_outright)
}

fn count_past(counts: &mut pb::SecondThoughts, roll: &pb::Roll, times: i32) {
    counts.replaced += times * i32::from(!roll.earlier_faces.is_empty());
    counts.previewed += times * i32::from(roll.previewed);
    counts.terms_changed += times * i32::from(roll.terms_changed);
}

pub fn as_of(view: &View, as_of: u64) -> Result<Counts> {
    let unsealed = view.disputes().unsealed_count();
    let is_of_use = |kept: &Counts| kept.unsealed == unsealed && kept.as_of.abs_diff(as_of) < as_of;
    let mut counts = view.bookmark(BOOKMARK).filter(is_of_use).unwrap_or(Counts { unsealed, ..Counts::default() });
    let from = std::mem::replace(&mut counts.as_of, as_of);
    counts.add_stretch(view, from.min(as_of), from.max(as_of), if from <= as_of { 1 } else { -1 })?;
    counts.groups.retain(|_, count| *count != Count::default());
    if as_of == view.head() && as_of >= from + WORTH_A_BOOKMARK {
        view.set_bookmark(BOOKMARK, Some(&counts));
    }
    Ok(counts)
}

impl Counts {
    /// Adds what the commits after one point, up to another, did to the counts. With a `sign` of -1 it takes that away.
    fn add_stretch(&mut self, view: &View, after: u64, to: u64, sign: i32) -> Result {
        let mut rewritten = BTreeSet::new();
        for event in view.each_event_as_of(after + 1, to, to) {
            let event = event?;
            self.add(&event, sign, if event.superseded { 0 } else { sign });
            if event.rewrite && event.command_sequence <= after {
                rewritten.insert(event.command_sequence);
            }
        }
        // The versions that stood before no longer do.
        for slot in rewritten {
            let (first, last) = match view.timeline().version(slot, after) {
                Some(version) => (version.opening, version.closing),
                None => (slot, view.header_at(slot)?.closing),
            };
            view.each_event(first, last).try_for_each(|event| event.map(|event| self.add(&event, 0, -sign)))?;
        }
        Ok(())
    }

    /// Counts an event so many times as rolled, and so many times as standing.
    fn add(&mut self, event: &Event, rolled: i32, standing: i32) {
        for roll in &event.rolls {
            let roller = roll.roller.clone().map(|roller| match roller {
                Roller::ByCharacter(id) => Who::Character(id),
                Roller::ByNpc(id) => Who::Npc(id),
            });
            let rolled = if roll.carried { 0 } else { rolled };
            let standing = if roll.superseded { 0 } else { standing };
            count_past(&mut self.second_thoughts, roll, standing);
            for who in roller.into_iter().chain([Who::Source(roll.source)]) {
                let count = self.groups.entry(who).or_default();
                count.rolled += rolled;
                count.standing += standing;
                count_past(&mut count.second_thoughts, roll, standing);
                if roll.sides == 20 && (1..=20).contains(&roll.face) {
                    count.faces[roll.face as usize - 1] += rolled;
                }
            }
        }
        let chosen = standing * overrides(event);
        if chosen != 0 {
            self.overrides += chosen;
            let subjects = event.subjects();
            let npc = (!subjects.npc.is_empty()).then(|| Who::Npc(subjects.npc.into()));
            for who in npc.into_iter().chain([Who::Character(subjects.character.into())]) {
                self.groups.entry(who).or_default().overrides += chosen;
            }
        }
    }
}
