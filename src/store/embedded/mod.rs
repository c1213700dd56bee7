//! The default store: sled and a write-ahead journal, in the data folder, written by one thread.

mod batch;
mod db;
mod failure;
mod journal;
mod keys;
mod memory;
mod purge;
mod receipts;
mod salvage;
mod shared;
mod tree;
mod values;
mod watermarks;
mod write_buffer;
mod writer;

use std::{
    fs::File,
    path::Path,
    sync::{Arc, mpsc},
};

use parking_lot::{Mutex, RwLock};
use tokio::sync::oneshot;

use self::{
    batch::Write,
    db::Db,
    failure::{failed, guarded, stopped},
    journal::Append,
    shared::Shared,
    tree::Folder,
    writer::Job,
};
pub use self::{
    salvage::{Salvage, Salvaged},
    tree::STORE_FOLDER,
};
use super::{Deleted, Listing, RawEntry, Tip};
use crate::{
    error::{Result, blocking},
    files,
    pb::{self, Credential},
    refusal,
    spool::Spool,
};

/// The files beside the store that say what it should have.
pub const STORE_WITNESSES: [&str; 3] = [watermarks::WATERMARKS_FILE, receipts::NAMES_FILE, receipts::ACKNOWLEDGED_FILE];

pub struct Embedded {
    shared: Arc<Shared>,
    jobs: mpsc::Sender<Job>,
    lock: Mutex<Option<File>>,
}

async fn send(jobs: &mpsc::Sender<Job>, write: Write) -> Result<bool> {
    let (reply, answer) = oneshot::channel();
    jobs.send(Job { write, reply }).map_err(|_| stopped())?;
    answer.await.map_err(|_| stopped())?
}

/// Writes a large append a batch at a time, so that it holds up no other log and takes little of sled's memory.
async fn send_in_parts(
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
    number: u64,
    mut after: u64,
    entries: Spool<RawEntry>,
    mut listed: Option<pb::Campaign>,
) -> Result<bool> {
    let mut left = entries.batches();
    for batch in entries.into_batches() {
        // Opening the store again removes the parts that it has.
        let entries = batch.inspect_err(|error| shared.close(error.clone()))?;
        let append = Append { number, after, entries };
        after = append.head();
        left -= 1;
        let is_last = left == 0;
        if !send(&jobs, Write::Part { append, is_last, listed: listed.take_if(|_| is_last) }).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Embedded {
    /// Whether a data folder has a store. One that this user can't read is an error, and not an empty folder.
    pub fn is_in(folder: &Path) -> Result<bool> {
        match File::open(folder.join(STORE_FOLDER).join("db")) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(purge::is_half_done(folder)),
            Err(error) => Err(refusal!(
                StoreUnavailable,
                "the store in {} can't be read ({error}); give all of that folder to this user, as with `chown -R`",
                folder.display()
            )),
        }
    }

    /// Takes the data folder for this process alone.
    pub fn lock(folder: &Path) -> Result<File> {
        let place = folder.display();
        let file = files::private_dir(folder).and_then(|()| files::open_private(&folder.join("lock")));
        let file =
            file.map_err(|error| refusal!(StoreUnavailable, "the data folder {place} can't be used: {error}"))?;
        file.try_lock().map_err(|_| {
            refusal!(
                StoreUnavailable,
                "another campaign-ledger is already using {place}; stop it, or pass another --data-dir"
            )
        })?;
        purge::finish(folder).map_err(failed)?;
        Ok(file)
    }

    /// Opens the store in a data folder, or makes one there. It blocks.
    pub fn open(folder: &Path) -> Result<Self> {
        let lock = Self::lock(folder)?;
        let folder = Folder::new(folder.join(STORE_FOLDER));
        let db = guarded(|| Db::open(&folder).and_then(|db| db.remove_unpublished().map(|()| db)))?;
        let db = purge::without_deleted_logs(db, &folder)?;
        let shared = Arc::new(Shared { folder, db: RwLock::new(Ok(db)) });
        let (jobs, queue) = mpsc::channel();
        let writer = shared.clone();
        let thread = std::thread::Builder::new().name("log-writer".into()).spawn(move || writer::run(&writer, &queue));
        thread.map_err(|error| refusal!(StoreUnavailable, "the writer did not start: {error}"))?;
        Ok(Self { shared, jobs, lock: Mutex::new(Some(lock)) })
    }

    async fn write(&self, write: Write) -> Result<bool> {
        send(&self.jobs, write).await
    }

    async fn look<T: Send + 'static>(&self, read: impl FnOnce(&Db) -> Result<T> + Send + 'static) -> Result<T> {
        let shared = self.shared.clone();
        blocking(move || shared.with(read)).await
    }

    /// Whether it has never had a campaign.
    pub fn is_empty(&self) -> bool {
        self.shared.with(|db| Ok(db.memory().is_empty())) == Ok(true)
    }

    pub async fn list(&self) -> Result<Vec<Listing>> {
        self.look(|db| {
            let listings: Vec<Listing> = db.memory().listings.values().cloned().collect();
            Ok(listings.into_iter().map(|listing| db.with_head(listing)).collect())
        })
        .await
    }

    pub async fn find(&self, id: &str) -> Result<Option<Listing>> {
        let id = id.to_owned();
        self.look(move |db| {
            let listing = db.memory().listings.get(&id).cloned();
            Ok(listing.map(|listing| db.with_head(listing)))
        })
        .await
    }

    pub async fn reserve(&self) -> Result<u64> {
        self.shared.with(|db| Ok(db.reserve()))
    }

    pub async fn publish(&self, number: u64, campaign: pb::Campaign) -> Result<bool> {
        self.write(Write::Publish(Listing { number, campaign })).await
    }

    pub async fn relist(&self, number: u64, campaign: pb::Campaign) -> Result {
        self.write(Write::Relist(Listing { number, campaign })).await.map(drop)
    }

    pub async fn deleted(&self) -> Result<Vec<(u64, Deleted)>> {
        let known = |(number, deleted): (&u64, &Option<Deleted>)| Some((*number, deleted.clone()?));
        self.shared.with(|db| Ok(db.memory().deleted.iter().filter_map(known).collect()))
    }

    pub async fn discard(&self, number: u64) -> Result {
        while self.write(Write::DiscardSome(number)).await? {}
        Ok(())
    }

    pub async fn head(&self, number: u64) -> Result<u64> {
        self.look(move |db| db.head(number)).await
    }

    /// Only this process writes to the store, so the head alone tells where a log ends.
    pub async fn append(&self, number: u64, after: &Tip, entries: Spool<RawEntry>) -> Result<bool> {
        if entries.batches() > 1 {
            return self.append_in_parts(number, after, entries, None).await;
        }
        let entries = entries.into_batches().next().transpose()?.unwrap_or_default();
        self.write(Write::Append(Append { number, after: after.head, entries })).await
    }

    /// `listed` is what the list says of the log once it has the last part.
    pub async fn append_in_parts(
        &self,
        number: u64,
        after: &Tip,
        entries: Spool<RawEntry>,
        listed: Option<pb::Campaign>,
    ) -> Result<bool> {
        // In a task of its own, so that a caller who leaves can't abandon it halfway.
        tokio::spawn(send_in_parts(self.jobs.clone(), self.shared.clone(), number, after.head, entries, listed)).await?
    }

    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        self.shared.with(|db| db.read(number, from, to))
    }

    pub async fn credential(&self, id: &str) -> Result<Option<Credential>> {
        self.shared.with(|db| Ok(db.memory().credentials.get(id).cloned()))
    }

    pub async fn credentials(&self, campaign: &str) -> Result<Vec<Credential>> {
        self.shared
            .with(|db| Ok(db.memory().credentials.values().filter(|row| row.campaign() == campaign).cloned().collect()))
    }

    pub async fn add_credential(&self, credential: Credential) -> Result {
        self.write(Write::AddCredential(credential)).await.map(drop)
    }

    pub async fn revoke(&self, id: &str) -> Result<bool> {
        self.write(Write::Revoke(id.to_owned())).await
    }

    pub async fn remove_credentials(&self, ids: Vec<String>) -> Result<bool> {
        let mut has_removed = false;
        for some in ids.chunks(tree::BATCH_KEYS) {
            has_removed |= self.write(Write::RemoveCredentials(some.to_vec())).await?;
        }
        Ok(has_removed)
    }

    pub async fn setting(&self, name: &str, first: String) -> Result<String> {
        self.write(Write::Setting(name.to_owned(), first)).await?;
        self.shared.with(|db| Ok(db.setting(name)?.unwrap_or_default()))
    }

    pub async fn check_ready(&self) -> Result {
        self.shared.with(Db::check_is_in_place)
    }

    pub async fn close(&self) {
        let _already_closed = self.write(Write::Close).await;
        self.lock.lock().take();
    }
}
