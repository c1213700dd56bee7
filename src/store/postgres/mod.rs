//! The shared store: PostgreSQL, which any number of nodes may use at once.

mod append;
mod connect;
mod link;
mod look;
mod schema;
mod together;

use std::sync::Arc;

use prost::Message;
use tokio::{runtime::Handle, sync::Semaphore};
use tokio_postgres::Row;

pub use self::append::Exclusive;
use self::{
    append::Append,
    link::{DEADLINE, Link, Param, params, too_slow},
    look::{Credentials, Known, Look, Sighting, credential},
    schema::{REVOCATIONS, decode, durably, number},
    together::Together,
};
use super::{Deleted, FORMAT, Listing, READ_BYTES, RawEntry, Tip, check_format};
use crate::{
    error::Result,
    pb::{self, Credential},
    refusal,
    spool::Spool,
};

/// Whoever holds a lock reads on other connections, so there must always be some left.
const LOCKS: usize = connect::CONNECTIONS / 4;
/// A larger append has a statement to itself, so that it holds up no other campaign's.
const SMALL_APPEND_BYTES: usize = 32 << 10;

pub struct Postgres {
    link: Link,
    locks: Arc<Semaphore>,
    runtime: Handle,
    appends: Together<Append, Vec<bool>>,
    looks: Together<Vec<Known>, Look>,
    credentials: Together<String, Credentials>,
}

fn listing(row: &Row) -> Result<Listing> {
    Ok(Listing {
        number: number(row, "number"),
        campaign: pb::Campaign { sequence: number(row, "head"), ..decode(row, "listing")? },
    })
}

impl Postgres {
    /// Connects, and makes the tables if they are not there.
    pub async fn open(url: &str) -> Result<Self> {
        let link = Link(connect::pool(url, |name| std::env::var(name).ok())?);
        schema::make_tables(&link).await?;
        let store = Self {
            locks: Arc::new(Semaphore::new(LOCKS)),
            runtime: Handle::current(),
            appends: Together::start(&link, append::in_one_statement),
            looks: Together::start(&link, look::at_campaigns),
            credentials: Together::start(&link, look::at_credentials),
            link,
        };
        let stored = store.setting("format", FORMAT.to_string()).await?;
        let format = stored.parse().unwrap_or(u32::MAX);
        check_format("the database", format)?;
        if format < FORMAT {
            let sql = durably!("UPDATE ledger_settings SET value = $1 WHERE name = 'format' AND value = $2");
            store.changes(sql, params![FORMAT.to_string(), stored]).await?;
        }
        store.setting(REVOCATIONS, "0".into()).await?;
        Ok(store)
    }

    async fn one(&self, sql: &str, params: &[Param<'_>]) -> Result<Row> {
        let row = self.link.query(sql, params).await?.pop();
        row.ok_or_else(|| refusal!(StoreUnavailable, "a row has gone from PostgreSQL; try again"))
    }

    /// Whether the statement wrote any row.
    async fn changes(&self, sql: &str, params: &[Param<'_>]) -> Result<bool> {
        Ok(!self.link.query(sql, params).await?.is_empty())
    }

    pub async fn list(&self) -> Result<Vec<Listing>> {
        let sql = "SELECT number, listing, head FROM ledger_campaigns WHERE id IS NOT NULL ORDER BY id";
        self.link.query(sql, &[]).await?.iter().map(listing).collect()
    }

    pub async fn find(&self, id: &str) -> Result<Option<Listing>> {
        let sql = "SELECT number, listing, head FROM ledger_campaigns WHERE id = $1";
        self.link.query(sql, params![id]).await?.first().map(listing).transpose()
    }

    pub async fn reserve(&self) -> Result<u64> {
        Ok(number(&self.one("INSERT INTO ledger_campaigns DEFAULT VALUES RETURNING number", &[]).await?, "number"))
    }

    pub async fn publish(&self, number: u64, campaign: pb::Campaign) -> Result<bool> {
        let sql = durably!("UPDATE ledger_campaigns SET id = $2, listing = $3 WHERE number = $1");
        self.changes(sql, params![number as i64, campaign.id, campaign.encode_to_vec()]).await
    }

    pub async fn relist(&self, number: u64, campaign: pb::Campaign) -> Result {
        let sql = durably!("UPDATE ledger_campaigns SET listing = $2 WHERE number = $1 AND id IS NOT NULL");
        self.changes(sql, params![number as i64, campaign.encode_to_vec()]).await.map(drop)
    }

    pub async fn deleted(&self) -> Result<Vec<(u64, Deleted)>> {
        let sql = "SELECT number, listing FROM ledger_campaigns WHERE head = -1 AND listing IS NOT NULL";
        let read = |row: &Row| {
            Ok(Deleted::from_stored(decode(row, "listing")?).map(|deleted| (number(row, "number"), deleted)))
        };
        self.link.query(sql, &[]).await?.iter().filter_map(|row| read(row).transpose()).collect()
    }

    /// Publishes a log in the place of another, unless that has grown. The old one stays, with no id and a head below 0.
    pub async fn replace(&self, old: &Listing, number: u64, campaign: pb::Campaign) -> Result<bool> {
        let mut transaction = self.link.begin().await?;
        let sql = durably!("UPDATE ledger_campaigns SET id = NULL, head = -1 - head WHERE number = $1 AND head = $2");
        if transaction.query(sql, params![old.number as i64, old.campaign.sequence as i64]).await?.is_empty() {
            return Ok(false);
        }
        let sql = "UPDATE ledger_campaigns SET id = $2, listing = $3 WHERE number = $1";
        transaction.query(sql, params![number as i64, campaign.id, campaign.encode_to_vec()]).await?;
        transaction.commit().await.map(|()| true)
    }

    /// It goes a stretch at a time, so that no statement runs past its deadline.
    pub async fn discard(&self, number: u64) -> Result {
        let sql = "WITH gone AS (
                DELETE FROM ledger_entries WHERE campaign = $1 AND sequence IN (
                    SELECT sequence FROM ledger_entries WHERE campaign = $1 ORDER BY sequence LIMIT 20000)
                AND EXISTS (SELECT FROM ledger_campaigns WHERE number = $1 AND id IS NULL) RETURNING sequence)
            SELECT FROM gone LIMIT 1";
        while self.changes(sql, params![number as i64]).await? {}
        self.changes(
            "DELETE FROM ledger_campaigns WHERE number = $1 AND id IS NULL AND head >= 0",
            params![number as i64],
        )
        .await
        .map(drop)
    }

    pub async fn head(&self, log: u64) -> Result<u64> {
        let sql = "SELECT head FROM ledger_campaigns WHERE number = $1 AND head >= 0";
        Ok(number(&self.one(sql, params![log as i64]).await?, "head"))
    }

    /// What the database now has of each of these campaigns, and its count of revocations.
    pub async fn look(&self, known: &[Known]) -> Result<(Vec<Option<Sighting>>, u64)> {
        let (look, _) = self.looks.ask(known.to_vec()).await?;
        match look.revocations {
            Some(count) => Ok((known.iter().map(|known| look.sightings.get(known).copied()).collect(), count)),
            None => Box::pin(self.setting(REVOCATIONS, "0".into())).await.and(Err(too_slow())),
        }
    }

    pub async fn append(&self, log: u64, after: &Tip, entries: Spool<RawEntry>) -> Result<bool> {
        let Some(entries) = entries.in_memory() else {
            return Box::pin(async { self.lock(log).await?.append(after, entries).await }).await;
        };
        let append = Append { log, after: after.clone(), entries: entries.to_vec() };
        if entries.iter().map(|entry| entry.bytes.len()).sum::<usize>() > SMALL_APPEND_BYTES {
            return Ok(Box::pin(append::in_one_statement(self.link.clone(), vec![append])).await? == [true]);
        }
        self.appends.ask(append).await.map(|(moved, place)| moved[place])
    }

    pub async fn lock(&self, number: u64) -> Result<Exclusive> {
        let counted =
            tokio::time::timeout(DEADLINE, self.locks.clone().acquire_owned()).await.map_err(|_| too_slow())?;
        Exclusive::take(&self.link, number, counted.ok()).await
    }

    /// The lock that a caller has, or else a new one.
    pub async fn locked(&self, number: u64, held: Option<Exclusive>) -> Result<Exclusive> {
        match held {
            Some(lock) => Ok(lock),
            None => self.lock(number).await,
        }
    }

    pub fn read(&self, log: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        // An entry holds at least one event and at most 512, which bounds the rows to look at.
        let sql = "SELECT sequence, entry FROM (
                SELECT sequence, entry, sum(length(entry)) OVER (ORDER BY sequence) - length(entry) AS before
                FROM ledger_entries WHERE campaign = $1 AND sequence BETWEEN $2 AND $3 + 512
                ORDER BY sequence LIMIT $3 - $2 + 1) AS run
            WHERE before < $4 ORDER BY sequence";
        let until = to.min(from.saturating_add(2_047));
        let rows = self
            .runtime
            .block_on(self.link.query(sql, params![log as i64, from as i64, until as i64, READ_BYTES as i64]))?;
        let mut entries = Vec::new();
        for row in rows {
            entries.push(RawEntry { last: number(&row, "sequence"), bytes: row.get::<_, Vec<u8>>("entry").into() });
            if number(&row, "sequence") >= to {
                break;
            }
        }
        Ok(entries)
    }

    pub async fn credential(&self, id: &str) -> Result<Option<Credential>> {
        self.credentials.ask(id.to_owned()).await?.0.get(id).cloned().transpose()
    }

    pub async fn credentials(&self, campaign: &str) -> Result<Vec<Credential>> {
        let sql = "SELECT credential, revoked FROM ledger_credentials WHERE campaign = $1";
        self.link.query(sql, params![campaign]).await?.iter().map(credential).collect()
    }

    pub async fn add_credential(&self, row: Credential) -> Result {
        let sql = durably!("INSERT INTO ledger_credentials VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING");
        self.changes(sql, params![row.id(), row.campaign(), row.encode_to_vec(), row.is_revoked()]).await.map(drop)
    }

    pub async fn revoke(&self, id: &str) -> Result<bool> {
        let sql = durably!(
            "WITH ended AS (UPDATE ledger_credentials SET revoked = true WHERE id = $1 AND NOT revoked RETURNING id) ",
            "UPDATE ledger_settings SET value = (value::bigint + 1)::text FROM ended WHERE name = $2"
        );
        self.changes(sql, params![id, REVOCATIONS]).await
    }

    pub async fn remove_credentials(&self, ids: Vec<String>) -> Result<bool> {
        self.changes(durably!("DELETE FROM ledger_credentials WHERE id = ANY($1)"), params![ids]).await
    }

    pub async fn setting(&self, name: &str, first: String) -> Result<String> {
        let sql = durably!("INSERT INTO ledger_settings VALUES ($1, $2) ON CONFLICT DO NOTHING");
        self.changes(sql, params![name, first]).await?;
        Ok(self.one("SELECT value FROM ledger_settings WHERE name = $1", params![name]).await?.get("value"))
    }

    /// A standby answers reads, but can't take a write.
    pub async fn check_ready(&self) -> Result {
        let read_only: bool = self.one("SELECT current_setting('transaction_read_only')::boolean", &[]).await?.get(0);
        if read_only { Err(refusal!(StoreUnavailable, "PostgreSQL is read-only")) } else { Ok(()) }
    }

    pub async fn close(&self) {
        self.link.0.close();
    }
}
