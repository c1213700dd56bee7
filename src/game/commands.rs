//! The table of the commands that every rule set has, and the way from any command to its rule.

use super::{
    Game, Plan, Rules, Scene, Sender, Table, campaign, characters, debts, identity, notes, npcs, requests,
    sheets::{Sheet, SheetIn},
    spec::{CommandSpec, Die, Whom, command, die},
    used_ids::{IdOf, UsedIds},
};
use crate::{
    error::Result,
    id, limits,
    pb::{self, RequestStatus, SharedCommand, Subjects, TableDice, command::Kind},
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
    command("Rename or shelve the campaign").named(pb::UpdateCampaign::JSON_NAME),
    command("Remove or merge the NPC").named(pb::RemoveNpc::JSON_NAME),
    command("Link to another NPC").named(pb::LinkNpcs::JSON_NAME),
    command("Take the link away").named(pb::UnlinkNpcs::JSON_NAME),
    command("Add a note").named(pb::AddNote::JSON_NAME).when_pair(|_| Ok(())),
    command("Ask the GM").named(pb::MakeRequest::JSON_NAME).for_players().adds("playerRequest").when_pair(|_| Ok(())),
    command("Approve")
        .named(pb::ApproveRequest::JSON_NAME)
        .rolls(&[die("character", 20, "Character's d20"), die("contact", 20, "Contact's d20")])
        .adds("taskId"),
    command("Decline").named(pb::DeclineRequest::JSON_NAME),
    command("Withdraw").named(pb::WithdrawRequest::JSON_NAME).for_players(),
    command("Record a debt").named(pb::RecordDebt::JSON_NAME).adds("debt").when_pair(|_| Ok(())),
    command("Repay").named(pb::RepayDebt::JSON_NAME),
];

/// Decides whether a game command is allowed, and if so what it will do.
pub fn check<R: Rules>(game: &Game<R>, sender: Sender, command: &Kind) -> Result<Plan<R>> {
    let is_allowed = !game.table.is_shelved || matches!(command, Kind::UpdateCampaign(_));
    require!(is_allowed, CampaignShelved, "the campaign is shelved; the GM can take it off the shelf");
    // An id that was given up must look to a player like one that never was.
    if sender == Sender::Player {
        return route(game.scene(sender), command);
    }
    let command = identity::with_current_ids(&game.screen, command);
    let Some(new_id) = identity::id_for_meeting(&game.screen, &command) else {
        return route(game.scene(sender), &command);
    };
    let changed = pb::NpcIdChanged { npc: new_id, former_id: command.subjects().npc.into() };
    let mut after = game.clone();
    after.evolve(&pb::Event { secret: true, body: Some(changed.clone().into()), ..Default::default() });
    let plan = route(after.scene(sender), &identity::with_current_ids(&after.screen, &command))?;
    Ok(plan.after(|play| play.confide(changed)))
}

fn route<R: Rules>(scene: Scene<R>, command: &Kind) -> Result<Plan<R>> {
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
        SharedCommand::UpdateCampaign(c) => campaign::update(c),
        SharedCommand::RemoveNpc(c) => npcs::remove(scene, c),
        SharedCommand::LinkNpcs(c) => notes::link(scene, c),
        SharedCommand::UnlinkNpcs(c) => notes::unlink(scene, c),
        SharedCommand::AddNote(c) => notes::add_note(scene, c),
        SharedCommand::MakeRequest(c) => requests::make(scene, c),
        SharedCommand::ApproveRequest(c) => {
            let (answered, command) = requests::approve(scene, c)?;
            Ok(route(scene, &command)?.after(|play| play.publish(answered)))
        }
        SharedCommand::DeclineRequest(c) => {
            requests::close(scene, &c.player_request, RequestStatus::Declined, &c.reason)
        }
        SharedCommand::WithdrawRequest(c) => requests::close(scene, &c.player_request, RequestStatus::Withdrawn, ""),
        SharedCommand::RecordDebt(c) => debts::record(scene, c),
        SharedCommand::RepayDebt(c) => debts::repay(scene, c),
    }
}

/// Whom a command acts for, where it names no character itself.
pub fn character_behind<'a, R: Rules>(table: &'a Table<R>, command: &Kind) -> Option<&'a str> {
    match command {
        Kind::WithdrawRequest(c) => table.requests.find(&c.player_request).map(|request| &*request.character),
        _ => R::character_behind(table, command.subjects()).map(|id| &**id),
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
        SharedCommand::MakeRequest(c) => sheet::<R::CharacterSheet, _>(c, &[]),
        SharedCommand::AddNpc(c) => sheet::<R::NpcSheet, _>(c, &[]),
        SharedCommand::UpdateNpc(c) => sheet::<R::NpcSheet, _>(c, &c.clear),
        SharedCommand::AdjustCharacter(c) => Ok((R::adjustment(c)? != Default::default()).then_some(R::ADJUSTED)),
        SharedCommand::SetCharacterActive(_)
        | SharedCommand::SetNpcAvailability(_)
        | SharedCommand::AdvanceTime(_)
        | SharedCommand::StartSession(_)
        | SharedCommand::EndSession(_)
        | SharedCommand::SetHouseRules(_)
        | SharedCommand::SetCalendar(_)
        | SharedCommand::UpdateCampaign(_)
        | SharedCommand::RemoveNpc(_)
        | SharedCommand::LinkNpcs(_)
        | SharedCommand::UnlinkNpcs(_)
        | SharedCommand::AddNote(_)
        | SharedCommand::ApproveRequest(_)
        | SharedCommand::DeclineRequest(_)
        | SharedCommand::WithdrawRequest(_)
        | SharedCommand::RecordDebt(_)
        | SharedCommand::RepayDebt(_) => Ok(None),
    }
}

fn inherit(id: &mut String, inherited: &str) {
    if id.is_empty() {
        inherited.clone_into(id);
    }
}

/// Gives an id that was left out the inherited one, or else a free one made from the name.
pub fn fill_id(id: &mut String, inherited: &str, name: &str, fallback: &str, is_taken: impl Fn(&str) -> bool) {
    inherit(id, inherited);
    id::fill(id, name, fallback, is_taken);
}

/// Fills in the id that an adding command left out. A replacement inherits the id of the command that it replaces.
pub fn make_ids<R: Rules>(game: &Game<R>, used: &UsedIds, command: &mut Kind, replaces: Option<&Kind>) {
    let inherited: Subjects =
        replaces.filter(|old| old.name() == command.name()).map(Kind::subjects).unwrap_or_default();
    match (command, replaces) {
        (Kind::AddCharacter(c), _) => {
            fill_id(&mut c.character, inherited.character, &c.name, "character", |id| {
                game.table.characters.contains_key(id) || used.has(IdOf::Character, id)
            });
        }
        (Kind::AddNpc(c), Some(Kind::AddNpc(old))) if c.npc.is_empty() || c.npc == old.npc => {
            c.npc.clone_from(&old.npc);
            inherit(&mut c.table_id, &old.table_id);
        }
        (Kind::AddNpc(c), _) if c.npc.is_empty() => {
            let ids = identity::new_ids(game, used, &c.name, "");
            c.npc = ids.own;
            inherit(&mut c.table_id, &ids.for_table.unwrap_or_default());
        }
        // Later commands may name the NPC by the id that this one planned.
        (Kind::UpdateNpc(c), Some(Kind::UpdateNpc(old))) if c.npc == old.npc => inherit(&mut c.table_id, &old.table_id),
        (Kind::MakeRequest(c), Some(Kind::MakeRequest(old))) if c.player_request.is_empty() => {
            c.player_request.clone_from(&old.player_request)
        }
        (Kind::MakeRequest(c), _) if c.player_request.is_empty() => {
            c.player_request = game.table.requests.next_id(used)
        }
        (Kind::RecordDebt(c), Some(Kind::RecordDebt(old))) if c.debt.is_empty() => c.debt.clone_from(&old.debt),
        (Kind::RecordDebt(c), _) if c.debt.is_empty() => c.debt = game.table.debts.next_id(used),
        (Kind::ApproveRequest(c), Some(Kind::ApproveRequest(old)))
            if c.task_id.is_empty() && c.player_request == old.player_request =>
        {
            c.task_id.clone_from(&old.task_id);
        }
        (command, _) => R::make_id(game, used, command, inherited),
    }
}

/// An advance can roll for any task, and for any character and NPC.
fn advance_die<R: Rules>(game: &Game<R>, name: &str) -> Option<Die> {
    let is_there = |whom| match whom {
        Whom::Nobody => true,
        Whom::Task(task) => R::has_task(&game.table.own, task),
        Whom::Helper(character) => game.table.characters.contains_key(character),
        Whom::Pair { character, npc } => {
            game.table.characters.contains_key(character) && game.screen.npcs.contains_key(npc)
        }
    };
    R::PROFILE.advance_dice.iter().copied().find(|die| die.whom_in(name).is_some_and(is_there))
}

/// Refuses a roll name that the command can't roll, or a face that the die lacks.
pub fn check_dice<R: Rules>(game: &Game<R>, spec: &CommandSpec, command: &Kind, dice: &[TableDice]) -> Result {
    let is_advance = matches!(command, Kind::AdvanceTime(_));
    let rolls = spec.roll_names(command.subjects());
    for given in dice {
        let name = limits::name("a roll name", &given.roll)?;
        let listed = || rolls.iter().find(|(roll, _)| *roll == name).map(|(_, die)| die.sides);
        let sides = if is_advance { advance_die(game, &name).map(|die| die.sides) } else { listed() };
        let sides = sides.ok_or_else(|| {
            let shapes = R::PROFILE.advance_dice.iter().filter(|_| is_advance).map(|die| die.shape());
            let possible: Vec<String> = shapes.chain(rolls.iter().map(|(roll, _)| roll.clone())).collect();
            let possible = if possible.is_empty() { "nothing".to_owned() } else { possible.join(", ") };
            refusal!(InvalidDice, "{} has no roll named {name:?}; it rolls {possible}", command.name())
        })?;
        for face in &given.faces {
            require!((1..=sides).contains(face), InvalidDice, "{name} is a d{sides}, which has no face {face}");
        }
    }
    Ok(())
}
