//! Signing in and out, and the session cookie.

use axum::{
    extract::{FromRequestParts, State},
    response::{IntoResponse, Response},
};
use http::{HeaderName, header, request::Parts};
use maud::{Markup, html};

use super::{
    form_data::FormData,
    headers::{host, text},
    layout, parts,
    reply::{Failure, Reply, go_to},
    site::Console,
};
use crate::{
    access::{Caller, SESSION_SECONDS},
    error::{Error, Refusal},
    refusal,
};

/// The cookie's name has the port in it, so that two servers on one machine don't sign each other out.
pub struct Cookie {
    name: String,
    is_secure: bool,
    value: String,
}

impl FromRequestParts<Console> for Cookie {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Result<Self, Failure> {
        Ok(Self::of(request, console))
    }
}

impl Cookie {
    fn of(request: &Parts, console: &Console) -> Self {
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
        Self { name, is_secure, value }
    }
    fn set(&self, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let secure = if self.is_secure { "; Secure" } else { "" };
        [(
            header::SET_COOKIE,
            format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.name),
        )]
    }
}

/// Who a request is from, or why that is not known. The guard finds out once, for all that follows.
#[derive(Clone)]
pub struct SignedIn(pub Result<Caller, Error>);

pub async fn caller(console: &Console, request: &Parts) -> Result<Caller, Error> {
    let caller = console.app.gate.authenticate_session(&Cookie::of(request, console).value).await;
    caller.map_err(|error| reworded(error, "You are signed out. Ask for a new link, and sign in again."))
}

/// Someone who is signed in.
pub struct Member(pub Caller);

impl FromRequestParts<Console> for Member {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &Console) -> Result<Self, Failure> {
        let found = request.extensions.get::<SignedIn>().ok_or_else(|| refusal!(Internal, "this page has no guard"))?;
        Ok(Self(found.0.clone()?))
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
