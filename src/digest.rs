//! A short hash, for telling things apart. Tamper evidence has its own, in [`crate::proof`].

use sha2::{Digest, Sha256};

/// The first 128 bits of the SHA-256 of the parts.
pub fn digest(parts: &[&[u8]]) -> u128 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part)).finalize();
    hash[..16].iter().fold(0, |number, byte| number << 8 | u128::from(*byte))
}
