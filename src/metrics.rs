//! The server's Prometheus metrics. None of them names a campaign, a character or a token.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    pub events: Counter,
    pub lost_histories: Counter,
    pub sync_seconds: Histogram,
    pub batch_entries: Histogram,
    pub streams: Gauge,
    pub connections: Gauge,
    pub loaded_campaigns: Gauge,
    /// When the backups were last brought up to date, in Unix seconds; if they never were, when the server started.
    pub last_backup: AtomicI64,
    backup_age: Gauge,
    registry: Registry,
}

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.000_125, 2.0, 18))
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let mut m = Metrics {
        calls: Family::default(),
        call_seconds: Family::new_with_constructor(seconds),
        events: Counter::default(),
        lost_histories: Counter::default(),
        sync_seconds: seconds(),
        batch_entries: Histogram::new(exponential_buckets(1.0, 2.0, 12)),
        streams: Gauge::default(),
        connections: Gauge::default(),
        loaded_campaigns: Gauge::default(),
        last_backup: crate::pb::now().seconds.into(),
        backup_age: Gauge::default(),
        registry: Registry::with_prefix("campaign_ledger"),
    };
    m.registry.register("calls", "Calls, by method and result", m.calls.clone());
    m.registry.register("call_seconds", "Time to answer a call, or to open a stream", m.call_seconds.clone());
    m.registry.register("events", "Events made durable", m.events.clone());
    m.registry.register("lost_histories", "Times that the database lost acknowledged events", m.lost_histories.clone());
    m.registry.register("sync_seconds", "Time for one durable write", m.sync_seconds.clone());
    m.registry.register("batch_entries", "Log entries in one durable write", m.batch_entries.clone());
    m.registry.register("watchers", "Open streams", m.streams.clone());
    m.registry.register("connections", "Open connections", m.connections.clone());
    m.registry.register("loaded_campaigns", "Campaigns in memory", m.loaded_campaigns.clone());
    m.registry.register("backup_age_seconds", "Time since the backups were last complete", m.backup_age.clone());
    m
});

impl Metrics {
    pub fn call(&self, method: &'static str, code: &'static str, took: Duration) {
        self.calls.get_or_create(&[("method", method), ("code", code)]).inc();
        self.call_seconds.get_or_create(&[("method", method)]).observe(took.as_secs_f64());
    }

    pub fn write(&self, entries: usize, took: Duration) {
        self.batch_entries.observe(entries as f64);
        self.sync_seconds.observe(took.as_secs_f64());
    }

    pub fn text(&self) -> String {
        self.backup_age.set(crate::pb::now().seconds - self.last_backup.load(Ordering::Relaxed));
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any text");
        text
    }
}
