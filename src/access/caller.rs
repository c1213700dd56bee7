//! Someone whose token or session was valid when they called.

use std::sync::Arc;

use crate::{
    ledger::Author,
    pb::{self, Role},
};

#[derive(Clone, Debug)]
pub struct Caller {
    pub token: Arc<pb::Token>,
    /// The console session that they came by, if any.
    pub(super) session: Option<Arc<str>>,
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
