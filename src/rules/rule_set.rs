//! The seam between the shared commands and the two rule sets. Only this file names both.

use super::{Game, Plan, Play, Scene, points, sheets::Sheet, trust};
use crate::{
    error::Result,
    id::{CharacterId, NpcId, TaskId},
    pb::{self, RuleSet, StopCause, command::Kind},
    refusal,
};

pub fn check(scene: Scene, command: &Kind) -> Result<Plan> {
    let (rule_set, checked) = match trust::check(scene, command) {
        Some(checked) => (RuleSet::Trust, Some(checked)),
        None => (RuleSet::ContactPoints, points::check(scene, command)),
    };
    let checked = checked.ok_or_else(|| refusal!(InvalidField, "{} is not a game command", command.name()))?;
    scene.plays(rule_set, command.name())?;
    checked
}

pub fn odds(scene: Scene, command: &Kind) -> Result<pb::GetOddsResponse> {
    let odds = match scene.table.rule_set {
        RuleSet::Trust => trust::odds(scene, command),
        _ => points::odds(scene, command),
    };
    odds.unwrap_or_else(|| {
        super::check(scene, command)?;
        Err(refusal!(InvalidField, "{} rolls no check, so it has no odds", command.name()))
    })
}

/// The sides of the named roll if the command can make it, and the names that it can roll.
pub fn dice(game: &Game, command: &Kind, name: &str) -> (Option<i32>, Vec<String>) {
    let rolls = [trust::dice(game, command, name), points::dice(command)].concat();
    let sides = rolls.iter().find(|(roll, _)| roll == name).map(|(_, sides)| *sides).filter(|sides| *sides > 0);
    (sides, rolls.into_iter().map(|(name, _)| name).collect())
}

/// Checks the sheets of a command, of which only the campaign's own may be touched.
pub fn check_sheets<T: Sheet, P: Sheet>(
    scene: Scene,
    trust: Option<&T>,
    points: Option<&P>,
    clear: &[String],
) -> Result {
    trust.map_or(Ok(()), T::validate)?;
    points.map_or(Ok(()), P::validate)?;
    if T::is_touched(trust, clear) {
        scene.plays(RuleSet::Trust, T::NAME)?;
    }
    if P::is_touched(points, clear) {
        scene.plays(RuleSet::ContactPoints, P::NAME)?;
    }
    Ok(())
}

pub fn character_slips(sheet: Option<&pb::CharacterPointsSheet>) -> Vec<String> {
    sheet.map(points::character_slips).unwrap_or_default()
}

pub fn npc_slips(trust: Option<&pb::NpcTrustSheet>, points: Option<&pb::NpcPointsSheet>) -> Vec<String> {
    trust.map(trust::npc_slips).or_else(|| points.map(points::npc_slips)).unwrap_or_default()
}

/// The most events that a change to a character, an NPC or the session can bring with it.
pub fn most_consequences(scene: Scene) -> usize {
    scene.table.trust.under_way() + scene.table.points.pending()
}

pub fn check_advance(scene: Scene, days: i32, skip_decay: bool) -> Result {
    trust::check_advance(scene, days, skip_decay)
}

/// Plays the days up to `last`, and leaves `play.today` on the day that it reached.
pub fn pass_days(play: &mut Play, last: i32, skip_decay: bool, stop_on_trouble: bool) -> StopCause {
    trust::pass_days(play, last, skip_decay, stop_on_trouble)
}

pub fn check_leaving(scene: Scene, character: &CharacterId) -> Result {
    trust::check_leaving(scene, character)
}

pub fn check_availability(scene: Scene, npc: &NpcId) -> Result {
    trust::check_availability(scene, npc)
}

pub fn character_added(play: &mut Play, character: &CharacterId) {
    if play.game().table.rule_set == RuleSet::ContactPoints {
        points::award_past_levels(play, character);
    }
}

pub fn character_leveled(play: &mut Play, character: &CharacterId) {
    if play.game().table.rule_set == RuleSet::ContactPoints {
        points::level_gained(play, character);
    }
}

pub fn character_left(play: &mut Play, character: &CharacterId) {
    trust::cancel_tasks(play, |pair| pair.character == *character);
    points::refund_declarations(play, |pair| pair.character == *character);
}

pub fn npc_sheet_changed(play: &mut Play, npc: &NpcId) {
    points::reprice_offers(play, npc);
}

pub fn npc_became_unavailable(play: &mut Play, npc: &NpcId) {
    trust::cancel_tasks(play, |pair| pair.npc == *npc);
    points::refund_declarations(play, |pair| pair.npc == *npc);
}

pub fn session_ending(play: &mut Play) {
    points::refund_declarations(play, |_| true);
    points::lapse_session_offers(play);
}

pub fn evolve_table(table: &mut super::Table, body: &pb::event::Body, was_inactive: bool) {
    match table.rule_set {
        RuleSet::Trust => trust::evolve(table, body, was_inactive),
        _ => points::evolve(table, body),
    }
}

/// The task that may leave the table's half with the next event.
pub fn next_to_retire(table: &super::Table) -> Option<TaskId> {
    table.trust.next_to_retire().cloned()
}

pub fn evolve_screen(game: &mut Game, body: &pb::event::Body, retiring: Option<TaskId>) {
    if let Some(retired) = retiring.filter(|id| game.table.trust.next_to_retire() != Some(id)) {
        game.screen.trust.terms.remove(&retired);
    }
    game.screen.trust.evolve(body, game.table.day);
}

pub fn fill_table_view(state: &mut pb::State, table: &super::Table) {
    match table.rule_set {
        RuleSet::Trust => trust::fill_table_view(state, table),
        _ => points::fill_table_view(state, table),
    }
}

pub fn fill_gm_view(state: &mut pb::State, game: &Game) {
    match game.table.rule_set {
        RuleSet::Trust => trust::fill_gm_view(state, game),
        _ => points::fill_gm_view(state, game),
    }
}
