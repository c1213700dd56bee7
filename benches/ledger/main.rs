//! The release server against its peers, in one run. `scripts/bench` provides the peers; `docs/performance.md` has the
//! method, and the ways to run less of it.

mod link;
mod memory;
mod peers;
mod play;
mod scale;
mod server;
mod throughput;
mod width;
mod world;

use std::time::Duration;

/// The variable `BENCH_{name}`, if it is set.
pub fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(format!("BENCH_{name}")).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("BENCH_{name} can't be {text:?}")))
}

/// Whether a row, or a size of campaign, has one of the texts in `BENCH_ONLY`. They are separated by `|`.
pub fn is_chosen(title: &str) -> bool {
    setting::<String>("ONLY").is_none_or(|texts| texts.split('|').any(|text| title.contains(text)))
}

pub fn percentile(times: &mut [Duration], share: f64) -> Duration {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share) as usize]
}

pub fn ms(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

pub fn row(what: &str, figure: impl std::fmt::Display) {
    println!("| {what} | {figure} |");
}

/// The load comes from one thread, which leaves as much of the machine as it can to whoever is measured.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    rlimit::increase_nofile_limit(10_000).expect("room for a thousand watchers");
    let named: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    println!("| Work | Measured |\n|---|---|");
    if is_wanted("throughput") {
        throughput::measure().await;
    }
    if is_wanted("scale") {
        scale::measure().await;
    }
    if is_wanted("width") {
        width::measure().await;
    }
    if is_wanted("memory") {
        memory::measure().await;
    }
}
