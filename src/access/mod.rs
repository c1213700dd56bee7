//! Who is calling, and the one gate for what they may do and see.

mod credentials;
mod filter;
mod permit;
pub mod policy;
mod quota;
mod view;

use std::sync::Arc;

pub use credentials::{SESSION_SECONDS, new_secret};
pub use filter::{Cursor, Filter};
pub use permit::GM_ONLY_FIELDS;
pub use quota::StreamPermit;
pub use view::{Cast, View};

use self::{policy::Need, quota::Quotas};
use crate::{
    error::{Result, blocking},
    id::CampaignId,
    ledger::{Author, Campaign, Ledger},
    pb::{self, Role},
    refusal, require,
};

/// Someone whose token or session was valid when they called.
#[derive(Clone, Debug)]
pub struct Caller {
    pub token: Arc<pb::Token>,
    /// The console session that they came by, if any.
    session: Option<Arc<str>>,
}

impl Caller {
    pub fn role(&self) -> Role {
        self.token.role()
    }

    pub fn is_gm(&self) -> bool {
        matches!(self.role(), Role::Gm | Role::Admin)
    }

    pub fn plays(&self, character: &str) -> bool {
        self.role() == Role::Player && self.token.characters.iter().any(|own| own == character)
    }

    pub fn author(&self) -> Author {
        Author { token_id: self.token.token_id.clone(), name: self.token.name.clone(), role: self.role() }
    }
}

pub struct Gate {
    pub ledger: Arc<Ledger>,
    admin: credentials::Admin,
    quotas: Quotas,
}

/// Leave to make one call. Only the gate makes one, and only it reaches a campaign.
#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    campaign: Option<Arc<Campaign>>,
}

impl Gate {
    pub fn new(ledger: Arc<Ledger>, admin_token: &str) -> Self {
        Self { ledger, admin: credentials::Admin::new(admin_token), quotas: Quotas::default() }
    }

    /// Lets a caller make a call, or says why not. A method with no stated policy is refused.
    pub async fn admit(&self, caller: &Caller, method: &str, campaign: &str) -> Result<Pass> {
        let need =
            policy::of(method).ok_or_else(|| refusal!(NotAllowed, "{method} has no policy, so nobody may call it"))?;
        let is_admin = caller.role() == Role::Admin;
        if !is_admin {
            self.quotas.spend_call(&caller.token.token_id)?;
        }
        let name = method.rsplit('/').next().unwrap_or(method);
        match need {
            Need::Admin => {
                require!(is_admin, NotAllowed, "{name} takes the admin token");
            }
            Need::Gm => {
                require!(caller.is_gm(), NotAllowed, "{name} is the GM's; ask them");
            }
            Need::Actor => {
                require!(caller.role() != Role::Viewer, NotAllowed, "a viewer's token only reads");
            }
            Need::Table | Need::AnyToken => {}
        }
        if matches!(need, Need::Admin | Need::AnyToken) {
            return Ok(Pass { caller: caller.clone(), campaign: None });
        }
        CampaignId::parse(campaign)?;
        // The same answer whether or not the other campaign exists.
        require!(
            is_admin || caller.token.campaign == campaign,
            NotAllowed,
            "this token opens only the campaign {:?}",
            caller.token.campaign
        );
        Ok(Pass { caller: caller.clone(), campaign: Some(self.ledger.campaign(campaign).await?) })
    }

    /// Counts a stream against its token until the permit is dropped.
    pub fn open_stream(&self, caller: &Caller) -> Result<StreamPermit> {
        self.quotas.open_stream(&caller.token.token_id)
    }
}

impl Pass {
    fn opened(&self) -> Result<&Arc<Campaign>> {
        self.campaign.as_ref().ok_or_else(|| refusal!(NotAllowed, "this call opens no campaign"))
    }

    /// The campaign with nothing hidden, and leave to write to it.
    pub fn as_gm(&self) -> Result<&Arc<Campaign>> {
        require!(self.caller.is_gm(), NotAllowed, "that is the GM's; ask them");
        self.opened()
    }

    pub fn campaign(&self) -> Result<&pb::Campaign> {
        Ok(&self.opened()?.listing.campaign)
    }

    /// The same pass, seeing only what the table sees.
    pub fn for_table(&self) -> Self {
        let token = Arc::new(pb::Token { role: Role::Viewer.into(), ..pb::Token::clone(&self.caller.token) });
        Self { caller: Caller { token, session: self.caller.session.clone() }, campaign: self.campaign.clone() }
    }

    pub fn watch_head(&self) -> Result<tokio::sync::watch::Receiver<u64>> {
        Ok(self.opened()?.watch_head())
    }

    /// The campaign as of its durable head, as this caller may see it.
    pub async fn view(&self) -> Result<View> {
        Ok(View::new(self.opened()?.reader().await?, self.caller.is_gm()))
    }

    /// Reads through the caller's view, off the threads that serve calls.
    pub async fn read<T: Send + 'static>(&self, read: impl FnOnce(&View) -> Result<T> + Send + 'static) -> Result<T> {
        let view = self.view().await?;
        blocking(move || read(&view)).await
    }

    /// Replays the stored log from its start, and gives that with what is being served. Neither leaves the server.
    pub async fn replay(&self) -> Result<(Result<crate::ledger::Reader>, Result<crate::ledger::Reader>)> {
        let campaign = self.opened()?;
        let served = campaign.reader().await;
        let (history, head) = match &served {
            Ok(reader) => (reader.history.clone(), reader.head()),
            Err(_) => campaign.history().await.map_or_else(|error| Err(served.clone().err().unwrap_or(error)), Ok)?,
        };
        Ok((blocking(move || crate::ledger::Reader::replay(&history, head)).await, served))
    }
}
