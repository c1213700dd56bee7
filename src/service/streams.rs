//! What every stream has in common, and following a log as it grows.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use futures_util::StreamExt;
use prost::Message;

use super::{Answers, App};
use crate::{
    access::{Caller, Filter, Pass, StreamPermit, View},
    audit::{actions, pages},
    error::Error,
    pb::{self, WatchEventsResponse},
    refusal,
};

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// All that a stalled watcher holds.
const WATCH_PAGE: usize = 64;
const WATCH_PAGE_BYTES: usize = 16 << 10;

/// Resolves when a caller's token is revoked or expires, or a time after the server begins to stop.
pub async fn ending(app: &App, caller: &Caller, grace: Duration) -> Error {
    let stopping = async {
        app.stopping.cancelled().await;
        if !grace.is_zero() {
            tokio::time::sleep(grace).await;
        }
    };
    tokio::select! {
        biased;
        () = stopping => refusal!(Stopping, "the server is stopping; connect again, and resume"),
        error = caller.validity.ending() => error,
    }
}

/// Ends a stream when its token is revoked or expires, or when the server stops.
pub fn guarded<T: Send + 'static>(
    app: Arc<App>,
    caller: Caller,
    permit: StreamPermit,
    mut answers: Answers<T>,
) -> Answers<T> {
    Box::pin(try_stream! {
        let _permit = permit;
        let mut ending = std::pin::pin!(ending(&app, &caller, Duration::ZERO));

        loop {
            let next = tokio::select! {
                biased;
                error = &mut ending => Some(Err(error)),
                answer = answers.next() => answer,
            };
            let Some(answer) = next else { break };
            // Looking a token up takes time, in which an answer from after its revocation could otherwise slip out.
            caller.validity.check().await?;
            yield answer?;
        }
    })
}

/// A watcher is a cursor on the durable log, and a wake-up. It reads only when its reader wants more.
pub fn watch(pass: Pass, request: pb::WatchEventsRequest) -> Answers<WatchEventsResponse> {
    let pb::WatchEventsRequest { after_sequence: mut after, narrate, by_action, .. } = request;
    Box::pin(try_stream! {
        let mut heads = pass.watch_head()?;
        loop {
            let head = *heads.borrow_and_update();
            pass.campaign()?;
            if head <= after {
                pass.caller.seat.hold_answer(0).await;
                if tokio::time::timeout(KEEP_ALIVE, heads.changed()).await.is_err() {
                    yield WatchEventsResponse { head, ..Default::default() };
                }
                continue;
            }
            if by_action {
                let read = move |view: &View| Ok((actions::after(view, after)?, view.head()));
                let (action, head) = pass.read(read).await?;
                pass.caller.seat.hold_answer(action.encoded_len()).await;
                after = action.last_sequence;
                yield WatchEventsResponse { action: Some(action), head, event: None };
                continue;
            }
            let filter = Filter { after, ..Filter::default() };
            let (page, head) = pass.read(move |view| {
                let room = view.room().at_most(WATCH_PAGE_BYTES);
                let page = pages::events(view, &filter, "", WATCH_PAGE, room, narrate)?;
                Ok((page, view.head()))
            }).await?;
            pass.caller.seat.hold_answer(page.encoded_len()).await;

            for event in page.events {
                after = event.sequence;
                yield WatchEventsResponse { event: Some(event), head, action: None };
            }
        }
    })
}

/// A command that is wholly secret is no news to the table.
pub fn news(pass: Pass, mut after: u64) -> Answers<Option<u64>> {
    Box::pin(try_stream! {
        let mut heads = pass.watch_head()?;
        let mut keep_alive = tokio::time::interval_at(tokio::time::Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        heads.mark_changed();
        loop {
            let has_changed = tokio::select! { _ = heads.changed() => true, _ = keep_alive.tick() => false };
            if !has_changed {
                yield None;
                continue;
            }
            let latest = pass.view().await?.last_readable();
            if latest > after {
                after = latest;
                yield Some(latest);
            }
        }
    })
}
