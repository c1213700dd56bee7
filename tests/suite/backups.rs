//! Real stores are destroyed here, and got back.

use std::fs;

use serde_json::json;

use crate::support::{copy_folder, eventually, server::Server, words::number};

#[test]
fn a_destroyed_store_is_refused_and_restored_whole_from_backups_that_were_moved() {
    let mut server = Server::playing();
    let (revoked, id) = server.api.invite("role=ROLE_GM");
    server.run("backup");
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    let request = json!({"command": {"advanceTime": {"days": 90}}, "requestId": "winter"});
    let answer = server.api.call("LedgerService/Execute", request.clone());
    let before = (server.api.events(), server.api.call("AuditService/GetCheckpoint", json!({})));
    assert!(server.fails("restore --force").contains("already using"));
    server.stop();
    assert!(server.fails("restore").contains("--force"));

    fs::remove_dir_all(server.data().join("store")).unwrap();
    assert!(server.start().unwrap_err().contains("campaign-ledger restore"));
    fs::rename(server.data().join("backups"), server.home.path().join("usb")).unwrap();
    fs::remove_dir_all(server.data()).unwrap();
    let said = server.run("restore --backup-dir usb");
    assert!(
        said.contains(&format!("c: restored up to event {}, day 91", number(&answer.as_ref().unwrap()["sequence"]))),
        "{said}"
    );

    server.start().unwrap();
    assert_eq!((server.api.events(), server.api.call("AuditService/GetCheckpoint", json!({}))), before);
    assert_eq!(server.api.call("LedgerService/Execute", request), answer);
    assert_eq!(revoked.call("LedgerService/GetState", json!({})).unwrap_err()["code"], "unauthenticated");
}

#[test]
fn backups_follow_a_running_server_unasked_and_only_grow() {
    let mut server = Server::playing();
    server.run("backup");
    let path = server.data().join("backups/c.ledger");
    let first = fs::read(&path).unwrap();
    server.api.when("startSession");
    eventually("the backup has the new event", || {
        server
            .client("verify data/backups/c.ledger")
            .output()
            .is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("6 events"))
    });
    assert!(fs::read(&path).unwrap().starts_with(&first));

    server.kill();
    fs::write(server.data().join("store/db"), vec![0x55; 4096]).unwrap();
    assert!(server.start().unwrap_err().contains("campaign-ledger restore"));
    assert!(server.run("restore --force").contains("The store that was there is in"));
    server.start().unwrap();
    assert_eq!(server.api.state()["sessionOpen"], true);
}

#[test]
fn a_damaged_backup_restores_as_far_as_it_is_sound_and_is_mended_while_the_store_lives() {
    let mut server = Server::playing();
    server.run("backup");
    server.api.when("startSession");
    server.stop();
    let path = server.data().join("backups/c.ledger");
    let mut bytes = fs::read(&path).unwrap();
    *bytes.iter_mut().nth_back(80).unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();

    let output = server.client("restore --data-dir elsewhere --backup-dir data/backups").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("up to event 5,")
            && String::from_utf8_lossy(&output.stderr).contains("damaged at byte")
    );
    server.start().unwrap();
    server.run("backup");
    assert!(server.run("verify data/backups/c.ledger").contains("6 events"));
}

#[test]
fn a_backup_that_has_more_than_the_store_is_never_written_over() {
    let mut server = Server::playing();
    server.stop();
    let (old, backups) = (server.home.path().join("old"), server.data().join("backups"));
    copy_folder(&backups, &old);
    server.start().unwrap();
    server.api.when("startSession");
    server.stop();
    let newest = fs::read(backups.join("c.ledger")).unwrap();
    server.run("restore --force --backup-dir old");
    server.start().unwrap();
    server.stop();
    assert!(fs::read_dir(&backups).unwrap().any(|file| fs::read(file.unwrap().path()).unwrap() == newest));
    assert!(server.run("verify data/backups/c.ledger").contains("5 events"));
}
