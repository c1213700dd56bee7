//! Asking what other nodes, or a failover, may have changed. Every call does, before it is answered from memory.

use std::collections::{HashMap, HashSet};

use super::{
    link::{Link, params},
    schema::{REVOCATIONS, decode, number},
};
use crate::{error::Result, pb::Credential, store::Tip};

/// A campaign's id, and the end of its log as a node knows it.
pub type Known = (String, Tip);

/// What the database has under a campaign's id.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub number: u64,
    pub head: u64,
    /// Its log has the entry that was asked about.
    pub has_tip: bool,
}

pub struct Look {
    pub sightings: HashMap<Known, Sighting>,
    /// `None` if the database has gone back to before this release first opened it.
    pub revocations: Option<u64>,
}

const LOOK: &str = "
    SELECT value::bigint AS revocations, place, number, head, length(ending) = 0 OR ending = (
        SELECT substring(entry FROM length(entry) - length(ending) + 1)
        FROM ledger_entries WHERE campaign = number AND sequence = last) AS has_tip
    FROM ledger_settings
    LEFT JOIN (unnest($2, $3, $4) WITH ORDINALITY AS known (id, last, ending, place)
        JOIN ledger_campaigns AS campaigns ON campaigns.id = known.id COLLATE \"C\") ON true
    WHERE name = $1";

pub async fn at_campaigns(link: Link, asked: Vec<Vec<Known>>) -> Result<Look> {
    let known = Vec::from_iter(HashSet::<Known>::from_iter(asked.into_iter().flatten()));
    let ids = Vec::from_iter(known.iter().map(|(id, _)| id.clone()));
    let (heads, endings): (Vec<i64>, Vec<&[u8]>) =
        known.iter().map(|(_, tip)| (tip.head as i64, &tip.ending[..])).unzip();
    let rows = link.query(LOOK, params![REVOCATIONS, ids, heads, endings]).await?;
    let sightings = rows.iter().filter_map(|row| {
        let place = row.get::<_, Option<i64>>("place")? as usize - 1;
        let has_tip = row.get::<_, Option<bool>>("has_tip") == Some(true);
        Some((known[place].clone(), Sighting { number: number(row, "number"), head: number(row, "head"), has_tip }))
    });
    Ok(Look { sightings: sightings.collect(), revocations: rows.first().map(|row| number(row, "revocations")) })
}

pub fn credential(row: &tokio_postgres::Row) -> Result<Credential> {
    let mut credential: Credential = decode(row, "credential")?;
    credential.token.get_or_insert_default().revoked = row.get("revoked");
    Ok(credential)
}

/// By id. A damaged row fails only its own caller.
pub type Credentials = HashMap<String, Result<Credential>>;

pub async fn at_credentials(link: Link, ids: Vec<String>) -> Result<Credentials> {
    let sql = "SELECT id, credential, revoked FROM ledger_credentials WHERE id = ANY($1)";
    Ok(link.query(sql, params![ids]).await?.iter().map(|row| (row.get("id"), credential(row))).collect())
}
