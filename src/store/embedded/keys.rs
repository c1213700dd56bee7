//! The keys of sled's one tree. Numbers are big-endian, so keys sort as they do.

pub const FORMAT: &[u8] = b"format";
/// The count of durable writes up to the last drain, and the salt of the journal's frames since.
pub const JOURNAL_POSITION: &[u8] = b"j";
pub const LISTINGS: &[u8] = b"c";
pub const LOGS: &[u8] = b"l";
pub const CREDENTIALS: &[u8] = b"t";
/// How many changes to credentials have no row: the rows that were removed, and the removals themselves.
pub const REMOVED_CREDENTIALS: &[u8] = b"r";
/// How many logs had been deleted when the store was last written anew.
pub const PURGED: &[u8] = b"p";
pub const UNFINISHED: &[u8] = b"u";

/// In place of a piece's number: the value holds several whole entries.
pub const PACK: u32 = u32::MAX;

pub fn listing(number: u64) -> Vec<u8> {
    [LISTINGS, &number.to_be_bytes()].concat()
}

/// One piece of the entry that ends at `last`, or a pack that ends there.
pub fn piece(number: u64, last: u64, piece: u32) -> Vec<u8> {
    [LOGS, &number.to_be_bytes(), &last.to_be_bytes(), &piece.to_be_bytes()].concat()
}

pub fn is_pack(key: &[u8]) -> bool {
    key.ends_with(&PACK.to_be_bytes())
}

/// The whole of a log, from an entry on.
pub fn log_from(number: u64, sequence: u64) -> std::ops::Range<Vec<u8>> {
    piece(number, sequence, 0)..piece(number + 1, 0, 0)
}

/// While this is stored, what the log has past `head` is only part of an append.
pub fn unfinished(number: u64, head: u64) -> Vec<u8> {
    [UNFINISHED, &number.to_be_bytes(), &head.to_be_bytes()].concat()
}

/// Credentials are a list of changes: a later place replaces an earlier one with the same id.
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
