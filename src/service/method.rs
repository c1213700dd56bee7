//! What a method is, and the one table of them.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use prost::{Message, Name};
use serde::{Serialize, de::DeserializeOwned};

use super::App;
use crate::{
    access::Pass,
    error::Result,
    limits,
    pb::{self, CommonFields},
};

pub trait Wire:
    Message + Name + CommonFields + Clone + Default + Serialize + DeserializeOwned + Send + 'static
{
}

impl<T: Message + Name + CommonFields + Clone + Default + Serialize + DeserializeOwned + Send + 'static> Wire for T {}

/// The request of one method.
pub trait Method: Wire {
    /// `Service/Method`, without the package.
    const PATH: &str;
    type Answer: Wire;

    /// The campaign that it names, if any.
    fn campaign(&self) -> &str;
}

pub trait Unary: Method {
    const LARGEST: usize = limits::REQUEST_BYTES;
    /// It changes something, so it is neither stopped halfway nor refused once it is done.
    const WRITES: bool = false;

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
            unary LedgerService CopyCampaign CopyCampaignRequest CopyCampaignResponse campaign;
            unary LedgerService DeleteCampaign DeleteCampaignRequest DeleteCampaignResponse campaign;
            unary LedgerService Search SearchRequest SearchResponse campaign;
            unary LedgerService ResolveName ResolveNameRequest ResolveNameResponse campaign;
            unary LedgerService GetOptions GetOptionsRequest GetOptionsResponse campaign;
            unary LedgerService Execute ExecuteRequest ExecuteResponse campaign;
            unary LedgerService GetState GetStateRequest GetStateResponse campaign;
            unary LedgerService ListEvents ListEventsRequest ListEventsResponse campaign;
            streaming LedgerService WatchEvents WatchEventsRequest WatchEventsResponse campaign;
            unary LedgerService ListTasks ListTasksRequest ListTasksResponse campaign;
            unary LedgerService ListInquiries ListInquiriesRequest ListInquiriesResponse campaign;
            unary LedgerService ListDisputes ListDisputesRequest ListDisputesResponse campaign;
            unary LedgerService GetRuleTables GetRuleTablesRequest GetRuleTablesResponse;
            unary AccessService CreateToken CreateTokenRequest CreateTokenResponse campaign;
            unary AccessService RevokeToken RevokeTokenRequest RevokeTokenResponse campaign;
            unary AccessService ListTokens ListTokensRequest ListTokensResponse campaign;
            unary AccessService WhoAmI WhoAmIRequest WhoAmIResponse;
            unary AccessService CreateSignInLink CreateSignInLinkRequest CreateSignInLinkResponse campaign;
            unary AccessService InviteParty InvitePartyRequest InvitePartyResponse campaign;
            unary AuditService ListRolls ListRollsRequest ListRollsResponse campaign;
            unary AuditService ExplainEvent ExplainEventRequest ExplainEventResponse campaign;
            unary AuditService ExplainRelationship ExplainRelationshipRequest ExplainRelationshipResponse campaign;
            unary AuditService DiffStates DiffStatesRequest DiffStatesResponse campaign;
            unary AuditService GetOdds GetOddsRequest GetOddsResponse campaign;
            unary AuditService GetForecast GetForecastRequest GetForecastResponse campaign;
            unary AuditService GetLuck GetLuckRequest GetLuckResponse campaign;
            unary AuditService GetLastCommand GetLastCommandRequest GetLastCommandResponse campaign;
            unary AuditService PreviewAmendment PreviewAmendmentRequest PreviewAmendmentResponse campaign;
            unary AuditService VerifyCampaign VerifyCampaignRequest VerifyCampaignResponse campaign;
            unary AuditService GetCheckpoint GetCheckpointRequest GetCheckpointResponse campaign;
            unary AuditService CheckCheckpoint CheckCheckpointRequest CheckCheckpointResponse campaign;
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
            unary ExchangeService GetBackupStatus GetBackupStatusRequest GetBackupStatusResponse;
        }
    };
}
pub(crate) use with_methods;

macro_rules! implement_method {
    ($($shape:ident $service:ident $method:ident $request:ident $answer:ident $($campaign:ident)?;)+) => {$(
        impl Method for pb::$request {
            const PATH: &str = concat!(stringify!($service), "/", stringify!($method));
            type Answer = pb::$answer;

            fn campaign(&self) -> &str {
                ["" $(, self.$campaign.as_str())?].last().copied().unwrap_or_default()
            }
        }
    )+};
}
with_methods!(implement_method);
