//! NPCs: adding and changing them, and whether they are available.

use super::{
    Plan, Rules, Scene,
    sheets::{Sheet, SheetIn, clear_list},
};
use crate::{error::Result, id::NpcId, limits, pb, require};

pub fn check_free<R: Rules>(scene: Scene<R>, id: &NpcId) -> Result {
    require!(!scene.screen.npcs.contains_key(id), IdTaken, "the NPC id \"{id}\" is taken; pick another");
    Ok(())
}

pub fn add<R: Rules>(scene: Scene<R>, command: &pb::AddNpc) -> Result<Plan<R>> {
    let id = NpcId::parse(&command.npc)?;
    let added = pb::NpcAdded {
        npc: (&id).into(),
        name: limits::required_name("name", &command.name)?,
        notes: limits::text("notes", &command.notes)?,
        ..Default::default()
    };
    let sheet = R::NpcSheet::sent_in(command)?;
    let added = SheetIn::put(sheet.map(|sent| R::completed(sent, &Default::default())), added);
    check_free(scene, &id)?;
    Ok(Plan::new(|play| play.confide(added)).warning_of(sheet.map(R::npc_slips).unwrap_or_default()))
}

pub fn update<R: Rules>(scene: Scene<R>, command: &pb::UpdateNpc) -> Result<Plan<R>> {
    let id = NpcId::parse(&command.npc)?;
    let updated = pb::NpcUpdated {
        npc: (&id).into(),
        name: limits::new_name("name", &command.name)?,
        notes: limits::text("notes", &command.notes)?,
        clear: clear_list(&command.clear, || [vec!["notes".into()], R::NpcSheet::paths()].concat())?,
        ..Default::default()
    };
    let sheet = R::NpcSheet::sent_in(command)?;
    let old = scene.npc(&id)?;
    let updated = SheetIn::put(sheet.map(|sent| R::completed(sent, &old.sheet)), updated);
    let is_new_name = command.name != old.name && !command.name.is_empty();
    let renamed = (is_new_name && scene.table.met.contains_key(&id))
        .then(|| pb::NpcRenamed { npc: (&id).into(), name: command.name.clone() });
    let plan = Plan::new(move |play| {
        play.confide(updated);
        if let Some(renamed) = renamed {
            play.publish(renamed);
        }
        R::npc_updated(play, &id);
    });
    Ok(plan.warning_of(sheet.map(R::npc_slips).unwrap_or_default()))
}

/// An NPC who becomes unavailable drops whatever they were doing for anyone (T23, P15).
pub fn set_availability<R: Rules>(scene: Scene<R>, command: &pb::SetNpcAvailability) -> Result<Plan<R>> {
    let id = NpcId::parse(&command.npc)?;
    let available = command.available;
    scene.npc(&id)?;
    R::check_availability(scene, &id)?;
    limits::events(R::most_events_of_absence(&scene.table.own) + 1, "Cancel some tasks first.")?;
    Ok(Plan::new(move |play| {
        play.set_available(&id, available);
        if !available {
            R::npc_became_unavailable(play, &id);
        }
    }))
}
