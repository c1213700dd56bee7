//! Being rid of deleted logs. sled and the journal keep removed bytes in their files, so the store is written anew.
//!
//! The copy takes the store's place by two renamings. Whatever a kill leaves, the next start finishes or throws away.

use std::{fs, io, path::Path, sync::Arc, thread, time::Duration};

use super::{
    db::Db,
    failure::{damaged, failed, guarded},
    keys,
    tree::{BATCH_KEYS, Folder, STORE_FOLDER, Tree},
    values,
};
use crate::{
    error::{Refusal, Result},
    files,
};

const UNFINISHED: &str = "store-unfinished";
/// A copy has this name only once it is whole.
const NEXT: &str = "store-next";
const OLD: &str = "store-old";

/// sled's threads may hold its lock for a moment after it is dropped.
const OPENING_TRIES: usize = 100;
const OPENING_WAIT: Duration = Duration::from_millis(20);

pub fn is_half_done(data: &Path) -> bool {
    data.join(NEXT).exists()
}

/// Puts a whole copy in the store's place, and removes what is left over. The data folder must be locked.
pub fn finish(data: &Path) -> io::Result<()> {
    if is_half_done(data) {
        if data.join(STORE_FOLDER).exists() {
            fs::rename(data.join(STORE_FOLDER), data.join(OLD))?;
            files::sync_dir(data)?;
        }
        fs::rename(data.join(NEXT), data.join(STORE_FOLDER))?;
        files::sync_dir(data)?;
    }
    [OLD, UNFINISHED].map(|name| data.join(name)).iter().filter(|path| path.exists()).try_for_each(fs::remove_dir_all)
}

/// `db` has just been opened, so the journal has nothing that sled lacks. If no copy can be made, it stays as it is.
pub fn without_deleted_logs(db: Db, folder: &Arc<Folder>) -> Result<Db> {
    let data = files::folder_of(&folder.path);
    let deleted = (db.memory().deleted.len() as u64).to_be_bytes();
    if db.tree.sled.get(keys::PURGED)?.as_deref().unwrap_or(&[0; 8]) == deleted {
        return Ok(db);
    }
    tracing::info!("writing the store anew, without the deleted campaigns");
    if let Err(error) = guarded(|| copy(&db.tree, &Folder::new(data.join(UNFINISHED)), deleted)) {
        tracing::warn!(%error, "deleted campaigns are still in the store's files; the next start tries again");
        return finish(data).map(|()| db).map_err(failed);
    }
    drop(db);
    fs::rename(data.join(UNFINISHED), data.join(NEXT)).and_then(|()| files::sync_dir(data)).map_err(failed)?;
    finish(data).map_err(failed)?;
    once_let_go(|| Db::open(folder))
}

fn copy(from: &Tree, to: &Arc<Folder>, deleted: [u8; 8]) -> Result {
    let copy = Tree::open(to)?;
    let mut batch = sled::Batch::default();
    let mut rows = 0;
    let written = scan(from, |key, value| {
        batch.insert(key, value);
        rows += 1;
        if rows % BATCH_KEYS == 0 { copy.apply(std::mem::take(&mut batch)) } else { Ok(()) }
    })?;
    batch.insert(keys::PURGED, &deleted);
    copy.apply(batch)?;
    drop(copy);
    // The store is given up only for a copy that reads back from its files.
    let read = scan(&once_let_go(|| Tree::open(to))?, |_, _| Ok(()))?;
    if read == written { to.sync() } else { Err(damaged("its copy does not read back")) }
}

/// Visits all that is copied, and gives its checksum.
fn scan(tree: &Tree, mut visit: impl FnMut(&[u8], &[u8]) -> Result) -> Result<u32> {
    let mut checksum = crc32fast::Hasher::new();
    for row in tree.sled.iter() {
        let (key, value) = row?;
        if key != keys::PURGED {
            values::let_cache_shrink(&tree.sled, &key, &value)?;
            checksum.update(&key);
            checksum.update(&value);
            visit(&key, &value)?;
        }
    }
    Ok(checksum.finalize())
}

fn once_let_go<T>(open: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 1..OPENING_TRIES {
        match guarded(&open) {
            Err(error) if error.refusal == Refusal::StoreUnavailable => thread::sleep(OPENING_WAIT),
            opened => return opened,
        }
    }
    guarded(open)
}
