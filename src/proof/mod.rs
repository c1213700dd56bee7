//! Tamper evidence: salted hashes, an RFC 6962 Merkle tree over each campaign's events, and signed checkpoints.

mod checkpoint;
mod tree;

use bytes::Bytes;
pub use checkpoint::{Checkpoint, Notary};
use sha2::{Digest, Sha256};
pub use tlog_tiles::{Hash, check_record, check_tree, record_hash};
pub use tree::{BLOCK, Frontier, Prover};

use crate::pb::Salted;

pub const SALT_BYTES: usize = 16;

impl Salted {
    pub fn new(data: Bytes) -> Self {
        Self { data, salt: Bytes::copy_from_slice(&rand::random::<[u8; SALT_BYTES]>()), hash: Bytes::new() }
    }

    pub fn is_withheld(&self) -> bool {
        self.salt.is_empty()
    }

    /// `None` if it is in neither of its two forms.
    pub fn digest(&self) -> Option<[u8; 32]> {
        match (self.salt.len(), self.hash.len()) {
            (SALT_BYTES, 0) => Some(Sha256::new().chain_update(&self.salt).chain_update(&self.data).finalize().into()),
            (0, _) if self.data.is_empty() => self.hash[..].try_into().ok(),
            _ => None,
        }
    }

    /// The form that proves the bytes without showing them.
    pub fn withheld(&self) -> Self {
        Self { hash: self.digest().map(|hash| Bytes::copy_from_slice(&hash)).unwrap_or_default(), ..Self::default() }
    }
}

/// The bytes of an event's leaf. `record` is given for the first event of a command.
pub fn leaf(header: &[u8], envelope: &[u8], body: &Salted, record: Option<&Salted>) -> Option<Vec<u8>> {
    let record = record.map_or(Some([0; 32]), Salted::digest)?;
    Some([&body.digest()?[..], &record, &[u8::try_from(envelope.len()).ok()?], envelope, header].concat())
}
