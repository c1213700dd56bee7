//! What has happened: the feed, and what an action did.

use maud::{Markup, html};

use super::{
    clip::{brief, short},
    page::Page,
    parts::{dispute_link, event_link, reroll_buttons},
    rolls,
};
use crate::{
    pb::{self, Event},
    rulesets,
    wording::paragraphs::{key_event, news, paragraphs},
};

/// What the paragraphs of a feed may take between them.
const FEED_BYTES: usize = 64 << 10;

fn is_grave(paragraph: &[&Event]) -> bool {
    paragraph.iter().any(|event| rulesets::read(event).is_grave)
}

/// Narrated events, given oldest first, and shown newest first.
pub fn feed(page: &Page, events: &[Event]) -> Markup {
    let paragraphs = paragraphs(events);
    let names = page.names();
    // An older roll has its button on its own page.
    let is_of_last_action =
        |event: &Event| page.last.iter().flat_map(|last| &last.rolls).any(|roll| roll.sequence == event.sequence);
    html! {
        @if paragraphs.is_empty() { p.muted { "Nothing has happened yet." } }
        ol.feed {
            @for paragraph in paragraphs.iter().rev() {
                @let event = key_event(paragraph);
                                li.superseded[event.superseded].grave[is_grave(paragraph) && !event.superseded] {
                    (rolls::paragraph(page, &names, paragraph, events, FEED_BYTES / paragraphs.len()))
                    div.meta {
                        (event_link(page, event.sequence))
                        span { (short(&event.date)) }
                        @for name in page.people.among(event.subjects().character, event.subjects().npc) { span { (short(name)) } }
                        @if event.secret { span.tag { "secret" } }
                        @if event.superseded { span.tag { "superseded" } }
                        @if !event.rolls.is_empty() && !event.superseded && !page.caller.is_gm() { (dispute_link(page, event.sequence)) }
                        @for event in paragraph.iter().filter(|event| is_of_last_action(event)) { (reroll_buttons(page, event)) }
                    }
                }
            }
        }
    }
}

/// The latest events, oldest first, and the token of the page before them.
pub async fn latest(page: &Page, request: pb::ListEventsRequest) -> crate::error::Result<(Vec<Event>, String)> {
    let request = pb::ListEventsRequest {
        campaign: page.id(),
        newest_first: true,
        narrate: true,
        as_of_sequence: page.state.sequence,
        ..request
    };
    let mut answer = page.call(request).await?;
    answer.events.reverse();
    Ok((answer.events, answer.next_page_token))
}

/// What an action did, for a toast. What went wrong comes first, since a phone shows only the top.
pub fn told(page: &Page, answer: &pb::ExecuteResponse) -> Markup {
    const MOST: usize = 4;
    let paragraphs = paragraphs(news(&answer.events));
    let untold = paragraphs.len().saturating_sub(MOST);
    // An undo says first what it took, and an advance says last where it ended.
    let is_replay = answer.events.iter().any(|event| event.rewrite);
    let (mut shown, rest): (Vec<_>, Vec<_>) = paragraphs.iter().partition(|paragraph| is_replay || is_grave(paragraph));
    shown.truncate(MOST);
    shown.extend(&rest[rest.len().saturating_sub(MOST - shown.len())..]);
    let names = page.names();
    html! {
        @if answer.sequence <= page.state.sequence { p.warning { "This had gone through already, so it was not done again." } }
        @for skipped in &answer.skipped { p.warning { "One part was left out, and the rest stands: " (page.in_words(&skipped.message)) "." } }
        (warnings(page, &answer.warnings, &answer.unused_dice))
        @for paragraph in shown { (rolls::paragraph(page, &names, paragraph, &answer.events, 2_000)) }
        @if answer.cut { p.muted { "The story has the rest." } } @else if untold > 0 { p.muted { "The feed has " (untold) " more." } }
    }
}

pub fn warnings(page: &Page, warnings: &[String], unused_dice: &[pb::TableDice]) -> Markup {
    const MOST: usize = 20;
    let untold = (warnings.len() + unused_dice.len()).saturating_sub(MOST);
    let campaign = page.for_words();
    let all = warnings.iter().cloned().chain(unused_dice.iter().map(|die| campaign.unused_die(die)));
    html! {
        @for warning in all.take(MOST) { p.warning { (brief(&warning)) } }
        @if untold > 0 { p.warning { "And " (untold) " more." } }
    }
}
