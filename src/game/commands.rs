//! The table of the commands that every rule set has, and the way from any command to its rule.

use super::{
    Game, Plan, Rules, Scene, campaign, characters, npcs,
    sheets::{Sheet, SheetIn},
    spec::{CommandSpec, command},
};
use crate::{
    error::Result,
    id, limits,
    pb::{self, SharedCommand, Subjects, TableDice, command::Kind},
    refusal, require,
};

/// The game commands that no rule set owns.
pub const SHARED_COMMANDS: &[CommandSpec] = &[
    command("Add a character").named(pb::AddCharacter::JSON_NAME).adds("character"),
    command("Edit the character").named(pb::UpdateCharacter::JSON_NAME),
    command("Level up").named(pb::LevelUp::JSON_NAME),
    command("Adjust character").named(pb::AdjustCharacter::JSON_NAME),
    command("Take out of play, or bring back").named(pb::SetCharacterActive::JSON_NAME),
    command("Add an NPC").named(pb::AddNpc::JSON_NAME).adds("npc"),
    command("Edit the NPC").named(pb::UpdateNpc::JSON_NAME),
    command("Set availability").named(pb::SetNpcAvailability::JSON_NAME),
    command("Advance time").named(pb::AdvanceTime::JSON_NAME),
    command("Start session").named(pb::StartSession::JSON_NAME),
    command("End session").named(pb::EndSession::JSON_NAME),
    command("Set house rules").named(pb::SetHouseRules::JSON_NAME),
    command("Set calendar").named(pb::SetCalendar::JSON_NAME),
];

/// Decides whether a game command is allowed, and if so what it will do.
pub fn check<R: Rules>(scene: Scene<R>, command: &Kind) -> Result<Plan<R>> {
    if let Ok(own) = R::Command::try_from(command) {
        return R::check(scene, own);
    }
    let shared = SharedCommand::try_from(command);
    match shared.map_err(|()| refusal!(InvalidField, "{} is not a game command", command.name()))? {
        SharedCommand::AddCharacter(c) => characters::add(scene, c),
        SharedCommand::UpdateCharacter(c) => characters::update(scene, c),
        SharedCommand::LevelUp(c) => characters::level_up(scene, c),
        SharedCommand::AdjustCharacter(c) => characters::adjust(scene, c),
        SharedCommand::SetCharacterActive(c) => characters::set_active(scene, c),
        SharedCommand::AddNpc(c) => npcs::add(scene, c),
        SharedCommand::UpdateNpc(c) => npcs::update(scene, c),
        SharedCommand::SetNpcAvailability(c) => npcs::set_availability(scene, c),
        SharedCommand::AdvanceTime(c) => campaign::advance(scene, c),
        SharedCommand::StartSession(_) => campaign::start_session(scene),
        SharedCommand::EndSession(_) => campaign::end_session(scene),
        SharedCommand::SetHouseRules(c) => campaign::set_house_rules(c),
        SharedCommand::SetCalendar(c) => campaign::set_calendar(c),
    }
}

/// What in a command belongs to this rule set, if anything does, so that a campaign of another can refuse it by name.
pub fn claim<R: Rules>(command: &Kind) -> Result<Option<&'static str>> {
    fn sheet<S: Sheet + SheetIn<M>, M>(command: &M, clear: &[String]) -> Result<Option<&'static str>> {
        let sent = S::sent_in(command)?;
        Ok((sent.is_some() || S::is_cleared(clear)).then_some(S::NAME))
    }
    let Ok(shared) = SharedCommand::try_from(command) else {
        return Ok(R::Command::try_from(command).is_ok().then(|| command.name()));
    };
    match shared {
        SharedCommand::AddCharacter(c) => sheet::<R::CharacterSheet, _>(c, &[]),
        SharedCommand::UpdateCharacter(c) => sheet::<R::CharacterSheet, _>(c, &c.clear),
        SharedCommand::LevelUp(c) => sheet::<R::CharacterSheet, _>(c, &c.clear),
        SharedCommand::AddNpc(c) => sheet::<R::NpcSheet, _>(c, &[]),
        SharedCommand::UpdateNpc(c) => sheet::<R::NpcSheet, _>(c, &c.clear),
        SharedCommand::AdjustCharacter(c) => Ok((R::adjustment(c)? != Default::default()).then_some(R::ADJUSTED)),
        SharedCommand::SetCharacterActive(_)
        | SharedCommand::SetNpcAvailability(_)
        | SharedCommand::AdvanceTime(_)
        | SharedCommand::StartSession(_)
        | SharedCommand::EndSession(_)
        | SharedCommand::SetHouseRules(_)
        | SharedCommand::SetCalendar(_) => Ok(None),
    }
}

/// Gives an id that was left out the inherited one, or else a free one made from the name.
pub fn fill_id(id: &mut String, inherited: &str, name: &str, fallback: &str, is_taken: impl Fn(&str) -> bool) {
    if id.is_empty() {
        inherited.clone_into(id);
    }
    id::fill(id, name, fallback, is_taken);
}

/// Fills in the id that an adding command left out. A replacement inherits the id of the command that it replaces.
pub fn make_ids<R: Rules>(game: &Game<R>, command: &mut Kind, replaces: Option<&Kind>) {
    let inherited: Subjects =
        replaces.filter(|old| old.name() == command.name()).map(Kind::subjects).unwrap_or_default();
    if let Kind::AddCharacter(c) = command {
        fill_id(&mut c.character, inherited.character, &c.name, "character", |id| {
            game.table.characters.contains_key(id)
        });
    } else if let Kind::AddNpc(c) = command {
        fill_id(&mut c.npc, inherited.npc, &c.name, "npc", |id| game.screen.npcs.contains_key(id));
    } else {
        R::make_id(game, command, inherited);
    }
}

/// Refuses a roll name that the command can't roll, or a face that the die lacks.
pub fn check_dice<R: Rules>(game: &Game<R>, spec: &CommandSpec, command: &Kind, dice: &[TableDice]) -> Result {
    let is_advance = matches!(command, Kind::AdvanceTime(_));
    let rolls = spec.roll_names(command.subjects());
    for given in dice {
        let name = limits::name("a roll name", &given.roll)?;
        let listed = || rolls.iter().find(|(roll, _)| *roll == name).map(|(_, die)| die.sides);
        let sides = if is_advance { R::advance_die(game, &name) } else { listed() };
        let sides = sides.ok_or_else(|| {
            let own: Vec<&str> = rolls.iter().map(|(roll, _)| roll.as_str()).collect();
            let possible = if is_advance { R::PROFILE.advance_rolls } else { &own };
            let possible = if possible.is_empty() { "nothing".to_owned() } else { possible.join(", ") };
            refusal!(InvalidDice, "{} has no roll named {name:?}; it rolls {possible}", command.name())
        })?;
        for face in &given.faces {
            require!((1..=sides).contains(face), InvalidDice, "{name} is a d{sides}, which has no face {face}");
        }
    }
    Ok(())
}
