//! A token ends when it ends.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use campaign_ledger::{error::Refusal, pb};
use futures_util::FutureExt;
use serde_json::json;

use crate::support::{
    server::{Api, Server},
    table::trust,
    wait, words,
};

/// A request of which only the headers have been sent.
pub struct HalfSent(TcpStream, String);

impl HalfSent {
    fn post(api: &Api, path: &str, headers: &str, body: String) -> Self {
        let host = api.url.trim_start_matches("http://");
        let mut socket = TcpStream::connect(host).unwrap();
        let length = body.len();
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: {host}\r\nconnection: close\r\nexpect: 100-continue\r\ncontent-length: {length}\r\n{headers}\r\n\r\n"
        );
        socket.write_all(head.as_bytes()).unwrap();
        // The server asks for the body only once it has let the headers in.
        let mut go_on = [0; 25];
        socket.read_exact(&mut go_on).unwrap();
        assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
        Self(socket, body)
    }

    pub fn call(api: &Api, method: &str, mut request: serde_json::Value) -> Self {
        request["campaign"] = json!(api.campaign);
        let headers = format!("authorization: Bearer {}\r\ncontent-type: application/json", api.token);
        Self::post(api, &format!("/campaignledger.v1.{method}"), &headers, request.to_string())
    }

    /// Sends the body, and gives the status.
    pub fn finish(mut self) -> u16 {
        self.0.write_all(self.1.as_bytes()).unwrap();
        let mut answer = Vec::new();
        self.0.read_to_end(&mut answer).unwrap();
        String::from_utf8_lossy(&answer[9..12]).parse().unwrap()
    }
}

#[test]
fn a_request_whose_body_comes_after_the_revocation_does_nothing() {
    let server = Server::playing();
    let (gm, id) = server.api.invite("role=ROLE_GM");
    let (_, other_gm) = server.api.invite("role=ROLE_GM");
    let form =
        format!("cookie: {}\r\norigin: {}\r\ncontent-type: application/x-www-form-urlencoded", gm.sign_in(), gm.url);
    let requests = [
        HalfSent::call(&gm, "LedgerService/Execute", words::request("startSession")),
        HalfSent::call(&gm, "LedgerService/GetState", json!({})),
        HalfSent::call(&gm, "AccessService/CreateToken", json!({"role": "ROLE_GM"})),
        HalfSent::call(&gm, "AccessService/CreateSignInLink", json!({"tokenId": other_gm})),
        HalfSent::call(&gm, "AccessService/RevokeToken", json!({"tokenId": other_gm})),
        HalfSent::call(&gm, "ExchangeService/ImportRoster", json!({"data": "TlBDCkhhbGUK"})),
        HalfSent::post(&gm, "/c/c/do", &form, "command=startSession&request=once".into()),
    ];
    let before = server.api.state();
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    let tokens = server.api.call("AccessService/ListTokens", json!({})).unwrap();
    assert_eq!(requests.map(HalfSent::finish), [401; 7]);
    assert_eq!((server.api.state(), server.api.call("AccessService/ListTokens", json!({})).unwrap()), (before, tokens));
}

#[test]
fn commands_that_wait_for_the_writer_are_refused_once_their_token_is_revoked() {
    let table = trust();
    let gm = table.invite("GM", "");
    let campaign = wait(table.app.gate.ledger.campaign(&table.campaign)).unwrap();
    let before = table.state();
    let (started, has_started) = mpsc::channel();
    let (finish, may_finish) = mpsc::channel();
    let may_finish = Mutex::new(may_finish);
    let slow_write = campaign.transact_behind_veil(None, move |_, _| {
        started.send(()).unwrap();
        Ok(may_finish.lock().unwrap().recv_timeout(Duration::from_secs(60)))
    });
    thread::scope(|scope| {
        scope.spawn(|| wait(slow_write));
        has_started.recv().unwrap();
        // One goes by the queue, and one has the writer to itself.
        let mut calls = ["startSession", "undo"].map(|command| {
            let request = pb::ExecuteRequest {
                campaign: table.campaign.clone(),
                ..serde_json::from_value(words::request(command)).unwrap()
            };
            Box::pin(gm.app.call(&gm.caller, request))
        });
        wait(async { calls.iter_mut().for_each(|call| assert!(call.now_or_never().is_none())) });
        table.ask::<pb::RevokeTokenRequest>(&format!("tokenId='\"{}\"'", gm.caller.token.token_id));
        finish.send(()).unwrap();
        assert_eq!(calls.map(|call| wait(call).unwrap_err().refusal), [Refusal::InvalidToken; 2]);
    });
    assert_eq!(table.state(), before);
}

#[test]
fn a_gm_can_revoke_their_own_token() {
    let gm = trust().invite("GM", "");
    gm.call::<pb::RevokeTokenRequest>(json!({"tokenId": gm.caller.token.token_id})).unwrap();
    assert_eq!(gm.attempt("startSession").unwrap_err().refusal, Refusal::InvalidToken);
}
