//! Adding to logs: many in one statement, where each may lose a race, or one that is locked against the other nodes.

use std::time::{Duration, Instant};

use prost::Message;
use tokio::sync::OwnedSemaphorePermit;

use super::{
    link::{Link, Param, Transaction, Typed, params},
    schema::{durably, number},
};
use crate::{
    error::Result,
    metrics::METRICS,
    pb, refusal,
    spool::Spool,
    store::{RawEntry, Tip},
};

/// Well within the time after which the database ends a silent transaction.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Moving a head takes the campaign's row lock, so of two racing nodes exactly one finds it where it expects.
///
/// A locked row counts as a lost race. Waiting for it would hold up the other campaigns, and two nodes could deadlock.
const APPEND: &str = "
    WITH free AS (
        SELECT number, new_head, place
        FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS asked (log, after, ending, new_head, place)
        JOIN ledger_campaigns ON number = log AND head = after
        WHERE length(ending) = 0 OR ending = (
            SELECT substring(entry FROM length(entry) - length(ending) + 1)
            FROM ledger_entries WHERE campaign = log AND sequence = after)
        FOR UPDATE OF ledger_campaigns SKIP LOCKED),
    moved AS (
        UPDATE ledger_campaigns SET head = new_head FROM free WHERE ledger_campaigns.number = free.number
        RETURNING free.number, place),
    added AS (
        INSERT INTO ledger_entries SELECT number, sequence, entry
        FROM moved JOIN unnest($5, $6, $7) AS run (place, sequence, entry) USING (place))
    SELECT place,
        CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END
    FROM moved";

pub struct Append {
    pub log: u64,
    pub after: Tip,
    pub entries: Vec<RawEntry>,
}

impl Append {
    fn head(&self) -> u64 {
        self.entries.last().map_or(self.after.head, |entry| entry.last)
    }
}

/// The parameters of [`APPEND`]: four arrays with a row for each append, and three with one for each entry.
#[derive(Default)]
struct Columns<'a> {
    logs: Vec<i64>,
    afters: Vec<i64>,
    endings: Vec<&'a [u8]>,
    heads: Vec<i64>,
    places: Vec<i64>,
    lasts: Vec<i64>,
    entries: Vec<&'a [u8]>,
}

impl<'a> Columns<'a> {
    fn of(appends: &'a [Append]) -> Self {
        let mut columns = Self::default();
        for (place, append) in (1..).zip(appends) {
            columns.logs.push(append.log as i64);
            columns.afters.push(append.after.head as i64);
            columns.endings.push(&append.after.ending);
            columns.heads.push(append.head() as i64);
            for entry in &append.entries {
                columns.places.push(place);
                columns.lasts.push(entry.last as i64);
                columns.entries.push(&entry.bytes);
            }
        }
        columns
    }

    fn params(&self) -> [Param<'_>; 7] {
        let Self { logs, afters, endings, heads, places, lasts, entries } = self;
        [logs.param(), afters.param(), endings.param(), heads.param(), places.param(), lasts.param(), entries.param()]
    }
}

/// Says of each append whether it was made.
pub async fn in_one_statement(link: Link, appends: Vec<Append>) -> Result<Vec<bool>> {
    let started = Instant::now();
    let columns = Columns::of(&appends);
    let mut moved = vec![false; appends.len()];
    for row in link.query(APPEND, &columns.params()).await? {
        moved[number(&row, "place") as usize - 1] = true;
    }
    METRICS.write(columns.entries.len(), started.elapsed());
    Ok(moved)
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
        let row =
            row.ok_or_else(|| refusal!(StoreUnavailable, "the campaign's log was replaced or deleted; try again"))?;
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

    /// It counts only if an append follows.
    pub async fn relist(&mut self, campaign: &pb::Campaign) -> Result {
        let sql = "UPDATE ledger_campaigns SET listing = $2 WHERE number = $1";
        self.transaction.query(sql, params![self.log as i64, campaign.encode_to_vec()]).await.map(drop)
    }

    /// A deleted log's row stays, with a head of -1, so that other nodes can tell it from a lost one.
    pub(in crate::store) async fn delete(mut self, remains: pb::Campaign) -> Result {
        let sql = durably!("UPDATE ledger_campaigns SET id = NULL, listing = $2, head = -1 WHERE number = $1");
        self.transaction.query(sql, params![self.log as i64, remains.encode_to_vec()]).await?;
        self.transaction.commit().await
    }

    /// Appends all of the entries or none, and lets the lock go. False if the log does not end as expected.
    pub async fn append(mut self, after: &Tip, entries: Spool<RawEntry>) -> Result<bool> {
        let started = Instant::now();
        let mut after = after.clone();
        let mut written = 0;
        for batch in entries.into_batches() {
            let append = [Append { log: self.log, after, entries: batch? }];
            if self.transaction.query(APPEND, &Columns::of(&append).params()).await?.is_empty() {
                return Ok(false);
            }
            after = Tip::at(append[0].head());
            written += append[0].entries.len();
        }
        self.transaction.commit().await?;
        METRICS.write(written, started.elapsed());
        Ok(true)
    }
}
