//! The commands that change the campaign. One that costs or risks something first shows its terms, with a button.

use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::time::{Instant, timeout};

use super::{
    asked::{Answer, Asked},
    bot::Offer,
    text::{bold, plain},
};
use crate::{
    calendar,
    client::Refused,
    pb::{self, NameKind, RequestKind, command::Kind},
    wording::{
        Names,
        paragraphs::{news, paragraphs, text_of},
        phrases::{self, count},
    },
};

/// As long as Discord lets the bot edit the message that has the button.
const OFFER_LASTS: Duration = Duration::from_secs(15 * 60);
const OFFERS_FOR_A_USER: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_PARAGRAPHS: usize = 40;

#[derive(Debug, thiserror::Error)]
#[error("the ledger gave no answer, so it may or may not have happened; the feed will tell")]
pub struct Unanswered;

/// The interaction's id is the request's, so however often it is sent, it runs once.
fn request_of(asked: &Asked, command: impl Into<Kind>) -> anyhow::Result<pb::ExecuteRequest> {
    asked.linked()?;
    let request_id = asked.interaction.id.clone();
    Ok(pb::ExecuteRequest {
        campaign: asked.campaign(),
        command: Some(pb::Command::of(command)),
        request_id,
        narrate: true,
        ..Default::default()
    })
}

async fn execute(asked: &Asked<'_>, request: pb::ExecuteRequest) -> anyhow::Result<Answer> {
    let is_refusal =
        |error: &anyhow::Error| error.downcast_ref::<Refused>().is_some_and(|it| it.code != tonic::Code::Unavailable);
    let answer = timeout(PATIENCE, asked.ledger.call(request)).await.map_err(|_| Unanswered)?;
    let answer = answer.map_err(|error| if is_refusal(&error) { error } else { Unanswered.into() })?;
    let warnings = phrases::warnings(&answer.warnings, &answer.unused_dice);
    let told = paragraphs(news(&answer.events)).into_iter().take(MOST_PARAGRAPHS).map(|paragraph| text_of(&paragraph));
    let lines: Vec<String> = warnings.chain(told).map(|line| plain(&line)).collect();
    Ok(if lines.is_empty() { Answer::saying("Done.") } else { Answer::of(lines) })
}

/// Has the server check the command, and say what is at stake.
async fn terms(asked: &Asked<'_>, request: &pb::ExecuteRequest) -> anyhow::Result<Vec<String>> {
    Ok(asked.ledger.call(pb::ExecuteRequest { validate_only: true, ..request.clone() }).await?.stakes)
}

fn shown(id: &str, offer: &Offer) -> Answer {
    let terms = offer.terms.iter().map(|term| format!("- {}", plain(term)));
    Answer {
        lines: [bold(&offer.heading)].into_iter().chain(terms).collect(),
        button: Some(("Do it".into(), id.into())),
    }
}

async fn offer(asked: &Asked<'_>, heading: String, request: pb::ExecuteRequest) -> anyhow::Result<Answer> {
    let (id, user) = (&asked.interaction.id, &asked.interaction.member.user.id);
    let terms = terms(asked, &request).await?;
    let offer = Offer { user: user.clone(), request, heading, terms, made: Instant::now(), was_sent: false };
    let answer = shown(id, &offer);
    let mut offers = asked.bot.offers.lock();
    let mut own: Vec<Instant> = offers.values().filter(|old| old.user == *user).map(|old| old.made).collect();
    own.sort();
    let oldest_kept = own.iter().rev().nth(OFFERS_FOR_A_USER - 2).copied();
    offers.retain(|_, old| old.made.elapsed() < OFFER_LASTS && (old.user != *user || Some(old.made) >= oldest_kept));
    offers.insert(id.clone(), offer);
    Ok(answer)
}

/// The button was pressed. Each press is an interaction of its own, but all send the request that the offer holds.
pub async fn commit(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let id = &asked.interaction.data.custom_id;
    let is_theirs =
        |offer: &Offer| offer.user == asked.interaction.member.user.id && offer.made.elapsed() < OFFER_LASTS;
    let kept = || {
        let offer = asked.bot.offers.lock().get(id).cloned().filter(is_theirs);
        offer.context("that offer has ended; see the feed for whether it ran, or type the command again")
    };
    let offer = kept()?;
    if !offer.was_sent {
        let now = terms(asked, &offer.request).await;
        // The other half of a double click may have run it meanwhile, and so changed the terms.
        if !kept()?.was_sent {
            let terms = now?;
            let is_as_shown = terms == offer.terms;
            let offer = Offer { terms, was_sent: is_as_shown, ..offer.clone() };
            let mut answer = shown(id, &offer);
            asked.bot.offers.lock().insert(id.clone(), offer);
            if !is_as_shown {
                answer.lines.insert(0, "The terms have changed, so nothing was done yet.".into());
                return Ok(answer);
            }
        }
    }
    execute(asked, offer.request).await
}

pub async fn request(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let (character, npc) = asked.pair().await?;
    let kind = RequestKind::from_str_name(&format!("REQUEST_KIND_{}", asked.interaction.text("kind").to_uppercase()));
    let (kind, text) = (kind.unwrap_or_default().into(), asked.interaction.text("text"));
    execute(asked, request_of(asked, pb::MakeRequest { character, npc, kind, text, ..Default::default() })?).await
}

pub async fn dispute(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let (sequence, claim) = (asked.interaction.number("event")?.unwrap_or(0), asked.interaction.text("claim"));
    execute(asked, request_of(asked, pb::OpenDispute { sequence, claim, ..Default::default() })?).await
}

pub async fn negotiate(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let found = asked.look_up(NameKind::Task, &asked.interaction.text("task")).await?;
    ensure!(!found.id.is_empty(), found.problem);
    let name = found.candidates.iter().find(|row| row.id == found.id).map_or(&found.id, |row| &row.name);
    let heading = format!("Negotiate “{name}”?");
    let enticement = asked.interaction.number("enticement")?.unwrap_or(0);
    offer(asked, heading, request_of(asked, pb::Negotiate { task: found.id, enticement, ..Default::default() })?).await
}

pub async fn buy(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let (character, npc) = asked.pair().await?;
    let level = asked.interaction.number("level")?.unwrap_or(1);
    let state = asked.state(pb::StatePart::default().npcs([&npc])).await?;
    let heading = format!("Buy {} as a level {level} contact?", Names::of(&state).npc(&npc));
    offer(asked, heading, request_of(asked, pb::AcquireContact { character, npc, level, ..Default::default() })?).await
}

pub async fn use_contact(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let (character, npc) = asked.pair().await?;
    let state = asked.state(pb::StatePart::of(&["connections"]).pair(&character, &npc)).await?;
    let whom = Names::of(&state).npc(&npc).to_owned();
    let [description, typed] = ["text", "type"].map(|name| asked.interaction.text(name));
    if asked.interaction.text("how") == "call" {
        ensure!(description.is_empty() && typed.is_empty(), "a call takes no text and no type");
        return offer(
            asked,
            format!("Call {whom} into the field?"),
            request_of(asked, pb::DeclareActivation { character, npc })?,
        )
        .await;
    }
    let r#type = match state.connections.first().map(|row| &row.types[..]) {
        Some([only]) if typed.is_empty() => only.clone(),
        _ => typed,
    };
    let heading = format!("Ask {whom} for “{description}”?");
    offer(asked, heading, request_of(asked, pb::RequestService { character, npc, r#type, description })?).await
}

/// Its id, or the number in that.
fn player_request(asked: &Asked) -> String {
    let typed = asked.interaction.text("request");
    if typed.parse::<u64>().is_ok() { format!("request-{typed}") } else { typed }
}

pub async fn approve(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let given = asked.interaction;
    let command = pb::ApproveRequest {
        player_request: player_request(asked),
        risk: given.number("risk")?,
        skill: given.text("skill"),
        cr: given.number("cr")?.unwrap_or(0),
        weeks: given.number("weeks")?.unwrap_or(0),
        price: given.number("price")?.unwrap_or(0),
        profound: given.is_on("profound"),
        dc: given.number("dc")?,
        r#type: given.text("type"),
        reason: given.text("reason"),
        ..Default::default()
    };
    execute(asked, request_of(asked, command)?).await
}

pub async fn decline(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let command =
        pb::DeclineRequest { player_request: player_request(asked), reason: asked.interaction.text("reason") };
    execute(asked, request_of(asked, command)?).await
}

pub async fn advance(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let state = asked.state(pb::StatePart::default()).await?;
    let names = Names::of(&state);
    let days = calendar::days_ahead(names.calendar(), &asked.interaction.text("span"), state.day)?;
    let heading = format!(
        "Advance {}, to {}? It stops early at trouble.",
        count(days, "day"),
        names.date(state.day.saturating_add(days))
    );
    offer(asked, heading, request_of(asked, pb::AdvanceTime { days, stop_on_trouble: true, skip_decay: false })?).await
}

pub async fn undo(asked: &Asked<'_>) -> anyhow::Result<Answer> {
    let request = request_of(asked, pb::Undo { reason: asked.interaction.text("reason") })?;
    let last = asked.ledger.call(pb::GetLastCommandRequest { campaign: asked.campaign(), as_table: false }).await?;
    let heading = format!("Take this back? {}", last.undo.context("there is nothing to undo")?.story);
    offer(asked, heading, pb::ExecuteRequest { expected_sequence: Some(last.sequence), ..request }).await
}
