//! NPCs: adding, changing and removing them, and whether they are available.

use super::{
    Plan, Rules, Scene,
    lore::relinked,
    sheets::{Sheet, SheetIn, clear_list},
    spelling::same,
};
use crate::{
    error::{Error, Result},
    id::{self, NpcId},
    limits, pb, require,
    wording::phrases::{field_name, list},
};

fn checked_persona(persona: &Option<pb::Persona>) -> Result<Option<pb::Persona>> {
    persona.as_ref().map_or(Ok(()), Sheet::validate).map(|()| persona.clone())
}

fn checked_table_id(id: &str) -> Result<String> {
    if id.is_empty() { Ok(String::new()) } else { id::check("tableId", id).map(|()| id.to_owned()) }
}

pub fn check_free<R: Rules>(scene: Scene<R>, id: &NpcId) -> Result {
    require!(!scene.screen.is_id_taken(id), IdTaken, "the NPC id \"{id}\" is taken; pick another");
    Ok(())
}

pub fn add<R: Rules>(scene: Scene<R>, command: &pb::AddNpc) -> Result<Plan<R>> {
    let id = NpcId::parse(&command.npc)?;
    let added = pb::NpcAdded {
        npc: (&id).into(),
        name: limits::required_name("name", &command.name)?,
        notes: limits::text("notes", &command.notes)?,
        persona: checked_persona(&command.persona)?,
        table_id: checked_table_id(&command.table_id)?,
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
        persona: checked_persona(&command.persona)?,
        table_id: checked_table_id(&command.table_id)?,
        clear: clear_list(&command.clear, || {
            [vec!["notes".into()], R::NpcSheet::paths(), pb::Persona::paths()].concat()
        })?,
        ..Default::default()
    };
    let sheet = R::NpcSheet::sent_in(command)?;
    let old = scene.npc(&id)?;
    let mut updated = SheetIn::put(sheet.map(|sent| R::completed(sent, &old.sheet)), updated);
    let mut warnings = sheet.map(R::npc_slips).unwrap_or_default();
    let is_unmet = !scene.table.met.contains_key(&id);
    // Not a refusal, or a replay in which they are met sooner would drop the whole update.
    if !is_unmet && !std::mem::take(&mut updated.table_id).is_empty() {
        warnings.push(format!("The table knows {} by their id already, so it stays.", old.name));
    }
    let is_new_name = command.name != old.name && !command.name.is_empty();
    let renamed = (is_new_name && !is_unmet).then(|| pb::NpcRenamed { npc: (&id).into(), name: command.name.clone() });
    let plan = Plan::new(move |play| {
        play.confide(updated);
        if let Some(renamed) = renamed {
            play.publish(renamed);
        }
        play.describe(&id);
        R::npc_updated(play, &id);
    });
    Ok(plan.warning_of(warnings))
}

/// Only an NPC whom nobody has met can go, since nothing that the table saw is about them (R37).
pub fn remove<R: Rules>(scene: Scene<R>, command: &pb::RemoveNpc) -> Result<Plan<R>> {
    let id = NpcId::parse(&command.npc)?;
    let name = scene.npc(&id)?.name.clone();
    require!(
        !scene.table.met.contains_key(&id),
        NpcHasHistory,
        "the table has met {name}; undo or void what brought them in first, or mark them unavailable"
    );
    let removed = pb::NpcRemoved { npc: (&id).into(), name, merged_into: command.merge_into.clone() };
    if command.merge_into.is_empty() {
        return Ok(Plan::new(|play| play.confide(removed)));
    }
    id::check("mergeInto", &command.merge_into)?;
    require!(command.merge_into != command.npc, InvalidField, "an NPC can't be merged into themselves; pick the other");
    let (updated, warnings) = merged(scene, &id, &command.merge_into)?;
    let into = NpcId::from(&*command.merge_into);
    let is_new = |link: &pb::NpcLink| {
        link.npc != link.other
            && !scene.screen.lore.links.contains_key(&(link.npc.as_str().into(), link.other.as_str().into()))
    };
    let links: Vec<_> = scene.screen.lore.links_of(&id).map(|link| relinked(link, &id, &into)).filter(is_new).collect();
    let plan = Plan::new(move |play| {
        play.confide(removed);
        play.confide(updated);
        play.describe(&into);
        links.into_iter().for_each(|link| play.link(link));
        R::npc_updated(play, &into);
    });
    Ok(plan.warning_of(warnings))
}

/// The update that gives an NPC what only their duplicate has, and a warning of what both have otherwise.
fn merged<R: Rules>(scene: Scene<R>, duplicate: &str, into: &str) -> Result<(pb::NpcUpdated, Vec<String>)> {
    let (duplicate, kept) = (scene.npc(duplicate)?, scene.npc(into)?);
    let both = |own: &[String], more: &[String]| {
        own.iter().chain(more.iter().filter(|tag| !own.iter().any(|known| same(known, tag)))).cloned().collect()
    };
    let mut persona = duplicate.persona.clone();
    persona.merge(&kept.persona);
    persona.tags = both(&kept.persona.tags, &duplicate.persona.tags);
    persona.secret_tags = both(&kept.persona.secret_tags, &duplicate.persona.secret_tags);
    persona.validate().map_err(Error::as_things_stand)?;
    let mut sheet = duplicate.sheet.clone();
    sheet.merge(&kept.sheet);
    let notes = if kept.notes.contains(&duplicate.notes) {
        String::new()
    } else {
        format!("{}\n{}", kept.notes, duplicate.notes)
    };
    let notes = limits::text("the two NPCs' notes", notes.trim()).map_err(Error::as_things_stand)?;

    let lost = duplicate
        .sheet
        .marks()
        .into_iter()
        .filter(|mark| !sheet.marks().contains(mark))
        .map(|(field, _)| field_name(field));
    let is_other_description =
        !duplicate.persona.description.is_empty() && duplicate.persona.description != persona.description;
    let lost: Vec<String> = lost.chain(is_other_description.then(|| "description".to_owned())).collect();
    let warning = (!lost.is_empty())
        .then(|| format!("{} keeps their own {}, which the duplicate had otherwise.", kept.name, list(&lost)));
    let persona = Some(persona).filter(|persona| *persona != kept.persona);
    let updated = pb::NpcUpdated { npc: into.into(), notes, persona, ..Default::default() };
    Ok((SheetIn::put(Some(sheet).filter(|sheet| *sheet != kept.sheet), updated), Vec::from_iter(warning)))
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
