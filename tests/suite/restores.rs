//! Real stores are damaged or destroyed here, and got back.

use std::{fs, path::Path};

use serde_json::json;

use crate::support::{
    copy_folder, eventually,
    server::{Api, Server},
    words::number,
};

/// Stopped, with 7 events in `c` and a campaign `late`. The backups in `stale` have 5 events of `c`, and no `late`.
pub fn with_stale_backups() -> Server {
    let mut server = Server::playing();
    server.run("backup");
    server.run("checkpoint --output early");
    copy_folder(&server.data().join("backups"), &server.home.path().join("stale"));
    server.api.when("startSession");
    server.api.when("levelUp character=ama");
    server.run("checkpoint --output late");
    Api { campaign: "late".into(), ..server.api.clone() }.create("TRUST");
    server.stop();
    server
}

fn ruin(path: &Path) {
    fs::write(path, vec![0x55; 4096]).unwrap();
}

#[test]
fn a_destroyed_store_is_refused_and_restored_from_backups_that_were_moved() {
    let mut server = Server::playing();
    let (revoked, id) = server.api.invite("role=ROLE_GM");
    server.run("backup");
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    let request = json!({"command": {"advanceTime": {"days": 90}}, "requestId": "winter"});
    let answer = server.api.call("LedgerService/Execute", request.clone()).unwrap();
    let events = server.api.events().unwrap();
    server.run("checkpoint --output kept");
    assert!(server.fails("restore --force").contains("already using"));
    server.stop();
    assert!(server.fails("restore").contains("--force"));

    fs::remove_dir_all(server.data().join("store")).unwrap();
    assert!(server.start().unwrap_err().contains("campaign-ledger restore"));
    fs::rename(server.data().join("backups"), server.home.path().join("usb")).unwrap();
    fs::remove_dir_all(server.data()).unwrap();
    let said = server.run("restore --backup-dir usb");
    assert!(said.contains(&format!("c: restored up to event {}, day 91", number(&answer["sequence"]))), "{said}");
    assert!(said.contains("Nothing is left to tell how many later events are lost"), "{said}");

    server.start().unwrap();
    let restored = server.api.events().unwrap();
    let (declaration, restored) = restored.split_last().unwrap();
    assert_eq!((restored, &declaration["historyRestored"]["kept"]), (&events[..], &answer["sequence"]));
    assert!(server.run("verify --checkpoint kept").contains("Nothing was changed"));
    assert_eq!(server.api.call("LedgerService/Execute", request), Ok(answer));
    assert_eq!(revoked.call("LedgerService/GetState", json!({})).unwrap_err()["code"], "unauthenticated");
}

#[test]
fn a_stale_backup_never_shortens_a_sound_store_without_the_flag() {
    let mut server = with_stale_backups();
    server.start().unwrap();
    let (player, _) = server.api.invite("role=ROLE_VIEWER");
    let before = (player.events(), server.run("checkpoint --campaign c"));
    server.stop();
    let said = server.run("restore --force --backup-dir stale");
    assert!(said.contains("c: restored up to event 7") && said.contains("late: restored up to event 1"), "{said}");
    server.start().unwrap();
    assert_eq!((player.events(), server.run("checkpoint --campaign c")), before);
    server.stop();

    let newest = fs::read(server.data().join("backups/c.ledger")).unwrap();
    let said = server.run("restore --force --drop-later-events --backup-dir stale");
    assert!(said.contains("c: restored up to event 5") && said.contains("2 acknowledged events could not"), "{said}");
    server.start().unwrap();
    server.stop();
    let mut backups = fs::read_dir(server.data().join("backups")).unwrap();
    assert!(backups.any(|file| fs::read(file.unwrap().path()).unwrap() == newest));
    assert!(server.run("verify data/backups/c.ledger").contains("6 events"));
}

#[test]
fn the_longest_copy_counts_whatever_its_name() {
    for stale_name in ["c (copy).ledger", "c.ledger", "z.LEDGER"] {
        let server = with_stale_backups();
        let backups = server.data().join("backups");
        fs::rename(backups.join("c.ledger"), backups.join("c (2).ledger")).unwrap();
        fs::copy(server.home.path().join("stale/c.ledger"), backups.join(stale_name)).unwrap();
        fs::remove_dir_all(server.data().join("store")).unwrap();
        let said = server.run("restore --force");
        assert!(said.contains("c: restored up to event 7") && !said.contains("could not"), "{said}");
    }
}

#[test]
fn the_journal_gives_what_the_backups_lack_and_the_message_names_a_command_that_works() {
    let mut server = Server::playing();
    server.run("backup");
    let stale = fs::read(server.data().join("backups/c.ledger")).unwrap();
    server.api.when("startSession");
    let events = server.api.events();
    server.kill();
    fs::write(server.data().join("backups/c.ledger"), stale).unwrap();
    ruin(&server.data().join("store/db"));

    let refusal = server.start().unwrap_err();
    assert!(!refusal.contains("backtrace") && !refusal.contains("offset"), "{refusal}");
    let named = refusal.rsplit('`').nth(1).unwrap().strip_prefix("campaign-ledger ").unwrap();
    let said = server.run(named);
    assert!(said.contains("Nothing is lost") && said.contains("The store that was there is in"), "{said}");
    server.start().unwrap();
    assert_eq!(server.api.events(), events);
}

#[test]
fn what_no_source_has_is_counted_for_each_campaign() {
    let server = with_stale_backups();
    fs::remove_dir_all(server.data().join("store")).unwrap();
    let output = server.client("restore --force --backup-dir stale").output().unwrap();
    let said = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(said[0].contains("2 acknowledged events could not be recovered"), "{said:?}");
    assert!(!output.status.success() && said[1].contains("late: none of its 1 acknowledged"), "{said:?}");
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
fn with_the_data_folder_deleted_nothing_is_acknowledged_and_health_fails() {
    let server = Server::playing();
    assert!(server.run("health").contains("ready"));
    eventually("the folder is gone", || fs::remove_dir_all(server.data()).is_ok());
    assert_eq!(server.api.attempt("startSession").unwrap_err()["code"], "unavailable");
    assert_eq!(server.api.get("/healthz", ("accept", "*/*")).0, 503);
    eventually("gRPC health fails", || !server.client("health").output().unwrap().status.success());
    assert_eq!(server.api.attempt("startSession").unwrap_err()["code"], "unavailable");
}

/// Only root can give files away, and only for another user can a folder be unreadable. So each sees one half.
#[cfg(unix)]
#[test]
fn a_restore_leaves_files_to_the_folders_owner_and_an_unreadable_store_is_called_that() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let mut server = with_stale_backups();
    let store = server.data().join("store");
    if chown(server.data(), Some(65_534), Some(65_534)).is_ok() {
        server.run("restore --force");
        let owners =
            [&store, &store.join("db"), &server.data().join("heads")].map(|path| path.metadata().unwrap().uid());
        assert_eq!(owners, [65_534; 3]);
    } else {
        fs::set_permissions(&store, fs::Permissions::from_mode(0o000)).unwrap();
        let said = server.start().unwrap_err();
        fs::set_permissions(&store, fs::Permissions::from_mode(0o700)).unwrap();
        assert!(said.contains("Permission denied") && !said.contains("restore"), "{said}");
    }
}
