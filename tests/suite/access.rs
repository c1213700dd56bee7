use campaign_ledger::{
    access::policy::{self, Need},
    error::Refusal::*,
    pb,
};
use serde_json::json;

use crate::support::{
    eventually,
    server::{Api, Server},
    table::{WIN, trust},
    words,
};

#[test]
fn every_method_admits_exactly_the_callers_of_its_policy() {
    let server = Server::playing();
    let other = Api { campaign: "other".into(), ..server.api.clone() };
    other.create("TRUST");
    let [gm, player, viewer] = ["role=ROLE_GM", "role=ROLE_PLAYER characters=[ama]", "role=ROLE_VIEWER"]
        .map(|fields| server.api.invite(fields).0);
    let stranger = Api { campaign: "c".into(), ..other.invite("role=ROLE_GM").0 };
    let nobody = Api { token: format!("{}0", gm.token), ..gm.clone() };
    for method in pb::POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
        let name = format!("{}/{}", method.parent_service().name(), method.name());
        let code = |api: &Api| match (
            method.is_client_streaming() || method.is_server_streaming(),
            method.input().get_field_by_name("campaign"),
        ) {
            (true, _) => api.stream(&name, json!({})).next().unwrap()["error"]["code"].clone(),
            (_, Some(_)) => api.call(&name, json!({})).err().unwrap_or_default()["code"].clone(),
            _ => api.send(&name, &json!({})).err().unwrap_or_default()["code"].clone(),
        };
        let admitted = match policy::of(&name).unwrap() {
            Need::Admin | Need::AdminOfCampaign => 1,
            Need::Gm => 2,
            Need::Actor => 3,
            Need::Table => 4,
            Need::AnyToken => 5,
            // The stranger is the GM of another campaign.
            Need::AnyGm => {
                let refused =
                    [&server.api, &gm, &player, &viewer, &stranger].map(|api| code(api) == "permission_denied");
                assert_eq!(refused, [false, false, true, true, false], "{name}");
                continue;
            }
        };
        for (rank, api) in [&server.api, &gm, &player, &viewer, &stranger].into_iter().enumerate() {
            assert_eq!(code(api) == "permission_denied", rank >= admitted, "{name} for caller {rank}");
        }
        assert_eq!(code(&nobody), "unauthenticated", "{name}");
    }
    let about = |campaign: &str| stranger.send("LedgerService/GetState", &json!({"campaign": campaign}));
    assert_eq!(about("c"), about("no-such-campaign"));
    assert_eq!(words::rows(&stranger.send("LedgerService/ListCampaigns", &json!({})).unwrap()["campaigns"]).len(), 1);
}

#[test]
fn a_player_sends_only_their_own_characters_starred_commands_without_the_gms_fields() {
    let t = trust();
    t.when("addCharacter name=Bo");
    t.contact("mira", 3);
    t.propose("t", "mira", 1, "");
    let (ama, bo) = (t.invite("PLAYER", "ama"), t.invite("PLAYER", "bo"));
    bo.refuses("negotiate task=t", NotAllowed);
    for more in ["modifier=1", "modifierReason=x", "takeTen=true", "speaker=bo", "aid=[bo]", "@character=20"] {
        ama.refuses(&format!("negotiate task=t {more}"), NotAllowed);
    }
    for name in pb::command::Kind::NAMES.iter().filter(|name| {
        ![
            "negotiate", "openDispute", "acquireContact", "deepenContact", "requestService", "declareActivation",
            "makeRequest", "withdrawRequest",
        ]
        .contains(name)
    }) {
        ama.refuses(name, NotAllowed);
    }
    t.when("setHouseRules houseRules.playersEnterDice=true");
    ama.refuses(&format!("negotiate task=t {WIN}"), NotAllowed);
    let answer = ama.when("negotiate task=t @character=20");
    assert_eq!((answer.events[0].rolls[0].face, &*answer.events[0].actor, answer.events[1].sealed), (20, "Ama", true));
}

#[test]
fn a_request_id_belongs_to_its_request_and_its_token() {
    let mut t = trust();
    t.contact("mira", 3);
    t.propose("t", "mira", 1, "");
    let request =
        json!({"command": {"negotiate": {"task": "t"}}, "requestId": "r", "expectedSequence": t.state().sequence});
    let first = t.call::<pb::ExecuteRequest>(request.clone()).unwrap();
    t.when(&format!("amend sequence={}", first.sequence));
    t.restart();
    assert_eq!(t.call::<pb::ExecuteRequest>(request.clone()), Ok(first));
    for (table, request, refusal) in [
        (t.clone(), json!({"command": {"startSession": {}}, "requestId": "r"}), RequestIdReused),
        (t.invite("PLAYER", "ama"), request.clone(), RequestIdReused),
        (t.invite("PLAYER", ""), request, NotAllowed),
    ] {
        assert_eq!(table.call::<pb::ExecuteRequest>(request).unwrap_err().refusal, refusal);
    }
}

#[test]
fn a_token_is_stored_hashed_and_ends_with_its_streams_when_revoked_or_expired() {
    let mut server = Server::playing();
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(3);
    let (expiring, _) = server.api.invite(&format!("role=ROLE_VIEWER expireTime={soon}"));
    let ((revoked, id), (kept, _)) = (server.api.invite("role=ROLE_GM"), server.api.invite("role=ROLE_GM"));
    let streams = [&revoked, &expiring].map(|api| api.stream("LedgerService/WatchEvents", json!({"afterSequence": 5})));
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    server.api.when("startSession");
    let [of_revoked, of_expired] = streams.map(Vec::from_iter);
    assert_eq!([&of_revoked[0]["error"]["code"], &of_expired.last().unwrap()["error"]["code"]], ["unauthenticated"; 2]);

    server.kill();
    server.start().unwrap();
    for api in [&revoked, &expiring] {
        eventually("the token is dead", || {
            api.call("LedgerService/GetState", json!({})).is_err_and(|error| error["code"] == "unauthenticated")
        });
    }
    let listed = kept.call("AccessService/ListTokens", json!({})).unwrap().to_string();
    let stored = String::from_utf8_lossy(&std::fs::read(server.data().join("store/db")).unwrap()).into_owned();
    let secret = kept.token.rsplit('_').next().unwrap();
    assert!(
        stored.contains(id.as_str().unwrap())
            && ![listed, stored, server.log()].iter().any(|text| text.contains(secret))
    );
}

#[test]
fn only_a_named_origin_may_call_from_a_browser() {
    let allows = |server: &Server, origin: &str| {
        let preflight =
            server.api.agent.options(format!("{}/campaignledger.v1.LedgerService/GetState", server.api.url));
        preflight
            .header("origin", origin)
            .header("access-control-request-method", "POST")
            .call()
            .unwrap()
            .headers()
            .contains_key("access-control-allow-origin")
    };
    assert!(!allows(&Server::started(&[]), "http://localhost:5173"));
    let server = Server::started(&["--allow-origin", "http://LOCALHOST:5173/"]);
    assert_eq!(
        ["http://localhost:5173", "http://localhost:5174", "https://localhost:5173"]
            .map(|origin| allows(&server, origin)),
        [true, false, false]
    );
    assert!(Server::with(&["--allow-origin", "*"]).start().unwrap_err().contains("a scheme, a host and a port"));
}
