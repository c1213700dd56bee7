//! From a `postgres://` URL to a pool of connections.

use std::{net::IpAddr, time::Duration};

use deadpool_postgres::{Hook, HookError, Manager, Pool, Runtime};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{error::Result, refusal};

const CONNECTIONS: usize = 16;
const WAIT: Duration = Duration::from_secs(5);

/// A commit must be on the database's disk before it is acknowledged, whatever that server's default.
const BE_DURABLE: &str =
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// TLS is always verified, and is on unless the database is on this machine or the URL says `sslmode=disable`.
pub fn pool(url: &str) -> Result<Pool> {
    // The URL may hold a password, so no message repeats it.
    let invalid = |error: &dyn std::fmt::Display| refusal!(InvalidField, "the --store URL can't be used: {error}");
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let option =
        |name: &str| url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value);
    let others: Vec<&str> =
        query.split('&').filter(|pair| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert=")).collect();
    let mut config: Config = format!("{address}?{}", others.join("&")).parse().map_err(|error| invalid(&error))?;
    let tls = match option("sslmode").as_deref() {
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        None | Some("prefer" | "allow") => option("sslrootcert").is_some() || !config.get_hosts().iter().all(is_local),
        Some(other) => return Err(invalid(&format_args!("{other:?} is not an sslmode"))),
    };
    config.ssl_mode(if tls { SslMode::Require } else { SslMode::Disable }).application_name("campaign-ledger");

    let mut roots = RootCertStore::empty();
    match option("sslrootcert").filter(|path| path != "system") {
        Some(path) => {
            let certificates = CertificateDer::pem_file_iter(&*path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            roots.add_parsable_certificates(
                certificates.map_err(|error| invalid(&format_args!("sslrootcert {path}: {error}")))?,
            );
        }
        None if tls => drop(roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs)),
        None => {}
    }
    let builder = ClientConfig::builder_with_provider(crate::tls::provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| invalid(&error))?;
    let connector = MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth());
    let be_durable = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
        Box::pin(async { client.batch_execute(BE_DURABLE).await.map_err(HookError::Backend) })
    });
    let pool = Pool::builder(Manager::new(config, connector)).max_size(CONNECTIONS).post_create(be_durable);
    pool.runtime(Runtime::Tokio1)
        .wait_timeout(Some(WAIT))
        .create_timeout(Some(WAIT))
        .build()
        .map_err(|error| invalid(&error))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}
