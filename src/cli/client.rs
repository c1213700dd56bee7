//! Finding the server, and calling it over gRPC with retries.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use clap::Args;
use futures_util::Stream;
use prost::Message;
use tonic::{
    Code, Request, Status, Streaming,
    client::Grpc,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};
use tonic_prost::ProstCodec;
use tonic_types::StatusExt;

use crate::{
    api::PACKAGE,
    pb::{self, CommonFields},
    server::local,
    service::{Method, Unary},
};

/// The waits between tries, in milliseconds. Together they outlast a restart of the server.
const RETRIES: [u64; 9] = [50, 150, 300, 500, 1_000, 2_000, 2_000, 4_000, 5_000];
/// A server that has not answered yet is more likely not running.
const FIRST_RETRIES: usize = 4;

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

/// A refusal from the server.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refused {
    pub code: Code,
    pub message: String,
    pub reason: String,
    pub wait_days: Option<String>,
}

pub struct Client {
    pub url: String,
    grpc: Grpc<Channel>,
    authorization: AsciiMetadataValue,
    was_reached: std::sync::atomic::AtomicBool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Connection {
    /// The server's URL, and its admin token if it is the one on this machine.
    fn find_server(&self) -> (String, Option<String>) {
        let (local_url, local_token) = local::find(variable("CAMPAIGN_LEDGER_DATA_DIR").map(PathBuf::from));
        let url = self.url.as_deref().unwrap_or(&local_url).trim_end_matches('/');
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        // The admin token goes only to the server that it belongs to.
        let is_local = url.replace("//localhost:", "//127.0.0.1:") == local_url;
        let from_file = || std::fs::read_to_string(variable("CAMPAIGN_LEDGER_ADMIN_TOKEN_FILE")?).ok();
        (url, variable("CAMPAIGN_LEDGER_ADMIN_TOKEN").or_else(from_file).or(local_token).filter(|_| is_local))
    }

    /// Whether the server can take commands. It needs no token.
    pub async fn is_healthy(&self) -> anyhow::Result<bool> {
        let (url, _) = self.find_server();
        let mut health = HealthClient::new(self.channel(&url)?);
        let answer = tokio::time::timeout(Duration::from_secs(5), health.check(HealthCheckRequest::default())).await;
        let answer = answer.ok().and_then(Result::ok).with_context(|| format!("no answer from {url}"))?;
        Ok(answer.into_inner().status() == ServingStatus::Serving)
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        let (url, own_token) = self.find_server();
        let token = variable("CAMPAIGN_LEDGER_TOKEN").or(own_token).ok_or_else(|| match self.url {
            None => anyhow!("no server has been started on this machine; run `campaign-ledger serve`, or set CAMPAIGN_LEDGER_URL and CAMPAIGN_LEDGER_TOKEN"),
            Some(_) => anyhow!("there is no token for {url}; set CAMPAIGN_LEDGER_TOKEN"),
        })?;
        let mut authorization: AsciiMetadataValue =
            format!("Bearer {}", token.trim()).parse().context("the token has characters that no token has")?;
        authorization.set_sensitive(true);
        Ok(Client { grpc: Grpc::new(self.channel(&url)?), url, authorization, was_reached: false.into() })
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

/// Whether the call may never have arrived, or its answer been lost. A refusal always has its reason.
pub fn is_flaky(status: &Status) -> bool {
    status.code() == Code::Unavailable
        || (status.get_details_error_info().is_none() && status.code() != Code::Unimplemented)
}

impl Client {
    async fn prepare<M: Method, T>(
        &self,
        message: T,
    ) -> Result<(Grpc<Channel>, Request<T>, http::uri::PathAndQuery), Status> {
        let mut grpc = self.grpc.clone();
        let mut request = Request::new(message);
        grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        request.metadata_mut().insert("authorization", self.authorization.clone());
        Ok((grpc, request, format!("{PACKAGE}{}", M::PATH).parse().map_err(|_| Status::internal("bad path"))?))
    }

    async fn retrying<T, F: Future<Output = Result<T, Status>>>(
        &self,
        mut attempt: impl FnMut() -> F,
    ) -> anyhow::Result<T> {
        use std::sync::atomic::Ordering::Relaxed;
        let mut waits =
            RETRIES.into_iter().take(if self.was_reached.load(Relaxed) { RETRIES.len() } else { FIRST_RETRIES });
        loop {
            match attempt().await {
                Ok(answer) => {
                    self.was_reached.store(true, Relaxed);
                    return Ok(answer);
                }
                Err(status) => match waits.next().filter(|_| is_flaky(&status)) {
                    Some(wait) => tokio::time::sleep(Duration::from_millis(wait)).await,
                    None => return Err(self.explain(&status)),
                },
            }
        }
    }

    pub fn explain(&self, status: &Status) -> anyhow::Error {
        match status.get_details_error_info() {
            Some(mut info) => {
                let code = status.code();
                let message = status.message().to_owned();
                Refused { code, message, reason: info.reason, wait_days: info.metadata.remove("waitDays") }.into()
            }
            None => {
                let cause = std::iter::successors(std::error::Error::source(status), |error| error.source()).last();
                let cause = cause.map_or_else(|| status.message().to_owned(), ToString::to_string);
                anyhow!("no answer from {} ({cause}); check that `campaign-ledger serve` is running there", self.url)
            }
        }
    }

    /// A retry sends the very same request, so its `requestId` keeps it from rolling twice.
    pub async fn call<M: Unary + Clone + Sync>(&self, message: M) -> anyhow::Result<M::Answer> {
        self.retrying(|| async {
            let (mut grpc, request, path) = self.prepare::<M, _>(message.clone()).await?;
            Ok(grpc.unary(request, path, ProstCodec::<M, M::Answer>::default()).await?.into_inner())
        })
        .await
    }

    pub async fn stream<M: crate::service::Streaming + Clone + Sync>(
        &self,
        message: M,
    ) -> anyhow::Result<Streaming<M::Answer>> {
        self.retrying(|| async {
            let (mut grpc, request, path) = self.prepare::<M, _>(message.clone()).await?;
            Ok(grpc.server_streaming(request, path, ProstCodec::<M, M::Answer>::default()).await?.into_inner())
        })
        .await
    }

    pub async fn next<T>(&self, stream: &mut Streaming<T>) -> anyhow::Result<Option<T>> {
        stream.message().await.map_err(|status| self.explain(&status))
    }

    pub async fn upload(
        &self,
        pieces: impl Stream<Item = pb::ImportArchiveRequest> + Send + 'static,
    ) -> anyhow::Result<pb::ImportArchiveResponse> {
        let sent = async {
            let (mut grpc, request, path) = self.prepare::<pb::ImportArchiveRequest, _>(pieces).await?;
            Ok(grpc.client_streaming(request, path, ProstCodec::default()).await?.into_inner())
        };
        sent.await.map_err(|status| self.explain(&status))
    }

    /// Follows a method's pages, and gives them as one answer.
    pub async fn all<M: Unary + Sync>(&self, mut request: M) -> anyhow::Result<M::Answer> {
        let mut whole = self.call(request.clone()).await?;
        loop {
            let next = whole.next_page_token_mut().map(std::mem::take).filter(|token| !token.is_empty());
            let Some((next, token)) = next.zip(request.page_token_mut()) else { return Ok(whole) };
            *token = next;
            whole.merge(&self.call(request.clone()).await?.encode_to_vec()[..])?;
        }
    }

    pub async fn campaigns(&self) -> anyhow::Result<Vec<pb::Campaign>> {
        Ok(self.all(pb::ListCampaignsRequest { page_size: 1_000, ..Default::default() }).await?.campaigns)
    }
}

pub fn request_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}
