//! The faces that amendments of format 2 and before took from tasks, and recorded nowhere (R38). Every call here blocks.

use std::collections::BTreeMap;

use super::{Projection, Timeline};
use crate::{
    error::Result,
    game::{die_id::SpareKey, faces::each_die, reading::Occasion},
    ledger::history::History,
    pb::{EntryKind, Face},
};

/// The first format whose amendments list their spare faces.
pub const FORMAT_WITH_SPARES: u32 = 3;

/// A die of a task, in any version of history.
struct Fallen {
    name: String,
    face: Face,
    occasion: Occasion,
    slot: u64,
    /// Of the version that holds it.
    opening: u64,
    commit_end: u64,
    sequence: u64,
}

impl Fallen {
    fn stood_at(&self, timeline: &Timeline, as_of: u64) -> bool {
        timeline.version(self.slot, as_of).map_or(self.slot, |version| version.opening) == self.opening
    }

    /// Which of its task's checks it was of, in the history that it fell in.
    fn number(&self, timeline: &Timeline, all: &[Self]) -> i32 {
        let place = |die: &Self| (timeline.rank(die.slot), die.sequence);
        let checks =
            all.iter().filter(|other| other.occasion == Occasion::TaskCheck && other.commit_end <= self.commit_end);
        checks.filter(|other| other.stood_at(timeline, self.commit_end) && place(other) <= place(self)).count() as i32
    }
}

/// Gives each task the newest face of each check that it has yet to make. The projection must have its game.
pub fn recover(projection: &mut Projection, history: &History) -> Result {
    let Projection { timeline, game, .. } = &*projection;
    let rules = game.profile();
    let head = projection.head();
    let mut by_task = BTreeMap::<String, Vec<Fallen>>::new();
    for entry in history.entries(1, head) {
        let entry = entry?;
        let Some(slot) = entry.header.played_slot() else { continue };
        let (opening, commit_end) = (entry.header.opening, entry.header.commit_end);
        each_die(rules, entry.events()?.into_iter().map(Ok), |event, roll, face| {
            let (occasion, task) = (rules.occasion(event), event.subjects().task);
            if occasion.is_of_task() && game.progress(task).is_some() {
                let (name, sequence) = (roll.name.clone(), event.sequence);
                by_task.entry(task.into()).or_default().push(Fallen {
                    name,
                    face,
                    occasion,
                    slot,
                    opening,
                    commit_end,
                    sequence,
                });
            }
        })?;
    }
    let mut spare = Vec::new();
    for (task, all) in &by_task {
        let checks_made = game.progress(task).map_or(0, |progress| progress.checks_made);
        for die in all.iter().filter(|die| !die.stood_at(timeline, head)) {
            let number = die.number(timeline, all);
            let next = timeline.versions(die.slot).iter().find(|version| version.opening > die.opening);
            let was_voided = next.is_some_and(|version| version.kind == EntryKind::Voided);
            let face = die.face.clone().set_aside(die.slot, was_voided);
            spare.extend((number > checks_made).then(|| (SpareKey::OfTask(die.name.clone(), number), face)));
        }
    }
    spare.into_iter().for_each(|(key, face)| projection.spares.put(key, face));
    Ok(())
}
