//! What `status` says under Trust and Risk.

use crate::{
    cli::out::{ALARM, BOLD, Lists},
    pb,
    rulesets::trust::agenda as words,
    wording::{
        Agenda,
        phrases::{fields, gold},
    },
};

pub fn npc_details(npc: &pb::Npc) -> Vec<String> {
    // Only the GM's state has the sheet, and what is worked out from it.
    let Some(sheet) = &npc.trust_sheet else { return Vec::new() };
    let gear = gold(npc.gear_value);
    let enticement = gold(npc.enticement_price);
    let worked_out = format!("gear worth {gear}, Minimum Risk {}, enticement {enticement}", npc.minimum_risk);
    [fields(sheet), vec![worked_out]].concat()
}

pub fn character_details(character: &pb::Character) -> Vec<String> {
    vec![format!("wealth {}", gold(character.wealth))]
}

pub fn show_matters(agenda: &Agenda, lists: Lists) -> anyhow::Result<()> {
    let state = agenda.state;
    let task = |task: &pb::Task| format!("{} [{}]: {}", task.description, task.id, words::task_terms(agenda, task));
    let favors = |task: &pb::Task| Some(format!("{} [{}]", words::favors(agenda, task)?, task.id));
    lists.section(ALARM, "Trouble", state.relationships.iter().filter_map(|row| words::trouble(agenda, row)))?;
    lists.section(BOLD, "Tasks due", words::tasks_due(state).into_iter().map(task))?;
    lists.section(BOLD, "Open to negotiate", words::tasks_open(state).into_iter().map(task))?;
    lists.section(BOLD, "Favors owed", state.tasks.iter().filter_map(favors))?;
    let company = state.attention.iter().map(|row| words::attention(agenda, row));
    lists.section(BOLD, "Risky company in the last 30 days", company)
}
