//! Durable commands a second. Each round runs everyone in turn on an empty store, and the middle round counts.

use std::time::Duration;

use campaign_ledger::pb;

use crate::{
    link::{Grpc, Http},
    ms, peers,
    play::{Player, Rate, create, load},
    row,
    server::Server,
};

/// Many short rounds, because a shared machine's speed drifts from one second to the next.
const ROUNDS: usize = 9;
const TIME: Duration = Duration::from_secs(3);

async fn over_grpc(callers: usize) -> Rate {
    let server = Server::start();
    let mut players = Vec::new();
    for seat in 0..callers {
        let mut link = Grpc::new(&server.address).await;
        let campaign = format!("c{seat}");
        create(&mut link, &campaign).await;
        players.push((Player::join(&mut link, &campaign, seat).await, link));
    }
    load(&mut players, TIME, async |(player, link)| player.over_grpc(link).await).await
}

async fn over_json_on_one_campaign(callers: usize) -> Rate {
    let server = Server::start();
    let mut players = Vec::new();
    let mut link = Grpc::new(&server.address).await;
    create(&mut link, "c").await;
    for seat in 0..callers {
        players.push((Player::join(&mut link, "c", seat).await, Http::new(&server.address).await));
    }
    load(&mut players, TIME, async |(player, link)| player.over_json(link).await).await
}

/// The ceiling for any gRPC server of this make: a call that reads and writes nothing.
async fn empty_calls(callers: usize) -> Rate {
    let server = Server::start();
    let mut links = Vec::new();
    for _ in 0..callers {
        links.push(Grpc::new(&server.address).await);
    }
    load(&mut links, TIME, async |link| drop(link.call(pb::WhoAmIRequest {}).await)).await
}

pub async fn measure() {
    for callers in [64, 1] {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let ours = [over_grpc(callers).await, over_json_on_one_campaign(callers).await];
            rounds.push([
                ours[0],
                ours[1],
                peers::postgres(callers, TIME),
                peers::umadb(callers, TIME).await,
                peers::message_db(callers, TIME),
                empty_calls(callers).await,
            ]);
        }
        let middle = |who: usize| {
            let mut rates: Vec<Rate> = rounds.iter().map(|round| round[who]).collect();
            rates.sort_by(|a, b| a.per_second.total_cmp(&b.per_second));
            rates[ROUNDS / 2]
        };
        let names = [
            "the ledger over gRPC",
            "the ledger over JSON, on one campaign",
            "PostgreSQL",
            "UmaDB",
            "Message DB",
            "WhoAmI over gRPC",
        ];
        for (who, name) in names.iter().enumerate() {
            let Rate { per_second, p99 } = middle(who);
            let ratio = |peer: usize| format!("; {:.2}× {}", per_second / middle(peer).per_second, names[peer]);
            let ratios: String = (2..5).filter(|_| who < 2).map(ratio).collect();
            row(&format!("{callers} calling: {name}"), format!("{per_second:.0} a second, p99 {}{ratios}", ms(p99)));
        }
    }
}
