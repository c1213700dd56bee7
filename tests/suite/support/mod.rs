pub mod campaigns;
pub mod gossip;
pub mod group;
pub mod model;
pub mod postgres;
pub mod random;
pub mod server;
pub mod stand_in;
pub mod table;
pub mod words;

use std::sync::LazyLock;

use rand::{SeedableRng, rngs::StdRng};

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

pub fn wait<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

pub fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

pub fn scaled(count: u64) -> u64 {
    count * setting("SCALE").unwrap_or(1)
}

/// Runs a random test once for each seed. The last seed that it prints is the one that failed.
pub fn for_seeds(count: u64, mut test: impl FnMut(u64, &mut StdRng)) {
    for seed in setting("SEED").map_or(0..scaled(count), |seed| seed..seed + 1) {
        println!("SEED={seed}");
        test(seed, &mut StdRng::seed_from_u64(seed));
    }
}

/// Waits for something that another process or thread is about to do.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 90, "it never came to be that {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Opens a store again. A child that another test is starting holds this process's file locks for a moment.
pub fn once_unlocked<T, E: std::fmt::Display>(open: impl Fn() -> Result<T, E>) -> T {
    let mut opened = None;
    eventually("the store opens", || {
        opened = open().inspect_err(|error| println!("{error}")).ok();
        opened.is_some()
    });
    opened.unwrap()
}

pub fn copy_folder(from: &std::path::Path, to: &std::path::Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target)
        } else {
            _ = std::fs::copy(entry.path(), target).unwrap()
        }
    }
}
