//! What a handler answers with: markup, a refusal, or the word to go to another page.

use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use super::words;
use crate::{
    api,
    error::{Error, Refusal},
};

/// A refusal, as the fragment that shows beside a form. For a whole page, the guard wraps it in one.
pub struct Failure(pub Error);

pub type Reply<T = Markup> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(words::reworded(error, None))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(error) = self;
        // The first try did what was wanted, so the form is done with.
        if error.refusal == Refusal::RequestIdReused {
            return html! { p.warning { (sentence(&error.message)) } }.into_response();
        }
        let fragment = html! { p.refusal { (sentence(&error.message)) } };
        (api::http_status(&error), axum::Extension(error), fragment).into_response()
    }
}

pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let stop = if message.ends_with(['.', '?', '!']) { "" } else { "." };
    letters.next().map(|first| format!("{}{}{stop}", first.to_uppercase(), letters.as_str())).unwrap_or_default()
}

/// Tells the script to load another page.
pub fn go_to(path: &str) -> Response {
    [("x-next", path.to_owned())].into_response()
}
