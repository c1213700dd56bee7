//! The one writer: it gathers whatever is waiting into one batch, syncs it, and only then answers.

use std::{
    collections::HashSet,
    io::{self, Read, Seek, SeekFrom, Write as _},
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use prost::Message;
use tokio::sync::oneshot;

use super::{
    STORE_FOLDER, Shared,
    db::{Db, failed},
    keys, stopped,
    witness::Slot,
};
use crate::{
    error::Result,
    files,
    log::{Listing, Run},
    metrics::METRICS,
    pb::Credential,
};

/// sled's memory grows quickly with the size of a batch.
const BATCH_ENTRIES: usize = 256;
/// A write costs about the same however much it holds. After one for this many campaigns, the next waits for company.
const BUSY: (usize, Duration) = (12, Duration::from_micros(700));
const REOPEN_EVERY: Duration = Duration::from_millis(250);

pub enum Write {
    Append { number: u64, after: u64, runs: Vec<Run> },
    Publish(Listing),
    DiscardSome(u64),
    AddCredential(Credential),
    Revoke(String),
    Setting(String, String),
    Close,
}

pub struct Job {
    pub write: Write,
    /// Whether the write's condition held.
    pub reply: oneshot::Sender<Result<bool>>,
}

pub fn run(shared: &Shared, queue: &Receiver<Job>) {
    // After a failed sync, the page cache may hold data that the kernel no longer means to write.
    let mut unsure_of_cache = false;
    let mut last_reopening = Instant::now();
    loop {
        let jobs = match queue.recv_timeout(REOPEN_EVERY) {
            Ok(first) => gather(first, queue),
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if shared.db.read().is_err() && last_reopening.elapsed() >= REOPEN_EVERY {
            reopen(shared, &mut unsure_of_cache);
            last_reopening = Instant::now();
        }
        let results = shared.with(|db| commit(db, &jobs, &mut unsure_of_cache));
        if let Err(error) = &results
            && shared.db.read().is_ok()
        {
            tracing::error!(%error, "a write failed; reopening the store");
            shared.close(error.clone());
        }
        let written = jobs.len();
        let closing = jobs.last().is_some_and(|job| matches!(job.write, Write::Close));
        if closing {
            let _best_effort = shared.with(|db| Ok(db.witness.sync()));
            shared.close(stopped());
        }
        for (place, job) in jobs.into_iter().enumerate() {
            let _caller_left =
                job.reply.send(results.as_ref().map_err(Clone::clone).and_then(|all| all[place].clone()));
        }
        if closing {
            return;
        }
        let _only_faster = (written > 0).then(|| shared.with(|db| Ok(db.make_room())));
        if (BUSY.0..BATCH_ENTRIES).contains(&written) {
            std::thread::sleep(BUSY.1);
        }
    }
}

/// Takes waiting appends, and at most one other write, so that each condition is judged on durable state.
fn gather(first: Job, queue: &Receiver<Job>) -> Vec<Job> {
    let (mut jobs, mut entries) = (vec![first], 0);
    while let Some(Job { write: Write::Append { runs, .. }, .. }) = jobs.last() {
        entries += runs.len();
        let Some(next) = (entries < BATCH_ENTRIES).then(|| queue.try_recv().ok()).flatten() else { break };
        jobs.push(next);
    }
    jobs
}

/// What a write changes in memory and in the witness, once it is durable.
enum Effect {
    Head(u64, u64),
    Published(Listing),
    Credential(Credential),
}

#[derive(Default)]
struct Batch {
    keys: sled::Batch,
    effects: Vec<Effect>,
    logs: HashSet<u64>,
    entries: usize,
}

fn commit(db: &Db, jobs: &[Job], unsure_of_cache: &mut bool) -> Result<Vec<Result<bool>>> {
    let mut batch = Batch::default();
    let results: Vec<Result<bool>> = jobs.iter().map(|job| stage(db, &mut batch, &job.write)).collect();
    if !results.contains(&Ok(true)) {
        return Ok(results);
    }
    let started = Instant::now();
    db.sled.apply_batch(batch.keys)?;
    db.sled.flush()?;
    db.sync().inspect_err(|_| *unsure_of_cache = true).map_err(|error| failed(&error))?;
    METRICS.write(batch.entries, started.elapsed());

    let mut marks = Vec::new();
    let mut memory = db.memory();
    for effect in batch.effects {
        let number = match effect {
            Effect::Head(number, head) => {
                memory.heads.insert(number, head);
                number
            }
            Effect::Published(listing) => {
                let number = listing.number;
                memory.published.insert(number);
                memory.listings.insert(listing.campaign.id.clone(), listing);
                number
            }
            Effect::Credential(credential) => {
                memory.journal_length += 1;
                memory.credentials.insert(credential.id().to_owned(), credential);
                marks.push((Slot::Credentials, memory.journal_length));
                continue;
            }
        };
        marks.extend(
            memory
                .heads
                .get(&number)
                .filter(|_| memory.published.contains(&number))
                .map(|head| (Slot::Head(number), *head)),
        );
    }
    drop(memory);
    let latest = marks
        .iter()
        .rev()
        .find_map(|(slot, _)| if let Slot::Head(number) = slot { Some((Slot::Latest, *number)) } else { None });
    marks
        .into_iter()
        .chain(latest)
        .try_for_each(|(slot, value)| db.witness.note(slot, value))
        .map_err(|error| failed(&error))?;
    Ok(results)
}

/// Adds a write to the batch if its condition holds.
fn stage(db: &Db, batch: &mut Batch, write: &Write) -> Result<bool> {
    match write {
        Write::Append { number, after, runs } => {
            if db.head(*number)? != *after || !batch.logs.insert(*number) {
                return Ok(false);
            }
            for run in runs {
                for (piece, start) in (0..).zip((0..=run.bytes.len()).step_by(keys::CHUNK_BYTES)) {
                    let end = run.bytes.len().min(start + keys::CHUNK_BYTES);
                    batch.keys.insert(keys::chunk(*number, run.last, piece), &run.bytes[start..end]);
                }
            }
            batch.entries += runs.len();
            batch.effects.push(Effect::Head(*number, runs.last().map_or(*after, |run| run.last)));
        }
        Write::Publish(listing) => {
            db.head(listing.number)?;
            if db.memory().listings.contains_key(&listing.campaign.id) {
                return Ok(false);
            }
            batch.keys.insert(keys::listing(listing.number), listing.campaign.encode_to_vec());
            batch.effects.push(Effect::Published(listing.clone()));
        }
        Write::DiscardSome(number) => {
            let some: Vec<_> =
                db.sled.range(keys::log_from(*number, 0)).keys().take(BATCH_ENTRIES).collect::<Result<_, _>>()?;
            if some.is_empty() || db.memory().published.contains(number) {
                return Ok(false);
            }
            some.into_iter().for_each(|key| batch.keys.remove(key));
        }
        Write::AddCredential(credential) => {
            if db.memory().credentials.contains_key(credential.id()) {
                return Ok(false);
            }
            journal(db, batch, credential.clone());
        }
        Write::Revoke(id) => {
            let Some(mut credential) = db.memory().credentials.get(id).filter(|row| !row.is_revoked()).cloned() else {
                return Ok(false);
            };
            credential.token.get_or_insert_default().revoked = true;
            journal(db, batch, credential);
        }
        Write::Setting(name, value) => {
            if db.setting(name)?.is_some() {
                return Ok(false);
            }
            batch.keys.insert(keys::setting(name), value.as_bytes());
        }
        Write::Close => return Ok(false),
    }
    Ok(true)
}

fn journal(db: &Db, batch: &mut Batch, credential: Credential) {
    batch.keys.insert(keys::credential(db.memory().journal_length), credential.encode_to_vec());
    batch.effects.push(Effect::Credential(credential));
}

/// sled stays failed until it is opened again. Whatever it then has is synced before anyone reads it.
fn reopen(shared: &Shared, unsure_of_cache: &mut bool) {
    let rewritten = if *unsure_of_cache { rewrite(&shared.folder.join(STORE_FOLDER).join("db")) } else { Ok(()) };
    match rewritten.map_err(|error| failed(&error)).and_then(|()| Db::open(&shared.folder)) {
        Ok(db) => {
            *unsure_of_cache = false;
            *shared.db.write() = Ok(db);
            tracing::info!("the store is open again");
        }
        Err(error) => tracing::debug!(%error, "the store did not reopen"),
    }
}

/// Writes a file over itself, so that the next sync covers every page of it.
fn rewrite(path: &std::path::Path) -> io::Result<()> {
    let (mut file, mut buffer) = (files::open_private(path)?, vec![0; 1 << 20]);
    loop {
        let read = file.read(&mut buffer)?;
        if read == 0 {
            return file.sync_data();
        }
        file.seek(SeekFrom::Current(-(read as i64)))?;
        file.write_all(&buffer[..read])?;
    }
}
