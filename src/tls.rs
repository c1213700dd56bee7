//! The cryptography behind TLS, for the server and for its link to PostgreSQL.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

// rustls marks *ring* as deprecated for lacking post-quantum key exchange. It is used because it builds anywhere Rust does.
#[allow(deprecated)]
pub fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
