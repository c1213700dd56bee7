//! The frame round every page.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use super::{headers, page::Page, parts, reply::sentence, undo};
use crate::{access::Caller, pb::Role, wording::phrases::plain as lower};

/// `live` is the page of a campaign that the script is to keep current.
fn document(title: &str, live: Option<&Page>, body: Markup) -> Markup {
    let head = live.map(|page| page.state.sequence.to_string());
    let stream = live.zip(head.as_ref()).map(|(page, head)| page.href_with("/live", &[("after", head)]));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href=(concat!("/console.css?", env!("CARGO_PKG_VERSION")));
                script src=(concat!("/console.js?", env!("CARGO_PKG_VERSION"))) {}
            }
            body data-live=[stream] data-poll=[live.map(|page| page.href("/head"))] data-head=[head] {
                a.skip href="#main" { "Skip to the page" }
                (body)
                dialog #sheet aria-labelledby="sheet-title" {}
                div #toast role="status" tabindex="0" {}
                noscript { p.refusal { "The console needs JavaScript." } }
            }
        }
    }
}

/// In a borrowed view there is no caller, since the session is the GM's own.
fn account(caller: Option<&Caller>) -> Markup {
    html! {
        div.account {
            @if let Some(caller) = caller {
                span.muted { (caller.token.name) @if !caller.is_gm() { " · " (lower(caller.role())) } }
            }
            button.quiet type="button" data-theme { "Light / dark" }
            @if caller.is_some() {
                form method="post" action="/device" data-may-repeat { button.quiet { "Add a device" } }
                form method="post" action="/sign-out" { button.quiet { "Sign out" } }
            }
        }
    }
}

/// A page outside any campaign.
pub fn plain(title: &str, caller: Option<&Caller>, content: Markup) -> Markup {
    document(
        &format!("{title} · campaign-ledger"),
        None,
        html! {
            header.bar { a.brand href="/" { img src="/icon.svg" alt="" width="28" height="28"; "campaign-ledger" } (account(caller)) }
            main #main.lone { (content) }
        },
    )
}

pub fn trouble(message: &str) -> Markup {
    plain(
        "That didn't work",
        None,
        html! {
            section.card.narrow { h1 { "That didn't work" } p { (sentence(message)) } p { a href="/" { "Back to the start" } } }
        },
    )
}

pub async fn not_found() -> Response {
    let mut response = (StatusCode::NOT_FOUND, trouble("there is no such page")).into_response();
    headers::secure(response.headers_mut());
    response
}

fn search_box(page: &Page) -> Markup {
    html! {
        form.search role="search" method="get" action={ "/c/" (page.campaign) "/find" } {
            (parts::kept_view(page))
            input type="search" name="q" value=(page.query.text("q")) aria-label="Search the campaign" placeholder="Name, skill or tag" required;
        }
    }
}

/// A page of a campaign. `section` is the path of its place in the menu.
pub fn campaign(page: &Page, section: &str, title: &str, content: Markup) -> Markup {
    let state = &page.state;
    let role = page.caller.role();
    let open = state.open_disputes;
    let waiting = if page.is_running() { state.waiting_requests().count() } else { 0 };
    let menu = [
        ("", if role == Role::Player { "Mine" } else { "Tonight" }, true),
        ("/contacts", "Contacts", true),
        ("/ask", "Ask", page.is_running()),
        ("/audit", "Audit", true),
        ("/disputes", "Disputes", true),
        ("/settings", "Settings", page.is_running()),
    ];
    let live = (page.at == 0).then_some(page);
    document(
        &format!("{title} · {}", state.name),
        live,
        html! {
            div.shell.past[page.at > 0] {
                header.side {
                    a.brand href="/" { img src="/icon.svg" alt="" width="28" height="28"; span { (state.name) } }
                    p #clock.muted data-region { (state.date) " · " (page.agenda().session()) }
                    (search_box(page))
                    nav #menu data-region aria-label="Campaign" {
                        @for (path, label, _) in menu.iter().filter(|(.., is_shown)| *is_shown) {
                            a href=(page.href(path)) aria-current=[(*path == section).then_some("page")] {
                                (label)
                                @if path.is_empty() && waiting > 0 { span.count { (waiting) span.unseen { " requests" } } }
                                @if *path == "/disputes" && open > 0 { span.count { (open) span.unseen { " open" } } }
                            }
                        }
                    }
                    (account(page.borrowed.is_empty().then_some(&page.caller)))
                }
                main #main {
                    @if page.at > 0 {
                        p.banner {
                            span { strong { "You are looking at the past: " } (state.date) ", as of event #" (state.sequence) ". Nothing can be changed here." }
                            a.button href=(page.href_with(section, &[("at", "")])) { "Back to the present" }
                        }
                    }
                    @if !page.borrowed.is_empty() {
                        p.banner {
                            span { strong { "You are seeing this as " (page.caller.token.name) " does. " } "Nothing can be done in their name." }
                            a.button href=(page.href_with("/settings", &[("as", ""), ("at", "")])) { "Back to your own view" }
                        }
                    }
                    p #shelved.banner data-region hidden[!state.shelved] {
                        @if state.shelved { "This campaign is on the shelf. It can be read, and the GM can take it off in Settings." }
                    }
                    p #offline.banner hidden { "The server can't be reached. Trying again…" }
                    (undo::bar(page))
                    (content)
                }
            }
        },
    )
}
