//! gRPC's reflection, also over Connect. It tells only what the `.proto` files do, and so takes no token.

use std::{convert::Infallible, sync::Arc, time::Duration};

use async_stream::stream;
use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use http::{HeaderValue, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::Frame;
use serde_json::json;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout_at},
};
use tonic::Status;
use tonic_reflection::server::{Builder, Error};

use super::{connect::END_OF_STREAM, headers::content_type, wire::envelope};
use crate::{limits::IDLE, pb, service::code_name};

const MOST_CALLS: usize = 64;
const REQUEST_BYTES: usize = 64 << 10;
const LONGEST_CALL: Duration = IDLE;
const CONNECT: &str = "application/connect+proto";

pub fn router<S: Clone + Send + Sync + 'static>() -> Result<Router<S>, Error> {
    // With `ErrorInfo` among them, a tool can show an error's reason.
    let sets = [pb::DESCRIPTORS, tonic_health::pb::FILE_DESCRIPTOR_SET, tonic_types::pb::FILE_DESCRIPTOR_SET];
    let builder = || sets.into_iter().fold(Builder::configure(), Builder::register_encoded_file_descriptor_set);
    Ok(Router::new()
        .route_service("/grpc.reflection.v1.ServerReflection/{method}", builder().build_v1()?)
        .route_service("/grpc.reflection.v1alpha.ServerReflection/{method}", builder().build_v1alpha()?)
        .route_layer(middleware::from_fn_with_state(Arc::new(Semaphore::new(MOST_CALLS)), serve)))
}

/// Keeps a call small and short. Connect's streams have gRPC's envelopes, and differ only in how they end.
async fn serve(State(places): State<Arc<Semaphore>>, mut request: Request, next: Next) -> Response {
    let Ok(place) = places.try_acquire_owned() else {
        return Status::resource_exhausted("too many reflection calls are open; retry").into_http();
    };
    let is_connect = content_type(request.headers()) == CONNECT;
    request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    let (parts, mut body) =
        next.run(request.map(|body| Body::new(Limited::new(body, REQUEST_BYTES)))).await.into_parts();
    let mut status = Status::from_header_map(&parts.headers);
    let deadline = Instant::now() + LONGEST_CALL;
    let frames = stream! {
        let _place = place;
        while let Ok(Some(Ok(frame))) = timeout_at(deadline, body.frame()).await {
            match frame.trailers_ref().filter(|_| is_connect) {
                Some(trailers) => status = Status::from_header_map(trailers),
                None => yield Ok::<_, Infallible>(frame),
            }
        }
        if is_connect {
            let error = status.filter(|status| status.code() != tonic::Code::Ok);
            let end = error.map_or(json!({}), |error| json!({"error": {"code": code_name(error.code()), "message": error.message()}}));
            yield Ok(Frame::data(envelope(END_OF_STREAM, end.to_string().as_bytes())));
        }
    };
    let body = Body::new(StreamBody::new(frames));
    if is_connect {
        ([(header::CONTENT_TYPE, CONNECT)], body).into_response()
    } else {
        Response::from_parts(parts, body)
    }
}
