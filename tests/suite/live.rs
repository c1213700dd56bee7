use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use campaign_ledger::{ledger::Submission, pb};
use serde_json::json;

use crate::support::{server::Server, table::trust, wait, words::number};

const WATCH: &str = "LedgerService/WatchEvents";

#[test]
fn watchers_that_join_among_writers_see_each_event_once_and_in_order() {
    let server = Server::playing();
    let api = &server.api;
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).for_each(|_| drop(api.when("keepInTouch character=ama npc=mira"))));
        }
        for _ in 0..8 {
            let after = number(&api.state()["sequence"]) - 3;
            scope.spawn(move || {
                let seen = api.stream(WATCH, json!({"afterSequence": after})).take(205 - after as usize);
                assert!(seen.map(|answer| number(&answer["event"]["sequence"])).eq(after + 1..=205));
            });
        }
    });
    assert_eq!(api.stream(WATCH, json!({"afterSequence": 206})).next().unwrap()["error"]["code"], "not_found");
}

#[test]
fn a_quiet_stream_gets_keep_alives() {
    let server = Server::playing();
    assert_eq!(server.api.stream(WATCH, json!({"afterSequence": 5})).next(), Some(json!({"head": "5"})));
}

#[test]
fn a_stalled_reader_holds_up_nobody_and_later_misses_nothing() {
    let server = Server::playing();
    let stalled = server.api.stream(WATCH, json!({"afterSequence": 5}));
    // Far more than the sockets' buffers hold.
    let command = format!("updateNpc npc=mira notes={}", "語".repeat(10_000));
    (0..500).for_each(|_| drop(server.api.when(&command)));
    assert!(stalled.take(500).map(|answer| number(&answer["event"]["sequence"])).eq(6..506));
}

#[test]
fn log_follow_reconnects_by_itself_with_no_gap_or_repeat() {
    let mut server = Server::playing();
    let mut follower =
        server.client("log --follow --json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut seen =
        lines.map(|line| number(&serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap()["sequence"]));
    let mut sequences = Vec::from_iter(seen.by_ref().take(5));
    for stop in [Server::kill, Server::stop] {
        stop(&mut server);
        server.start().unwrap();
        server.api.when("levelUp character=ama");
        sequences.extend(seen.next());
    }
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!(sequences, [1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn a_read_is_answered_from_the_last_durable_state_while_a_write_holds_the_writer() {
    let table = trust();
    let campaign = wait(table.app.gate.ledger.campaign(&table.campaign)).unwrap();
    let before = table.state();
    let (started, has_started) = mpsc::channel();
    let (finish, may_finish) = mpsc::channel();
    let may_finish = Mutex::new(may_finish);
    let author = table.caller.author();
    let slow_write = campaign.transact_behind_veil(None, move |writer, _| {
        let request = pb::ExecuteRequest { command: Some(pb::Command::of(pb::StartSession {})), ..Default::default() };
        writer.decide(&Submission::new(request, author.clone())?, None)?;
        started.send(()).unwrap();
        // A read that waited for the writer would never send this.
        Ok(may_finish.lock().unwrap().recv_timeout(Duration::from_secs(60)))
    });
    thread::scope(|scope| {
        let write = scope.spawn(|| wait(slow_write));
        has_started.recv().unwrap();
        assert_eq!(table.state(), before);
        assert_eq!(table.events().len() as u64, before.sequence);
        finish.send(()).unwrap();
        assert_eq!(write.join().unwrap(), Ok(Ok(())));
    });
    table.then("state: session=1");
}
