//! A campaign is not its id.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{copy_folder, server::Server, words::rows};

const DELETE: &str = "delete-campaign c --confirm c";

fn listed(server: &Server) -> Vec<Value> {
    rows(&server.api.send("LedgerService/ListCampaigns", &json!({})).unwrap()["campaigns"]).to_vec()
}

/// Its standard output and its standard error.
fn said(server: &Server, line: &str) -> String {
    let output = server.client(line).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The files under a folder that have some words.
fn files_with(folder: &Path, words: &str) -> Vec<String> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_with(&path, words));
        } else if String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(words) {
            found.push(path.display().to_string());
        }
    }
    found
}

#[test]
fn a_stray_backup_of_a_deleted_campaign_is_reported_and_neither_replaces_a_new_one_nor_comes_back() {
    let mut server = Server::playing();
    server.api.act((0..20).map(|_| "addNote text=old".into()));
    server.run("backup");
    let backups = server.data().join("backups");
    let stray = fs::read(backups.join("c.ledger")).unwrap();
    server.run(DELETE);
    server.api.create("TRUST");
    server.api.when("addNote text=new");
    let (live, events) = (listed(&server), server.api.events());
    server.stop();
    fs::write(backups.join("stray.ledger"), stray).unwrap();
    let restored = |server: &mut Server| {
        let said = said(server, "restore --force");
        server.start().unwrap();
        assert_eq!(listed(server)[0]["identity"], live[0]["identity"], "{said}");
        assert_eq!(server.api.events().unwrap()[..2], events.as_ref().unwrap()[..]);
        server.stop();
        said
    };
    assert!(restored(&mut server).contains("stray.ledger is of a campaign \"c\" that was deleted"));
    // The store remembers it, and so do the backups.
    fs::remove_file(backups.join("deletions")).unwrap();
    assert!(restored(&mut server).contains("that was deleted"));
    fs::remove_dir_all(server.data().join("store")).unwrap();
    assert!(restored(&mut server).contains("that was deleted"));
    // With neither, the two are told apart all the same.
    fs::remove_dir_all(server.data().join("store")).unwrap();
    ["backups/deletions", "names"].iter().for_each(|name| fs::remove_file(server.data().join(name)).unwrap());
    assert!(restored(&mut server).contains("stray.ledger is of another campaign with the id \"c\""));
}

#[test]
fn no_two_campaigns_or_servers_sign_under_one_origin_and_an_old_checkpoint_is_of_another_campaign() {
    let servers = [Server::playing(), Server::started(&[])];
    let origin = |server: &Server| server.run("checkpoint").lines().next().unwrap().to_owned();
    let first = origin(&servers[0]);
    servers[0].run("checkpoint --output old");
    let page = servers[0].api.call("LedgerService/ListEvents", json!({"pageSize": 1})).unwrap();
    let kept = servers[0].run(DELETE).rsplit(' ').next().unwrap().trim().to_owned();
    servers[0].api.begin();
    let second = origin(&servers[0]);
    let verdict = servers[0].fails("verify --checkpoint old");
    assert!(verdict.contains("another campaign with the id") && !verdict.contains("rewritten"), "{verdict}");
    let next = servers[0].api.call("LedgerService/ListEvents", json!({"pageToken": page["nextPageToken"]}));
    assert_eq!(next.unwrap_err()["reason"], "INVALID_FIELD");

    servers[0].run(DELETE);
    let [third, fourth] = servers.each_ref().map(|server| {
        server.run(&format!("import {kept}"));
        origin(server)
    });
    assert!(servers[0].run("verify --checkpoint old").contains("Nothing was changed"));
    assert_eq!(std::collections::BTreeSet::from([first, second, third, fourth]).len(), 4);
}

#[test]
fn a_deleted_campaigns_words_leave_the_data_folder_at_the_next_start_wherever_a_kill_cuts_that_short() {
    let mut server = Server::playing();
    server.run("new Other --rules trust");
    let other = crate::support::server::Api { campaign: "other".into(), ..server.api.clone() };
    let (player, _) = other.invite("role=ROLE_VIEWER");
    for api in [&server.api, &other] {
        api.act(
            (0..3_000).map(|n| format!("addNote text='words of {} {n} {}'", api.campaign, "and so on ".repeat(50))),
        );
    }
    server.api.when("addNote text='words of c, in the journal'");
    let events = other.events();
    fs::remove_file(server.run(DELETE).rsplit(' ').next().unwrap().trim()).unwrap();
    server.kill();
    let data = server.data();
    assert_ne!(files_with(&data, "words of c"), [""; 0]);
    let unpurged = server.home.path().join("unpurged");
    copy_folder(&data, &unpurged);
    let starts_whole = |server: &mut Server| {
        server.start().unwrap();
        assert_eq!((files_with(&data, "words of c"), player.events().unwrap().len()), (vec![], 3_001));
        assert_eq!(other.events(), events);
        server.kill();
    };
    starts_whole(&mut server);
    let purged = server.home.path().join("purged");
    copy_folder(&data.join("store"), &purged);
    // The folders of the old store and of its copy, after each step.
    for (old, copy) in
        [("store", "store-unfinished"), ("store", "store-next"), ("store-old", "store-next"), ("store-old", "store")]
    {
        fs::remove_dir_all(&data).unwrap();
        copy_folder(&unpurged, &data);
        fs::rename(data.join("store"), data.join(old)).unwrap();
        copy_folder(&purged, &data.join(copy));
        starts_whole(&mut server);
    }
}

#[test]
fn the_list_has_the_logs_name_after_a_kill_at_any_moment_of_a_rename_or_a_copy() {
    let mut server = Server::playing();
    for round in 0..6 {
        let api = server.api.clone();
        std::thread::scope(|scope| {
            scope.spawn(|| (0..).find(|n| api.attempt(&format!("updateCampaign name=N{round}x{n}")).is_err()));
            scope.spawn(|| (0..4).find(|_| api.call("LedgerService/CopyCampaign", json!({})).is_err()));
            std::thread::sleep(std::time::Duration::from_millis(10 + 7 * round));
            server.kill();
        });
        server.start().unwrap();
        for row in listed(&server) {
            let state = server.api.send("LedgerService/GetState", &json!({"campaign": row["id"]})).unwrap();
            assert_eq!(row["name"], state["name"]);
        }
    }
}

#[test]
fn a_deleted_campaigns_id_means_no_other() {
    let server = Server::started(&[]);
    server.run("new Reef --rules trust");
    server.run("copy-campaign");
    let copy = crate::support::server::Api { campaign: "reef-copy".into(), ..server.api.clone() };
    let (gm, _) = copy.invite("role=ROLE_GM");
    let before = copy.state();
    server.run("delete-campaign reef --confirm reef");
    for line in ["--campaign reef add-npc Tom", "--campaign Reef add-npc Tom", "add-npc Tom", "use reef"] {
        assert!(server.fails(line).contains("was deleted"), "{line}");
        let as_gm = server.client(line).env("CAMPAIGN_LEDGER_TOKEN", &gm.token).output().unwrap();
        assert!(!as_gm.status.success(), "{line}");
    }
    assert_eq!(copy.state(), before);
    server.run("--campaign reef-c add-npc Tom");
    server.run("new Reef --rules trust");
    assert!(server.run("use reef").contains("Using Reef (reef)"));
}

#[test]
fn a_restore_of_one_campaign_tells_only_of_that_and_what_killed_restores_left_is_removed() {
    let mut server = Server::playing();
    server.run("new Other --rules trust");
    server.stop();
    let leftovers = ["reading-abc", "restoring-abc"].map(|name| server.data().join(name));
    let leave = || leftovers.iter().for_each(|folder| fs::create_dir(folder).unwrap());
    leave();
    let told = server.run("restore --force --campaign c");
    assert!(told.contains("c: restored") && !told.contains("other:") && !leftovers[0].exists(), "{told}");
    leave();
    server.start().unwrap();
    assert_eq!((listed(&server).len(), leftovers.map(|folder| folder.exists())), (2, [false; 2]));
}
