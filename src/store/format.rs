//! What every store keeps, and the version that it keeps it in.

use bytes::Bytes;

use crate::{
    error::Result,
    pb::{self, Credential},
    require,
};

/// The version of entries, archives and PostgreSQL's tables. Format 2 is the same but for its redactions, which list
/// the words that they hide. Format 1 also lacks actions, undo and held tasks.
pub const FORMAT: u32 = 3;
/// The version of tokens, links and sessions. In format 1 a token names its campaign only by its id.
pub const CREDENTIAL_FORMAT: u32 = 2;

/// A read stops at the first entry that brings it past this.
pub const READ_BYTES: usize = 256 << 10;

pub fn check_format(what: &str, format: u32) -> Result {
    check_format_up_to(FORMAT, what, format)
}

pub fn check_format_up_to(newest: u32, what: &str, format: u32) -> Result {
    require!(
        format <= newest,
        NewerFormat,
        "{what} has format {format}, and this release reads up to {newest}; upgrade campaign-ledger"
    );
    Ok(())
}

/// The bytes of one entry, and the sequence of its last event.
#[derive(Clone, PartialEq, prost::Message)]
pub struct RawEntry {
    #[prost(uint64, tag = "1")]
    pub last: u64,
    #[prost(bytes = "bytes", tag = "2")]
    pub bytes: Bytes,
}

/// Where a log ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tip {
    pub head: u64,
    /// The last bytes of its last entry, which tell it from another log of the same length. Empty if they don't matter.
    pub ending: Vec<u8>,
}

impl Tip {
    pub fn at(head: u64) -> Self {
        Self { head, ending: Vec::new() }
    }
}

/// A published campaign.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// Its log. A log has a number before it has a name, so that an import can be published last.
    pub number: u64,
    pub campaign: pb::Campaign,
}

/// All that is kept of a campaign that was deleted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deleted {
    pub id: String,
    pub identity: String,
}

impl Deleted {
    pub fn of(campaign: &pb::Campaign) -> Self {
        Self { id: campaign.id.clone(), identity: campaign.identity.clone() }
    }

    /// It is stored as a listing with no id, which has the id that it had for a name.
    pub(super) fn to_stored(&self) -> pb::Campaign {
        pb::Campaign { name: self.id.clone(), identity: self.identity.clone(), ..Default::default() }
    }

    /// `None` for one that was deleted before campaigns had identities.
    pub(super) fn from_stored(stored: pb::Campaign) -> Option<Self> {
        (stored.id.is_empty() && !stored.identity.is_empty())
            .then_some(Self { id: stored.name, identity: stored.identity })
    }
}

impl Credential {
    pub fn id(&self) -> &str {
        self.token.as_ref().map_or("", |token| &token.token_id)
    }

    pub fn campaign(&self) -> &str {
        self.token.as_ref().map_or("", |token| &token.campaign)
    }

    pub fn is_revoked(&self) -> bool {
        self.token.as_ref().is_none_or(|token| token.revoked)
    }
}
