//! Disputes and unsealings: what the table has said about the record. They fold in log order, and are never replayed.

use std::{ops::RangeInclusive, sync::Arc};

use imbl::{OrdMap, OrdSet};
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    game::Sender,
    id,
    ledger::author::Author,
    limits::{self, OPEN_DISPUTES_PER_GM, OPEN_DISPUTES_PER_PLAYER},
    pb::{self, DisputeStatus, Event, event::Body},
    refusal, require,
};

/// The state holds so many open disputes, and as many others, up to so many bytes of each.
const IN_STATE: usize = 100;
const IN_STATE_BYTES: usize = 256 << 10;

/// A dispute is known here by the event that opened it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disputes {
    disputes: OrdMap<u64, Arc<Row>>,
    by_id: OrdMap<String, u64>,
    unsealed: OrdSet<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Row {
    /// As it was opened.
    opened: pb::Dispute,
    token_id: String,
    /// Oldest first. All but the last were taken back.
    rulings: Vec<Ruling>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ruling {
    text: String,
    amended: bool,
    sequence: u64,
    reopened_sequence: Option<u64>,
}

/// A dispute at one point in the log.
pub struct Standing<'a> {
    opened: &'a pb::Dispute,
    ruling: Option<&'a Ruling>,
}

impl Row {
    fn as_of(&self, as_of: u64) -> Standing<'_> {
        let last = self.rulings.iter().rfind(|ruling| ruling.sequence <= as_of);
        let ruling = last.filter(|ruling| ruling.reopened_sequence.is_none_or(|reopened| as_of < reopened));
        Standing { opened: &self.opened, ruling }
    }

    fn is_open(&self) -> bool {
        self.as_of(u64::MAX).ruling.is_none()
    }
}

impl Standing<'_> {
    pub fn status(&self) -> DisputeStatus {
        match self.ruling {
            None => DisputeStatus::Open,
            Some(ruling) if ruling.amended => DisputeStatus::Amended,
            Some(_) => DisputeStatus::Upheld,
        }
    }

    /// The event that is challenged.
    pub fn sequence(&self) -> u64 {
        self.opened.sequence
    }

    pub fn message(&self) -> pb::Dispute {
        pb::Dispute {
            status: self.status().into(),
            ruling: self.ruling.map(|ruling| ruling.text.clone()).unwrap_or_default(),
            resolved_sequence: self.ruling.map_or(0, |ruling| ruling.sequence),
            ..self.opened.clone()
        }
    }
}

pub fn check_sequence(field: &str, sequence: u64, head: u64) -> Result {
    require!(sequence != 0, MissingField, "{field} is required; events count from 1");
    require!(sequence <= head, UnknownEvent, "there is no event {sequence}; the log ends at {head}");
    Ok(())
}

fn first_few<'a>(disputes: impl Iterator<Item = Standing<'a>>) -> impl Iterator<Item = pb::Dispute> {
    let mut bytes = 0;
    disputes.take(IN_STATE).map(|dispute| dispute.message()).take_while(move |dispute| {
        bytes += dispute.encoded_len();
        bytes <= IN_STATE_BYTES
    })
}

impl Disputes {
    pub fn absorb(&mut self, event: &Event, actor: &str, token_id: &str) {
        match &event.body {
            Some(Body::DisputeOpened(e)) => {
                let opened = pb::Dispute {
                    id: e.dispute.clone(),
                    sequence: e.sequence,
                    claim: e.claim.clone(),
                    opened_by: actor.to_owned(),
                    opened_sequence: event.sequence,
                    ..Default::default()
                };
                self.by_id.insert(e.dispute.clone(), event.sequence);
                self.disputes
                    .insert(event.sequence, Arc::new(Row { opened, token_id: token_id.into(), rulings: vec![] }));
            }
            Some(Body::DisputeResolved(e)) => {
                let text = e.ruling.clone();
                let ruling = Ruling { text, amended: e.amended, sequence: event.sequence, reopened_sequence: None };
                if let Some(row) = self.row_mut(&e.dispute) {
                    row.rulings.push(ruling);
                }
            }
            Some(Body::DisputeReopened(e)) => {
                if let Some(ruling) = self.row_mut(&e.dispute).and_then(|row| row.rulings.last_mut()) {
                    ruling.reopened_sequence = Some(event.sequence);
                }
            }
            Some(Body::EventUnsealed(e)) => drop(self.unsealed.insert(e.sequence)),
            _ => {}
        }
    }

    fn row_mut(&mut self, id: &str) -> Option<&mut Row> {
        self.disputes.get_mut(self.by_id.get(id)?).map(Arc::make_mut)
    }

    pub fn is_unsealed(&self, sequence: u64) -> bool {
        self.unsealed.contains(&sequence)
    }

    pub fn unsealed_count(&self) -> usize {
        self.unsealed.len()
    }

    /// The event that opened a dispute.
    pub fn opening(&self, id: &str) -> Option<u64> {
        self.by_id.get(id).copied()
    }

    /// Those that were opened within a range, oldest first, as they stood at a point.
    pub fn list(&self, opened: RangeInclusive<u64>, as_of: u64) -> impl DoubleEndedIterator<Item = Standing<'_>> {
        let (from, to) = (*opened.start(), as_of.min(*opened.end()));
        (from <= to).then(|| self.disputes.range(from..=to)).into_iter().flatten().map(move |(_, row)| row.as_of(as_of))
    }

    /// Gives a state its point in the log, with the few disputes that it holds there. It counts the rest.
    pub fn fill(&self, state: &mut pb::State, as_of: u64) {
        state.sequence = as_of;
        let all = || self.list(0..=as_of, as_of);
        let open = || all().filter(|dispute| dispute.ruling.is_none());
        let ruled = all().rev().filter(|dispute| dispute.ruling.is_some());
        state.disputes = first_few(open()).chain(first_few(ruled)).collect();
        state.disputes.sort_by_key(|dispute| dispute.opened_sequence);
        state.open_disputes = open().count() as i32;
        state.disputes_omitted = (all().count() - state.disputes.len()) as i32;
    }

    pub fn make_id(&self, command: &mut pb::OpenDispute) {
        id::fill(&mut command.dispute, &command.claim, "dispute", |id| self.by_id.contains_key(id));
    }

    pub fn open(&self, command: &pb::OpenDispute, author: &Author, head: u64) -> Result<pb::DisputeOpened> {
        let claim = limits::required_text("claim", &command.claim)?;
        id::check("dispute", &command.dispute)?;
        check_sequence("sequence", command.sequence, head)?;
        let dispute = command.dispute.clone();
        require!(!self.by_id.contains_key(&dispute), IdTaken, "the dispute id {dispute:?} is taken; pick another");
        let most = if author.sender() == Sender::Gm { OPEN_DISPUTES_PER_GM } else { OPEN_DISPUTES_PER_PLAYER };
        let own = self.disputes.values().filter(|row| row.token_id == author.token_id && row.is_open());
        require!(
            own.count() < most,
            TooManyDisputes,
            "this token has {most} disputes open; the GM must rule on one first"
        );
        Ok(pb::DisputeOpened { dispute, sequence: command.sequence, claim })
    }

    pub fn resolve(&self, command: &pb::ResolveDispute) -> Result<pb::DisputeResolved> {
        let id = &command.dispute;
        let ruling = limits::required_text("ruling", &command.ruling)?;
        id::check("dispute", id)?;
        let row = self.opening(id).and_then(|opening| self.disputes.get(&opening));
        let row = row.ok_or_else(|| {
            refusal!(UnknownDispute, "there is no dispute {id:?}; list the disputes to see their ids")
        })?;
        require!(row.is_open(), DisputeClosed, "{id:?} has its ruling; open a new dispute to take it up again");
        Ok(pb::DisputeResolved { dispute: id.clone(), ruling, amended: command.amendment.is_some() })
    }
}
