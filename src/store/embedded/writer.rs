//! The one writer: it gathers whatever is waiting into one batch, syncs it, and only then answers.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

use super::{
    batch::{Batch, Write},
    db::Db,
    failure::{guarded, stopped},
    journal,
    shared::Shared,
    tree::BATCH_KEYS,
};
use crate::error::Result;

const REOPEN_EVERY: Duration = Duration::from_millis(250);

/// How far behind a power cut can leave the files that say what the store should have.
const SYNC_WITNESSES_EVERY: Duration = Duration::from_secs(2);

pub struct Job {
    pub write: Write,
    /// Whether the write's condition held.
    pub reply: oneshot::Sender<Result<bool>>,
}

pub fn run(shared: &Shared, queue: &Receiver<Job>) {
    let mut last_reopening = Instant::now();
    let mut unsynced_since = None;
    loop {
        let jobs = match queue.recv_timeout(REOPEN_EVERY) {
            Ok(first) => gather(first, queue),
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if shared.db.read().is_err() && last_reopening.elapsed() >= REOPEN_EVERY {
            reopen(shared);
            last_reopening = Instant::now();
        }
        let (writes, replies): (Vec<_>, Vec<_>) = jobs.into_iter().map(|job| (job.write, job.reply)).unzip();
        let closing = matches!(writes.last(), Some(Write::Close));
        let results = shared.with(|db| {
            db.write_buffer.check()?;
            let mut batch = Batch::default();
            // The store stays open without its files, since the backups can still be made from it.
            let in_place = if writes.is_empty() { Ok(()) } else { db.check_is_in_place() };
            let results: Vec<Result<bool>> =
                writes.into_iter().map(|write| in_place.clone().and_then(|()| batch.stage(db, write))).collect();
            batch.commit(db).map(|()| results)
        });
        if let Err(error) = &results
            && shared.db.read().is_ok()
        {
            tracing::error!(%error, "a write failed; reopening the store");
            shared.close(error.clone());
        }
        if closing {
            sync_witnesses(shared);
            shared.close(stopped());
        }
        if !replies.is_empty() {
            unsynced_since.get_or_insert_with(Instant::now);
        }
        for (place, reply) in replies.into_iter().enumerate() {
            let _caller_left = reply.send(results.as_ref().map_err(Clone::clone).and_then(|all| all[place].clone()));
        }
        if closing {
            return;
        }
        if unsynced_since.take_if(|since| since.elapsed() >= SYNC_WITNESSES_EVERY).is_some() {
            sync_witnesses(shared);
        }
    }
}

fn sync_witnesses(shared: &Shared) {
    if let Ok(db) = &*shared.db.read() {
        db.sync_witnesses();
    }
}

/// Takes waiting appends, and at most one other write.
fn gather(first: Job, queue: &Receiver<Job>) -> Vec<Job> {
    let mut jobs = vec![first];
    let mut bytes = 0;
    while let Some(Job { write: Write::Append(append), .. }) = jobs.last() {
        bytes += append.entries.iter().map(|entry| entry.bytes.len()).sum::<usize>();
        let has_room = jobs.len() < BATCH_KEYS && bytes < journal::HALF_BYTES;
        let Some(next) = has_room.then(|| queue.try_recv().ok()).flatten() else { break };
        jobs.push(next);
    }
    jobs
}

/// sled stays failed until it is opened again. Whatever it then has is synced before anyone reads it.
fn reopen(shared: &Shared) {
    // Opening a store that is gone would make an empty one.
    if !shared.folder.path.join("db").exists() {
        return;
    }
    match guarded(|| Db::open(&shared.folder)) {
        Ok(db) => {
            *shared.db.write() = Ok(db);
            tracing::info!("the store is open again");
        }
        Err(error) => tracing::debug!(%error, "the store did not reopen"),
    }
}
