//! A caller who asks for too much, or reads nothing, gets only their own share of the server.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use campaign_ledger::{access::Pass, error::Refusal, pb};
use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::support::{
    eventually,
    server::{Api, Server, framed, read_frame},
    table::{Table, trust},
    wait,
    words::rows,
};

fn pass(table: &Table) -> Pass {
    wait(table.app.gate.admit(&table.caller, "AuditService/VerifyCampaign", &table.campaign)).unwrap()
}

/// Starts work in the slow lane. It notes its name when it gets its turn, and ends when the sender is dropped.
fn start_slow(pass: &Pass, name: &'static str, began: &Arc<Mutex<Vec<&'static str>>>) -> mpsc::Sender<()> {
    let (finish, may_finish) = mpsc::channel::<()>();
    let (pass, began) = (pass.clone(), began.clone());
    let work = move |_: &_| {
        began.lock().unwrap().push(name);
        Ok(may_finish.recv().is_ok())
    };
    let mut queued = Box::pin(async move { pass.slowly(work).await });
    wait(async {
        // The first poll takes its place in the queue.
        assert!((&mut queued).now_or_never().is_none());
        tokio::spawn(queued);
    });
    finish
}

#[test]
fn slow_work_takes_turns_by_token_and_holds_up_no_quick_read() {
    let table = trust();
    let (greedy, modest) = (table.invite("VIEWER", ""), table.invite("VIEWER", ""));
    let began = Arc::default();
    let mut running = Vec::from_iter((0..48).map(|_| start_slow(&pass(&greedy), "greedy", &began)));
    running.push(start_slow(&pass(&modest), "modest", &began));
    eventually("one has begun", || !began.lock().unwrap().is_empty());
    assert_eq!((greedy.state().day, table.state().day), (1, 1));
    running.remove(0);
    eventually("the next has begun", || began.lock().unwrap().len() >= 2);
    assert!(began.lock().unwrap()[..2].contains(&"modest"));
}

#[test]
fn many_tokens_of_one_campaign_have_only_two_places_before_another_campaign() {
    let table = trust();
    let other = table.beside("other", "TRUST", "").invite("VIEWER", "");
    let began = Arc::default();
    let mut running = Vec::from_iter((0..48).map(|_| start_slow(&pass(&table.invite("VIEWER", "")), "many", &began)));
    running.push(start_slow(&pass(&other), "other", &began));
    running.drain(..2);
    eventually("three have begun", || began.lock().unwrap().len() >= 3);
    eventually("the other campaign has its turn", || began.lock().unwrap().contains(&"other"));
}

#[test]
fn a_read_ends_when_its_caller_leaves_its_token_is_revoked_or_the_server_stops() {
    let table = trust();
    let viewer = table.invite("VIEWER", "");
    let (ended, has_ended) = mpsc::channel();
    let (started, has_started) = mpsc::channel();
    let (pass_of_viewer, log) = (pass(&viewer), wait(table.app.gate.ledger.history_of("c")).unwrap());
    let endless = move |leash: &_| {
        started.send(()).unwrap();
        let log = log.on_leash(leash);
        while log.entry_at(1).is_ok() {}
        Ok(ended.send(()).is_ok())
    };
    let call = wait(async { Some(tokio::spawn(async move { pass_of_viewer.slowly(endless).await })) }).unwrap();
    has_started.recv().unwrap();
    call.abort();
    has_ended.recv_timeout(Duration::from_secs(60)).unwrap();

    // Each of these checks waits behind work of its own token's that never ends.
    let waiting_check = |table: &Table, end: &dyn Fn()| {
        let _never_ends = start_slow(&pass(table), "", &Arc::default());
        std::thread::scope(|scope| {
            let check = scope.spawn(|| table.call::<pb::VerifyCampaignRequest>(json!({})));
            end();
            check.join().unwrap().unwrap_err().refusal
        })
    };
    let revoke = || _ = table.call::<pb::RevokeTokenRequest>(json!({"tokenId": viewer.caller.token.token_id})).unwrap();
    assert_eq!(waiting_check(&viewer, &revoke), Refusal::InvalidToken);
    assert_eq!(waiting_check(&table, &|| table.app.stopping.cancel()), Refusal::Stopping);
}

#[test]
fn a_call_ends_at_the_time_that_its_caller_gives() {
    let Server { api, .. } = &Server::playing();
    let post = |method: &str, kind: &str, timeout: (&str, &str), body: &[u8]| {
        let request =
            api.agent.post(format!("{}/campaignledger.v1.LedgerService/{method}", api.url)).content_type(kind);
        request
            .header("authorization", format!("Bearer {}", api.token))
            .header(timeout.0, timeout.1)
            .send(body)
            .unwrap()
    };
    let state =
        |wait| post("GetState", "application/json", ("connect-timeout-ms", wait), br#"{"campaign": "c"}"#).status();
    assert_eq!(["60000", "9999999999", "0", "soon", "-1"].map(state), [200, 200, 504, 400, 400]);

    let watch = framed(br#"{"campaign": "c", "afterSequence": 5}"#);
    let mut body = post("WatchEvents", "application/connect+json", ("connect-timeout-ms", "200"), &watch)
        .into_body()
        .into_reader();
    let end: Value = serde_json::from_slice(&read_frame(&mut body).unwrap().1).unwrap();
    assert_eq!(end["error"]["code"], "deadline_exceeded");

    let watch =
        pb::WatchEventsRequest { campaign: "c".into(), after_sequence: 5, narrate: false, ..Default::default() };
    let watch = framed(&prost::Message::encode_to_vec(&watch));
    let mut body =
        post("WatchEvents", "application/grpc-web", ("grpc-timeout", "900m"), &watch).into_body().into_reader();
    assert!(String::from_utf8(read_frame(&mut body).unwrap().1).unwrap().contains("grpc-status:4"));
}

/// Sends a call on a connection of its own, and reads nothing.
fn unread(api: &Api, method: &str, request: &Value) -> TcpStream {
    let mut socket = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    let (token, body) = (&api.token, request.to_string());
    let head = format!(
        "host: x\r\nauthorization: Bearer {token}\r\ncontent-type: application/json\r\ncontent-length: {}",
        body.len()
    );
    write!(socket, "POST /campaignledger.v1.{method} HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
    socket
}

/// Asks for the state many times with each token. Over HTTP/2 a caller can refuse every byte, so that not even the
/// kernel takes an answer off the server.
fn leave_states_unread(tokens: &[Api], times: usize) -> Vec<http::Response<h2::RecvStream>> {
    wait(async {
        let mut calls = Vec::new();
        for api in tokens {
            let socket = tokio::net::TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap();
            let (mut sender, connection) =
                h2::client::Builder::new().initial_window_size(0).handshake(socket).await.unwrap();
            tokio::spawn(connection);
            for _ in 0..times {
                let request = http::Request::post(format!("{}/campaignledger.v1.LedgerService/GetState", api.url));
                let request = request
                    .header("content-type", "application/grpc")
                    .header("authorization", format!("Bearer {}", api.token));
                sender = sender.ready().await.unwrap();
                let (answer, mut body) = sender.send_request(request.body(()).unwrap(), false).unwrap();
                body.send_data(bytes::Bytes::from(framed(b"\x0a\x01c")), true).unwrap();
                calls.push(answer);
            }
        }
        futures_util::future::try_join_all(calls).await.unwrap()
    })
}

fn refused(answers: &[http::Response<h2::RecvStream>]) -> usize {
    answers.iter().filter(|answer| answer.headers().get("grpc-status").is_some_and(|code| code == "8")).count()
}

fn make_state_large(api: &Api) {
    api.act((0..330).map(|n| format!("addNpc name=n{n} notes={}", "x".repeat(10_000))));
}

#[test]
fn hundreds_of_unread_answers_take_only_their_tokens_share_of_memory() {
    let server = Server::capped();
    make_state_large(&server.api);
    let tokens = [server.api.invite("role=ROLE_GM").0];
    let answers = leave_states_unread(&tokens, 400);
    let (refused, peak) = (refused(&answers), server.peak_mebibytes());
    assert!((380..400).contains(&refused) && peak < 256, "{refused}, {peak}");
    assert_eq!(rows(&server.api.invite("role=ROLE_GM").0.state()["npcs"]).len(), 331);
    drop(answers);
    eventually("the token is served again", || tokens[0].call("LedgerService/GetState", json!({})).is_ok());
}

#[test]
fn the_unread_answers_of_many_tokens_take_only_their_campaigns_share() {
    let server = Server::capped();
    let other = Api { campaign: "other".into(), ..server.api.clone() };
    other.begin();
    [&server.api, &other].into_iter().for_each(make_state_large);
    let tokens = Vec::from_iter((0..40).map(|_| server.api.invite("role=ROLE_GM").0));
    let answers = leave_states_unread(&tokens, 4);
    assert_eq!(answers.len() - refused(&answers), (112 << 20) / 3_310_000);
    assert!(server.peak_mebibytes() < 384, "{}", server.peak_mebibytes());
    for reader in [other.invite("role=ROLE_GM").0, server.api.clone()] {
        assert_eq!(rows(&reader.state()["npcs"]).len(), 331);
    }
}

#[test]
fn hundreds_of_large_requests_at_once_are_run_or_refused() {
    let server = Server::capped();
    let (player, _) = server.api.invite("role=ROLE_PLAYER characters=[ama]");
    let request =
        json!({"campaign": "c", "command": {"negotiate": {"task": "t"}}, "tableDice": vec![json!({}); 100_000]});
    let sockets = Vec::from_iter((0..200).map(|_| unread(&player, "LedgerService/Execute", &request)));
    for mut socket in sockets {
        let mut status = [0; 12];
        socket.read_exact(&mut status).unwrap();
        assert!(status.ends_with(b"403") || status.ends_with(b"429"));
    }
    assert_eq!(player.import_roster(vec![b' '; 20 << 20]).unwrap_err()["reason"], "NOT_ALLOWED");
    server.api.verify();
}

#[test]
fn links_and_sessions_are_limited_and_go_once_they_are_spent() {
    let table = trust();
    let (viewer, gate) = (table.invite("VIEWER", ""), &table.app.gate);
    let stored = || wait(gate.ledger.store.credentials("")).unwrap().len();
    let link = || {
        viewer
            .call::<pb::CreateSignInLinkRequest>(json!({}))
            .map(|link| link.path.split_once('#').unwrap().1.to_owned())
    };
    let codes = Vec::from_iter((0..30).map(|_| link().unwrap()));
    assert_eq!(stored(), 20);
    let session = wait(gate.sign_in(&codes[29], "")).unwrap();
    assert_eq!((stored(), wait(gate.sign_in(&codes[29], "")).unwrap_err().refusal), (20, Refusal::InvalidToken));
    wait(gate.sign_out(&wait(gate.authenticate_session(&session)).unwrap())).unwrap();
    assert_eq!(stored(), 19);
    assert_eq!((0..1_000).find_map(|_| link().err()).unwrap().refusal, Refusal::RateLimited);

    let guess = || wait(gate.sign_in("a guess", "")).unwrap_err().refusal;
    assert!((0..1_000).any(|_| guess() == Refusal::RateLimited));
    let own = table.ask::<pb::CreateSignInLinkRequest>("").path;
    assert!(wait(gate.sign_in(own.split_once('#').unwrap().1, "")).is_ok());

    table.call::<pb::RevokeTokenRequest>(json!({"tokenId": viewer.caller.token.token_id})).unwrap();
    assert_eq!(stored(), 1);
    let mut expired = wait(gate.ledger.store.credentials("")).unwrap().remove(0);
    expired.token =
        Some(pb::Token { token_id: "old".into(), expire_time: Some(Default::default()), ..Default::default() });
    wait(gate.ledger.store.add_credential(expired)).unwrap();
    wait(gate.sweep()).unwrap();
    assert_eq!(stored(), 1);
}

#[test]
fn a_campaign_has_at_most_a_thousand_tokens_and_lists_the_last_that_ended() {
    let table = trust();
    let invite = || table.call::<pb::CreateTokenRequest>(json!({"role": "ROLE_VIEWER"}));
    let made = Vec::from_iter((0..1_000).map(|_| invite().unwrap()));
    assert_eq!(invite().unwrap_err().refusal, Refusal::TooManyTokens);
    for token in &made[..210] {
        table.call::<pb::RevokeTokenRequest>(json!({"tokenId": token.token_id})).unwrap();
    }
    invite().unwrap();
    assert_eq!(table.ask::<pb::ListTokensRequest>("").tokens.len(), 790 + 200 + 1);
}

#[test]
fn open_disputes_are_capped_for_each_token_and_the_state_holds_only_some() {
    let mut table = trust();
    let dispute =
        |by: &Table, n: usize| by.attempt(&format!("openDispute dispute=d{n} sequence=2 claim={}", "x".repeat(10_000)));
    let players = [0, 1].map(|_| table.invite("PLAYER", "ama"));
    (0..50).for_each(|n| drop(dispute(&players[n / 25], n).unwrap()));
    assert_eq!(dispute(&players[0], 50).unwrap_err().refusal, Refusal::TooManyDisputes);
    let before = table.when("resolveDispute dispute=d0 ruling=no").sequence - 1;
    dispute(&players[0], 50).unwrap();
    table.restart();

    let state = table.state();
    assert_eq!((state.open_disputes, state.disputes.len() as i32 + state.disputes_omitted), (50, 51));
    assert!(state.disputes_omitted > 0 && state.disputes[0].status() == pb::DisputeStatus::Upheld);
    let ids = |mut request: Value| {
        let mut ids = Vec::new();
        loop {
            let page = table.call::<pb::ListDisputesRequest>(request.clone()).unwrap();
            ids.extend(page.disputes.iter().map(|dispute| dispute.id[1..].parse::<usize>().unwrap()));
            if page.next_page_token.is_empty() {
                return ids;
            }
            request["pageToken"] = json!(page.next_page_token);
        }
    };
    let open = json!(["DISPUTE_STATUS_OPEN"]);
    assert_eq!(ids(json!({"pageSize": 7})), Vec::from_iter(0..51));
    assert_eq!(ids(json!({"pageSize": 7, "newestFirst": true, "statuses": open})), Vec::from_iter((1..51).rev()));
    assert_eq!(ids(json!({"statuses": open, "asOfSequence": before})), Vec::from_iter(0..50));
    assert_eq!([ids(json!({"dispute": "d40"})), ids(json!({"dispute": "none"}))], [vec![40], vec![]]);
    assert_eq!(table.ask::<pb::DiffStatesRequest>(&format!("fromSequence={before}")).changes.len(), 1);
}
