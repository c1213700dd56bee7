//! What every part of the bot shares.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{memory::Memory, rest::Rest};
use crate::{client::Client, pb};

pub struct Bot {
    /// Its id at Discord.
    pub application: String,
    pub rest: Rest,
    /// It has no token. Each call is signed with that of the person whom it is for.
    pub ledger: Client,
    pub memory: Arc<Memory>,
    /// By the id of the interaction that made each. They are lost in a restart, and their buttons then say so.
    pub offers: Mutex<HashMap<String, Offer>>,
    /// Held while tokens are made or ended, so that two such commands can't cross.
    pub setting_up: tokio::sync::Mutex<()>,
}

/// A command whose terms were shown, and which waits for its button.
#[derive(Clone)]
pub struct Offer {
    pub user: String,
    pub request: pb::ExecuteRequest,
    pub heading: String,
    pub terms: Vec<String>,
    pub made: Instant,
    pub was_sent: bool,
}

impl Bot {
    pub fn new(application: String, rest: Rest, ledger: Client, memory: Arc<Memory>) -> Self {
        Self { application, rest, ledger, memory, offers: Mutex::default(), setting_up: Default::default() }
    }
}
