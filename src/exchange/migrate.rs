//! Moving all campaigns and tokens to another store.

use std::path::PathBuf;

use crate::{
    error::{Result, blocking},
    ledger::{Ledger, Reader, SIGNING_KEYS},
    pb, require,
    store::Store,
};

/// Copies every campaign and token to another store, and verifies each copy. It can be run again after a failure.
pub async fn migrate(
    from: &Ledger,
    to: Store,
    cache: PathBuf,
    mut progress: impl FnMut(&pb::Campaign),
) -> Result<usize> {
    to.setting(SIGNING_KEYS, from.signing_keys.clone()).await?;
    to.remember_deleted(from.store.deleted().await?.into_iter().map(|(_, deleted)| deleted)).await?;
    let to = Ledger::open(to, cache).await?;
    let mut tokens = 0;
    for campaign in from.list().await? {
        let id = campaign.id.clone();
        let source = from.history_of(&campaign.id).await?;
        if to.store.find(&id).await?.is_none() {
            to.adopt_history(campaign.clone(), &source, None).await?;
        }
        let copy = to.history_of(&id).await?;
        let head = to.campaign(&id).await?.stored_head().await?;
        let size = campaign.sequence;
        let has_identity = to.campaign(&id).await?.listing.campaign.identity == campaign.identity;
        let is_same = blocking(move || {
            Ok(head == size && Reader::replay(&copy, head)?.projection == Reader::replay(&source, size)?.projection)
        })
        .await?;
        require!(
            is_same && has_identity,
            IdTaken,
            "the database has another campaign with the id {id:?}, or a later state of it; nothing of it was changed"
        );
        for credential in from.store.credentials(&id).await? {
            to.store.add_credential(credential.clone()).await?;
            if credential.is_revoked() {
                to.store.revoke(credential.id()).await?;
            }
            let copied = to.store.credential(credential.id()).await?.is_some_and(|copy| copy.hash == credential.hash);
            require!(copied, StoreDamaged, "a token of {id:?} did not read back from the database");
            tokens += 1;
        }
        progress(&campaign);
    }
    to.close().await;
    Ok(tokens)
}
