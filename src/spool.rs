//! A list of messages that moves to a temporary file as it grows, so that a commit of any size takes little memory.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use bytes::Bytes;
use prost::Message;

use crate::{error::Result, refusal};

/// About the most that it keeps in memory, and gives in one batch.
pub const BATCH_BYTES: usize = 1 << 20;

pub struct Spool<M> {
    /// What follows the batches in the file.
    held: Vec<M>,
    held_bytes: usize,
    file: Option<File>,
    /// The size of each batch in the file.
    spilled: Vec<usize>,
}

impl<M> Default for Spool<M> {
    fn default() -> Self {
        Self { held: Vec::new(), held_bytes: 0, file: None, spilled: Vec::new() }
    }
}

impl<M: Message + Default> FromIterator<M> for Spool<M> {
    fn from_iter<T: IntoIterator<Item = M>>(messages: T) -> Self {
        let mut spool = Self::default();
        messages.into_iter().for_each(|message| spool.push(message));
        spool
    }
}

impl<M: Message + Default> Spool<M> {
    /// If the disk has no room, the message stays in memory: a commit that is half made can't be refused.
    pub fn push(&mut self, message: M) {
        self.held_bytes += message.encoded_len();
        self.held.push(message);
        if self.held_bytes >= BATCH_BYTES {
            self.held_bytes = 0;
            if let Err(error) = self.spill() {
                tracing::warn!(%error, "a large commit could not be kept on disk, and stays in memory");
            }
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let mut bytes = Vec::new();
        for message in &self.held {
            message.encode_length_delimited(&mut bytes)?;
        }
        file.seek(SeekFrom::Start(self.spilled.iter().sum::<usize>() as u64))?;
        file.write_all(&bytes)?;
        self.spilled.push(bytes.len());
        self.held.clear();
        Ok(())
    }

    /// All of the messages, unless some are in the file.
    pub fn in_memory(&self) -> Option<&[M]> {
        self.spilled.is_empty().then_some(&self.held)
    }

    pub fn is_empty(&self) -> bool {
        self.batches() == 0
    }

    pub fn batches(&self) -> usize {
        self.spilled.len() + usize::from(!self.held.is_empty())
    }

    /// Gives the messages back in order. No batch is empty.
    pub fn into_batches(self) -> impl Iterator<Item = Result<Vec<M>>> + Send {
        let Self { held, file, spilled, .. } = self;
        let mut start = 0;
        let read = spilled.into_iter().filter_map(move |size| {
            let batch = read_batch(file.as_ref()?, start, size);
            start += size as u64;
            Some(batch.map_err(|error| {
                refusal!(
                    StoreUnavailable,
                    "the disk failed ({error}); once that is mended, retry with the same requestId"
                )
            }))
        });
        read.chain((!held.is_empty()).then_some(Ok(held)))
    }
}

fn read_batch<M: Message + Default>(mut file: &File, start: u64, size: usize) -> io::Result<Vec<M>> {
    let mut bytes = vec![0; size];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    let mut bytes = Bytes::from(bytes);
    let mut batch = Vec::new();
    while !bytes.is_empty() {
        batch.push(M::decode_length_delimited(&mut bytes)?);
    }
    Ok(batch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_back_in_order_from_the_file_and_from_memory() {
        let messages: Vec<String> = (0..70).map(|number| number.to_string().repeat(25_000)).collect();
        let spool: Spool<String> = messages.iter().cloned().collect();
        assert_eq!((spool.spilled.len(), spool.batches()), (3, 4));
        assert_eq!(spool.into_batches().collect::<Result<Vec<_>>>().unwrap().concat(), messages);
    }
}
