//! Trust and Risk in the API's state.

use super::{
    Secrets,
    cultivation::Attempt,
    state::{ASKABLE, Relationship, Task},
    tables,
};
use crate::{
    id::Pair,
    limits::RECENT_ROWS,
    pb::{self, RelationshipStatus as Status},
    rules::{Game, Table},
};

/// How long company with a risky contact is remembered (T28).
pub const ATTENTION_DAYS: i32 = 30;

pub fn fill_table_view(view: &mut pb::State, table: &Table) {
    let state = &table.trust;
    for (row, character) in view.characters.iter_mut().zip(table.characters.values()) {
        let penalties = state.penalties(&row.id);
        (row.trust_dc_penalty, row.future_trust_penalty) = (penalties.trust_dc, penalties.future_trust);
        (row.trust_sheet, row.wealth) = (Some(character.trust_sheet), tables::wealth(character));
    }
    view.relationships = state.relationships.iter().map(|(pair, row)| relationship_row(table, pair, row)).collect();

    let is_idle = |task: &Task| ASKABLE.contains(&task.status) && task.favors_owed.is_empty();
    let mut tasks: Vec<_> = state.tasks.iter().collect();
    tasks.sort_unstable_by_key(|(_, task)| task.turn);
    let mut too_many = tasks.iter().filter(|(_, task)| is_idle(task)).count().saturating_sub(RECENT_ROWS);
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
    let penalties = table.trust.penalties(&pair.character);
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
        next_check_dc: attempt.map_or(0, |attempt| attempt.dc.total()),
        restorable: relationship.refund.is_some(),
    }
}

/// A task as the API gives it, with its secret terms for the GM.
pub fn task_row(id: &str, task: &Task, today: i32, secrets: Option<&Secrets>) -> pb::Task {
    let pb::TaskTerms { description, risk, weeks, extra_time, stages, price, favor, loan_value } = task.terms.clone();
    let waits = ASKABLE.contains(&task.status) && task.first_ask_day() > today;
    let mut row = pb::Task {
        id: id.into(),
        status: task.status.into(),
        character: (&task.pair.character).into(),
        npc: (&task.pair.npc).into(),
        due_day: task.due_day,
        retry_day: task.retry_day,
        next_ask_day: if waits { task.first_ask_day() } else { 0 },
        stages_passed: task.stages_passed,
        failed_before: task.failed_before,
        favors_owed: task.favors_owed.clone(),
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
    if let Some(secrets) = secrets {
        add_secret_terms(&mut row, secrets);
    }
    row
}

fn add_secret_terms(row: &mut pb::Task, secrets: &Secrets) {
    let terms = secrets.terms(&row.id);
    (row.cr, row.gm_modifier, row.skill_bonus) = (terms.cr, terms.gm_modifier, terms.skill_bonus);
    row.skill.clone_from(&terms.skill);
}

pub fn fill_gm_view(view: &mut pb::State, game: &Game) {
    let screen = &game.screen;
    for (row, npc) in view.npcs.iter_mut().zip(screen.npcs.values()) {
        let sheet = &npc.trust_sheet;
        (row.gear_value, row.enticement_price) = (tables::gear_value(sheet), tables::enticement_price(sheet));
        (row.types, row.minimum_risk) = (sheet.types.clone(), tables::minimum_risk(sheet));
        row.trust_sheet = Some(sheet.clone());
    }
    for row in &mut view.tasks {
        add_secret_terms(row, &screen.trust);
    }
    for (pair, days) in &screen.trust.company {
        let minimum_risk = screen.npcs.get(&pair.npc).map_or(0, |npc| tables::minimum_risk(&npc.trust_sheet));
        let recent = days.iter().filter(|company| company.day > game.table.day - ATTENTION_DAYS);
        let (interactions, negotiations) =
            recent.fold((0, 0), |(i, n), company| (i + company.interactions, n + company.negotiations));
        if minimum_risk >= 2 && interactions + negotiations > 0 {
            let (character, npc) = ((&pair.character).into(), (&pair.npc).into());
            view.attention.push(pb::Attention { character, npc, minimum_risk, interactions, negotiations });
        }
    }
}
