use campaign_ledger::error::Refusal::*;

use crate::support::table::{WIN, kinds, trust};

#[test]
fn t19_missing_by_five_is_critical_and_at_risk_one_harmless() {
    let t = trust();
    for (npc, risk, face, status, is_critical) in
        [("four", 2, 5, "ACTIVE", false), ("five", 2, 4, "IN_TROUBLE", true), ("safe", 1, 1, "ACTIVE", true)]
    {
        t.contact(npc, 2);
        t.start(npc, npc, risk, "");
        assert_eq!(
            kinds(&t.when(&format!("advanceTime days=1 @task/{npc}={face}"))).contains(&"criticalFailure"),
            is_critical
        );
        t.then(&format!("relationships npc={npc}: status={status} failureBonus=1"));
    }
}

#[test]
fn t19_t23_trouble_takes_the_npc_from_everyone() {
    let t = trust();
    t.contact("mira", 3);
    t.when("addCharacter name=Bo");
    t.when("grantContact character=bo npc=mira trust=3");
    for task in ["b", "later"] {
        t.when(&format!("proposeTask task={task} character=bo npc=mira description=x risk=1 skillBonus=0 weeks=1"));
    }
    t.when(&format!("negotiate task=b {WIN}"));
    t.botch("mira", 3);
    t.then("tasks id=b: status=CANCELLED");
    t.refuses("negotiate task=later", NpcUnavailable);
    t.refuses("setNpcAvailability npc=mira available=true", ContactInTrouble);
    t.when("recordInteraction character=bo npc=mira");
    t.when("abandonContact character=ama npc=mira");
    t.then("characters id=bo: trustDcPenalty=0");
    t.when(&format!("negotiate task=later {WIN}"));
    t.when("setNpcAvailability npc=mira available=false");
    t.then("tasks id=later: status=CANCELLED");
}

#[test]
fn t20_r13_the_cost_is_fixed_on_the_day_unless_the_gm_names_one() {
    let t = trust();
    for (npc, risk, given, cost) in
        [("a", 2, "", 333), ("b", 3, "", 500), ("c", 4, "", 0), ("d", 3, "cost=0", 0), ("e", 4, "cost=75", 75)]
    {
        t.contact(npc, 4);
        t.refuses(&format!("rectifyTrouble character=ama npc={npc} {given}"), RelationshipStatus);
        t.botch(npc, risk);
        t.when(&format!("updateNpc npc={npc} trustSheet.gearValue=9000"));
        t.when(&format!("rectifyTrouble character=ama npc={npc} {given}"));
        t.then(&format!("relationships npc={npc}: status=ACTIVE trust=4 goldSpent={cost}"));
        t.then(&format!("npcs id={npc}: available=true"));
    }
}

#[test]
fn t20_abandoning_applies_the_table_and_penalties_add_up() {
    for (risk, other, future, dc, available) in
        [(2, 4, 1, 0, true), (3, 3, 2, 5, true), (4, 2, 0, 5, false), (5, 1, 0, 5, false)]
    {
        let t = trust();
        for npc in ["first", "second"] {
            t.contact(npc, 5);
            t.botch(npc, risk);
        }
        t.when("abandonContact character=ama npc=first");
        t.then("relationships npc=first: status=LOST trust=5");
        t.then(&format!("relationships npc=second: status=IN_TROUBLE trust={other}"));
        t.then(&format!("npcs id=first: available={available}"));
        t.when("abandonContact character=ama npc=second");
        t.then(&format!("characters: futureTrustPenalty={} trustDcPenalty={}", 2 * future, 2 * dc));
    }
}

#[test]
fn t21_t22_the_week_runs_out_and_a_public_restoration_refunds_what_was_really_lost_once() {
    let t = trust();
    t.contact("spy", 5);
    t.contact("friend", 3);
    t.contact("gone", 5);
    t.refuses("restoreContact character=ama npc=spy", NothingToRestore);
    t.botch("spy", 5);
    t.when("advanceTime days=7");
    t.then("relationships npc=spy: status=IN_TROUBLE trouble.deadlineDay=9");
    t.when("advanceTime days=1");
    t.when("endRelationship character=ama npc=gone");
    t.when("restoreContact character=ama npc=spy");
    t.then("relationships npc=friend: trust=1");
    t.refuses("restoreContact character=ama npc=spy", NothingToRestore);
    t.when("restoreContact character=ama npc=spy publiclyKnown=true");
    for expected in ["npc=spy: status=ACTIVE trust=5 lastContactDay=10", "npc=friend: trust=3", "npc=gone: trust=1"] {
        t.then(&format!("relationships {expected}"));
    }
    t.then("characters: trustDcPenalty=5");
    t.refuses("restoreContact character=ama npc=spy publiclyKnown=true", NothingToRestore);
}

#[test]
fn t22_a_grant_forfeits_the_refund() {
    let t = trust();
    t.contact("spy", 5);
    t.botch("spy", 5);
    t.when("abandonContact character=ama npc=spy");
    t.when("grantContact character=ama npc=spy");
    t.then("npcs: available=false");
    t.refuses("restoreContact character=ama npc=spy publiclyKnown=true", NothingToRestore);
}

#[test]
fn r12_the_clock_stops_at_trouble_and_on_the_last_day_and_then_passes_it() {
    let t = trust();
    t.contact("spy", 5);
    t.start("t", "spy", 5, "extraTime=2");
    for (day, status) in [(4, "IN_TROUBLE"), (11, "IN_TROUBLE"), (31, "LOST")] {
        t.when("advanceTime days=20 stopOnTrouble=true @task/t=1");
        t.then(&format!("state: day={day}"));
        t.then(&format!("relationships: status={status}"));
    }
}
