//! Durable commands a second. Each round runs everyone in turn on an empty store, and the middle round counts.

use std::time::Duration;

use campaign_ledger::pb;

use self::Work::*;
use crate::{
    is_chosen,
    link::{Grpc, Http},
    ms, peers,
    play::{ACTION_STEPS, Player, Rate, create, load},
    row,
    server::Server,
    setting,
};

/// Many short rounds, because a shared machine's speed drifts from one second to the next.
const ROUNDS: usize = 7;
const TIME: Duration = Duration::from_secs(3);
/// A bot or a web backend has a small pool.
const SHARED_CONNECTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    OverGrpc,
    SharedGrpc,
    OverJson,
    Actions,
    OnPostgres,
    EmptyCalls,
    Postgres,
    UmaDb,
    SharedUmaDb,
    MessageDb,
    Valkey,
    PipelinedValkey,
}

impl Work {
    fn name(self) -> &'static str {
        match self {
            OverGrpc => "the ledger over gRPC",
            SharedGrpc => "the ledger on shared connections",
            OverJson => "the ledger over JSON, on one campaign",
            Actions => "the ledger, steps in actions",
            OnPostgres => "the ledger with its store in PostgreSQL",
            EmptyCalls => "WhoAmI over gRPC",
            Postgres => "PostgreSQL",
            UmaDb => "UmaDB",
            SharedUmaDb => "UmaDB on shared connections",
            MessageDb => "Message DB",
            Valkey => "Valkey",
            PipelinedValkey => "Valkey, pipelined",
        }
    }

    fn peers(self) -> &'static [Self] {
        match self {
            OverGrpc | OverJson => &[Postgres, UmaDb, MessageDb, Valkey],
            SharedGrpc => &[Postgres, SharedUmaDb, Valkey],
            Actions => &[PipelinedValkey],
            OnPostgres => &[Postgres, MessageDb],
            EmptyCalls | Postgres | UmaDb | SharedUmaDb | MessageDb | Valkey | PipelinedValkey => &[],
        }
    }

    async fn run(self, callers: usize) -> Rate {
        match self {
            OverGrpc => commands(Server::start(), callers, callers).await,
            SharedGrpc => commands(Server::start(), callers, SHARED_CONNECTIONS).await,
            OverJson => over_json_on_one_campaign(callers).await,
            Actions => actions(callers).await,
            OnPostgres => commands(Server::on_postgres(&peers::empty_database()), callers, callers).await,
            EmptyCalls => empty_calls(callers).await,
            Postgres => peers::postgres(callers, TIME),
            UmaDb => peers::umadb(callers, callers, TIME).await,
            SharedUmaDb => peers::umadb(callers, SHARED_CONNECTIONS, TIME).await,
            MessageDb => peers::message_db(callers, TIME),
            Valkey => peers::valkey(callers, 1, TIME),
            PipelinedValkey => peers::valkey(callers, ACTION_STEPS, TIME),
        }
    }
}

/// Each has a campaign of their own.
async fn players(server: &Server, callers: usize, connections: usize) -> Vec<(Player, Grpc)> {
    let mut players = Vec::new();
    for (seat, mut link) in Grpc::pool(&server.address, callers, connections).await.into_iter().enumerate() {
        let campaign = format!("c{seat}");
        create(&mut link, &campaign).await;
        players.push((Player::join(&mut link, &campaign, seat).await, link));
    }
    players
}

async fn commands(server: Server, callers: usize, connections: usize) -> Rate {
    let mut players = players(&server, callers, connections).await;
    load(&mut players, TIME, async |(player, link)| player.over_grpc(link).await).await
}

async fn actions(callers: usize) -> Rate {
    let server = Server::start();
    let mut players = players(&server, callers, callers).await;
    let rate = load(&mut players, TIME, async |(player, link)| player.in_one_action(link).await).await;
    Rate { per_second: rate.per_second * ACTION_STEPS as f64, ..rate }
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
    let mut links = Grpc::pool(&server.address, callers, callers).await;
    load(&mut links, TIME, async |link| drop(link.call(pb::WhoAmIRequest {}).await)).await
}

async fn compare(callers: usize, works: &[Work]) {
    let title = |work: Work| format!("{callers} calling: {}", work.name());
    let chosen = works.iter().filter(|work| is_chosen(&title(**work)));
    let mut rounds = Vec::from_iter(chosen.map(|work| (*work, Vec::new())));
    for _ in 0..setting("ROUNDS").unwrap_or(ROUNDS) {
        for (work, rates) in &mut rounds {
            rates.push(work.run(callers).await);
        }
    }
    rounds.iter_mut().for_each(|(_, rates)| rates.sort_by(|a, b| a.per_second.total_cmp(&b.per_second)));
    let middles = Vec::from_iter(rounds.iter().map(|(work, rates)| (*work, rates[rates.len() / 2])));
    for (work, Rate { per_second, p99 }) in &middles {
        let peers = middles.iter().filter(|(peer, _)| work.peers().contains(peer));
        let ratios: String =
            peers.map(|(peer, rate)| format!("; {:.2}× {}", per_second / rate.per_second, peer.name())).collect();
        row(&title(*work), format!("{per_second:.0} a second, p99 {}{ratios}", ms(*p99)));
    }
}

pub async fn measure() {
    let crowd = [
        OverGrpc, Postgres, SharedGrpc, UmaDb, OverJson, SharedUmaDb, Valkey, OnPostgres, MessageDb, Actions,
        PipelinedValkey, EmptyCalls,
    ];
    compare(64, &crowd).await;
    compare(1, &[OverGrpc, Postgres, OverJson, UmaDb, MessageDb, Valkey, EmptyCalls]).await;
}
