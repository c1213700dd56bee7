//! The shared store: PostgreSQL, which any number of nodes may use at once.

mod connect;

use std::time::{Duration, Instant};

use deadpool_postgres::Pool;
use prost::Message;
use tokio::runtime::Handle;
use tokio_postgres::{Row, error::SqlState, types::ToSql};

use super::{FORMAT, Listing, READ_BYTES, RawEntry, check_format};
use crate::{
    error::{Error, Result},
    metrics::METRICS,
    pb::{self, Credential},
    refusal,
    spool::Spool,
};

/// Long enough for the largest amendment, and short enough that a lost database is noticed.
const PATIENCE: Duration = Duration::from_secs(60);

/// The lock keeps two nodes that start together from racing to make the tables.
const SCHEMA: &str = "
    BEGIN;
    SET LOCAL client_min_messages = warning;
    SELECT pg_advisory_xact_lock(hashtext('campaign-ledger'));
    CREATE TABLE IF NOT EXISTS ledger_settings (name text PRIMARY KEY, value text NOT NULL);
    CREATE TABLE IF NOT EXISTS ledger_campaigns (
        number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        id text COLLATE \"C\" UNIQUE,
        listing bytea,
        head bigint NOT NULL DEFAULT 0);
    CREATE TABLE IF NOT EXISTS ledger_entries (
        campaign bigint NOT NULL,
        sequence bigint NOT NULL,
        entry bytea NOT NULL,
        PRIMARY KEY (campaign, sequence));
    CREATE TABLE IF NOT EXISTS ledger_credentials (
        id text PRIMARY KEY,
        campaign text NOT NULL,
        credential bytea NOT NULL,
        revoked boolean NOT NULL);
    COMMIT;";

pub struct Postgres {
    pool: Pool,
    runtime: Handle,
}

type Params<'a> = [&'a (dyn ToSql + Sync)];

fn unavailable(error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    refusal!(StoreUnavailable, "PostgreSQL failed ({cause}); retry with the same requestId")
}

fn decode<M: Message + Default>(row: &Row, column: &str) -> Result<M> {
    M::decode(row.get::<_, &[u8]>(column))
        .map_err(|error| refusal!(StoreDamaged, "a row in PostgreSQL is damaged: {error}"))
}

fn number(row: &Row, column: &str) -> u64 {
    row.get::<_, i64>(column) as u64
}

fn listing(row: &Row) -> Result<Listing> {
    Ok(Listing {
        number: number(row, "number"),
        campaign: pb::Campaign { sequence: number(row, "head"), ..decode(row, "listing")? },
    })
}

fn credential(row: &Row) -> Result<Credential> {
    let mut credential: Credential = decode(row, "credential")?;
    credential.token.get_or_insert_default().revoked = row.get("revoked");
    Ok(credential)
}

impl Postgres {
    /// Connects, and makes the tables if they are not there.
    pub async fn open(url: &str) -> Result<Self> {
        let store = Self { pool: connect::pool(url)?, runtime: Handle::current() };
        let client = store.pool.get().await.map_err(|error| unavailable(&error))?;
        client.batch_execute(SCHEMA).await.map_err(|error| unavailable(&error))?;
        drop(client);
        let stored = store.setting("format", FORMAT.to_string()).await?;
        store.setting("revocations", "0".into()).await?;
        let format = stored.parse().unwrap_or(u32::MAX);
        check_format("the database", format)?;
        if format < FORMAT {
            let sql = "UPDATE ledger_settings SET value = $1 WHERE name = 'format' AND value = $2";
            store.query(sql, &[&FORMAT.to_string(), &stored]).await?;
        }
        Ok(store)
    }

    /// Runs one statement as its own transaction. One that would break a unique key changes nothing, and has no rows.
    async fn query(&self, sql: &str, params: &Params<'_>) -> Result<Vec<Row>> {
        let client = self.pool.get().await.map_err(|error| unavailable(&error))?;
        let answer = async { client.query(&client.prepare_cached(sql).await?, params).await };
        match tokio::time::timeout(PATIENCE, answer).await {
            Ok(Ok(rows)) => Ok(rows),
            Ok(Err(error)) if error.code() == Some(&SqlState::UNIQUE_VIOLATION) => Ok(Vec::new()),
            Ok(Err(error)) => Err(unavailable(&error)),
            Err(late) => {
                drop(deadpool_postgres::Object::take(client));
                Err(unavailable(&late))
            }
        }
    }

    async fn one(&self, sql: &str, params: &Params<'_>) -> Result<Row> {
        self.query(sql, params).await?.pop().ok_or_else(|| refusal!(StoreDamaged, "a row is missing from PostgreSQL"))
    }

    pub async fn list(&self) -> Result<Vec<Listing>> {
        let sql = "SELECT number, listing, head FROM ledger_campaigns WHERE id IS NOT NULL ORDER BY id";
        self.query(sql, &[]).await?.iter().map(listing).collect()
    }

    pub async fn find(&self, id: &str) -> Result<Option<Listing>> {
        self.query("SELECT number, listing, head FROM ledger_campaigns WHERE id = $1", &[&id])
            .await?
            .first()
            .map(listing)
            .transpose()
    }

    pub async fn reserve(&self) -> Result<u64> {
        Ok(number(&self.one("INSERT INTO ledger_campaigns DEFAULT VALUES RETURNING number", &[]).await?, "number"))
    }

    pub async fn publish(&self, number: u64, campaign: pb::Campaign) -> Result<bool> {
        let sql = "UPDATE ledger_campaigns SET id = $2, listing = $3 WHERE number = $1 RETURNING number";
        Ok(!self.query(sql, &[&(number as i64), &campaign.id, &campaign.encode_to_vec()]).await?.is_empty())
    }

    pub async fn discard(&self, number: u64) -> Result {
        let sql = "WITH gone AS (DELETE FROM ledger_campaigns WHERE number = $1 AND id IS NULL RETURNING number)
            DELETE FROM ledger_entries WHERE campaign IN (SELECT number FROM gone)";
        self.query(sql, &[&(number as i64)]).await.map(drop)
    }

    pub async fn head(&self, log: u64) -> Result<u64> {
        Ok(number(&self.one("SELECT head FROM ledger_campaigns WHERE number = $1", &[&(log as i64)]).await?, "head"))
    }

    /// The heads of some logs, and a number that grows with each revocation: what other nodes may have changed.
    pub async fn pulse(&self, logs: &[u64]) -> Result<(Vec<(u64, u64)>, u64)> {
        let logs: Vec<i64> = logs.iter().map(|log| *log as i64).collect();
        let heads = self.query("SELECT number, head FROM ledger_campaigns WHERE number = ANY($1)", &[&logs]).await?;
        let revoked =
            self.one("SELECT value::bigint AS count FROM ledger_settings WHERE name = 'revocations'", &[]).await?;
        Ok((heads.iter().map(|row| (number(row, "number"), number(row, "head"))).collect(), number(&revoked, "count")))
    }

    /// Moving the head takes the campaign's row lock, so of two racing nodes exactly one finds it where it expects.
    pub async fn append(&self, number: u64, after: u64, entries: Spool<RawEntry>) -> Result<bool> {
        let sql = "WITH moved AS (UPDATE ledger_campaigns SET head = $3 WHERE number = $1 AND head = $2 RETURNING number),
            added AS (INSERT INTO ledger_entries SELECT number, run.* FROM moved, unnest($4::bigint[], $5::bytea[]) AS run)
            SELECT number FROM moved";
        let started = Instant::now();
        let mut client = self.pool.get().await.map_err(|error| unavailable(&error))?;
        let transaction = client.transaction().await.map_err(|error| unavailable(&error))?;
        let mut after = after as i64;
        let mut written = 0;
        for batch in entries.into_batches() {
            let batch = batch?;
            let (lasts, entries): (Vec<i64>, Vec<&[u8]>) =
                batch.iter().map(|entry| (entry.last as i64, &entry.bytes[..])).unzip();
            let head = lasts.last().copied().unwrap_or(after);
            let moved = transaction.query(sql, &[&(number as i64), &after, &head, &lasts, &entries]).await;
            if moved.map_err(|error| unavailable(&error))?.is_empty() {
                return Ok(false);
            }
            after = head;
            written += entries.len();
        }
        transaction.commit().await.map_err(|error| unavailable(&error))?;
        METRICS.write(written, started.elapsed());
        Ok(true)
    }

    pub fn read(&self, log: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        // An entry holds at least one event and at most 512, which bounds the rows to look at.
        let sql = "SELECT sequence, entry FROM (
                SELECT sequence, entry, sum(length(entry)) OVER (ORDER BY sequence) - length(entry) AS before
                FROM ledger_entries WHERE campaign = $1 AND sequence BETWEEN $2 AND $3::bigint + 512
                ORDER BY sequence LIMIT $3::bigint - $2::bigint + 1) AS run
            WHERE before < $4 ORDER BY sequence";
        let until = to.min(from.saturating_add(2_047));
        let rows = self
            .runtime
            .block_on(self.query(sql, &[&(log as i64), &(from as i64), &(until as i64), &(READ_BYTES as i64)]))?;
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
        self.query("SELECT credential, revoked FROM ledger_credentials WHERE id = $1", &[&id])
            .await?
            .first()
            .map(credential)
            .transpose()
    }

    pub async fn credentials(&self, campaign: &str) -> Result<Vec<Credential>> {
        self.query("SELECT credential, revoked FROM ledger_credentials WHERE campaign = $1", &[&campaign])
            .await?
            .iter()
            .map(credential)
            .collect()
    }

    pub async fn add_credential(&self, row: Credential) -> Result {
        let sql = "INSERT INTO ledger_credentials VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        self.query(sql, &[&row.id(), &row.campaign(), &row.encode_to_vec(), &row.is_revoked()]).await.map(drop)
    }

    pub async fn revoke(&self, id: &str) -> Result<bool> {
        let sql = "WITH ended AS (UPDATE ledger_credentials SET revoked = true WHERE id = $1 AND NOT revoked RETURNING id)
            UPDATE ledger_settings SET value = (value::bigint + 1)::text FROM ended WHERE name = 'revocations' RETURNING id";
        Ok(!self.query(sql, &[&id]).await?.is_empty())
    }

    pub async fn remove_credentials(&self, ids: Vec<String>) -> Result<bool> {
        Ok(!self.query("DELETE FROM ledger_credentials WHERE id = ANY($1) RETURNING id", &[&ids]).await?.is_empty())
    }

    pub async fn setting(&self, name: &str, first: String) -> Result<String> {
        self.query("INSERT INTO ledger_settings VALUES ($1, $2) ON CONFLICT DO NOTHING", &[&name, &first]).await?;
        Ok(self.one("SELECT value FROM ledger_settings WHERE name = $1", &[&name]).await?.get("value"))
    }

    /// A standby answers reads, but can't take a write.
    pub async fn check_ready(&self) -> Result {
        let read_only: bool = self.one("SELECT current_setting('transaction_read_only')::boolean", &[]).await?.get(0);
        if read_only { Err(refusal!(StoreUnavailable, "PostgreSQL is read-only")) } else { Ok(()) }
    }

    pub async fn close(&self) {
        self.pool.close();
    }
}
