//! Finding the server, and the token for it.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use clap::Args;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{client::Client, server::local};

#[derive(Args)]
#[command(next_help_heading = "For every client verb")]
pub struct Connection {
    /// The campaign, in place of the one that `use` remembers
    #[arg(long, global = true, env = "CAMPAIGN_LEDGER_CAMPAIGN", value_name = "ID")]
    pub campaign: Option<String>,
    /// Print the API's answer as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The server; its token is read from CAMPAIGN_LEDGER_TOKEN [default: the one on this machine]
    #[arg(long, global = true, env = "CAMPAIGN_LEDGER_URL")]
    url: Option<String>,
    /// A PEM certificate to trust, for a server whose own is not from a public authority
    #[arg(long, global = true, env = "CAMPAIGN_LEDGER_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn data_dir() -> Option<PathBuf> {
    variable("CAMPAIGN_LEDGER_DATA_DIR").map(PathBuf::from)
}

fn admin_token() -> Option<String> {
    let from_file = || std::fs::read_to_string(variable("CAMPAIGN_LEDGER_ADMIN_TOKEN_FILE")?).ok();
    variable("CAMPAIGN_LEDGER_ADMIN_TOKEN").or_else(from_file).or_else(|| local::admin_token(data_dir()))
}

impl Connection {
    /// The server's URL, and whether it is the one on this machine.
    fn find_server(&self) -> (String, bool) {
        let local_url = local::url(data_dir());
        let url = self.url.as_deref().unwrap_or(&local_url).trim_end_matches('/');
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let is_local = url.replace("//localhost:", "//127.0.0.1:") == local_url;
        (url, is_local)
    }

    /// Whether the server can take commands. It needs no token.
    pub async fn is_healthy(&self) -> anyhow::Result<bool> {
        let (url, _) = self.find_server();
        let mut health = HealthClient::new(self.channel(&url)?);
        let answer = tokio::time::timeout(Duration::from_secs(5), health.check(HealthCheckRequest::default())).await;
        let answer = answer.ok().and_then(Result::ok).with_context(|| format!("no answer from {url}"))?;
        Ok(answer.into_inner().status() == ServingStatus::Serving)
    }

    /// It reads no token.
    pub fn unsigned(&self) -> anyhow::Result<Client> {
        let (url, _) = self.find_server();
        Ok(Client::new(url.clone(), self.channel(&url)?))
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        let (url, is_local) = self.find_server();
        // The admin token goes only to the server that it belongs to.
        let token = variable("CAMPAIGN_LEDGER_TOKEN").or_else(|| admin_token().filter(|_| is_local)).ok_or_else(|| match self.url {
            None => anyhow!("no server has been started on this machine; run `campaign-ledger serve`, or set CAMPAIGN_LEDGER_URL and CAMPAIGN_LEDGER_TOKEN"),
            Some(_) => anyhow!("there is no token for {url}; set CAMPAIGN_LEDGER_TOKEN"),
        })?;
        self.unsigned()?.signed(&token)
    }

    fn channel(&self, url: &str) -> anyhow::Result<Channel> {
        let mut endpoint = Endpoint::from_shared(url.to_owned()).with_context(|| format!("{url:?} is not a URL"))?;
        if url.starts_with("https:") {
            let tls = match &self.ca_cert {
                Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(super::input::read(path)?)),
                None => ClientTlsConfig::new().with_native_roots(),
            };
            endpoint = endpoint.tls_config(tls)?;
        }
        let endpoint =
            endpoint.connect_timeout(Duration::from_secs(5)).http2_keep_alive_interval(Duration::from_secs(10));
        Ok(endpoint.connect_lazy())
    }
}
