//! Who a request of the console is from.

use axum::extract::FromRequestParts;
use http::request::Parts;

use super::{
    cookies::{Cookies, SESSION},
    reply::Failure,
    site::Console,
};
use crate::{
    access::Caller,
    error::{Error, Refusal},
    refusal,
};

/// Who a request is from, or why that is not known. The guard finds out once, for all that follows.
#[derive(Clone)]
pub struct SignedIn(pub Result<Caller, Error>);

pub async fn caller(console: &Console, request: &Parts) -> Result<Caller, Error> {
    let caller = console.app.gate.authenticate_session(Cookies::of(request, console).get(SESSION)).await;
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

/// Gives a refusal of a token or a session other words.
pub fn reworded(error: Error, message: &str) -> Error {
    if error.refusal == Refusal::InvalidToken { Refusal::InvalidToken.because(message) } else { error }
}
