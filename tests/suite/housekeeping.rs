//! Renaming, shelving, copying and deleting campaigns.

use serde_json::{Value, json};

use crate::{
    nodes::nodes_on,
    support::{
        eventually,
        postgres::new_database,
        server::{Api, Server},
        words::rows,
    },
};

fn listed(api: &Api) -> Vec<Value> {
    let answer = api.send("LedgerService/ListCampaigns", &json!({})).unwrap();
    rows(&answer["campaigns"]).iter().map(|row| json!([row["id"], row["name"], row["shelved"]])).collect()
}

/// `other` is the same server, or another node.
fn keep_house(server: &Server, other: &Api) {
    server.run("rename-campaign Harbour");
    server.run("shelve");
    assert_eq!(listed(other), [json!(["c", "Harbour", true])]);
    assert!(server.fails("advance 1").contains("shelved"));
    server.run("undo");
    assert_eq!(listed(other), [json!(["c", "Harbour", null])]);

    let (gm, _) = server.api.invite("role=ROLE_GM");
    assert_eq!(gm.call("LedgerService/CopyCampaign", json!({})).unwrap_err()["code"], "permission_denied");
    let original = other.state();
    server.run("copy-campaign --id rehearsal");
    let copy = Api { campaign: "rehearsal".into(), ..other.clone() };
    assert_eq!(copy.state()["relationships"], original["relationships"]);
    copy.when("levelUp character=ama");
    copy.verify();
    assert_eq!(other.state(), original);

    assert!(server.fails("delete-campaign c").contains("--confirm c"));
    server.fails("delete-campaign c --confirm Harbour");
    assert_eq!(
        gm.call("LedgerService/DeleteCampaign", json!({"confirm": "c"})).unwrap_err()["code"],
        "permission_denied"
    );
    let said = server.run("delete-campaign c --confirm c");
    assert_eq!(listed(other), [json!(["rehearsal", "Harbour (copy)", null])]);
    eventually("it is gone from every node", || {
        other.attempt("levelUp character=ama").is_err_and(|error| error["code"] == "not_found")
    });

    server.run(&format!("import {}", said.rsplit(' ').next().unwrap()));
    assert_eq!(other.state(), original);
    assert_eq!(gm.call("LedgerService/GetState", json!({})).unwrap_err()["code"], "unauthenticated");
    server.run("delete-campaign rehearsal --confirm rehearsal");
}

#[test]
fn a_campaign_is_renamed_shelved_copied_and_deleted_and_stays_so_after_a_crash() {
    let mut server = Server::playing();
    keep_house(&server, &server.api);
    server.kill();
    server.start().unwrap();
    assert_eq!(listed(&server.api), [json!(["c", "Harbour", null])]);
    server.run("new Again --rules trust --id rehearsal");
    server.stop();
    server.run("restore --force");
    server.start().unwrap();
    assert_eq!(listed(&server.api), [json!(["c", "Harbour", null]), json!(["rehearsal", "Again", null])]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgres_another_node_follows_the_housekeeping() {
    let [one, two] = nodes_on(&new_database());
    keep_house(&one, &two.api);
}
