//! NPCs: adding and changing them, and whether they are available.

use super::{
    Plan, Scene, rule_set,
    sheets::{Sheet, clear_list},
};
use crate::{error::Result, id::NpcId, limits, pb, require};

pub fn check_free(scene: Scene, id: &NpcId) -> Result {
    require!(!scene.screen.npcs.contains_key(id), IdTaken, "the NPC id \"{id}\" is taken; pick another");
    Ok(())
}

pub fn add(scene: Scene, command: &pb::AddNpc) -> Result<Plan> {
    let id = NpcId::parse(&command.npc)?;
    let (trust, points) = (command.trust_sheet.as_ref(), command.points_sheet.as_ref());
    let added = pb::NpcAdded {
        npc: (&id).into(),
        name: limits::required_name("name", &command.name)?,
        notes: limits::text("notes", &command.notes)?,
        trust_sheet: trust.cloned(),
        points_sheet: points.cloned(),
    };
    rule_set::check_sheets(scene, trust, points, &[])?;
    check_free(scene, &id)?;
    Ok(Plan::new(|play| play.confide(added)).warning_of(rule_set::npc_slips(trust, points)))
}

pub fn update(scene: Scene, command: &pb::UpdateNpc) -> Result<Plan> {
    let id = NpcId::parse(&command.npc)?;
    let (trust, points) = (command.trust_sheet.as_ref(), command.points_sheet.as_ref());
    let paths = || [vec!["notes".into()], pb::NpcTrustSheet::paths(), pb::NpcPointsSheet::paths()].concat();
    let updated = pb::NpcUpdated {
        npc: (&id).into(),
        name: limits::new_name("name", &command.name)?,
        notes: limits::text("notes", &command.notes)?,
        trust_sheet: trust.cloned(),
        points_sheet: points.cloned(),
        clear: clear_list(&command.clear, paths)?,
    };
    rule_set::check_sheets(scene, trust, points, &updated.clear)?;
    let is_new_name = command.name != scene.npc(&id)?.name && !command.name.is_empty();
    let renamed = (is_new_name && scene.table.met.contains_key(&id))
        .then(|| pb::NpcRenamed { npc: (&id).into(), name: command.name.clone() });
    let plan = Plan::new(move |play| {
        play.confide(updated);
        if let Some(renamed) = renamed {
            play.publish(renamed);
        }
        rule_set::npc_sheet_changed(play, &id);
    });
    Ok(plan.warning_of(rule_set::npc_slips(trust, points)))
}

/// T23 and P15.
pub fn set_availability(scene: Scene, command: &pb::SetNpcAvailability) -> Result<Plan> {
    let (id, available) = (NpcId::parse(&command.npc)?, command.available);
    scene.npc(&id)?;
    rule_set::check_availability(scene, &id)?;
    limits::events(rule_set::most_consequences(scene) + 1, "Cancel some tasks first.")?;
    Ok(Plan::new(move |play| {
        play.set_available(&id, available);
        if !available {
            rule_set::npc_became_unavailable(play, &id);
        }
    }))
}
