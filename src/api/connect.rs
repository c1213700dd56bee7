//! The Connect protocol: JSON or protobuf over plain HTTP, with streams in length-prefixed envelopes.

use std::sync::Arc;

use async_stream::stream;
use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::{HeaderMap, StatusCode, header};
use prost::Message;
use serde_json::{Value, json};
use tonic::{Code, Streaming};

use super::{
    ERROR_DOMAIN, body,
    deadline::Deadline,
    grpc,
    headers::{authenticate, content_type},
    routes::{self, Call, Reply, Route},
    wire::{Frames, bad_frame},
};
use crate::{
    error::{Error, Result},
    paging::Encoding,
    refusal, require,
    service::{App, code_name},
};

const END_OF_STREAM: u8 = 2;
const TYPES: [(&str, Encoding, bool); 4] = [
    ("application/json", Encoding::Json, true),
    ("application/proto", Encoding::Proto, true),
    ("application/connect+json", Encoding::Json, false),
    ("application/connect+proto", Encoding::Proto, false),
];

pub fn http_status(error: &Error) -> StatusCode {
    match error.refusal.code() {
        Code::InvalidArgument | Code::FailedPrecondition => StatusCode::BAD_REQUEST,
        Code::NotFound | Code::Unimplemented => StatusCode::NOT_FOUND,
        Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// `reason` is for people with curl; generated clients find it in `details`.
fn error_json(error: &Error) -> Value {
    let reason = error.refusal.reason();
    let info = tonic_types::pb::ErrorInfo {
        reason: reason.clone(),
        domain: ERROR_DOMAIN.into(),
        metadata: grpc::metadata(error),
    };
    let details =
        [json!({"type": "google.rpc.ErrorInfo", "value": BASE64_STANDARD_NO_PAD.encode(info.encode_to_vec())})];
    json!({"code": code_name(error.refusal.code()), "message": error.message, "reason": reason, "details": details})
}

pub fn refuse(error: &Error) -> Response {
    (http_status(error), axum::Json(error_json(error))).into_response()
}

pub async fn serve(app: Arc<App>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let route = match routes::find(parts.uri.path()) {
        Ok(route) => route,
        Err(error) => return refuse(&authenticate(&app, &parts.headers).await.err().unwrap_or(error)),
    };
    let fitting = TYPES.into_iter().filter(|(.., is_unary)| *is_unary == route.is_unary);
    let Some((mime, encoding, _)) =
        fitting.clone().find(|(mime, ..)| mime.eq_ignore_ascii_case(content_type(&parts.headers)))
    else {
        let error = refusal!(
            MalformedRequest,
            "this method takes Content-Type: {}",
            fitting.map(|(mime, ..)| mime).collect::<Vec<_>>().join(" or ")
        );
        return authenticate(&app, &parts.headers).await.map_or_else(
            |error| refuse(&error),
            |_| (StatusCode::UNSUPPORTED_MEDIA_TYPE, refuse(&error)).into_response(),
        );
    };
    let answers = match run(app, &parts.headers, body, route, encoding).await {
        Ok(Reply::One(answer)) if route.is_unary => return ([(header::CONTENT_TYPE, mime)], answer).into_response(),
        Err(error) if route.is_unary => return refuse(&error),
        Ok(Reply::One(answer)) => stream::iter([Ok(answer)]).boxed(),
        Ok(Reply::Many(answers)) => answers,
        Err(error) => stream::iter([Err(error)]).boxed(),
    };
    let envelopes = stream! {
        let mut end = json!({});
        for await answer in answers {
            match answer {
                Ok(answer) => yield envelope(0, &answer),
                Err(error) => {
                    end = json!({"error": error_json(&error)});
                    break;
                }
            }
        }
        yield envelope(END_OF_STREAM, end.to_string().as_bytes());
    };
    ([(header::CONTENT_TYPE, mime)], Body::from_stream(envelopes.map(Ok::<_, Error>))).into_response()
}

async fn run(app: Arc<App>, headers: &HeaderMap, body: Body, route: Route, encoding: Encoding) -> Result<Reply> {
    let deadline = Deadline::of_connect(headers)?;
    let caller = body::caller(&app, headers, route, encoding).await;
    let (caller, messages) = if route.is_unary {
        let (caller, bytes) = deadline.bound(body::read(body, route, route.largest, caller)).await?;
        (caller, stream::iter([Ok(bytes)]).boxed())
    } else {
        let (caller, body) = deadline.bound(body::framed(body, route, caller)).await?;
        (caller, enveloped(body, route))
    };
    let is_plain = headers.get(header::CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity");
    require!(is_plain, MalformedRequest, "compressed requests are not supported; send it as it is");
    let seat = caller.seat.clone();
    Ok(match route.run(Call { app, caller, encoding, messages }, deadline).await? {
        Reply::One(answer) => Reply::One(seat.until_sent(answer)),
        many => many,
    })
}

fn envelope(flags: u8, message: &[u8]) -> Bytes {
    [&[flags][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

fn enveloped(body: Body, route: Route) -> crate::service::Answers<Bytes> {
    Streaming::new_request(Frames, body, None, Some(route.largest))
        .map_err(move |status| bad_frame(&status, route.largest))
        .boxed()
}
