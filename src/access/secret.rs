//! Random secrets and their hashes, and the admin's token, which is the one that is not stored.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::pb::{self, Role};

/// The id of the admin's token.
pub const ADMIN: &str = "admin";
pub const ID_BYTES: usize = 8;

pub fn new_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// A credential's secret is `cl_ID_RANDOM`.
pub struct Secret {
    pub id: String,
    pub text: String,
}

impl Secret {
    fn of(id: &[u8], random: &[u8]) -> Self {
        let id = hex::encode(&id[..ID_BYTES]);
        Self { text: format!("cl_{id}_{}", hex::encode(random)), id }
    }

    pub fn new() -> Self {
        Self::of(&rand::random::<[u8; ID_BYTES]>(), &rand::random::<[u8; 32]>())
    }

    /// For a link, which must make a QR code that a phone reads from across a table.
    pub fn short() -> Self {
        Self::of(&rand::random::<[u8; ID_BYTES]>(), &rand::random::<[u8; 16]>())
    }

    /// The session that one browser gets from one link, so that it can ask again if the answer is lost. A browser with
    /// no mark that is too long to guess gets none.
    pub fn from_link(code: &str, device: &str) -> Option<Self> {
        let part = |purpose: &str| hash(&format!("{purpose} {code} {device}"));
        (device.len() >= 32).then(|| Self::of(&part("id"), &part("session")))
    }
}

pub fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

pub struct Admin {
    pub hash: [u8; 32],
    /// What the admin's links and sessions name as their parent. A new admin token ends them.
    pub mark: String,
    pub token: Arc<pb::Token>,
}

impl Admin {
    pub fn new(secret: &str) -> Self {
        let token =
            pb::Token { token_id: ADMIN.into(), name: "GM".into(), role: Role::Admin.into(), ..Default::default() };
        let mark = format!("{ADMIN}-{}", hex::encode(&hash(&format!("mark {secret}"))[..ID_BYTES]));
        Self { hash: hash(secret), mark, token: Arc::new(token) }
    }
}
