//! AccessService.

use std::sync::Arc;

use super::{App, Method, Unary};
use crate::{
    access::Pass,
    error::Result,
    paging::{Pager, Room},
    pb,
};

impl Unary for pb::CreateTokenRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        app.gate.create_token(&pass, self).await
    }
}

impl Unary for pb::RevokeTokenRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        app.gate.revoke_token(&pass, &self.token_id).await.map(|()| pb::RevokeTokenResponse {})
    }
}

impl Unary for pb::ListTokensRequest {
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let mut pager = Pager::new(Room::new(pass.caller.encoding), &self.page_token)?;
        pass.wait_for_turn().await;
        let tokens = pager.page_of(&app.gate.tokens(&pass).await?);
        Ok(pb::ListTokensResponse { tokens, next_page_token: pager.next_token(0) })
    }
}

impl Unary for pb::WhoAmIRequest {
    async fn answer(self, _: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let pb::Token { token_id, campaign, campaign_identity, name, role, characters, expire_time, .. } =
            pb::Token::clone(&pass.caller.token);
        Ok(pb::WhoAmIResponse { token_id, campaign, campaign_identity, name, role, characters, expire_time })
    }
}

impl Unary for pb::CreateSignInLinkRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let mut link = if self.token_id.is_empty() {
            app.gate.create_link(&pass, None).await?
        } else {
            // A link for someone else is as good as a new token, and takes the same leave.
            let pass = app.gate.admit(&pass.caller, pb::CreateTokenRequest::PATH, &self.campaign).await?;
            app.gate.create_link(&pass, Some(&self.token_id)).await?
        };
        app.reach.get().inspect(|reach| reach.add_to(&mut link));
        Ok(link)
    }
}

impl Unary for pb::InvitePartyRequest {
    const WRITES: bool = true;
    async fn answer(self, app: &Arc<App>, pass: Pass) -> Result<Self::Answer> {
        let state = pass.read(|view| view.state(view.head())).await?;
        let mut invitations = app.gate.invite_party(&pass, &state).await?;
        for link in invitations.iter_mut().filter_map(|invitation| invitation.link.as_mut()) {
            app.reach.get().inspect(|reach| reach.add_to(link));
        }
        Ok(pb::InvitePartyResponse { invitations })
    }
}
