//! Talking a contact into a task, or into staying with one that grew riskier (T8 to T12, T17).

use super::{
    Plan, Play, Risk, Scene, Trust,
    approach::{Approach, Asked},
    state::{ASKABLE, Contact, Task, task_in},
    tables, work,
};
use crate::{
    error::{Error, Result},
    game::{
        about,
        checks::{Modifier, Sum, Tie, over_d20},
        die_id::Check,
    },
    id::{Pair, TaskId},
    limits,
    pb::{self, TaskStatus},
    refusal, require,
};

const FAILED_BEFORE_BONUS: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Willingness {
    Willing,
    Enticed,
    Refuses,
}

/// A contact refuses a task riskier than their Trust. An enticement covers one step, never more (T9).
fn willingness(trust: Trust, risk: Risk, enticement: i32, price: i32) -> Willingness {
    match risk.steps_above(trust) {
        0 => Willingness::Willing,
        1 if enticement >= price => Willingness::Enticed,
        _ => Willingness::Refuses,
    }
}

/// The character's Diplomacy against the contact's (T10).
pub struct Contest {
    pair: Pair,
    task: TaskId,
    approach: Approach,
    resistance: Sum,
    tie: Tie,
    /// The Negotiation Risk (T8).
    pub risk: Risk,
}

impl Contest {
    fn prepare(scene: Scene, task: &TaskId, pair: &Pair, risk: Risk, asked: Asked) -> Result<Self> {
        let contact = Contact::active(scene, pair)?;
        let sheet = &contact.npc.sheet;
        let negotiation_risk = risk.at_least(tables::minimum_risk(sheet));
        let (label, rule) = if negotiation_risk > risk { ("Minimum Risk", "T8") } else { ("Risk", "T10") };
        Ok(Self {
            pair: pair.clone(),
            task: task.clone(),
            approach: asked.prepare(scene, pair, "T10")?,
            resistance: Sum::of("Diplomacy", tables::diplomacy(sheet), "T10")
                .plus(label, negotiation_risk.get(), rule)
                .plus("past failures", contact.relationship.failure_bonus, "T18"),
            tie: if scene.table.house_rules.set.ties_go_to_character() { Tie::Passes } else { Tie::Loses },
            risk: negotiation_risk,
        })
    }

    /// Rolls both sides, and says whether the character won.
    fn roll(&self, play: &mut Play, escalation: bool) -> bool {
        let total = self.approach.roll(play, &self.pair, &self.task, "negotiation");
        let contact_face = play.roll("contact", 20, &self.pair.npc, "negotiation", Check::asked(&self.pair));
        let check = self.tie.judge(total.clone(), self.resistance.clone().with_die(contact_face));
        let won = check.passed;
        let speaker = self.approach.speaker.clone();
        let task = String::from(&self.task);
        play.publish(about!(NegotiationRolled, self.pair, task: task.clone(), speaker, total: Some(total), contact_face, won, escalation));
        play.confide(about!(CheckDetailed, self.pair, task, check: Some(check)));
        won
    }

    pub fn chance(&self) -> f64 {
        let resistance = self.resistance.total();
        self.approach.chance(|total| over_d20(|face| self.tie.passes(total - face - resistance).into()))
    }
}

/// A negotiation that has been checked.
pub struct Negotiation<'a> {
    pub task: &'a Task,
    pub contest: Contest,
    pub willingness: Willingness,
    /// What the contact weighed, should they refuse.
    pub grounds: pb::RefusalDetailed,
}

impl<'a> Negotiation<'a> {
    pub fn check(scene: Scene<'a>, command: &pb::Negotiate) -> Result<Self> {
        let id = TaskId::parse(&command.task)?;
        let enticement = limits::number("enticement", command.enticement, limits::GOLD)?;
        let modifier = Modifier::parse(command.modifier, &command.modifier_reason)?;
        let asked = Asked::parse(modifier, command.take_ten, &command.speaker, &command.aid)?;
        let task = task_in(scene, &id, ASKABLE)?;
        let Contact { npc, relationship, .. } = Contact::active(scene, &task.pair)?;
        require!(npc.available, NpcUnavailable, "{} is unavailable; the GM can mark them available", npc.name);
        let table = scene.table;
        let first_day = task.first_ask_day();
        if table.day < first_day {
            let until = table.date(first_day);
            let today = table.date(table.day);
            let error =
                refusal!(TaskWaiting, "{} can't take on \"{id}\" again until {until} (today is {today})", npc.name);
            return Err(Error { wait_days: Some(first_day - table.day), ..error });
        }
        let mut contest = Contest::prepare(scene, &id, &task.pair, task.risk(), asked)?;
        if task.failed_before {
            contest.resistance = contest.resistance.plus("failed before", FAILED_BEFORE_BONUS, "T10");
        }
        let risk = if table.house_rules.set.minimum_risk_spares_refusal() { task.risk() } else { contest.risk };
        let trust = relationship.trust;
        let price = tables::enticement_price(&npc.sheet);
        let enticement_price = if willingness(trust, risk, price, price) == Willingness::Enticed { price } else { 0 };
        let grounds = about!(RefusalDetailed, task.pair, task: (&id).into(), risk: risk.get(), trust: trust.get(), enticement_price);
        Ok(Self { task, contest, willingness: willingness(trust, risk, enticement, price), grounds })
    }
}

pub fn negotiate(scene: Scene, command: &pb::Negotiate) -> Result<Plan> {
    let Negotiation { task, contest, willingness, grounds } = Negotiation::check(scene, command)?;
    if willingness == Willingness::Refuses {
        let refused = about!(TaskRefused, task.pair, task: command.task.clone(), enticement: command.enticement);
        return Ok(Plan::new(|play| {
            play.publish(refused);
            play.confide(grounds);
        }));
    }
    let agreed = about!(
        TaskAgreed,
        task.pair,
        task: command.task.clone(),
        due_day: scene.table.day + task.stage_days(),
        price: task.terms.price,
        enticement: if willingness == Willingness::Enticed { command.enticement } else { 0 },
        favor: task.terms.favor.clone(),
    );
    Ok(Plan::new(move |play| {
        if contest.roll(play, false) {
            play.publish(agreed);
        }
    }))
}

/// A task that grows riskier is negotiated again, with no outright refusal and no bonus for an earlier failure (T17).
pub fn check_escalation<'a>(scene: Scene<'a>, command: &pb::EscalateTask) -> Result<(&'a Task, Contest)> {
    let id = TaskId::parse(&command.task)?;
    let risk = Risk::parse(command.risk)?;
    let asked = Asked::alone(Modifier::parse(command.modifier, &command.modifier_reason)?);
    let task = task_in(scene, &id, &[TaskStatus::Underway])?;
    require!(risk > task.risk(), RiskNotHigher, "\"{id}\" is at Risk {} already; give a higher one", task.risk().get());
    Ok((task, Contest::prepare(scene, &id, &task.pair, risk, asked)?))
}

pub fn escalate(scene: Scene, command: &pb::EscalateTask) -> Result<Plan> {
    let (task, contest) = check_escalation(scene, command)?;
    let escalated = about!(TaskEscalated, task.pair, task: command.task.clone(), risk: command.risk);
    Ok(Plan::new(move |play| {
        play.publish(escalated);
        if !contest.roll(play, true) {
            work::fail(play, &contest.pair, &contest.task, Check::asked(&contest.pair));
        }
    }))
}
