use std::{
    collections::BTreeSet,
    io::{self, Read},
    net::{Shutdown, TcpListener, TcpStream},
    thread,
};

use campaign_ledger::pb;
use serde_json::json;

use crate::support::{
    server::{Server, succeeded},
    words::number,
};

/// Runs each `$ ` line of a transcript, and holds what it prints to the lines below it. `UPDATE=1` rewrites those.
fn replay(server: &Server, name: &str) {
    let path = format!("{}/tests/transcripts/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let (expected, mut actual) = (std::fs::read_to_string(&path).unwrap(), String::new());
    for line in expected.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let output = server.client(line).output().unwrap();
        let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert_eq!(output.status.success(), !stderr.contains("error:"), "{line}");
        let notes = stderr.lines().filter(|line| !line.starts_with("Backups "));
        let mut said = stdout + &notes.map(|line| format!("! {line}\n")).collect::<String>();
        if let Some(end) = said.find(" UTC") {
            said.replace_range(end - 19..end + 4, "TIME");
        }
        actual += &format!("$ {line}\n{said}");
    }
    if std::env::var("UPDATE").is_ok() {
        return std::fs::write(path, actual).unwrap();
    }
    actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert_eq!(actual.lines().count(), expected.lines().count());
}

#[test]
fn evenings_in_both_rule_sets_read_as_their_transcripts_and_use_every_command() {
    let (mut server, mut sent) = (Server::started(&[]), BTreeSet::new());
    replay(&server, "trust");
    replay(&server, "points");
    for campaign in ["harbour-lights", "second-thoughts", "city-nights", "far-orbit"] {
        server.api.campaign = campaign.into();
        for sequence in 2..=number(&server.api.state()["sequence"]) {
            let explained = server.api.call("AuditService/ExplainEvent", json!({"sequence": sequence})).unwrap();
            sent.extend(explained["command"].as_object().unwrap().keys().cloned());
        }
    }
    assert_eq!(Vec::from_iter(pb::command::Kind::NAMES.iter().filter(|name| !sent.contains(**name))), [&""; 0]);
}

#[test]
fn on_the_servers_own_machine_no_setting_is_needed_and_all_that_the_demo_suggests_works() {
    let mut server = Server::with(&["--demo"]);
    server.variables.clear();
    server.start().unwrap();
    let suggested =
        campaign_ledger::server::demo::WHAT_TO_TRY.lines().filter_map(|line| line.strip_prefix("  campaign-ledger "));
    for line in suggested {
        assert!(!succeeded(&server.command().args(shlex::split(line).unwrap()).output().unwrap()).is_empty(), "{line}");
    }
    server.api.token = std::fs::read_to_string(server.data().join("admin-token")).unwrap().trim().into();
    server.api.campaign = "harbour-lights".into();
    let played = json!([server.api.events().unwrap(), server.api.state()]).to_string();
    for part in ["criticalFailure", "trustDecayed", "DISPUTE_STATUS_AMENDED", "DISPUTE_STATUS_OPEN"] {
        assert!(played.contains(part), "{part}");
    }
    #[cfg(unix)]
    for (name, mode) in [("admin-token", 0o600), ("", 0o700)] {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&server.data().join(name).metadata().unwrap().permissions())
                & 0o777,
            mode
        );
    }

    let (before, elsewhere) = (server.api.state(), Server::started(&[]));
    let output = server.command().args(["status", "--url", &elsewhere.api.url]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("there is no token for"));
    server.stop();
    server.start().unwrap();
    assert_eq!(server.api.state(), before);
}

#[test]
fn json_gives_the_apis_answer_and_nobodys_text_steers_the_terminal() {
    let server = Server::playing();
    server
        .api
        .call(
            "LedgerService/Execute",
            json!({"command": {"updateNpc": {"npc": "mira", "name": "\u{1b}[2J\u{9b}M\u{202e}\nira"}}}),
        )
        .unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&server.run("status --json")).unwrap(), server.api.state());
    for printed in [
        server.run("status"),
        server.run("log"),
        server.run("log --json"),
        server.run("met ama mira"),
        server.fails("met ama nobody"),
    ] {
        assert!(printed.contains("[2J") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{printed:?}");
    }
    assert!(server.fails("advance 0 --json").contains(r#""reason":"OUT_OF_RANGE""#));
    assert!(server.run("completions bash").contains("level-up"));
}

#[test]
fn a_command_whose_answer_is_lost_is_retried_and_runs_once() {
    let mut server = Server::playing();
    let (listener, direct) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.api.clone());
    server.api.url = format!("http://{}", listener.local_addr().unwrap());
    let api = direct.clone();
    // A link that cuts its first connection once the command has been run, before the answer gets through.
    thread::spawn(move || {
        for (nth, client) in listener.incoming().map(Result::unwrap).enumerate() {
            let mut upstream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), upstream.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            let mut buffer = [0; 4096];
            while let Ok(read @ 1..) = upstream.read(&mut buffer) {
                if (nth == 0 && api.state()["day"] != 1) || io::Write::write_all(&mut &client, &buffer[..read]).is_err()
                {
                    break;
                }
            }
            let _closed_already = client.shutdown(Shutdown::Both);
        }
    });
    assert_eq!(server.run("advance 3d"), "3 days pass. It is day 4.\n");
    assert_eq!(direct.state()["day"], 4);
}

#[test]
fn an_invited_player_plays_from_their_own_terminal() {
    let mut server = Server::playing();
    server.run("propose ama mira 'forge a writ' --risk 1 --cr 7 --skill forgery");
    let invitation = server.run("invite ama --expires 2w");
    assert!(invitation.contains("/sign-in#") && server.run("tokens").contains("player"));
    let admin = std::mem::replace(&mut server.api.token, invitation.trim().rsplit_once('=').unwrap().1.into());
    assert!(server.run("negotiate forge").contains("Mira, who rolled") && !server.run("log").contains("CR"));
    assert!(server.fails("advance 1").contains("the GM's command"));
    let player = std::mem::replace(&mut server.api.token, admin);
    server.run("revoke ama");
    server.api.token = player;
    assert!(server.fails("status").contains("revoked"));
}
