//! Adding to a log: in one statement that may lose a race, or with the log locked against the other nodes.

use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;

use super::{
    link::{Link, Transaction, params},
    schema::number,
};
use crate::{
    error::Result,
    metrics::METRICS,
    refusal,
    spool::Spool,
    store::{RawEntry, Tip},
};

/// Well within the time after which the database ends a silent transaction.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Moving the head takes the campaign's row lock, so of two racing nodes exactly one finds it where it expects.
const APPEND: &str = "
    WITH moved AS (
        UPDATE ledger_campaigns SET head = $4 WHERE number = $1 AND head = $2 AND (length($3) = 0 OR $3 = (
            SELECT substring(entry FROM length(entry) - length($3) + 1)
            FROM ledger_entries WHERE campaign = $1 AND sequence = $2))
        RETURNING number),
    added AS (INSERT INTO ledger_entries SELECT number, run.* FROM moved, unnest($5, $6) AS run)
    SELECT CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END
    FROM moved";

struct Run<'a> {
    head: i64,
    lasts: Vec<i64>,
    entries: Vec<&'a [u8]>,
}

impl<'a> Run<'a> {
    fn of(after: u64, batch: &'a [RawEntry]) -> Self {
        let (lasts, entries) = batch.iter().map(|entry| (entry.last as i64, &entry.bytes[..])).unzip();
        Self { head: batch.last().map_or(after, |last| last.last) as i64, lasts, entries }
    }
}

pub async fn in_one_statement(link: &Link, log: u64, after: &Tip, batch: &[RawEntry]) -> Result<bool> {
    let started = Instant::now();
    let Run { head, lasts, entries } = Run::of(after.head, batch);
    let moved = link.query(APPEND, params![log as i64, after.head as i64, after.ending, head, lasts, entries]).await?;
    METRICS.write(batch.len(), started.elapsed());
    Ok(!moved.is_empty())
}

/// A log that no other node can add to until this is used or dropped.
pub struct Exclusive {
    pub head: u64,
    log: u64,
    transaction: Transaction,
    _counted: Option<OwnedSemaphorePermit>,
}

impl Exclusive {
    pub(super) async fn take(link: &Link, log: u64, counted: Option<OwnedSemaphorePermit>) -> Result<Self> {
        let mut transaction = link.begin().await?;
        let sql = "SELECT head FROM ledger_campaigns WHERE number = $1 AND head >= 0 FOR UPDATE";
        let row = transaction.query(sql, params![log as i64]).await?.pop();
        let row = row.ok_or_else(|| refusal!(StoreUnavailable, "the campaign's log was replaced; try again"))?;
        Ok(Self { head: number(&row, "head"), log, transaction, _counted: counted })
    }

    /// Keeps the lock for as long as some work takes.
    pub async fn keep_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(HEARTBEAT, &mut work).await {
                Ok(done) => return done,
                // If the lock is lost, the append says so.
                Err(_) => drop(self.transaction.run("SELECT").await),
            }
        }
    }

    /// Appends all of the entries or none, and lets the lock go. False if the log does not end as expected.
    pub async fn append(mut self, after: &Tip, entries: Spool<RawEntry>) -> Result<bool> {
        let started = Instant::now();
        let mut after = after.clone();
        let mut written = 0;
        for batch in entries.into_batches() {
            let batch = batch?;
            let Run { head, lasts, entries } = Run::of(after.head, &batch);
            let (log, last) = (self.log as i64, after.head as i64);
            if self.transaction.query(APPEND, params![log, last, after.ending, head, lasts, entries]).await?.is_empty()
            {
                return Ok(false);
            }
            after = Tip::at(head as u64);
            written += batch.len();
        }
        self.transaction.commit().await?;
        METRICS.write(written, started.elapsed());
        Ok(true)
    }
}
