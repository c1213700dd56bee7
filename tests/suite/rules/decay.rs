use campaign_ledger::pb::event::Body;

use crate::support::table::{LOSE, trust, trust_with};

#[test]
fn t24_each_kind_of_contact_restarts_the_count() {
    let t = trust();
    t.contact("mira", 3);
    t.propose("big", "mira", 5, "");
    t.propose("small", "mira", 1, "");
    t.start("long", "mira", 1, "weeks=50");
    let contacts = [
        "keepInTouch character=ama npc=mira",
        "recordInteraction character=ama npc=mira skipCheck=true",
        "negotiate task=big",
        &format!("negotiate task=small {LOSE}"),
        "cancelTask task=long",
    ];
    for (step, command) in (1..).zip(contacts) {
        t.when("advanceTime days=10");
        t.when(command);
        t.then(&format!("relationships: nextDecayDay={}", 31 + 10 * step));
    }
    t.when("advanceTime days=10");
    t.when("cancelTask task=big");
    t.then("relationships: nextDecayDay=81");
}

#[test]
fn t25_a_policy_and_the_house_rules_set_the_period_and_a_grant_keeps_the_policy() {
    let t = trust_with("houseRules.decayMonthDays=28 houseRules.decayYearDays=300");
    for (npc, policy, day) in [("a", "MONTHLY", 29), ("b", "YEARLY", 301), ("c", "NEVER", 0)] {
        t.contact(npc, 3);
        t.when(&format!("endRelationship character=ama npc={npc}"));
        t.when(&format!("setDecayPolicy character=ama npc={npc} policy=DECAY_POLICY_{policy}"));
        t.when(&format!("grantContact character=ama npc={npc}"));
        t.then(&format!("relationships npc={npc}: nextDecayDay={day}"));
    }
    t.when("advanceTime days=20");
    t.when("setHouseRules houseRules.decayMonthDays=7");
    t.then("relationships npc=a: nextDecayDay=22");
}

#[test]
fn t25_a_skipped_check_is_gone() {
    let t = trust();
    for npc in ["away", "busy", "idle"] {
        t.contact(npc, 3);
    }
    t.start("t", "busy", 1, "weeks=20");
    t.when("advanceTime days=35 skipDecay=true");
    t.when("setNpcAvailability npc=away available=false");
    t.when("advanceTime days=30");
    t.when("setNpcAvailability npc=away available=true");
    t.when("advanceTime days=24");
    assert_eq!(
        Vec::from_iter(t.rolls().into_iter().skip(2).map(|roll| (roll.name, roll.day))),
        [("decay/ama/idle".into(), 61)]
    );
}

#[test]
fn t26_the_dc_has_the_failure_bonus_but_not_the_penalty_and_trust_stops_at_one() {
    let t = trust();
    t.npc("mira", "");
    t.when("adjustCharacter character=ama trustDcPenalty=5");
    t.when("grantContact character=ama npc=mira trust=3 failureBonus=2");
    let answer = t.when("advanceTime days=365 @decay/ama/mira=7,6,12,11,1");
    let fades = answer.events.iter().filter(|event| matches!(event.body, Some(Body::TrustDecayed(_))));
    assert_eq!(Vec::from_iter(fades.map(|event| event.day)), [61, 121]);
    t.then("relationships: status=ACTIVE trust=1 nextDecayDay=0");
}

#[test]
fn t27_a_day_plays_tasks_in_the_order_agreed_then_deadlines_then_decay_by_id() {
    let t = trust();
    for npc in ["z", "y", "spy", "w", "v"] {
        t.contact(npc, 5);
    }
    t.when("addCharacter name=Abe");
    t.when("grantContact character=abe npc=z trust=5");
    t.when("advanceTime days=21");
    t.botch("spy", 5);
    t.start("second", "w", 1, "weeks=1");
    t.when("cancelTask task=second");
    t.when("advanceTime days=7");
    t.start("late", "w", 1, "");
    t.start("later", "v", 1, "");
    t.when("setTrust character=ama npc=y trust=5 reason=so");
    let answer = t.when("advanceTime days=1 @task/late=20 @task/later=20 @decay/abe/z=20");
    let order = answer
        .events
        .iter()
        .filter(|event| !event.rolls.is_empty() || matches!(event.body, Some(Body::ContactLost(_))));
    // The loss takes Ama's other contacts to Trust 1 before their checks.
    assert_eq!(
        Vec::from_iter(order.map(|event| (event.subjects().character, event.subjects().npc))),
        [("ama", "w"), ("ama", "v"), ("ama", "spy"), ("abe", "z")]
    );
}

#[test]
fn t28_risky_company_is_remembered_for_thirty_days_and_only_for_the_gm() {
    let t = trust();
    t.contact("guard", 1);
    t.contact("mira", 1);
    t.when("updateNpc npc=mira trustSheet.types=[Fence]");
    t.when("recordInteraction character=ama npc=guard skipCheck=true");
    t.when("recordInteraction character=ama npc=mira skipCheck=true");
    t.when("advanceTime days=29");
    t.start("t", "mira", 1, "");
    t.then("attention: npc=mira interactions=1 negotiations=1");
    t.when("advanceTime days=1");
    t.then("attention: interactions=0 negotiations=1");
    assert_eq!(t.invite("VIEWER", "").state().attention, []);
}
