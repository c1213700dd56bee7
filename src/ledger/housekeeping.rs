//! Whole campaigns: keeping the list in step with their names, copying them, and deleting them.

use super::{Author, Campaign, Ledger, Submission};
use crate::{
    error::{Result, blocking},
    id::{self, CampaignId},
    limits, pb, require,
};

impl Ledger {
    /// The list of campaigns is read without reading their logs, so it has a copy of what a command may change.
    pub async fn relist(&self, campaign: &Campaign) -> Result {
        let _one_at_a_time = campaign.relisting.lock().await;
        let reader = campaign.whole().await?;
        let game = reader.projection.game.for_table();
        let Some(listing) = self.store.find(&campaign.listing.campaign.id).await? else { return Ok(()) };
        let current = pb::Campaign { name: game.name().into(), shelved: game.is_shelved(), ..listing.campaign.clone() };
        if current != listing.campaign {
            self.store.relist(campaign.listing.number, Some(current)).await?;
        }
        Ok(())
    }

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
        let mut made = id::candidates(&name, "campaign");
        let mut listed = pb::Campaign {
            name: name.clone(),
            sequence: reader.head(),
            shelved: false,
            ..original.listing.campaign.clone()
        };
        loop {
            listed.id = if is_chosen { request.copy.clone() } else { made.next().unwrap_or_default() };
            if self.store.find(&listed.id).await?.is_none()
                && self.adopt_history(listed.clone(), &original.history(), None).await?
            {
                break;
            }
            require!(!is_chosen, IdTaken, "the campaign id {:?} is taken; pick another", listed.id);
        }
        let shelved = reader.projection.game.for_table().is_shelved().then_some(false);
        let renaming = pb::ExecuteRequest::of(
            listed.id.clone(),
            vec![pb::Step::of(pb::UpdateCampaign { name, shelved }, Vec::new())],
        );
        let copy = self.campaign(&listed.id).await?;
        copy.execute(Box::new(Submission::new(renaming, author)?)).await?;
        Ok(pb::Campaign { sequence: copy.known_head(), ..listed })
    }

    /// Ends the campaign's tokens, and removes its log and all that was worked out from it.
    pub async fn delete(&self, campaign: &Campaign) -> Result {
        let (id, number) = (&campaign.listing.campaign.id, campaign.listing.number);
        // These go first, so that none is left to open a later campaign of the same id.
        let credentials = self.store.credentials(id).await?;
        for credential in credentials.iter().filter(|credential| credential.kind() == pb::CredentialKind::Token) {
            self.store.revoke(credential.id()).await?;
        }
        self.revocations.send_modify(|changes| *changes += 1);
        self.store
            .remove_credentials(credentials.iter().map(|credential| credential.id().to_owned()).collect())
            .await?;

        self.store.relist(number, None).await?;
        self.campaigns.write().remove(id);
        campaign.retire();
        campaign.unload().await;
        let snapshots = self.cache_folder.join(id);
        let _there_may_be_none = blocking(move || Ok(std::fs::remove_dir_all(snapshots))).await?;
        self.store.discard(number).await
    }
}
