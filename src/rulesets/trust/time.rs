//! Advancing the clock: it jumps from one day on which something falls due to the next (T27, R12).

use std::collections::BTreeSet;

use super::{Play, Risk, Scene, State, decay, trouble, work};
use crate::{error::Result, game::dice::Optional, id::Pair, limits, pb::StopCause};

/// The open deadlines, by pair.
fn deadlines(state: &State) -> impl Iterator<Item = (&Pair, i32)> {
    let deadline = |pair| Some((pair, state.relationships.get(pair)?.trouble?.deadline_day));
    state.in_trouble.iter().filter_map(deadline).filter(|(_, day)| *day > 0)
}

/// Refuses an advance that could make too many events, whatever the dice.
pub fn check_advance(scene: Scene, days: i32, skip_decay: bool) -> Result {
    let table = scene.table;
    let state = &scene.table.own;
    let last = table.day + days;
    let count = |first: i32, period: i32| (last.saturating_sub(first) / period + 1) as usize;
    let mut most = 1;
    let mut any_task = false;
    for ((due, _), id) in state.tasks_due.iter().take_while(|((due, _), _)| *due <= last) {
        let Some(task) = state.tasks.get(id) else { continue };
        any_task = true;
        most += 2 * (count(*due, task.stage_days()).min(task.stages_left() as usize) - 1) + work::MOST_EVENTS;
        if task.risk() == Risk::HIGHEST {
            most += trouble::most_events(scene, &task.pair.character);
        }
    }
    // Trouble can cancel any other task.
    most += if any_task { state.under_way() } else { 0 };
    most += deadlines(state)
        .filter(|(_, day)| *day < last)
        .map(|(pair, _)| trouble::most_events(scene, &pair.character))
        .sum::<usize>();
    for (first, pair) in state.decay_due.iter().take_while(|(day, _)| *day <= last && !skip_decay) {
        let Some(relationship) = state.relationships.get(pair) else { continue };
        if scene.pair(pair).is_ok_and(|(_, npc)| npc.available) {
            let checks =
                decay::period(relationship.policy, table.house_rules).map_or(0, |period| count(*first, period));
            most += checks + checks.min(relationship.trust.get() as usize - 1);
        }
    }
    limits::events(most, "Advance fewer days at a time, or skip decay.")
}

/// Plays the days up to `last`, and gives the reason, if any, to stop on the day that it reached.
pub fn pass_days(play: &mut Play, last: i32, skip_decay: bool, stop_on_trouble: bool) -> StopCause {
    // A skipped decay check leaves no event, so the advance keeps its own list of those to come.
    let due = play.game().table.own.decay_due.iter().take_while(|(day, _)| *day <= last && !skip_decay);
    let mut decay_due: BTreeSet<(i32, Pair)> = due.cloned().collect();
    // The first day also looks at tasks that were overdue already. One that is held is then passed over.
    let mut first_due = i32::MIN;
    loop {
        let state = &play.game().table.own;
        let today = play.today;
        let tasks = state.tasks_due.range((first_due, 0)..).next().map(|((day, _), _)| *day);
        // A deadline matters on its day, to stop, and on the next, to lose the contact.
        let deadline = deadlines(state).map(|(_, day)| if day > today { day } else { day + 1 }).min();
        let next = [tasks, deadline, decay_due.first().map(|(day, _)| *day)].into_iter().flatten().fold(last, i32::min);
        play.today = next.max(today + 1);

        let mut touched = Vec::new();
        let cause = pass_day(play, first_due, &mut decay_due, &mut touched);
        first_due = play.today + 1;
        if play.today >= last || (stop_on_trouble && cause != StopCause::Unspecified) {
            return cause;
        }
        let table = &play.game().table;
        for pair in touched.into_iter().filter(|_| !skip_decay) {
            let relationship = table.own.relationships.get(&pair);
            let next =
                relationship.and_then(|relationship| decay::next_day(relationship, table.house_rules, play.today));
            decay_due.extend(next.map(|day| (day, pair)));
        }
    }
}

/// Tasks due from `first_due` to today, then deadlines, then decay.
///
/// `touched` gets the pairs whose next decay check has moved.
fn pass_day(
    play: &mut Play,
    first_due: i32,
    decay_due: &mut BTreeSet<(i32, Pair)>,
    touched: &mut Vec<Pair>,
) -> StopCause {
    let today = play.today;
    let mut new_trouble = false;
    let due = play.game().table.own.tasks_due.range((first_due, 0)..(today + 1, 0));
    for (key, id) in due.map(|(key, id)| (*key, id.clone())).collect::<Vec<_>>() {
        let state = &play.game().table.own;
        // Trouble earlier in the day may have cancelled it.
        if state.tasks_due.contains_key(&key) {
            touched.extend(state.tasks.get(&id).map(|task| task.pair.clone()));
            let (due_day, _) = key;
            let check = if due_day < today { Optional::OverdueTask } else { Optional::Task };
            if work::is_wanted(play, &id, check) {
                new_trouble |= work::check_stage(play, &id);
            }
        }
    }
    let missed = deadlines(&play.game().table.own).filter(|(_, day)| *day < today);
    for pair in missed.map(|(pair, _)| pair.clone()).collect::<Vec<_>>() {
        trouble::lose(play, &pair, Risk::HIGHEST, true);
    }
    while decay_due.first().is_some_and(|(day, _)| *day <= today) {
        touched.extend(decay_due.pop_first().map(|(_, pair)| pair).filter(|pair| decay::check_today(play, pair)));
    }
    if new_trouble {
        StopCause::Trouble
    } else if deadlines(&play.game().table.own).any(|(_, day)| day == today) {
        StopCause::Deadline
    } else {
        StopCause::Unspecified
    }
}
