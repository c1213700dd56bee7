//! The Connect protocol: JSON or protobuf over plain HTTP, with streams in length-prefixed envelopes.

use std::sync::Arc;

use async_stream::stream;
use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use prost::Message;
use serde_json::{Value, json};
use tonic::Code;

use super::{
    ERROR_DOMAIN, body,
    deadline::Deadline,
    grpc,
    headers::{authenticate, content_type},
    packing::{self, Packing},
    routes::{self, Call, Messages, Route},
    wire::envelope,
};
use crate::{
    access::Seat,
    error::{Error, Result},
    paging::Encoding,
    refusal,
    service::{App, code_name},
};

pub const END_OF_STREAM: u8 = 2;
const TYPES: [(&str, Encoding, bool); 4] = [
    ("application/json", Encoding::Json, true),
    ("application/proto", Encoding::Proto, true),
    ("application/connect+json", Encoding::Json, false),
    ("application/connect+proto", Encoding::Proto, false),
];

pub fn http_status(error: &Error) -> StatusCode {
    match error.refusal.code() {
        Code::InvalidArgument | Code::FailedPrecondition => StatusCode::BAD_REQUEST,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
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
    let value = BASE64_STANDARD_NO_PAD.encode(info.encode_to_vec());
    let debug = json!({"reason": reason, "domain": info.domain, "metadata": info.metadata});
    let details = [json!({"type": "google.rpc.ErrorInfo", "value": value, "debug": debug})];
    json!({"code": code_name(error.refusal.code()), "message": error.message, "reason": reason, "details": details})
}

pub fn refuse(error: &Error) -> Response {
    (http_status(error), axum::Json(error_json(error))).into_response()
}

pub async fn serve(app: Arc<App>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let route = match routes::find(parts.uri.path()) {
        Ok(route) => route,
        Err(error) => return refuse(&body::turned_away(&app, &parts.headers, body, error).await),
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
        let error = body::after_reading(body, error).await;
        return authenticate(&app, &parts.headers).await.map_or_else(
            |error| refuse(&error),
            |_| (StatusCode::UNSUPPORTED_MEDIA_TYPE, refuse(&error)).into_response(),
        );
    };
    let names = if route.is_unary { packing::CONNECT_UNARY } else { packing::CONNECT_STREAM };
    let packing = Packing::of(&parts.headers, names);
    let reply = run(app, &parts.headers, body, route, encoding, packing).await;
    let mut response = match reply {
        Ok((seat, Messages::One(answer))) if route.is_unary => {
            let packed = packing.pack(answer).await;
            packed.map_or_else(
                |error| refuse(&error),
                |(is_packed, answer)| {
                    let packed = is_packed.then_some([(names.encoding, packing::GZIP)]);
                    ([(header::CONTENT_TYPE, mime)], packed, seat.until_sent(answer)).into_response()
                },
            )
        }
        Err(error) if route.is_unary => refuse(&error),
        reply => {
            let packed = packing.takes_packed.then_some([(names.encoding, packing::GZIP)]);
            ([(header::CONTENT_TYPE, mime)], packed, stream_of(reply, packing)).into_response()
        }
    };
    response.headers_mut().insert(names.accepted, HeaderValue::from_static(packing::GZIP));
    response
}

/// A stream always has status 200. Its last envelope has any error.
fn stream_of(reply: Result<(Arc<Seat>, Messages)>, packing: Packing) -> Body {
    let envelopes = match reply {
        Ok((seat, reply)) => packing.envelopes(reply.into_stream(), seat),
        Err(error) => stream::iter([Err(error)]).boxed(),
    };
    Body::from_stream(stream! {
        let mut end = json!({});
        for await next in envelopes {
            match next {
                Ok(envelope) => yield Ok::<_, Error>(envelope),
                Err(error) => {
                    end = json!({"error": error_json(&error)});
                    break;
                }
            }
        }
        yield Ok(envelope(END_OF_STREAM, end.to_string().as_bytes()));
    })
}

async fn run(
    app: Arc<App>,
    headers: &HeaderMap,
    body: Body,
    route: Route,
    encoding: Encoding,
    packing: Packing,
) -> Result<(Arc<Seat>, Messages)> {
    let deadline = Deadline::of_connect(headers)?;
    let caller = body::caller(&app, headers, route, encoding, packing).await;
    let (caller, messages) = if route.is_unary {
        let (caller, bytes) = deadline.bound(body::read(body, route, route.largest, caller)).await?;
        let bytes = packing.unpack(bytes, route, &caller.seat).await?;
        (caller, Messages::One(bytes))
    } else {
        deadline.bound(body::framed(body, route, packing, caller)).await?
    };
    Ok((caller.seat.clone(), route.run(Call { app, caller, encoding, messages }, deadline).await?))
}
