//! What `status` says under Contact Points.

use crate::{
    cli::out::{ALARM, BOLD, Lists},
    pb,
    rulesets::points::agenda as words,
    wording::{Agenda, phrases::fields},
};

pub fn npc_details(npc: &pb::Npc) -> Vec<String> {
    let generated = [&npc.species, &npc.service_branch].into_iter().filter(|text| !text.is_empty()).cloned();
    fields(&npc.points_sheet).into_iter().chain(generated).collect()
}

pub fn character_details(character: &pb::Character) -> Vec<String> {
    fields(&character.points_sheet)
}

pub fn show_matters(agenda: &Agenda, lists: Lists) -> anyhow::Result<()> {
    let state = agenda.state;
    lists.section(ALARM, "Waiting for the GM", state.characters.iter().filter_map(|row| words::call(agenda, row)))?;
    lists.section(BOLD, "Offers", state.connections.iter().filter_map(|row| words::offer(agenda, row)))?;
    let open = state.inquiries.iter().filter(|row| !row.delivered);
    lists.section(BOLD, "Open inquiries", open.map(|row| words::inquiry(agenda, row)))
}
