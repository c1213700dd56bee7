//! What the coming days would bring if nobody did anything: the exact chance that each contact fades (R35).

use std::collections::{BTreeMap, HashMap};

use super::{
    Risk, Scene, decay,
    state::{Relationship, Task},
    work,
};
use crate::{
    error::Result,
    game::checks::{Sum, chance, over_d20},
    id::Pair,
    pb::{self, RelationshipStatus as Status},
    require,
    wording::{
        Names,
        phrases::{clipped, percent},
    },
};

/// The ways in which one pair's tasks can end multiply.
const MOST_TASKS_OF_A_PAIR: usize = 20;
/// Less than a float can add to a chance.
const NEGLIGIBLE: f64 = 1e-17;

/// One way for a task to end.
struct End {
    day: i32,
    has_failed: bool,
    /// The NPC is then unavailable, so nobody's Trust in them decays any more.
    is_trouble: bool,
    chance: f64,
}

struct Running<'a> {
    task: &'a Task,
    ends: Vec<End>,
}

fn ends(scene: Scene, id: &str, task: &Task) -> Vec<End> {
    let secret = scene.screen.own.terms(id);
    let (skill, dc) = (work::skill(&secret), work::dc(task, &secret));
    let passes = chance(&skill, &dc);
    let critical = over_d20(|face| work::is_critical(face + skill.total() - dc.total()).into());
    let trouble = if task.risk() == Risk::LOWEST { 0.0 } else { critical };
    let mut day = task.due_day.max(scene.table.day + 1) - task.stage_days();
    let mut reached = 1.0;
    let mut ends = Vec::new();
    for _ in 0..task.stages_left() {
        day = day.saturating_add(task.stage_days());
        ends.push(End { day, has_failed: true, is_trouble: true, chance: reached * trouble });
        ends.push(End { day, has_failed: true, is_trouble: false, chance: reached * (1.0 - passes - trouble) });
        reached *= passes;
    }
    ends.push(End { day, has_failed: false, is_trouble: false, chance: reached });
    ends.retain(|end| end.chance > 1e-12);
    ends
}

/// The chance of each last day of contact, with the count of new failures by then. A pair's own trouble ends their decay.
fn last_contacts(relationship: &Relationship, own: &[&Running]) -> BTreeMap<(i32, i32), f64> {
    let mut ways = BTreeMap::from([((relationship.last_contact, 0), 1.0)]);
    for running in own {
        for ((day, failures), before) in std::mem::take(&mut ways) {
            for end in running.ends.iter().filter(|end| !end.is_trouble) {
                *ways.entry((day.max(end.day), failures + i32::from(end.has_failed))).or_default() +=
                    before * end.chance;
            }
        }
    }
    ways
}

/// The chance of losing a point by `last`, and the first day on which that could happen. `tasks` are the NPC's.
fn fading(
    scene: Scene,
    pair: &Pair,
    relationship: &Relationship,
    tasks: &[Running],
    last: i32,
) -> Result<Option<(f64, i32)>> {
    let rules = scene.table.house_rules;
    let Some((character, _)) = scene.pair(pair).ok().filter(|(_, npc)| npc.available) else { return Ok(None) };
    let Some(period) = decay::period(relationship.policy, rules) else { return Ok(None) };
    let (own, others): (Vec<&Running>, Vec<&Running>) = tasks.iter().partition(|running| running.task.pair == *pair);
    require!(
        own.len() <= MOST_TASKS_OF_A_PAIR,
        TooLarge,
        "{} has more than {MOST_TASKS_OF_A_PAIR} tasks under way with one contact, which is past a forecast's limit",
        character.name
    );
    let is_free_on = |day: i32| -> f64 {
        let trouble_by = |running: &&Running| {
            running.ends.iter().filter(|end| end.is_trouble && end.day <= day).map(|end| end.chance).sum::<f64>()
        };
        others.iter().map(|running| 1.0 - trouble_by(running)).product()
    };
    let mut total = 0.0;
    let mut first_check = None::<i32>;
    for ((last_contact, failures), way) in last_contacts(relationship, &own) {
        let then = Relationship { last_contact, ..relationship.clone() };
        let Some(first) = decay::next_day(&then, rules, scene.table.day).filter(|day| *day <= last) else { continue };
        first_check = Some(first_check.map_or(first, |known| known.min(first)));
        let (diplomacy, dc): (Sum, Sum) =
            decay::sums(character, relationship.trust, relationship.failure_bonus.saturating_add(failures));
        let passes = chance(&diplomacy, &dc);
        let mut has_held = way;
        for day in (first..=last).step_by(period as usize).take_while(|_| passes < 1.0) {
            total += has_held * (1.0 - passes) * is_free_on(day);
            has_held *= passes;
            if has_held < NEGLIGIBLE {
                break;
            }
        }
    }
    Ok(first_check.filter(|_| total > 0.0).map(|first| (total, first)))
}

pub fn forecast(scene: Scene, names: &Names, last: i32) -> Result<pb::GetForecastResponse> {
    let state = &scene.table.own;
    let story = "The chances take it that nobody is visited, bailed out or lost on the way.".to_owned();
    let mut forecast = pb::GetForecastResponse { story, ..Default::default() };
    let upcoming = |day: i32, pair: &Pair, task: &str, what: String| pb::Upcoming {
        day,
        character: (&pair.character).into(),
        npc: (&pair.npc).into(),
        task: task.into(),
        story: format!("{}: {what}", names.date(day)),
    };
    let mut by_npc: HashMap<&str, Vec<Running>> = HashMap::new();
    for (id, task) in state.tasks_due.values().filter_map(|id| Some((id, state.tasks.get(id)?))) {
        let ends = ends(scene, id, task);
        let by_then = |is_counted: fn(&End) -> bool| {
            ends.iter().filter(|end| end.day <= last && is_counted(end)).fold(0.0, |sum, end| sum + end.chance)
        };
        let day = task.due_day.max(scene.table.day + 1);
        if day <= last {
            let what = format!(
                "{} rolls for “{}”, for {}: {} that it is done in time, {} of trouble.",
                names.npc(&task.pair.npc),
                clipped(&task.terms.description, 200),
                names.character(&task.pair.character),
                percent(by_then(|end| !end.has_failed)),
                percent(by_then(|end| end.is_trouble))
            );
            forecast.upcoming.push(upcoming(day, &task.pair, id, what));
        }
        by_npc.entry(&task.pair.npc).or_default().push(Running { task, ends });
    }
    for (pair, relationship) in &state.relationships {
        let (who, whom) = (names.character(&pair.character), names.npc(&pair.npc));
        if let Some(day) =
            relationship.trouble.map(|trouble| trouble.deadline_day).filter(|day| (1..=last).contains(day))
        {
            forecast.upcoming.push(upcoming(day, pair, "", format!("the last day for {who} to save {whom}.")));
        }
        let tasks = by_npc.get(&*pair.npc).map_or(&[][..], Vec::as_slice);
        if relationship.status == Status::Active
            && let Some((chance, first_check_day)) = fading(scene, pair, relationship, tasks, last)?
        {
            let trust = relationship.trust.get();
            let story = format!(
                "{who} and {whom}: {} to fall below Trust {trust}, from {}.",
                percent(chance),
                names.date(first_check_day)
            );
            forecast.fading.push(pb::Fading {
                character: (&pair.character).into(),
                npc: (&pair.npc).into(),
                chance,
                first_check_day,
                story,
            });
        }
    }
    forecast.fading.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    forecast.upcoming.sort_by_key(|row| row.day);
    Ok(forecast)
}
