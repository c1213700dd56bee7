//! Player characters: joining, changing, gaining levels and leaving.

use super::{
    Plan, Scene, rule_set,
    sheets::{Sheet, clear_list},
};
use crate::{
    error::Result,
    id::CharacterId,
    limits,
    pb::{self, RuleSet},
    require,
};

fn paths() -> Vec<String> {
    [pb::CharacterTrustSheet::paths(), pb::CharacterPointsSheet::paths()].concat()
}

pub fn add(scene: Scene, command: &pb::AddCharacter) -> Result<Plan> {
    let id = CharacterId::parse(&command.character)?;
    let added = pb::CharacterAdded {
        character: (&id).into(),
        name: limits::required_name("name", &command.name)?,
        level: limits::optional("level", command.level, limits::LEVEL)?.unwrap_or(1),
        trust_sheet: command.trust_sheet,
        points_sheet: command.points_sheet.clone(),
    };
    rule_set::check_sheets(scene, added.trust_sheet.as_ref(), added.points_sheet.as_ref(), &[])?;
    require!(!scene.table.characters.contains_key(&id), IdTaken, "the character id \"{id}\" is taken; pick another");
    let plan = Plan::new(move |play| {
        play.publish(added);
        rule_set::character_added(play, &id);
    });
    Ok(plan.warning_of(rule_set::character_slips(command.points_sheet.as_ref())))
}

fn changes(scene: Scene, command: &pb::UpdateCharacter) -> Result<pb::CharacterUpdated> {
    let updated = pb::CharacterUpdated {
        character: (&CharacterId::parse(&command.character)?).into(),
        name: limits::new_name("name", &command.name)?,
        level: limits::optional("level", command.level, limits::LEVEL)?,
        trust_sheet: command.trust_sheet,
        points_sheet: command.points_sheet.clone(),
        clear: clear_list(&command.clear, paths)?,
    };
    rule_set::check_sheets(scene, updated.trust_sheet.as_ref(), updated.points_sheet.as_ref(), &updated.clear)?;
    Ok(updated)
}

/// A level set here is a correction, so nothing follows from it (R5).
pub fn update(scene: Scene, command: &pb::UpdateCharacter) -> Result<Plan> {
    let updated = changes(scene, command)?;
    scene.any_character(&command.character)?;
    Ok(Plan::publish(updated).warning_of(rule_set::character_slips(command.points_sheet.as_ref())))
}

pub fn level_up(scene: Scene, command: &pb::LevelUp) -> Result<Plan> {
    let pb::LevelUp { character, trust_sheet, points_sheet, clear } = command.clone();
    let id = CharacterId::parse(&character)?;
    let updated =
        changes(scene, &pb::UpdateCharacter { character, trust_sheet, points_sheet, clear, ..Default::default() })?;
    let character = scene.character(&id)?;
    let level = character.level.saturating_add(1);
    require!(limits::LEVEL.contains(&level), HighestLevel, "{} is at the highest level", character.name);
    limits::events(scene.table.points.changed_by_level(&id) + 3, "Spread the encounters over more levels.")?;
    let plan = Plan::new(move |play| {
        if updated.trust_sheet.is_some() || updated.points_sheet.is_some() || !updated.clear.is_empty() {
            play.publish(updated);
        }
        play.publish(pb::CharacterLeveled { character: (&id).into(), level });
        rule_set::character_leveled(play, &id);
    });
    Ok(plan.warning_of(rule_set::character_slips(command.points_sheet.as_ref())))
}

/// R3.
pub fn adjust(scene: Scene, command: &pb::AdjustCharacter) -> Result<Plan> {
    let adjusted = pb::CharacterAdjusted {
        character: (&CharacterId::parse(&command.character)?).into(),
        trust_dc_penalty: limits::optional("trustDcPenalty", command.trust_dc_penalty, limits::PENALTY)?,
        future_trust_penalty: limits::optional("futureTrustPenalty", command.future_trust_penalty, limits::PENALTY)?,
        contact_points: limits::optional("contactPoints", command.contact_points, limits::POINTS)?,
        reason: limits::text("reason", &command.reason)?,
    };
    if adjusted.trust_dc_penalty.or(adjusted.future_trust_penalty).is_some() {
        scene.plays(RuleSet::Trust, "a Trust penalty")?;
    }
    if adjusted.contact_points.is_some() {
        scene.plays(RuleSet::ContactPoints, "contactPoints")?;
    }
    scene.character(&command.character)?;
    Ok(Plan::publish(adjusted))
}

/// R6.
pub fn set_active(scene: Scene, command: &pb::SetCharacterActive) -> Result<Plan> {
    let (id, active) = (CharacterId::parse(&command.character)?, command.active);
    scene.any_character(&id)?;
    if !active {
        rule_set::check_leaving(scene, &id)?;
        limits::events(rule_set::most_consequences(scene) + 1, "Cancel some tasks first.")?;
    }
    Ok(Plan::new(move |play| {
        play.publish(pb::CharacterActivitySet { character: (&id).into(), active });
        if !active {
            rule_set::character_left(play, &id);
        }
    }))
}
