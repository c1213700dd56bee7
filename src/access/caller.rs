//! Someone whose token or session was valid when they called.

use std::sync::Arc;

use super::{Seat, validity::Validity};
use crate::{
    game::spec::CommandSpec,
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
    pub validity: Arc<Validity>,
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

    /// Whether their token lets them send a command. `character` is whom it is for, or empty.
    pub fn may_send(&self, command: &CommandSpec, character: &str) -> bool {
        let is_own = if character.is_empty() { self.role() == Role::Player } else { self.plays(character) };
        self.is_gm() || (command.is_for_players && is_own)
    }

    pub fn author(&self) -> Author {
        Author { token_id: self.token.token_id.clone(), name: self.token.name.clone(), role: self.role() }
    }
}
