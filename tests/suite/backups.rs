//! Backups of a real server, and who is told when they fail.

use std::fs;

use serde_json::json;

use crate::support::{eventually, server::Server};

#[test]
fn backups_follow_a_running_server_unasked_and_only_grow() {
    let server = Server::playing();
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
}

#[test]
fn an_unmounted_disk_is_not_made_anew_and_the_gm_is_told_everywhere() {
    let mut server = Server::started(&["--backup-dir", "usb/backups"]);
    server.api.begin();
    server.run("backup");
    let (disk, away) = (server.home.path().join("usb"), server.home.path().join("away"));
    let (gm, _) = server.api.invite("role=ROLE_GM");
    let cookie = gm.sign_in();
    let told = |server: &Server| {
        let status = String::from_utf8(server.client("status").output().unwrap().stderr).unwrap();
        let pages = ["/c/c", "/c/c/settings"].map(|path| gm.get(path, ("cookie", &cookie)).1);
        [&status, &pages[0], &pages[1]].map(|text| text.contains("Backups are failing"))
    };
    assert_eq!(told(&server), [false; 3]);

    fs::rename(&disk, &away).unwrap();
    fs::create_dir(&disk).unwrap();
    assert!(server.fails("backup").contains("mount their disk"));
    assert_eq!(told(&server), [true; 3]);
    assert!(!gm.send("ExchangeService/GetBackupStatus", &json!({})).unwrap().to_string().contains("usb"));
    assert!(!server.signal("TERM").success());
    server.start().unwrap();
    assert!(server.greeting.contains("Backups are failing, and were last complete"), "{}", server.greeting);
    assert_eq!(fs::read_dir(&disk).unwrap().count(), 0);

    fs::rename(&away, &disk).unwrap();
    server.run("backup");
    assert_eq!(told(&server), [false; 3]);
    fs::remove_dir_all(&disk).unwrap();
    assert!(server.run("backup --start-afresh").contains("whole and current"));
    assert!(server.run("verify usb/backups/c.ledger").contains("5 events"));
}
