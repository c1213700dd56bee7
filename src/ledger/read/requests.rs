//! The request ids of a campaign's latest commands, and where each one's answer is in the log.

use std::collections::{HashMap, VecDeque};

use crate::limits::REMEMBERED_REQUESTS;

#[derive(Clone, Debug, Default)]
pub struct Requests {
    openings: HashMap<u64, u64>,
    order: VecDeque<u64>,
}

impl Requests {
    pub fn find(&self, key: u64) -> Option<u64> {
        self.openings.get(&key).copied()
    }

    pub fn remember(&mut self, key: u64, opening: u64) {
        if self.openings.insert(key, opening).is_none() {
            self.order.push_back(key);
        }
        if self.order.len() > REMEMBERED_REQUESTS {
            self.order.pop_front().map(|oldest| self.openings.remove(&oldest));
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.order.iter().flat_map(|key| [*key, self.find(*key).unwrap_or(0)]).flat_map(u64::to_le_bytes).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let pairs = bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter().map(|pair| pair.map(u64::from_le_bytes));
        Self {
            openings: pairs.clone().map(|[key, opening]| (key, opening)).collect(),
            order: pairs.map(|[key, _]| key).collect(),
        }
    }
}
