//! One id is given to campaign after campaign, while tokens are made and revoked and commands keep coming.

use std::{
    fs,
    sync::{
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};

use crate::{
    revocations::HalfSent,
    support::{
        for_seeds,
        postgres::new_database,
        server::{Api, Server},
        words::{self, number},
    },
};

/// What must stay true of a campaign once it is deleted.
struct Life {
    tokens: Vec<String>,
    checkpoint: Value,
    backup: Vec<u8>,
}

/// Sends notes until it is refused, or a failed test has left it alone. It keeps the last sequence that was acknowledged.
fn write(api: &Api, acknowledged: &AtomicU64) {
    let started = Instant::now();
    while started.elapsed().as_secs() < 120
        && let Ok(answer) = api.attempt("addNote text=meanwhile")
    {
        acknowledged.fetch_max(number(&answer["sequence"]), SeqCst);
    }
}

fn revoke_under_way(own: &Api, other: &Api) {
    let (gm, id) = own.invite("name=Revoked role=ROLE_GM");
    let late = HalfSent::call(&gm, "AccessService/CreateToken", words::object("role=ROLE_GM"));
    let of_revoked = || other.events().unwrap().iter().filter(|event| event["actor"] == "Revoked").count();
    thread::scope(|scope| {
        (0..3).for_each(|_| drop(scope.spawn(|| write(&gm, &0.into()))));
        crate::support::eventually("it has written", || of_revoked() > 0);
        own.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
        let head = number(&own.state()["sequence"]);
        assert_eq!(late.finish(), 401);
        scope.spawn(move || {
            thread::sleep(Duration::from_millis(30));
            let later = own.events().unwrap().split_off(head as usize);
            assert!(later.iter().all(|event| event["actor"] != "Revoked"), "a revoked token wrote");
        });
    });
}

fn live(nodes: &[Server], earlier: &[Life], rng: &mut StdRng) -> Life {
    let first = rng.random_range(0..nodes.len());
    let (own, other) = (&nodes[first], &nodes[(first + 1) % nodes.len()]);
    own.api.begin();
    for life in earlier {
        for token in &life.tokens {
            let refusal = Api { token: token.clone(), ..other.api.clone() }.attempt("startSession").unwrap_err();
            assert_eq!(refusal["code"], "unauthenticated");
        }
        let finding = other.api.call("AuditService/CheckCheckpoint", json!({"checkpoint": life.checkpoint})).unwrap();
        assert_eq!(finding["verdict"], "CHECKPOINT_VERDICT_OTHER_CAMPAIGN");
    }
    let checkpoint = own.api.call("AuditService/GetCheckpoint", json!({})).unwrap()["checkpoint"].clone();
    other.run("backup");
    let backup = fs::read(other.data().join("backups/c.ledger")).unwrap();
    let acknowledged = AtomicU64::new(0);
    let is_deleted = AtomicBool::new(false);
    let (heard, has_heard) = mpsc::channel();
    let watched = Api { token: own.api.invite("role=ROLE_VIEWER").0.token, ..other.api.clone() };
    let stream = watched.stream("LedgerService/WatchEvents", json!({}));
    // A stream that froze would never end, so it has a thread that nobody waits for.
    thread::spawn(move || stream.for_each(|message| drop(heard.send(message))));
    let (kept, tokens) = thread::scope(|scope| {
        for node in nodes {
            scope.spawn(|| write(&node.api, &acknowledged));
        }
        (0..3).for_each(|_| revoke_under_way(&own.api, &other.api));
        let inviting = scope.spawn(|| {
            let invite = || other.api.call("AccessService/CreateToken", words::object("role=ROLE_GM")).ok();
            let made = std::iter::from_fn(|| invite().filter(|_| !is_deleted.load(SeqCst))).take(60);
            Vec::from_iter(made.map(|made| made["token"].as_str().unwrap().to_owned()))
        });
        thread::sleep(Duration::from_millis(rng.random_range(0..20)));
        let head = own.api.state()["sequence"].clone();
        let mut messages = std::iter::from_fn(|| has_heard.recv_timeout(Duration::from_secs(10)).ok());
        let is_live = messages.any(|message| message["event"]["sequence"] == head);
        let deleted = own.api.call("LedgerService/DeleteCampaign", json!({"confirm": "c"})).unwrap();
        is_deleted.store(true, SeqCst);
        assert!(is_live && messages.any(|message| !message["error"].is_null()), "the stream froze");
        (deleted["backup"].as_str().unwrap().to_owned(), inviting.join().unwrap())
    });
    let verified: Value = serde_json::from_str(&own.run(&format!("--json verify '{kept}'"))).unwrap();
    assert_eq!(number(&verified["sequence"]), acknowledged.into_inner());
    Life { tokens, checkpoint, backup }
}

/// `restore` gives the flags of a restore, once the nodes have stopped.
fn lives(mut nodes: Vec<Server>, restore: &str, rng: &mut StdRng) {
    let mut earlier = Vec::new();
    for _ in 0..4 {
        earlier.push(live(&nodes, &earlier, rng));
    }
    nodes[0].api.create("TRUST");
    let state = nodes[0].api.state();
    nodes.iter_mut().for_each(Server::stop);
    for node in &nodes {
        for (place, life) in earlier.iter().enumerate() {
            fs::write(node.data().join(format!("backups/stray-{place}.ledger")), &life.backup).unwrap();
        }
        node.run(&format!("restore {restore} --force --drop-later-events"));
    }
    nodes[0].start().unwrap();
    assert_eq!(nodes[0].api.state(), state);
}

#[test]
fn nothing_of_a_revoked_token_or_a_deleted_campaign_lives_on() {
    for_seeds(1, |_, rng| lives(vec![Server::started(&[])], "", rng));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_two_nodes_nothing_of_a_revoked_token_or_a_deleted_campaign_lives_on() {
    for_seeds(1, |_, rng| {
        let url = new_database();
        lives(Vec::from([(); 2].map(|()| Server::started(&["--store", &url]))), &format!("--store {url}"), rng);
    });
}
