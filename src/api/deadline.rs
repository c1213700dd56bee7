//! The time that a caller is willing to wait. When it is up the call is dropped, and with it any read that it began.

use std::time::Duration;

use async_stream::stream;
use futures_util::{FutureExt, StreamExt};
use http::HeaderMap;
use tokio::time::{Instant, timeout_at};

use crate::{
    error::{Error, Result},
    refusal,
    service::Answers,
};

/// A longer wait is as good as none, and a timer can't be set for any length.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

fn exceeded() -> Error {
    refusal!(
        DeadlineExceeded,
        "the call's time ran out; a command may still have run, so retry with the same requestId"
    )
}

fn digits(text: &str, most: usize) -> Option<u64> {
    text.parse().ok().filter(|_| text.len() <= most && text.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Deadline {
    pub fn of_grpc(headers: &HeaderMap) -> Result<Self> {
        Self::from_header(headers, "grpc-timeout", "up to 8 digits and a unit, such as 250m", |text| {
            let (amount, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
            let amount = digits(amount, 8)?;
            Some(match unit {
                "H" => Duration::from_secs(amount * 3_600),
                "M" => Duration::from_secs(amount * 60),
                "S" => Duration::from_secs(amount),
                "m" => Duration::from_millis(amount),
                "u" => Duration::from_micros(amount),
                "n" => Duration::from_nanos(amount),
                _ => return None,
            })
        })
    }

    pub fn of_connect(headers: &HeaderMap) -> Result<Self> {
        let read = |text: &str| digits(text, 10).map(Duration::from_millis);
        Self::from_header(headers, "connect-timeout-ms", "a number of up to 10 digits", read)
    }

    fn from_header(headers: &HeaderMap, name: &str, form: &str, read: fn(&str) -> Option<Duration>) -> Result<Self> {
        let Some(value) = headers.get(name) else { return Ok(Self(None)) };
        let wait =
            value.to_str().ok().and_then(read).ok_or_else(|| refusal!(MalformedRequest, "{name} must be {form}"))?;
        Ok(Self((wait <= LONGEST).then(|| Instant::now() + wait)))
    }

    /// As an `async fn` it would have room for the work three times over, in every call.
    pub fn bound<T>(self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
        let Some(deadline) = self.0 else { return work.left_future() };
        let in_time = async move {
            if deadline <= Instant::now() {
                return Err(exceeded());
            }
            timeout_at(deadline, work).await.unwrap_or_else(|_| Err(exceeded()))
        };
        Box::pin(in_time).right_future()
    }

    pub fn bound_stream<T: Send + 'static>(self, mut answers: Answers<T>) -> Answers<T> {
        if self.0.is_none() {
            return answers;
        }
        Box::pin(stream! {
            while let Some(answer) = self.bound(async { answers.next().await.transpose() }).await.transpose() {
                let is_last = answer.is_err();
                yield answer;
                if is_last {
                    break;
                }
            }
        })
    }
}
