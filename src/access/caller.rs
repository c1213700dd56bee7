//! Someone whose token or session was valid when they called.

use std::sync::Arc;

use super::Seat;
use crate::{
    ledger::Author,
    paging::Encoding,
    pb::{self, Role},
};

#[derive(Clone)]
pub struct Caller {
    pub token: Arc<pb::Token>,
    /// The console session that they came by, if any.
    pub session: Option<Arc<str>>,
    pub seat: Arc<Seat>,
    /// How their answers are sent. `None` in this process, where an answer may have any size.
    pub encoding: Option<Encoding>,
    /// The ledger's count of revocations from before their token was looked up.
    pub revocations_seen: u64,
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
