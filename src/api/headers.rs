//! What a request's headers say, whatever its protocol.

use http::{HeaderMap, header};

use crate::{access::Caller, error::Result, service::App};

fn bearer(headers: &HeaderMap) -> &str {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
    value
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim())
}

pub fn content_type(headers: &HeaderMap) -> &str {
    let value = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim()
}

pub async fn authenticate(app: &App, headers: &HeaderMap) -> Result<Caller> {
    app.gate.authenticate(bearer(headers)).await
}
