//! What every stream has in common, and following a log as it grows.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use futures_util::StreamExt;

use super::{Answers, App};
use crate::{
    access::{Caller, Filter, Pass, StreamPermit},
    audit::pages,
    pb::{self, WatchEventsResponse},
    refusal,
};

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// All that a stalled watcher holds.
const WATCH_PAGE: usize = 64;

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
            let now = pb::now();
            let left = caller.token.expire_time.map(|end| (end.seconds - now.seconds) * 1_000 + i64::from(end.nanos - now.nanos) / 1_000_000);
            let expiry = async { tokio::time::sleep(Duration::from_millis(left.unwrap_or(0).clamp(0, 1 << 30) as u64 + 1)).await };
            let next = tokio::select! {
                biased;
                () = app.stopping.cancelled() => Some(Some(Err(refusal!(Stopping, "the server is stopping; connect again, and resume")))),
                _ = revocations.changed() => None,
                () = std::future::ready(()), if left.is_some_and(|left| left < 0) => None,
                () = expiry, if left.is_some() => None,
                next = answers.next() => Some(next),
            };
            match next {
                None => app.gate.check_still_valid(&caller).await?,
                Some(Some(answer)) => yield answer?,
                Some(None) => break,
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
