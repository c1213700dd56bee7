//! sled, with the syncs that it leaves out. On Linux its own `flush` is not durable.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::failure::failed;
use crate::{error::Result, files};

pub const STORE_FOLDER: &str = "store";
/// sled counts a page by its size on disk, and holds several times that in memory.
const CACHE_BYTES: u64 = 6 << 20;
/// sled's memory grows quickly with the number of keys in a batch.
pub const BATCH_KEYS: usize = 256;

/// sled's folder. It outlives each opening.
pub struct Folder {
    pub path: PathBuf,
    /// After a failed sync, the page cache may hold data that the kernel no longer means to write.
    is_in_doubt: AtomicBool,
}

impl Folder {
    pub fn new(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, is_in_doubt: AtomicBool::new(false) })
    }

    fn note_failure(&self, synced: io::Result<()>) -> Result {
        synced.inspect_err(|_| self.is_in_doubt.store(true, Ordering::Relaxed)).map_err(failed)
    }

    /// Syncs every file in it, and its own name.
    pub fn sync(&self) -> Result {
        for entry in fs::read_dir(&self.path).map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            if path.is_file() {
                self.note_failure(files::open_private(&path).map_err(failed)?.sync_all())?;
            }
        }
        files::sync_dir(&self.path).and_then(|()| files::sync_dir(files::folder_of(&self.path))).map_err(failed)
    }

    /// sled writes a snapshot as it opens. If a full disk or a kill cuts that short, it takes the scrap for a damaged
    /// snapshot, though the one before is still there.
    fn remove_unfinished_snapshots(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn open_db(&self) -> io::Result<File> {
        files::open_private(&self.path.join("db"))
    }

    /// Writes sled's file over itself, so that the next sync covers every page of it.
    fn rewrite(&self) -> io::Result<()> {
        let mut file = self.open_db()?;
        let mut buffer = vec![0; 1 << 20];
        loop {
            let read = file.read(&mut buffer)?;
            if read == 0 {
                self.is_in_doubt.store(false, Ordering::Relaxed);
                return Ok(());
            }
            file.seek(SeekFrom::Current(-(read as i64)))?;
            file.write_all(&buffer[..read])?;
        }
    }
}

pub struct Tree {
    pub sled: sled::Db,
    file: File,
    folder: Arc<Folder>,
}

impl Tree {
    pub fn open(folder: &Arc<Folder>) -> Result<Self> {
        files::private_dir(&folder.path).map_err(failed)?;
        folder.remove_unfinished_snapshots().map_err(failed)?;
        if folder.is_in_doubt.load(Ordering::Relaxed) {
            folder.rewrite().map_err(failed)?;
        }
        // What a killed process left in the page cache is about to be served, so it must be on disk first.
        folder.sync()?;
        let sled = sled::Config::new().path(&folder.path).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()?;
        Ok(Self { sled, file: folder.open_db().map_err(failed)?, folder: folder.clone() })
    }

    /// All of the batch or none, on disk when this returns.
    pub fn apply(&self, batch: sled::Batch) -> Result {
        self.sled.apply_batch(batch)?;
        self.sled.flush()?;
        self.folder.note_failure(self.file.sync_data())
    }

    /// Has a batch remove the first keys of a range. False if there are none.
    pub fn remove_some(&self, batch: &mut sled::Batch, range: Range<Vec<u8>>) -> Result<bool> {
        let some: Vec<_> = self.sled.range(range).keys().take(BATCH_KEYS).collect::<Result<_, _>>()?;
        some.iter().for_each(|key| batch.remove(key));
        Ok(!some.is_empty())
    }

    pub fn remove_all(&self, range: &Range<Vec<u8>>) -> Result {
        let mut batch = sled::Batch::default();
        while self.remove_some(&mut batch, range.clone())? {
            self.apply(std::mem::take(&mut batch))?;
        }
        Ok(())
    }
}
