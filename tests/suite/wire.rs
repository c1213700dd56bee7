//! The corners of the protocols' specifications. `tests/clients` tries stock clients.

use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::{Value, json};

use crate::support::server::{ADMIN, Api, Server, framed, read_frame};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// The status, the headers and the body of an answer from LedgerService.
fn post(api: &Api, method: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, http::HeaderMap, Vec<u8>) {
    let request = api.agent.post(format!("{}/campaignledger.v1.LedgerService/{method}", api.url));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let (parts, mut body) = request.header("authorization", format!("Bearer {ADMIN}")).send(body).unwrap().into_parts();
    (parts.status.as_u16(), parts.headers, body.read_to_vec().unwrap())
}

#[test]
fn gzip_goes_both_ways_and_the_limit_is_on_what_is_unpacked() {
    let server = Server::capped();
    let api = &server.api;
    api.when(&format!("addNote text={}", "x".repeat(9_000)));
    let packed =
        [("content-type", "application/json"), ("content-encoding", "gzip"), ("accept-encoding", "br, gzip;q=0.5")];
    let (_, headers, body) = post(api, "ListEvents", &packed, &gzip(br#"{"campaign": "c"}"#));
    let mut text = String::new();
    GzDecoder::new(&body[..]).read_to_string(&mut text).unwrap();
    assert!(headers["content-encoding"] == "gzip" && body.len() < 2_000 && text.len() > 9_000);

    let before_the_bombs = server.peak_mebibytes();
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(100);
    let says = |(status, _, body): (u16, _, Vec<u8>)| {
        (status, serde_json::from_slice::<Value>(&body).unwrap()["reason"].clone())
    };
    assert_eq!(says(post(api, "GetState", &packed, &bomb)), (429, json!("TOO_LARGE")));
    assert_eq!(says(post(api, "GetState", &packed, b"not gzip")), (400, json!("MALFORMED_REQUEST")));
    let brotli = [packed[0], ("content-encoding", "br")];
    assert_eq!(says(post(api, "GetState", &brotli, b"{}")), (501, json!("UNKNOWN_COMPRESSION")));

    let mut frame = framed(&gzip(&vec![b' '; 40 << 20]));
    frame[0] = 1;
    let (_, headers, _) =
        post(api, "GetState", &[("content-type", "application/grpc-web"), ("grpc-encoding", "gzip")], &frame);
    assert_eq!(headers["grpc-status"], "8");
    let grown = server.peak_mebibytes().saturating_sub(before_the_bombs);
    assert!(grown < 35, "{grown} MiB");
}

#[test]
fn json_takes_null_and_whole_floats_gives_times_with_z_and_still_refuses_what_is_unknown() {
    let server = Server::playing();
    let execute = |command: &str| {
        let body = format!(r#"{{"campaign": "c", "requestId": null, "tableDice": null, "command": {command}}}"#);
        let (status, _, body) = post(&server.api, "Execute", &[("content-type", "application/json")], body.as_bytes());
        (status, String::from_utf8(body).unwrap())
    };
    for days in ["1.0", "1e0", "\"1.0\""] {
        let (status, answer) =
            execute(&format!(r#"{{"advanceTime": {{"days": {days}, "skip_decay": null}}, "undo": null}}"#));
        assert!(
            status == 200 && answer.contains("\"days\":1") && answer.contains("Z\"") && !answer.contains("+00:00"),
            "{answer}"
        );
    }
    assert_eq!(execute(r#"{"updateNpc": {"npc": "mira", "trustSheet": {"skills": {"Climb": 2.0}}}}"#).0, 200);
    for (command, says) in [
        (r#"{"advanceTime": {"dyas": null}}"#, "unknown field `dyas`"),
        (r#"{"advanceTime": {"days": 1.5}}"#, "whole number"),
    ] {
        let (status, answer) = execute(command);
        assert!(status == 400 && answer.contains(says), "{answer}");
    }
}

#[test]
fn grpc_in_json_is_read_as_json_and_a_second_message_is_refused() {
    let server = Server::playing();
    let (json, request) = ([("content-type", "application/grpc-web+json")], framed(br#"{"campaign": "c"}"#));
    let (_, headers, body) = post(&server.api, "GetState", &json, &request);
    assert_eq!(headers["content-type"], json[0].1);
    assert_eq!(serde_json::from_slice::<Value>(&read_frame(&mut &body[..]).unwrap().1).unwrap(), server.api.state());
    assert_eq!(post(&server.api, "GetState", &json, &request.repeat(2)).1["grpc-status"], "3");
    assert_eq!(post(&server.api, "GetState", &[("content-type", "application/grpc+thrift")], &request).0, 415);
}

#[test]
fn a_page_token_works_only_with_its_own_method_campaign_and_filters() {
    let server = Server::playing();
    let other = Api { campaign: "other".into(), ..server.api.clone() };
    other.begin();
    let token = server.api.call("LedgerService/ListEvents", json!({"pageSize": 1})).unwrap()["nextPageToken"].clone();
    assert!(
        server
            .api
            .call("LedgerService/ListEvents", json!({"pageToken": token, "pageSize": 2, "narrate": true}))
            .is_ok()
    );
    for (api, method, request) in [
        (&other, "LedgerService/ListEvents", json!({"pageToken": token})),
        (&server.api, "LedgerService/ListEvents", json!({"pageToken": token, "npc": "mira"})),
        (&server.api, "AuditService/ListRolls", json!({"pageToken": token})),
    ] {
        assert_eq!(api.call(method, request).unwrap_err()["reason"], "INVALID_FIELD");
    }
}
