//! The methods of the API, apart from any transport. gRPC, JSON and the console all call these, through the gate.

mod access;
mod audit;
mod exchange;
mod ledger;
mod streams;

use std::{path::PathBuf, sync::Arc, time::Instant};

use futures_util::stream::BoxStream;
use serde::{Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;
use tonic::Code;

use crate::{
    access::{Caller, Gate, Pass},
    error::{Error, Result},
    exchange::backup::Backups,
    limits,
    metrics::METRICS,
    pb,
};

pub struct App {
    pub gate: Gate,
    pub backups: Arc<Backups>,
    /// Where an upload is kept while it is checked.
    pub scratch: PathBuf,
    /// Set before serving, if the operator named one.
    pub public_url: std::sync::OnceLock<String>,
    /// Cancelled when the server begins to stop, which ends every stream.
    pub stopping: CancellationToken,
}

pub trait Wire: prost::Message + Default + Serialize + DeserializeOwned + Send + 'static {}

impl<T: prost::Message + Default + Serialize + DeserializeOwned + Send + 'static> Wire for T {}

/// The request of one method.
pub trait Method: Wire {
    /// `Service/Method`, without the package.
    const NAME: &str;
    type Answer: Wire;

    /// The campaign that it names, if any.
    fn campaign(&self) -> &str;
}

pub trait Unary: Method {
    const LARGEST: usize = limits::REQUEST_BYTES;

    fn answer(self, app: &Arc<App>, pass: Pass) -> impl Future<Output = Result<Self::Answer>> + Send;

    fn request_id(&self) -> &str {
        ""
    }
}

pub type Answers<T> = BoxStream<'static, Result<T>>;

pub trait Streaming: Method {
    fn answers(self, app: &Arc<App>, pass: Pass) -> impl Future<Output = Result<Answers<Self::Answer>>> + Send;
}

/// Calls a macro with every method: its shape, service, name, request, answer, and the field that names a campaign.
macro_rules! with_methods {
    ($then:ident) => {
        $then! {
            unary LedgerService CreateCampaign CreateCampaignRequest CreateCampaignResponse campaign;
            unary LedgerService ListCampaigns ListCampaignsRequest ListCampaignsResponse;
            unary LedgerService Execute ExecuteRequest ExecuteResponse campaign;
            unary LedgerService GetState GetStateRequest GetStateResponse campaign;
            unary LedgerService ListEvents ListEventsRequest ListEventsResponse campaign;
            streaming LedgerService WatchEvents WatchEventsRequest WatchEventsResponse campaign;
            unary LedgerService ListTasks ListTasksRequest ListTasksResponse campaign;
            unary LedgerService ListInquiries ListInquiriesRequest ListInquiriesResponse campaign;
            unary LedgerService GetRuleTables GetRuleTablesRequest GetRuleTablesResponse;
            unary AccessService CreateToken CreateTokenRequest CreateTokenResponse campaign;
            unary AccessService RevokeToken RevokeTokenRequest RevokeTokenResponse campaign;
            unary AccessService ListTokens ListTokensRequest ListTokensResponse campaign;
            unary AccessService WhoAmI WhoAmIRequest WhoAmIResponse;
            unary AccessService CreateSignInLink CreateSignInLinkRequest CreateSignInLinkResponse campaign;
            unary AuditService ListRolls ListRollsRequest ListRollsResponse campaign;
            unary AuditService ExplainEvent ExplainEventRequest ExplainEventResponse campaign;
            unary AuditService ExplainRelationship ExplainRelationshipRequest ExplainRelationshipResponse campaign;
            unary AuditService DiffStates DiffStatesRequest DiffStatesResponse campaign;
            unary AuditService GetOdds GetOddsRequest GetOddsResponse campaign;
            unary AuditService GetLuck GetLuckRequest GetLuckResponse campaign;
            unary AuditService GetLastCommand GetLastCommandRequest GetLastCommandResponse campaign;
            unary AuditService PreviewAmendment PreviewAmendmentRequest PreviewAmendmentResponse campaign;
            unary AuditService VerifyCampaign VerifyCampaignRequest VerifyCampaignResponse campaign;
            unary AuditService GetCheckpoint GetCheckpointRequest GetCheckpointResponse campaign;
            unary AuditService ProveInclusion ProveInclusionRequest ProveInclusionResponse campaign;
            unary AuditService ProveConsistency ProveConsistencyRequest ProveConsistencyResponse campaign;
            streaming ExchangeService ExportArchive ExportArchiveRequest ExportArchiveResponse campaign;
            upload ExchangeService ImportArchive ImportArchiveRequest ImportArchiveResponse campaign;
            unary ExchangeService ImportRoster ImportRosterRequest ImportRosterResponse campaign;
            unary ExchangeService ExportRoster ExportRosterRequest ExportRosterResponse campaign;
            streaming ExchangeService ExportRolls ExportRollsRequest ExportRollsResponse campaign;
            unary ExchangeService ImportSheet ImportSheetRequest ImportSheetResponse campaign;
            unary ExchangeService GetChronicle GetChronicleRequest GetChronicleResponse campaign;
            unary ExchangeService BackUp BackUpRequest BackUpResponse;
        }
    };
}
pub(crate) use with_methods;

macro_rules! implement_method {
    ($($shape:ident $service:ident $method:ident $request:ident $answer:ident $($campaign:ident)?;)+) => {$(
        impl Method for pb::$request {
            const NAME: &str = concat!(stringify!($service), "/", stringify!($method));
            type Answer = pb::$answer;

            fn campaign(&self) -> &str {
                ["" $(, self.$campaign.as_str())?].last().copied().unwrap_or_default()
            }
        }
    )+};
}
with_methods!(implement_method);

/// The name that Connect, and the metrics, give a code.
pub fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "ok",
        Code::InvalidArgument => "invalid_argument",
        Code::NotFound => "not_found",
        Code::AlreadyExists => "already_exists",
        Code::PermissionDenied => "permission_denied",
        Code::ResourceExhausted => "resource_exhausted",
        Code::FailedPrecondition => "failed_precondition",
        Code::Aborted => "aborted",
        Code::Unimplemented => "unimplemented",
        Code::Unavailable => "unavailable",
        Code::DataLoss => "data_loss",
        Code::Unauthenticated => "unauthenticated",
        _ => "internal",
    }
}

/// What the log and the metrics keep of a call. It has no token, and none of the request's text but its id.
struct Trace {
    method: &'static str,
    campaign: smol_str::SmolStr,
    request_id: Option<String>,
    started: Instant,
}

impl Trace {
    fn begin<M: Method>(request: &M, request_id: &str) -> Self {
        let campaign = Some(request.campaign()).filter(|id| crate::id::is_valid(id)).unwrap_or_default().into();
        let request_id = &request_id[..request_id.floor_char_boundary(4 * limits::NAME_CHARS)];
        let request_id = (!request_id.is_empty()).then(|| request_id.to_owned());
        Self { method: M::NAME, campaign, request_id, started: Instant::now() }
    }

    fn end(self, error: Option<&Error>) {
        let Self { method, campaign, request_id, started } = self;
        let (took, code) = (started.elapsed(), error.map_or(Code::Ok, |error| error.refusal.code()));
        METRICS.call(method, code_name(code), took);
        let (campaign, request_id, micros) = (campaign.as_str(), request_id.as_deref(), took.as_micros() as u64);
        match error {
            Some(error) if matches!(code, Code::Unavailable | Code::DataLoss | Code::Internal) => {
                tracing::error!(method, campaign, request_id, micros, error = error.message, "failed");
            }
            Some(error) => {
                tracing::info!(target: "call", method, campaign, request_id, micros, reason = error.refusal.reason(), "refused")
            }
            None => tracing::info!(target: "call", method, campaign, request_id, micros, "answered"),
        }
    }
}

impl App {
    pub async fn is_ready(&self) -> bool {
        let ready = tokio::time::timeout(std::time::Duration::from_secs(2), self.gate.ledger.store.check_ready());
        !self.stopping.is_cancelled() && ready.await == Ok(Ok(()))
    }

    pub async fn call<M: Unary>(self: &Arc<Self>, caller: &Caller, request: M) -> Result<M::Answer> {
        let trace = Trace::begin(&request, request.request_id());
        let answer = match self.gate.admit(caller, M::NAME, request.campaign()).await {
            Ok(pass) => request.answer(self, pass).await,
            Err(error) => Err(error),
        };
        trace.end(answer.as_ref().err());
        answer
    }

    /// Opens a stream. It ends with an error when its token does, or when the server stops.
    pub async fn stream<M: Streaming>(self: &Arc<Self>, caller: &Caller, request: M) -> Result<Answers<M::Answer>> {
        let trace = Trace::begin(&request, "");
        let opened = async {
            let pass = self.gate.admit(caller, M::NAME, request.campaign()).await?;
            let permit = self.gate.open_stream(caller)?;
            Ok(streams::guarded(self.clone(), caller.clone(), permit, request.answers(self, pass).await?))
        };
        let opened = opened.await;
        trace.end(opened.as_ref().err());
        opened
    }
}
