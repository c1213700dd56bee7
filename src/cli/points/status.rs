//! What `status` says under Contact Points.

use crate::{
    cli::out::{ALARM, BOLD, Lists},
    pb,
    rulesets::points::agenda as words,
    wording::{Agenda, phrases::fields},
};

pub fn npc_details(npc: &pb::Npc) -> Vec<String> {
    // The row has these two, whether they were rolled or set.
    let origin = [&npc.species, &npc.service_branch].into_iter().filter(|text| !text.is_empty()).cloned();
    let without_origin = |sheet| pb::NpcPointsSheet { species: String::new(), service_branch: String::new(), ..sheet };
    fields(&npc.points_sheet.clone().map(without_origin)).into_iter().chain(origin).collect()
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
