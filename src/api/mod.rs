//! The API on the wire: gRPC, gRPC-Web and Connect, all through one table of methods. No rule lives here.

mod body;
mod connect;
mod deadline;
mod grpc;
mod headers;
mod json;
mod openapi;
mod packing;
mod reflection;
mod routes;
mod wire;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::{any, get},
};
pub use connect::http_status;
use futures_util::{FutureExt, future::BoxFuture};
pub use grpc::ERROR_DOMAIN;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
pub use json::explain as explain_json;
use tonic_web::GrpcWebLayer;
use tower::Layer;
use tower_http::cors::CorsLayer;

use self::headers::{authenticate, content_type};
pub use self::routes::PACKAGE;
use crate::{access::policy, error::Result, metrics::METRICS, pb, service::App};

/// What a program speaks. Its calls need neither the router nor CORS, so they skip both.
#[derive(Clone, Copy)]
pub enum Protocol {
    Grpc,
    Connect,
}

impl Protocol {
    /// `None` for what must go through [`router`].
    pub fn of<B>(request: &http::Request<B>) -> Option<Self> {
        let headers = request.headers();
        match content_type(headers) {
            _ if !request.uri().path().starts_with(PACKAGE) => None,
            "application/grpc" | "application/grpc+proto" | "application/grpc+json" => Some(Self::Grpc),
            _ if request.method() != Method::POST || headers.contains_key(header::ORIGIN) => None,
            "application/json" | "application/proto" => Some(Self::Connect),
            _ => None,
        }
    }

    pub fn serve(self, app: Arc<App>, request: Request) -> BoxFuture<'static, Result<Response, Infallible>> {
        match self {
            Self::Grpc => grpc::serve(app, request).map(Ok).boxed(),
            Self::Connect => connect::serve(app, request).map(Ok).boxed(),
        }
    }
}

async fn serve_any(State(app): State<Arc<App>>, request: Request) -> Response {
    if request.method() != Method::POST {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response();
    }
    // Plain gRPC in an encoding that is known has been served by now, and Connect says which types there are.
    if content_type(request.headers()).starts_with("application/grpc-web") {
        grpc::serve_web(app, request).await
    } else {
        connect::serve(app, request).await
    }
}

/// Every route but the console's. Only the origins that are named may call from a browser.
pub fn router(
    app: &Arc<App>,
    origins: Vec<HeaderValue>,
    health: tonic::service::Routes,
) -> Result<Router, tonic_reflection::server::Error> {
    let mut api = Router::new()
        .route("/openapi.json", get(openapi::serve))
        .route_service("/grpc.health.v1.Health/{method}", GrpcWebLayer::new().layer(health));
    for service in pb::POOL.services() {
        api = api.route(&format!("/{}/{{method}}", service.full_name()), any(serve_any));
    }
    if !origins.is_empty() {
        api = api.route_layer(cors(origins));
    }
    Ok(api
        .merge(reflection::router()?)
        .route("/healthz", get(healthz))
        .route("/metrics", get(guarded_metrics))
        .with_state(app.clone()))
}

fn cors(origins: Vec<HeaderValue>) -> CorsLayer {
    let sent = [
        "authorization", "content-type", "connect-protocol-version", "connect-timeout-ms", "grpc-timeout",
        "x-grpc-web", "x-user-agent", "content-encoding", "connect-content-encoding", "connect-accept-encoding",
        "grpc-encoding", "grpc-accept-encoding",
    ];
    let read = ["grpc-status", "grpc-message", "grpc-status-details-bin", "grpc-encoding", "connect-content-encoding"];
    let layer =
        CorsLayer::new().allow_origin(origins).allow_methods([Method::POST]).max_age(Duration::from_secs(7_200));
    layer.allow_headers(sent.map(HeaderName::from_static)).expose_headers(read.map(HeaderName::from_static))
}

async fn admit(app: &App, headers: &HeaderMap, method: &str) -> Result {
    app.gate.admit(&authenticate(app, headers).await?, method, "").await.map(drop)
}

/// Readiness. It gives no reason, since it takes no token; the log has that.
async fn healthz(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    if app.is_ready().await { (StatusCode::OK, "ready\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "not ready\n") }
}

pub async fn metrics() -> Response {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], METRICS.text())
        .into_response()
}

async fn guarded_metrics(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    match admit(&app, &headers, policy::METRICS).await {
        Ok(()) => metrics().await,
        Err(error) => connect::refuse(&error),
    }
}
