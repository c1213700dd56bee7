//! Words that were taken back.

use serde_json::json;

use crate::{
    leaks::{everything, spelled_out},
    support::{
        server::Server,
        table::WIN,
        words::{number, rows},
    },
};

#[test]
fn no_method_page_or_tables_archive_shows_the_words_in_any_version_and_the_dice_and_checkpoints_stand() {
    let mut server = Server::playing();
    let api = server.api.clone();
    api.when("startSession");
    let visit =
        number(&api.when("recordInteraction character=ama npc=mira note='ring 555 0100' @character=17")["sequence"]);
    let task = number(
        &api.when("proposeTask character=ama npc=mira description='call 555 0199' risk=1 skill=Forgery")["sequence"],
    );
    api.when(&format!("negotiate task=call-555-0199 {WIN}"));
    api.when("advanceTime days=1 @task/call-555-0199=20");
    let again = "replacement.recordInteraction.character=ama replacement.recordInteraction.npc=mira";
    api.when(&format!("amend sequence={visit} {again} replacement.recordInteraction.note='ring 555 0111'"));
    api.when("undo");
    api.when("redo");
    server.run("checkpoint --output before.checkpoint");
    let faces = || {
        json!(Vec::from_iter(
            rows(&api.call("AuditService/ListRolls", json!({})).unwrap()["rolls"])
                .iter()
                .map(|roll| roll["face"].clone())
        ))
    };
    let dice = faces();

    for sequence in [visit, task] {
        server.run(&format!("redact {sequence} --why private"));
    }
    server.stop();
    server.start().unwrap();
    let has_words = |text: &str| ["555 01", "555-01"].iter().any(|words| text.contains(words));
    for (route, answer) in ["PLAYER", "VIEWER"].into_iter().flat_map(|role| everything(&server, role)) {
        assert!(!has_words(&spelled_out(&answer)), "{route}: {answer}");
    }
    for line in [
        "log",
        "status mira",
        "chronicle --secrets",
        "why ama mira",
        "rolls",
        "rolls --output -",
        &format!("why {task}"),
    ] {
        assert!(!has_words(&server.run(line)), "{line}");
    }
    assert!(server.run("log").contains("[redacted]") && server.run("find 555").contains("Nothing matches"));
    assert_eq!(faces(), dice);
    server.run("verify --checkpoint before.checkpoint");

    let archived = |flags: &str| {
        server.run(&format!("export {flags} --output a.ledger"));
        server.run("verify a.ledger --checkpoint before.checkpoint");
        has_words(&String::from_utf8_lossy(&std::fs::read(server.home.path().join("a.ledger")).unwrap()))
    };
    assert_eq!([archived("--for-table"), archived("")], [false, true]);

    // The task goes on working under its stand-in.
    let stand_in = api.state()["tasks"][0]["id"].as_str().unwrap().to_owned();
    api.when(&format!("addNote task={stand_in} text=done"));
    server.run(&format!("redact {visit} --lift --why 'not private after all'"));
    assert!(server.run("log").contains("ring 555 0111"));
    assert!(server.fails("redact 4 --why nothing").contains("no words were typed"));
}
