//! How a log's entries lie in sled: small ones packed together, and a large one cut into pieces.

use bytes::{Bytes, BytesMut};
use prost::Message;

use super::{failure::damaged, keys};
use crate::{
    error::Result,
    store::{READ_BYTES, RawEntry},
};

/// sled moves a page past about 128 KiB to a file that it never syncs. Values this small keep its pages below that.
const VALUE_BYTES: usize = 4_000;
/// The most that a pack adds to an entry.
const PACKING_BYTES: usize = 20;
/// sled trims a shard of its cache only at every 64th look into it, and a scan looks at a page once. That would leave
/// up to 16,384 pages in memory, whatever their size, so a read looks again for each so many bytes.
const BYTES_PER_LOOK: usize = 1_000;

#[derive(Message)]
struct Pack {
    #[prost(message, repeated, tag = "1")]
    entries: Vec<RawEntry>,
}

/// Adds consecutive entries of one log to a batch.
pub fn put(batch: &mut sled::Batch, number: u64, mut entries: &[RawEntry]) {
    while let [first, ..] = entries {
        let mut size = 0;
        let fits = |entry: &&RawEntry| {
            size += entry.bytes.len() + PACKING_BYTES;
            size <= VALUE_BYTES
        };
        let (taken, rest) = entries.split_at(entries.iter().take_while(fits).count().max(1));
        if let [_, .., last] = taken {
            batch.insert(keys::piece(number, last.last, keys::PACK), Pack { entries: taken.to_vec() }.encode_to_vec());
        } else {
            // The last piece is the one that is short, even if that leaves it empty.
            for (piece, start) in (0..).zip((0..=first.bytes.len()).step_by(VALUE_BYTES)) {
                let end = first.bytes.len().min(start + VALUE_BYTES);
                batch.insert(keys::piece(number, first.last, piece), &first.bytes[start..end]);
            }
        }
        entries = rest;
    }
}

/// A scan calls it for each row.
pub fn let_cache_shrink(tree: &sled::Tree, key: &[u8], value: &[u8]) -> Result {
    (0..value.len() / BYTES_PER_LOOK).try_for_each(|_| Ok(tree.contains_key(key).map(drop)?))
}

/// The first of a log's entries that overlap `from..=to`.
pub fn get(tree: &sled::Tree, number: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
    let mut entries = Vec::new();
    let mut pieces = BytesMut::new();
    let mut size = 0;
    for row in tree.range(keys::log_from(number, from)) {
        let (key, value) = row?;
        let last = keys::number(&key, 1);
        size += value.len();
        let_cache_shrink(tree, &key, &value)?;
        if keys::is_pack(&key) {
            entries.extend_from_slice(overlapping(
                &Pack::decode(Bytes::from_owner(value)).map_err(damaged)?.entries,
                from,
                to,
            ));
        } else {
            pieces.extend_from_slice(&value);
            if value.len() == VALUE_BYTES {
                continue;
            }
            entries.push(RawEntry { last, bytes: pieces.split().freeze() });
        }
        if last >= to || size >= READ_BYTES {
            break;
        }
    }
    Ok(entries)
}

pub fn overlapping(entries: &[RawEntry], from: u64, to: u64) -> &[RawEntry] {
    let entries = &entries[entries.partition_point(|entry| entry.last < from)..];
    &entries[..entries.len().min(entries.partition_point(|entry| entry.last < to) + 1)]
}
