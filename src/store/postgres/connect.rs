//! From a `postgres://` URL, and the variables that `psql` reads, to a pool of connections.

use std::{fmt::Display, net::IpAddr, time::Duration};

use deadpool_postgres::{Manager, Pool, Runtime};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{
    error::{Error, Result},
    refusal,
};

pub const CONNECTIONS: usize = 16;
/// For each host, so that a URL with several gets to the next within a call's deadline.
const CONNECT_WITHIN: Duration = Duration::from_secs(3);
/// The client library knows none of these.
const TLS_OPTIONS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

/// The URL may hold a password, so no message repeats it.
fn invalid(error: impl Display) -> Error {
    refusal!(InvalidField, "the --store URL can't be used: {error}")
}

struct Settings<'a, V> {
    address: &'a str,
    query: &'a str,
    variable: V,
}

impl<V: Fn(&str) -> Option<String>> Settings<'_, V> {
    fn variable(&self, name: &str) -> Option<String> {
        (self.variable)(name).filter(|value| !value.is_empty())
    }

    /// From the URL, or else from its variable: `sslmode` from `PGSSLMODE`.
    fn option(&self, name: &str) -> Option<String> {
        let given = url::form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| key == name);
        given.map(|(_, value)| value.into_owned()).or_else(|| self.variable(&format!("PG{}", name.to_uppercase())))
    }

    fn config(&self) -> Result<Config> {
        let is_known = |pair: &&str| !TLS_OPTIONS.contains(&pair.split('=').next().unwrap_or_default());
        let known: Vec<&str> = self.query.split('&').filter(is_known).collect();
        let mut config: Config =
            format!("{}?{}", self.address, known.join("&")).parse().map_err(|error: tokio_postgres::Error| {
                invalid(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
            })?;
        if config.get_hosts().is_empty() {
            // A certificate is checked against a name, and an address must then serve as one.
            let mut hosts: Vec<String> = config.get_hostaddrs().iter().map(IpAddr::to_string).collect();
            hosts.extend(self.variable("PGHOST").filter(|_| hosts.is_empty()));
            hosts.iter().for_each(|host| _ = config.host(host));
        }
        if let Some(port) = self.variable("PGPORT").filter(|_| config.get_ports().is_empty()) {
            config.port(port.parse().map_err(|_| invalid("PGPORT is not a port"))?);
        }
        if let Some(user) = self.variable("PGUSER").filter(|_| config.get_user().is_none()) {
            config.user(user);
        }
        if let Some(database) = self.variable("PGDATABASE").filter(|_| config.get_dbname().is_none()) {
            config.dbname(database);
        }
        if let Some(password) = self.variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_WITHIN);
        }
        let mode = if self.wants_tls(&config)? { SslMode::Require } else { SslMode::Disable };
        config.ssl_mode(mode).application_name("campaign-ledger");
        Ok(config)
    }

    /// TLS is always verified, and is on unless the database is on this machine or `sslmode` is `disable`.
    fn wants_tls(&self, config: &Config) -> Result<bool> {
        // Where there are addresses, they are what is connected to.
        let is_local = match config.get_hostaddrs() {
            [] => config.get_hosts().iter().all(is_local),
            addresses => addresses.iter().all(IpAddr::is_loopback),
        };
        match self.option("sslmode").as_deref() {
            Some("disable") => Ok(false),
            Some("require" | "verify-ca" | "verify-full") => Ok(true),
            None | Some("prefer" | "allow") => {
                Ok(!is_local || self.option("sslrootcert").is_some() || self.option("sslcert").is_some())
            }
            Some(other) => Err(invalid(format_args!("{other:?} is not an sslmode"))),
        }
    }

    fn tls(&self, is_on: bool) -> Result<ClientConfig> {
        let certificates = |name: &str, path: &str| {
            let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            read.map_err(|error| invalid(format_args!("{name} {path}: {error}")))
        };
        let mut roots = RootCertStore::empty();
        match self.option("sslrootcert").filter(|path| path != "system") {
            Some(path) => drop(roots.add_parsable_certificates(certificates("sslrootcert", &path)?)),
            None if is_on => drop(roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs)),
            None => {}
        }
        let builder = ClientConfig::builder_with_provider(crate::tls::provider());
        let builder = builder.with_safe_default_protocol_versions().map_err(invalid)?.with_root_certificates(roots);
        match (self.option("sslcert"), self.option("sslkey")) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(chain), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(&key)
                    .map_err(|error| invalid(format_args!("sslkey {key}: {error}")))?;
                builder.with_client_auth_cert(certificates("sslcert", &chain)?, key).map_err(invalid)
            }
            _ => Err(invalid("sslcert and sslkey go together")),
        }
    }
}

fn settings<V>(url: &str, variable: V) -> Settings<'_, V> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    Settings { address, query, variable }
}

pub fn pool(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Pool> {
    let settings = settings(url, variable);
    let config = settings.config()?;
    let connector = MakeRustlsConnect::new(settings.tls(config.get_ssl_mode() == SslMode::Require)?);
    Pool::builder(Manager::new(config, connector))
        .max_size(CONNECTIONS)
        .runtime(Runtime::Tokio1)
        .build()
        .map_err(invalid)
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_on_whenever_the_connection_could_leave_this_machine() {
        for (url, has_tls) in [
            ("postgres://u@localhost/d", false),
            ("postgres:///d?host=/run/postgresql", false),
            ("postgres:///d?hostaddr=127.0.0.1", false),
            ("postgres://u@db.example/d?sslmode=disable", false),
            ("postgres://u@db.example/d", true),
            ("postgres://u@localhost,db.example/d", true),
            ("postgres:///d?hostaddr=192.0.2.1", true),
            ("postgres://u@localhost/d?hostaddr=192.0.2.1", true),
            ("postgres:///d", true),
        ] {
            let config =
                settings(url, |name: &str| (name == "PGHOST").then(|| "db.example".to_owned())).config().unwrap();
            assert_eq!(
                (config.get_ssl_mode() == SslMode::Require, config.get_hosts().is_empty()),
                (has_tls, false),
                "{url}"
            );
        }
    }
}
