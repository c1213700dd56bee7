//! A campaign of a million events, against one of ten thousand.

use std::time::{Duration, Instant};

use campaign_ledger::pb;

use crate::{
    link::{Grpc, Http, TOKEN},
    ms, peers, percentile,
    play::{Player, fill, load},
    row,
    server::Server,
};

const SIZES: [(&str, u64); 2] = [("small", 10_000), ("large", 1_000_000)];

async fn timed(work: impl Future) -> Duration {
    let started = Instant::now();
    work.await;
    started.elapsed()
}

/// The median time in each campaign, taken in turns.
async fn compare(what: &str, times: usize, mut time_of: impl AsyncFnMut(usize) -> Duration) {
    let mut taken = [Vec::new(), Vec::new()];
    for turn in 0..2 * times {
        taken[turn % 2].push(time_of(turn % 2).await);
    }
    let [small, large] = taken.map(|mut times| percentile(&mut times, 0.5));
    row(
        what,
        format!(
            "{} at 10,000 events, {} at 1,000,000: {:.2}×",
            ms(small),
            ms(large),
            large.as_secs_f64() / small.as_secs_f64()
        ),
    );
}

fn state(which: usize, as_of_sequence: u64) -> pb::GetStateRequest {
    pb::GetStateRequest { campaign: SIZES[which].0.into(), as_of_sequence, ..Default::default() }
}

pub async fn measure() {
    let mut server = Server::start();
    let mut players = Vec::new();
    for (campaign, events) in SIZES {
        players.push(fill(&server.address, campaign, 16, events).await.remove(0));
    }
    let mut link = Grpc::new(&server.address).await;
    link.call(pb::BackUpRequest::default()).await;
    let per_event = |part| server.bytes_in(part) / 1_010_000;
    row(
        "bytes on disk for each event",
        format!(
            "{} in the store, {} in the backups, {} in snapshots",
            per_event("store"),
            per_event("backups"),
            per_event("cache")
        ),
    );

    let mut replays = Vec::new();
    for _ in 0..3 {
        replays.push(
            timed(async {
                assert!(
                    link.call(pb::VerifyCampaignRequest {
                        campaign: "large".into(),
                        since_last: false,
                        ..Default::default()
                    })
                    .await
                    .ok
                )
            })
            .await,
        );
    }
    let replay = percentile(&mut replays, 0.0).as_secs_f64();
    let copy = peers::postgres_copy(SIZES[1].1).as_secs_f64();
    row(
        "replay of a million events, every hash checked",
        format!("{replay:.2} s; PostgreSQL's COPY {copy:.2} s: {:.2}× its rate", copy / replay),
    );

    compare("a command", 500, async |which| timed(players[which].over_grpc(&mut link)).await).await;
    let rolls = |which: usize| pb::ListRollsRequest { campaign: SIZES[which].0.into(), ..Default::default() };
    compare("a page of one character's rolls", 50, async |which| {
        timed(link.call(pb::ListRollsRequest { character: "p7".into(), newest_first: true, ..rolls(which) })).await
    })
    .await;
    compare("the rolls of one old task", 50, async |which| {
        timed(link.call(pb::ListRollsRequest { task: "p7-9".into(), ..rolls(which) })).await
    })
    .await;
    compare("GetState at a past point", 50, async |which| {
        timed(link.call(state(which, rand::random_range(1..SIZES[which].1)))).await
    })
    .await;
    preview(&server, &mut link, &mut players[0]).await;
    console(&server).await;

    server.restart("TERM").await;
    row("start-up after writing those events", ms(server.start_up));
    for (signal, what) in [("TERM", "first GetState after a restart"), ("KILL", "first GetState after kill -9")] {
        compare(what, 5, async |which| {
            let mut link = Grpc::new(&server.address).await;
            for _ in 0..rand::random_range(100..1_000) {
                players[which].over_grpc(&mut link).await;
            }
            server.restart(signal).await;
            timed(Grpc::new(&server.address).await.call(state(which, 0))).await
        })
        .await;
    }
    row("any later start-up", ms(server.start_up));

    let file = server.folder.path().join("large.ledger");
    let target = Server::start();
    let file = file.to_str().expect("a plain path");
    let export = server.client(&["export", "--campaign", "large", "--output", file]).0.as_secs_f64();
    let import = target.client(&["import", file]).0.as_secs_f64();
    row("export of a million events", format!("{export:.1} s, at most {} MiB", server.peak_memory()));
    row("import of them", format!("{import:.1} s, at most {} MiB", target.peak_memory()));
}

async fn preview(server: &Server, link: &mut Grpc, other: &mut Player) {
    let amendment = pb::Amendment { sequence: SIZES[1].1 - 100_000, skip_new_decay: true, ..Default::default() };
    let request =
        pb::PreviewAmendmentRequest { campaign: "large".into(), amendment: Some(amendment), ..Default::default() };
    let alone = timed(link.call(request.clone())).await;
    let mut beside = [(other, Grpc::new(&server.address).await)];
    let (_, rate) =
        tokio::join!(link.call(request), load(&mut beside, alone, async |(player, link)| player.over_grpc(link).await));
    row(
        "preview of an amendment 100,000 events back",
        format!("{}; meanwhile another campaign's commands have a p99 of {}", ms(alone), ms(rate.p99)),
    );
}

async fn console(server: &Server) {
    let mut link = Http::new(&server.address).await;
    let cookie = link.sign_in(TOKEN).await;
    let mut slowest = (Duration::ZERO, "");
    for page in [
        "", "/contacts", "/contacts/p7/p7", "/ask", "/audit", "/audit/500000", "/story", "/disputes", "/settings",
        "?at=500000",
    ] {
        slowest = slowest.max((timed(link.send(&format!("GET /c/large{page}"), &cookie, "")).await, page));
    }
    row("the slowest console page at a million events", format!("{} (`{}`)", ms(slowest.0), slowest.1));
}
