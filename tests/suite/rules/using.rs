use campaign_ledger::{error::Refusal::*, pb};
use serde_json::json;

use crate::support::table::{Table, points};

fn service(npc: &str) -> String {
    format!("requestService character=ama npc={npc} type=street description=help")
}

fn call(npc: &str) -> String {
    format!("declareActivation character=ama npc={npc}")
}

/// Three level 3 contacts with a DC of 15, a session, and three hero points.
fn in_the_field() -> Table {
    let t = points();
    for npc in ["a", "b", "c"] {
        t.bought(npc, 3, "pointsSheet.challengeLevel=5");
    }
    t.when("startSession");
    t.refuses(&call("a"), HeroPoints);
    t.when("adjustHeroPoints character=ama change=3");
    t
}

#[test]
fn p12_the_contact_rolls_half_its_level_and_five_and_has_half_the_characters_level_if_none() {
    let t = points();
    t.when("startSession");
    for (npc, level, face, answered) in [("a", 0, 6, false), ("b", 0, 7, true), ("c", 9, 4, false), ("d", 9, 5, true)] {
        t.bought(npc, 1, &format!("pointsSheet.level={level} pointsSheet.knowledge.Tactics=1"));
        let ask = format!("requestInformation character=ama npc={npc} dc=15 question=where @contact={face}");
        t.refuses(&format!("{ask} skill=Law"), SkillMissing);
        t.when(&format!("{ask} 'skill=Knowledge [tactics]'"));
        t.then(&format!("inquiries npc={npc}: answered={answered} delivered=false"));
        t.refuses(&format!("{ask} skill=Tactics"), AlreadyUsed);
    }
}

#[test]
fn p13_a_service_needs_a_session_level_two_an_available_npc_and_one_of_its_types() {
    let t = points();
    t.bought("shallow", 1, "");
    t.bought("doc", 2, "");
    t.refuses(&service("doc"), NoSession);
    t.when("startSession");
    t.refuses(&service("shallow"), ContactLevel);
    t.refuses(&format!("{} type=Legal", service("doc")), TypeMissing);
    t.when("setNpcAvailability npc=doc available=false");
    t.refuses(&service("doc"), NpcUnavailable);
    t.when("setNpcAvailability npc=doc available=true");
    t.when(&service("doc"));
    t.then("connections npc=doc: usedThisSession=true usable=false");
}

#[test]
fn p14_p16_a_failure_spends_the_point_but_not_the_use_and_one_contact_is_the_limit() {
    let t = in_the_field();
    t.when(&call("a"));
    t.refuses(&call("b"), DeclarationWaiting);
    t.refuses(&service("a"), DeclarationWaiting);
    t.when("resolveActivation character=ama @character=8");
    t.refuses(&call("a"), AlreadyUsed);
    t.when(&service("a"));
    t.when(&call("b"));
    t.when("resolveActivation character=ama modifier=1 @character=8");
    t.refuses(&service("b"), AlreadyUsed);
    t.when("retireContact character=ama npc=b");
    t.then("connections npc=b: inField=true");
    t.refuses(&call("c"), AlreadyInField);
    t.when("endSession");
    t.then("connections npc=b: inField=false");
    t.refuses("adjustHeroPoints character=ama change=-2", HeroPoints);
}

#[test]
fn p15_r6_a_call_that_comes_to_nothing_is_refunded() {
    for ending in [
        "resolveActivation character=ama unavailable=true",
        "endSession",
        "retireContact character=ama npc=a",
        "setNpcAvailability npc=a available=false",
        "setCharacterActive character=ama active=false",
    ] {
        let t = in_the_field();
        t.when(&call("a"));
        t.then("characters: heroPoints=2 declaredNpc=a");
        t.when(ending);
        t.then("characters: heroPoints=3 declaredNpc=");
        t.then("connections npc=a: usedThisSession=false inField=false");
    }
}

#[test]
fn p17_an_answer_arrives_once_and_takes_no_later_use() {
    let t = in_the_field();
    for command in [
        &service("a"),
        &service("b"),
        &service("c"),
        "endSession",
        "startSession",
        "markDelivered character=ama npc=a session=1 answer=done",
    ] {
        t.when(command);
    }
    t.refuses("markDelivered character=ama npc=a session=1", AlreadyDelivered);
    t.refuses("markDelivered character=ama npc=a session=2", NoInquiry);
    t.when(&service("a"));
    t.then("inquiries npc=a session=1: delivered=true answer=done");
    let (mut listed, mut token) = (Vec::new(), String::new());
    while listed.is_empty() || !token.is_empty() {
        let page = t.call::<pb::ListInquiriesRequest>(json!({"pageSize": 1, "pageToken": token})).unwrap();
        listed.extend(page.inquiries);
        token = page.next_page_token;
    }
    assert_eq!((listed.len(), listed), (4, t.state().inquiries));
}
