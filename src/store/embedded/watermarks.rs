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

pub const WATERMARKS_FILE: &str = "heads";

/// One eight-byte number in the file.
#[derive(Clone, Copy)]
pub enum Mark {
    /// The count of durable writes.
    Writes,
    /// The count of changes to credentials.
    Credentials,
    /// The head of a published log in sled, without what the journal adds. Logs count from 1.
    Head(u64),
}

impl Mark {
    fn place(self) -> usize {
        match self {
            Self::Writes => 0,
            Self::Credentials => 1,
            Self::Head(number) => (number as usize).saturating_add(1),
        }
    }
}

pub struct Watermarks {
    file: File,
    /// What the file said when it was opened.
    marks: Vec<u64>,
}

impl Watermarks {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = files::open_private(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self { file, marks: bytes.as_chunks().0.iter().map(|mark| u64::from_le_bytes(*mark)).collect() })
    }

    pub fn saw(&self, mark: Mark) -> u64 {
        self.marks.get(mark.place()).copied().unwrap_or(0)
    }

    /// The numbers of the logs that it has seen.
    pub fn logs(&self) -> impl Iterator<Item = u64> {
        (1..self.marks.len() as u64).filter(|number| self.saw(Mark::Head(*number)) > 0)
    }

    pub fn note(&self, mark: Mark, value: u64) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(mark.place() as u64 * 8))?;
        file.write_all(&value.to_le_bytes())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }
}
