//! What every request of the console passes on its way in, and every answer on its way out.

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use http::{Method, header, request::Parts};
use http_body_util::BodyExt;
use tower_http::compression::{CompressionLayer, CompressionLevel, Predicate, predicate::SizeAbove};

use super::{
    headers::{host, secure, text},
    layout,
    reply::Failure,
    session::{self, SignedIn},
    site::{Console, Site},
};
use crate::{
    access::Caller,
    error::{Error, Refusal, Result},
    limits::{FILE_BYTES, REQUEST_BYTES},
    refusal, require,
};

/// The one file that anyone but the GM sends is a checkpoint.
const SMALL_FILE_BYTES: u64 = 16 << 10;

/// A cookie is sent to every port of a host, so a page on another port must fail here too.
fn is_same_origin(site: &Site, request: &Parts) -> bool {
    let is_own = |origin: &str| {
        site.public_url.as_deref() == Some(origin)
            || origin.split_once("://").is_some_and(|(_, from)| from == host(request))
    };
    match text(&request.headers, "sec-fetch-site") {
        Some(relation) => relation == "same-origin",
        None => text(&request.headers, "origin").is_some_and(is_own),
    }
}

fn is_markup(headers: &http::HeaderMap) -> bool {
    let kind = text(headers, "content-type").unwrap_or_default();
    ["text/html", "text/css", "text/javascript"].iter().any(|markup| kind.starts_with(markup))
}

/// A download is left as it is, since packing it would hold up the threads that serve calls.
pub fn compression() -> CompressionLayer<impl Predicate> {
    let is_markup = |_, _, headers: &http::HeaderMap, _: &http::Extensions| is_markup(headers);
    CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(SizeAbove::new(1_000).and(is_markup))
}

/// Refuses a change that another site asked for, holds the caller to their share, and renders failures.
pub async fn guard(State(console): State<Console>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let is_read = matches!(parts.method, Method::GET | Method::HEAD);
    let is_page = is_read && !parts.headers.contains_key("x-fragment");
    // Another site could learn a page's secrets from how well they pack beside words that it put in the address.
    if text(&parts.headers, "sec-fetch-site").is_some_and(|relation| relation.ends_with("-site")) {
        parts.headers.remove(header::ACCEPT_ENCODING);
    }
    let signed_in = session::caller(&console, &parts).await;
    let caller = signed_in.clone().ok();
    parts.extensions.insert(SignedIn(signed_in));
    let answer = async {
        require!(
            is_read || is_same_origin(&console.site, &parts),
            NotAllowed,
            "this request came from another site, and was not run"
        );
        let Some(caller) = &caller else { return Ok(next.run(Request::from_parts(parts, body)).await) };
        if !is_read {
            count_form(caller, &parts, &body)?;
        }
        let _my_turn = if is_read { Some(caller.seat.turn_at_a_page().await) } else { None };
        count_answer(caller, next.run(Request::from_parts(parts, body)).await, is_read).await
    };
    let mut response = answer.await.unwrap_or_else(|error| Failure(error).into_response());
    match response.extensions_mut().remove::<Error>().filter(|_| is_page) {
        Some(error) if error.refusal == Refusal::InvalidToken => response = Redirect::to("/sign-in").into_response(),
        Some(error) => response = (response.status(), layout::trouble(&error.message)).into_response(),
        None => {}
    }
    secure(response.headers_mut());
    response
}

/// A form that does not say its length counts as the longest that it may be.
fn count_form(caller: &Caller, request: &Parts, body: &Body) -> Result {
    let has_file = text(&request.headers, "content-type").is_some_and(|kind| kind.starts_with("multipart/"));
    let is_small = body.size_hint().upper().is_some_and(|size| size <= SMALL_FILE_BYTES);
    require!(caller.is_gm() || !has_file || is_small, TooLarge, "that file is too large to be a checkpoint");
    let longest = if has_file { FILE_BYTES } else { REQUEST_BYTES };
    caller.seat.hold_request(body.size_hint().upper().map_or(longest, |size| longest.min(size as usize)), has_file)
}

/// A page is packed whole before it is sent, so that a caller who doesn't read it holds only its packed bytes.
async fn count_answer(caller: &Caller, response: Response, is_read: bool) -> Result<Response> {
    let seat = caller.seat.clone();
    if !is_markup(response.headers()) && response.body().size_hint().exact().is_none() {
        return Ok(
            response.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(|bytes| seat.until_sent(bytes)))))
        );
    }
    let (parts, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(|error| refusal!(Internal, "{error}"))?;
    if is_read {
        seat.hold_answer_or_refuse(bytes.len()).await?;
    } else {
        seat.hold_answer(bytes.len()).await;
    }
    Ok(Response::from_parts(parts, seat.until_sent(bytes).into()))
}
