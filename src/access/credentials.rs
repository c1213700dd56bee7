//! Tokens, and telling who holds one. Each credential is a random secret, of which only a hash is kept.

use std::sync::Arc;

use subtle::ConstantTimeEq;

use super::{
    Caller, Gate, Pass, Seat,
    secret::{ID_BYTES, Secret, hash},
    validity::{Validity, has_ended, has_passed, invalid, usable},
};
use crate::{
    error::Result,
    id::CharacterId,
    limits::{self, TOKENS_PER_CAMPAIGN},
    pb::{self, Credential, CredentialKind, Role},
    refusal, require,
    store::CREDENTIAL_FORMAT,
};

/// The end of the year 9999, where RFC 3339 ends.
const LATEST_SECONDS: i64 = 253_402_300_799;

/// Links and sessions are stored under no campaign.
pub(super) const NO_CAMPAIGN: &str = "";

pub(super) fn newest_first(rows: &mut [Credential]) {
    let made = |row: &Credential| row.token.as_ref()?.create_time.map(|time| (time.seconds, time.nanos));
    rows.sort_by_key(|row| std::cmp::Reverse(made(row)));
}

impl Gate {
    /// The caller behind a bearer token.
    pub async fn authenticate(&self, secret: &str) -> Result<Caller> {
        let revocations_seen = *self.ledger.revocations.borrow();
        let token = if hash(secret).ct_eq(&self.admin.hash).into() {
            self.admin.token.clone()
        } else {
            Arc::new(self.open(secret, CredentialKind::Token).await?.token.unwrap_or_default())
        };
        self.seat(token, None, revocations_seen)
    }

    /// The caller behind a console session. It lasts only while its token does.
    pub async fn authenticate_session(&self, secret: &str) -> Result<Caller> {
        let revocations_seen = *self.ledger.revocations.borrow();
        let session = self.open(secret, CredentialKind::Session).await?;
        self.seat(self.parent(&session.parent).await?, Some(session.id().into()), revocations_seen)
    }

    fn seat(&self, token: Arc<pb::Token>, session: Option<Arc<str>>, revocations_seen: u64) -> Result<Caller> {
        let seat = Seat::take(self.shares.of(&token.token_id, &token.campaign))?;
        let validity = Arc::new(Validity {
            token: token.clone(),
            session: session.clone(),
            rechecks: self.rechecks.clone(),
            revocations: self.ledger.revocations.subscribe(),
            checked: revocations_seen.into(),
            _seat: seat.clone(),
        });
        Ok(Caller { token, session, seat, encoding: None, validity })
    }

    async fn live(&self, id: &str) -> Result<Credential> {
        usable(self.ledger.store.credential(id).await?)
    }

    /// The id in a secret finds the stored hash, which is then compared in constant time.
    pub(super) async fn open(&self, secret: &str, kind: CredentialKind) -> Result<Credential> {
        let id = secret.split('_').nth(1).filter(|id| is_credential_id(id)).ok_or_else(invalid)?;
        let credential = self.live(id).await?;
        if bool::from(hash(secret).ct_eq(&credential.hash)) && credential.kind() == kind {
            Ok(credential)
        } else {
            Err(invalid())
        }
    }

    pub(super) async fn parent(&self, id: &str) -> Result<Arc<pb::Token>> {
        if id == self.admin.mark {
            Ok(self.admin.token.clone())
        } else {
            Ok(Arc::new(self.live(id).await?.token.unwrap_or_default()))
        }
    }

    /// Stores a new credential.
    pub(super) async fn issue(
        &self,
        secret: &Secret,
        kind: CredentialKind,
        token: pb::Token,
        parent: String,
    ) -> Result {
        let token = Some(pb::Token { token_id: secret.id.clone(), create_time: Some(pb::now()), ..token });
        let hash = hash(&secret.text).to_vec().into();
        let credential = Credential { format: CREDENTIAL_FORMAT, kind: kind.into(), token, hash, parent };
        self.ledger.store.add_credential(credential).await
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
        let reader = pass.as_gm()?.whole().await?;
        let mut names = Vec::new();
        for id in &characters {
            names.push(reader.projection.game.for_gm().known_character(&CharacterId::parse(id)?)?);
        }
        let name = match (limits::name("name", &name)?, names.first()) {
            (name, _) if !name.trim().is_empty() => name,
            (_, Some(character)) => (*character).to_owned(),
            _ => kind.as_str_name().trim_start_matches("ROLE_").to_lowercase(),
        };
        // One at a time, so that calls which come together can't each find room.
        let _my_turn = pass.share.inviting.lock().await;
        let (ended, live): (Vec<_>, Vec<_>) = self.credentials_of(pass).await?.into_iter().partition(has_ended);
        require!(
            live.len() < TOKENS_PER_CAMPAIGN,
            TooManyTokens,
            "this campaign has {TOKENS_PER_CAMPAIGN} tokens in use; revoke one first"
        );
        self.remove_old_tokens(ended).await?;
        let campaign_identity = pass.campaign()?.identity.clone();
        let token =
            pb::Token { campaign, campaign_identity, name, role, characters, expire_time, ..Default::default() };
        let secret = Secret::new();
        let _committing = pass.begin_commit().await?;
        self.issue(&secret, CredentialKind::Token, token, String::new()).await?;
        Ok(pb::CreateTokenResponse { token: secret.text, token_id: secret.id })
    }

    async fn credentials_of(&self, pass: &Pass) -> Result<Vec<Credential>> {
        let campaign = &pass.as_gm()?.listing.campaign;
        let mut stored = self.ledger.store.credentials(&campaign.id).await?;
        stored.retain(|row| row.token.as_ref().is_some_and(|token| token.opens(campaign)));
        Ok(stored)
    }

    pub async fn tokens(&self, pass: &Pass) -> Result<Vec<pb::Token>> {
        let stored = self.credentials_of(pass).await?;
        let mut tokens: Vec<pb::Token> = stored.into_iter().filter_map(|credential| credential.token).collect();
        tokens.sort_by_key(|token| (token.create_time.map(|time| (time.seconds, time.nanos)), token.token_id.clone()));
        Ok(tokens)
    }

    pub(super) async fn token_of(&self, pass: &Pass, id: &str) -> Result<pb::Token> {
        require!(!id.is_empty(), MissingField, "tokenId is required");
        let campaign = &pass.as_gm()?.listing.campaign;
        let stored = if is_credential_id(id) { self.ledger.store.credential(id).await? } else { None };
        let token = stored.and_then(|credential| credential.token).filter(|token| token.opens(campaign));
        token.ok_or_else(|| {
            refusal!(UnknownToken, "this campaign has no token with that id; list its tokens to see their ids")
        })
    }

    /// Once it returns, nothing more is written under the token on this node.
    pub async fn revoke_token(&self, pass: &Pass, id: &str) -> Result {
        let token = self.token_of(pass, id).await?;
        let committing = pass.begin_commit().await?;
        self.revoke(&token.token_id).await?;
        drop(committing);
        self.ledger.wait_for_commits(&token.campaign).await;
        let mut its_own = self.ledger.store.credentials(NO_CAMPAIGN).await?;
        its_own.retain(|row| row.parent == id);
        self.remove(&its_own).await
    }

    pub(super) async fn remove(&self, rows: &[Credential]) -> Result {
        if !rows.is_empty() {
            self.ledger.store.remove_credentials(rows.iter().map(|row| row.id().to_owned()).collect()).await?;
        }
        Ok(())
    }

    /// A campaign's list of tokens keeps the latest that have ended, for the GM to look back on.
    async fn remove_old_tokens(&self, mut ended: Vec<Credential>) -> Result {
        newest_first(&mut ended);
        self.remove(ended.get(limits::ENDED_TOKENS_PER_CAMPAIGN..).unwrap_or_default()).await
    }

    /// Wakes the open streams even if the caller leaves before the answer.
    pub(super) async fn revoke(&self, id: &str) -> Result<bool> {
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
        let pb::Token { campaign, campaign_identity, name, role, characters, .. } = self.token_of(pass, id).await?;
        let token =
            pb::Token { campaign, campaign_identity, name, role, characters, ..pb::Token::clone(&pass.caller.token) };
        Ok(Caller { token: Arc::new(token), ..pass.caller.clone() })
    }
}

fn is_credential_id(id: &str) -> bool {
    id.len() == 2 * ID_BYTES && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
