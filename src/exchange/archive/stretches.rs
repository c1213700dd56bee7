//! Reading any part of an archive that has been surveyed, even while the survey goes on.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};
use prost::Message;

use super::frames::{ENTRY, split_frame, unreadable};
use crate::{error::Result, ledger::History, refusal, store::RawEntry};

/// The index has one row for about this much of the file.
const STRETCH_BYTES: u64 = 16 << 10;

/// A file that several threads read, each from a place of its own.
pub struct SharedFile(Mutex<File>);

impl SharedFile {
    pub fn new(file: File) -> Arc<Self> {
        Arc::new(Self(file.into()))
    }

    pub fn reader_at(self: &Arc<Self>, offset: u64) -> impl Read + use<> {
        ReaderAt { file: self.clone(), offset }
    }
}

struct ReaderAt {
    file: Arc<SharedFile>,
    offset: u64,
}

impl Read for ReaderAt {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let mut file = self.file.0.lock();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read(buffer).inspect(|read| self.offset += *read as u64)
    }
}

#[derive(Clone, Copy)]
struct Place {
    first_event: u64,
    start: u64,
    end: u64,
}

/// Where the sound entries of a file lie.
#[derive(Clone)]
pub struct Stretches {
    file: Arc<SharedFile>,
    places: Arc<RwLock<Vec<Place>>>,
}

/// Enough of an entry to count its events.
#[derive(Message)]
struct Counted {
    #[prost(message, repeated, tag = "4")]
    events: Vec<()>,
}

impl Stretches {
    pub fn of(file: Arc<SharedFile>) -> Self {
        Self { file, places: Arc::default() }
    }

    pub fn add_entry(&self, first_event: u64, start: u64, end: u64) {
        let mut places = self.places.write();
        match places.last_mut().filter(|last| start - last.start < STRETCH_BYTES) {
            Some(last) => last.end = end,
            None => places.push(Place { first_event, start, end }),
        }
    }

    pub fn history(&self) -> History {
        let this = self.clone();
        History::from_fn(move |from, to| this.read(from, to))
    }

    fn place_of(&self, event: u64) -> Option<Place> {
        let places = self.places.read();
        places[..places.partition_point(|place| place.first_event <= event)].last().copied()
    }

    fn read(&self, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        let Some(Place { first_event, start, end }) = self.place_of(from) else { return Ok(Vec::new()) };
        let mut frames = vec![0; (end - start) as usize];
        self.file.reader_at(start).read_exact(&mut frames).map_err(unreadable)?;
        let mut frames = Bytes::from(frames);
        let mut entries = Vec::new();
        let mut last = first_event - 1;
        while !frames.is_empty() && last < to {
            let (ENTRY, bytes) = split_frame(&mut frames)? else { continue };
            let counted = Counted::decode(&bytes[..]).map_err(|error| refusal!(InvalidFile, "an entry: {error}"))?;
            last += counted.events.len() as u64;
            entries.extend((last >= from).then_some(RawEntry { last, bytes }));
        }
        Ok(entries)
    }
}
