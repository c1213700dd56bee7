//! Letting a caller make a call, or saying why not.

use std::sync::Arc;

use super::{
    Caller, Pass,
    policy::{self, Need},
    quota::{Allowance, Hold},
    secret::{ADMIN, Admin},
    share::Shares,
    validity::{Rechecks, invalid},
};
use crate::{
    error::Result,
    id::CampaignId,
    ledger::Ledger,
    limits::{CALLS, FAILED_SIGN_INS, STREAMS_PER_TOKEN},
    metrics::METRICS,
    pb::Role,
    refusal, require,
};

pub struct Gate {
    pub ledger: Arc<Ledger>,
    pub(super) admin: Admin,
    pub(super) shares: Shares,
    pub(super) failed_sign_ins: Allowance,
    pub(super) rechecks: Arc<Rechecks>,
}

pub struct StreamPermit {
    _counted: Hold,
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        METRICS.streams.dec();
    }
}

impl Gate {
    pub fn new(ledger: Arc<Ledger>, admin_token: &str) -> Self {
        Self {
            rechecks: Arc::new(Rechecks::new(ledger.store.clone())),
            ledger,
            admin: Admin::new(admin_token),
            shares: Shares::default(),
            failed_sign_ins: Allowance::new(FAILED_SIGN_INS),
        }
    }

    /// A method with no stated policy is refused.
    pub async fn admit(&self, caller: &Caller, method: &str, campaign: &str) -> Result<Pass> {
        let need =
            policy::of(method).ok_or_else(|| refusal!(NotAllowed, "{method} has no policy, so nobody may call it"))?;
        // Its body may have come long after its token did.
        caller.validity.check().await?;
        let is_admin = caller.role() == Role::Admin;
        let share = caller.seat.share.clone();
        require!(
            is_admin || share.calls.spend(),
            RateLimited,
            "this token may make {} calls a second; slow down, then retry",
            CALLS.per_second
        );

        match need {
            Need::Admin | Need::AdminOfCampaign => {
                require!(is_admin, NotAllowed, "that takes the admin token; ask whoever runs the server");
            }
            Need::Gm | Need::AnyGm => {
                require!(caller.is_gm(), NotAllowed, "that is the GM's to do; ask them");
            }
            Need::Actor => {
                require!(caller.role() != Role::Viewer, NotAllowed, "a viewer's token only reads");
            }
            Need::Table | Need::AnyToken => {}
        }
        if matches!(need, Need::Admin | Need::AnyGm | Need::AnyToken) {
            return Ok(Pass { caller: caller.clone(), campaign: None, share });
        }
        CampaignId::parse(campaign)?;
        // The same answer whether or not the other campaign exists.
        require!(
            is_admin || caller.token.campaign == campaign,
            NotAllowed,
            "this token opens only the campaign {:?}",
            caller.token.campaign
        );
        let opened = self.ledger.campaign(campaign).await?;
        if !is_admin && !caller.token.opens(&opened.listing.campaign) {
            return Err(invalid());
        }
        let share = if is_admin { self.shares.of(&[ADMIN, campaign].join(" "), "") } else { share };
        Ok(Pass { caller: caller.clone(), campaign: Some(opened), share })
    }

    /// Counts a stream against its token until the permit is dropped.
    pub fn open_stream(&self, caller: &Caller) -> Result<StreamPermit> {
        let counted = caller.seat.share.streams.try_take(1);
        let counted = counted.ok_or_else(|| {
            refusal!(TooManyStreams, "this token has {STREAMS_PER_TOKEN} streams open; close one first")
        })?;
        METRICS.streams.inc();
        Ok(StreamPermit { _counted: counted })
    }
}
