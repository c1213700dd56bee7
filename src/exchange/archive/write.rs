//! Writing an archive, a piece at a time.

use bytes::BufMut;
use prost::Message;

use super::frames::{ENTRY, HEADER, MAGIC, SEAL, put_frame};
use crate::{
    access::View,
    error::Result,
    ledger::Entry,
    pb::{self, ArchiveHeader},
    proof::Hash,
    store::FORMAT,
};

const PIECE_BYTES: usize = 256 << 10;

pub fn put_header(out: &mut Vec<u8>, campaign: pb::Campaign, for_table: bool, verifier_key: &str) {
    let header =
        ArchiveHeader { format: FORMAT, campaign: Some(campaign), for_table, verifier_key: verifier_key.into() };
    out.put_slice(MAGIC);
    put_frame(out, HEADER, &header.encode_to_vec());
}

pub fn put_entry(out: &mut Vec<u8>, entry: &Entry) {
    put_frame(out, ENTRY, &entry.stored.encode_to_vec());
}

/// A seal says that the file is whole up to here. An export has one; a backup gains one with each addition.
pub fn put_seal(out: &mut Vec<u8>, size: u64, root: Hash) {
    put_frame(out, SEAL, &[&size.to_be_bytes()[..], &root.0].concat());
}

/// The next piece of an export, from event `from` on, with the last event that it holds.
pub fn export_from(view: &View, campaign: &pb::Campaign, verifier_key: &str, from: u64) -> Result<(Vec<u8>, u64)> {
    let mut out = Vec::new();
    let mut last = from - 1;
    if from == 1 {
        put_header(
            &mut out,
            pb::Campaign { name: view.game().name().into(), sequence: view.head(), ..campaign.clone() },
            !view.is_gm(),
            verifier_key,
        );
    }
    // A bound on the read keeps the store from fetching much more than this piece takes.
    for entry in view.stored(from, from + 511, view.is_gm()) {
        let entry = entry?;
        put_entry(&mut out, &entry);
        last = entry.last();
        if out.len() >= PIECE_BYTES {
            break;
        }
    }
    if last == view.head() {
        put_seal(&mut out, last, view.root());
    }
    Ok((out, last))
}
