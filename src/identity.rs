//! A campaign's identity. Its id is only a name, which another campaign may have once it is deleted.
//!
//! An identity starts with the *creation*: the start of the first entry's root, which copies and imports share. The rest
//! is drawn, or for a campaign that was stored without an identity it is the id, so that every node and file agrees.

use crate::{id, pb};

const CREATION_BYTES: usize = 6;
const DRAWN: char = '.';
const DERIVED: char = '-';

/// A root that can't be read gives zeros.
fn creation(first_root: &[u8]) -> String {
    hex::encode(first_root.first_chunk().unwrap_or(&[0; CREATION_BYTES]))
}

pub fn draw(first_root: &[u8]) -> String {
    format!("{}{DRAWN}{}", creation(first_root), hex::encode(rand::random::<[u8; 10]>()))
}

pub fn derive(first_root: &[u8], id: &str) -> String {
    format!("{}{DERIVED}{id}", creation(first_root))
}

pub fn has_creation(identity: &str, first_root: &[u8]) -> bool {
    identity.starts_with(&creation(first_root))
}

/// One from a file must be fit for a folder's name.
pub fn is_valid(identity: &str) -> bool {
    identity.split_once([DRAWN, DERIVED]).is_some_and(|(creation, rest)| id::is_valid(creation) && id::is_valid(rest))
}

/// Whether something that names an identity means this one. What names none is from before any was drawn.
pub fn means(named: &str, identity: &str) -> bool {
    named == identity || (named.is_empty() && !identity.contains(DRAWN))
}

impl pb::Token {
    pub fn opens(&self, campaign: &pb::Campaign) -> bool {
        self.campaign == campaign.id && means(&self.campaign_identity, &campaign.identity)
    }
}
