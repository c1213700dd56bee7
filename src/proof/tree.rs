//! The Merkle tree: its growing edge, and proofs from stored block roots.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteArray;
use tlog_tiles::{EMPTY_HASH, Hash, HashReader, node_hash, split_stored_hash_index};

use crate::{error::Result, refusal};

const BLOCK_LEVEL: u8 = 8;
/// The root of each run of this many leaves is kept, so a proof reads at most two such runs.
pub const BLOCK: u64 = 1 << BLOCK_LEVEL;

/// The roots of the complete subtrees, largest first: all that it takes to add a leaf and to give the root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    peaks: Vec<ByteArray<32>>,
}

impl Frontier {
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Adds a leaf's hash, and gives the root of the block that it completes, if it completes one.
    pub fn push(&mut self, leaf: Hash) -> Option<Hash> {
        self.size += 1;
        let mut hash = leaf;
        let mut block = None;
        for level in 1..=self.size.trailing_zeros() {
            hash = node_hash(Hash(*self.peaks.pop()?), hash);
            block = block.or((level == u32::from(BLOCK_LEVEL)).then_some(hash));
        }
        self.peaks.push(hash.0.into());
        block
    }

    pub fn root(&self) -> Hash {
        self.peaks
            .iter()
            .rev()
            .map(|peak| Hash(**peak))
            .reduce(|right, left| node_hash(left, right))
            .unwrap_or(EMPTY_HASH)
    }
}

/// Makes proofs from the roots of whole blocks, and the leaf hashes in a range counted from 0.
pub struct Prover<B, L> {
    pub block_root: B,
    pub leaves: L,
}

impl<B: Fn(u64) -> Option<Hash>, L: Fn(std::ops::Range<u64>) -> Result<Vec<Hash>>> Prover<B, L> {
    pub fn inclusion(&self, size: u64, index: u64) -> Result<Vec<Hash>> {
        tlog_tiles::prove_record(size, index, self).map_err(no_proof)
    }

    pub fn consistency(&self, size: u64, old_size: u64) -> Result<Vec<Hash>> {
        tlog_tiles::prove_tree(size, old_size, self).map_err(no_proof)
    }

    fn subtree(&self, level: u8, place: u64) -> Option<Hash> {
        let parts = match level.checked_sub(BLOCK_LEVEL) {
            Some(above) => (place << above..(place + 1) << above).map(&self.block_root).collect::<Option<_>>()?,
            None => (self.leaves)(place << level..(place + 1) << level).ok()?,
        };
        let mut subtree = Frontier::default();
        for part in parts {
            subtree.push(part);
        }
        Some(subtree.root())
    }
}

fn no_proof(error: tlog_tiles::Error) -> crate::error::Error {
    refusal!(StoreDamaged, "the stored events give no proof ({error}); verify the campaign")
}

impl<B: Fn(u64) -> Option<Hash>, L: Fn(std::ops::Range<u64>) -> Result<Vec<Hash>>> HashReader for Prover<B, L> {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let read = |index: &u64| {
            let (level, place) = split_stored_hash_index(*index);
            self.subtree(level, place).ok_or(tlog_tiles::Error::IndexesNotInTree)
        };
        indexes.iter().map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    use tlog_tiles::{check_record, check_tree, record_hash};

    use super::*;

    /// The eight leaves and their roots that Certificate Transparency's implementations of RFC 6962 are tested with.
    #[test]
    fn roots_match_the_known_values_of_rfc_6962() {
        let mut tree = Frontier::default();
        assert_eq!(hex::encode(tree.root().0), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
        for (leaf, root) in [
            ("", "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"),
            ("00", "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125"),
            ("10", "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77"),
            ("2021", "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7"),
            ("3031", "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4"),
            ("40414243", "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef"),
            ("5051525354555657", "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c"),
            ("606162636465666768696a6b6c6d6e6f", "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"),
        ] {
            tree.push(record_hash(&hex::decode(leaf).unwrap()));
            assert_eq!(hex::encode(tree.root().0), root);
        }
    }

    #[test]
    fn proofs_hold_across_blocks_and_fail_for_another_leaf() {
        let leaves: Vec<Hash> = (0..1_100u32).map(|n| record_hash(&n.to_be_bytes())).collect();
        let mut tree = Frontier::default();
        let mut blocks = Vec::new();
        let mut roots = vec![EMPTY_HASH];
        for leaf in &leaves {
            blocks.extend(tree.push(*leaf));
            roots.push(tree.root());
        }
        let prover = Prover {
            block_root: |block: u64| blocks.get(block as usize).copied(),
            leaves: |range: std::ops::Range<u64>| Ok(leaves[range.start as usize..range.end as usize].to_vec()),
        };
        let sizes = [1, 2, 255, 256, 257, 512, 777, 1_024, 1_100];
        for (old, size) in
            sizes.iter().flat_map(|size| sizes.iter().filter(move |old| *old <= size).map(move |old| (*old, *size)))
        {
            let root = roots[size as usize];
            let at = old as usize;
            let path = prover.inclusion(size, old - 1).unwrap();
            assert!(check_record(&path, size, root, old - 1, leaves[at - 1]).is_ok());
            assert!(check_record(&path, size, root, old - 1, record_hash(b"forged")).is_err());
            let proof = prover.consistency(size, old).unwrap();
            assert!(check_tree(&proof, size, root, old, roots[at]).is_ok());
            assert!(check_tree(&proof, size, root, old, roots[at - 1]).is_err());
        }
    }
}
