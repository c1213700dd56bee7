//! What the log and the metrics keep of a call.

use std::time::Instant;

use tonic::Code;

use super::Method;
use crate::{error::Error, limits, metrics::METRICS};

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
        Code::DeadlineExceeded => "deadline_exceeded",
        Code::Unimplemented => "unimplemented",
        Code::Unavailable => "unavailable",
        Code::DataLoss => "data_loss",
        Code::Unauthenticated => "unauthenticated",
        _ => "internal",
    }
}

/// It has no token, and none of the request's text but its id.
pub struct Trace {
    method: &'static str,
    campaign: smol_str::SmolStr,
    request_id: Option<String>,
    started: Instant,
}

impl Trace {
    pub fn begin<M: Method>(request: &M) -> Self {
        let campaign = Some(request.campaign()).filter(|id| crate::id::is_valid(id)).unwrap_or_default().into();
        Self { method: M::PATH, campaign, request_id: None, started: Instant::now() }
    }

    pub fn with_request_id(self, request_id: &str) -> Self {
        let request_id = &request_id[..request_id.floor_char_boundary(4 * limits::NAME_CHARS)];
        Self { request_id: (!request_id.is_empty()).then(|| request_id.to_owned()), ..self }
    }

    pub fn end(self, error: Option<&Error>) {
        let Self { method, campaign, request_id, started } = self;
        let took = started.elapsed();
        let code = error.map_or(Code::Ok, |error| error.refusal.code());
        METRICS.call(method, code_name(code), took);
        let campaign = campaign.as_str();
        let request_id = request_id.as_deref();
        let micros = took.as_micros() as u64;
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
