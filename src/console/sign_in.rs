//! Signing in and out. Opening a link spends nothing: it says whom the link is for, and offers a button.

use axum::{
    Extension,
    extract::State,
    response::{IntoResponse, Response},
};
use maud::{Markup, html};

use super::{
    cookies::{Cookies, DEVICE, SESSION},
    form_data::FormData,
    layout, parts,
    reply::{Reply, go_to},
    session::{Member, SignedIn, reworded},
    site::Console,
};
use crate::{
    access::{Caller, LinkState, SESSION_SECONDS, new_secret},
    pb::{self, Role},
    wording::phrases::plain,
};

fn who(token: &pb::Token) -> String {
    match token.role() {
        Role::Admin => "the GM".into(),
        Role::Gm => format!("{} (GM)", token.name),
        role => format!("{} ({})", token.name, plain(role)),
    }
}

fn go_on(caller: &Caller, label: &str) -> Markup {
    html! { a.button.primary href="/" { (label) " as " (who(&caller.token)) } }
}

/// A link's code is in its fragment, which reaches no server, log or link preview. The script posts it from here.
pub async fn page(Extension(SignedIn(caller)): Extension<SignedIn>, cookies: Cookies) -> Response {
    let content = html! {
        section.card.narrow {
            h1 { "Sign in" }
            div #link.stack role="status" {
                @if let Ok(caller) = &caller { div.actions { (go_on(caller, "Go on")) } }
                p.muted { "Scan the code or open the link that your GM gives you. A GM gets one from " code { "campaign-ledger console" } "." }
            }
            form #sign-in method="post" action="/sign-in" {
                label.field { span { "Token" } input name="secret" type="password" autocomplete="off" placeholder="or paste a link" required; }
                (parts::submit("Sign in"))
            }
        }
    };
    let mark = cookies.get(DEVICE).is_empty().then(|| cookies.set(DEVICE, &new_secret(), SESSION_SECONDS));
    (mark, layout::plain("Sign in", None, content)).into_response()
}

/// What to offer someone who has opened a link.
pub async fn look(
    State(console): State<Console>,
    Extension(SignedIn(caller)): Extension<SignedIn>,
    cookies: Cookies,
    posted: FormData,
) -> Reply<Response> {
    let code = posted.text("secret");
    let state = console.app.gate.look_at_link(code, cookies.get(DEVICE)).await?;
    let button = |label: String, is_primary: bool| {
        html! {
            form method="post" action="/sign-in" {
                input type="hidden" name="secret" value=(code);
                div.outcome role="alert" {}
                button.primary[is_primary] { (label) }
            }
        }
    };
    let offer = match (state, caller.ok()) {
        (LinkState::Works(token), Some(caller)) if token.token_id == caller.token.token_id => return Ok(go_to("/")),
        (LinkState::Works(token), Some(caller)) => html! {
            p { "This link works. It is for " strong { (who(&token)) } ", and you are signed in as someone else." }
            (go_on(&caller, "Stay signed in"))
            (button(format!("Use it up, and become {}", who(&token)), false))
        },
        (LinkState::Works(token), None) => html! {
            p { "This link is for " strong { (who(&token)) } ". It signs one browser in, so use the one that you will play in." }
            (button(format!("Sign in as {}", who(&token)), true))
        },
        (LinkState::Ended, Some(caller)) => html! {
            p { "That link has been used or has expired, but you are signed in already." }
            (go_on(&caller, "Go on"))
        },
        (LinkState::Ended, None) => html! {
            p.refusal { "That link has been used or has expired." }
            p { "If you are signed in on another device, tap “Add a device” there. Or ask your GM for a new link." }
        },
    };
    Ok(offer.into_response())
}

pub async fn submit(State(console): State<Console>, cookies: Cookies, posted: FormData) -> Reply<Response> {
    let typed = posted.text("secret");
    let secret = typed.split_once("/sign-in#").map_or(typed, |(_, code)| code);
    let session = console.app.gate.sign_in(secret, cookies.get(DEVICE)).await.map_err(|error| {
        reworded(error, "That link has been used or has expired, or the token is not valid. Ask for a new link.")
    })?;
    Ok((cookies.set(SESSION, &session, SESSION_SECONDS), go_to("/")).into_response())
}

pub async fn sign_out(State(console): State<Console>, cookies: Cookies, Member(caller): Member) -> Reply<Response> {
    console.app.gate.sign_out(&caller).await?;
    Ok((cookies.set(SESSION, "", 0), go_to("/sign-in")).into_response())
}
