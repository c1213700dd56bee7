use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{
    eventually,
    server::{ADMIN, Server, succeeded},
    words::number,
};

#[test]
fn a_second_server_on_the_same_folder_is_told_so() {
    let server = Server::playing();
    assert!(server.fails("serve --listen 127.0.0.1:0").contains("another campaign-ledger is already using"));
    server.api.when("startSession");
}

#[test]
fn listening_beyond_loopback_without_tls_takes_a_flag() {
    assert!(Server::with(&["--listen", "0.0.0.0:0"]).start().unwrap_err().contains("--allow-plaintext"));
}

#[test]
fn tls_is_served_and_the_client_checks_the_certificate() {
    let mut server = Server::with(&["--tls-cert", "cert.pem", "--tls-key", "key.pem", "--listen", "127.0.0.1:0"]);
    assert!(server.start().unwrap_err().contains("cert.pem"));
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let other = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    for (name, pem) in
        [("cert.pem", made.cert.pem()), ("key.pem", made.signing_key.serialize_pem()), ("other.pem", other.cert.pem())]
    {
        fs::write(server.home.path().join(name), pem).unwrap();
    }
    server.start().unwrap();
    assert!(
        server.api.url.starts_with("https://")
            && server.run("new Secure --rules trust --ca-cert cert.pem").contains("begins")
    );
    assert!(server.fails("status --ca-cert other.pem").contains("certificate"));
}

#[test]
fn a_stop_drains_the_calls_under_way_and_ends_the_streams() {
    for signal in ["TERM", "INT"] {
        let mut server = Server::playing();
        let api = server.api.clone();
        let stream = api.stream("LedgerService/WatchEvents", json!({}));
        let acknowledged: usize = thread::scope(|scope| {
            let writers = [(); 4].map(|()| {
                scope.spawn(|| std::iter::from_fn(|| api.attempt("keepInTouch character=ama npc=mira").ok()).count())
            });
            eventually("the writers get on", || number(&api.state()["sequence"]) > 50);
            assert!(server.signal(signal).success());
            writers.map(|writer| writer.join().unwrap()).iter().sum()
        });
        assert_eq!(stream.last().unwrap()["error"]["reason"], "STOPPING");
        assert!(server.run("verify data/backups/c.ledger").contains(&format!(" {} events", 5 + acknowledged)));
    }
}

#[test]
fn metrics_take_the_admin_token_and_name_no_campaign_and_json_logs_have_request_ids_and_no_token() {
    let mut server = Server::with(&["--log-format", "json"]);
    server.variables.push(("RUST_LOG".into(), "trace".into()));
    server.start().unwrap();
    server.api.campaign = "moonlit-quay".into();
    server.api.begin();
    server
        .api
        .call("LedgerService/Execute", json!({"command": {"startSession": {}}, "requestId": "evening-1"}))
        .unwrap();
    server.run("status");
    let (gm, _) = server.api.invite("role=ROLE_GM");
    let scrape = |token: &str| server.api.get("/metrics", ("authorization", &format!("Bearer {token}")));
    assert_eq!([scrape("").0, scrape(&gm.token).0], [401, 403]);
    let (_, metrics) = scrape(ADMIN);
    for name in [
        "calls_total{method=\"LedgerService/Execute\",code=\"ok\"} 4",
        "call_seconds_bucket",
        "sync_seconds_bucket",
        "batch_entries_bucket",
        "watchers 0",
        "backup_age_seconds",
    ] {
        assert!(metrics.contains(&format!("campaign_ledger_{name}")), "{name}");
    }
    assert!(!metrics.contains("moonlit"));
    server.stop();
    let lines = Vec::from_iter(server.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(lines.iter().any(|line| line["request_id"] == "evening-1" && line["method"] == "LedgerService/Execute"));
    assert!(!server.log().contains(ADMIN) && !server.log().contains(&gm.token));
}

#[test]
fn links_name_the_public_address_while_the_local_client_calls_directly() {
    let server = Server::started(&["--public-url", "https://127.0.0.1:1"]);
    let run = |line: &str| succeeded(&server.client(line).env_remove("CAMPAIGN_LEDGER_URL").output().unwrap());
    run("new Proxied --rules trust");
    assert!(run("console").starts_with("https://127.0.0.1:1/sign-in#"));
    assert!(run("invite --role viewer --name Screen").contains("CAMPAIGN_LEDGER_URL=https://127.0.0.1:1\n"));
}
