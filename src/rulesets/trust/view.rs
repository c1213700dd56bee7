//! Trust and Risk in the API's state.

use std::collections::BTreeSet;

use super::{
    Game, Screen, Secrets, Table, TrustAndRisk,
    cultivation::Attempt,
    state::{ASKABLE, Company, Relationship, Task},
    tables,
};
use crate::{
    game::{
        Views,
        cast::{Cast, differing, keep_rows},
    },
    id::{Pair, TaskId},
    limits::RECENT_ROWS,
    pb::{self, RelationshipStatus as Status},
};

/// Each can be 10,000 characters, and a task's row must fit in an answer.
const MOST_FAVORS: usize = 20;

/// A pair's row in a state, which lists them by character and then NPC.
pub fn relationship<'a>(state: &'a pb::State, character: &str, npc: &str) -> Option<&'a pb::Relationship> {
    let place = state.relationships.binary_search_by(|row| (&*row.character, &*row.npc).cmp(&(character, npc)));
    Some(&state.relationships[place.ok()?])
}

pub fn relationships_of<'a>(state: &'a pb::State, character: &str) -> impl Iterator<Item = &'a pb::Relationship> {
    let first = state.relationships.partition_point(|row| *row.character < *character);
    state.relationships[first..].iter().take_while(move |row| row.character == character)
}

/// The day of the pair's next decay check, unless it would be skipped as things stand (T25).
pub fn next_decay_check(state: &pb::State, row: &pb::Relationship) -> Option<i32> {
    let is_available = || state.npc_row(&row.npc).is_some_and(|npc| npc.available);
    (may_decay(row) && is_available()).then_some(row.next_decay_day)
}

/// Every pair that has such a day. It looks up no NPC for each.
pub fn decay_checks(state: &pb::State) -> impl Iterator<Item = &pb::Relationship> {
    let away = BTreeSet::from_iter(state.npcs.iter().filter(|npc| !npc.available).map(|npc| &npc.id));
    state.relationships.iter().filter(move |row| may_decay(row) && !away.contains(&row.npc))
}

fn may_decay(row: &pb::Relationship) -> bool {
    row.next_decay_day > 0 && row.tasks_under_way == 0
}

impl Views for TrustAndRisk {
    fn fill_table_view(view: &mut pb::State, table: &Table) {
        fill_table_view(view, table);
    }

    fn fill_gm_view(view: &mut pb::State, game: &Game) {
        fill_gm_view(view, game);
    }

    fn add_differences(cast: &mut Cast, one: &Game, other: &Game) {
        // Attention goes by the NPC's sheet, and by the company that is still remembered.
        let company = &one.screen.own.company;
        cast.add_pairs_of_npcs(company);
        cast.pairs.extend(differing(company, &other.screen.own.company));
        let (one, other) = (&one.table, &other.table);
        if one.day != other.day {
            let is_forgotten_by_one = |kept: &Company| kept.is_recent(one.day) != kept.is_recent(other.day);
            let changed = company.iter().filter(|(_, days)| days.iter().any(is_forgotten_by_one));
            cast.pairs.extend(changed.map(|(pair, _)| pair.clone()));
        }
        cast.pairs.extend(differing(&one.own.relationships, &other.own.relationships));
        // A character's level and penalties set the DC in each of their rows.
        let characters =
            [differing(&one.characters, &other.characters), differing(&one.own.penalties, &other.own.penalties)];
        for character in characters.iter().flatten() {
            cast.add_pairs_of(character, &one.own.relationships);
        }
    }

    fn keep_pairs(game: &mut Game, pairs: &BTreeSet<Pair>) {
        keep_rows(&mut game.table.own.relationships, pairs);
        keep_rows(&mut game.screen.own.company, pairs);
    }

    fn open_tasks(table: &Table, screen: Option<&Screen>, after: &str, most: usize) -> Vec<pb::Task> {
        let later = table.own.tasks.range(TaskId::from(after)..).filter(|(id, _)| &***id != after);
        let open = later.filter(|(_, task)| !task.is_closed()).take(most);
        open.map(|(id, task)| task_row(id, task, table.day, screen)).collect()
    }

    fn closed_tasks(table: &Table) -> usize {
        table.own.closed()
    }

    fn task(table: &Table, screen: Option<&Screen>, id: &str) -> Option<pb::Task> {
        Some(task_row(id, table.own.tasks.get(id)?, table.day, screen))
    }
}

fn fill_table_view(view: &mut pb::State, table: &Table) {
    let state = &table.own;
    for (row, character) in view.characters.iter_mut().zip(table.characters.values()) {
        let penalties = state.penalties(&row.id);
        row.trust_dc_penalty = penalties.trust_dc;
        row.future_trust_penalty = penalties.future_trust;
        row.wealth = tables::wealth(character);
    }
    view.relationships = state.relationships.iter().map(|(pair, row)| relationship_row(table, pair, row)).collect();

    let is_idle = |task: &Task| ASKABLE.contains(&task.status) && task.favors_owed.is_empty();
    let mut tasks: Vec<_> = state.tasks.iter().collect();
    tasks.sort_unstable_by_key(|(_, task)| task.turn);
    let mut too_many = tasks.iter().filter(|(_, task)| is_idle(task)).count().saturating_sub(RECENT_ROWS);
    view.open_tasks_omitted = too_many as i32;
    for (id, task) in tasks {
        if too_many > 0 && is_idle(task) {
            too_many -= 1;
        } else {
            view.tasks.push(task_row(id, task, table.day, None));
        }
    }
}

fn relationship_row(table: &Table, pair: &Pair, relationship: &Relationship) -> pb::Relationship {
    let trust = (relationship.status != Status::Acquaintance).then_some(relationship.trust);
    let character = table.characters.get(&pair.character).filter(|character| !character.inactive);
    let penalties = table.own.penalties(&pair.character);
    let attempt = character.and_then(|character| Attempt::open(relationship, character.level, penalties));
    pb::Relationship {
        character: (&pair.character).into(),
        npc: (&pair.npc).into(),
        status: relationship.status.into(),
        trust: trust.map_or(0, |trust| trust.get()),
        trust_name: trust.map_or("", |trust| trust.name()).into(),
        failure_bonus: relationship.failure_bonus,
        gold_spent: relationship.gold_spent,
        trouble: relationship.trouble,
        interactions: relationship.interactions,
        last_contact_day: relationship.last_contact,
        decay_policy: relationship.policy.into(),
        next_decay_day: character.and(relationship.next_decay).unwrap_or(0),
        points_decayed: relationship.decayed,
        next_check_dc: attempt.map_or(0, |attempt| attempt.total_dc()),
        tasks_under_way: relationship.tasks_under_way,
        restorable: relationship.refund.is_some(),
    }
}

/// A task as the API gives it, with its secret terms for the GM.
fn task_row(id: &str, task: &Task, today: i32, screen: Option<&Screen>) -> pb::Task {
    let pb::TaskTerms { description, risk, weeks, extra_time, stages, price, favor, loan_value } = task.terms.clone();
    let waits = ASKABLE.contains(&task.status) && task.first_ask_day() > today;
    let mut row = pb::Task {
        id: id.into(),
        status: task.status.into(),
        character: (&task.pair.character).into(),
        npc: (&task.pair.npc).into(),
        due_day: task.due_day,
        overdue: task.status == pb::TaskStatus::Underway && task.due_day <= today,
        retry_day: task.retry_day,
        next_ask_day: if waits { task.first_ask_day() } else { 0 },
        stages_passed: task.stages_passed,
        failed_before: task.failed_before,
        favors_owed: task.favors_owed.iter().take(MOST_FAVORS).cloned().collect(),
        favors_omitted: task.favors_owed.len().saturating_sub(MOST_FAVORS) as i32,
        description,
        risk,
        weeks,
        extra_time,
        stages,
        price,
        favor,
        loan_value,
        ..pb::Task::default()
    };
    if let Some(screen) = screen {
        add_secret_terms(&mut row, &screen.own);
    }
    row
}

fn add_secret_terms(row: &mut pb::Task, secrets: &Secrets) {
    let terms = secrets.terms(&row.id);
    row.cr = terms.cr;
    row.gm_modifier = terms.gm_modifier;
    row.skill_bonus = terms.skill_bonus;
    row.skill.clone_from(&terms.skill);
}

fn fill_gm_view(view: &mut pb::State, game: &Game) {
    let screen = &game.screen;
    for (row, npc) in view.npcs.iter_mut().zip(screen.npcs.values()) {
        let sheet = &npc.sheet;
        row.gear_value = tables::gear_value(sheet);
        row.enticement_price = tables::enticement_price(sheet);
        row.types = sheet.types.clone();
        row.minimum_risk = tables::minimum_risk(sheet);
    }
    for row in &mut view.tasks {
        add_secret_terms(row, &screen.own);
    }
    for (pair, days) in &screen.own.company {
        let minimum_risk = view.npc_row(&pair.npc).map_or(0, |npc| npc.minimum_risk);
        let recent = days.iter().filter(|company| company.is_recent(game.table.day));
        let interactions: i32 = recent.clone().map(|company| company.interactions).sum();
        let negotiations: i32 = recent.map(|company| company.negotiations).sum();
        if minimum_risk >= 2 && interactions + negotiations > 0 {
            let character = (&pair.character).into();
            let npc = (&pair.npc).into();
            view.attention.push(pb::Attention { character, npc, minimum_risk, interactions, negotiations });
        }
    }
}
