//! Whole campaigns: copying them, and deleting them.

use super::{Action, Author, Board, Campaign, Ledger};
use crate::{
    error::{Result, blocking},
    game::dice::Dice,
    id::{self, CampaignId},
    identity, limits, pb, require,
    store::Deleted,
};

impl Ledger {
    /// The copy has the same history and dice, and none of the original's tokens.
    pub async fn copy(
        &self,
        original: &Campaign,
        request: &pb::CopyCampaignRequest,
        author: Author,
    ) -> Result<pb::Campaign> {
        let reader = original.whole().await?;
        let old_name: String = reader.projection.game.for_table().name().chars().take(limits::NAME_CHARS - 7).collect();
        let name = Some(limits::new_name("name", &request.name)?)
            .filter(|name| !name.is_empty())
            .unwrap_or(old_name + " (copy)");
        let is_chosen = !request.copy.is_empty();
        if is_chosen {
            CampaignId::parse(&request.copy)?;
        }
        // The new name is part of the copy from its start, so that no kill can leave it with the old one.
        let shelved = reader.projection.game.for_table().is_shelved().then_some(false);
        let renaming = pb::UpdateCampaign { name: name.clone(), shelved }.into();
        let (copy, first_root) = blocking(move || {
            let copy = reader.after_trial(|writer| {
                let mut action = Action::default();
                action
                    .push(Board::new(&mut writer.projection, None).play(&author, renaming, &mut [], Dice::new)?.draft);
                writer.stage_action(action)
            })?;
            Ok((copy, reader.history.first_root()?))
        })
        .await?;
        let mut made = id::candidates(&name, "campaign");
        let identity = identity::draw(&first_root);
        let mut listed =
            pb::Campaign { name, identity, sequence: copy.head(), shelved: false, ..original.listing.campaign.clone() };
        loop {
            listed.id = if is_chosen { request.copy.clone() } else { made.next().unwrap_or_default() };
            if self.store.find(&listed.id).await?.is_none()
                && self.adopt_history(listed.clone(), &copy.history, None).await?
            {
                return Ok(listed);
            }
            require!(!is_chosen, IdTaken, "the campaign id {:?} is taken; pick another", listed.id);
        }
    }

    /// Deletes a campaign once `keep` has kept it up to its head, which no command can move meanwhile.
    ///
    /// [`Self::clear_away`] does the rest.
    pub async fn delete<F: Future<Output = Result>>(&self, campaign: &Campaign, keep: impl FnOnce(u64) -> F) -> Result {
        campaign.delete(keep).await?;
        self.forget(&Deleted::of(&campaign.listing.campaign)).await;
        Ok(())
    }

    async fn forget(&self, deleted: &Deleted) {
        self.deleted.lock().insert(deleted.identity.clone());
        let known = {
            let mut campaigns = self.campaigns.write();
            let is_known =
                campaigns.get(&deleted.id).is_some_and(|known| known.listing.campaign.identity == deleted.identity);
            is_known.then(|| campaigns.remove(&deleted.id)).flatten()
        };
        if let Some(campaign) = known {
            campaign.retire();
            campaign.unload().await;
        }
    }

    /// Removes a deleted campaign's tokens, its log and all that this node worked out from it. It can be done again.
    pub async fn clear_away(&self, number: u64, deleted: &Deleted) -> Result {
        self.forget(deleted).await;
        let mut tokens = self.store.credentials(&deleted.id).await?;
        tokens.retain(|row| {
            row.token.as_ref().is_some_and(|token| identity::means(&token.campaign_identity, &deleted.identity))
        });
        if !tokens.is_empty() {
            // It is by a revocation that other nodes hear of it.
            for token in &tokens {
                self.store.revoke(token.id()).await?;
            }
            self.revocations.send_modify(|changes| *changes += 1);
            self.store.remove_credentials(tokens.iter().map(|token| token.id().to_owned()).collect()).await?;
        }
        // Snapshots went by the id before there were identities.
        let snapshots = [&deleted.identity, &deleted.id].map(|name| self.cache_folder.join(name));
        let _there_may_be_none = blocking(move || Ok(snapshots.map(std::fs::remove_dir_all))).await?;
        self.store.discard(number).await
    }
}
