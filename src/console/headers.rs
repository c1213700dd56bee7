//! Reading a request's headers, and the headers that every answer of the console carries.

use axum::extract::FromRequestParts;
use http::{HeaderMap, HeaderName, HeaderValue, request::Parts};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn host(request: &Parts) -> &str {
    request
        .uri
        .authority()
        .map(http::uri::Authority::as_str)
        .or_else(|| text(&request.headers, "host"))
        .unwrap_or_default()
}

/// Marks a request whose connection has TLS.
#[derive(Clone)]
pub struct OverTls;

pub fn is_https(request: &Parts) -> bool {
    request.extensions.get::<OverTls>().is_some() || text(&request.headers, "x-forwarded-proto") == Some("https")
}

/// Where the browser reached the server.
pub struct Origin(pub String);

impl<S: Sync> FromRequestParts<S> for Origin {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Ok(Self(format!("{}://{}", if is_https(request) { "https" } else { "http" }, host(request))))
    }
}

pub fn secure(headers: &mut HeaderMap) {
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ] {
        headers.entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
}
