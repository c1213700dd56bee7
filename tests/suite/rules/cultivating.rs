use campaign_ledger::error::Refusal::*;

use crate::support::table::{kinds, trust, trust_with};

const MEET: &str = "recordInteraction character=ama npc=mira";

#[test]
fn t1_the_fifth_interaction_or_a_profound_one_makes_a_wary_contact_with_no_check() {
    let t = trust();
    t.npc("mira", "");
    (0..4).for_each(|_| drop(t.when(MEET)));
    t.then("relationships: status=ACQUAINTANCE trust=0 interactions=4");
    assert_eq!(kinds(&t.when(MEET)), ["interactionRecorded", "contactMade"]);
    t.npc("pike", "");
    t.when("recordInteraction character=ama npc=pike profound=true @character=20");
    t.then("relationships npc=pike: status=ACTIVE trust=1 nextCheckDc=20");
}

#[test]
fn t2_a_grant_starts_at_two_less_the_penalty_and_brings_back_the_lost_with_their_bonus() {
    let t = trust();
    t.npc("mira", "");
    t.when("grantContact character=ama npc=mira");
    t.then("relationships: trust=2");
    t.refuses("grantContact character=ama npc=mira", RelationshipStatus);
    t.botch("mira", 2);
    t.refuses("grantContact character=ama npc=mira", ContactInTrouble);
    t.when("abandonContact character=ama npc=mira");
    t.when("grantContact character=ama npc=mira trust=1");
    t.then("relationships: status=ACTIVE trust=1 failureBonus=1");
    t.contact("pike", 4);
    t.then("relationships npc=pike: trust=3");
}

#[test]
fn t3_the_dc_is_the_current_trusts_with_both_penalties_and_profound_adds_five() {
    let t = trust();
    t.when("adjustCharacter character=ama trustDcPenalty=2");
    for (trust, profound, needed) in [(1, false, 18), (2, false, 13), (3, false, 8), (4, false, 13), (1, true, 13)] {
        for (face, after) in [(needed - 1, trust), (needed, trust + 1)] {
            let npc = format!("n{trust}-{face}");
            t.npc(&npc, "");
            t.when(&format!("grantContact character=ama npc={npc} trust={trust} failureBonus=1"));
            t.when(&format!("recordInteraction character=ama npc={npc} profound={profound} @character={face}"));
            t.then(&format!("relationships npc={npc}: trust={after}"));
        }
    }
    t.contact("mira", 5);
    assert_eq!(kinds(&t.when(MEET)), ["interactionRecorded"]);
}

#[test]
fn t4_r5_each_levels_number_has_one_attempt_ever() {
    let t = trust();
    t.contact("mira", 1);
    t.when(&format!("{MEET} skipCheck=true"));
    t.when(&format!("{MEET} @character=1"));
    t.when(&format!("{MEET} @character=20"));
    t.when("levelUp character=ama");
    t.when("levelUp character=ama");
    t.when(&format!("{MEET} @character=20"));
    t.when(&format!("{MEET} @character=20"));
    t.when("updateCharacter character=ama level=3");
    t.when(&format!("{MEET} @character=20"));
    t.then("relationships: trust=2");
}

#[test]
fn t5_decayed_trust_is_regained_without_the_levels_attempt_until_the_gm_sets_it() {
    let t = trust();
    t.contact("mira", 4);
    t.when("advanceTime days=60 @decay/ama/mira=1,1");
    for face in [1, 20] {
        t.when(&format!("{MEET} @character={face}"));
    }
    t.then("relationships: trust=3 pointsDecayed=1");
    t.when("setTrust character=ama npc=mira trust=2 reason=so");
    t.then("relationships: pointsDecayed=0 nextCheckDc=15");
    t.when(&format!("{MEET} @character=1"));
    t.then("relationships: nextCheckDc=0");
}

#[test]
fn t6_t7_an_ended_relationship_costs_nothing_cancels_its_tasks_and_takes_no_interaction() {
    let t = trust();
    t.contact("mira", 3);
    t.contact("pike", 3);
    t.start("t", "mira", 1, "");
    t.refuses("setTrust character=ama npc=mira trust=4", MissingField);
    t.when("endRelationship character=ama npc=mira");
    t.then("relationships npc=mira: status=ENDED trust=3 failureBonus=0");
    t.then("relationships npc=pike: trust=3");
    t.then("tasks: status=CANCELLED");
    t.refuses(MEET, RelationshipStatus);
    t.refuses("setTrust character=ama npc=mira trust=4 reason=so", RelationshipStatus);
}

#[test]
fn r2_a_contact_comes_with_its_past() {
    let t = trust_with("startDay=100");
    t.npc("mira", "");
    t.refuses("grantContact character=ama npc=mira lastContactDay=101", FutureDay);
    t.when("grantContact character=ama npc=mira trust=3 failureBonus=2 lastContactDay=40 attemptUsed=true");
    t.then("relationships: failureBonus=2 nextDecayDay=130 nextCheckDc=0");
}

#[test]
fn r7_r8_r9_a_speaker_helpers_and_the_gm_all_add_their_terms() {
    let t = trust();
    t.contact("mira", 1);
    for (name, bonus) in [("Bo", 9), ("Cy", 0), ("Di", 0)] {
        t.when(&format!("addCharacter name={name} trustSheet.diplomacy={bonus}"));
    }
    for (wrong, refusal) in [
        ("aid=[cy,cy]", InvalidField),
        ("aid=[bo] speaker=bo", InvalidField),
        ("speaker=ama", NotAnotherCharacter),
        ("aid=[ed]", UnknownCharacter),
    ] {
        t.refuses(&format!("{MEET} {wrong}"), refusal);
    }
    let answer = t.when(&format!(
        "{MEET} speaker=bo aid=[cy,di] takeTen=true modifier=-1 modifierReason=rain @aid/cy=10 @aid/di=9"
    ));
    let Some(campaign_ledger::pb::event::Body::TrustCheckRolled(rolled)) = &answer.events[3].body else { panic!() };
    let terms = rolled.check.clone().unwrap().total.unwrap().terms;
    assert_eq!(
        Vec::from_iter(terms.iter().map(|term| (&*term.label, term.value))),
        [("took 10", 10), ("Diplomacy", 9), ("rain", -1), ("aid", 2)]
    );
    assert_eq!(t.rolls().len(), 2);
    t.then("relationships: character=ama trust=2");
}
