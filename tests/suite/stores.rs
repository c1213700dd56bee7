//! One contract, which both stores keep.

use campaign_ledger::{
    error::blocking,
    pb,
    spool::Spool,
    store::{Embedded, Postgres, RawEntry, Store, Tip},
};
use futures_util::future::join_all;
use std::sync::Arc;

use crate::support::{postgres::new_database, wait};

fn run(last: u64, size: usize) -> RawEntry {
    RawEntry { last, bytes: Vec::from_iter((0..size).map(|n| (n as u64 + last) as u8)).into() }
}

async fn read(store: &Arc<Store>, number: u64, mut from: u64, to: u64) -> Vec<RawEntry> {
    let mut runs = Vec::new();
    while from <= to {
        let store = store.clone();
        runs.extend(blocking(move || store.read(number, from, to)).await.unwrap());
        from = runs.last().unwrap().last + 1;
    }
    runs
}

async fn keeps_the_contract(open: impl AsyncFn() -> Store) {
    let store = Arc::new(open().await);
    let campaign = |id: &str, sequence| pb::Campaign {
        id: id.into(),
        name: "Nul \0 too".into(),
        rule_set: 1,
        sequence,
        ..Default::default()
    };
    let (a, b) = (store.reserve().await.unwrap(), store.reserve().await.unwrap());
    // The sizes lie round the edges of sled's chunks.
    let runs = vec![run(1, 1), run(4, 3_999), run(5, 4_000), run(300, 4_001), run(301, 8_000), run(302, 700_000)];
    assert_eq!(store.append(a, &Tip::at(0), Spool::from_iter(runs.clone())).await, Ok(true));
    assert_eq!(store.append(a, &Tip::at(301), Spool::from_iter(vec![run(303, 1)])).await, Ok(false));
    assert_eq!((store.find("a").await, store.head(a).await, store.head(b).await), (Ok(None), Ok(302), Ok(0)));

    let empty = Tip::at(0);
    let racers = join_all((1..=8).map(|size| store.append(b, &empty, Spool::from_iter(vec![run(1, size)])))).await;
    let winner = racers.iter().position(|won| *won == Ok(true)).unwrap();
    assert_eq!(
        (racers.iter().filter(|won| **won == Ok(false)).count(), read(&store, b, 1, 1).await),
        (7, vec![run(1, winner + 1)])
    );
    assert_eq!(
        (store.publish(a, campaign("a", 1)).await, store.publish(b, campaign("a", 1)).await),
        (Ok(true), Ok(false))
    );
    for number in [a, b] {
        store.discard(number).await.unwrap();
    }

    let token = pb::Token { token_id: "t".into(), campaign: "a".into(), ..Default::default() };
    let credential = pb::Credential { token: Some(token), ..Default::default() };
    store.add_credential(credential.clone()).await.unwrap();
    assert_eq!(store.credentials("a").await, Ok(vec![credential.clone()]));
    assert_eq!(join_all((0..4).map(|_| store.revoke("t"))).await.iter().filter(|won| **won == Ok(true)).count(), 1);
    store.add_credential(credential).await.unwrap();
    let link = pb::Token { token_id: "link".into(), ..Default::default() };
    store.add_credential(pb::Credential { token: Some(link), ..Default::default() }).await.unwrap();
    let removers = join_all((0..4).map(|_| store.remove_credentials(vec!["link".into(), "none".into()]))).await;
    assert_eq!(removers.iter().filter(|won| **won == Ok(true)).count(), 1);
    assert_eq!(store.setting("s", "first".into()).await.unwrap(), "first");

    // Appends to several logs at once are each judged alone.
    let logs = Vec::from_iter(join_all((0..6).map(|_| store.reserve())).await.into_iter().map(Result::unwrap));
    let append = async |(place, log): (usize, &u64)| {
        let after = (place % 2) as u64;
        let entries = Spool::from_iter((1..=place as u64 + 1).map(|last| run(after + last, 10 + place)));
        store.append(*log, &Tip::at(after), entries).await.unwrap()
    };
    assert_eq!(join_all(logs.iter().enumerate().map(append)).await, [true, false, true, false, true, false]);
    assert_eq!(read(&store, logs[2], 1, 3).await, [run(1, 12), run(2, 12), run(3, 12)]);
    assert_eq!(join_all(logs.iter().map(|log| store.head(*log))).await, [1, 0, 3, 0, 5, 0].map(Ok));

    // Small entries that share sled's values, one append that takes several batches, and a tail after it.
    let c = store.reserve().await.unwrap();
    let long = Vec::from_iter((1..=9_000).map(|n| run(2 * n, n as usize % 700)));
    for (after, part) in [(0, &long[..50]), (100, &long[50..8_990]), (17_980, &long[8_990..])] {
        assert_eq!(store.append(c, &Tip::at(after + 1), Spool::from_iter(vec![run(after + 2, 1)])).await, Ok(false));
        assert_eq!(store.append(c, &Tip::at(after), Spool::from_iter(part.to_vec())).await, Ok(true));
    }
    assert_eq!(store.append(c, &Tip::at(100), Spool::from_iter(long[50..].to_vec())).await, Ok(false));
    for (from, to) in [(1, 18_000), (8, 9), (101, 101), (17_979, 17_983), (17_990, 17_995)] {
        assert!(read(&store, c, from, to).await == long[(from as usize - 1) / 2..(to as usize).div_ceil(2)], "{from}");
    }
    store.close().await;
    assert!(store.check_ready().await.is_err());

    let store = Arc::new(open().await);
    assert_eq!(
        Vec::from_iter(store.list().await.unwrap().into_iter().map(|listing| listing.campaign)),
        [campaign("a", 302)]
    );
    assert_eq!((read(&store, a, 1, 302).await, read(&store, a, 3, 6).await), (runs.clone(), runs[1..4].to_vec()));
    assert!(store.credential("t").await.unwrap().unwrap().is_revoked());
    assert_eq!(store.credential("link").await, Ok(None));
    assert_eq!(store.setting("s", "second".into()).await.unwrap(), "first");
    assert_ne!(store.reserve().await.unwrap(), a);
}

#[test]
fn sled_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    wait(keeps_the_contract(async || Store::Embedded(crate::support::once_unlocked(|| Embedded::open(folder.path())))));
}

#[test]
fn a_start_removes_the_log_of_an_import_that_never_finished() {
    let folder = tempfile::tempdir().unwrap();
    let open = || crate::support::once_unlocked(|| Embedded::open(folder.path()));
    let store = open();
    let number = wait(store.reserve()).unwrap();
    assert_eq!(wait(store.append(number, &Tip::at(0), Spool::from_iter(vec![run(1, 10), run(2, 9_000)]))), Ok(true));
    assert_eq!(store.read(number, 1, 2).unwrap().len(), 2);
    wait(store.close());
    assert_eq!(open().read(number, 1, 2), Ok(Vec::new()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_keeps_the_contract() {
    let url = new_database();
    wait(keeps_the_contract(async || Store::Postgres(Postgres::open(&url).await.unwrap())));
}
