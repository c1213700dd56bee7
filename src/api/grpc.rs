//! gRPC. gRPC-Web is this behind tonic's translating layer.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::BodyExt;
use tonic::{Status, Streaming, body::Body, server::Grpc};
use tonic_types::{ErrorDetails, StatusExt};

use super::{
    body,
    deadline::Deadline,
    headers::authenticate,
    routes::{self, Call, Reply},
    wire::{Frames, bad_frame},
};
use crate::{
    error::{Error, shortened},
    paging::Encoding,
    service::App,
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

pub async fn serve<B>(app: Arc<App>, request: http::Request<B>) -> http::Response<Body>
where
    B: tonic::codegen::Body<Data = Bytes, Error: Into<tonic::codegen::StdError> + Send> + Send + 'static,
{
    let (parts, body) = request.into_parts();
    let received = async {
        let route = match routes::find(parts.uri.path()) {
            Ok(route) => route,
            Err(error) => return Err(authenticate(&app, &parts.headers).await.err().unwrap_or(error)),
        };
        let deadline = Deadline::of_grpc(&parts.headers)?;
        let caller = body::caller(&app, &parts.headers, route, Encoding::Proto).await;
        Ok((route, deadline, deadline.bound(body::framed(axum::body::Body::new(body), route, caller)).await?))
    };
    let (route, deadline, (caller, body)) = match received.await {
        Ok(received) => received,
        Err(error) => return status(error).into_http(),
    };
    let seat = caller.seat.clone();
    // On the wire a single message is a stream of one, so every shape of method is served as streaming.
    let handler = tower::service_fn(move |request: tonic::Request<Streaming<Bytes>>| {
        let messages = request.into_inner().map_err(move |status| bad_frame(&status, route.largest)).boxed();
        let call = Call { app: app.clone(), caller: caller.clone(), encoding: Encoding::Proto, messages };
        let reply = route.run(call, deadline);
        async {
            Ok(tonic::Response::new(match reply.await.map_err(status)? {
                Reply::One(answer) => stream::iter([Ok(answer)]).left_stream(),
                Reply::Many(answers) => answers.map_err(status).right_stream(),
            }))
        }
    });
    let mut grpc = Grpc::new(Frames).max_decoding_message_size(route.largest);
    let response = grpc.streaming(handler, http::Request::from_parts(parts, body)).await;
    response.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(|bytes| seat.until_sent(bytes)))))
}
