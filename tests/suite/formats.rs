//! Data stored by a release opens, whole, in every later one. The files of a released format are never made again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::support::{
    copy_folder, eventually, once_unlocked,
    postgres::{new_database, sql},
    server::{Api, Server},
    words::{matches, rows},
};

/// Every fact that the release served is still served. A later one may add fields.
fn still_holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| still_holds(now, then))
        }
        (_, Value::Object(fields)) => fields.iter().all(|(name, then)| still_holds(&now[name], then)),
        _ => matches(now, then),
    }
}

fn check(api: &Api, expected: &Value) {
    let api = Api { campaign: expected["campaign"].as_str().unwrap().into(), ..api.clone() };
    assert!(still_holds(&api.state(), &expected["state"]), "{}", api.state());
    assert_eq!(api.call("AuditService/GetCheckpoint", json!({})).unwrap()["root"], expected["root"]);
    api.verify();
    let amendment = json!({"sequence": 2, "insert": true, "replacement": {"addNpc": {"name": "Late"}}});
    let preview = api.call("AuditService/PreviewAmendment", json!({"amendment": amendment})).unwrap();
    assert_eq!(
        (rows(&preview["retold"]).len(), &preview["dropped"]),
        (1 + rows(&preview["rulesChanges"]).len(), &Value::Null)
    );
}

fn fixture(format: u32) -> (PathBuf, Value) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}"));
    let expected = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    (folder, expected)
}

fn opens_whole_and_takes_more(mut server: Server, expected: &Value) {
    server.start().unwrap();
    for campaign in rows(&expected["campaigns"]) {
        check(&server.api, campaign);
    }
    let who = |token: &Value| {
        Api { token: token.as_str().unwrap().into(), ..server.api.clone() }.send("AccessService/WhoAmI", &json!({}))
    };
    assert_eq!(
        (&who(&expected["token"]).unwrap()["role"], who(&expected["revokedToken"]).is_err()),
        (&json!("ROLE_PLAYER"), true)
    );

    let api = Api { campaign: "harbour-lights".into(), ..server.api.clone() };
    let player = Api { token: expected["token"].as_str().unwrap().into(), ..api.clone() };
    let listed = player.send("LedgerService/ListCampaigns", &json!({})).unwrap();
    let player = Api { campaign: listed["campaigns"][0]["id"].as_str().unwrap().into(), ..player };
    player.state();
    api.when("advanceTime days=1");
    let events = api.events().unwrap();
    server.kill();
    server.start().unwrap();
    assert_eq!(api.events().unwrap(), events);
    assert_eq!(
        player.send("LedgerService/ListCampaigns", &json!({})).unwrap()["campaigns"][0]["identity"],
        listed["campaigns"][0]["identity"]
    );
}

/// The stores of formats 2 and 3 are as a kill left them, with commands in their journals.
#[test]
fn a_store_of_each_format_opens_whole_and_takes_more() {
    for (folder, expected) in [1, 2, 3].map(fixture) {
        let server = Server::with(&[]);
        copy_folder(&folder.join("data"), &server.data());
        opens_whole_and_takes_more(server, &expected);
    }
}

/// Each folder is named for its store's format. Its tables and archives are of format 1, or beside store 3 of format 2.
#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_tables_of_each_format_open_whole_and_take_more() {
    for (folder, expected) in [1, 3].map(fixture) {
        let url = new_database();
        sql(&url, &fs::read_to_string(folder.join("tables.sql")).unwrap());
        opens_whole_and_takes_more(Server::with(&["--store", &url]), &expected);
        assert_eq!(sql(&url, "SELECT value FROM ledger_settings WHERE name = 'format'").unwrap(), "3");
    }
}

#[test]
fn the_archives_of_each_format_open_whole() {
    for (folder, expected) in [1, 3].map(fixture) {
        let server = Server::started(&[]);
        for campaign in rows(&expected["campaigns"]) {
            let archive = folder.join(format!("{}.ledger", campaign["campaign"].as_str().unwrap()));
            server.run(&format!("import '{}'", archive.display()));
            check(&server.api, campaign);
        }
    }
}

#[test]
fn the_redactions_of_format_2_go_on_hiding_their_commands_words_and_can_be_lifted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-3-redactions");
    let mut expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let server = Server::started(&[]);
    server.run(&format!("import '{}'", folder.join("hushed.ledger").display()));
    // Tags are words now, and a stand-in is named for the command where its words were typed.
    expected["state"]["npcs"][1]["persona"]["tags"] = json!(["[redacted]"]);
    expected["state"]["tasks"][1]["id"] = json!("redacted-23");
    check(&server.api, &expected);
    let api = Api { campaign: "hushed".into(), ..server.api.clone() };
    let times = |words: &str| json!(api.events().unwrap()).to_string().matches(words).count();
    assert_eq!(["vampire", "herring", "zither", "quartermaster", "fudged"].map(times), [0; 5]);
    // The same note was typed twice, and only one of them is redacted.
    assert_eq!(["555 0100", "Harmless", "lighthouse"].map(times), [1, 1, 2]);
    api.when("redactEvent sequence=23 lift=true reason=fine");
    assert_eq!(api.state()["tasks"][1]["id"], "rob-the-quartermaster");
    assert_eq!(times("zither"), 0);
}

#[test]
fn the_backups_of_a_stored_campaign_are_its_own_before_and_after_it_has_an_identity() {
    let (folder, expected) = fixture(3);
    let mut server = Server::with(&[]);
    copy_folder(&folder.join("data"), &server.data());
    fs::create_dir(server.data().join("backups")).unwrap();
    for name in ["harbour-lights.ledger", "ring-station.ledger"] {
        fs::copy(folder.join(name), server.data().join("backups").join(name)).unwrap();
    }
    for _ in 0..2 {
        let output = server.client("restore --force").output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
        server.start().unwrap();
        rows(&expected["campaigns"]).iter().for_each(|campaign| check(&server.api, campaign));
        server.stop();
        assert!(!server.log().contains("kept aside"), "{}", server.log());
    }
}

#[test]
fn a_store_of_a_newer_format_is_refused() {
    let mut server = Server::playing();
    server.stop();
    let db = once_unlocked(|| sled::open(server.data().join("store")));
    db.insert("format", &5u32.to_be_bytes()).unwrap();
    db.flush().unwrap();
    drop(db);
    eventually("it says to upgrade", || {
        server.start().unwrap_err().contains("format 5, and this release reads up to 4")
    });
}

#[test]
fn campaigns_from_before_actions_are_undone_to_their_start_and_redone_and_amended() {
    for (folder, expected) in [1, 2].map(fixture) {
        let mut server = Server::with(&[]);
        copy_folder(&folder.join("data"), &server.data());
        server.start().unwrap();
        for campaign in rows(&expected["campaigns"]) {
            let api = Api { campaign: campaign["campaign"].as_str().unwrap().into(), ..server.api.clone() };
            let game = || {
                let mut state = api.state();
                state["sequence"].take();
                state["disputes"] = rows(&state["disputes"]).iter().map(|dispute| dispute["status"].clone()).collect();
                state
            };
            assert!(api.events().unwrap().iter().all(|event| event["actionSequence"] == event["commandSequence"]));
            let stored = game();

            let undos = std::iter::from_fn(|| api.attempt("undo").ok()).count();
            assert_eq!(api.attempt("undo").unwrap_err()["reason"], "NOTHING_TO_UNDO");
            assert!(undos > 20 && game()["characters"].is_null());
            (0..undos).for_each(|_| drop(api.when("redo")));
            assert_eq!(game(), stored);

            let amended = api.when("amend sequence=2 holdNewTasks=true skipNewDecay=true");
            assert_ne!(game(), stored);
            api.when(&format!("revertAmendment sequence={}", amended["sequence"]));
            assert_eq!(game(), stored);
            api.verify();
        }
    }
}
