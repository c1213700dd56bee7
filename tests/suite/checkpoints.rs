//! What a saved checkpoint shows, and what it can't be made to show.

use std::{fs, path::Path};

use campaign_ledger::proof::{Checkpoint, Hash, Notary};
use serde_json::json;

use crate::{
    restores::with_stale_backups,
    support::{copy_folder, server::Server},
};

fn read(server: &Server, name: &str) -> String {
    fs::read_to_string(server.home.path().join(name)).unwrap()
}

fn key_of(server: &Server) -> String {
    server.api.call("AuditService/GetCheckpoint", json!({})).unwrap()["verifierKey"].as_str().unwrap().into()
}

/// What `verify` says against the server and against an archive, and what the console tells a viewer.
fn verdicts(server: &Server, checkpoint: &str) -> [String; 3] {
    fs::write(server.home.path().join("tried"), checkpoint).unwrap();
    let archive = format!("{:x}.ledger", rand::random::<u32>());
    server.run(&format!("export --campaign {} --output {archive}", server.api.campaign));
    let [online, offline] = ["", &archive].map(|file| {
        let line = format!("verify {file} --checkpoint tried --campaign {}", server.api.campaign);
        let output = server.client(&line).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.success(), said.contains("Nothing was changed"), "{said}");
        said
    });
    let (viewer, _) = server.api.invite("role=ROLE_VIEWER");
    let path = format!("/c/{}/checkpoint", server.api.campaign);
    [online, offline, viewer.submit(&path, &viewer.sign_in(), &[("text", checkpoint)]).1]
}

#[track_caller]
fn all_say(verdicts: [String; 3], words: &str) {
    let is_right = |said: &String| said.contains(words) && said.contains("rewritten") == words.contains("rewritten");
    assert!(verdicts.iter().all(is_right), "{verdicts:#?}");
}

#[test]
fn a_changed_or_invented_checkpoint_fails_as_such_and_accuses_nobody() {
    let server = Server::playing();
    let kept = server.run("checkpoint");
    all_say(verdicts(&server, &kept), "Nothing was changed");

    let (note, signature) = kept.split_at(kept.len() - 20);
    let other_letter = if signature.starts_with('A') { 'B' } else { 'A' };
    all_say(verdicts(&server, &format!("{note}{other_letter}{}", &signature[1..])), "signature is bad");
    all_say(verdicts(&server, &kept.replace("\n5\n", "\n4\n")), "signature is bad");

    let forger = Notary::from_keys(&Notary::new_keys()).unwrap();
    let invented = forger
        .sign(
            &serde_json::from_value(
                server.api.send("LedgerService/ListCampaigns", &json!({})).unwrap()["campaigns"][0].clone(),
            )
            .unwrap(),
            "",
            5,
            Hash([7; 32]),
        )
        .unwrap();
    all_say(verdicts(&server, &invented), "nothing shows that its key is this server");
    assert!(server.fails(&format!("verify --checkpoint tried --key {}", key_of(&server))).contains("signature is bad"));
}

#[test]
fn another_servers_key_fails_until_both_are_pinned() {
    let (old, new) = (Server::playing(), Server::started(&[]));
    old.run("export --output moved.ledger");
    new.run(&format!("import '{}'", old.home.path().join("moved.ledger").display()));
    all_say(verdicts(&new, &old.run("checkpoint")), "now signs with another key");
    new.run(&format!("verify --checkpoint tried --key {} --key {}", key_of(&old), key_of(&new)));
}

#[test]
fn a_declared_restore_is_told_from_a_rewrite_and_is_signed_under_another_origin() {
    let mut server = with_stale_backups();
    server.run("restore --force --drop-later-events --backup-dir stale");
    server.start().unwrap();
    server.api.when("startSession");
    all_say(verdicts(&server, &read(&server, "early")), "Nothing was changed");
    all_say(verdicts(&server, &read(&server, "late")), "#6 records a restore");

    let [lost, now] =
        [read(&server, "late"), server.run("checkpoint --campaign c")].map(|text| Checkpoint::parse(&text).unwrap());
    assert!((lost.size, &lost.key) == (now.size, &now.key) && lost.root != now.root && lost.branch != now.branch);
}

#[test]
fn a_checkpoint_that_release_0_2_saved_still_verifies() {
    let (mut server, fixture) =
        (Server::with(&[]), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2"));
    copy_folder(&fixture.join("data"), &server.data());
    server.start().unwrap();
    server.api.campaign = "harbour-lights".into();
    server.api.when("advanceTime days=1");
    let kept = fs::read_to_string(fixture.join("harbour-lights.checkpoint")).unwrap();
    all_say(verdicts(&server, &kept), "Nothing was changed");
}
