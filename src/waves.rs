//! Running many calls a stage at a time.
//!
//! tokio runs a task that was just woken next, so each call would go through HTTP/2, the rules and the kernel alone,
//! and find none of that code in the processor's cache. A task that first goes to the back of the queue runs beside
//! the others at its stage. With nothing else waiting, it runs at once.
//!
//! Measured alone, this gives 64 callers over gRPC 15% more commands a second. Take it out if that falls below 10%.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

pub struct InWaves<F> {
    future: F,
    has_waited: bool,
}

/// Whenever the future is woken, it lets the tasks that are already waiting go first.
pub fn in_waves<F>(future: F) -> InWaves<F> {
    InWaves { future, has_waited: false }
}

impl<F: Future + Unpin> Future for InWaves<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        if std::mem::take(&mut self.has_waited) {
            return Pin::new(&mut self.future).poll(context);
        }
        self.has_waited = true;
        context.waker().wake_by_ref();
        Poll::Pending
    }
}
