//! Resolving a name among those that the caller may know.

use crate::{
    access::View,
    error::Result,
    game::spec::Situation,
    id, limits,
    pb::{self, NameKind},
    refusal, require,
    wording::lookup::{Named, look_up},
};

pub fn resolve(view: &View, request: &pb::ResolveNameRequest) -> Result<pb::ResolveNameResponse> {
    let kind: NameKind = limits::choice("kind", request.kind)?;
    let typed = &limits::text("text", &request.text)?;
    let state = &view.state(view.commit_end(request.as_of_sequence)?)?;
    let characters = state.characters.iter().map(|row| Named::new(&row.id, &row.name));
    let npcs = state.npcs.iter().map(|row| Named { former_ids: &row.former_ids, ..Named::new(&row.id, &row.name) });
    Ok(match kind {
        NameKind::Character => look_up("character", typed, &Vec::from_iter(characters)),
        NameKind::Npc => look_up("NPC", typed, &Vec::from_iter(npcs)),
        NameKind::Task => task(view, state, typed),
        NameKind::Person | NameKind::Unspecified => {
            look_up("character or NPC", typed, &Vec::from_iter(npcs.chain(characters)))
        }
    })
}

fn task(view: &View, state: &pb::State, typed: &str) -> pb::ResolveNameResponse {
    let can_change = |task: &pb::Task| {
        let pair = Situation { state, character: &task.character, npc: &task.npc, is_gm: true };
        view.game().profile().commands.iter().any(|command| command.suits(pair, Some(task)))
    };
    let among = |closed_too: bool| {
        let tasks = state.tasks.iter().filter(|task| closed_too || can_change(task));
        look_up("task", typed, &Vec::from_iter(tasks.map(|task| Named::new(&task.id, &task.description))))
    };
    let id = typed.strip_prefix("id:").unwrap_or(typed);
    let is_an_id = state.tasks.iter().any(|task| task.id == id);
    let found =
        Some(among(false)).filter(|found| !found.id.is_empty() || typed.is_empty()).unwrap_or_else(|| among(true));
    // The state lists only the latest tasks, so an id that it lacks may still be one.
    let may_be_older = found.id.is_empty() && state.tasks.len() >= limits::RECENT_ROWS && id::is_valid(id);
    if is_an_id || may_be_older {
        pb::ResolveNameResponse { id: id.into(), problem: String::new(), ..found }
    } else {
        found
    }
}

/// The id of the one campaign that a text means. Only the admin hears of a deleted one that would not be taken for theirs.
pub fn campaign(typed: &str, campaigns: &[pb::Campaign], deleted_ids: &[String], is_admin: bool) -> Result<String> {
    let typed = limits::name("named", typed)?;
    let found =
        look_up("campaign", &typed, &Vec::from_iter(campaigns.iter().map(|row| Named::new(&row.id, &row.name))));
    let as_id = id::candidates(typed.strip_prefix("id:").unwrap_or(&typed), "").next().unwrap_or_default();
    let was_deleted = deleted_ids.iter().find(|id| **id == typed || **id == as_id);
    if let Some(id) = was_deleted.filter(|_| is_admin || !found.id.is_empty()) {
        let is_meant = |row: &&pb::Campaign| row.id == *id || (row.name == typed && typed != *id);
        let meant = campaigns.iter().filter(is_meant).max_by_key(|row| row.id == *id).map(|row| row.id.clone());
        return meant.ok_or_else(|| {
            refusal!(CampaignDeleted, "the campaign {id:?} was deleted; list the campaigns to pick another")
        });
    }
    require!(!found.id.is_empty(), UnknownCampaign, "{}", found.problem);
    Ok(found.id)
}
