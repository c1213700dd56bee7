//! The tables, and what every statement on them shares.

use prost::Message;
use tokio_postgres::Row;

use super::link::Link;
use crate::{error::Result, refusal};

/// A setting that grows with each revocation, so that a node can tell cheaply that there was one.
pub const REVOCATIONS: &str = "revocations";

/// The lock keeps two nodes that start together from racing to make the tables.
const TABLES: &str = "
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
        revoked boolean NOT NULL);";

/// A role that may only use the tables can't even ask to create them if they are missing, so it looks first.
pub async fn make_tables(link: &Link) -> Result {
    let sql =
        "SELECT FROM unnest('{ledger_settings,ledger_campaigns,ledger_entries,ledger_credentials}'::text[]) AS name
        WHERE to_regclass(name) IS NULL";
    if link.query(sql, &[]).await?.is_empty() {
        return Ok(());
    }
    let mut transaction = link.begin().await?;
    transaction.run(TABLES).await?;
    transaction.commit().await
}

/// Ends a statement that writes. It gives a row for each that was written, and has the commit wait for the disk,
/// whatever the database's default.
macro_rules! durably {
    ($($sql:literal),+) => {
        concat!($($sql),+, " RETURNING CASE WHEN current_setting('synchronous_commit') = 'off'
            THEN set_config('synchronous_commit', 'on', true) END")
    };
}
pub(super) use durably;

pub fn decode<M: Message + Default>(row: &Row, column: &str) -> Result<M> {
    M::decode(row.get::<_, &[u8]>(column))
        .map_err(|error| refusal!(StoreDamaged, "a row in PostgreSQL is damaged: {error}"))
}

pub fn number(row: &Row, column: &str) -> u64 {
    row.get::<_, i64>(column) as u64
}
