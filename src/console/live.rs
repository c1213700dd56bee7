//! Telling a page that the campaign has changed. It is told only the head, and then fetches itself through the gate.

use std::time::Duration;

use axum::response::{IntoResponse, Response, Sse, sse};
use futures_util::{StreamExt, TryStreamExt};

use super::{page::Page, reply::Reply};
use crate::{pb, service::News};

/// A page that hears none of these knows that something holds its stream back.
fn pulse() -> sse::Event {
    sse::Event::default().event("pulse").data("-")
}

pub async fn stream(page: Page) -> Reply<Response> {
    let request = pb::WatchEventsRequest {
        campaign: page.id(),
        after_sequence: page.query.sequence("after")?,
        ..Default::default()
    };
    let news = page.app.call(&page.caller, News(request)).await?;
    let signals = news.map_ok(|head| head.map_or_else(pulse, |head| sse::Event::default().data(head.to_string())));
    let opening = futures_util::stream::iter([Ok(pulse().retry(Duration::from_secs(1)))]);
    Ok(([("x-accel-buffering", "no")], Sse::new(opening.chain(signals))).into_response())
}

/// What a page polls while its stream is silent.
pub async fn head(page: Page) -> String {
    page.state.sequence.to_string()
}
