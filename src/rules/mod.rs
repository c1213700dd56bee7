//! The game: [`check`] may refuse and has no dice, [`Plan::run`] has dice and cannot refuse, and only
//! [`Game::evolve`] changes state.
//!
//! Nothing here reads a clock, a disk or a network, and the only randomness is the dice handed in.

mod campaign;
mod characters;
mod evolve;
mod game;
mod npcs;
mod play;
pub mod points;
mod rule_set;
mod sheets;
mod sum;
pub mod trust;
mod view;
pub mod words;

pub use campaign::creation;
pub use game::{Character, Game, HouseRules, Npc, Scene, Screen, Sender, Table};
pub use play::{Outcome, Plan, Play};
pub use view::{gm_view, table_view};
pub use words::{key, same};

use crate::{
    error::Result,
    id,
    pb::{self, TableDice, command::Kind},
    refusal, require,
};

/// Stored with every commit. Raise it when a command could come out differently with the same dice.
pub const VERSION: u32 = 1;

/// Builds an event that is about a pair, and perhaps a task: `about!(TaskCancelled, pair, task: id)`.
macro_rules! about {
    ($event:ident, $pair:expr $(, $field:ident $(: $value:expr)?)* $(,)?) => {
        $crate::pb::$event {
            character: String::from(&$pair.character),
            npc: String::from(&$pair.npc),
            $($field $(: $value)?),*
        }
    };
}
pub(crate) use about;

/// Whether the command is played in the game, and so can be amended, or is about the record itself.
pub fn is_game_command(command: &Kind) -> bool {
    !matches!(command, Kind::OpenDispute(_) | Kind::ResolveDispute(_) | Kind::AmendHistory(_) | Kind::UnsealEvent(_))
}

/// Decides whether a game command is allowed, and if so what it will do.
pub fn check(scene: Scene, command: &Kind) -> Result<Plan> {
    match command {
        Kind::AddCharacter(c) => characters::add(scene, c),
        Kind::UpdateCharacter(c) => characters::update(scene, c),
        Kind::LevelUp(c) => characters::level_up(scene, c),
        Kind::AdjustCharacter(c) => characters::adjust(scene, c),
        Kind::SetCharacterActive(c) => characters::set_active(scene, c),
        Kind::AddNpc(c) => npcs::add(scene, c),
        Kind::UpdateNpc(c) => npcs::update(scene, c),
        Kind::SetNpcAvailability(c) => npcs::set_availability(scene, c),
        Kind::AdvanceTime(c) => campaign::advance(scene, c),
        Kind::StartSession(_) => campaign::start_session(scene),
        Kind::EndSession(_) => campaign::end_session(scene),
        Kind::SetHouseRules(c) => campaign::set_house_rules(c),
        Kind::SetCalendar(c) => campaign::set_calendar(c),
        _ => rule_set::check(scene, command),
    }
}

/// The exact chances of a command that rolls a check. `proposal` is a task to try before it is proposed.
pub fn odds(game: &Game, mut command: Kind, proposal: Option<pb::ProposeTask>) -> Result<pb::GetOddsResponse> {
    let mut game = game.clone();
    if let (Some(proposal), Kind::Negotiate(negotiate)) = (proposal, &mut command) {
        let mut proposal = Kind::from(proposal);
        make_ids(&game, &mut proposal, None);
        negotiate.task = proposal.subjects().task.to_owned();
        check(game.scene(Sender::Gm), &proposal)?.run(&mut game, &mut Default::default(), None);
    }
    rule_set::odds(game.scene(Sender::Gm), &command)
}

/// Fills in the id that an adding command left out. A replacement inherits the id of the command that it replaces.
pub fn make_ids(game: &Game, command: &mut Kind, replaces: Option<&Kind>) {
    let old = replaces.filter(|old| old.name() == command.name()).map(Kind::subjects).unwrap_or_default();
    let fill = |id: &mut String, inherited: &str, name: &str, fallback: &str, taken: &dyn Fn(&str) -> bool| {
        if id.is_empty() {
            inherited.clone_into(id);
        }
        id::fill(id, name, fallback, taken);
    };
    let npc_taken = |id: &str| game.screen.npcs.contains_key(id);
    match command {
        Kind::AddCharacter(c) => {
            fill(&mut c.character, old.character, &c.name, "character", &|id| game.table.characters.contains_key(id));
        }
        Kind::AddNpc(c) => fill(&mut c.npc, old.npc, &c.name, "npc", &npc_taken),
        Kind::GenerateNpc(c) => fill(&mut c.npc, old.npc, &c.name, "npc", &npc_taken),
        Kind::ProposeTask(c) => {
            fill(&mut c.task, old.task, &c.description, "task", &|id| game.table.trust.has_task(id))
        }
        _ => {}
    }
}

/// Refuses a roll name that the command can't roll, or a face that the die lacks.
pub fn check_dice(game: &Game, command: &Kind, dice: &[TableDice]) -> Result {
    for die in dice {
        let name = crate::limits::name("a roll name", &die.roll)?;
        let (sides, possible) = rule_set::dice(game, command, &name);
        let sides = sides.ok_or_else(|| {
            let rolls = if possible.is_empty() { "nothing".to_owned() } else { possible.join(", ") };
            refusal!(InvalidDice, "{} has no roll named {name:?}; it rolls {rolls}", command.name())
        })?;
        for face in &die.faces {
            require!((1..=sides).contains(face), InvalidDice, "{name} is a d{sides}, which has no face {face}");
        }
    }
    Ok(())
}
