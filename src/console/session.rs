//! Signing in and out, the session cookie, and the checks that every console request passes.

use axum::{
    extract::{FromRequestParts, Request, State},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use http::{HeaderMap, HeaderName, Method, header, request::Parts};
use maud::{Markup, html};

use super::{
    form_data::FormData,
    headers::secure,
    layout, parts,
    reply::{Failure, Reply, go_to},
    site::{Console, Site},
};
use crate::{
    access::{Caller, SESSION_SECONDS},
    error::{Error, Refusal},
    refusal,
};

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn host(request: &Parts) -> &str {
    request
        .uri
        .authority()
        .map(http::uri::Authority::as_str)
        .or_else(|| text(&request.headers, "host"))
        .unwrap_or_default()
}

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

/// Refuses a change that another site asked for, renders failures, and sets the security headers.
pub async fn guard(State(console): State<Console>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let is_read = matches!(parts.method, Method::GET | Method::HEAD);
    let is_page = is_read && !parts.headers.contains_key("x-fragment");
    let mut response = if is_read || is_same_origin(&console.site, &parts) {
        next.run(Request::from_parts(parts, body)).await
    } else {
        Failure(refusal!(NotAllowed, "this request came from another site, and was not run")).into_response()
    };
    match response.extensions_mut().remove::<Error>().filter(|_| is_page) {
        Some(error) if error.refusal == Refusal::InvalidToken => response = Redirect::to("/sign-in").into_response(),
        Some(error) => response = (response.status(), layout::trouble(&error.message)).into_response(),
        None => {}
    }
    secure(response.headers_mut());
    response
}

/// The cookie's name has the port in it, so that two servers on one machine don't sign each other out.
pub struct Cookie {
    name: String,
    is_secure: bool,
    value: String,
}

impl FromRequestParts<Console> for Cookie {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Result<Self, Failure> {
        let port = host(request).rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
        let name = port.map_or("ledger-session".to_owned(), |port| format!("ledger-session-{port}"));
        let mut cookies = request
            .headers
            .get_all(header::COOKIE)
            .iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| value.split(';'));
        let value = cookies
            .find_map(|cookie| cookie.trim().strip_prefix(&name)?.strip_prefix('='))
            .unwrap_or_default()
            .to_owned();
        let is_secure = console.site.is_https || text(&request.headers, "x-forwarded-proto") == Some("https");
        Ok(Self { name, is_secure, value })
    }
}

impl Cookie {
    fn set(&self, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let secure = if self.is_secure { "; Secure" } else { "" };
        [(
            header::SET_COOKIE,
            format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.name),
        )]
    }
}

/// Someone who is signed in.
pub struct Member(pub Caller);

impl FromRequestParts<Console> for Member {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Result<Self, Failure> {
        let cookie = Cookie::from_request_parts(request, console).await?;
        let caller = console.app.gate.authenticate_session(&cookie.value).await;
        Ok(Self(caller.map_err(|error| reworded(error, "You are signed out. Ask for a new link, and sign in again."))?))
    }
}

fn reworded(error: Error, message: &str) -> Error {
    if error.refusal == Refusal::InvalidToken { Refusal::InvalidToken.because(message) } else { error }
}

/// A link's code is in its fragment, which reaches no server, log or link preview. The script posts it from here.
pub async fn sign_in_page() -> Markup {
    layout::plain(
        "Sign in",
        None,
        html! {
            section.card.narrow {
                h1 { "Sign in" }
                p.muted { "Open the link from your GM, or the one that " code { "campaign-ledger console" } " prints. Or paste a token here." }
                form #sign-in method="post" action="/sign-in" {
                    label.field { span { "Token" } input name="secret" type="password" autocomplete="off" required; }
                    (parts::submit("Sign in"))
                }
            }
        },
    )
}

pub async fn sign_in(State(console): State<Console>, cookie: Cookie, posted: FormData) -> Reply<Response> {
    let session = console.app.gate.sign_in(posted.text("secret")).await;
    let session = session.map_err(|error| {
        reworded(error, "That link has been used or has expired, or the token is not valid. Ask for a new link.")
    })?;
    Ok((cookie.set(&session, SESSION_SECONDS), go_to("/")).into_response())
}

pub async fn sign_out(State(console): State<Console>, cookie: Cookie, Member(caller): Member) -> Reply<Response> {
    console.app.gate.sign_out(&caller).await?;
    Ok((cookie.set("", 0), go_to("/sign-in")).into_response())
}
