//! Many clients, with retries, amendments, evictions, restarts and spoiled snapshots, against a simple model.
//!
//! Clients of one round are polled in order on one thread, so they reach each campaign's queue in that order, and a
//! seed fixes the whole run.

use std::fs;

use campaign_ledger::pb;
use futures_util::{FutureExt, future::join_all};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::support::{
    for_seeds,
    model::{Model, amend_randomly, deal},
    table::Table,
    wait,
};

struct Campaign {
    id: String,
    model: Model,
    /// Acknowledged requests with their answers, and states that were seen.
    answered: Vec<(pb::ExecuteRequest, pb::ExecuteResponse)>,
    seen: Vec<pb::State>,
}

fn at(host: &Table, campaign: &Campaign) -> Table {
    Table { campaign: campaign.id.clone(), ..host.clone() }
}

fn round(host: &Table, campaigns: &mut [Campaign], rng: &mut StdRng) {
    let (mut requests, mut expected) = (Vec::new(), Vec::new());
    for _client in 0..16 {
        // The first campaign gets most of the play, so that it grows past several snapshots.
        let which = if rng.random_ratio(3, 4) { 0 } else { rng.random_range(0..campaigns.len()) };
        let Campaign { id, model, .. } = &mut campaigns[which];
        let (command, table_dice) = deal(rng, &model.game);
        let outcome = model.execute(&command, &table_dice);
        let (command, request_id) = (Some(pb::Command::of(command)), rng.random::<u64>().to_string());
        let request =
            pb::ExecuteRequest { campaign: id.clone(), command, table_dice, request_id, ..Default::default() };
        // Some clients send twice, and some hang up after their first try.
        let tries = if outcome.is_ok() { rng.random_range(1..=2) } else { 1 };
        for attempt in 1..=tries {
            requests.push((request.clone(), attempt < tries && rng.random()));
            expected.push((which, outcome));
        }
    }
    let calls = requests.iter().map(|(request, hangs_up)| async move {
        let call = tokio::task::unconstrained(host.app.call(&host.caller, request.clone()));
        if *hangs_up { call.now_or_never() } else { Some(call.await) }
    });
    for ((answer, (request, _)), (which, outcome)) in wait(join_all(calls)).into_iter().zip(&requests).zip(expected) {
        match (answer, outcome) {
            (None, _) => {}
            (Some(Ok(answer)), Ok(place)) => {
                let known =
                    std::mem::replace(&mut campaigns[which].model.played[place].sequence, answer.events[0].sequence);
                assert!(known == 0 || known == answer.events[0].sequence, "a request ran twice");
                campaigns[which].answered.push((request.clone(), answer));
            }
            (Some(answer), outcome) => assert_eq!(answer.map(drop).map_err(|error| error.refusal), outcome.map(drop)),
        }
    }
}

fn spoil_a_snapshot(host: &Table, rng: &mut StdRng) {
    let mut files = Vec::from_iter(
        fs::read_dir(Table { campaign: "c0".into(), ..host.clone() }.cache())
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().path()),
    );
    files.retain(|path| path.extension().is_some_and(|extension| extension == "game") || path.ends_with("head"));
    files.sort();
    let (which, place, removes) = (rng.random::<u32>() as usize, rng.random::<u32>() as usize, rng.random());
    let Some(path) = files.get(which % files.len().max(1)) else { return };
    let mut bytes = fs::read(path).unwrap();
    let place = place % bytes.len();
    bytes[place] ^= 1;
    if removes { fs::remove_file(path) } else { fs::write(path, bytes) }.unwrap();
}

#[test]
fn the_ledger_agrees_with_a_simple_model() {
    for_seeds(1, |_, rng| {
        let mut host = Table::bare();
        let begin = |(n, rule_set)| Campaign {
            id: host.beside(&format!("c{n}"), rule_set, "").campaign,
            model: Model::new(rule_set),
            answered: vec![],
            seen: vec![],
        };
        let mut campaigns = Vec::from_iter(["TRUST", "CONTACT_POINTS", "TRUST"].into_iter().enumerate().map(begin));
        while campaigns[0].seen.last().is_none_or(|state| state.sequence < 5_000) {
            for campaign in &mut campaigns {
                let state = at(&host, campaign).state();
                campaign.model.check(state.clone());
                campaign.seen.push(state);
            }
            round(&host, &mut campaigns, rng);
            let campaign = &mut campaigns[rng.random_range(0..3)];
            match rng.random_range(0..12) {
                0 => wait(host.app.gate.ledger.evict(0)),
                1 => host.restart(),
                2 => {
                    spoil_a_snapshot(&host, rng);
                    host.restart();
                }
                3..=5 => amend_randomly(&at(&host, campaign), &mut campaign.model, rng),
                6..=8 => {
                    let old = campaign.seen.choose(rng).unwrap();
                    assert_eq!(
                        at(&host, campaign).ask::<pb::GetStateRequest>(&format!("asOfSequence={}", old.sequence)),
                        *old
                    );
                }
                _ => {
                    if let Some((request, first)) = campaign.answered.choose(rng) {
                        assert_eq!(wait(host.app.call(&host.caller, request.clone())).as_ref(), Ok(first));
                    }
                }
            }
        }
        for campaign in &campaigns {
            assert_eq!(at(&host, campaign).ask::<pb::VerifyCampaignRequest>("").problems, [""; 0]);
        }
    });
}
