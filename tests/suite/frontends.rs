//! What a frontend leans on: answers as the table, one message for each action, options and names.

use std::collections::BTreeSet;

use campaign_ledger::{error::Refusal, pb};
use serde_json::{Value, json};

use crate::support::{
    campaigns::{BOTH, for_campaigns},
    random::{Dealer, SECRETS},
    server::{Api, Server},
    table::{Table, WIN, points, trust},
    words::{self, number, rows},
};

#[test]
fn a_story_that_holds_a_secret_is_marked_and_every_other_is_the_tables_own() {
    let mut marked_though_public = 0;
    for_campaigns(BOTH, 2, 200, |rule_set, steps| {
        let t = Table::new(rule_set, "");
        for mut rng in steps {
            let request = Dealer { rng: &mut rng, state: &t.state(), secrets: SECRETS }.request();
            let _may_be_refused = t.call::<pb::ExecuteRequest>(request);
        }
        let told = |more: &str| t.ask::<pb::ListEventsRequest>(&format!("narrate=true pageSize=1000 {more}")).events;
        for (ours, theirs) in told("").iter().zip(told("asTable=true")) {
            assert!(!theirs.secret_story);
            assert_eq!(ours.secret_story, !ours.story.is_empty() && ours.story != theirs.story, "{ours:?}");
            marked_though_public += usize::from(ours.secret_story && !ours.secret);
        }
    });
    assert!(marked_though_public > 10);
}

#[test]
fn a_gms_command_is_answered_as_the_table_with_no_secret_in_an_event_a_warning_or_an_error() {
    let t = trust();
    t.contact("mira", 3);
    let as_table = |line: &str| {
        let request = json!({"command": words::request(line)["command"], "asTable": true, "narrate": true});
        t.call::<pb::ExecuteRequest>(request)
    };
    let propose = "proposeTask character=ama npc=mira description=sneak risk=2 cr=7";
    let answer = as_table(&format!("{propose} skill=Stealth")).unwrap();
    let read = format!("narrate=true afterSequence={}", answer.events[0].sequence - 1);
    assert_eq!(answer.events, t.invite("VIEWER", "").ask::<pb::ListEventsRequest>(&read).events);
    let refused = as_table(&format!("{propose} skill=Climb")).unwrap_err();
    assert!(refused.refusal == Refusal::SkillMissing && !refused.message.contains("Stealth"), "{refused}");
    let warned = as_table("updateNpc npc=mira trustSheet.types=[Asassin]").unwrap();
    assert!(warned.warnings.len() == 1 && !json!(warned).to_string().contains("sassin"));
}

fn actions(api: &Api, after: u64, as_table: bool) -> Vec<Value> {
    let head = number(&api.state()["sequence"]);
    let request = json!({"afterSequence": after, "byAction": true, "asTable": as_table});
    let mut actions = Vec::new();
    for message in api.stream("LedgerService/WatchEvents", request) {
        actions.push(message["action"].clone());
        if number(&message["action"]["lastSequence"]) == head {
            break;
        }
    }
    actions
}

#[test]
fn a_watcher_by_action_gets_one_message_for_each_and_one_summary_for_an_amendment() {
    let server = Server::playing();
    let api = &server.api;
    api.when("updateCharacter character=ama trustSheet.diplomacy=30");
    let sheet = number(&api.state()["sequence"]);
    api.when("advanceTime days=9000");
    api.when("addNpc name=Secret");
    api.when(&format!("amend sequence={sheet} reason=typo replacement.updateCharacter.character=ama replacement.updateCharacter.trustSheet.diplomacy=29"));
    api.when("undo");

    let [advance, secret, amendment, undo] = &actions(api, sheet, true)[..] else { panic!() };
    let stories =
        |action: &Value| Vec::from_iter(rows(&action["paragraphs"]).iter().map(|row| row["story"].to_string()));
    assert!(advance["cut"] == true && stories(advance).len() == 20 && stories(advance)[19].contains("It is day 9001"));
    assert_eq!(advance["paragraphs"][0]["rolls"][0]["name"], "decay/ama/mira");
    assert!(stories(secret).is_empty());
    assert!(number(&amendment["lastSequence"]) - number(&amendment["sequence"]) > 200);
    let [summary] = &stories(amendment)[..] else { panic!("{amendment}") };
    assert!(["typo", "diplomacy 29", "decided again"].iter().all(|part| summary.contains(part)), "{summary}");
    assert!(stories(undo).len() == 1 && stories(undo)[0].contains("Undone"), "{undo}");
    assert_eq!(actions(api, sheet, false)[1]["paragraphs"][0]["secretStory"], true);
}

fn option(t: &Table, subject: &str, command: &str) -> pb::CommandOption {
    t.ask::<pb::GetOptionsRequest>(subject).options.into_iter().find(|option| option.command == command).unwrap()
}

#[test]
fn options_say_why_not_for_the_role_the_table_of_commands_and_the_rules() {
    let t = trust();
    t.contact("mira", 3);
    t.propose("t", "mira", 1, "");
    let ama = t.invite("PLAYER", "ama");
    assert!(option(&ama, "character=ama", "negotiate").allowed && option(&t, "npc=mira", "keepInTouch").allowed);
    assert_eq!(option(&ama, "character=ama", "keepInTouch").reason, "NOT_ALLOWED");
    assert_eq!(option(&t, "task=t asTable=true", "negotiate").reason, "NOT_ALLOWED");
    assert_eq!(
        ["endSession", "redo", "undo"].map(|name| option(&t, "", name).reason),
        ["NO_SESSION", "NOTHING_TO_REDO", ""]
    );
    t.when(&format!("negotiate task=t {WIN}"));
    assert_eq!(option(&ama, "task=t", "negotiate").reason, "TASK_STATUS");

    let t = points();
    t.bought("doc", 1, "");
    assert!(!option(&t, "character=ama npc=doc", "deepenContact").stakes.is_empty());
    t.when("adjustCharacter character=ama contactPoints=0");
    assert_eq!(option(&t, "character=ama npc=doc", "deepenContact").reason, "NOT_ENOUGH_POINTS");
}

#[test]
fn an_option_that_needs_no_more_fields_is_allowed_just_when_the_rules_take_it() {
    let bare = [
        "keepInTouch", "endRelationship", "recordInteraction", "grantContact", "abandonContact", "rectifyTrouble",
        "restoreContact", "negotiate", "resolveTask", "cancelTask", "settleFavor", "deepenContact", "retireContact",
        "declareActivation", "grantBackstoryContact",
    ];
    let mut reasons = BTreeSet::new();
    for_campaigns(BOTH, 2, 200, |rule_set, steps| {
        let t = Table::new(rule_set, "");
        for (step, mut rng) in steps.into_iter().enumerate() {
            let state = t.state();
            let _may_be_refused =
                t.call::<pb::ExecuteRequest>(Dealer { rng: &mut rng, state: &state, secrets: SECRETS }.request());
            let Some(character) = state.characters.get(step % 8) else { continue };
            let options = t.ask::<pb::GetOptionsRequest>(&format!("character={}", character.id)).options;
            for option in options.iter().filter(|option| bare.contains(&&*option.command)) {
                let subject = match &*option.task {
                    "" => json!({"character": option.character, "npc": option.npc}),
                    task => json!({"task": task}),
                };
                let checked =
                    t.call::<pb::ExecuteRequest>(json!({"command": {&option.command: subject}, "validateOnly": true}));
                assert_eq!(option.allowed, checked.is_ok(), "{option:?} {checked:?}");
                reasons.insert(option.reason.clone());
            }
        }
    });
    assert!(reasons.len() > 8, "{reasons:?}");
}

#[test]
fn a_name_beats_another_npcs_old_id_on_the_command_line_too_and_a_player_finds_only_whom_they_know() {
    let server = Server::playing();
    server.run("update-npc mira --name Anna");
    server.run("add-npc Mira");
    assert!(
        server.run("status mira").contains("Mira (mira-2)") && server.run("status id:mira").contains("Anna (mira)")
    );
    let resolve =
        |api: &Api| api.call("LedgerService/ResolveName", json!({"kind": "NAME_KIND_NPC", "text": "MIRA"})).unwrap();
    assert_eq!(resolve(&server.api)["id"], "mira-2");
    let seen = resolve(&server.api.invite("role=ROLE_VIEWER").0);
    assert_eq!(seen, json!({"id": "mira", "candidates": [{"id": "mira", "name": "Anna"}]}));
}
