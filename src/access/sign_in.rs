//! Sign-in links and console sessions, and clearing away the credentials that have ended.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Caller, Gate, Pass,
    credentials::{NO_CAMPAIGN, newest_first},
    secret::{ADMIN, Secret},
    validity::{has_ended, has_passed},
};
use crate::{
    error::{Error, Refusal, Result},
    limits::{LINKS_PER_TOKEN, SESSIONS_PER_TOKEN},
    pb::{self, Credential, CredentialKind, Timestamp},
    refusal, require,
};

const HOUR: i64 = 60 * 60;
/// The admin's link is printed where a service's log may keep it, so it doesn't last.
const ADMIN_LINK_SECONDS: i64 = HOUR;
const LINK_SECONDS: i64 = 7 * 24 * HOUR;
pub const SESSION_SECONDS: i64 = 90 * 24 * HOUR;
pub enum LinkState {
    /// It would sign this browser in, as this token.
    Works(Arc<pb::Token>),
    Ended,
}

fn in_seconds(seconds: i64) -> Option<Timestamp> {
    Some(Timestamp { seconds: pb::now().seconds + seconds, nanos: 0 })
}

fn too_often() -> Error {
    refusal!(RateLimited, "there have been too many sign-ins and links just now; wait a minute, then try again")
}

impl Gate {
    /// A link for the caller, or for a token of the campaign that the pass opens.
    pub async fn create_link(&self, pass: &Pass, token_id: Option<&str>) -> Result<pb::CreateSignInLinkResponse> {
        let own = &pass.caller.token;
        let (parent, campaign, seconds) = match token_id {
            Some(id) => {
                let token = self.token_of(pass, id).await?;
                let ended = token.revoked || token.expire_time.is_some_and(has_passed);
                require!(!ended, UnknownToken, "that token has ended; invite its holder again");
                (token.token_id, token.campaign, LINK_SECONDS)
            }
            None if own.token_id == ADMIN => (self.admin.mark.clone(), String::new(), ADMIN_LINK_SECONDS),
            None => (own.token_id.clone(), own.campaign.clone(), LINK_SECONDS),
        };
        self.spend_sign_in(&parent, &campaign)?;
        let expire_time = in_seconds(seconds);
        let _committing = pass.begin_commit().await?;
        let code = self.issue_for(Secret::short(), parent, CredentialKind::Link, expire_time).await?;
        Ok(pb::CreateSignInLinkResponse { path: format!("/sign-in#{code}"), expire_time, ..Default::default() })
    }

    fn spend_sign_in(&self, parent: &str, campaign: &str) -> Result {
        if self.shares.of(parent, campaign).sign_ins.spend() { Ok(()) } else { Err(too_often()) }
    }

    /// The session that this browser has had from this link, if it has not ended.
    async fn earlier_session(&self, code: &str, device: &str) -> Option<(Secret, Credential)> {
        let secret = Secret::from_link(code, device)?;
        let session = self.open(&secret.text, CredentialKind::Session).await.ok()?;
        Some((secret, session))
    }

    /// Spends nothing. `device` is a random mark that the browser keeps.
    pub async fn look_at_link(&self, code: &str, device: &str) -> Result<LinkState> {
        let token = async {
            let credential = match self.earlier_session(code, device).await {
                Some((_, session)) => session,
                None => self.open(code, CredentialKind::Link).await?,
            };
            self.parent(&credential.parent).await
        };
        match token.await {
            Err(error) if error.refusal == Refusal::InvalidToken => Ok(LinkState::Ended),
            token => token.map(LinkState::Works),
        }
    }

    /// Spends a link's code, or takes a token, and gives the secret of a session.
    pub async fn sign_in(&self, secret: &str, device: &str) -> Result<String> {
        if let Some((again, _)) = self.earlier_session(secret, device).await {
            return Ok(again.text);
        }
        // Only the admin's token can be short enough to guess, so nobody else is locked out by a stranger's guesses.
        let is_guessable = !secret.starts_with("cl_");
        if is_guessable && self.failed_sign_ins.is_spent() {
            return Err(too_often());
        }
        match self.parent_by(secret).await {
            Ok((parent, by)) => {
                let session = Secret::from_link(secret, device).filter(|_| by == CredentialKind::Link);
                let ends = in_seconds(SESSION_SECONDS);
                self.issue_for(session.unwrap_or_else(Secret::new), parent, CredentialKind::Session, ends).await
            }
            Err(error) if error.refusal == Refusal::InvalidToken && !self.failed_sign_ins.spend() => Err(too_often()),
            Err(error) => Err(error),
        }
    }

    /// What a session that is opened with this secret stands for. A link that is refused for its rate is not spent.
    async fn parent_by(&self, secret: &str) -> Result<(String, CredentialKind)> {
        if let Ok(link) = self.open(secret, CredentialKind::Link).await {
            let token = self.parent(&link.parent).await?;
            self.spend_sign_in(&link.parent, &token.campaign)?;
            if self.ledger.store.remove_credentials(vec![link.id().into()]).await? {
                return Ok((link.parent, CredentialKind::Link));
            }
        }
        let token = self.authenticate(secret).await?.token;
        let parent = match token.token_id.as_str() {
            ADMIN => self.admin.mark.clone(),
            id => id.to_owned(),
        };
        self.spend_sign_in(&parent, &token.campaign).map(|()| (parent, CredentialKind::Token))
    }

    /// Stores a link or a session, and ends the token's oldest ones if it then has too many.
    async fn issue_for(
        &self,
        secret: Secret,
        parent: String,
        kind: CredentialKind,
        expire_time: Option<Timestamp>,
    ) -> Result<String> {
        self.issue(&secret, kind, pb::Token { expire_time, ..Default::default() }, parent.clone()).await?;
        let mut others = self.ledger.store.credentials(NO_CAMPAIGN).await?;
        others.retain(|row| row.parent == parent && row.kind() == kind && row.id() != secret.id);
        self.keep_newest(others, most_of(kind) - 1).await?;
        Ok(secret.text)
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result {
        let Some(session) = &caller.session else { return Ok(()) };
        self.revoke(session).await?;
        self.ledger.wait_for_commits(&caller.token.campaign).await;
        self.ledger.store.remove_credentials(vec![session.to_string()]).await.map(drop)
    }

    /// Removes those that have ended, and all but the newest of the rest.
    async fn keep_newest(&self, rows: Vec<Credential>, most: usize) -> Result {
        let (mut gone, mut live): (Vec<_>, Vec<_>) = rows.into_iter().partition(has_ended);
        newest_first(&mut live);
        gone.extend(live.drain(most.min(live.len())..));
        // A session that is in use has pages open, which must hear that it has ended.
        for session in gone.iter().filter(|row| row.kind() == CredentialKind::Session && !has_ended(row)) {
            self.revoke(session.id()).await?;
        }
        self.remove(&gone).await
    }

    /// Removes the links and sessions that can no longer be used.
    pub async fn sweep(&self) -> Result {
        self.shares.forget_idle();
        let mut by_owner = BTreeMap::<(String, CredentialKind), Vec<Credential>>::new();
        for row in self.ledger.store.credentials(NO_CAMPAIGN).await? {
            by_owner.entry((row.parent.clone(), row.kind())).or_default().push(row);
        }
        for ((parent, kind), rows) in by_owner {
            // Another node may have another admin token, so an admin's are left to expire.
            let has_parent = match self.parent(&parent).await {
                Err(error) if error.refusal == Refusal::InvalidToken => parent.starts_with(ADMIN),
                found => found.map(|_| true)?,
            };
            if has_parent { self.keep_newest(rows, most_of(kind)).await? } else { self.remove(&rows).await? }
        }
        Ok(())
    }
}

fn most_of(kind: CredentialKind) -> usize {
    if kind == CredentialKind::Link { LINKS_PER_TOKEN } else { SESSIONS_PER_TOKEN }
}
