//! The proofs that let others verify a campaign.

use bytes::Bytes;

use crate::{access::View, error::Result, pb, proof::Hash, refusal, require};

pub fn bytes_of(hash: Hash) -> Bytes {
    Bytes::copy_from_slice(&hash.0)
}

/// The size of tree that a request means, which must hold `within`.
fn tree_size(view: &View, asked: u64, field: &str, within: u64) -> Result<u64> {
    let size = if asked == 0 { view.head() } else { asked };
    require!(within != 0, MissingField, "{field} is required; events count from 1");
    require!(
        size.max(within) <= view.head(),
        UnknownEvent,
        "there is no event {}; the log ends at {}",
        size.max(within),
        view.head()
    );
    require!(within <= size, OutOfRange, "{field} is {within}, which is past treeSize, {size}");
    Ok(size)
}

pub fn inclusion(view: &View, request: &pb::ProveInclusionRequest) -> Result<pb::ProveInclusionResponse> {
    let sequence = request.sequence;
    let tree_size = tree_size(view, request.tree_size, "sequence", sequence)?;
    let entry = view
        .stored(sequence, sequence, false)
        .next()
        .ok_or_else(|| refusal!(UnknownEvent, "there is no event {sequence}"))??;
    let place = (sequence - entry.header.first) as usize;
    let pb::Salted { data: body, salt, .. } = entry.stored.events[place].body.clone().unwrap_or_default();
    let hashes = view.prove_inclusion(tree_size, sequence)?.into_iter().map(bytes_of).collect();
    Ok(pb::ProveInclusionResponse { leaf: entry.leaf(place)?.into(), hashes, tree_size, body, salt })
}

pub fn consistency(view: &View, request: &pb::ProveConsistencyRequest) -> Result<pb::ProveConsistencyResponse> {
    let tree_size = tree_size(view, request.tree_size, "oldSize", request.old_size)?;
    Ok(pb::ProveConsistencyResponse {
        hashes: view.prove_consistency(tree_size, request.old_size)?.into_iter().map(bytes_of).collect(),
        tree_size,
    })
}
