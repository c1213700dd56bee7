//! The flags of `serve`. Each has an environment variable.

use std::{
    io::IsTerminal,
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use http::HeaderValue;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

use super::tls::{self, Door, OwnCertificates};
use crate::home_network;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";

#[derive(Args, Clone, Debug, Default)]
pub struct StoreOptions {
    /// Where the store, its snapshots and the admin token are kept [default: the platform's data folder]
    #[arg(long, env = "CAMPAIGN_LEDGER_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Where backups are kept, best on another disk [default: backups, in the data folder]
    #[arg(long, env = "CAMPAIGN_LEDGER_BACKUP_DIR", value_name = "DIR")]
    pub backup_dir: Option<PathBuf>,
    /// Keep the log and the tokens in PostgreSQL, as postgres://USER@HOST/DATABASE
    #[arg(long, env = "CAMPAIGN_LEDGER_STORE", value_name = "URL", hide_env_values = true)]
    pub store: Option<String>,
}

pub fn default_data_dir() -> Option<PathBuf> {
    directories::ProjectDirs::from("", "", "campaign-ledger").map(|dirs| dirs.data_local_dir().to_owned())
}

impl StoreOptions {
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        self.data_dir.clone().or_else(default_data_dir).context("this account has no home folder; pass --data-dir")
    }

    /// The command line that restores this very store.
    pub fn restore_command(&self) -> String {
        let flag = |name: &str, path: &Option<PathBuf>| {
            let quoted = path.as_ref().map(|path| path.display().to_string().replace('\'', r"'\''"));
            quoted.map(|path| format!(" {name} '{path}'")).unwrap_or_default()
        };
        format!(
            "campaign-ledger restore --force{}{}",
            flag("--data-dir", &self.data_dir),
            flag("--backup-dir", &self.backup_dir)
        )
    }

    pub fn backup_dir(&self) -> anyhow::Result<PathBuf> {
        self.backup_dir.clone().map_or_else(|| Ok(self.data_dir()?.join("backups")), Ok)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    /// For people: starts, stops and faults
    Text,
    /// For collectors: also one line for each call, with its request id
    Json,
}

#[derive(Args, Debug)]
pub struct ServeOptions {
    /// Add two sample campaigns, if they are not there yet
    #[arg(long, env = "CAMPAIGN_LEDGER_DEMO", value_parser = BoolishValueParser::new())]
    pub demo: bool,
    /// The address for gRPC, JSON and the console
    #[arg(long, env = "CAMPAIGN_LEDGER_LISTEN", value_name = "HOST:PORT", default_value = DEFAULT_ADDRESS, value_parser = address)]
    pub listen: SocketAddr,
    /// Let in the phones on this machine's home network, with a certificate that the server makes
    #[arg(long, env = "CAMPAIGN_LEDGER_LAN", value_parser = BoolishValueParser::new())]
    pub lan: bool,
    #[command(flatten)]
    pub storage: StoreOptions,
    /// Read the admin token from this file; CAMPAIGN_LEDGER_ADMIN_TOKEN gives it directly
    #[arg(long, env = "CAMPAIGN_LEDGER_ADMIN_TOKEN_FILE", value_name = "FILE")]
    pub admin_token_file: Option<PathBuf>,
    /// A page's origin that may call the API, such as http://localhost:5173; repeat it for more
    #[arg(long, env = "CAMPAIGN_LEDGER_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin_header)]
    pub allow_origin: Vec<HeaderValue>,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, env = "CAMPAIGN_LEDGER_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The PEM key of that certificate
    #[arg(long, env = "CAMPAIGN_LEDGER_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Listen beyond this machine without TLS, behind a proxy that provides it
    #[arg(long, env = "CAMPAIGN_LEDGER_ALLOW_PLAINTEXT", value_parser = BoolishValueParser::new())]
    pub allow_plaintext: bool,
    /// The address that people reach the server at, for sign-in links
    #[arg(long, env = "CAMPAIGN_LEDGER_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    pub public_url: Option<String>,
    /// Serve /metrics here too, with no token; on the main address it takes the admin's
    #[arg(long, env = "CAMPAIGN_LEDGER_METRICS_LISTEN", value_name = "HOST:PORT", value_parser = address)]
    pub metrics_listen: Option<SocketAddr>,
    /// How logs are written to stderr; RUST_LOG picks what is logged
    #[arg(long, env = "CAMPAIGN_LEDGER_LOG_FORMAT", value_enum, default_value = "text")]
    pub log_format: LogFormat,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write it as {DEFAULT_ADDRESS}"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".to_owned())
}

/// An origin as a browser sends it: scheme, host and port, and nothing more.
fn origin(text: &str) -> Result<String, String> {
    let is_origin = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.path() == "/"
            && url.query().is_none()
            && url.username().is_empty()
            && !text.contains(['*', '#'])
    };
    let url = url::Url::parse(text)
        .ok()
        .filter(is_origin)
        .ok_or("give a scheme, a host and a port alone, such as http://localhost:5173")?;
    Ok(url.origin().ascii_serialization())
}

fn origin_header(text: &str) -> Result<HeaderValue, String> {
    origin(text)?.parse().map_err(|error| format!("{error}"))
}

impl ServeOptions {
    /// What to bind. `--lan` widens loopback to every interface.
    pub fn address(&self) -> SocketAddr {
        let is_widened = self.lan && (self.listen.ip().is_loopback() || self.listen.ip().is_unspecified());
        if is_widened { (Ipv4Addr::UNSPECIFIED, self.listen.port()).into() } else { self.listen }
    }

    pub fn is_local(&self) -> bool {
        self.address().ip().is_loopback()
    }

    pub fn check(&self) -> anyhow::Result<()> {
        if self.lan && (self.tls_cert.is_some() || self.allow_plaintext || self.public_url.is_some()) {
            bail!(
                "--lan finds its own address and makes its own certificate; leave out --tls-cert, --allow-plaintext and --public-url"
            );
        }
        if self.lan && !self.listen.ip().is_unspecified() && !home_network::is_private(self.listen.ip()) {
            bail!("--lan is for a private address, and {} is not one", self.listen.ip());
        }
        if !self.is_local() && !self.lan && self.tls_cert.is_none() && !self.allow_plaintext {
            bail!(
                "on {} tokens would cross the network unencrypted. Pass --lan on a home network, --tls-cert and --tls-key, or --allow-plaintext behind a proxy that provides TLS",
                self.listen
            );
        }
        Ok(())
    }

    /// The URL on this machine, given the address that was bound.
    pub fn own_url(&self, mut bound: SocketAddr) -> String {
        if bound.ip().is_unspecified() {
            bound.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("{}://{bound}", if self.tls_cert.is_some() { "https" } else { "http" })
    }

    pub fn door(&self, data: &Path) -> anyhow::Result<Door> {
        Ok(match (&self.tls_cert, &self.tls_key) {
            (Some(chain), Some(key)) => Door::Tls(tls::acceptor(chain, key)?),
            _ if self.lan => {
                let certificates = OwnCertificates::new(data);
                // Making it now shows a failure at once, and gives a client a file to trust.
                home_network::addresses().first().map(|address| certificates.of((*address).into())).transpose()?;
                Door::HomeNetwork(certificates)
            }
            _ => Door::Plain,
        })
    }

    pub fn start_logging(&self) -> anyhow::Result<()> {
        let is_json = self.log_format == LogFormat::Json;
        let wanted = std::env::var("RUST_LOG").ok().filter(|wanted| !wanted.is_empty());
        let wanted = wanted.as_deref().unwrap_or(if is_json { "info" } else { "info,call=off" });
        let filter: Targets = wanted.parse().context("RUST_LOG takes a level, or a list such as info,call=off")?;
        // The transports' own tracing prints headers and frames, which can hold a token.
        let transports = ["h2", "hyper", "tonic", "tokio_postgres", "rustls"].map(|target| (target, LevelFilter::WARN));
        let filter = filter.with_targets(transports).with_target("sled", LevelFilter::ERROR);
        let logs =
            tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
        let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let logs = if is_json { logs.json().flatten_event(true).boxed() } else { logs.with_ansi(has_colour).boxed() };
        tracing_subscriber::registry().with(logs).with(filter).init();
        Ok(())
    }
}
