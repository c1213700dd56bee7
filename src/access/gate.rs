//! Letting a caller make a call, or saying why not.

use std::sync::Arc;

use super::{
    Caller, Pass, StreamPermit,
    policy::{self, Need},
    quota::Quotas,
    secret::Admin,
};
use crate::{error::Result, id::CampaignId, ledger::Ledger, pb::Role, refusal, require};

pub struct Gate {
    pub ledger: Arc<Ledger>,
    pub(super) admin: Admin,
    quotas: Quotas,
}

impl Gate {
    pub fn new(ledger: Arc<Ledger>, admin_token: &str) -> Self {
        Self { ledger, admin: Admin::new(admin_token), quotas: Quotas::default() }
    }

    /// A method with no stated policy is refused.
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
