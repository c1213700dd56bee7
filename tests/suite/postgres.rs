//! Real nodes on a PostgreSQL that fails over, falls silent, or is set up in one of the usual other ways.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use serde_json::json;

use crate::{
    nodes::{check, insist, nodes_on, note, race},
    support::{
        eventually,
        postgres::{Beside, Relay, at_port, new_database, port_of, sql, variable},
        server::{Api, Server},
        words::{number, rows},
    },
};

#[test]
#[ignore = "needs PostgreSQL"]
fn after_a_failover_to_a_standby_that_is_behind_play_goes_on_and_the_loss_is_declared_and_kept() {
    let (url, standby) = (new_database(), Beside::standby());
    let (relay, standby_url) = (Relay::to(port_of(&url)), at_port(&url, standby.port));
    let nodes = nodes_on(&at_port(&url, relay.port));
    let apis = nodes.each_ref().map(|node| node.api.clone());
    nodes[0].run("checkpoint --output before");
    let written = sql(&url, "SELECT pg_current_wal_lsn()").unwrap();
    let has_all = format!("SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{written}'");
    eventually("the standby has caught up", || sql(&standby_url, &has_all).is_some());
    sql(&standby_url, "SELECT pg_promote()");

    // Only the second node knows of this commit, and the first then writes another in its place.
    insist(&apis[1..], &note("lost"));
    nodes[1].run("checkpoint --output after");
    relay.fail_over(standby.port);
    assert_eq!(insist(&apis[..1], &note("first"))["sequence"], "6");
    insist(&apis[1..], &note("second"));

    let events = apis[0].events().unwrap();
    let loss = &events[6]["historyRestored"];
    assert_eq!((events.len(), &loss["kept"], &loss["acknowledged"]), (8, &json!("5"), &json!("6")));
    assert_eq!(Ok(&events), apis[1].events().as_ref());
    apis.iter().for_each(|api| api.verify());
    assert!(nodes[0].run("verify --checkpoint before").contains("Nothing was changed"));
    assert!(nodes[1].fails("verify --checkpoint after").contains("#7 records a failover"));

    eventually("the lost history is kept", || nodes[1].log().contains("kept as an archive"));
    assert!(nodes[1].log().contains("HAS LOST EVENTS"));
    let kept = fs::read_dir(nodes[1].data().join("lost")).unwrap().next().unwrap().unwrap().path();
    assert!(nodes[1].run(&format!("verify '{}' --checkpoint after", kept.display())).contains("6 events"));
    nodes[1].run("backup");
    assert!(nodes[1].run("verify data/backups/c.ledger").contains("8 events"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failover_is_declared_once_whatever_each_node_knew_and_also_where_it_lost_a_deletion() {
    let (url, standby) = (new_database(), Beside::standby());
    let (relay, standby_url) = (Relay::to(port_of(&url)), at_port(&url, standby.port));
    let nodes = nodes_on(&at_port(&url, relay.port));
    let at = |campaign: &str| nodes.each_ref().map(|node| Api { campaign: campaign.into(), ..node.api.clone() });
    let [played, remade, deleted] = ["c", "remade", "deleted"].map(at);
    [&remade, &deleted].iter().for_each(|apis| apis[0].begin());
    let written = sql(&url, "SELECT pg_current_wal_lsn()").unwrap();
    let has_all = format!("SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{written}'");
    eventually("the standby has caught up", || sql(&standby_url, &has_all).is_some());
    sql(&standby_url, "SELECT pg_promote()");

    insist(&played[..1], &note("lost"));
    insist(&played[1..], &note("lost too"));
    for apis in [&remade, &deleted] {
        apis[0].call("LedgerService/DeleteCampaign", json!({"confirm": apis[0].campaign})).unwrap();
    }
    remade[1].begin();
    remade.iter().for_each(|api| drop(api.state()));
    relay.fail_over(standby.port);
    for apis in [played, remade, deleted] {
        insist(&apis[..1], &note("first"));
        insist(&apis[1..], &note("second"));
        let declared = apis[0].events().unwrap().iter().filter(|event| !event["historyRestored"].is_null()).count();
        assert_eq!(declared, 1, "{}", apis[0].campaign);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn restore_replaces_one_damaged_campaign_while_the_nodes_run() {
    let url = new_database();
    let nodes = nodes_on(&url);
    nodes[0].run("new Other --rules trust");
    nodes[0].api.when("startSession");
    nodes[0].run("backup");
    let events = nodes[1].api.events().unwrap();
    let restore = format!("restore --store {url} --campaign c");
    assert!(nodes[0].run(&restore).contains("left as it is, sound up to event 6"));

    sql(&url, "UPDATE ledger_entries SET entry = set_byte(entry, 60, get_byte(entry, 60) # 1) WHERE sequence = 3");
    assert!(nodes[0].fails(&restore).contains("--force"));
    let said = nodes[0].run(&format!("{restore} --force"));
    assert!(said.contains("c: restored up to event 6") && said.contains("Nothing is lost") && !said.contains("other"));
    for node in &nodes {
        assert_eq!(node.api.events().unwrap()[..6], events);
        node.api.when("levelUp character=ama");
        node.api.verify();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn calls_on_silent_connections_fail_together_and_new_connections_serve() {
    let url = new_database();
    let relay = Relay::to(port_of(&url));
    let node = Server::started(&["--store", &at_port(&url, relay.port)]);
    node.api.begin();
    relay.is_down.store(true, SeqCst);
    relay.silence();
    thread::scope(|scope| {
        for n in 0..40 {
            let api = &node.api;
            scope.spawn(move || {
                let error = api.call("LedgerService/Execute", note(&n.to_string())).unwrap_err();
                assert_eq!(error["reason"], "STORE_UNAVAILABLE", "{error}");
            });
        }
    });
    relay.is_down.store(false, SeqCst);
    assert_eq!(insist(std::slice::from_ref(&node.api), &note("0"))["sequence"], "6");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn watchers_add_no_statements_to_a_command_or_a_sign_in() {
    let url = new_database();
    let relay = Relay::to(port_of(&url));
    let nodes = nodes_on(&at_port(&url, relay.port));
    let (viewer, _) = nodes[0].api.invite("role=ROLE_VIEWER");
    let watch = |_| viewer.stream("LedgerService/WatchEvents", json!({"afterSequence": 4}));
    let mut watchers = Vec::from_iter((0..100).map(watch));
    let mut all_hear = |sequence: u64| {
        watchers
            .iter_mut()
            .for_each(|watcher| assert_eq!(number(&watcher.next().unwrap()["event"]["sequence"]), sequence))
    };
    all_hear(5);
    let before = relay.messages.load(SeqCst);
    for n in 0..10 {
        nodes[n % 2].api.call("LedgerService/Execute", note(&n.to_string())).unwrap();
        all_hear(6 + n as u64);
        viewer.sign_in();
    }
    // A statement for each watcher would be 2,000.
    let statements = relay.messages.load(SeqCst) - before;
    assert!(statements < 400, "{statements}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_amendment_lands_while_another_node_writes_without_a_pause() {
    let (nodes, done) = (nodes_on(&new_database()), AtomicBool::new(false));
    nodes[0].api.act((0..3_000).map(|_| "keepInTouch character=ama npc=mira".to_owned()));
    let amended = thread::scope(|scope| {
        scope.spawn(|| {
            for n in (0..).take_while(|_| !done.load(SeqCst)) {
                nodes[1].api.call("LedgerService/Execute", note(&n.to_string())).unwrap();
            }
        });
        eventually("the writer gets on", || number(&nodes[0].api.state()["sequence"]) > 3_020);
        let amended = nodes[0].api.attempt("amend sequence=5 replacement.grantContact.character=ama replacement.grantContact.npc=mira replacement.grantContact.trust=4");
        done.store(true, SeqCst);
        amended
    });
    amended.unwrap();
    assert_eq!(rows(&nodes[1].api.state()["relationships"])[0]["trust"], 4);
    nodes[1].api.verify();
}

fn race_on(url: &str) {
    let nodes = nodes_on(url);
    check(&nodes, &race(&nodes));
    nodes[0].api.when("amend sequence=6");
    let (viewer, id) = nodes[0].api.invite("role=ROLE_VIEWER");
    nodes[1].api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    assert!(viewer.events().is_err());
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn nodes_race_through_a_pooler_in_transaction_mode() {
    let pooler = Beside::pooler();
    race_on(&at_port(&new_database(), pooler.port));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nodes_race_at_any_default_isolation() {
    for level in ["repeatable read", "serializable"] {
        let url = new_database();
        let name = url.rsplit('/').next().unwrap();
        sql(&url, &format!("ALTER DATABASE {name} SET default_transaction_isolation = '{level}'"));
        race_on(&url);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_role_that_may_only_use_the_tables_signs_in_by_password_or_certificate() {
    let url = new_database();
    Server::started(&["--store", &url]).api.begin();
    sql(
        &url,
        "CREATE ROLE guarded LOGIN PASSWORD 'open sesame'; CREATE ROLE certified LOGIN;
         REVOKE CREATE ON SCHEMA public FROM PUBLIC;
         GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO guarded, certified",
    );
    let mut guarded = Server::with(&["--store", &url.replace("ledger@", "guarded@")]);
    assert!(guarded.start().unwrap_err().contains("password"));
    guarded.variables.push(("PGPASSWORD".into(), "open sesame".into()));

    let authority = variable("PG_CA");
    let url = format!("{}?sslrootcert={authority}", url.replace("ledger@", "certified@"));
    assert!(Server::with(&["--store", &url]).start().unwrap_err().contains("certificate"));
    let client = authority.replace("ca.crt", "certified");
    let certified = Server::with(&["--store", &format!("{url}&sslcert={client}.crt&sslkey={client}.key")]);

    for (mut node, name) in [(guarded, "Guarded"), (certified, "Certified")] {
        node.start().unwrap();
        node.api.when("levelUp character=ama");
        node.run(&format!("new {name} --rules trust"));
    }
}
