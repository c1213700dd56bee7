//! Calling the server over gRPC, with retries. The command line and the Discord bot both do.

use std::{
    collections::BTreeSet,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use anyhow::{Context, anyhow};
use futures_util::Stream;
use prost::Message;
use tonic::{Code, Request, Status, Streaming, client::Grpc, metadata::AsciiMetadataValue, transport::Channel};
use tonic_prost::ProstCodec;
use tonic_types::StatusExt;

use crate::{
    api::PACKAGE,
    pb::{self, CommonFields},
    service::{Method, Unary},
};

/// The waits between tries, in milliseconds. Together they outlast a restart of the server.
const RETRIES: [u64; 9] = [50, 150, 300, 500, 1_000, 2_000, 2_000, 4_000, 5_000];
/// A server that has not answered yet is more likely not running.
const FIRST_RETRIES: usize = 4;

/// A refusal from the server.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refused {
    pub code: Code,
    pub message: String,
    pub reason: String,
    pub wait_days: Option<String>,
}

/// Whether the server refused a call, and for this reason.
pub fn is_refused(error: &anyhow::Error, reason: &str) -> bool {
    error.downcast_ref::<Refused>().is_some_and(|refused| refused.reason == reason)
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    grpc: Grpc<Channel>,
    authorization: AsciiMetadataValue,
    was_reached: Arc<AtomicBool>,
}

/// Whether the call may never have arrived, or its answer been lost. A refusal always has its reason.
pub fn is_flaky(status: &Status) -> bool {
    status.code() == Code::Unavailable
        || (status.get_details_error_info().is_none() && status.code() != Code::Unimplemented)
}

impl Client {
    /// It has no token yet.
    pub fn new(url: String, channel: Channel) -> Self {
        let authorization = AsciiMetadataValue::from_static("");
        Self { url, grpc: Grpc::new(channel), authorization, was_reached: Arc::default() }
    }

    /// A client on the same connection, with this token.
    pub fn signed(&self, token: &str) -> anyhow::Result<Self> {
        let mut authorization: AsciiMetadataValue =
            format!("Bearer {}", token.trim()).parse().context("the token has characters that no token has")?;
        authorization.set_sensitive(true);
        Ok(Self { authorization, ..self.clone() })
    }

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

    /// Part of a campaign's state, as of an event or, for 0, now.
    pub async fn state(&self, campaign: String, as_of_sequence: u64, part: pb::StatePart) -> anyhow::Result<pb::State> {
        self.all(pb::GetStateRequest { campaign, as_of_sequence, part: Some(part), ..Default::default() }).await
    }

    pub async fn campaigns(&self) -> anyhow::Result<Vec<pb::Campaign>> {
        Ok(self.all(pb::ListCampaignsRequest { page_size: 1_000, ..Default::default() }).await?.campaigns)
    }
}

pub fn request_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

impl pb::StatePart {
    pub fn of(lists: &[&str]) -> Self {
        Self { lists: lists.iter().map(|list| list.to_string()).collect(), ..Self::default() }
    }

    pub fn characters(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { characters: ids.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn npcs(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { npcs: ids.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn pair(self, character: &str, npc: &str) -> Self {
        self.characters([character]).npcs([npc])
    }

    /// Just the people whom some listed dice name.
    pub fn people_in<'a>(rolls: impl Iterator<Item = &'a pb::Roll>) -> Self {
        // An id that is no character's, or no NPC's, adds no row.
        let ids = BTreeSet::from_iter(rolls.flat_map(pb::Roll::people));
        Self::default().characters(ids.clone()).npcs(ids)
    }
}
