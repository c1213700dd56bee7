//! An open sled, checked against the witness, with the little that is kept of it in memory.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use bytes::BytesMut;
use parking_lot::{Mutex, MutexGuard};
use prost::Message;

use super::{
    STORE_FOLDER, WITNESS_FILE, keys,
    witness::{Slot, Witness},
};
use crate::{
    error::{Error, Result},
    files,
    log::{FORMAT, Listing, READ_BYTES, Run, check_format},
    pb::{self, Credential},
    refusal,
};

/// sled counts a page by its size on disk, and holds several times that in memory.
const CACHE_BYTES: u64 = 6 << 20;

/// sled's unit of allocation in its file.
const SEGMENT_BYTES: u64 = 512 << 10;

/// The last log number given out. It outlives a reopening, so that a log being imported keeps its number.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

pub struct Db {
    pub sled: sled::Db,
    /// sled's own file, opened to append. On Linux its `flush` is not durable, so each write ends with a sync of this.
    file: File,
    pub witness: Witness,
    memory: Mutex<Memory>,
}

/// Only what is durable.
#[derive(Default)]
pub struct Memory {
    pub listings: BTreeMap<String, Listing>,
    pub published: HashSet<u64>,
    pub credentials: HashMap<String, Credential>,
    pub journal_length: u64,
    /// Filled as logs are first used.
    pub heads: HashMap<u64, u64>,
}

pub fn damaged(what: impl std::fmt::Display) -> Error {
    refusal!(
        StoreDamaged,
        "the store is damaged: {what}. Stop the server and run `campaign-ledger restore` to rebuild it from the backups"
    )
}

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => failed(&error),
            other => damaged(other),
        }
    }
}

pub fn failed(error: &io::Error) -> Error {
    if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput) {
        return damaged(error);
    }
    refusal!(StoreUnavailable, "the disk failed ({error}); once that is mended, retry with the same requestId")
}

/// sled asserts its way through some kinds of damage, and unwraps a failed sync when it closes.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("sled gave up on it")))
}

/// Syncs every file of the store, and the folder itself.
fn sync_all(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() {
            files::open_private(&path)?.sync_all()?;
        }
    }
    files::sync_dir(folder)
}

impl Db {
    pub fn open(data: &Path) -> Result<Self> {
        guarded(|| Self::open_unguarded(data))
    }

    fn open_unguarded(data: &Path) -> Result<Self> {
        let folder = data.join(STORE_FOLDER);
        let io = |error: io::Error| failed(&error);
        // What a killed process left in the page cache is about to be served, so it must be on disk first.
        files::private_dir(&folder).and_then(|()| sync_all(&folder)).map_err(io)?;
        let witness = Witness::open(&data.join(WITNESS_FILE)).map_err(io)?;
        let sled = sled::Config::new().path(&folder).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()?;
        let file = File::options().read(true).append(true).open(folder.join("db")).map_err(io)?;
        let db = Self { sled, file, witness, memory: Mutex::default() };
        match db.sled.get(keys::FORMAT)? {
            Some(stored) => check_format("the store", u32::from_be_bytes(stored[..].try_into().map_err(damaged)?))?,
            None => drop(db.sled.insert(keys::FORMAT, &FORMAT.to_be_bytes())?),
        }
        db.load()?;
        db.sled.flush()?;
        sync_all(&folder).and_then(|()| files::sync_dir(data)).map_err(io)?;
        Ok(db)
    }

    fn load(&self) -> Result {
        let mut memory = Memory::default();
        for row in self.sled.scan_prefix(keys::LISTINGS) {
            let (key, value) = row?;
            let (number, campaign) = (keys::number(&key, 0), pb::Campaign::decode(&value[..]).map_err(damaged)?);
            memory.published.insert(number);
            memory.listings.insert(campaign.id.clone(), Listing { number, campaign });
        }
        for row in self.sled.scan_prefix(keys::CREDENTIALS).values() {
            let credential = Credential::decode(&row?[..]).map_err(damaged)?;
            memory.journal_length += 1;
            memory.credentials.insert(credential.id().to_owned(), credential);
        }
        if memory.journal_length < self.witness.saw(Slot::Credentials) {
            return Err(damaged("it has lost changes to tokens"));
        }
        if self.witness.logs().any(|number| !memory.published.contains(&number)) {
            return Err(damaged("it has lost a campaign"));
        }
        let last_log = self.sled.scan_prefix(keys::LOGS).keys().next_back().transpose()?;
        let last = memory.published.iter().copied().chain(last_log.map(|key| keys::number(&key, 0))).max();
        LAST_NUMBER.fetch_max(last.unwrap_or(0), Ordering::Relaxed);
        let latest = self.witness.saw(Slot::Latest);
        let check_latest = memory.published.contains(&latest);
        *self.memory() = memory;
        if check_latest { self.head(latest).map(drop) } else { Ok(()) }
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
        let last = self.sled.range(keys::log_from(number, 0)).keys().next_back().transpose()?;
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

    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<Run>> {
        let (mut runs, mut buffer, mut size) = (Vec::new(), BytesMut::with_capacity(4 << 10), 0);
        for row in self.sled.range(keys::log_from(number, from)) {
            let (key, piece) = row?;
            if buffer.capacity() - buffer.len() < piece.len() {
                buffer.reserve(size.clamp(piece.len(), 64 << 10));
            }
            buffer.extend_from_slice(&piece);
            size += piece.len();
            if piece.len() < keys::CHUNK_BYTES {
                let last = keys::number(&key, 1);
                runs.push(Run { last, bytes: buffer.split().freeze() });
                if last >= to || size >= READ_BYTES {
                    break;
                }
            }
        }
        Ok(runs)
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.sled.get(keys::setting(name))?.map(|value| String::from_utf8(value.to_vec()).map_err(damaged)).transpose()
    }

    /// Keeps an empty segment at the end of the file, as a sync takes half as long when the file has not grown.
    /// sled takes a segment of zeros for a free one, and an append can't land on anything that it has written.
    pub fn make_room(&self) -> io::Result<()> {
        let (mut file, mut header) = (&self.file, [0; 16]);
        let length = file.metadata()?.len();
        file.seek(SeekFrom::Start(length.saturating_sub(1) / SEGMENT_BYTES * SEGMENT_BYTES))?;
        file.read_exact(&mut header)?;
        if header == [0; 16] {
            return Ok(());
        }
        file.write_all(&vec![0; (length.next_multiple_of(SEGMENT_BYTES) + SEGMENT_BYTES - length) as usize])
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }
}
