//! Running statements on a pool of connections, each within one deadline.
//!
//! Nothing outlives a transaction: no prepared statement and no setting. So a pooler in transaction mode works.

use std::time::Duration;

use deadpool_postgres::{Object, Pool};
use tokio_postgres::{
    Row,
    error::SqlState,
    types::{ToSql, Type},
};

use crate::{
    error::{Error, Result},
    refusal,
};

/// For getting a connection and the answer to a statement, together.
pub const DEADLINE: Duration = Duration::from_secs(10);

pub type Param<'a> = (&'a (dyn ToSql + Sync), Type);

/// A statement that is not prepared must name the type of each parameter.
pub trait Typed: ToSql + Sync + Sized {
    const TYPE: Type;

    fn param(&self) -> Param<'_> {
        (self, Self::TYPE)
    }
}

macro_rules! typed {
    ($($rust:ty: $sql:ident),+) => { $(impl Typed for $rust { const TYPE: Type = Type::$sql; })+ };
}
typed!(i64: INT8, bool: BOOL, &str: TEXT, String: TEXT, &[u8]: BYTEA, Vec<u8>: BYTEA, Option<Vec<u8>>: BYTEA);
typed!(Vec<i64>: INT8_ARRAY, Vec<String>: TEXT_ARRAY, Vec<&[u8]>: BYTEA_ARRAY);

macro_rules! params {
    ($($value:expr),*) => { &[$($crate::store::postgres::link::Typed::param(&$value)),*] };
}
pub(super) use params;

fn unavailable(error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    refusal!(StoreUnavailable, "PostgreSQL failed ({cause}); retry with the same requestId")
}

pub fn too_slow() -> Error {
    refusal!(
        StoreUnavailable,
        "PostgreSQL gave no answer in {} seconds; retry with the same requestId",
        DEADLINE.as_secs()
    )
}

#[derive(Clone)]
pub struct Link(pub Pool);

/// One connection. Unless it is known to be idle when it is dropped, it is closed, which also ends its transaction.
struct Lease {
    client: Option<Object>,
    is_idle: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_idle {
            drop(self.client.take().map(Object::take));
        }
    }
}

impl Lease {
    fn client(&self) -> Result<&Object> {
        self.client.as_ref().ok_or_else(|| refusal!(Internal, "the connection is gone"))
    }
}

impl Link {
    async fn lease(&self) -> Result<Lease> {
        Ok(Lease { client: Some(self.0.get().await.map_err(|error| unavailable(&error))?), is_idle: false })
    }

    /// What silenced one connection has most likely silenced the others, while new ones may work.
    fn close_idle(&self) {
        self.0.retain(|_, _| false);
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(DEADLINE, work).await.unwrap_or_else(|_| {
            self.close_idle();
            Err(too_slow())
        })
    }

    /// Runs one statement as its own transaction. One that would break a unique key changes nothing, and has no rows.
    pub async fn query(&self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        self.in_time(async {
            loop {
                let mut lease = self.lease().await?;
                let rows = match lease.client()?.query_typed(sql, params).await {
                    Ok(rows) => Some(rows),
                    Err(error) => match error.code() {
                        Some(&SqlState::UNIQUE_VIOLATION) => Some(Vec::new()),
                        // Where the default isolation is stricter, a lost race is an error, and nothing was changed.
                        Some(&SqlState::T_R_SERIALIZATION_FAILURE | &SqlState::T_R_DEADLOCK_DETECTED) => None,
                        _ => {
                            // They may lead to a server that is gone, or is now a standby.
                            self.close_idle();
                            return Err(unavailable(&error));
                        }
                    },
                };
                lease.is_idle = true;
                if let Some(rows) = rows {
                    return Ok(rows);
                }
            }
        })
        .await
    }

    /// If this node falls silent, the database ends the transaction soon after, and so frees its locks.
    pub async fn begin(&self) -> Result<Transaction> {
        let mut transaction = Transaction { lease: self.in_time(self.lease()).await?, link: self.clone() };
        let sql = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '9s'";
        transaction.run(sql).await.map(|()| transaction)
    }
}

/// Dropping it rolls it back.
pub struct Transaction {
    lease: Lease,
    link: Link,
}

impl Transaction {
    /// Runs statements that take no parameters.
    pub async fn run(&mut self, sql: &str) -> Result {
        let client = self.lease.client()?;
        self.link.in_time(async { client.batch_execute(sql).await.map_err(|error| unavailable(&error)) }).await
    }

    pub async fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let client = self.lease.client()?;
        self.link.in_time(async { client.query_typed(sql, params).await.map_err(|error| unavailable(&error)) }).await
    }

    /// A transaction in which a statement failed would end quietly with nothing kept, so that is made an error first.
    pub async fn commit(mut self) -> Result {
        self.run("SELECT; COMMIT").await?;
        self.lease.is_idle = true;
        Ok(())
    }
}
