//! The connection over which Discord sends interactions. twilight keeps it alive, and resumes it.

use std::{sync::Arc, time::Duration};

use anyhow::{bail, ensure};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::oneshot, time::sleep};
use twilight_gateway::{ConfigBuilder, Intents, Message, Shard, ShardId, ShardState, queue::Queue};
use twilight_http_ratelimiting::Method;

use super::{bot::Bot, interactions, memory::Memory, rest::Fatal};
use crate::pb;

/// Discord resets the token of a bot that begins 1,000 sessions in a day. This pace allows 432.
const IDENTIFIES: usize = 3;
const IN_SECONDS: i64 = 10 * 60;
/// Discord takes only one identify in so many seconds.
const APART_SECONDS: i64 = 5;
/// It stops while it has this many of the day's sessions left, in case its own count was lost.
const SPARE_SESSIONS: u32 = 100;

#[derive(Deserialize)]
struct Gateway {
    url: String,
    session_start_limit: SessionLimit,
}

#[derive(Deserialize)]
struct SessionLimit {
    remaining: u32,
    /// Milliseconds.
    reset_after: u64,
}

/// Spaces out new sessions. Its count is on disk, so a loop of restarts is held to it too.
pub struct Pace(Arc<Memory>);

fn seconds_to_wait(identifies: &[i64], now: i64) -> i64 {
    let window_ends = identifies.iter().rev().nth(IDENTIFIES - 1).map_or(0, |first| first + IN_SECONDS);
    let gap_ends = identifies.last().map_or(0, |last| last + APART_SECONDS + 1);
    (window_ends.max(gap_ends) - now).clamp(0, IN_SECONDS)
}

impl Queue for Pace {
    fn enqueue(&self, _shard: u32) -> oneshot::Receiver<()> {
        let (mut leave, waiting) = oneshot::channel();
        let memory = self.0.clone();
        tokio::spawn(async move {
            let wait = seconds_to_wait(&memory.now().identifies, pb::now().seconds);
            if wait > APART_SECONDS + 1 {
                tracing::warn!("it has begun {IDENTIFIES} sessions lately, so it waits {wait} seconds for the next");
            }
            tokio::select! { () = sleep(Duration::from_secs(wait as u64)) => {}, () = leave.closed() => return }
            let counted = memory.change(|kept| {
                kept.identifies.push(pb::now().seconds);
                kept.identifies.drain(..kept.identifies.len().saturating_sub(IDENTIFIES));
            });
            match counted {
                Ok(()) => _ = leave.send(()),
                Err(error) => {
                    tracing::error!("it can't count a new session, and so begins none yet: {error:#}");
                    sleep(Duration::from_secs(60)).await;
                }
            }
        });
        waiting
    }
}

pub async fn connect(bot: &Bot, token: &str) -> anyhow::Result<Shard<Pace>> {
    let Gateway { url, session_start_limit: limit } = bot.rest.call(Method::Get, "gateway/bot", None).await?;
    ensure!(url.parse::<http::Uri>().is_ok(), "Discord named a Gateway that is no address");
    let (left, minutes) = (limit.remaining, limit.reset_after / 60_000 + 1);
    ensure!(
        left > SPARE_SESSIONS,
        Fatal(format!(
            "Discord allows only {left} more sessions today; find what restarts the bot, and start it in {minutes} minutes"
        ))
    );
    // Interactions need no intent, so the bot is sent nobody's messages.
    let mut config = ConfigBuilder::new(token.into(), Intents::empty()).proxy_url(url).queue(Pace(bot.memory.clone()));
    if let Some((session, url)) = bot.memory.now().session.clone().filter(|(_, url)| url.parse::<http::Uri>().is_ok()) {
        config = config.session(session).resume_url(url);
    }
    Ok(Shard::with_config(ShardId::ONE, config.build()))
}

fn fatal_close(code: u16) -> Fatal {
    let cause = match code {
        4004 => return Fatal::bad_token(),
        4010 | 4011 => "the bot is in too many servers for one connection",
        4012 => "this version of its API has ended; upgrade campaign-ledger",
        4013 | 4014 => "it does not allow the bot's intents; upgrade campaign-ledger",
        _ => "it gave no known cause",
    };
    Fatal(format!("Discord closed the connection for good, with code {code}: {cause}"))
}

pub async fn listen(bot: &Arc<Bot>, mut shard: Shard<Pace>) -> anyhow::Result<()> {
    while let Some(message) = shard.next().await {
        match message {
            Ok(Message::Text(text)) => {
                let mut event: Value = serde_json::from_str(&text).unwrap_or_default();
                match event["t"].as_str() {
                    Some("INTERACTION_CREATE") => {
                        drop(tokio::spawn(interactions::answer(bot.clone(), event["d"].take())))
                    }
                    Some(how @ ("READY" | "RESUMED")) => tracing::info!("connected to Discord ({how})"),
                    _ => continue,
                }
                let session = shard.session().cloned().zip(shard.resume_url().map(String::from));
                if let Err(error) = bot.memory.change(|kept| kept.session = session) {
                    tracing::warn!("a restart won't resume this session: {error:#}");
                }
            }
            Ok(Message::Close(frame)) => {
                let code = frame.map_or(0, |frame| frame.code);
                ensure!(shard.state() != ShardState::FatallyClosed, fatal_close(code));
                tracing::info!(code, "the connection to Discord closed");
                // twilight would dial again at once, however often it is hung up on.
                sleep(Duration::from_secs(1)).await;
            }
            Err(error) => tracing::warn!("the connection to Discord failed: {error}"),
        }
    }
    bail!("the connection to Discord ended")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_that_restarts_all_day_begins_fewer_than_half_of_its_sessions() {
        let (mut identifies, mut now) = (Vec::new(), 1_000_000);
        while now < 1_000_000 + 24 * 60 * 60 {
            identifies.push(now);
            now += seconds_to_wait(&identifies, now);
        }
        assert_eq!(identifies.len(), 432);
    }
}
