//! The way of an append into sled: durable in the journal, readable from memory, and moved by a *drain*.
//!
//! While a thread moves one half of the journal into sled, the other half takes appends. Only the writer may call
//! anything here but [`WriteBuffer::read`].

use std::{
    collections::HashMap,
    path::Path,
    sync::Arc,
    thread::{self, JoinHandle},
};

use parking_lot::{Mutex, RwLock};

use super::{
    failure::{damaged, failed, guarded},
    journal::{Append, Frame, Journal},
    keys,
    tree::{BATCH_KEYS, Tree},
    values,
};
use crate::{error::Result, store::RawEntry};

/// The count of writes starts above any log's number, which is what the watermarks of format 1 have in its place.
const FIRST_COUNT: u64 = 1 << 32;

/// For each log, what one half of the journal has of it.
type Tails = HashMap<u64, Append>;

pub struct WriteBuffer {
    tree: Arc<Tree>,

    halves: RwLock<Halves>,
    writing: Mutex<Writing>,
}

#[derive(Default)]
struct Halves {
    taking: Tails,
    /// On its way into sled.
    moving: Arc<Tails>,
}

struct Writing {
    journal: Journal,
    /// How many durable writes there have been.
    count: u64,
    moving: Option<JoinHandle<Result>>,
    /// The heads that sled has reached since [`WriteBuffer::take_progress`].
    moved: Vec<(u64, u64)>,
}

/// Stores the tails, and where in the journal the next start must read on from.
fn store(tree: &Tree, mut batch: sled::Batch, tails: &Tails, count: u64, salt: u64) -> Result {
    batch.insert(keys::JOURNAL_POSITION, [count, salt].map(u64::to_be_bytes).as_flattened());
    tails.values().for_each(|tail| values::put(&mut batch, tail.number, &tail.entries));
    tree.apply(batch)
}

fn heads(tails: &Tails) -> impl Iterator<Item = (u64, u64)> {
    tails.values().map(|tail| (tail.number, tail.head()))
}

impl WriteBuffer {
    /// Gives the frames since the last drain. They must be kept, and a drain made, before any write.
    pub fn open(tree: Arc<Tree>, path: &Path) -> Result<(Self, Vec<Frame>)> {
        let (count, salt) = match tree.sled.get(keys::JOURNAL_POSITION)?.as_deref().map(<[u8]>::as_chunks) {
            None => (FIRST_COUNT, 0),
            Some(([count, salt], [])) => (u64::from_be_bytes(*count), u64::from_be_bytes(*salt)),
            Some(_) => return Err(damaged("its position in the journal is malformed")),
        };
        let (journal, frames) = Journal::open(path, salt).map_err(failed)?;
        let writing =
            Writing { journal, count: count.saturating_add(frames.len() as u64), moving: None, moved: Vec::new() };
        Ok((Self { tree, halves: RwLock::default(), writing: writing.into() }, frames))
    }

    /// `None` if the entry at `from` is not here.
    pub fn read(&self, number: u64, from: u64, to: u64) -> Option<Vec<RawEntry>> {
        let halves = self.halves.read();
        let tail = [&halves.taking, &halves.moving]
            .into_iter()
            .filter_map(|half| half.get(&number))
            .find(|tail| tail.after < from)?;
        (from <= tail.head()).then(|| values::overlapping(&tail.entries, from, to).to_vec())
    }

    pub fn has(&self, number: u64) -> bool {
        let halves = self.halves.read();
        halves.taking.contains_key(&number) || halves.moving.contains_key(&number)
    }

    /// Makes a frame durable. False, with nothing written, if even an empty half can't hold it.
    pub fn write(&self, frame: &Frame) -> Result<bool> {
        let writing = &mut *self.writing.lock();
        if !writing.journal.has_room(frame) || self.halves.read().taking.len() >= BATCH_KEYS {
            self.change_halves(writing)?;
            if !writing.journal.has_room(frame) {
                return Ok(false);
            }
        }
        writing.journal.write(frame).map_err(failed)?;
        writing.count += 1;
        Ok(true)
    }

    /// Makes a durable append readable.
    pub fn keep(&self, mut append: Append) {
        let tails = &mut self.halves.write().taking;
        match tails.get_mut(&append.number) {
            Some(tail) => tail.entries.append(&mut append.entries),
            None => drop(tails.insert(append.number, append)),
        }
    }

    fn change_halves(&self, writing: &mut Writing) -> Result {
        self.finish_moving(writing)?;
        let full = {
            let Halves { taking, moving } = &mut *self.halves.write();
            *moving = Arc::new(std::mem::take(taking));
            moving.clone()
        };
        let tree = self.tree.clone();
        let count = writing.count;
        let salt = writing.journal.change_halves().map_err(failed)?;
        let work = move || guarded(|| store(&tree, sled::Batch::default(), &full, count, salt));
        writing.moving = Some(thread::Builder::new().name("log-mover".into()).spawn(work).map_err(failed)?);
        Ok(())
    }

    fn finish_moving(&self, writing: &mut Writing) -> Result {
        let Some(moving) = writing.moving.take() else { return Ok(()) };
        moving.join().map_err(|_| damaged("a drain broke off"))??;
        let moved = std::mem::take(&mut self.halves.write().moving);
        writing.moved.extend(heads(&moved));
        Ok(())
    }

    /// Fails if a drain in the background has.
    pub fn check(&self) -> Result {
        let writing = &mut *self.writing.lock();
        if writing.moving.as_ref().is_some_and(JoinHandle::is_finished) { self.finish_moving(writing) } else { Ok(()) }
    }

    /// Stores a batch together with all that the journal has, and waits for it.
    pub fn drain(&self, batch: sled::Batch) -> Result {
        let writing = &mut *self.writing.lock();
        let salt = rand::random();
        self.finish_moving(writing)?;
        writing.count += 1;
        store(&self.tree, batch, &self.halves.read().taking, writing.count, salt)?;
        let moved = std::mem::take(&mut self.halves.write().taking);
        writing.moved.extend(heads(&moved));
        writing.journal.restart(salt).map_err(failed)
    }

    /// The count of durable writes, and the heads that sled has reached since the last call.
    pub fn take_progress(&self) -> (u64, Vec<(u64, u64)>) {
        let mut writing = self.writing.lock();
        (writing.count, std::mem::take(&mut writing.moved))
    }
}

/// sled can't be opened again while the thread holds it.
impl Drop for WriteBuffer {
    fn drop(&mut self) {
        let _the_journal_has_it = self.finish_moving(&mut self.writing.lock());
    }
}
