//! An open store: sled and the journal, checked against the witness, with the little that is kept of them in memory.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::{Mutex, MutexGuard, RwLock};
use prost::Message;

use super::{
    WITNESS_FILE,
    failure::{damaged, failed},
    journal::{Append, Frame, Journal},
    keys,
    tree::{BATCH_KEYS, Folder, Tree},
    values,
    witness::{Slot, Witness},
};
use crate::{
    error::Result,
    files,
    log::{Listing, Run, check_format_up_to},
    pb::{self, Credential},
};

/// The version of this store's layout. Format 1 had no journal and no packs, so it opens as it is.
const FORMAT: u32 = 2;
/// The count of writes starts above any log's number, which is what a witness of format 1 has in its place.
const FIRST_COUNT: u64 = 1 << 32;

/// The last log number given out. It outlives a reopening, so that a log being imported keeps its number.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

pub struct Db {
    pub tree: Tree,
    pub witness: Witness,
    journal: Mutex<Journal>,
    /// How many durable writes there have been.
    writes: AtomicU64,
    /// For each log, what the journal has of it and sled does not.
    tails: RwLock<HashMap<u64, Append>>,
    memory: Mutex<Memory>,
}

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
    fn load(sled: &sled::Db, witness: &Witness) -> Result<Self> {
        let mut memory = Self::default();
        for row in sled.scan_prefix(keys::LISTINGS) {
            let (key, value) = row?;
            let (number, campaign) = (keys::number(&key, 0), pb::Campaign::decode(&value[..]).map_err(damaged)?);
            memory.publish(Listing { number, campaign });
        }
        for row in sled.scan_prefix(keys::CREDENTIALS).values() {
            memory.change_credential(Credential::decode(&row?[..]).map_err(damaged)?);
        }
        if memory.credential_changes < witness.saw(Slot::Credentials) {
            return Err(damaged("it has lost changes to tokens"));
        }
        if witness.logs().any(|number| !memory.published.contains(&number)) {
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

impl Db {
    /// Opens the store, and moves into sled what the journal still has.
    pub fn open(folder: &Arc<Folder>) -> Result<Self> {
        let tree = Tree::open(folder)?;
        if let Some(stored) = tree.sled.get(keys::FORMAT)? {
            check_format_up_to(FORMAT, "the store", u32::from_be_bytes(stored[..].try_into().map_err(damaged)?))?;
        }
        let (count, salt) = match tree.sled.get(keys::CHECKPOINT)?.as_deref().map(<[u8]>::as_chunks) {
            None => (FIRST_COUNT, 0),
            Some(([count, salt], [])) => (u64::from_be_bytes(*count), u64::from_be_bytes(*salt)),
            Some(_) => return Err(damaged("its checkpoint is malformed")),
        };
        let witness = Witness::open(&files::folder_of(&folder.path).join(WITNESS_FILE)).map_err(failed)?;
        let (journal, frames) = Journal::open(&folder.path.join("journal"), salt).map_err(failed)?;
        let writes = count.saturating_add(frames.len() as u64);
        if let lost @ 1.. = witness.saw(Slot::Writes).saturating_sub(writes) {
            return Err(damaged(format_args!("it has lost the last {lost} of the writes that were acknowledged")));
        }
        let memory = Mutex::new(Memory::load(&tree.sled, &witness)?);
        let db =
            Self { tree, witness, journal: journal.into(), writes: writes.into(), tails: Default::default(), memory };
        for append in frames.into_iter().flat_map(|frame| frame.appends) {
            if db.head(append.number)? != append.after {
                return Err(damaged("the journal does not follow on from the rest"));
            }
            db.keep(append);
        }
        db.tree.sled.flush()?;
        folder.sync()?;
        let mut batch = sled::Batch::default();
        batch.insert(keys::FORMAT, &FORMAT.to_be_bytes());
        db.checkpoint(batch)?;
        db.remove_unfinished()?;
        let last_log = db.tree.sled.scan_prefix(keys::LOGS).keys().next_back().transpose()?;
        let last = db.memory().published.iter().copied().chain(last_log.map(|key| keys::number(&key, 0))).max();
        LAST_NUMBER.fetch_max(last.unwrap_or(0), Ordering::Relaxed);
        Ok(db)
    }

    fn remove_unfinished(&self) -> Result {
        for marker in self.tree.sled.scan_prefix(keys::UNFINISHED).keys().collect::<Result<Vec<_>, _>>()? {
            self.tree.remove_all(&keys::log_from(keys::number(&marker, 0), keys::number(&marker, 1) + 1))?;
            let mut batch = sled::Batch::default();
            batch.remove(marker);
            self.tree.apply(batch)?;
        }
        Ok(())
    }

    /// Removes what imports left when their process died. No import may be under way.
    pub fn remove_unpublished(&self) -> Result {
        let (published, last) = (self.memory().published.clone(), LAST_NUMBER.load(Ordering::Relaxed));
        for number in (1..=last).filter(|number| !published.contains(number)) {
            self.tree.remove_all(&keys::log_from(number, 0))?;
        }
        Ok(())
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock()
    }

    pub fn reserve(&self) -> u64 {
        LAST_NUMBER.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// The writer asks before it appends, so a head that is read from sled here is never one that is still unsynced.
    pub fn head(&self, number: u64) -> Result<u64> {
        let mut memory = self.memory();
        if let Some(head) = memory.heads.get(&number) {
            return Ok(*head);
        }
        let last = self.tree.sled.range(keys::log_from(number, 0)).keys().next_back().transpose()?;
        let (head, acknowledged) = (last.map_or(0, |key| keys::number(&key, 1)), self.witness.saw(Slot::Head(number)));
        if head < acknowledged {
            return Err(damaged(format_args!("a campaign ends at event {head}, and {acknowledged} were acknowledged")));
        }
        memory.heads.insert(number, head);
        Ok(head)
    }

    /// A damaged campaign is listed with the head that it should have, so that it hides no other.
    pub fn with_head(&self, mut listing: Listing) -> Listing {
        listing.campaign.sequence = self.head(listing.number).unwrap_or(self.witness.saw(Slot::Head(listing.number)));
        listing
    }

    /// A tail is dropped only once sled has it, so whatever is not in the tail is in sled.
    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<Run>> {
        if let Some(tail) = self.tails.read().get(&number).filter(|tail| tail.after < from) {
            return Ok(values::overlapping(&tail.runs, from, to).to_vec());
        }
        values::get(&self.tree.sled, number, from, to)
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let value = self.tree.sled.get(keys::setting(name))?;
        value.map(|value| String::from_utf8(value.to_vec()).map_err(damaged)).transpose()
    }

    pub fn has_tail(&self, number: u64) -> bool {
        self.tails.read().contains_key(&number)
    }

    fn keep(&self, mut append: Append) {
        let (number, head) = (append.number, append.head());
        let mut tails = self.tails.write();
        match tails.get_mut(&number) {
            Some(tail) => tail.runs.append(&mut append.runs),
            None => drop(tails.insert(number, append)),
        }
        drop(tails);
        self.memory().heads.insert(number, head);
    }

    /// Makes appends durable in the journal. It gives them back if a checkpoint is due instead.
    pub fn journal(&self, appends: Vec<Append>) -> Result<Option<Vec<Append>>> {
        let frame = Frame { appends };
        if self.tails.read().len() >= BATCH_KEYS || !self.journal.lock().write(&frame).map_err(failed)? {
            return Ok(Some(frame.appends));
        }
        frame.appends.into_iter().for_each(|append| self.keep(append));
        self.witness.note(Slot::Writes, self.writes.fetch_add(1, Ordering::Relaxed) + 1).map(|()| None).map_err(failed)
    }

    /// Makes a batch durable in sled, together with all that the journal has, and empties the journal.
    pub fn checkpoint(&self, mut batch: sled::Batch) -> Result {
        let (writes, salt) = (self.writes.fetch_add(1, Ordering::Relaxed) + 1, rand::random());
        batch.insert(keys::CHECKPOINT, [writes, salt].map(u64::to_be_bytes).as_flattened());
        self.tails.read().values().for_each(|tail| values::put(&mut batch, tail.number, &tail.runs));
        self.tree.apply(batch)?;
        let tails = std::mem::take(&mut *self.tails.write());
        self.journal.lock().restart(salt).and_then(|()| self.witness.note(Slot::Writes, writes)).map_err(failed)?;
        tails.into_keys().try_for_each(|number| self.witness_head(number))
    }

    /// Only for a log that has no tail: the witness has the heads that sled alone must reach.
    pub fn witness_head(&self, number: u64) -> Result {
        let memory = self.memory();
        let head = memory.heads.get(&number).copied().filter(|_| memory.published.contains(&number));
        drop(memory);
        head.map_or(Ok(()), |head| self.witness.note(Slot::Head(number), head)).map_err(failed)
    }
}
