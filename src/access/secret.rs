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
