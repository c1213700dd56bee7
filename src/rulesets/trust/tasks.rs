//! A task's terms: proposing, revising, cancelling and settling (T13 to T15, T18, R10).

use super::{
    Character, Npc, Plan, Play, Risk, Scene,
    state::{ASKABLE, Contact, Task, find_task, task_in},
    tables,
};
use crate::{
    error::Result,
    game::{about, sheets::clear_list, spelling},
    id::{Pair, TaskId},
    limits,
    pb::{self, SecretTerms, TaskStatus, TaskTerms},
    refusal, require,
};

const LARGE_LOAN_RISK: i32 = 4;
const STALE_DAYS: i32 = 30;

fn check_ranges(terms: &pb::ReviseTask) -> Result {
    limits::text("description", &terms.description)?;
    terms.risk.map(Risk::parse).transpose()?;
    limits::optional("cr", terms.cr, limits::CR)?;
    limits::name("skill", &terms.skill)?;
    limits::optional("skillBonus", terms.skill_bonus, limits::BONUS)?;
    limits::optional("gmModifier", terms.gm_modifier, limits::BONUS)?;
    limits::optional("weeks", terms.weeks, limits::WEEKS)?;
    limits::optional("extraTime", terms.extra_time, 0..=4)?;
    limits::optional("stages", terms.stages, limits::STAGES)?;
    limits::optional("price", terms.price, limits::GOLD)?;
    limits::optional("loanValue", terms.loan_value, limits::GOLD)?;
    limits::text("favor", &terms.favor).map(drop)
}

/// Lays the given terms over the old ones, and holds the result to T13 and T15.
fn settle_terms(
    mut open: TaskTerms,
    mut secret: SecretTerms,
    given: &pb::ReviseTask,
    character: &Character,
    npc: &Npc,
) -> Result<(TaskTerms, SecretTerms)> {
    for (term, value) in [
        (&mut open.risk, given.risk),
        (&mut open.weeks, given.weeks),
        (&mut open.extra_time, given.extra_time),
        (&mut open.stages, given.stages),
        (&mut open.price, given.price),
        (&mut open.loan_value, given.loan_value),
        (&mut secret.cr, given.cr),
        (&mut secret.gm_modifier, given.gm_modifier),
        (&mut secret.skill_bonus, given.skill_bonus),
    ] {
        *term = value.unwrap_or(*term);
    }
    for (term, value) in [
        (&mut open.description, &given.description),
        (&mut open.favor, &given.favor),
        (&mut secret.skill, &given.skill),
    ] {
        if !value.is_empty() {
            term.clone_from(value);
        }
    }
    let bonus_cleared = given.clear.iter().any(|path| path == "skillBonus");
    secret.bonus_given = given.skill_bonus.is_some() || (secret.bonus_given && !bonus_cleared);
    if !secret.bonus_given && (bonus_cleared || !given.skill.is_empty()) {
        secret.skill_bonus = skill_bonus(npc, &secret.skill)?;
    }
    let most = tables::wealth(character) / 3;
    require!(
        open.loan_value <= most || open.risk >= LARGE_LOAN_RISK,
        LoanTooLarge,
        "a loan of {} gp is more than a third of {}'s wealth; lend at most {most} gp, or make it Risk {LARGE_LOAN_RISK}",
        open.loan_value,
        character.name
    );
    Ok((open, secret))
}

fn skill_bonus(npc: &Npc, skill: &str) -> Result<i32> {
    let skills = &npc.sheet.skills;
    let found = skills
        .get(skill)
        .or_else(|| skills.iter().find(|(name, _)| spelling::same(name, skill)).map(|(_, bonus)| bonus));
    let as_diplomacy = || npc.sheet.diplomacy.filter(|_| spelling::same(skill, "Diplomacy"));
    found.copied().or_else(as_diplomacy).ok_or_else(|| {
        let known: Vec<&str> = skills.keys().map(String::as_str).collect();
        let has = if known.is_empty() { "no skills".to_owned() } else { known.join(", ") };
        let hint = spelling::suggestion(skill, &known);
        refusal!(
            SkillMissing,
            "{} has no skill {skill:?} (the sheet has {has}); add it, or give a skill bonus.{hint}",
            npc.name
        )
    })
}

fn slips(given: &pb::ReviseTask, secret: &SecretTerms, npc: &Npc) -> Vec<String> {
    let unchecked = secret.bonus_given && !given.skill.is_empty();
    if unchecked { tables::skill_slips(&given.skill, &npc.sheet) } else { Vec::new() }
}

impl pb::ProposeTask {
    /// The same terms, for a task that has others.
    pub fn as_revision(&self) -> pb::ReviseTask {
        let left_out = [("favor", self.favor.is_empty()), ("skillBonus", self.skill_bonus.is_none())];
        pb::ReviseTask {
            task: self.task.clone(),
            description: self.description.clone(),
            risk: Some(self.risk),
            cr: Some(self.cr),
            skill: self.skill.clone(),
            skill_bonus: self.skill_bonus,
            gm_modifier: Some(self.gm_modifier),
            weeks: Some(self.weeks),
            extra_time: Some(self.extra_time),
            stages: self.stages.or(Some(1)),
            price: Some(self.price),
            favor: self.favor.clone(),
            loan_value: Some(self.loan_value),
            clear: left_out.iter().filter(|(_, is_left_out)| *is_left_out).map(|(term, _)| (*term).into()).collect(),
        }
    }
}

pub fn propose(scene: Scene, command: &pb::ProposeTask) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let id = TaskId::parse(&command.task)?;
    limits::required_text("description", &command.description)?;
    let given = command.as_revision();
    check_ranges(&given)?;
    require!(
        given.skill_bonus.is_some() || !given.skill.is_empty(),
        MissingField,
        "a task needs a skill or a skillBonus"
    );
    scene.pair(&pair)?;
    require!(!scene.table.own.has_task(&id), IdTaken, "the task id \"{id}\" is taken; pick another");
    let contact = Contact::active(scene, &pair)?;
    let (open, secret) =
        settle_terms(TaskTerms::default(), SecretTerms::default(), &given, contact.character, contact.npc)?;
    let warnings = slips(&given, &secret, contact.npc);
    let plan = Plan::new(move |play| {
        play.publish(about!(TaskProposed, pair, task: (&id).into(), terms: Some(open)));
        play.confide(about!(SecretTermsSet, pair, task: (&id).into(), terms: Some(secret)));
    });
    Ok(plan.warning_of(warnings))
}

pub fn revise(scene: Scene, command: &pb::ReviseTask) -> Result<Plan> {
    let id = TaskId::parse(&command.task)?;
    check_ranges(command)?;
    let clear = clear_list(&command.clear, || vec!["favor".into(), "skillBonus".into()])?;
    let task = task_in(scene, &id, ASKABLE)?;
    let (character, npc) = scene.pair(&task.pair)?;
    let mut open = task.terms.clone();
    let secret = SecretTerms::clone(&scene.screen.own.terms(&id));
    if clear.iter().any(|path| path == "favor") {
        open.favor.clear();
    }
    let (open, secret) = settle_terms(open, secret, &pb::ReviseTask { clear, ..command.clone() }, character, npc)?;
    let passed = task.stages_passed;
    require!(open.stages > passed, StagesPassed, "\"{id}\" has passed {passed} stages, so it needs more than that");
    let pair = task.pair.clone();
    let warnings = slips(command, &secret, npc);
    let plan = Plan::new(move |play| {
        play.publish(about!(TaskRevised, pair, task: (&id).into(), terms: Some(open)));
        play.confide(about!(SecretTermsSet, pair, task: (&id).into(), terms: Some(secret)));
    });
    Ok(plan.warning_of(warnings))
}

pub fn cancel(scene: Scene, command: &pb::CancelTask) -> Result<Plan> {
    let id = TaskId::parse(&command.task)?;
    let task = task_in(scene, &id, &[ASKABLE, &[TaskStatus::Underway]].concat())?;
    Ok(Plan::publish(about!(TaskCancelled, task.pair, task: (&id).into())))
}

pub fn cancel_stale(scene: Scene, command: &pb::CancelStaleTasks) -> Result<Plan> {
    let days = limits::optional("days", command.days, 0..=*limits::DAYS.end())?.unwrap_or(STALE_DAYS);
    let is_stale = |task: &Task| ASKABLE.contains(&task.status) && task.touched_day <= scene.table.day - days;
    let stale = scene.table.own.tasks.iter().filter(|(_, task)| is_stale(task));
    let cancelled: Vec<_> = stale.map(|(id, task)| about!(TaskCancelled, task.pair, task: id.into())).collect();
    require!(!cancelled.is_empty(), NothingStale, "no open task has been left alone for {days} days");
    limits::events(cancelled.len(), "Give more days.")?;
    Ok(Plan::new(|play| cancelled.into_iter().for_each(|event| play.publish(event))))
}

/// Cancels the tasks under way of the pairs that match.
pub fn cancel_under_way(play: &mut Play, matches: impl Fn(&Pair) -> bool) {
    let state = &play.game().table.own;
    let tasks = state.tasks_due.values().filter_map(|id| Some((id, &state.tasks.get(id)?.pair)));
    let cancelled: Vec<_> = tasks
        .filter(|(_, pair)| matches(pair))
        .map(|(id, pair)| about!(TaskCancelled, pair, task: id.into()))
        .collect();
    for event in cancelled {
        play.publish(event);
    }
}

pub fn settle_favor(scene: Scene, command: &pb::SettleFavor) -> Result<Plan> {
    let id = TaskId::parse(&command.task)?;
    let task = find_task(scene, &id)?;
    let favor = task.favors_owed.first().ok_or_else(|| refusal!(NothingOwed, "no favor is owed for \"{id}\""))?;
    Ok(Plan::publish(about!(FavorSettled, task.pair, task: (&id).into(), favor: favor.clone())))
}
