//! Making a long sequence on another core, while this one uses it.

use std::{sync::mpsc, thread};

use crate::{error::Result, refusal};

/// Enough that the threads seldom wake each other, and little enough to stay in the processor's cache.
const BATCH_BYTES: usize = 64 << 10;
const BATCHES_AHEAD: usize = 4;

/// Gives `take` the same items in the same order. The other thread has ended when this returns. It blocks.
pub fn read_ahead<T: Send, R>(
    mut items: impl Iterator<Item = T> + Send,
    bytes_of: fn(&T) -> usize,
    take: impl FnOnce(&mut dyn Iterator<Item = T>) -> Result<R>,
) -> Result<R> {
    let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
    let make = move || {
        loop {
            let mut batch = Vec::new();
            let mut bytes = 0;
            while bytes < BATCH_BYTES
                && let Some(item) = items.next()
            {
                bytes += bytes_of(&item);
                batch.push(item);
            }
            if batch.is_empty() || sender.send(batch).is_err() {
                return;
            }
        }
    };
    thread::scope(|scope| {
        let started = thread::Builder::new().name("read-ahead".into()).spawn_scoped(scope, make);
        started.map_err(|error| refusal!(StoreUnavailable, "the server could not start a thread ({error}); retry"))?;
        take(&mut batches.into_iter().flatten())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_and_an_endless_maker_stops_with_its_taker() {
        let first = read_ahead(0.., |_| 1_000, |numbers| Ok(Vec::from_iter(numbers.take(1_000))));
        assert_eq!(first, Ok(Vec::from_iter(0..1_000)));
        assert_eq!(read_ahead(0..77, |_| 5_000, |numbers| Ok(numbers.count())), Ok(77));
    }
}
