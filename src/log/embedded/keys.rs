//! The keys of sled's one tree. Numbers are big-endian, so keys sort as they do.

pub const FORMAT: &[u8] = b"format";
pub const LISTINGS: &[u8] = b"c";
pub const LOGS: &[u8] = b"l";
pub const CREDENTIALS: &[u8] = b"t";

/// sled moves a page past about 128 KiB to a file that it never syncs. Values this small keep its pages below that.
pub const CHUNK_BYTES: usize = 4_000;

pub fn listing(number: u64) -> Vec<u8> {
    [LISTINGS, &number.to_be_bytes()].concat()
}

/// One piece of an entry. A piece shorter than [`CHUNK_BYTES`] is the entry's last.
pub fn chunk(number: u64, last: u64, piece: u32) -> Vec<u8> {
    [LOGS, &number.to_be_bytes(), &last.to_be_bytes(), &piece.to_be_bytes()].concat()
}

/// The whole of a log, from an entry on.
pub fn log_from(number: u64, sequence: u64) -> std::ops::Range<Vec<u8>> {
    chunk(number, sequence, 0)..chunk(number + 1, 0, 0)
}

/// Credentials are a journal: a later place replaces an earlier one with the same id.
pub fn credential(place: u64) -> Vec<u8> {
    [CREDENTIALS, &place.to_be_bytes()].concat()
}

pub fn setting(name: &str) -> Vec<u8> {
    [b"s", name.as_bytes()].concat()
}

/// The first or second number in a key.
pub fn number(key: &[u8], nth: usize) -> u64 {
    key.get(1 + nth * 8..).and_then(|rest| rest.first_chunk()).map_or(0, |bytes| u64::from_be_bytes(*bytes))
}
