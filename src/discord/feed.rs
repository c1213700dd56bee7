//! Posting each action once. It reads with a viewer's token, so it has no secret to give away.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use twilight_http_ratelimiting::Method;

use super::{
    bot::Bot,
    memory::{Channel, Place, Post},
    rest::{Fatal, is_declined, is_gone},
    text::{self, plain},
};
use crate::{
    client::{Client, Refused, is_refused},
    digest::digest,
    pb,
    wording::{Names, phrases::count},
};

/// Of more actions than this at once, the older ones are only counted.
const MOST_AT_ONCE: usize = 8;
const MOST_MENTIONS: usize = 20;
/// A redaction reaches so many of the latest posts.
const REMEMBERED_POSTS: usize = 200;
/// Discord knows a repeat by its nonce for "a few minutes".
const NONCE_SECONDS: i64 = 90;
/// The server sends a keep-alive every 15 seconds.
const SILENCE: Duration = Duration::from_secs(60);
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// After a refusal that someone must mend. Discord blocks an address that is refused often.
const WAIT_FOR_HELP: Duration = Duration::from_secs(60);

/// Runs a feed for each bound channel, for ever.
pub async fn keep_all(bot: &Arc<Bot>) {
    // By channel, and by the viewer's token, which a new binding changes.
    let mut feeds: HashMap<(String, String), AbortOnDropHandle<()>> = HashMap::new();
    loop {
        let kept = bot.memory.now();
        feeds.retain(|(id, viewer), _| kept.channels.get(id).is_some_and(|channel| channel.viewer.id == *viewer));
        for (id, channel) in &kept.channels {
            let start = || AbortOnDropHandle::new(tokio::spawn(keep(bot.clone(), id.clone())));
            feeds.entry((id.clone(), channel.viewer.id.clone())).or_insert_with(start);
        }
        bot.memory.channels_changed.notified().await;
    }
}

async fn keep(bot: Arc<Bot>, id: String) {
    let mut wait = FIRST_WAIT;
    loop {
        let started = Instant::now();
        let Err(error) = follow(&bot, &id).await else { return };
        tracing::warn!(channel = id, "the feed will try again: {error:#}");
        let needs_help = error.is::<Fatal>()
            || is_declined(&error)
            || error.downcast_ref::<Refused>().is_some_and(|refused| refused.code == tonic::Code::Unauthenticated);
        wait = if started.elapsed() > LONGEST_WAIT { FIRST_WAIT } else { (wait * 2).min(LONGEST_WAIT) };
        sleep(if needs_help { WAIT_FOR_HELP } else { wait }).await;
    }
}

struct Feed<'a> {
    bot: &'a Bot,
    id: &'a str,
    ledger: Client,
}

/// The actions that wait to be posted.
#[derive(Default)]
struct Backlog {
    latest: VecDeque<pb::ActionStory>,
    /// How many came before those, and the last event of the last of them.
    passed_over: (i64, u64),
}

impl Backlog {
    fn pass_over_oldest(&mut self) {
        if let Some(oldest) = self.latest.pop_front() {
            self.passed_over = (self.passed_over.0 + 1, oldest.last_sequence);
        }
    }
}

/// It ends without an error only when the channel is unbound.
async fn follow(bot: &Bot, id: &str) -> anyhow::Result<()> {
    let Some(channel) = bot.memory.now().channels.get(id).cloned() else { return Ok(()) };
    let feed = Feed { bot, id, ledger: bot.ledger.signed(&channel.viewer.token)? };
    let Channel { campaign, place, .. } = channel;
    let request =
        pb::WatchEventsRequest { campaign, after_sequence: place.after, by_action: true, ..Default::default() };
    let mut stream = match timeout(SILENCE, feed.ledger.stream(request)).await.context("the ledger is silent")? {
        Err(error) if is_refused(&error, "UNKNOWN_EVENT") => {
            // A restore has cut the log short of the feed's place.
            let head = feed.state(&[]).await?.sequence;
            feed.move_place(|place| {
                place.after = head;
                place.posts.retain(|post| post.last <= head);
            })?;
            return Err(error);
        }
        stream => stream?,
    };
    let mut backlog = Backlog::default();
    let mut is_new = true;
    loop {
        let next = timeout(SILENCE, feed.ledger.next(&mut stream)).await.context("the ledger is silent")?;
        let pb::WatchEventsResponse { action, head, .. } = next?.context("the ledger ended the stream")?;
        let Some(action) = action else {
            // A stop just after an action leaves what follows from it for the first quiet moment.
            if std::mem::take(&mut is_new) {
                feed.retell().await?;
                feed.remind().await?;
            }
            continue;
        };
        let is_caught_up = action.last_sequence == head;
        let may_be_new_day = action.rewrite || action.date != feed.channel()?.place.date;
        if let from @ 1.. = action.retell_from {
            feed.move_place(|place| place.retell_from = Some(place.retell_from.map_or(from, |known| known.min(from))))?;
        }
        if !action.paragraphs.is_empty() {
            backlog.latest.push_back(action);
        }
        if backlog.latest.len() > MOST_AT_ONCE {
            backlog.pass_over_oldest();
        }
        if is_caught_up {
            feed.post_all(std::mem::take(&mut backlog)).await?;
            feed.retell().await?;
            if may_be_new_day {
                feed.remind().await?;
            }
        }
    }
}

impl Feed<'_> {
    fn channel(&self) -> anyhow::Result<Channel> {
        self.bot.memory.now().channels.get(self.id).cloned().context("the channel was unbound")
    }

    fn move_place(&self, change: impl FnOnce(&mut Place)) -> anyhow::Result<()> {
        self.bot.memory.change_channel(self.id, |channel| change(&mut channel.place))
    }

    async fn state(&self, lists: &[&str]) -> anyhow::Result<pb::State> {
        self.ledger.state(self.channel()?.campaign, 0, pb::StatePart::of(lists)).await
    }

    async fn post_all(&self, mut backlog: Backlog) -> anyhow::Result<()> {
        // A post that may have arrived is sent again only while Discord would still know it for a repeat.
        let is_in_doubt = self.channel()?.place.sent_at.is_some_and(|time| pb::now().seconds - time > NONCE_SECONDS);
        if is_in_doubt && backlog.passed_over.0 == 0 {
            backlog.pass_over_oldest();
        }
        if let (actions @ 1.., last) = backlog.passed_over {
            let line = format!("{} went by, up to event {last}. `/recap` tells the story.", count(actions, "action"));
            self.post_up_to(last, "skipped", vec![line], &[], None).await?;
        }
        for action in backlog.latest {
            self.post_up_to(action.last_sequence, "action", lines(&action), &alerted(&action), Some(action.sequence))
                .await?;
        }
        Ok(())
    }

    /// `first` is given for the post of one action, which is then remembered.
    async fn post_up_to(
        &self,
        last: u64,
        kind: &str,
        lines: Vec<String>,
        alerted: &[&String],
        first: Option<u64>,
    ) -> anyhow::Result<()> {
        let before = self.channel()?.place.sent_at;
        self.move_place(|place| place.sent_at = before.or(Some(pb::now().seconds)))?;
        let digest = digest_of(&lines);
        match self.post(&format!("{kind} {last}"), lines, alerted).await {
            Ok(id) => self.move_place(|place| {
                (place.after, place.sent_at) = (last, None);
                place.posts.extend(first.zip(id).map(|(first, id)| Post { id, first, last, digest }));
                place.posts.drain(..place.posts.len().saturating_sub(REMEMBERED_POSTS));
            }),
            Err(error) if is_declined(&error) => self.move_place(|place| place.sent_at = before).and(Err(error)),
            Err(error) => Err(error),
        }
    }

    /// One message, which mentions the players of the `alerted` characters.
    fn message(&self, lines: Vec<String>, alerted: &[&String]) -> anyhow::Result<Value> {
        let channel = self.channel()?;
        let players =
            channel.people.iter().filter(|(_, person)| person.characters.iter().any(|own| alerted.contains(&own)));
        let users: Vec<&str> = players.map(|(user, _)| user.as_str()).take(MOST_MENTIONS).collect();
        let mentions = (!users.is_empty()).then(|| users.iter().map(|user| format!("<@{user}> ")).collect());
        let content = text::pages(mentions.into_iter().chain(lines), 1, "There is more; `/recap` tells it.").concat();
        Ok(text::message(&content, &users, 0))
    }

    /// Gives the message's id. `what` makes its nonce.
    async fn post(&self, what: &str, lines: Vec<String>, alerted: &[&String]) -> anyhow::Result<Option<String>> {
        let channel = self.channel()?;
        let mut body = self.message(lines, alerted)?;
        body["nonce"] = format!(
            "{:024x}",
            digest(&[self.id.as_bytes(), channel.campaign.as_bytes(), channel.identity.as_bytes(), what.as_bytes()])
                >> 32
        )
        .into();
        body["enforce_nonce"] = true.into();
        let posted: Value =
            self.bot.rest.call(Method::Post, &format!("channels/{}/messages", self.id), Some(&body)).await?;
        // It becomes part of an address.
        Ok(posted["id"].as_str().filter(|id| id.parse::<u64>().is_ok()).map(String::from))
    }

    /// After a redaction or its lift, edits each remembered post whose action now reads otherwise.
    async fn retell(&self) -> anyhow::Result<()> {
        let Channel { campaign, place, .. } = self.channel()?;
        let Some(from) = place.retell_from else { return Ok(()) };
        for post in place.posts.iter().filter(|post| post.last >= from) {
            let request = pb::WatchEventsRequest {
                campaign: campaign.clone(),
                after_sequence: post.first - 1,
                by_action: true,
                ..Default::default()
            };
            let read = async { self.ledger.next(&mut self.ledger.stream(request).await?).await };
            let answer = timeout(SILENCE, read).await.context("the ledger is silent")??;
            let action = answer.and_then(|answer| answer.action).context("the ledger ended the stream")?;
            let lines = lines(&action);
            let digest = digest_of(&lines);
            if digest != post.digest {
                self.edit(&post.id, self.message(lines, &alerted(&action))?).await?;
                self.move_place(|place| {
                    place.posts.iter_mut().filter(|known| known.id == post.id).for_each(|known| known.digest = digest)
                })?;
            }
        }
        self.move_place(|place| place.retell_from = None)
    }

    async fn edit(&self, id: &str, body: Value) -> anyhow::Result<()> {
        match self
            .bot
            .rest
            .call::<Value>(Method::Patch, &format!("channels/{}/messages/{id}", self.id), Some(&body))
            .await
        {
            // Someone has deleted it already.
            Err(error) if is_gone(&error) => Ok(()),
            edited => edited.map(drop),
        }
    }

    /// On a new day, tells whoever has a deadline on it.
    async fn remind(&self) -> anyhow::Result<()> {
        if self.channel()?.place.date == self.state(&[]).await?.date {
            return Ok(());
        }
        let state = self.state(&["relationships"]).await?;
        let is_due =
            |row: &&pb::Relationship| row.trouble.as_ref().is_some_and(|trouble| trouble.deadline_day == state.day);
        let due: Vec<&pb::Relationship> = state.relationships.iter().filter(is_due).collect();
        if !due.is_empty() {
            let names = Names::of(&state);
            let line = |row: &&pb::Relationship| {
                plain(&format!(
                    "Today is the last day for {} to save {}.",
                    names.character(&row.character),
                    names.npc(&row.npc)
                ))
            };
            let alerted: Vec<&String> = due.iter().map(|row| &row.character).collect();
            self.post(&format!("deadline {}", state.day), due.iter().map(line).collect(), &alerted).await?;
        }
        self.move_place(|place| place.date = state.date)
    }
}

fn alerted(action: &pb::ActionStory) -> Vec<&String> {
    let grave = action.paragraphs.iter().filter(|paragraph| paragraph.grave && !action.rewrite);
    grave.flat_map(|paragraph| &paragraph.characters).collect()
}

fn digest_of(lines: &[String]) -> u64 {
    digest(&[lines.join("\n").as_bytes()]) as u64
}

/// What is grave comes first, since a long action is cut to one message.
fn lines(action: &pb::ActionStory) -> Vec<String> {
    let line = |paragraph: &pb::Paragraph| {
        let dice = text::dice(&paragraph.rolls).map(|dice| format!(" {dice}")).unwrap_or_default();
        format!("`#{}` {}{dice}", paragraph.sequence, plain(&paragraph.story))
    };
    let mut paragraphs: Vec<&pb::Paragraph> = action.paragraphs.iter().collect();
    if paragraphs.iter().map(|paragraph| text::units(&line(paragraph))).sum::<usize>() > text::MESSAGE_UNITS * 3 / 4 {
        paragraphs.sort_by_key(|paragraph| !paragraph.grave);
    }
    let heading = format!("-# {}", plain(&format!("{} · {}", action.date, action.actor)));
    let more = action.cut.then(|| "There is more; `/recap` tells it.".to_owned());
    [heading].into_iter().chain(paragraphs.into_iter().map(line)).chain(more).collect()
}
