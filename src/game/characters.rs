//! Player characters: joining, changing, gaining levels and leaving.

use super::{
    Plan, Rules, Scene,
    sheets::{Sheet, SheetIn, clear_list},
};
use crate::{error::Result, id::CharacterId, limits, pb, require};

pub fn add<R: Rules>(scene: Scene<R>, command: &pb::AddCharacter) -> Result<Plan<R>> {
    let id = CharacterId::parse(&command.character)?;
    let added = pb::CharacterAdded {
        character: (&id).into(),
        name: limits::required_name("name", &command.name)?,
        level: limits::optional("level", command.level, limits::LEVEL)?.unwrap_or(1),
        ..Default::default()
    };
    let sheet = R::CharacterSheet::sent_in(command)?;
    let added = SheetIn::put(sheet.cloned(), added);
    require!(!scene.table.characters.contains_key(&id), IdTaken, "the character id \"{id}\" is taken; pick another");
    let plan = Plan::new(move |play| {
        play.publish(added);
        R::character_added(play, &id);
    });
    Ok(plan.warning_of(sheet.map(R::character_slips).unwrap_or_default()))
}

/// A level set here is a correction, so nothing follows from it (R5).
pub fn update<R: Rules>(scene: Scene<R>, command: &pb::UpdateCharacter) -> Result<Plan<R>> {
    let updated = pb::CharacterUpdated {
        character: (&CharacterId::parse(&command.character)?).into(),
        name: limits::new_name("name", &command.name)?,
        level: limits::optional("level", command.level, limits::LEVEL)?,
        clear: clear_list(&command.clear, R::CharacterSheet::paths)?,
        ..Default::default()
    };
    let sheet = R::CharacterSheet::sent_in(command)?;
    scene.any_character(&command.character)?;
    let plan = Plan::publish(SheetIn::put(sheet.cloned(), updated));
    Ok(plan.warning_of(sheet.map(R::character_slips).unwrap_or_default()))
}

pub fn level_up<R: Rules>(scene: Scene<R>, command: &pb::LevelUp) -> Result<Plan<R>> {
    let id = CharacterId::parse(&command.character)?;
    let clear = clear_list(&command.clear, R::CharacterSheet::paths)?;
    let sheet = R::CharacterSheet::sent_in(command)?;
    let changes_sheet = sheet.is_some() || !clear.is_empty();
    let updated = pb::CharacterUpdated { character: (&id).into(), clear, ..Default::default() };
    let updated = SheetIn::put(sheet.cloned(), updated);
    let character = scene.character(&id)?;
    let level = character.level.saturating_add(1);
    require!(limits::LEVEL.contains(&level), HighestLevel, "{} is at the highest level", character.name);
    limits::events(R::most_events_of_level(&scene.table.own, &id) + 3, "Spread the encounters over more levels.")?;
    let plan = Plan::new(move |play| {
        if changes_sheet {
            play.publish(updated);
        }
        play.publish(pb::CharacterLeveled { character: (&id).into(), level });
        R::character_leveled(play, &id);
    });
    Ok(plan.warning_of(sheet.map(R::character_slips).unwrap_or_default()))
}

/// Sets a character's numbers outright, as for a campaign that is already under way (R3).
pub fn adjust<R: Rules>(scene: Scene<R>, command: &pb::AdjustCharacter) -> Result<Plan<R>> {
    let id = CharacterId::parse(&command.character)?;
    let values = R::adjustment(command)?;
    let reason = limits::text("reason", &command.reason)?;
    scene.character(&id)?;
    Ok(Plan::publish(pb::CharacterAdjusted { character: (&id).into(), reason, ..values }))
}

/// Takes a character out of play, for death or retirement, or brings them back (R6).
pub fn set_active<R: Rules>(scene: Scene<R>, command: &pb::SetCharacterActive) -> Result<Plan<R>> {
    let id = CharacterId::parse(&command.character)?;
    let active = command.active;
    scene.any_character(&id)?;
    if !active {
        R::check_leaving(scene, &id)?;
        limits::events(R::most_events_of_absence(&scene.table.own) + 1, "Cancel some tasks first.")?;
    }
    Ok(Plan::new(move |play| {
        play.publish(pb::CharacterActivitySet { character: (&id).into(), active });
        if !active {
            R::character_left(play, &id);
        }
    }))
}
