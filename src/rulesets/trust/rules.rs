//! Where Trust and Risk meets the shared game: its profile, and its part in the shared commands.

use super::{
    Game, Plan, Play, Scene, State, Table, Trust, TrustAndRisk, agenda, approving, commands, dice, files, forecast,
    origins, story, tables, tasks, time, trouble,
};
use crate::{
    error::Result,
    game::used_ids::{IdOf, UsedIds},
    game::{
        Profile, Progress, Rules, claim, fill_id,
        profile::{Scale, TaskEvents},
    },
    id::{CharacterId, NpcId, Pair, TaskId},
    limits,
    pb::{self, StopCause, Subjects, TrustCommand, command::Kind},
    segmented::Segment,
    wording::Names,
};

impl Rules for TrustAndRisk {
    const PROFILE: &'static Profile = &Profile {
        id: pb::RuleSet::Trust,
        name: "Trust and Risk",
        short_names: &["trust"],
        commands: commands::COMMANDS,
        advance_dice: dice::OF_AN_ADVANCE,
        checks: commands::CHECK_KINDS,
        own_fields: &[
            "trustSheet", "trustDcPenalty", "futureTrustPenalty", "tiesGoToCharacter", "minimumRiskSparesRefusal",
            "decayMonthDays", "decayYearDays",
        ],
        claim: claim::<Self>,
        scale: Scale { name: "Trust", highest: Trust::HIGHEST.get() },
        money: "gp",
        approval_fields: approving::fields,
        roster: files::ROSTER,
        wording: &agenda::Wording,
        read: story::read,
        origins: origins::of_terms,
        task_setters: origins::TASK_SETTERS,
        has_rows_by_session: false,
        task_events: Some(TaskEvents {
            opening: pb::TaskProposed::JSON_NAME,
            closing: &[pb::TaskSucceeded::JSON_NAME, pb::TaskCancelled::JSON_NAME, pb::FavorSettled::JSON_NAME],
        }),
        term_in: tables::term_in,
        add_tables: tables::add_to,
    };
    const ADJUSTED: &'static str = "a Trust penalty";

    type Command<'a> = TrustCommand<'a>;

    fn check(scene: Scene, command: TrustCommand) -> Result<Plan> {
        commands::check(scene, command)
    }

    fn odds(scene: Scene, command: TrustCommand) -> Option<Result<pb::GetOddsResponse>> {
        commands::odds(scene, command)
    }

    fn make_id(game: &Game, used: &UsedIds, command: &mut Kind, inherited: Subjects) {
        let is_taken = |id: &str| game.table.own.has_task(id) || used.has(IdOf::Task, id);
        if let Kind::ProposeTask(c) = command {
            fill_id(&mut c.task, inherited.task, &c.description, "task", is_taken);
        } else if let Kind::ApproveRequest(c) = command
            && let Some(request) = game.table.requests.find(&c.player_request)
            && approving::fields(request.kind()).contains(&"taskId")
        {
            fill_id(&mut c.task_id, "", &request.text, "task", is_taken);
        }
    }

    fn pair_of_task<'a>(scene: Scene<'a>, task: &TaskId) -> Result<&'a Pair> {
        super::state::find_task(scene, task).map(|task| &task.pair)
    }

    fn approval(_: Scene, request: &pb::PlayerRequest, terms: &pb::ApproveRequest) -> Result<Kind> {
        approving::command(request, terms)
    }

    fn forecast(scene: Scene, names: &Names, last: i32) -> Result<pb::GetForecastResponse> {
        forecast::forecast(scene, names, last)
    }

    fn character_behind<'a>(table: &'a Table, subjects: Subjects) -> Option<&'a CharacterId> {
        table.own.tasks.get(subjects.task).map(|task| &task.pair.character)
    }

    fn adjustment(command: &pb::AdjustCharacter) -> Result<pb::CharacterAdjusted> {
        Ok(pb::CharacterAdjusted {
            trust_dc_penalty: limits::optional("trustDcPenalty", command.trust_dc_penalty, limits::PENALTY)?,
            future_trust_penalty: limits::optional(
                "futureTrustPenalty",
                command.future_trust_penalty,
                limits::PENALTY,
            )?,
            ..Default::default()
        })
    }

    fn npc_slips(sheet: &pb::NpcTrustSheet) -> Vec<String> {
        tables::npc_slips(sheet)
    }

    fn completed(sent: &pb::NpcTrustSheet, old: &pb::NpcTrustSheet) -> pb::NpcTrustSheet {
        // A client sends all the skills to add one, so only a new figure among them is the GM's word.
        let among_skills = tables::listed_diplomacy(sent).filter(|new| Some(*new) != tables::listed_diplomacy(old));
        pb::NpcTrustSheet { diplomacy: sent.diplomacy.or(among_skills), ..sent.clone() }
    }

    fn rows(own: &State) -> usize {
        own.relationships.len() + own.tasks.len()
    }

    fn segments(own: &mut State) -> &mut [Segment] {
        &mut own.retired.segments
    }

    fn has_task(own: &State, task: &str) -> bool {
        own.has_task(task)
    }

    fn progress<'a>(own: &'a State, task: &str) -> Option<Progress<'a>> {
        let task = own.tasks.get(task)?;
        let due_day = (task.status == pb::TaskStatus::Underway).then_some(task.due_day);
        Some(Progress { pair: &task.pair, checks_made: task.checks_made, due_day })
    }

    fn check_advance(scene: Scene, days: i32, skip_decay: bool) -> Result {
        time::check_advance(scene, days, skip_decay)
    }

    fn pass_days(play: &mut Play, last: i32, skip_decay: bool, stop_on_trouble: bool) -> StopCause {
        time::pass_days(play, last, skip_decay, stop_on_trouble)
    }

    fn check_leaving(scene: Scene, character: &CharacterId) -> Result {
        trouble::check_leaving(scene, character)
    }

    fn check_availability(scene: Scene, npc: &NpcId) -> Result {
        trouble::check_availability(scene, npc)
    }

    fn most_events_of_absence(own: &State) -> usize {
        own.under_way()
    }

    fn character_left(play: &mut Play, character: &CharacterId) {
        tasks::cancel_under_way(play, |pair| pair.character == *character);
    }

    fn npc_became_unavailable(play: &mut Play, npc: &NpcId) {
        tasks::cancel_under_way(play, |pair| pair.npc == *npc);
    }
}
