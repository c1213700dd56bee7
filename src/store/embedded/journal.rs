//! The write-ahead file. An append is durable after one write and one sync here, and reaches sled later, in bulk.
//!
//! Its two halves are filled in turn. A frame's checksum covers a secret salt, which is one more for each filling, so
//! what is left of earlier frames, or text in them that poses as a frame, is never read as one.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use bytes::{Buf, Bytes};
use prost::Message;

use crate::{files, store::RawEntry};

pub const FILE: &str = "journal";
/// It bounds the memory for appends that sled doesn't have yet, the size of a drain, and the work of a start.
pub const HALF_BYTES: usize = 1 << 20;
/// A frame's length and its checksum.
const HEADER_BYTES: usize = 8;
const PAGE_BYTES: usize = 4 << 10;

#[derive(Clone, Message)]
pub struct Append {
    #[prost(uint64, tag = "1")]
    pub number: u64,
    /// The head that the entries follow.
    #[prost(uint64, tag = "2")]
    pub after: u64,
    #[prost(message, repeated, tag = "3")]
    pub entries: Vec<RawEntry>,
}

impl Append {
    pub fn head(&self) -> u64 {
        self.entries.last().map_or(self.after, |entry| entry.last)
    }
}

/// One durable write.
#[derive(Message)]
pub struct Frame {
    #[prost(message, repeated, tag = "1")]
    pub appends: Vec<Append>,
}

pub struct Journal {
    file: File,
    salt: u64,
    used: usize,
    buffer: Vec<u8>,
}

fn checksum(salt: u64, payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&salt.to_be_bytes());
    hasher.update(payload);
    hasher.finalize()
}

fn next_frame(rest: &mut Bytes, salt: u64) -> Option<Frame> {
    let length = rest.try_get_u32().ok()? as usize;
    let sum = rest.try_get_u32().ok()?;
    let payload = (length <= rest.len()).then(|| rest.split_to(length))?;
    (checksum(salt, &payload) == sum).then(|| Frame::decode(payload).ok())?
}

/// Whatever reads as a frame, from the start of each half. It is for a restore, when the salt may be lost with sled.
pub fn unchecked_appends(journal: &Bytes) -> Vec<Append> {
    let half = |start: usize| {
        let mut rest = journal.slice(start.min(journal.len())..);
        std::iter::from_fn(move || {
            let length = rest.try_get_u64().ok()? as usize >> 32;
            let payload = (1..=rest.len()).contains(&length).then(|| rest.split_to(length))?;
            Some(Frame::decode(payload).map(|frame| frame.appends).unwrap_or_default())
        })
    };
    half(0).chain(half(HALF_BYTES)).flatten().collect()
}

/// Where the half that a salt belongs to begins.
fn start(salt: u64) -> usize {
    (salt % 2) as usize * HALF_BYTES
}

impl Journal {
    /// Gives the frames that were written with this salt and the next. It takes no more until [`Self::restart`].
    pub fn open(path: &Path, salt: u64) -> io::Result<(Self, Vec<Frame>)> {
        let mut file = files::open_private(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // A sync is quickest when the file has not grown.
        for _ in (bytes.len()..2 * HALF_BYTES).step_by(PAGE_BYTES) {
            file.write_all(&[0; PAGE_BYTES])?;
        }
        let bytes = Bytes::from(bytes);
        let half = |salt: u64| {
            let mut rest = bytes.slice(start(salt).min(bytes.len())..);
            std::iter::from_fn(move || next_frame(&mut rest, salt))
        };
        let frames = half(salt).chain(half(salt.wrapping_add(1))).collect();
        Ok((Self { file, salt, used: HALF_BYTES, buffer: Vec::new() }, frames))
    }

    pub fn has_room(&self, frame: &Frame) -> bool {
        self.used + HEADER_BYTES + frame.encoded_len() <= HALF_BYTES
    }

    /// Makes a frame durable. There must be room for it.
    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        self.buffer.resize(HEADER_BYTES, 0);
        frame.encode_raw(&mut self.buffer);
        let (header, payload) = self.buffer.split_at_mut(HEADER_BYTES);
        header
            .copy_from_slice([payload.len() as u32, checksum(self.salt, payload)].map(u32::to_be_bytes).as_flattened());
        self.file.write_all(&self.buffer)?;
        self.used += self.buffer.len();
        self.file.sync_data()
    }

    /// Goes on in the other half, whose frames sled must have. It gives the new salt.
    pub fn change_halves(&mut self) -> io::Result<u64> {
        self.restart(self.salt.wrapping_add(1)).map(|()| self.salt)
    }

    /// Starts anew, once sled has all the frames and this salt on disk.
    pub fn restart(&mut self, salt: u64) -> io::Result<()> {
        self.salt = salt;
        self.used = 0;
        self.file.seek(SeekFrom::Start(start(salt) as u64)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(number: u64, bytes: &[u8]) -> Frame {
        Frame {
            appends: vec![Append {
                number,
                after: 0,
                entries: vec![RawEntry { last: 1, bytes: bytes.to_vec().into() }],
            }],
        }
    }

    fn numbers(path: &Path, salt: u64) -> Vec<u64> {
        Journal::open(path, salt).unwrap().1.iter().map(|frame| frame.appends[0].number).collect()
    }

    #[test]
    fn only_whole_frames_of_the_current_salts_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut journal = Journal::open(file.path(), 0).unwrap().0;
        journal.restart(10).unwrap();
        assert!(!journal.has_room(&frame(0, &vec![0; HALF_BYTES])));
        let mut fill = |numbers: &[u64]| {
            numbers.iter().for_each(|number| journal.write(&frame(*number, b"same size")).unwrap());
            journal.change_halves().unwrap();
        };
        fill(&[1, 2, 3]);
        fill(&[4, 5]);
        assert_eq!([10, 11, 12].map(|salt| numbers(file.path(), salt)), [&[1, 2, 3, 4, 5][..], &[4, 5], &[]]);
        fill(&[6]);
        assert_eq!(numbers(file.path(), 11), [4, 5, 6]);
        file.as_file()
            .set_len((HALF_BYTES + 2 * (HEADER_BYTES + frame(4, b"same size").encoded_len()) - 1) as u64)
            .unwrap();
        assert_eq!(numbers(file.path(), 11), [4, 6]);
    }
}
