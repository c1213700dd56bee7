//! Gaining contacts and raising their Trust (T1 to T7).

use super::{
    Plan, Play, Scene, Trust,
    approach::{Approach, Asked},
    state::{Contact, Penalties, Relationship},
    tasks,
};
use crate::{
    error::Result,
    game::{
        about,
        checks::{Modifier, Sum, against_dc},
    },
    id::Pair,
    limits,
    pb::{self, RelationshipStatus as Status, TrustCause},
    require,
};

pub const INTERACTIONS_FOR_A_CONTACT: i32 = 5;
const PROFOUND_BONUS: i32 = 5;

/// The check that an interaction would roll.
pub struct Attempt {
    trust: Trust,
    failure_bonus: i32,
    penalty: i32,
    /// The level whose one attempt it spends (T4), or `None` when it is to regain decayed Trust (T5).
    level: Option<i32>,
}

impl Attempt {
    pub fn open(relationship: &Relationship, level: i32, penalties: Penalties) -> Option<Self> {
        let regaining = relationship.decayed > 0;
        let can_rise = relationship.status == Status::Active && relationship.trust < Trust::HIGHEST;
        (can_rise && (regaining || !relationship.attempts.contains(&level))).then(|| Self {
            trust: relationship.trust,
            failure_bonus: relationship.failure_bonus,
            penalty: penalties.trust_dc,
            level: (!regaining).then_some(level),
        })
    }

    fn terms(&self) -> [(&'static str, i32, &'static str); 3] {
        [
            ("Trust DC", self.trust.dc(), "T3"),
            ("past failures", self.failure_bonus, "T18"),
            ("lost contacts", self.penalty, "T20"),
        ]
    }

    fn dc(&self) -> Sum {
        let [(label, value, rule), added @ ..] = self.terms();
        added.into_iter().fold(Sum::of(label, value, rule), |dc, (label, value, rule)| dc.plus(label, value, rule))
    }

    /// A state has this for every relationship, so it builds no terms.
    pub fn total_dc(&self) -> i32 {
        self.terms().iter().fold(0, |total, (_, value, _)| total.saturating_add(*value))
    }
}

/// An interaction that has been checked.
pub struct Interaction {
    pair: Pair,
    pub approach: Approach,
    pub attempt: Option<Attempt>,
    trust: Trust,
    makes_contact: bool,
}

impl Interaction {
    pub fn check(scene: Scene, command: &pb::RecordInteraction) -> Result<Self> {
        let pair = Pair::parse(&command.character, &command.npc)?;
        limits::text("note", &command.note)?;
        let modifier = Modifier::parse(command.modifier, &command.modifier_reason)?;
        let asked = Asked::parse(modifier, command.take_ten, &command.speaker, &command.aid)?;
        let (character, npc) = scene.pair(&pair)?;
        let strangers = Relationship::default();
        let relationship = scene.table.own.relationships.get(&pair).map_or(&strangers, AsRef::as_ref);
        Contact { character, npc, relationship }.with_status(&[Status::Acquaintance, Status::Active])?;
        let mut approach = asked.prepare(scene, &pair, "T3")?;
        if command.profound {
            approach.bonus = approach.bonus.plus("profound", PROFOUND_BONUS, "T3");
        }
        let penalties = scene.table.own.penalties(&pair.character);
        let enough = command.profound || relationship.interactions >= INTERACTIONS_FOR_A_CONTACT - 1;
        Ok(Self {
            approach,
            attempt: Attempt::open(relationship, character.level, penalties).filter(|_| !command.skip_check),
            trust: relationship.trust,
            makes_contact: relationship.status == Status::Acquaintance && enough,
            pair,
        })
    }
}

pub fn interact(scene: Scene, command: &pb::RecordInteraction) -> Result<Plan> {
    let Interaction { pair, approach, attempt, trust, makes_contact } = Interaction::check(scene, command)?;
    let recorded = about!(InteractionRecorded, pair, profound: command.profound, note: command.note.clone(), skipped_check: command.skip_check);
    Ok(Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(recorded);
        if makes_contact {
            play.publish(about!(ContactMade, pair));
        }
        let Some(attempt) = attempt else { return };
        let (dc, level) = (attempt.dc(), attempt.level);
        let check = against_dc(approach.roll(play, &pair, "", "raising Trust"), dc);
        let passed = check.passed;
        play.publish(about!(TrustCheckRolled, pair, speaker: approach.speaker, check: Some(check), attempt_level: level.unwrap_or(0)));
        if passed {
            let cause = if level.is_some() { TrustCause::Cultivated } else { TrustCause::Regained };
            play.publish(trust_changed(&pair, trust, trust.moved(1), cause));
        }
    }))
}

pub fn trust_changed(pair: &Pair, from: Trust, to: Trust, cause: TrustCause) -> pb::TrustChanged {
    about!(TrustChanged, pair, from: from.get(), to: to.get(), cause: cause.into(), reason: String::new(), because_of: String::new())
}

/// Gives a character a contact outright (T2), perhaps with a past from before the ledger (R2).
pub fn grant(scene: Scene, command: &pb::GrantContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let given = Trust::parse(command.trust.unwrap_or(2))?;
    let failure_bonus = limits::optional("failureBonus", command.failure_bonus, limits::PENALTY)?;
    let today = scene.table.day;
    let last_contact_day = limits::optional("lastContactDay", command.last_contact_day, limits::DAY)?.unwrap_or(today);
    let (character, npc) = scene.pair(&pair)?;
    require!(
        last_contact_day <= today,
        FutureDay,
        "the last contact can't be after today, {}",
        scene.table.date(today)
    );
    if let Some(relationship) = scene.table.own.relationships.get(&pair) {
        Contact { character, npc, relationship }.with_status(&[Status::Acquaintance, Status::Lost, Status::Ended])?;
    }
    let trust = scene.table.own.penalties(&pair.character).lower(given);
    let attempt_level = if command.attempt_used { character.level } else { 0 };
    let granted = about!(ContactGranted, pair, trust: trust.get(), given_trust: given.get(), failure_bonus, last_contact_day, attempt_level);
    Ok(Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(granted);
    }))
}

/// The GM may set Trust outright, but must give a reason (T7).
pub fn set_trust(scene: Scene, command: &pb::SetTrust) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let trust = Trust::parse(command.trust)?;
    let reason = limits::required_text("reason", &command.reason)?;
    let contact = Contact::find(scene, &pair)?.with_status(&[Status::Active, Status::InTrouble])?;
    Ok(Plan::publish(pb::TrustChanged {
        reason,
        ..trust_changed(&pair, contact.relationship.trust, trust, TrustCause::Gm)
    }))
}

/// Parting ways costs nothing with other contacts (T7).
pub fn end(scene: Scene, command: &pb::EndRelationship) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let under_way = Contact::active(scene, &pair)?.relationship.tasks_under_way;
    limits::events(under_way.max(0) as usize + 1, "Cancel some of the contact's tasks first.")?;
    Ok(Plan::new(move |play: &mut Play| {
        play.publish(about!(RelationshipEnded, pair));
        tasks::cancel_under_way(play, |other| *other == pair);
    }))
}
