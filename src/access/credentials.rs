//! Tokens, sign-in links and console sessions. Each is a random secret, of which only a hash is kept.

use std::sync::Arc;

use subtle::ConstantTimeEq;

use super::{
    Caller, Gate, Pass,
    secret::{ADMIN, ID_BYTES, hash, new_secret},
};
use crate::{
    error::{Error, Result},
    id::CharacterId,
    limits,
    pb::{self, Credential, CredentialKind, Role, Timestamp},
    refusal, require,
    store::{CREDENTIAL_FORMAT, check_format_up_to},
};

const HOUR: i64 = 60 * 60;
/// The admin's link is printed where a service's log may keep it, so it doesn't last.
const ADMIN_LINK_SECONDS: i64 = HOUR;
const LINK_SECONDS: i64 = 7 * 24 * HOUR;
pub const SESSION_SECONDS: i64 = 90 * 24 * HOUR;
/// The end of the year 9999, where RFC 3339 ends.
const LATEST_SECONDS: i64 = 253_402_300_799;

fn invalid() -> Error {
    refusal!(
        InvalidToken,
        "the token is missing, unknown, expired or revoked; send a valid one as `Authorization: Bearer TOKEN`"
    )
}

fn in_seconds(seconds: i64) -> Option<Timestamp> {
    Some(Timestamp { seconds: pb::now().seconds + seconds, nanos: 0 })
}

fn has_passed(time: Timestamp) -> bool {
    let now = pb::now();
    (time.seconds, time.nanos) <= (now.seconds, now.nanos)
}

impl Gate {
    /// The caller behind a bearer token.
    pub async fn authenticate(&self, secret: &str) -> Result<Caller> {
        let token = if hash(secret).ct_eq(&self.admin.hash).into() {
            self.admin.token.clone()
        } else {
            Arc::new(self.open(secret, CredentialKind::Token).await?.token.unwrap_or_default())
        };
        Ok(Caller { token, session: None })
    }

    /// The caller behind a console session. It lasts only while its token does.
    pub async fn authenticate_session(&self, secret: &str) -> Result<Caller> {
        let session = self.open(secret, CredentialKind::Session).await?;
        Ok(Caller { token: self.parent(&session.parent).await?, session: Some(session.id().into()) })
    }

    /// Refuses a caller whose token or session has ended since they called.
    pub async fn check_still_valid(&self, caller: &Caller) -> Result {
        let token = Some(&*caller.token.token_id).filter(|id| *id != ADMIN);
        for id in token.into_iter().chain(caller.session.as_deref()) {
            self.live(id).await?;
        }
        Ok(())
    }

    async fn live(&self, id: &str) -> Result<Credential> {
        let credential = self.ledger.store.credential(id).await?.ok_or_else(invalid)?;
        check_format_up_to(CREDENTIAL_FORMAT, "a token", credential.format)?;
        let expired = credential.token.as_ref().and_then(|token| token.expire_time).is_some_and(has_passed);
        if credential.is_revoked() || expired { Err(invalid()) } else { Ok(credential) }
    }

    /// A secret is `cl_ID_RANDOM`. The id finds the stored hash, which is then compared in constant time.
    async fn open(&self, secret: &str, kind: CredentialKind) -> Result<Credential> {
        let id = secret.split('_').nth(1).filter(|id| is_credential_id(id)).ok_or_else(invalid)?;
        let credential = self.live(id).await?;
        if bool::from(hash(secret).ct_eq(&credential.hash)) && credential.kind() == kind {
            Ok(credential)
        } else {
            Err(invalid())
        }
    }

    async fn parent(&self, id: &str) -> Result<Arc<pb::Token>> {
        if id == self.admin.mark {
            Ok(self.admin.token.clone())
        } else {
            Ok(Arc::new(self.live(id).await?.token.unwrap_or_default()))
        }
    }

    /// Stores a new credential, and gives its id and its secret.
    async fn issue(&self, kind: CredentialKind, token: pb::Token, parent: String) -> Result<(String, String)> {
        let id = hex::encode(rand::random::<[u8; ID_BYTES]>());
        let secret = format!("cl_{id}_{}", new_secret());
        let token = Some(pb::Token { token_id: id.clone(), create_time: Some(pb::now()), ..token });
        let hash = hash(&secret).to_vec().into();
        self.ledger
            .store
            .add_credential(Credential { format: CREDENTIAL_FORMAT, kind: kind.into(), token, hash, parent })
            .await?;
        Ok((id, secret))
    }

    pub async fn create_token(&self, pass: &Pass, request: pb::CreateTokenRequest) -> Result<pb::CreateTokenResponse> {
        let pb::CreateTokenRequest { campaign, name, role, characters, expire_time } = request;
        let kind: Role = limits::choice("role", role)?;
        require!(kind != Role::Admin, InvalidField, "role must be ROLE_GM, ROLE_PLAYER or ROLE_VIEWER");
        require!(kind == Role::Player || characters.is_empty(), InvalidField, "only a player's token names characters");
        limits::list("characters", characters.len())?;
        if let Some(time) = expire_time {
            let is_sound = time.seconds <= LATEST_SECONDS && (0..1_000_000_000).contains(&time.nanos);
            require!(
                is_sound && !has_passed(time),
                OutOfRange,
                "expireTime must be in the future, and before the year 10000"
            );
        }
        let reader = pass.as_gm()?.reader().await?;
        let mut names = Vec::new();
        for id in &characters {
            names.push(reader.projection.game.for_gm().known_character(&CharacterId::parse(id)?)?);
        }
        let name = match (limits::name("name", &name)?, names.first()) {
            (name, _) if !name.trim().is_empty() => name,
            (_, Some(character)) => (*character).to_owned(),
            _ => kind.as_str_name().trim_start_matches("ROLE_").to_lowercase(),
        };
        let token = pb::Token { campaign, name, role, characters, expire_time, ..Default::default() };
        let (token_id, token) = self.issue(CredentialKind::Token, token, String::new()).await?;
        Ok(pb::CreateTokenResponse { token, token_id })
    }

    pub async fn tokens(&self, pass: &Pass) -> Result<Vec<pb::Token>> {
        let stored = self.ledger.store.credentials(&pass.as_gm()?.listing.campaign.id).await?;
        let mut tokens: Vec<pb::Token> = stored.into_iter().filter_map(|credential| credential.token).collect();
        tokens.sort_by_key(|token| (token.create_time.map(|time| (time.seconds, time.nanos)), token.token_id.clone()));
        Ok(tokens)
    }

    async fn token_of(&self, pass: &Pass, id: &str) -> Result<pb::Token> {
        require!(!id.is_empty(), MissingField, "tokenId is required");
        let campaign = &pass.as_gm()?.listing.campaign.id;
        let stored = if is_credential_id(id) { self.ledger.store.credential(id).await? } else { None };
        let token = stored.and_then(|credential| credential.token).filter(|token| token.campaign == *campaign);
        token.ok_or_else(|| {
            refusal!(UnknownToken, "this campaign has no token with that id; list its tokens to see their ids")
        })
    }

    pub async fn revoke_token(&self, pass: &Pass, id: &str) -> Result {
        self.revoke(&self.token_of(pass, id).await?.token_id).await.map(drop)
    }

    /// Wakes the open streams even if the caller leaves before the answer.
    async fn revoke(&self, id: &str) -> Result<bool> {
        let ledger = self.ledger.clone();
        let id = id.to_owned();
        let task = tokio::spawn(async move {
            let revoked = ledger.store.revoke(&id).await;
            ledger.revocations.send_modify(|changes| *changes += 1);
            revoked
        });
        task.await?
    }

    /// A GM looking at the campaign as one of its tokens would. The console lets such a caller only read.
    pub async fn look_as(&self, pass: &Pass, id: &str) -> Result<Caller> {
        let pb::Token { campaign, name, role, characters, .. } = self.token_of(pass, id).await?;
        let token = pb::Token { campaign, name, role, characters, ..pb::Token::clone(&pass.caller.token) };
        Ok(Caller { token: Arc::new(token), session: pass.caller.session.clone() })
    }

    /// A link for the caller, or for a token of the campaign that the pass opens.
    pub async fn create_link(&self, pass: &Pass, token_id: Option<&str>) -> Result<pb::CreateSignInLinkResponse> {
        let (parent, seconds) = match token_id {
            Some(id) => {
                let token = self.token_of(pass, id).await?;
                let ended = token.revoked || token.expire_time.is_some_and(has_passed);
                require!(!ended, UnknownToken, "that token has ended; invite its holder again");
                (token.token_id, LINK_SECONDS)
            }
            None if pass.caller.token.token_id == ADMIN => (self.admin.mark.clone(), ADMIN_LINK_SECONDS),
            None => (pass.caller.token.token_id.clone(), LINK_SECONDS),
        };
        let expire_time = in_seconds(seconds);
        let (_, code) =
            self.issue(CredentialKind::Link, pb::Token { expire_time, ..Default::default() }, parent).await?;
        Ok(pb::CreateSignInLinkResponse { path: format!("/sign-in#{code}"), expire_time, ..Default::default() })
    }

    /// Spends a link's code, or takes a token, and gives the secret of a new session.
    pub async fn sign_in(&self, secret: &str) -> Result<String> {
        let parent = match self.open(secret, CredentialKind::Link).await {
            Ok(link) if self.revoke(link.id()).await? => link.parent,
            _ => match self.authenticate(secret).await?.token.token_id.as_str() {
                ADMIN => self.admin.mark.clone(),
                id => id.to_owned(),
            },
        };
        self.parent(&parent).await?;
        let session = pb::Token { expire_time: in_seconds(SESSION_SECONDS), ..Default::default() };
        let (_, secret) = self.issue(CredentialKind::Session, session, parent).await?;
        Ok(secret)
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result {
        match &caller.session {
            Some(session) => self.revoke(session).await.map(drop),
            None => Ok(()),
        }
    }
}

fn is_credential_id(id: &str) -> bool {
    id.len() == 2 * ID_BYTES && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
