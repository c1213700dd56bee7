//! The state of players' requests and of debts. All of it is public.

use std::sync::Arc;

use imbl::{OrdMap, Vector};
use serde::{Deserialize, Serialize};

use super::used_ids::{IdOf, UsedIds};
use crate::pb;

/// How many answered requests are kept, for their players to see.
const ANSWERED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requests {
    /// Oldest first.
    pub open: Vector<Arc<pb::PlayerRequest>>,
    pub answered: Vector<Arc<pb::PlayerRequest>>,
    made: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Debts {
    pub open: OrdMap<String, Arc<pb::Debt>>,
    recorded: u64,
}

/// `request-4`. It says nothing of what was typed.
fn next_id(stem: &str, so_far: u64, is_taken: impl Fn(&str) -> bool) -> String {
    (so_far + 1..).map(|number| format!("{stem}-{number}")).find(|id| !is_taken(id)).unwrap_or_default()
}

impl Requests {
    pub fn find(&self, id: &str) -> Option<&pb::PlayerRequest> {
        self.open.iter().chain(&self.answered).find(|request| request.id == id).map(AsRef::as_ref)
    }

    pub fn next_id(&self, used: &UsedIds) -> String {
        next_id("request", self.made, |id| self.find(id).is_some() || used.has(IdOf::Request, id))
    }

    pub fn add(&mut self, request: pb::PlayerRequest) {
        self.made += 1;
        self.open.push_back(Arc::new(request));
    }

    pub fn answer(&mut self, event: &pb::RequestAnswered) {
        let Some(place) = self.open.iter().position(|request| request.id == event.player_request) else { return };
        let request = Arc::unwrap_or_clone(self.open.remove(place));
        self.answered.push_back(Arc::new(pb::PlayerRequest {
            status: event.status,
            reason: event.reason.clone(),
            ..request
        }));
        if self.answered.len() > ANSWERED {
            self.answered.pop_front();
        }
    }
}

impl Debts {
    pub fn next_id(&self, used: &UsedIds) -> String {
        next_id("debt", self.recorded, |id| self.open.contains_key(id) || used.has(IdOf::Debt, id))
    }

    pub fn add(&mut self, mut debt: pb::Debt) {
        // A loan goes by its task's id, which a debt could have too.
        if self.open.contains_key(&debt.id) {
            debt.id = self.next_id(&UsedIds::default());
        }
        self.recorded += 1;
        self.open.insert(debt.id.clone(), Arc::new(debt));
    }

    pub fn repay(&mut self, id: &str, amount: i32) {
        let Some(debt) = self.open.get_mut(id).map(Arc::make_mut) else { return };
        debt.amount = debt.amount.saturating_sub(amount);
        if debt.amount <= 0 {
            self.open.remove(id);
        }
    }
}
