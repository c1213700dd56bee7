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
    store::Listing,
};

/// Only what is durable.
#[derive(Default)]
pub struct Memory {
    pub listings: BTreeMap<String, Listing>,
    pub published: HashSet<u64>,
    pub credentials: HashMap<String, Credential>,
    pub credential_changes: u64,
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
        for row in sled.scan_prefix(keys::CREDENTIALS).values() {
            memory.change_credential(Credential::decode(&row?[..]).map_err(damaged)?);
        }
        if memory.credential_changes < watermarks.saw(Mark::Credentials) {
            return Err(damaged("it has lost changes to tokens"));
        }
        if watermarks.logs().any(|number| !memory.published.contains(&number)) {
            return Err(damaged("it has lost a campaign"));
        }
        Ok(memory)
    }

    pub fn publish(&mut self, listing: Listing) {
        self.published.insert(listing.number);
        self.listings.insert(listing.campaign.id.clone(), listing);
    }

    pub fn change_credential(&mut self, credential: Credential) {
        self.credential_changes += 1;
        self.credentials.insert(credential.id().to_owned(), credential);
    }
}
