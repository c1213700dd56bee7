//! One durable write: the condition of each request in it, and what each changes.

use std::{collections::BTreeSet, time::Instant};

use prost::Message;

use super::{db::Db, failure::failed, journal::Append, keys, values, watermarks::Mark};
use crate::{
    error::Result,
    metrics::METRICS,
    pb::{self, Credential},
    store::Listing,
};

pub enum Write {
    Append(Append),
    /// Part of an append that is too large for one batch. The log's head stays where it is until the last.
    Part {
        append: Append,
        is_last: bool,
        /// The last part may change what the list says of the log.
        listed: Option<pb::Campaign>,
    },
    Publish(Listing),
    /// With no id, the log is deleted. Its listing stays, so that it is not taken for lost.
    Relist(Listing),
    DiscardSome(u64),
    AddCredential(Credential),
    Revoke(String),
    RemoveCredentials(Vec<String>),
    Setting(String, String),
    Close,
}

/// What a write other than an append changes in memory and in the watermarks, once it is durable.
enum Effect {
    None,
    Part { number: u64, end: u64, is_last: bool, listed: Option<pb::Campaign> },
    Published(Listing),
    Relisted(Listing),
    Credential(Credential),
    Removed { ids: Vec<String>, in_all: u64 },
}

/// Appends, and then at most one other write, so that each condition is judged on durable state.
#[derive(Default)]
pub struct Batch {
    appends: Vec<Append>,
    keys: sled::Batch,
    other: Option<Effect>,
}

impl Batch {
    /// Adds a write if its condition holds.
    pub fn stage(&mut self, db: &Db, write: Write) -> Result<bool> {
        self.other = Some(match write {
            Write::Append(append) => {
                let is_free = db.memory().takes_appends(append.number);
                let follows = is_free && self.head(db, append.number)? == append.after;
                self.appends.extend(follows.then_some(append));
                return Ok(follows);
            }
            Write::Part { append, is_last, listed } => {
                let number = append.number;
                if db.memory().deleted.contains_key(&number) {
                    return Ok(false);
                }
                let head = self.head(db, append.number)?;
                if db.memory().unfinished.get(&number).unwrap_or(&head) != &append.after {
                    return Ok(false);
                }
                let marker = keys::unfinished(number, head);
                if is_last {
                    self.keys.remove(marker)
                } else {
                    self.keys.insert(marker, &[])
                }
                values::put(&mut self.keys, number, &append.entries);
                if let Some(listed) = &listed {
                    self.keys.insert(keys::listing(number), listed.encode_to_vec());
                }
                Effect::Part { number, end: append.head(), is_last, listed }
            }
            Write::Publish(listing) => {
                db.head(listing.number)?;
                if db.memory().listings.contains_key(&listing.campaign.id) {
                    return Ok(false);
                }
                self.keys.insert(keys::listing(listing.number), listing.campaign.encode_to_vec());
                Effect::Published(listing)
            }
            Write::Relist(listing) => {
                if !db.memory().published.contains(&listing.number) && !listing.campaign.id.is_empty() {
                    return Ok(false);
                }
                self.keys.insert(keys::listing(listing.number), listing.campaign.encode_to_vec());
                Effect::Relisted(listing)
            }
            Write::DiscardSome(number) => {
                let is_published = db.memory().published.contains(&number);
                // What the journal has goes into sled with this write, and the next one removes it.
                if is_published
                    || !(db.write_buffer.has(number)
                        || db.tree.remove_some(&mut self.keys, keys::log_from(number, 0))?)
                {
                    return Ok(false);
                }
                Effect::None
            }
            Write::AddCredential(credential) => {
                if db.memory().credentials.contains_key(credential.id()) {
                    return Ok(false);
                }
                self.change_credential(db, credential)
            }
            Write::Revoke(id) => {
                let Some(mut credential) = db.memory().credentials.get(&id).filter(|row| !row.is_revoked()).cloned()
                else {
                    return Ok(false);
                };
                credential.token.get_or_insert_default().revoked = true;
                self.change_credential(db, credential)
            }
            Write::RemoveCredentials(ids) => {
                let memory = db.memory();
                let places: BTreeSet<_> =
                    ids.iter().filter_map(|id| memory.credential_places.get(id)).flatten().collect();
                if places.is_empty() {
                    return Ok(false);
                }
                let in_all = memory.removed_credentials + places.len() as u64 + 1;
                places.into_iter().for_each(|place| self.keys.remove(keys::credential(*place)));
                self.keys.insert(keys::REMOVED_CREDENTIALS, &in_all.to_be_bytes());
                Effect::Removed { ids, in_all }
            }
            Write::Setting(name, value) => {
                if db.setting(&name)?.is_some() {
                    return Ok(false);
                }
                self.keys.insert(keys::setting(&name), value.as_bytes());
                Effect::None
            }
            Write::Close => Effect::None,
        });
        Ok(true)
    }

    /// A log's head once this batch is durable.
    fn head(&self, db: &Db, number: u64) -> Result<u64> {
        self.appends
            .iter()
            .rfind(|append| append.number == number)
            .map_or_else(|| db.head(number), |last| Ok(last.head()))
    }

    fn change_credential(&mut self, db: &Db, credential: Credential) -> Effect {
        self.keys.insert(keys::credential(db.memory().credential_changes), credential.encode_to_vec());
        Effect::Credential(credential)
    }

    /// Appends alone go to the journal. Anything else is rare, and goes to sled with a drain.
    pub fn commit(self, db: &Db) -> Result {
        let Self { appends, mut keys, other } = self;
        if appends.is_empty() && other.is_none() {
            return Ok(());
        }
        let started = Instant::now();
        let entries = appends.iter().map(|append| append.entries.len()).sum();
        let moved: Vec<(u64, u64)> = appends.iter().map(|append| (append.number, append.head())).collect();
        if let Some(appends) = if other.is_none() { db.journal(appends)? } else { Some(appends) } {
            appends.iter().for_each(|append| values::put(&mut keys, append.number, &append.entries));
            db.drain(keys)?;
            appends.iter().try_for_each(|append| move_head(db, append.number, append.head()))?;
            other.map_or(Ok(()), |effect| effect.apply(db))?;
        }
        db.note_receipt(|receipts| receipts.note_heads(moved.into_iter()));
        METRICS.write(entries, started.elapsed());
        Ok(())
    }
}

fn move_head(db: &Db, number: u64, head: u64) -> Result {
    db.memory().heads.insert(number, head);
    db.note_head(number, head)
}

impl Effect {
    fn apply(self, db: &Db) -> Result {
        match self {
            Self::None => Ok(()),
            Self::Part { number, end, is_last: false, .. } => {
                db.memory().unfinished.insert(number, end);
                Ok(())
            }
            Self::Part { number, end, is_last: true, listed } => {
                db.memory().unfinished.remove(&number);
                move_head(db, number, end)?;
                listed.map_or(Ok(()), |campaign| Self::Relisted(Listing { number, campaign }).apply(db))
            }
            Self::Published(listing) => {
                let number = listing.number;
                db.note_receipt(|receipts| receipts.note_name(&listing));
                db.memory().publish(listing);
                db.note_head(number, db.head(number)?)
            }
            Self::Relisted(listing) => {
                db.note_receipt(|receipts| receipts.note_name(&listing));
                let mut memory = db.memory();
                memory.listings.retain(|_, known| known.number != listing.number);
                memory.publish(listing);
                Ok(())
            }
            Self::Credential(credential) => {
                let mut memory = db.memory();
                let place = memory.credential_changes;
                memory.change_credential(place, credential);
                db.watermarks.note(Mark::Credentials, memory.credential_changes).map_err(failed)
            }
            Self::Removed { ids, in_all } => {
                let mut memory = db.memory();
                memory.remove_credentials(&ids, in_all);
                db.watermarks.note(Mark::Credentials, memory.credential_changes).map_err(failed)
            }
        }
    }
}
