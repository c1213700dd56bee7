//! A small file outside the store that says how much has been acknowledged.
//!
//! A damaged sled or journal can open with less than it had, and say nothing. This file is written after each sync, so
//! it is never ahead of a sound store, and a store that is behind it is refused.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use crate::files;

/// One eight-byte number in the file.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The count of durable writes.
    Writes,
    /// The count of changes to credentials.
    Credentials,
    /// The head of a published log in sled, without what the journal adds. Logs count from 1.
    Head(u64),
}

impl Slot {
    fn place(self) -> usize {
        match self {
            Self::Writes => 0,
            Self::Credentials => 1,
            Self::Head(number) => (number as usize).saturating_add(1),
        }
    }
}

pub struct Witness {
    file: File,
    /// What the file said when it was opened.
    slots: Vec<u64>,
}

impl Witness {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut bytes) = (files::open_private(path)?, Vec::new());
        file.read_to_end(&mut bytes)?;
        Ok(Self { file, slots: bytes.as_chunks().0.iter().map(|slot| u64::from_le_bytes(*slot)).collect() })
    }

    pub fn saw(&self, slot: Slot) -> u64 {
        self.slots.get(slot.place()).copied().unwrap_or(0)
    }

    /// The numbers of the logs that it has seen.
    pub fn logs(&self) -> impl Iterator<Item = u64> {
        (1..self.slots.len() as u64).filter(|number| self.saw(Slot::Head(*number)) > 0)
    }

    pub fn note(&self, slot: Slot, value: u64) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(slot.place() as u64 * 8))?;
        file.write_all(&value.to_le_bytes())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }
}
