//! Ordered, durable bytes for each campaign, and the credentials and settings beside them.
//!
//! Nothing here knows what the bytes mean. Every write is on disk before its call returns.

mod embedded;
mod format;
mod postgres;

use std::collections::HashSet;

pub use embedded::{Embedded, STORE_FOLDER, STORE_WITNESSES, Salvage, Salvaged};
use format::READ_BYTES;
pub use format::{CREDENTIAL_FORMAT, Deleted, FORMAT, Listing, RawEntry, Tip, check_format, check_format_up_to};
pub use postgres::{Exclusive, Postgres};

use crate::{
    error::Result,
    pb::{self, Credential},
    spool::Spool,
};

pub enum Store {
    Embedded(Embedded),
    Postgres(Postgres),
}

/// PostgreSQL's futures are large. Boxed, they don't set the size of every call's.
macro_rules! either {
    ($store:expr, $name:ident => $call:expr) => {
        match $store {
            Store::Embedded($name) => $call.await,
            Store::Postgres($name) => Box::pin($call).await,
        }
    };
}

impl Store {
    /// Whether other nodes may write to it too.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// Every published campaign, by id, with its head.
    pub async fn list(&self) -> Result<Vec<Listing>> {
        either!(self, store => store.list())
    }

    pub async fn find(&self, id: &str) -> Result<Option<Listing>> {
        either!(self, store => store.find(id))
    }

    /// Starts an empty log, which nobody sees until it is published.
    pub async fn reserve(&self) -> Result<u64> {
        either!(self, store => store.reserve())
    }

    /// Gives a log its name. False if the id is taken.
    pub async fn publish(&self, number: u64, campaign: pb::Campaign) -> Result<bool> {
        either!(self, store => store.publish(number, campaign))
    }

    /// Changes what the list says of a published log.
    pub async fn relist(&self, number: u64, campaign: pb::Campaign) -> Result {
        either!(self, store => store.relist(number, campaign))
    }

    /// From now on a log has no id, and takes no append. `lock` is the log's, if it was taken.
    pub async fn delete(&self, number: u64, deleted: &Deleted, lock: Option<Exclusive>) -> Result {
        match self {
            Self::Embedded(store) => store.relist(number, deleted.to_stored()).await,
            Self::Postgres(store) => Box::pin(store.locked(number, lock).await?.delete(deleted.to_stored())).await,
        }
    }

    /// Each deleted campaign, with its log's number.
    pub async fn deleted(&self) -> Result<Vec<(u64, Deleted)>> {
        either!(self, store => store.deleted())
    }

    /// Remembers the deletions of another store.
    pub async fn remember_deleted(&self, all: impl IntoIterator<Item = Deleted>) -> Result {
        let mut known: HashSet<String> = self.deleted().await?.into_iter().map(|(_, row)| row.identity).collect();
        for deleted in all.into_iter().filter(|deleted| known.insert(deleted.identity.clone())).collect::<Vec<_>>() {
            self.delete(self.reserve().await?, &deleted, None).await?;
        }
        Ok(())
    }

    /// Removes a log's entries, unless it is published.
    pub async fn discard(&self, number: u64) -> Result {
        either!(self, store => store.discard(number))
    }

    /// The last durable sequence.
    pub async fn head(&self, number: u64) -> Result<u64> {
        either!(self, store => store.head(number))
    }

    /// Appends all of the entries or none. False if the log no longer ends at `after`, or another node is adding to it.
    pub async fn append(&self, number: u64, after: &Tip, entries: Spool<RawEntry>) -> Result<bool> {
        either!(self, store => store.append(number, after, entries))
    }

    /// As [`Self::append`], and in the same write changes what the list says of the log.
    pub async fn append_and_relist(
        &self,
        listing: Listing,
        after: &Tip,
        entries: Spool<RawEntry>,
        lock: Option<Exclusive>,
    ) -> Result<bool> {
        match self {
            Self::Embedded(store) => {
                store.append_in_parts(listing.number, after, entries, Some(listing.campaign)).await
            }
            Self::Postgres(store) => {
                let mut lock = store.locked(listing.number, lock).await?;
                lock.relist(&listing.campaign).await?;
                lock.append(after, entries).await
            }
        }
    }

    /// Keeps the other nodes from adding to a log, if there can be any.
    pub async fn lock(&self, number: u64) -> Result<Option<Exclusive>> {
        match self {
            Self::Embedded(_) => Ok(None),
            Self::Postgres(store) => Box::pin(store.lock(number)).await.map(Some),
        }
    }

    /// The first entries that overlap `from..=to`, in order. `to` must not pass the head. It blocks.
    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        match self {
            Self::Embedded(store) => store.read(number, from, to),
            Self::Postgres(store) => store.read(number, from, to),
        }
    }

    pub async fn credential(&self, id: &str) -> Result<Option<Credential>> {
        either!(self, store => store.credential(id))
    }

    pub async fn credentials(&self, campaign: &str) -> Result<Vec<Credential>> {
        either!(self, store => store.credentials(campaign))
    }

    /// Adds a credential, unless one has its id.
    pub async fn add_credential(&self, credential: Credential) -> Result {
        either!(self, store => store.add_credential(credential))
    }

    /// True for the one call that revoked it.
    pub async fn revoke(&self, id: &str) -> Result<bool> {
        either!(self, store => store.revoke(id))
    }

    /// True if this call removed any of them.
    pub async fn remove_credentials(&self, ids: Vec<String>) -> Result<bool> {
        either!(self, store => store.remove_credentials(ids))
    }

    /// A value that is set once: the stored one, or else `first`.
    pub async fn setting(&self, name: &str, first: String) -> Result<String> {
        either!(self, store => store.setting(name, first))
    }

    pub async fn check_ready(&self) -> Result {
        either!(self, store => store.check_ready())
    }

    /// Finishes the writes that are waiting, and lets go of the files or connections.
    pub async fn close(&self) {
        either!(self, store => store.close());
    }
}
