//! Disputes and unsealings: what the table has said about the record. They fold in log order, and are never replayed.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    id, limits,
    pb::{self, DisputeStatus, Event, event::Body},
    refusal, require,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disputes {
    disputes: OrdMap<String, Arc<pb::Dispute>>,
    unsealed: OrdSet<u64>,
}

pub fn check_sequence(field: &str, sequence: u64, head: u64) -> Result {
    require!(sequence != 0, MissingField, "{field} is required; events count from 1");
    require!(sequence <= head, UnknownEvent, "there is no event {sequence}; the log ends at {head}");
    Ok(())
}

impl Disputes {
    pub fn absorb(&mut self, event: &Event, actor: &str) {
        match &event.body {
            Some(Body::DisputeOpened(e)) => {
                let dispute = pb::Dispute {
                    id: e.dispute.clone(),
                    status: DisputeStatus::Open.into(),
                    sequence: e.sequence,
                    claim: e.claim.clone(),
                    opened_by: actor.to_owned(),
                    opened_sequence: event.sequence,
                    ..Default::default()
                };
                self.disputes.insert(e.dispute.clone(), Arc::new(dispute));
            }
            Some(Body::DisputeResolved(e)) => {
                if let Some(dispute) = self.disputes.get_mut(&e.dispute).map(Arc::make_mut) {
                    dispute.set_status(if e.amended { DisputeStatus::Amended } else { DisputeStatus::Upheld });
                    dispute.ruling = e.ruling.clone();
                    dispute.resolved_sequence = event.sequence;
                }
            }
            Some(Body::EventUnsealed(e)) => drop(self.unsealed.insert(e.sequence)),
            _ => {}
        }
    }

    pub fn is_unsealed(&self, sequence: u64) -> bool {
        self.unsealed.contains(&sequence)
    }

    /// The disputes as they stood at a point, oldest first.
    pub fn as_of(&self, as_of: u64) -> Vec<pb::Dispute> {
        let opened = self.disputes.values().filter(|dispute| dispute.opened_sequence <= as_of);
        let mut disputes: Vec<pb::Dispute> = opened.map(|dispute| pb::Dispute::clone(dispute)).collect();
        for dispute in disputes.iter_mut().filter(|dispute| dispute.resolved_sequence > as_of) {
            dispute.status = DisputeStatus::Open.into();
            dispute.ruling = String::new();
            dispute.resolved_sequence = 0;
        }
        disputes.sort_by_key(|dispute| dispute.opened_sequence);
        disputes
    }

    pub fn make_id(&self, command: &mut pb::OpenDispute) {
        id::fill(&mut command.dispute, &command.claim, "dispute", |id| self.disputes.contains_key(id));
    }

    pub fn open(&self, command: &pb::OpenDispute, head: u64) -> Result<pb::DisputeOpened> {
        let claim = limits::required_text("claim", &command.claim)?;
        id::check("dispute", &command.dispute)?;
        check_sequence("sequence", command.sequence, head)?;
        let dispute = command.dispute.clone();
        require!(!self.disputes.contains_key(&dispute), IdTaken, "the dispute id {dispute:?} is taken; pick another");
        Ok(pb::DisputeOpened { dispute, sequence: command.sequence, claim })
    }

    pub fn resolve(&self, command: &pb::ResolveDispute) -> Result<pb::DisputeResolved> {
        let id = &command.dispute;
        let ruling = limits::required_text("ruling", &command.ruling)?;
        id::check("dispute", id)?;
        let dispute = self
            .disputes
            .get(id)
            .ok_or_else(|| refusal!(UnknownDispute, "there is no dispute {id:?}; the state lists their ids"))?;
        require!(
            dispute.status() == DisputeStatus::Open,
            DisputeClosed,
            "{id:?} has its ruling; open a new dispute to take it up again"
        );
        Ok(pb::DisputeResolved { dispute: id.clone(), ruling, amended: command.amendment.is_some() })
    }
}
