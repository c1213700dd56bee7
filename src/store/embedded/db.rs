//! An open store: sled and the journal, checked against the watermarks, with the little that is kept of them in memory.

use std::{
    fs::Metadata,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::{Mutex, MutexGuard};

use super::{
    failure::{damaged, failed},
    journal::{self, Append, Frame},
    keys,
    memory::Memory,
    receipts::Receipts,
    tree::{Folder, Tree},
    values,
    watermarks::{Mark, WATERMARKS_FILE, Watermarks},
    write_buffer::WriteBuffer,
};
use crate::{
    error::Result,
    files, require,
    store::{Listing, RawEntry, check_format_up_to},
};

/// The version of this store. Format 1 had no journal and no packs, and formats 2 and 3 only older entries, so all
/// open as they are.
const FORMAT: u32 = 4;

/// The last log number given out. It outlives a reopening, so that a log being imported keeps its number.
static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);

pub struct Db {
    pub tree: Arc<Tree>,
    pub write_buffer: WriteBuffer,
    pub watermarks: Watermarks,
    /// `None` only while it is being opened.
    receipts: Option<Receipts>,
    /// The files that a write goes to, as they were opened.
    files: Vec<(PathBuf, Metadata)>,
    memory: Mutex<Memory>,
}

impl Db {
    /// Opens the store, and moves into sled what the journal still has.
    pub fn open(folder: &Arc<Folder>) -> Result<Self> {
        let tree = Arc::new(Tree::open(folder)?);
        if let Some(stored) = tree.sled.get(keys::FORMAT)? {
            check_format_up_to(FORMAT, "the store", u32::from_be_bytes(stored[..].try_into().map_err(damaged)?))?;
        }
        let watermarks = Watermarks::open(&files::folder_of(&folder.path).join(WATERMARKS_FILE)).map_err(failed)?;
        let (write_buffer, frames) = WriteBuffer::open(tree.clone(), &folder.path.join(journal::FILE))?;
        if let lost @ 1.. = watermarks.saw(Mark::Writes).saturating_sub(write_buffer.take_progress().0) {
            return Err(damaged(format_args!("it has lost the last {lost} of the writes that were acknowledged")));
        }
        let paths = ["db", journal::FILE].map(|name| folder.path.join(name));
        let files = paths
            .into_iter()
            .map(|path| path.metadata().map(|opened| (path, opened)).map_err(failed))
            .collect::<Result<_>>()?;
        let memory = Mutex::new(Memory::load(&tree.sled, &watermarks)?);
        let mut db = Self { memory, tree, write_buffer, watermarks, receipts: None, files };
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
        db.drain(batch)?;
        db.remove_unfinished()?;
        let last_log = db.tree.sled.scan_prefix(keys::LOGS).keys().next_back().transpose()?;
        let last_deleted = db.memory().deleted.keys().copied().max();
        let others = last_log.map(|key| keys::number(&key, 0)).into_iter().chain(last_deleted);
        let last = db.memory().published.iter().copied().chain(others).max();
        LAST_NUMBER.fetch_max(last.unwrap_or(0), Ordering::Relaxed);
        let receipts = Receipts::start(files::folder_of(&folder.path), db.memory().listings.values());
        db.receipts = Some(receipts.map_err(failed)?);
        Ok(db)
    }

    /// A file that was deleted still takes writes, which are gone once it is closed.
    pub fn check_is_in_place(&self) -> Result {
        for (path, opened) in &self.files {
            require!(
                files::is_still_at(path, opened),
                StoreUnavailable,
                "the store's files were deleted or moved while the server ran, so it takes no more commands; \
                 put them back, or run `campaign-ledger backup`, stop it, and restore"
            );
        }
        Ok(())
    }

    /// Notes something for a later restore. The write is durable whether or not this works.
    pub fn note_receipt(&self, note: impl FnOnce(&Receipts) -> std::io::Result<()>) {
        if let Some(Err(error)) = self.receipts.as_ref().map(note) {
            tracing::warn!(%error, "a receipt was not kept, so a restore may not know all that is lost");
        }
    }

    pub fn sync_witnesses(&self) {
        self.note_receipt(|receipts| self.watermarks.sync().and_then(|()| receipts.sync()));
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
        let published = self.memory().published.clone();
        let last = LAST_NUMBER.load(Ordering::Relaxed);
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
        crate::require!(!memory.deleted.contains_key(&number), UnknownCampaign, "that campaign has been deleted");
        if let Some(head) = memory.heads.get(&number) {
            return Ok(*head);
        }
        let last = self.tree.sled.range(keys::log_from(number, 0)).keys().next_back().transpose()?;
        let head = last.map_or(0, |key| keys::number(&key, 1));
        let acknowledged = self.watermarks.saw(Mark::Head(number));
        if head < acknowledged {
            return Err(damaged(format_args!("a campaign ends at event {head}, and {acknowledged} were acknowledged")));
        }
        memory.heads.insert(number, head);
        Ok(head)
    }

    /// A damaged campaign is listed with the head that it should have, so that it hides no other.
    pub fn with_head(&self, mut listing: Listing) -> Listing {
        listing.campaign.sequence =
            self.head(listing.number).unwrap_or(self.watermarks.saw(Mark::Head(listing.number)));
        listing
    }

    /// The write buffer forgets an entry only once sled has it.
    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        self.write_buffer.read(number, from, to).map_or_else(|| values::get(&self.tree.sled, number, from, to), Ok)
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        let value = self.tree.sled.get(keys::setting(name))?;
        value.map(|value| String::from_utf8(value.to_vec()).map_err(damaged)).transpose()
    }

    /// Makes appends durable in the journal. It gives them back if they are too large for it.
    pub fn journal(&self, appends: Vec<Append>) -> Result<Option<Vec<Append>>> {
        let frame = Frame { appends };
        if !self.write_buffer.write(&frame)? {
            return Ok(Some(frame.appends));
        }
        frame.appends.into_iter().for_each(|append| self.keep(append));
        self.note_progress().map(|()| None)
    }

    fn keep(&self, append: Append) {
        let number = append.number;
        let head = append.head();
        self.write_buffer.keep(append);
        self.memory().heads.insert(number, head);
    }

    /// Makes a batch durable in sled, together with all that the journal has.
    pub fn drain(&self, batch: sled::Batch) -> Result {
        self.write_buffer.drain(batch)?;
        self.note_progress()
    }

    fn note_progress(&self) -> Result {
        let (writes, heads) = self.write_buffer.take_progress();
        self.watermarks.note(Mark::Writes, writes).map_err(failed)?;
        heads.into_iter().try_for_each(|(number, head)| self.note_head(number, head))
    }

    /// Notes a head that sled itself has reached.
    pub fn note_head(&self, number: u64, head: u64) -> Result {
        let is_published = self.memory().published.contains(&number);
        if is_published { self.watermarks.note(Mark::Head(number), head).map_err(failed) } else { Ok(()) }
    }
}
