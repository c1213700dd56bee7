//! An archive's frames: a tag, a length, a payload and a checksum.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use bytes::{Buf, BufMut, Bytes};

use crate::{
    error::{Error, Result},
    proof::Hash,
    refusal, require,
};

pub const MAGIC: &[u8] = b"campaign-ledger archive\n";
pub const HEADER: u8 = b'H';
pub const ENTRY: u8 = b'E';
pub const SEAL: u8 = b'S';
/// A frame's tag and length.
const FRONT_BYTES: usize = 5;
/// Those, and its checksum.
pub const FRAMING: usize = FRONT_BYTES + 4;
const SEAL_BYTES: u64 = FRAMING as u64 + 40;
/// Larger than any entry that the limits on commands allow.
const LARGEST_FRAME: usize = 64 << 20;
const CHUNK_BYTES: u64 = 64 << 10;

pub fn put_frame(out: &mut Vec<u8>, tag: u8, payload: &[u8]) {
    let start = out.len();
    out.put_u8(tag);
    out.put_u32(payload.len() as u32);
    out.put_slice(payload);
    out.put_u32(crc32fast::hash(&out[start..]));
}

pub fn unreadable(error: io::Error) -> Error {
    refusal!(StoreUnavailable, "the archive could not be read or kept: {error}")
}

pub fn check_magic(start: &[u8]) -> Result {
    require!(start.starts_with(MAGIC), InvalidFile, "this is not a campaign-ledger archive; `export` makes one");
    Ok(())
}

/// The size of the frame that these bytes begin. If they are too few to tell, the least that it can be.
fn frame_size(bytes: &[u8]) -> Result<usize> {
    let length = bytes.get(1..FRONT_BYTES).map_or(0, |mut length| length.get_u32() as usize);
    require!(length <= LARGEST_FRAME, InvalidFile, "a frame has an impossible length");
    Ok(length + FRAMING)
}

/// Takes the first frame off some bytes, and gives its tag and payload.
pub fn split_frame(bytes: &mut Bytes) -> Result<(u8, Bytes)> {
    let size = frame_size(bytes)?;
    require!(size <= bytes.len(), InvalidFile, "the file is cut short");
    let mut frame = bytes.split_to(size);
    let (summed, sum) = frame.split_at(size - 4);
    require!(sum == crc32fast::hash(summed).to_be_bytes(), InvalidFile, "a frame's checksum is wrong");
    let tag = frame[0];
    frame.truncate(size - 4);
    frame.advance(FRONT_BYTES);
    Ok((tag, frame))
}

/// A file's frames, from where its reader stands.
pub struct Frames<R> {
    file: R,
    unread: Bytes,
}

impl<R: Read> Frames<R> {
    pub fn of(file: R) -> Self {
        Self { file, unread: Bytes::new() }
    }

    /// `None` at the end of the file.
    pub fn read_next(&mut self) -> Result<Option<(u8, Bytes)>> {
        while let missing @ 1.. = frame_size(&self.unread)?.saturating_sub(self.unread.len()) {
            let mut more = Vec::with_capacity(self.unread.len() + CHUNK_BYTES as usize);
            more.put_slice(&self.unread);
            if self.file.by_ref().take(CHUNK_BYTES.max(missing as u64)).read_to_end(&mut more).map_err(unreadable)? == 0
            {
                break;
            }
            self.unread = more.into();
        }
        (!self.unread.is_empty()).then(|| split_frame(&mut self.unread)).transpose()
    }
}

/// The size and root that a file's last seal states, if it ends in a sound one.
pub fn last_seal(mut file: &File) -> Option<(u64, Hash)> {
    file.seek(SeekFrom::End(-(SEAL_BYTES as i64))).ok()?;
    let (tag, payload) = Frames::of(file).read_next().ok()??;
    let (size, root) = payload.split_first_chunk().filter(|_| tag == SEAL)?;
    Some((u64::from_be_bytes(*size), Hash(root.try_into().ok()?)))
}
