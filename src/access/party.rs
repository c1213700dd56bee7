//! A link for everyone at the table.

use super::{Gate, Pass, validity::has_passed};
use crate::{
    error::Result,
    limits::PARTY,
    pb::{self, Role},
    require,
};

impl Gate {
    /// A player who was invited before keeps their token, so the log goes on naming them alike.
    pub async fn invite_party(&self, pass: &Pass, state: &pb::State) -> Result<Vec<pb::Invitation>> {
        let party: Vec<&pb::Character> = state.characters.iter().filter(|row| !row.inactive).collect();
        require!(!party.is_empty(), UnknownCharacter, "no character is in play; add the characters first");
        require!(party.len() <= PARTY, TooLarge, "there are over {PARTY} characters; invite each player by themselves");
        let mut tokens = self.tokens(pass).await?;
        tokens.retain(|token| !token.revoked && !token.expire_time.is_some_and(has_passed));
        let mut invitations: Vec<pb::Invitation> = Vec::new();
        for character in party {
            let (name, token_id) = match tokens.iter().rfind(|token| token.characters.contains(&character.id)) {
                Some(token) => (token.name.clone(), token.token_id.clone()),
                None => {
                    let request = pb::CreateTokenRequest {
                        campaign: pass.as_gm()?.listing.campaign.id.clone(),
                        role: Role::Player.into(),
                        characters: vec![character.id.clone()],
                        ..Default::default()
                    };
                    (character.name.clone(), self.create_token(pass, request).await?.token_id)
                }
            };
            if invitations.iter().all(|other| other.token_id != token_id) {
                let link = Some(self.create_link(pass, Some(&token_id)).await?);
                invitations.push(pb::Invitation { name, token_id, link });
            }
        }
        Ok(invitations)
    }
}
