//! Answering an interaction: at once with "thinking", and then privately with whatever came of it.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, bail};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use twilight_http_ratelimiting::Method;

use super::{
    asked::{Answer, Asked, Interaction},
    bot::Bot,
    playing, reading,
    rest::is_declined,
    setup,
    text::{self, PRIVATE},
};
use crate::{client::is_refused, wording::phrases::clipped};

/// Kinds of interaction.
const COMMAND: u8 = 2;
const BUTTON: u8 = 3;
const COMPLETION: u8 = 4;
/// Kinds of first answer.
const THINKING: u8 = 5;
const UPDATING: u8 = 6;
const CHOICES: u8 = 8;

/// Completions can't be put off, and Discord waits 3 seconds.
const TIME_TO_COMPLETE: Duration = Duration::from_millis(1_500);
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);
const MOST_MESSAGES: usize = 4;
const CHOICE_CHARS: usize = 48;

pub async fn answer(bot: Arc<Bot>, interaction: Value) {
    let answered = async {
        let interaction: Interaction = serde_json::from_value(interaction).context("it is not as Discord documents")?;
        match interaction.kind {
            COMMAND | BUTTON => run(&bot, &interaction).await,
            COMPLETION => complete(&bot, &interaction).await,
            _ => Ok(()),
        }
    };
    if let Err(error) = answered.await {
        tracing::warn!("an interaction was not answered: {error:#}");
    }
}

async fn first_answer(bot: &Bot, interaction: &Interaction, body: Value) -> anyhow::Result<()> {
    let path = format!("interactions/{}/{}/callback", interaction.id, interaction.token);
    bot.rest.call::<Value>(Method::Post, &path, Some(&body)).await.map(drop)
}

async fn complete(bot: &Bot, interaction: &Interaction) -> anyhow::Result<()> {
    let found = timeout(TIME_TO_COMPLETE, async { reading::complete(&Asked::new(bot, interaction)?).await }).await;
    let choice = |(name, value): (String, String)| json!({"name": clipped(&name, CHOICE_CHARS), "value": value});
    let choices: Vec<Value> = found.ok().and_then(Result::ok).unwrap_or_default().into_iter().map(choice).collect();
    first_answer(bot, interaction, json!({"type": CHOICES, "data": {"choices": choices}})).await
}

/// Discord refuses the first answer to an interaction that it has sent twice, so nothing is done for the repeat.
async fn run(bot: &Bot, interaction: &Interaction) -> anyhow::Result<()> {
    let first = match interaction.kind {
        BUTTON => json!({"type": UPDATING}),
        _ => json!({"type": THINKING, "data": {"flags": PRIVATE}}),
    };
    first_answer(bot, interaction, first).await?;
    let done = timeout(TIME_TO_ANSWER, dispatch(bot, interaction)).await.context("the ledger gave no answer in time");
    let answer = done.flatten().unwrap_or_else(|error| failure(interaction, &error));

    let webhook = format!("webhooks/{}/{}", bot.application, interaction.token);
    let mut pages = text::pages(answer.lines, MOST_MESSAGES, "The console has the rest.").into_iter();
    let mut edit = text::message(&pages.next().unwrap_or_default(), &[], 0);
    let row =
        |(label, id)| json!({"type": 1, "components": [{"type": 2, "style": 1, "label": label, "custom_id": id}]});
    edit["components"] = answer.button.into_iter().map(row).collect();
    edit_answer(bot, &format!("{webhook}/messages/@original"), &edit).await?;
    for page in pages {
        bot.rest.call::<Value>(Method::Post, &webhook, Some(&text::message(&page, &[], PRIVATE))).await?;
    }
    Ok(())
}

/// An edit does no harm if it is made twice.
async fn edit_answer(bot: &Bot, path: &str, edit: &Value) -> anyhow::Result<()> {
    let mut waits = [1, 3, 10].into_iter();
    loop {
        let Err(error) = bot.rest.call::<Value>(Method::Patch, path, Some(edit)).await else { return Ok(()) };
        let Some(wait) = waits.next().filter(|_| !is_declined(&error)) else { return Err(error) };
        sleep(Duration::from_secs(wait)).await;
    }
}

fn failure(interaction: &Interaction, error: &anyhow::Error) -> Answer {
    if is_refused(error, "INVALID_TOKEN") {
        return Answer::saying("That token or code has ended. The GM can /link you again, or /bind with a new code.");
    }
    let answer = Answer::saying(&format!("That didn't work: {error}."));
    // With no word from the ledger it may have run. The same button sends the same request, which runs only once.
    let is_unsure = interaction.kind == BUTTON && error.is::<playing::Unanswered>();
    Answer { button: is_unsure.then(|| ("Try again".into(), interaction.data.custom_id.clone())), ..answer }
}

async fn dispatch(bot: &Bot, interaction: &Interaction) -> anyhow::Result<Answer> {
    if interaction.data.name == "bind" {
        return setup::bind(bot, interaction).await;
    }
    let asked = &Asked::new(bot, interaction)?;
    match &*interaction.data.name {
        _ if interaction.kind == BUTTON => playing::commit(asked).await,
        "contacts" => reading::contacts(asked).await,
        "find" => reading::find(asked).await,
        "why" => reading::why(asked).await,
        "recap" => reading::recap(asked).await,
        "signin" => reading::sign_in(asked).await,
        "request" => playing::request(asked).await,
        "negotiate" => playing::negotiate(asked).await,
        "buy" => playing::buy(asked).await,
        "use" => playing::use_contact(asked).await,
        "dispute" => playing::dispute(asked).await,
        "approve" => playing::approve(asked).await,
        "decline" => playing::decline(asked).await,
        "advance" => playing::advance(asked).await,
        "undo" => playing::undo(asked).await,
        "unbind" => setup::unbind(asked).await,
        "link" => setup::link(asked).await,
        "unlink" => setup::unlink(asked).await,
        _ => bail!("the bot has no such command"),
    }
}
