//! gRPC. gRPC-Web is this behind tonic's translating layer.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use tonic::{Status, Streaming, body::Body, server::Grpc};
use tonic_types::{ErrorDetails, StatusExt};

use super::{
    headers::authenticate,
    routes::{self, Call, Reply},
    wire::{Encoding, Frames, bad_frame},
};
use crate::{error::Error, service::App};

/// The `domain` of every `google.rpc.ErrorInfo`.
pub const ERROR_DOMAIN: &str = "campaign-ledger";

pub fn metadata(error: &Error) -> HashMap<String, String> {
    error.wait_days.map(|days| ("waitDays".to_owned(), days.to_string())).into_iter().collect()
}

pub fn status(error: Error) -> Status {
    let details = ErrorDetails::with_error_info(error.refusal.reason(), ERROR_DOMAIN, metadata(&error));
    Status::with_error_details(error.refusal.code(), error.message, details)
}

pub async fn serve<B>(app: Arc<App>, request: http::Request<B>) -> http::Response<Body>
where
    B: tonic::codegen::Body<Data = Bytes, Error: Into<tonic::codegen::StdError> + Send> + Send + 'static,
{
    let (parts, body) = request.into_parts();
    let (route, caller) = match (routes::find(parts.uri.path()), authenticate(&app, &parts.headers).await) {
        (Ok(route), Ok(caller)) => (route, caller),
        (_, Err(error)) | (Err(error), _) => return status(error).into_http(),
    };
    // On the wire a single message is a stream of one, so every shape of method is served as streaming.
    let handler = tower::service_fn(move |request: tonic::Request<Streaming<Bytes>>| {
        let messages = request.into_inner().map_err(move |status| bad_frame(&status, route.largest)).boxed();
        let reply = (route.run)(Call { app: app.clone(), caller: caller.clone(), encoding: Encoding::Proto, messages });
        async {
            Ok(tonic::Response::new(match reply.await.map_err(status)? {
                Reply::One(answer) => stream::iter([Ok(answer)]).left_stream(),
                Reply::Many(answers) => answers.map_err(status).right_stream(),
            }))
        }
    });
    Grpc::new(Frames)
        .max_decoding_message_size(route.largest)
        .streaming(handler, http::Request::from_parts(parts, body))
        .await
}
