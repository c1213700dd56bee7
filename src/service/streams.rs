//! What every stream has in common, and following a log as it grows.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use futures_util::StreamExt;

use super::{Answers, App};
use crate::{
    access::{Caller, Filter, Pass, StreamPermit},
    audit::pages,
    error::Result,
    pb::{self, WatchEventsResponse},
    refusal,
};

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// All that a stalled watcher holds.
const WATCH_PAGE: usize = 64;

/// A timer can't be set for any length.
const LONGEST_SLEEP: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What a guarded stream does next.
enum Next<T> {
    Stopping,
    TokenMayHaveEnded,
    Answer(Option<Result<T>>),
}

/// Zero once the time has passed.
fn time_until(time: pb::Timestamp) -> Duration {
    let since_1970 = |time: pb::Timestamp| Duration::new(time.seconds.max(0) as u64, time.nanos.max(0) as u32);
    since_1970(time).saturating_sub(since_1970(pb::now()))
}

/// Ends a stream when its token is revoked or expires, or when the server stops.
pub fn guarded<T: Send + 'static>(
    app: Arc<App>,
    caller: Caller,
    permit: StreamPermit,
    mut answers: Answers<T>,
) -> Answers<T> {
    let mut revocations = app.gate.ledger.revocations.subscribe();
    // The token may have been revoked between the call and that subscription.
    revocations.mark_changed();
    Box::pin(try_stream! {
        let _permit = permit;
        loop {
            let left = caller.token.expire_time.map(time_until);
            let expiry = async { tokio::time::sleep(left.unwrap_or_default().min(LONGEST_SLEEP)).await };
            let next = tokio::select! {
                biased;
                () = app.stopping.cancelled() => Next::Stopping,
                _ = revocations.changed() => Next::TokenMayHaveEnded,
                () = std::future::ready(()), if left == Some(Duration::ZERO) => Next::TokenMayHaveEnded,
                () = expiry, if left.is_some() => Next::TokenMayHaveEnded,
                answer = answers.next() => Next::Answer(answer),
            };
            match next {
                Next::Stopping => Err(refusal!(Stopping, "the server is stopping; connect again, and resume"))?,
                Next::TokenMayHaveEnded => app.gate.check_still_valid(&caller).await?,
                Next::Answer(Some(answer)) => yield answer?,
                Next::Answer(None) => break,
            }
        }
    })
}

/// A watcher is a cursor on the durable log, and a wake-up. It reads only when its reader wants more.
pub fn watch(app: Arc<App>, pass: Pass, mut after: u64, narrate: bool) -> Answers<WatchEventsResponse> {
    Box::pin(try_stream! {
        let mut heads = pass.watch_head()?;
        loop {
            let head = *heads.borrow_and_update();
            if head <= after {
                if tokio::time::timeout(KEEP_ALIVE, heads.changed()).await.is_err() {
                    yield WatchEventsResponse { event: None, head };
                }
                continue;
            }
            let filter = Filter { after, ..Filter::default() };
            let (page, head) = pass.read(move |view| Ok((pages::events(view, &filter, "", WATCH_PAGE, narrate)?, view.head()))).await?;
            // On a shared store, news of a revocation can come after the events that followed it.
            app.gate.check_still_valid(&pass.caller).await?;
            for event in page.events {
                after = event.sequence;
                yield WatchEventsResponse { event: Some(event), head };
            }
        }
    })
}
