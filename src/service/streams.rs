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

/// A timer can't be set for any length.
const LONGEST_SLEEP: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Zero once the time has passed.
fn time_until(time: pb::Timestamp) -> Duration {
    let since_1970 = |time: pb::Timestamp| Duration::new(time.seconds.max(0) as u64, time.nanos.max(0) as u32);
    since_1970(time).saturating_sub(since_1970(pb::now()))
}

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
        error = token_ending(app, caller) => error,
    }
}

async fn token_ending(app: &App, caller: &Caller) -> Error {
    let mut revocations = app.gate.ledger.revocations.subscribe();
    loop {
        let left = caller.token.expire_time.map(time_until);
        let is_due = left == Some(Duration::ZERO) || *revocations.borrow_and_update() != caller.revocations_seen;
        if is_due && let Err(error) = app.gate.check_still_valid(caller).await {
            return error;
        }
        let wait = left.unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP);
        let _either_is_a_reason_to_look = tokio::time::timeout(wait, revocations.changed()).await;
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
        let mut checked = caller.revocations_seen;
        loop {
            let next = tokio::select! {
                biased;
                error = &mut ending => Some(Err(error)),
                answer = answers.next() => answer,
            };
            let Some(answer) = next else { break };
            // Looking a token up takes time, in which an answer from after its revocation could otherwise slip out.
            let revocations = *app.gate.ledger.revocations.borrow();
            if std::mem::replace(&mut checked, revocations) != revocations {
                app.gate.check_still_valid(&caller).await?;
            }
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
