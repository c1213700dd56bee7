//! Actions of several steps, and undoing and redoing them (R21 to R24).

use campaign_ledger::{error::Refusal::*, pb, wording::paragraphs::paragraphs};
use serde_json::json;

use crate::support::{
    table::{LOSE, Table, WIN, kinds, points, trust},
    words::{self, request},
};

const PROPOSE: &str = "proposeTask character=ama npc=mira description='run an errand' risk=1 skill=Stealth";

fn party() -> Table {
    let t = trust();
    t.when("addCharacter name=Bo level=3");
    t.contact("mira", 3);
    t
}

fn story(t: &Table, command: &str) -> String {
    let mut request = request(command);
    request["narrate"] = json!(true);
    t.call::<pb::ExecuteRequest>(request).unwrap().events[0].story.clone()
}

#[test]
fn r21_a_step_takes_its_task_from_the_one_before_and_a_retry_gets_the_first_answer() {
    let mut t = party();
    let mut action = words::action(&[PROPOSE, &format!("negotiate {WIN}"), "resolveTask @task=20,7"]);
    action["requestId"] = json!("ask");
    let first = t.call::<pb::ExecuteRequest>(action.clone()).unwrap();
    t.then("tasks id=run-an-errand: status=SUCCEEDED");
    assert_eq!(first.unused_dice, [pb::TableDice { roll: "task/run-an-errand".into(), faces: vec![7] }]);
    t.restart();
    assert_eq!(t.call::<pb::ExecuteRequest>(action).unwrap(), first);
}

#[test]
fn r22_a_slip_in_any_step_refuses_the_action_even_after_a_step_that_would_roll() {
    let t = party();
    let before = t.state();
    for (last, refusal) in [
        ("resolveTask @task=21", InvalidDice),
        ("resolveTask @contact=3", InvalidDice),
        ("advanceTime days=0", OutOfRange),
        ("levelUp character=Not_An_Id", InvalidId),
        ("undo", InvalidField),
    ] {
        let error = t.act(&[PROPOSE, "negotiate", last]).unwrap_err();
        assert!(error.refusal == refusal && error.message.starts_with("step 3: "), "{last}: {error}");
    }
    let unrolled = t.act(&[PROPOSE, &format!("negotiate {LOSE}"), "resolveTask"]);
    assert_eq!(unrolled.unwrap_err().refusal, TaskStatus);
    assert_eq!(t.act(&["keepInTouch character=ama npc=mira"; 1_001]).unwrap_err().refusal, TooLarge);
    let mut both = words::action(&["startSession"]);
    both["command"] = json!({"startSession": {}});
    assert_eq!(t.call::<pb::ExecuteRequest>(both).unwrap_err().refusal, InvalidField);
    assert_eq!(t.state(), before);
    assert_eq!(t.act(&["keepInTouch character=ama npc=mira"; 1_000]).unwrap().events.len(), 1_000);
}

#[test]
fn r22_once_the_server_has_rolled_a_refused_step_is_skipped_and_an_optional_one_always_is() {
    let t = party();
    let answer = t.act(&[PROPOSE, "negotiate modifier=-100", "resolveTask", "levelUp character=bo"]).unwrap();
    assert_eq!(Vec::from_iter(answer.skipped.iter().map(|row| (row.step, &*row.reason))), [(3, "TASK_STATUS")]);
    t.then("characters id=bo: level=4");

    let mut action = words::action(&[PROPOSE, &format!("negotiate {LOSE}"), "resolveTask"]);
    action["steps"][2]["optional"] = json!(true);
    assert_eq!(t.call::<pb::ExecuteRequest>(action).unwrap().skipped.len(), 1);
}

#[test]
fn r21_each_of_a_players_steps_is_authorized_before_any_is_played() {
    let t = party();
    t.when("grantContact character=bo npc=mira trust=3");
    t.propose("own", "mira", 1, "");
    t.when("proposeTask task=other character=bo npc=mira description=x risk=1 skill=Stealth");
    let player = t.invite("PLAYER", "ama");
    for second in ["negotiate task=other", "levelUp character=ama", "negotiate modifier=5", "negotiate @character=20"] {
        assert_eq!(player.act(&["negotiate task=own", second]).unwrap_err().refusal, NotAllowed, "{second}");
    }
    assert_eq!(t.rolls(), []);
    for command in ["undo", "redo", "revertAmendment sequence=2"] {
        player.refuses(command, NotAllowed);
    }
}

#[test]
fn r23_events_say_where_they_belong_and_two_commands_never_share_a_paragraph() {
    let t = party();
    let answer = t.act(&["keepInTouch character=ama npc=mira"; 2]).unwrap();
    let first = answer.events[0].sequence;
    let undo = t.mark("undo");
    let redo = t.mark("redo");
    let events = t.ask::<pb::ListEventsRequest>(&format!("afterSequence={} narrate=true", first - 1)).events;
    assert_eq!(paragraphs(&events[..2]).len(), 2);
    let places = |events: &[pb::Event]| {
        Vec::from_iter(events.iter().map(|event| (event.action_sequence, event.command_sequence, event.rewrite)))
    };
    let mut expected = vec![(first, first, false), (first, first + 1, false)];
    for action in [undo, redo] {
        expected.extend([
            (action, action, false),
            (action, action, false),
            (action, first, true),
            (action, first + 1, true),
        ]);
    }
    assert_eq!(places(&events), expected);
    assert_eq!(places(&t.invite("VIEWER", "").events()[first as usize - 1..]), expected);
}

#[test]
fn r24_undo_takes_a_whole_action_and_says_so_and_steps_over_disputes() {
    let t = party();
    t.when("startSession");
    let levels = t.act(&["levelUp character=ama", "levelUp character=bo"]).unwrap().events[0].sequence;
    t.when("openDispute sequence=2 claim=why");
    let took = "Ama reaches level 4. Bo reaches level 4.";
    assert_eq!(t.ask::<pb::GetLastCommandRequest>("").undo.unwrap().story, took);
    assert_eq!(story(&t, "undo reason=early"), format!("Undone (#{levels}, “early”): {took}"));
    t.then("characters id=ama: level=3");
    t.when("undo");
    t.then("state: session=0");
    t.when("redo");
    assert_eq!(t.ask::<pb::GetLastCommandRequest>("").redo.unwrap().story, took);
    assert_eq!(story(&t, "redo"), format!("Redone (#{levels}): {took}"));
    t.then("characters id=bo: level=4");
    t.refuses("redo", NothingToRedo);

    t.when("undo");
    t.when("endSession");
    t.refuses("redo", NothingToRedo);
    Table::new("TRUST", "").refuses("undo", NothingToUndo);
}

#[test]
fn r24_a_redo_brings_back_the_servers_dice_and_luck_counts_them_once() {
    let t = party();
    t.act(&[PROPOSE, "negotiate"]).unwrap();
    let faces = |t: &Table| Vec::from_iter(t.rolls().iter().filter(|roll| !roll.superseded).map(|roll| roll.face));
    let rolled = faces(&t);
    t.when("undo");
    assert_eq!((faces(&t), t.state().tasks), (vec![], vec![]));
    t.when("redo");
    assert_eq!(faces(&t), rolled);
    let luck = t.ask::<pb::GetLuckRequest>("");
    assert_eq!((luck.groups.last().unwrap().rolls, luck.undone), (2, 0));
}

#[test]
fn r24_a_ruling_is_undone_and_redone_and_the_past_keeps_each_state_of_its_dispute() {
    let t = points();
    let level = t.mark("levelUp character=ama");
    t.when(&format!("openDispute dispute=d sequence={level} claim=early"));
    let mut past = Vec::new();
    for (command, status) in [
        ("resolveDispute dispute=d ruling=no".to_owned(), "UPHELD ruling=no"),
        ("undo".into(), "OPEN ruling=''"),
        (format!("resolveDispute dispute=d ruling=yes amendment.sequence={level}"), "AMENDED ruling=yes"),
        ("undo".into(), "OPEN"),
        ("redo".into(), "AMENDED ruling=yes"),
    ] {
        t.when(&command);
        t.then(&format!("disputes: status={status}"));
        past.push(t.state());
    }
    t.then("characters: level=9");
    for state in past {
        assert_eq!(t.ask::<pb::GetStateRequest>(&format!("asOfSequence={}", state.sequence)), state);
    }
}

#[test]
fn an_import_is_one_action() {
    let t = trust();
    let before = t.game();
    let roster =
        base64::Engine::encode(&base64::prelude::BASE64_STANDARD, "character,npc,trust\nAma,Mira,3\nBo,Pike,2\n");
    t.call::<pb::ImportRosterRequest>(json!({"data": roster})).unwrap();
    let imported = t.game();
    assert_eq!(imported.relationships.len(), 2);
    t.when("undo");
    assert_eq!(t.game(), before);
    t.when("redo");
    assert_eq!(t.game(), imported);
}

#[test]
fn undoing_a_secret_tells_the_table_nothing_of_it() {
    let t = trust();
    t.npc("lich", "");
    assert_eq!(kinds(&t.when("undo reason='no lich yet'")), ["actionTakenBack", "actionDetailed", "commandVoided"]);
    t.when("redo reason='the lich after all'");
    let seen = t.invite("VIEWER", "").ask::<pb::ListEventsRequest>("narrate=true").events;
    assert!(!json!(seen).to_string().contains("lich"));
    assert_eq!(seen[3].story, "Undone (#3): something behind the GM's screen.");
}
