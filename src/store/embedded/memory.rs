//! What the store keeps in memory: the listings, the credentials, and the heads of the logs in use.

use std::collections::{BTreeMap, HashMap, HashSet};

use prost::Message;

use super::{
    failure::damaged,
    keys,
    watermarks::{Mark, Watermarks},
};
use crate::{
    error::Result,
    pb::{self, Credential},
    store::{Deleted, Listing},
};

/// Only what is durable.
#[derive(Default)]
pub struct Memory {
    pub listings: BTreeMap<String, Listing>,
    pub published: HashSet<u64>,
    pub deleted: BTreeMap<u64, Option<Deleted>>,
    pub credentials: HashMap<String, Credential>,
    /// Where each credential's rows are, among the changes.
    pub credential_places: HashMap<String, Vec<u64>>,
    pub credential_changes: u64,
    pub removed_credentials: u64,
    /// Filled as logs are first used.
    pub heads: HashMap<u64, u64>,
    /// For a log that has part of an append: where that part ends.
    pub unfinished: HashMap<u64, u64>,
}

impl Memory {
    pub fn load(sled: &sled::Db, watermarks: &Watermarks) -> Result<Self> {
        let mut memory = Self::default();
        for row in sled.scan_prefix(keys::LISTINGS) {
            let (key, value) = row?;
            let number = keys::number(&key, 0);
            let campaign = pb::Campaign::decode(&value[..]).map_err(damaged)?;
            memory.publish(Listing { number, campaign });
        }
        for row in sled.scan_prefix(keys::CREDENTIALS) {
            let (key, value) = row?;
            memory.change_credential(keys::number(&key, 0), Credential::decode(&value[..]).map_err(damaged)?);
        }
        if let Some(removed) = sled.get(keys::REMOVED_CREDENTIALS)? {
            memory.removed_credentials = u64::from_be_bytes(removed[..].try_into().map_err(damaged)?);
            memory.credential_changes = memory.credential_changes.saturating_add(memory.removed_credentials);
        }
        if memory.credential_changes < watermarks.saw(Mark::Credentials) {
            return Err(damaged("it has lost changes to tokens"));
        }
        if watermarks.logs().any(|number| !memory.published.contains(&number) && !memory.deleted.contains_key(&number))
        {
            return Err(damaged("it has lost a campaign"));
        }
        Ok(memory)
    }

    pub fn is_empty(&self) -> bool {
        self.listings.is_empty() && self.deleted.values().all(Option::is_none)
    }

    pub fn takes_appends(&self, number: u64) -> bool {
        !self.unfinished.contains_key(&number) && !self.deleted.contains_key(&number)
    }

    /// A listing with no id is that of a deleted log.
    pub fn publish(&mut self, listing: Listing) {
        if listing.campaign.id.is_empty() {
            self.published.remove(&listing.number);
            self.deleted.insert(listing.number, Deleted::from_stored(listing.campaign));
            return;
        }
        self.published.insert(listing.number);
        self.listings.insert(listing.campaign.id.clone(), listing);
    }

    pub fn remove_credentials(&mut self, ids: &[String], removed: u64) {
        self.credential_changes += 1;
        self.removed_credentials = removed;
        for id in ids {
            self.credentials.remove(id);
            self.credential_places.remove(id);
        }
    }

    pub fn change_credential(&mut self, place: u64, credential: Credential) {
        self.credential_changes += 1;
        self.credential_places.entry(credential.id().to_owned()).or_default().push(place);
        self.credentials.insert(credential.id().to_owned(), credential);
    }
}
