//! gRPC. gRPC-Web is this behind tonic's translating layer.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use async_stream::stream;
use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{FutureExt, Stream, stream};
use http::{HeaderMap, HeaderValue, header, request::Parts};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::Status;
use tonic_types::{ErrorDetails, StatusExt};
use tonic_web::GrpcWebLayer;
use tower::{Layer, ServiceExt};

use super::{
    body,
    deadline::Deadline,
    headers::content_type,
    packing::{self, Packing},
    routes::{self, Call, Messages},
};
use crate::{
    error::{Error, Result, shortened},
    paging::Encoding,
    service::{Answers, App},
};

/// The `domain` of every `google.rpc.ErrorInfo`.
pub const ERROR_DOMAIN: &str = "campaign-ledger";

pub fn metadata(error: &Error) -> HashMap<String, String> {
    error.wait_days.map(|days| ("waitDays".to_owned(), days.to_string())).into_iter().collect()
}

/// A status travels in headers, for which a proxy may have only 4 KiB in all. Its message is there twice: as base64, and
/// with three bytes for each that is not a letter or a digit.
fn for_headers(message: String) -> String {
    const HEADER_BYTES: usize = 3_000;
    let escaped = message.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    let fits = message.len() * 7 / 3 + 2 * escaped <= HEADER_BYTES;
    if fits { message } else { shortened(message, HEADER_BYTES * 3 / 13) }
}

pub fn status(error: Error) -> Status {
    let details = ErrorDetails::with_error_info(error.refusal.reason(), ERROR_DOMAIN, metadata(&error));
    Status::with_error_details(error.refusal.code(), for_headers(error.message), details)
}

pub async fn serve(app: Arc<App>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let is_json = content_type(&parts.headers).ends_with("+json") || parts.extensions.get::<InJson>().is_some();
    let (encoding, mime) =
        if is_json { (Encoding::Json, "application/grpc+json") } else { (Encoding::Proto, "application/grpc") };
    let packing = Packing::of(&parts.headers, packing::GRPC);
    let mut response = match run(app, &parts, body, encoding, packing).await {
        Ok(body) => Response::new(body),
        Err(error) => status(error).into_http(),
    };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(mime));
    headers.insert(packing::GRPC.accepted, HeaderValue::from_static(packing::GZIP));
    if packing.takes_packed {
        headers.insert(packing::GRPC.encoding, HeaderValue::from_static(packing::GZIP));
    }
    response
}

async fn run(app: Arc<App>, parts: &Parts, body: Body, encoding: Encoding, packing: Packing) -> Result<Body> {
    let route = match routes::find(parts.uri.path()) {
        Ok(route) => route,
        Err(error) => return Err(body::turned_away(&app, &parts.headers, body, error).await),
    };
    let deadline = Deadline::of_grpc(&parts.headers)?;
    let caller = body::caller(&app, &parts.headers, route, encoding, packing).await;
    let (caller, messages) = deadline.bound(body::framed(body, route, packing, caller)).await?;
    let seat = caller.seat.clone();
    Ok(match route.run(Call { app, caller, encoding, messages }, deadline).await? {
        Messages::One(answer) => {
            let frames = [Frame::data(packing.envelope(answer, seat).await?), success()];
            Body::new(StreamBody::new(stream::iter(frames.map(Ok::<_, Infallible>))))
        }
        Messages::Many(answers) => Body::new(StreamBody::new(frames(packing.envelopes(answers, seat)))),
    })
}

fn success() -> Frame<Bytes> {
    Frame::trailers(HeaderMap::from_iter([(Status::GRPC_STATUS, const { HeaderValue::from_static("0") })]))
}

/// The messages, and then the status as trailers.
fn frames(envelopes: Answers<Bytes>) -> impl Stream<Item = Result<Frame<Bytes>, Status>> {
    stream! {
        for await next in envelopes {
            match next {
                Ok(envelope) => yield Ok(Frame::data(envelope)),
                Err(error) => {
                    let mut trailers = HeaderMap::new();
                    yield status(error).add_header(&mut trailers).map(|()| Frame::trailers(trailers));
                    return;
                }
            }
        }
        yield Ok(success());
    }
}

/// Marks a gRPC-Web request as JSON, since the translating layer knows only the content types of protobuf.
#[derive(Clone)]
struct InJson;

pub async fn serve_web(app: Arc<App>, mut request: Request) -> Response {
    let sent = content_type(request.headers());
    let json_type =
        ["application/grpc-web+json", "application/grpc-web-text+json"].into_iter().find(|mime| *mime == sent);
    if let Some(mime) = json_type {
        request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(mime.trim_end_matches("+json")));
        request.extensions_mut().insert(InJson);
    }
    let grpc = tower::service_fn(move |request: Request<tonic::body::Body>| {
        serve(app.clone(), request.map(Body::new)).map(Ok::<_, Infallible>)
    });
    let Ok(response) = GrpcWebLayer::new().layer(grpc).oneshot(request).await;
    (json_type.map(|mime| [(header::CONTENT_TYPE, mime)]), response).into_response()
}
