//! Two real nodes on one PostgreSQL. `scripts/with-postgres` provides it.

use std::{
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use serde_json::{Value, json};

use crate::support::{
    eventually,
    postgres::new_database,
    server::{Api, Server},
    words::number,
};

fn two_nodes() -> [Server; 2] {
    nodes_on(&new_database())
}

pub fn nodes_on(url: &str) -> [Server; 2] {
    let nodes = thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| Server::started(&["--store", url]))).map(|node| node.join().unwrap())
    });
    nodes[0].api.begin();
    nodes
}

pub fn note(id: &str) -> Value {
    json!({"command": {"recordInteraction": {"character": "ama", "npc": "mira", "note": id, "skipCheck": true}}, "requestId": id})
}

/// Tries each node in turn until one answers.
pub fn insist(apis: &[Api], request: &Value) -> Value {
    let (mut turns, mut answer) = (apis.iter().cycle(), None);
    eventually("a node answers", || match turns.next().unwrap().call("LedgerService/Execute", request.clone()) {
        Ok(given) => answer.replace(given).is_none(),
        Err(error) => {
            assert_eq!(error["code"], "unavailable", "{error}");
            false
        }
    });
    answer.unwrap()
}

/// Each acknowledged event is in the log as it was answered, and nothing else is.
pub fn check(nodes: &[Server; 2], answers: &[Value]) {
    let events = nodes[1].api.events().unwrap();
    assert_eq!(
        (events.len(), Ok(&events), nodes[0].api.state()),
        (5 + answers.len(), nodes[0].api.events().as_ref(), nodes[1].api.state())
    );
    for answer in answers {
        assert_eq!(events[number(&answer["sequence"]) as usize - 1], answer["events"][0]);
    }
    nodes.iter().for_each(|node| node.api.verify());
}

/// Eight writers send 25 commands each, half of them to each node.
pub fn race(nodes: &[Server; 2]) -> Vec<Value> {
    let write = |writer: usize| {
        Vec::from_iter(
            (0..25)
                .map(|n| nodes[writer % 2].api.call("LedgerService/Execute", note(&format!("{writer}-{n}"))).unwrap()),
        )
    };
    thread::scope(|scope| {
        [0, 1, 2, 3, 4, 5, 6, 7]
            .map(|writer| scope.spawn(move || write(writer)))
            .map(|writer| writer.join().unwrap())
            .concat()
    })
}

#[test]
#[ignore = "needs PostgreSQL"]
fn racing_writers_leave_no_gap_or_double_and_a_watcher_on_one_node_sees_them_all() {
    let nodes = two_nodes();
    let watcher = nodes[0].api.stream("LedgerService/WatchEvents", json!({"afterSequence": 5}));
    let mut answers = race(&nodes);
    answers.push(nodes[1].api.call("LedgerService/Execute", note("last")).unwrap());
    check(&nodes, &answers);
    assert!(watcher.take(201).map(|answer| number(&answer["event"]["sequence"])).eq(6..=206));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_request_sent_to_both_nodes_rolls_once_and_an_amendment_on_one_holds_on_the_other() {
    let nodes = two_nodes();
    for n in 0..10 {
        nodes[n % 2]
            .api
            .when(&format!("proposeTask task=t{n} character=ama npc=mira description=x risk=1 skillBonus=0"));
        let request = json!({"command": {"negotiate": {"task": format!("t{n}")}}, "requestId": n.to_string()});
        let [first, second] = thread::scope(|scope| {
            nodes
                .each_ref()
                .map(|node| scope.spawn(|| node.api.call("LedgerService/Execute", request.clone())))
                .map(|call| call.join().unwrap().unwrap())
        });
        assert_eq!((&first, &first["sequence"]), (&second, &nodes[0].api.state()["sequence"]));
    }
    nodes[0].api.when("amend sequence=5");
    assert_eq!((&nodes[1].api.state()["tasks"], nodes[1].api.state()), (&Value::Null, nodes[0].api.state()));
    assert_eq!(nodes[0].run("checkpoint"), nodes[1].run("checkpoint"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_token_revoked_on_one_node_is_dead_on_both() {
    let nodes = two_nodes();
    let (token, id) = nodes[0].api.invite("role=ROLE_VIEWER");
    let other = Api { url: nodes[1].api.url.clone(), ..token };
    let mut stream = other.stream("LedgerService/WatchEvents", json!({"afterSequence": 4}));
    assert_eq!(stream.next().unwrap()["event"]["sequence"], "5");
    nodes[0].api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    assert_eq!(other.call("LedgerService/GetState", json!({})).unwrap_err()["code"], "unauthenticated");
    assert_eq!(stream.next().unwrap()["error"]["code"], "unauthenticated");
}

#[test]
#[ignore = "needs PostgreSQL, and restarts it"]
fn killing_a_node_or_crashing_the_database_loses_nothing_acknowledged() {
    let (mut nodes, done) = (two_nodes(), AtomicBool::new(false));
    let apis = nodes.each_ref().map(|node| node.api.clone());
    let control = |words: &str| {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("$CAMPAIGN_LEDGER_TEST_PG_CTL {words}")])
                .status()
                .unwrap()
                .success()
        )
    };
    let answers = thread::scope(|scope| {
        let write = |writer: usize| {
            let order = [apis[writer % 2].clone(), apis[1 - writer % 2].clone()];
            Vec::from_iter(
                (0..)
                    .take_while(|_| !done.load(Ordering::Relaxed))
                    .map(|n| insist(&order, &note(&format!("{writer}-{n}")))),
            )
        };
        let writers = [0, 1, 2, 3].map(|writer| scope.spawn(move || write(writer)));
        let head = || apis[1].call("LedgerService/GetState", json!({})).map_or(0, |state| number(&state["sequence"]));
        for round in 1..=4 {
            let goal = head() + 30;
            eventually("the writers get on", || head() > goal);
            if round == 2 {
                control("stop --mode immediate");
                assert_eq!(apis[0].get("/healthz", ("accept", "*/*")).0, 503);
                control("start");
            } else {
                nodes[0].kill();
                eventually("the node starts", || nodes[0].start().is_ok());
            }
        }
        done.store(true, Ordering::Relaxed);
        writers.map(|writer| writer.join().unwrap()).concat()
    });
    check(&nodes, &answers);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_command_moves_campaigns_and_tokens_from_sled_over_verified_tls() {
    let (mut server, url) = (Server::started(&["--demo"]), new_database());
    server.api.campaign = "harbour-lights".into();
    let ((kept, _), (revoked, id)) = (server.api.invite("role=ROLE_GM"), server.api.invite("role=ROLE_GM"));
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    let before = (server.api.events(), server.run("checkpoint --campaign ring"));
    server.stop();

    assert!(server.fails(&format!("migrate --store {url}?sslmode=require")).contains("UnknownIssuer"));
    let url = format!("{url}?sslmode=verify-full&sslrootcert={}", std::env::var("CAMPAIGN_LEDGER_TEST_PG_CA").unwrap());
    for _again_too in 0..2 {
        assert_eq!(server.run(&format!("migrate --store {url}")).matches("verified").count(), 2);
    }
    std::fs::remove_dir_all(server.data()).unwrap();
    server.flags = vec!["--store".into(), url];
    server.start().unwrap();
    assert_eq!((kept.events(), server.run("checkpoint --campaign ring")), before);
    assert!(revoked.events().is_err());
}
