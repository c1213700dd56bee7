//! Discord's HTTP API, within its rate limits.
//!
//! twilight keeps the buckets. Its own HTTP client is not used, because that retries a global 429 without waiting.

use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};
use twilight_http_ratelimiting::{Endpoint, Method, RateLimitHeaders, RateLimiter};
use url::{Host, Url};

const USER_AGENT: &str = concat!("DiscordBot (campaign-ledger, ", env!("CARGO_PKG_VERSION"), ")");
const PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_BYTES: usize = 4 << 20;
/// A request that is told to wait this many times is given up.
const MOST_TRIES: usize = 5;
const LONGEST_WAIT_SECONDS: f64 = 24.0 * 60.0 * 60.0;

/// Something that no restart will mend.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(pub String);

impl Fatal {
    /// `EX_CONFIG`, for a supervisor to know it by.
    pub const EXIT_CODE: u8 = 78;

    pub fn bad_token() -> Self {
        Self("Discord refuses the bot's token; reset it in the Developer Portal, and give the new one".into())
    }
}

/// Discord answered, and did not do it.
#[derive(Debug, thiserror::Error)]
#[error("Discord refused it ({status}): {message}")]
struct Declined {
    status: StatusCode,
    message: String,
}

/// Whether Discord surely did not do it, and would not if it were asked again at once.
pub fn is_declined(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Declined>().is_some_and(|declined| declined.status.is_client_error())
}

pub fn is_gone(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Declined>().is_some_and(|declined| declined.status == StatusCode::NOT_FOUND)
}

pub struct Rest {
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    base: Url,
    authorization: HeaderValue,
    buckets: RateLimiter,
    /// A global limit holds every request of the bot's until then.
    paused_until: Mutex<Instant>,
}

fn seconds(text: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(text?.min(LONGEST_WAIT_SECONDS)).ok()
}

fn bucket_of(headers: &HeaderMap) -> Option<RateLimitHeaders> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    Some(RateLimitHeaders {
        bucket: text(RateLimitHeaders::BUCKET)?.into(),
        limit: text(RateLimitHeaders::LIMIT)?.parse().ok()?,
        remaining: text(RateLimitHeaders::REMAINING)?.parse().ok()?,
        reset_at: std::time::Instant::now() + seconds(text(RateLimitHeaders::RESET_AFTER)?.parse().ok())?,
    })
}

impl Rest {
    pub fn new(url: &Url, token: &str) -> anyhow::Result<Self> {
        let is_loopback = matches!(url.host(), Some(Host::Ipv4(address)) if address.is_loopback());
        ensure!(url.scheme() == "https" || is_loopback, Fatal("--discord-url must be https, or on 127.0.0.1".into()));
        let authorization = HeaderValue::try_from(format!("Bot {token}"));
        let mut authorization =
            authorization.map_err(|_| Fatal("the bot's token has characters that no token has".into()))?;
        authorization.set_sensitive(true);
        let tls = HttpsConnectorBuilder::new().with_provider_and_native_roots(crate::tls::provider());
        let connector = tls.context("this machine has no root certificates")?.https_or_http().enable_http1().build();
        Ok(Self {
            client: Client::builder(TokioExecutor::new()).build(connector),
            base: url.join("/api/v10/")?,
            authorization,
            buckets: RateLimiter::default(),
            paused_until: Mutex::new(Instant::now()),
        })
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> anyhow::Result<T> {
        // An interaction's own token signs these, and the bot's limits don't hold for them.
        let is_own = !path.starts_with("interactions/") && !path.starts_with("webhooks/");
        let mut tries = 0;
        loop {
            let mut permit = None;
            if is_own {
                permit = Some(self.buckets.acquire(Endpoint { method, path: path.into() }).await);
                let paused_until = *self.paused_until.lock();
                sleep_until(paused_until).await;
            }
            let sent = timeout(PATIENCE, self.send(method, path, body, is_own)).await;
            let (status, headers, answer) =
                sent.context("Discord did not answer in time")?.context("Discord can't be reached")?;
            tries += 1;
            if status == StatusCode::TOO_MANY_REQUESTS {
                let in_header = || headers.get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok();
                let until =
                    Instant::now() + seconds(answer["retry_after"].as_f64().or_else(in_header)).unwrap_or(PATIENCE);
                // With no body, it is the network before Discord that has blocked this address.
                if answer["global"] != false {
                    let mut paused_until = self.paused_until.lock();
                    *paused_until = until.max(*paused_until);
                }
                sleep_until(until).await;
                if tries < MOST_TRIES {
                    continue;
                }
            }
            if let Some(permit) = permit {
                permit.complete(bucket_of(&headers));
            }
            ensure!(!is_own || status != StatusCode::UNAUTHORIZED, Fatal::bad_token());
            ensure!(
                status.is_success(),
                Declined { status, message: answer["message"].as_str().unwrap_or_default().into() }
            );
            return serde_json::from_value(answer).context("Discord's answer is not as it is documented");
        }
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        is_own: bool,
    ) -> anyhow::Result<(StatusCode, HeaderMap, Value)> {
        let mut request = http::Request::builder()
            .method(method.name())
            .uri(format!("{}{path}", self.base))
            .header(header::USER_AGENT, USER_AGENT);
        if is_own {
            request = request.header(header::AUTHORIZATION, &self.authorization);
        }
        if body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        let request = request.body(Full::from(body.map(Value::to_string).unwrap_or_default()))?;
        let (parts, body) = self.client.request(request).await?.into_parts();
        let bytes = Limited::new(body, ANSWER_BYTES).collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes();
        // Some answers have no body.
        Ok((parts.status, parts.headers, serde_json::from_slice(&bytes).unwrap_or_default()))
    }
}
