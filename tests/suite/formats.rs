//! Data stored by a release opens, whole, in every later one. The files of a released format are never made again.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{
    copy_folder,
    server::{Api, Server},
    words::{matches, rows},
};

/// Every fact that the release served is still served. A later one may add fields.
fn still_holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| still_holds(now, then))
        }
        (_, Value::Object(fields)) => fields.iter().all(|(name, then)| still_holds(&now[name], then)),
        _ => matches(now, then),
    }
}

fn check(api: &Api, expected: &Value) {
    let api = Api { campaign: expected["campaign"].as_str().unwrap().into(), ..api.clone() };
    assert!(still_holds(&api.state(), &expected["state"]), "{}", api.state());
    assert_eq!(api.call("AuditService/GetCheckpoint", json!({})).unwrap()["root"], expected["root"]);
    api.verify();
    let amendment = json!({"sequence": 2, "insert": true, "replacement": {"addNpc": {"name": "Late"}}});
    let preview = api.call("AuditService/PreviewAmendment", json!({"amendment": amendment})).unwrap();
    assert_eq!(
        (rows(&preview["retold"]).len(), &preview["dropped"]),
        (1 + rows(&preview["rulesChanges"]).len(), &Value::Null)
    );
}

#[test]
fn the_store_and_the_archives_of_format_1_open_whole() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let expected: Value = serde_json::from_slice(&fs::read(fixture.join("expected.json")).unwrap()).unwrap();
    let (mut stored, imported) = (Server::with(&[]), Server::started(&[]));
    copy_folder(&fixture.join("data"), &stored.data());
    stored.start().unwrap();
    for campaign in rows(&expected["campaigns"]) {
        imported.run(&format!(
            "import '{}'",
            fixture.join(format!("{}.ledger", campaign["campaign"].as_str().unwrap())).display()
        ));
        check(&stored.api, campaign);
        check(&imported.api, campaign);
    }
    let who = |token: &Value| {
        Api { token: token.as_str().unwrap().into(), ..stored.api.clone() }.send("AccessService/WhoAmI", &json!({}))
    };
    assert_eq!(
        (&who(&expected["token"]).unwrap()["role"], who(&expected["revokedToken"]).is_err()),
        (&json!("ROLE_PLAYER"), true)
    );
}
