//! Links, and the way in from a home network. `tests/browser/joining.spec.js` has a second machine.

use serde_json::json;

use crate::support::{
    server::{Api, Server, succeeded},
    words::rows,
};

#[test]
fn a_link_that_only_this_machine_can_open_says_so_and_has_no_qr_code() {
    let server = Server::playing();
    for line in ["invite ama", "invite --party"] {
        let output = server.client(line).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("serve --lan") && !succeeded(&output).contains('█'));
    }
    let (_, sheet) = server.api.submit("/c/c/party", &server.api.sign_in(), &[]);
    assert!(sheet.contains("Only this machine can open this link") && !sheet.contains("<svg"));
}

#[test]
fn the_party_has_a_link_for_each_player_and_keeps_its_tokens() {
    let server = Server::playing();
    server.api.act(["Bo", "Cy", "Dee"].map(|name| format!("addCharacter name={name}")));
    server.api.when("setCharacterActive character=dee active=false");
    server.api.invite("role=ROLE_PLAYER name=Sam characters=[ama,cy]");
    let party = || {
        let answer = server.api.call("AccessService/InviteParty", json!({})).unwrap();
        Vec::from_iter(rows(&answer["invitations"]).iter().map(|row| (row["name"].clone(), row["tokenId"].clone())))
    };
    let first = party();
    assert_eq!((first.len(), &first[0].0, &first[1].0), (2, &json!("Sam"), &json!("Bo")));
    assert_eq!(party(), first);
}

#[test]
fn a_link_is_spent_once_but_the_browser_that_spent_it_may_ask_again() {
    let server = Server::playing();
    let (player, id) = server.api.invite("role=ROLE_PLAYER characters=[ama]");
    let link = player.call("AccessService/CreateSignInLink", json!({})).unwrap();
    let code = link["path"].as_str().unwrap().split_once('#').unwrap().1;
    let port = server.api.url.rsplit(':').next().unwrap();
    let post = |path: &str, device: &str| {
        Api::submit(&player, path, &format!("ledger-device-{port}={}", device.repeat(64)), &[("secret", code)])
    };
    assert!(["a", "b"].iter().all(|device| post("/sign-in/look", device).1.contains("Sign in as Ama")));
    assert_eq!(["a", "b", "a", ""].map(|device| post("/sign-in", device).0), [200, 401, 200, 401]);
    assert!(post("/sign-in/look", "b").1.contains("has been used"));
    server.api.call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
    assert!(post("/sign-in/look", "a").1.contains("has been used"));
}
