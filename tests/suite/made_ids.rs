//! Ids that nobody chose give nothing away, and never come to mean something else.

use campaign_ledger::pb;
use serde_json::json;

use crate::support::table::{points, trust};

#[test]
fn the_id_that_the_table_sees_does_not_tell_of_a_namesake_whom_it_has_not_met() {
    let t = trust();
    let viewer = t.invite("VIEWER", "");
    t.act(&["addNpc name=Tom notes=secret", "addNpc name=Tom", "addNpc name=Masked", "updateNpc npc=masked name=Tom"])
        .unwrap();
    t.act(&["grantContact character=ama npc=tom-2 trust=2", "grantContact character=ama npc=masked trust=2"]).unwrap();
    let seen = json!([json!(viewer.state()), json!(viewer.events())]).to_string();
    assert!(viewer.state().npcs.len() == 2 && !seen.contains("tom-"), "{seen}");
    t.when("keepInTouch character=ama npc=tom-2");
    t.then("npcs id=tom: notes=secret unmet=true");
    // Where the table knows the first, a number tells it nothing.
    t.act(&[
        "addNpc name=Ann",
        "grantContact character=ama npc=ann trust=2",
        "addNpc name=Ann",
        "grantContact character=ama npc=ann-2 trust=2",
    ])
    .unwrap();
    viewer.then("npcs id=ann-2: name=Ann");

    let t = points();
    t.when("addNpc name=Tom");
    t.when("generateNpc name=Tom year=2026");
    assert!(t.state().npcs.iter().all(|row| row.id != "tom-2"));
}

#[test]
fn replacing_the_command_that_renamed_an_unmet_npc_keeps_the_id_that_the_table_knows() {
    let t = trust();
    let added = t.mark("addNpc name='The Traitor'");
    let renamed = t.mark("updateNpc npc=the-traitor name=Vesna");
    t.when("grantContact character=ama npc=the-traitor trust=2");
    t.when("keepInTouch character=ama npc=vesna");
    let before = t.game();
    let replacements = [
        (renamed, json!({"updateNpc": {"npc": "the-traitor", "name": "Vesna"}})),
        (added, json!({"addNpc": {"name": "The Traitor"}})),
    ];
    for (sequence, replacement) in replacements {
        t.amend(&json!({"sequence": sequence, "reason": "r", "replacement": replacement})).unwrap();
        assert_eq!(t.game(), before);
    }
    t.when(&format!("amend sequence={renamed} replacement.updateNpc.npc=the-traitor replacement.updateNpc.name=Vesna replacement.updateNpc.notes=more"));
    t.then("npcs id=vesna: notes=more");
    assert!(!json!(t.invite("VIEWER", "").events()).to_string().contains("traitor"));
}

#[test]
fn an_inserted_command_takes_no_id_of_a_later_one_and_no_new_one_that_of_an_undone_one() {
    let mut t = trust();
    t.contact("mira", 3);
    let first = t.mark("startSession");
    let adding = [
        "recordDebt character=ama npc=mira amount=500",
        "makeRequest character=ama npc=mira kind=REQUEST_KIND_VISIT",
        "proposeTask character=ama npc=mira description=Errand risk=1 skill=Stealth",
        "addCharacter name=Bo",
        "addNpc name=Hale",
    ];
    t.act(&adding).unwrap();
    t.act(&["repayDebt debt=debt-1 amount=100", "declineRequest playerRequest=request-1", "cancelTask task=errand"])
        .unwrap();
    let undone = t.act(&adding).unwrap().events;
    t.when("undo");
    t.restart();
    for line in adding {
        let replacement = &crate::support::words::request(line)["command"];
        let answer = t
            .amend(&json!({"sequence": first, "reason": "forgotten", "insert": true, "replacement": replacement}))
            .unwrap();
        assert!(answer.events.iter().all(|event| event.kind_name() != "commandDropped"), "{line}");
    }
    t.act(&adding).unwrap();
    for slot in std::collections::BTreeSet::from_iter(undone.iter().map(|event| event.command_sequence)) {
        t.when(&format!("amend sequence={slot} restore=true"));
    }
    let state = t.state();
    assert_eq!(
        [state.debts.len(), state.requests.len(), state.tasks.len(), state.characters.len(), state.npcs.len()],
        [4, 4, 4, 5, 5]
    );
    t.then("debts id=debt-1: amount=400");
    t.then("requests id=request-1: status=DECLINED");
    t.then("tasks id=errand: status=CANCELLED");
}

#[test]
fn a_new_npc_has_none_of_the_notes_of_a_removed_one() {
    let t = trust();
    t.act(&[
        "addNpc name=Tom",
        "addNpc name=Twin",
        "addNote npc=tom gmText=vampire",
        "addNote npc=twin gmText=vampire",
    ])
    .unwrap();
    t.act(&["removeNpc npc=twin mergeInto=tom", "removeNpc npc=tom"]).unwrap();
    t.when("addNpc name=Tom");
    assert_eq!(t.state().npcs[0].id, "tom-2");
    t.act(&["addNpc npc=tom name=Tom", "addNpc npc=twin name=Twin"]).unwrap();
    assert_eq!(t.ask::<pb::SearchRequest>("text=vampire").total, 0);
}
