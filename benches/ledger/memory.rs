//! A thousand campaigns with a watcher each, a tenth of them stalled, while a million events are played.

use std::time::Instant;

use campaign_ledger::pb;
use futures_util::future::join_all;

use crate::{
    link::{Answers, Grpc},
    ms, percentile,
    play::{Player, create},
    row,
    server::Server,
};

const CAMPAIGNS: usize = 1_000;
const EVENTS: u64 = 1_000;

async fn watch(address: &str, campaign: &str, after_sequence: u64) -> Answers {
    let request =
        pb::WatchEventsRequest { campaign: campaign.into(), after_sequence, narrate: false, ..Default::default() };
    Grpc::new(address).await.open("campaignledger.v1.LedgerService/WatchEvents", &request).await
}

async fn read_to(answers: &mut Answers, sequence: u64) {
    while answers.next::<pb::WatchEventsResponse>().await.event.is_none_or(|event| event.sequence < sequence) {}
}

pub async fn measure() {
    let server = Server::start();
    let mut link = Grpc::new(&server.address).await;
    let mut players = Vec::new();
    let mut watchers = Vec::new();
    for n in 0..CAMPAIGNS {
        let campaign = format!("c{n}");
        create(&mut link, &campaign).await;
        players.push(Player::join(&mut link, &campaign, 0).await);
        watchers.push(watch(&server.address, &campaign, 0).await);
    }
    // Each caller goes round its campaigns, so that all of them are in play at once.
    let play = |players: &'static mut [Player]| async {
        let mut link = Grpc::new(&server.address).await;
        while players.iter().any(|player| player.head < EVENTS) {
            for player in players.iter_mut() {
                player.over_grpc(&mut link).await;
            }
        }
    };
    let reading = watchers.iter_mut().skip(CAMPAIGNS / 10).map(|answers| read_to(answers, EVENTS));
    tokio::join!(join_all(players.leak().chunks_mut(CAMPAIGNS.div_ceil(64)).map(play)), join_all(reading));
    row(
        "memory with 1,000 campaigns, a million events and 1,000 watchers",
        format!("at most {} MiB", server.peak_memory()),
    );

    // The first link has been idle for long enough to be closed.
    let mut link = Grpc::new(&server.address).await;
    create(&mut link, "watched").await;
    let mut player = Player::join(&mut link, "watched", 0).await;
    let mut answers = watch(&server.address, "watched", 0).await;
    let mut delays = Vec::new();
    for _ in 0..1_000 {
        player.over_grpc(&mut link).await;
        let acknowledged = Instant::now();
        read_to(&mut answers, player.head).await;
        delays.push(acknowledged.elapsed());
    }
    row(
        "from a command's answer to a watcher having its events",
        format!("median {}, p99 {}", ms(percentile(&mut delays, 0.5)), ms(percentile(&mut delays, 0.99))),
    );
}
