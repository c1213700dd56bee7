//! Neglected contacts fade (T24 to T26).

use super::{
    Character, Plan, Play, Scene, Trust,
    dice::DECAY,
    state::{Contact, Relationship},
};
use crate::{
    error::Result,
    game::{
        HouseRules, about,
        checks::{Sum, against_dc},
        dice::Optional,
        die_id::Check,
        reading::Occasion,
    },
    id::Pair,
    limits,
    pb::{self, DecayPolicy, RelationshipStatus as Status},
};

pub fn period(policy: DecayPolicy, rules: HouseRules) -> Option<i32> {
    match policy {
        DecayPolicy::Never => None,
        DecayPolicy::Yearly => Some(rules.year_days()),
        _ => Some(rules.month_days()),
    }
}

/// The first day after `after` that is a whole number of periods from the last contact, if Trust can decay at all.
pub fn next_day(relationship: &Relationship, rules: HouseRules, after: i32) -> Option<i32> {
    let can_decay = relationship.status == Status::Active && relationship.trust > Trust::LOWEST;
    let period = period(relationship.policy, rules).filter(|_| can_decay)?;
    let periods = after.saturating_sub(relationship.last_contact).max(0) / period + 1;
    Some(relationship.last_contact.saturating_add(periods.saturating_mul(period)))
}

/// The character's side of a check, and its DC.
pub fn sums(character: &Character, trust: Trust, failure_bonus: i32) -> (Sum, Sum) {
    let dc = Sum::of("Trust DC", trust.dc(), "T26").plus("past failures", failure_bonus, "T18");
    (Sum::of("Diplomacy", character.sheet.diplomacy(), "T26"), dc)
}

/// Rolls the pair's check if one falls today, and says whether one fell. A replay may leave it out.
pub fn check_today(play: &mut Play, pair: &Pair) -> bool {
    let table = &play.game().table;
    let (Some(relationship), Some(character)) =
        (table.own.relationships.get(pair), table.characters.get(&pair.character))
    else {
        return false;
    };
    let falls_today = next_day(relationship, table.house_rules, play.today - 1) == Some(play.today);
    let available = table.met.get(&pair.npc).is_some_and(|npc| npc.available);
    // A task keeps the two in touch, unless it is overdue (R26).
    let is_busy =
        || relationship.tasks_under_way > 0 && relationship.tasks_under_way > table.own.overdue(pair, play.today);
    if !falls_today || !available || character.inactive || is_busy() {
        return false;
    }
    let trust = relationship.trust;
    let name = DECAY.name_for_pair(&pair.character, &pair.npc);
    let due = Check::of(Occasion::Due, pair);
    let (diplomacy, dc) = sums(character, trust, relationship.failure_bonus);
    if !play.wants(&name, DECAY.name, due, Optional::Decay) {
        return true;
    }
    let check = against_dc(diplomacy.with_die(play.roll(&name, DECAY.sides, &pair.character, DECAY.name, due)), dc);
    let passed = check.passed;
    play.publish(about!(DecayChecked, pair, check: Some(check)));
    if !passed {
        play.publish(about!(TrustDecayed, pair, from: trust.get(), to: trust.moved(-1).get()));
    }
    true
}

pub fn set_policy(scene: Scene, command: &pb::SetDecayPolicy) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let policy: DecayPolicy = limits::choice("policy", command.policy)?;
    Contact::find(scene, &pair)?;
    Ok(Plan::publish(about!(DecayPolicySet, pair, policy: policy.into())))
}

pub fn keep_in_touch(scene: Scene, command: &pb::KeepInTouch) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    Contact::active(scene, &pair)?;
    Ok(Plan::publish(about!(KeptInTouch, pair)))
}
