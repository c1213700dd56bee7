//! Reads that go on from where they were give what they would from the start.

use std::io::{BufRead, BufReader};

use campaign_ledger::pb;
use rand::RngExt;
use serde_json::json;

use crate::support::{
    for_seeds,
    random::{Dealer, SECRETS, rule_set},
    server::Server,
    table::{Table, trust},
};

fn forget_bookmarks(table: &Table) {
    for file in std::fs::read_dir(table.cache()).unwrap().map(|file| file.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "mark") {
            std::fs::remove_file(file).unwrap();
        }
    }
}

#[test]
fn luck_from_a_bookmark_is_luck_from_the_start_whatever_was_amended_since() {
    for_seeds(2, |seed, rng| {
        let table = Table::new(rule_set(seed * 2), "");
        let readers = [table.clone(), table.invite("VIEWER", "")];
        let mut play = |commands: u64| {
            for step in 0..commands {
                let state = table.state();
                let _may_be_refused =
                    table.call::<pb::ExecuteRequest>(Dealer { rng, state: &state, secrets: SECRETS }.request());
                let earlier = rng.random_range(state.sequence / 2..=state.sequence);
                if step % 25 == 24 {
                    let command =
                        [format!("amend sequence={earlier}"), "undo".into(), format!("unsealEvent sequence={earlier}")];
                    let _may_be_refused = table.attempt(&command[rng.random_range(0..3)]);
                }
            }
            table.state().sequence
        };
        play(400);
        for _ in 0..3 {
            readers.iter().for_each(|reader| drop(reader.ask::<pb::GetLuckRequest>("")));
            let marked = table.state().sequence;
            assert!(table.cache().join("luck-gm.mark").exists());
            let head = play(60);
            let luck = |as_of: u64| {
                readers.each_ref().map(|reader| reader.ask::<pb::GetLuckRequest>(&format!("asOfSequence={as_of}")))
            };
            let points = [marked * 3 / 4, head - 1, head];
            let going_on = points.map(luck);
            for (point, going_on) in points.into_iter().zip(going_on) {
                forget_bookmarks(&table);
                assert_eq!(luck(point), going_on, "as of {point}");
            }
        }
    });
}

#[test]
fn a_check_goes_on_from_the_last_one_across_a_restart() {
    let mut table = trust();
    let check = |table: &Table, since_last: bool| {
        let answer = table.call::<pb::VerifyCampaignRequest>(json!({"sinceLast": since_last})).unwrap();
        assert!(answer.ok && answer.root == table.ask::<pb::GetCheckpointRequest>("").root);
        (answer.sequence, answer.replayed)
    };
    assert_eq!(check(&table, true), (2, 2));
    table.when("startSession");
    table.restart();
    assert_eq!([true, false, true].map(|since_last| check(&table, since_last)), [(3, 2), (3, 3), (3, 3)]);
}

#[test]
fn a_players_live_page_hears_nothing_of_a_secret_command() {
    let server = Server::playing();
    let (player, _) = server.api.invite("role=ROLE_PLAYER characters=[ama]");
    let signals = |api: &crate::support::server::Api| {
        let answer =
            api.agent.get(format!("{}/c/c/live?after=5", api.url)).header("cookie", api.sign_in()).call().unwrap();
        let lines = BufReader::new(answer.into_body().into_reader()).lines().map(Result::unwrap);
        lines.filter_map(|line| line.strip_prefix("data: ").map(String::from)).filter(|data| data != "-")
    };
    let (mut of_gm, mut of_player) = (signals(&server.api), signals(&player));
    server.api.when("addNpc name=Secret");
    assert_eq!(of_gm.next().unwrap(), "6");
    server.api.when("startSession");
    assert_eq!(of_player.next().unwrap(), "7");
}
