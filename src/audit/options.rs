//! What a caller may do now, and why not the rest: by the tables of commands, and then by a dry run of the rules.

use std::collections::HashMap;

use serde_json::json;
use tonic::Code;

use super::last::last_command;
use crate::{
    access::{Caller, View},
    error::{Refusal, Result},
    game::{
        SHARED_COMMANDS,
        spec::{Available, CommandSpec, Offer, Situation, only_if},
    },
    pb::{self, command::Kind},
    refusal, require,
    rulesets::{self, GameView, RECORD_COMMANDS},
    wording::Agenda,
};

struct Asker<'a> {
    caller: &'a Caller,
    game: GameView<'a>,
    agenda: &'a Agenda<'a>,
}

/// A pair, or one of their tasks.
type Subject<'a> = (&'a str, &'a str, Option<&'a pb::Task>);

pub fn page(view: &View, caller: &Caller, request: &pb::GetOptionsRequest) -> Result<pb::GetOptionsResponse> {
    let mut pager = view.pager(&request.page_token)?;
    let point = view.commit_end(pager.point().unwrap_or(0))?;
    let state = view.state(point)?;
    let agenda = &rulesets::agenda(&state)?;
    let options = view.with_game_at(point, |game| -> Result<Vec<_>> {
        let asker = Asker { caller, game, agenda };
        let commands = || game.profile().commands.iter().chain(SHARED_COMMANDS);
        if request.character.is_empty() && request.npc.is_empty() && request.task.is_empty() {
            let last = view.is_gm().then(|| last_command(view)).transpose()?.unwrap_or_default();
            let offer = |spec: &CommandSpec| match spec.name {
                pb::Undo::JSON_NAME => only_if(last.undo.is_some(), Refusal::NothingToUndo, "there is nothing to undo"),
                pb::Redo::JSON_NAME => only_if(last.redo.is_some(), Refusal::NothingToRedo, "there is nothing to redo"),
                _ => Ok(()),
            };
            let general = commands().chain(RECORD_COMMANDS).filter(|spec| matches!(spec.available, Available::Anytime));
            return Ok(general.map(|spec| asker.option(spec, ("", "", None), offer(spec))).collect());
        }
        let older_task = game.task(&request.task);
        let mut options = Vec::new();
        for subject @ (character, npc, task) in subjects(agenda, request, older_task.as_ref())? {
            let pair = Situation { state: &state, character, npc, is_gm: caller.is_gm() };
            options.extend(commands().filter_map(|spec| Some(asker.option(spec, subject, spec.offer(pair, task)?))));
        }
        Ok(options)
    })??;
    Ok(pb::GetOptionsResponse { options: pager.page_of(&options), next_page_token: pager.next_token(point) })
}

/// What a command would cost or risk, as far as this reader may know.
pub fn stakes(view: &View, command: &Kind) -> Result<Vec<String>> {
    let state = view.state(view.head())?;
    let agenda = rulesets::agenda(&state)?;
    Ok(agenda.rule_set.stakes(&agenda, command).unwrap_or_default())
}

fn subjects<'a>(
    agenda: &Agenda<'a>,
    request: &'a pb::GetOptionsRequest,
    older_task: Option<&'a pb::Task>,
) -> Result<Vec<Subject<'a>>> {
    let state = agenda.state;
    let of_task = |task: &'a pb::Task| (&*task.character, &*task.npc, Some(task));
    if !request.task.is_empty() {
        require!(request.character.is_empty() && request.npc.is_empty(), InvalidField, "give a task alone, or no task");
        let task = state.tasks.iter().find(|task| task.id == request.task).or(older_task);
        return Ok(vec![of_task(task.ok_or_else(|| refusal!(UnknownTask, "no such task is open or recent"))?)]);
    }
    let character = &*request.character;
    let npc = state.npc_known_as(&request.npc).map_or("", |row| &row.id);
    require!(
        character.is_empty() || state.character_row(character).is_some(),
        UnknownCharacter,
        "there is no such character"
    );
    require!(request.npc.is_empty() || !npc.is_empty(), UnknownNpc, "there is no such NPC");
    let is_meant = |(who, whom, _): &Subject| {
        [(character, who), (npc, whom)].iter().all(|(given, own)| given.is_empty() || given == *own)
    };
    let pairs =
        if character.is_empty() || npc.is_empty() { agenda.rule_set.pairs(state) } else { vec![(character, npc)] };
    let pairs = pairs.into_iter().map(|(character, npc)| (character, npc, None));
    let is_open = |task: &&pb::Task| !task.is_over() || !task.favors_owed.is_empty();
    Ok(pairs.chain(state.tasks.iter().filter(is_open).map(of_task)).filter(is_meant).collect())
}

/// The command with its subjects filled in, and nothing else.
fn bare_command(spec: &CommandSpec, (character, npc, task): Subject) -> Option<Kind> {
    let fields = match task {
        Some(task) => HashMap::from([("task", &*task.id)]),
        None if character.is_empty() => HashMap::new(),
        None => HashMap::from([("character", character), ("npc", npc)]),
    };
    serde_json::from_value::<pb::Command>(json!({spec.name: fields})).ok()?.kind
}

impl Asker<'_> {
    /// The stakes, if it may be sent.
    fn try_out(&self, spec: &CommandSpec, subject: Subject, offer: Offer) -> Result<Vec<String>> {
        require!(self.caller.may_send(spec, subject.0), NotAllowed, "this token may not send that");
        offer.map_err(|(refusal, why)| refusal.because(why))?;
        let Some(command) = bare_command(spec, subject) else { return Ok(Vec::new()) };
        match self.game.check(&command) {
            Ok(()) => Ok(self.agenda.rule_set.stakes(self.agenda, &command).unwrap_or_default()),
            Err(error) if error.refusal.code() == Code::FailedPrecondition => Err(error),
            // It has fields that are yet to be filled in.
            Err(_) => Ok(Vec::new()),
        }
    }

    fn option(&self, spec: &CommandSpec, subject: Subject, offer: Offer) -> pb::CommandOption {
        let (character, npc, task) = subject;
        let option = pb::CommandOption {
            command: spec.name.into(),
            title: spec.title.into(),
            character: character.into(),
            npc: npc.into(),
            task: task.map(|task| task.id.clone()).unwrap_or_default(),
            ..Default::default()
        };
        match self.try_out(spec, subject, offer) {
            Ok(stakes) => pb::CommandOption { allowed: true, stakes, ..option },
            Err(error) => pb::CommandOption { reason: error.refusal.reason(), message: error.message, ..option },
        }
    }
}
