//! The real binary, through a client generated from the `.proto` files.

use campaign_ledger::pb::{self, event::Body, ledger_service_client::LedgerServiceClient};
use prost::Message;
use serde_json::json;
use tonic::{Code, Request, transport::Channel};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
};
use tonic_types::StatusExt;

use crate::support::{
    server::{ADMIN, Server, framed, read_frame},
    wait, words,
};

pub fn channel(server: &Server) -> Channel {
    wait(Channel::from_shared(server.api.url.clone()).unwrap().connect()).unwrap()
}

fn signed<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {ADMIN}").parse().unwrap());
    request
}

fn command(line: &str) -> pb::ExecuteRequest {
    pb::ExecuteRequest { campaign: "c".into(), ..serde_json::from_value(words::request(line)).unwrap() }
}

#[test]
fn a_game_is_played_and_refused_with_codes_and_reasons() {
    let server = Server::playing();
    let mut ledger = LedgerServiceClient::new(channel(&server));
    let mut execute = |request| wait(ledger.execute(signed(request))).map(tonic::Response::into_inner);
    execute(command("proposeTask task=t character=ama npc=mira description=x risk=3 skill=forgery")).unwrap();
    let lost = execute(command("negotiate task=t @character=1 @contact=20")).unwrap();
    assert!(matches!(&lost.events[0].body, Some(Body::NegotiationRolled(rolled)) if !rolled.won));
    let too_long = format!("addNpc name=n notes={}", "x".repeat(2 << 20));
    for (request, code, reason) in [
        (command("negotiate task=t"), Code::FailedPrecondition, "TASK_WAITING"),
        (command("negotiate task=u"), Code::NotFound, "UNKNOWN_TASK"),
        (command("advanceTime days=0"), Code::InvalidArgument, "OUT_OF_RANGE"),
        (command("addNpc npc=mira name=M"), Code::AlreadyExists, "ID_TAKEN"),
        (pb::ExecuteRequest { expected_sequence: Some(1), ..command("startSession") }, Code::Aborted, "STALE_SEQUENCE"),
        (pb::ExecuteRequest { command: None, ..command("startSession") }, Code::InvalidArgument, "MISSING_FIELD"),
        (command(&too_long), Code::ResourceExhausted, "TOO_LARGE"),
    ] {
        let status = execute(request).unwrap_err();
        assert_eq!((status.code(), &*status.get_details_error_info().unwrap().reason), (code, reason));
    }
    let state = wait(ledger.get_state(signed(pb::GetStateRequest { campaign: "c".into(), ..Default::default() })))
        .unwrap()
        .into_inner();
    assert_eq!((state.sequence, json!(state)), (lost.sequence, server.api.state()));
}

#[test]
fn only_health_and_reflection_answer_without_a_token() {
    let server = Server::playing();
    let check = HealthCheckRequest { service: String::new() };
    assert_eq!(
        wait(HealthClient::new(channel(&server)).check(check)).unwrap().get_ref().status(),
        ServingStatus::Serving
    );
    let unsigned = wait(LedgerServiceClient::new(channel(&server)).execute(command("startSession")));
    assert_eq!(unsigned.unwrap_err().code(), Code::Unauthenticated);

    let list = || {
        futures_util::stream::iter([ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::ListServices(String::new())),
        }])
    };
    let mut reflection = ServerReflectionClient::new(channel(&server));
    let answer =
        wait(async { reflection.server_reflection_info(list()).await?.into_inner().message().await }).unwrap().unwrap();
    let Some(MessageResponse::ListServicesResponse(listed)) = answer.message_response else { panic!() };
    assert!(listed.service.iter().any(|service| service.name == "campaignledger.v1.LedgerService"));
}

#[test]
fn a_watch_gives_the_past_and_then_the_live_over_grpc_and_grpc_web() {
    let server = Server::playing();
    let request =
        pb::WatchEventsRequest { campaign: "c".into(), after_sequence: 4, narrate: false, ..Default::default() };
    let mut grpc =
        wait(LedgerServiceClient::new(channel(&server)).watch_events(signed(request.clone()))).unwrap().into_inner();
    let web =
        server.api.post("LedgerService/WatchEvents", "application/grpc-web+proto", &framed(&request.encode_to_vec()));
    let mut web = web.unwrap().into_body().into_reader();
    for sequence in 5..=7 {
        let over_web = pb::WatchEventsResponse::decode(&read_frame(&mut web).unwrap().1[..]).unwrap().event.unwrap();
        assert_eq!((over_web.sequence, Some(over_web)), (sequence, wait(grpc.message()).unwrap().unwrap().event));
        server.api.when("levelUp character=ama");
    }
}

#[test]
fn json_names_the_field_at_fault_and_has_connects_statuses() {
    let server = Server::playing();

    for (body, status, says) in [
        (r#"{"campaign": "c", "command": {"advanceTime": {"dyas": 1}}}"#, 400, "unknown field `dyas`"),
        (r#"{"campaign": "c", "command": {"advanceTime": {"days": 1.5}}}"#, 400, "command.advanceTime.days"),
        (r#"{"campaign": "c", "command": {"startSession": {}, "endSession": {}}}"#, 400, "duplicate"),
        (r#"{"campaign": "d", "command": {"startSession": {}}}"#, 404, "UNKNOWN_CAMPAIGN"),
        (r#"{"campaign": "c", "command": {"startSession": {}}, "expectedSequence": "2"}"#, 409, "aborted"),
        ("{", 400, "not valid JSON"),
    ] {
        let mut answer =
            server.api.post("LedgerService/Execute", "application/json; charset=utf-8", body.as_bytes()).unwrap();
        let text = answer.body_mut().read_to_string().unwrap();
        assert!(answer.status() == status && text.contains(says), "{body}: {text}");
    }
    assert_eq!(server.api.post("LedgerService/Execute", "text/plain", b"{}").unwrap().status(), 415);
    assert_eq!(server.api.post("LedgerService/Nothing", "application/json", b"{}").unwrap().status(), 501);
}

#[test]
fn a_watcher_of_health_is_told_of_a_stop_and_its_stream_ends() {
    let mut server = Server::playing();
    let request = HealthCheckRequest { service: String::new() };
    let mut watch = wait(HealthClient::new(channel(&server)).watch(request)).unwrap().into_inner();
    let mut next = || wait(watch.message()).unwrap().map(|answer| answer.status());
    assert_eq!(next(), Some(ServingStatus::Serving));
    server.stop();
    assert_eq!([next(), next()], [Some(ServingStatus::NotServing), None]);
}

#[test]
fn a_long_refusal_fits_in_a_proxys_buffer_for_headers() {
    let server = Server::playing();
    let skills = String::from_iter((0..35).map(|n| format!(" trustSheet.skills.ЗнаниеДревнейИстории{n}=1")));
    server.api.when(&format!("updateNpc npc=mira{skills}"));
    let mistyped = command("proposeTask character=ama npc=mira description=x risk=1 skill=Подделка");
    let status = wait(LedgerServiceClient::new(channel(&server)).execute(signed(mistyped))).unwrap_err();
    let mut headers = http::HeaderMap::new();
    status.add_header(&mut headers).unwrap();
    let bytes: usize = headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
    assert!(bytes < 3_600 && status.message().contains("Подделка"), "{bytes}: {status}");
}
