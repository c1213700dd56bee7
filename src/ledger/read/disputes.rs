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
    /// The rulings that were taken back, by dispute.
    overturned: OrdMap<String, Vec<Overturned>>,
    unsealed: OrdSet<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Overturned {
    /// The dispute while that ruling stood.
    ruled: Arc<pb::Dispute>,
    reopened_sequence: u64,
}

fn reopened(dispute: &pb::Dispute) -> pb::Dispute {
    pb::Dispute { status: DisputeStatus::Open.into(), ruling: String::new(), resolved_sequence: 0, ..dispute.clone() }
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
            Some(Body::DisputeReopened(e)) => {
                if let Some(dispute) = self.disputes.get_mut(&e.dispute) {
                    let ruled = std::mem::replace(dispute, Arc::new(reopened(dispute)));
                    let overturned = Overturned { ruled, reopened_sequence: event.sequence };
                    self.overturned.entry(e.dispute.clone()).or_default().push(overturned);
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
        let mut disputes: Vec<pb::Dispute> = opened.map(|dispute| self.as_it_stood(dispute, as_of)).collect();
        disputes.sort_by_key(|dispute| dispute.opened_sequence);
        disputes
    }

    fn as_it_stood(&self, dispute: &pb::Dispute, as_of: u64) -> pb::Dispute {
        let earlier = self.overturned.get(&dispute.id).into_iter().flatten();
        let mut rulings = earlier.filter(|row| as_of < row.reopened_sequence).map(|row| &*row.ruled).chain([dispute]);
        rulings.find(|ruled| ruled.resolved_sequence <= as_of).cloned().unwrap_or_else(|| reopened(dispute))
    }

    /// Today's disputes of the events that match.
    pub fn of_events(&self, matches: impl Fn(u64) -> bool) -> Vec<pb::Dispute> {
        let mut disputes: Vec<_> = self
            .disputes
            .values()
            .filter(|dispute| matches(dispute.sequence))
            .map(|dispute| pb::Dispute::clone(dispute))
            .collect();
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
