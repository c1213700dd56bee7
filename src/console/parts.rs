//! Pieces that several pages share.

use maud::{Markup, html};

use super::page::Page;
use crate::{
    pb::{self, Event},
    rulesets,
    wording::{
        Brief,
        paragraphs::{key_event, paragraphs, text_of},
    },
};

/// A card that the script swaps for a fresh one when the campaign changes.
pub fn card(id: &str, title: &str, body: Markup) -> Markup {
    html! { section.card id=(id) data-region { h2 { (title) } (body) } }
}

/// A card of rows, each with its buttons. With no rows it says `empty` or, if that is empty too, takes no room.
pub fn rows(id: &str, title: &str, empty: &str, rows: impl IntoIterator<Item = (Markup, Markup)>) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    match (rows.is_empty(), empty) {
        (true, "") => html! { section id=(id) data-region hidden {} },
        (true, _) => card(id, title, html! { p.muted { (empty) } }),
        _ => card(
            id,
            title,
            html! { ul.rows { @for (what, actions) in rows { li { div.what { (what) } div.actions { (actions) } } } } },
        ),
    }
}

/// A form's button, and the place beside it where a refusal shows.
pub fn submit(label: &str) -> Markup {
    html! { div.submit { div.outcome role="alert" {} div.actions { button.primary { (label) } } } }
}

/// A link that opens a command's form, with some of its fields filled.
pub fn opens(page: &Page, label: &str, command: &str, given: &[(&str, &str)]) -> Markup {
    html! { a.button data-sheet href=(page.href_with(&format!("/do/{command}"), given)) { (label) } }
}

/// A button that posts its fields at once.
pub fn posts(action: &str, label: &str, fields: &[(&str, &str)]) -> Markup {
    html! {
        form.inline method="post" action=(action) {
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button { (label) }
        }
    }
}

/// A button that sends a command at once.
pub fn sends(page: &Page, label: &str, command: &str, fields: &[(&str, &str)]) -> Markup {
    posts(&page.href("/do"), label, &[&[("command", command)], fields].concat())
}

pub fn tick(name: &str, label: &str, is_on: bool) -> Markup {
    html! { label.tick { input type="checkbox" name=(name) value="true" checked[is_on]; span { (label) } } }
}

pub fn select<'a>(
    name: &str,
    label: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        div.field {
            label {
                span { (label) }
                select name=(name) { @for (value, text) in options { option value=(value) selected[value == chosen] { (text) } } }
            }
        }
    }
}

pub fn input(name: &str, label: &str, value: &str, hint: &str) -> Markup {
    html! { label.field { span { (label) } input name=(name) value=(value) placeholder=(hint) autocomplete="off"; } }
}

pub fn characters(state: &pb::State) -> impl Iterator<Item = (&str, &str)> {
    state.characters.iter().map(|row| (&*row.id, &*row.name))
}

pub fn npcs(state: &pb::State) -> impl Iterator<Item = (&str, &str)> {
    state.npcs.iter().map(|row| (&*row.id, &*row.name))
}

pub fn event_link(page: &Page, sequence: u64) -> Markup {
    html! { a.sequence href=(page.href(&format!("/audit/{sequence}"))) { "#" (sequence) } }
}

pub fn dispute_link(page: &Page, sequence: u64) -> Markup {
    html! {
        @if page.may_dispute() {
            a.small data-sheet href=(page.href_with("/do/openDispute", &[("sequence", &sequence.to_string())])) {
                "Dispute" span.unseen { " #" (sequence) }
            }
        }
    }
}

/// Narrated events, given oldest first, and shown newest first.
pub fn feed(page: &Page, events: &[Event]) -> Markup {
    let paragraphs = paragraphs(events);
    html! {
        @if paragraphs.is_empty() { p.muted { "Nothing has happened yet." } }
        ol.feed {
            @for paragraph in paragraphs.iter().rev() {
                @let event = key_event(paragraph);
                @let is_grave = paragraph.iter().any(|event| rulesets::read(event).is_grave);
                li.superseded[event.superseded].grave[is_grave && !event.superseded] {
                    p { (text_of(paragraph)) }
                    div.meta {
                        (event_link(page, event.sequence))
                        span { (event.date) }
                        @if event.secret { span.tag { "secret" } }
                        @if event.superseded { span.tag { "superseded" } }
                        @if !event.rolls.is_empty() && !event.superseded && !page.caller.is_gm() { (dispute_link(page, event.sequence)) }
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

/// What commands did, for a toast or the place beside a form.
pub fn told(answers: &[pb::ExecuteResponse]) -> Markup {
    const MOST: usize = 6;
    let paragraphs: Vec<String> =
        answers.iter().flat_map(|answer| paragraphs(&answer.events)).map(|paragraph| text_of(&paragraph)).collect();
    let skipped = paragraphs.len().saturating_sub(MOST);
    html! {
        @if skipped > 0 { p.muted { "The feed has " (skipped) " more before these." } }
        @for paragraph in &paragraphs[skipped..] { p { (paragraph) } }
        @for answer in answers {
            @for warning in &answer.warnings { p.warning { (warning) } }
            @for die in &answer.unused_dice { p.warning { "No roll took the die that was entered for " (die.roll) "." } }
        }
    }
}

/// Where a character and an NPC stand, with a pip for each step of the scale.
pub fn standing(page: &Page, brief: &Brief) -> Markup {
    html! {
        span.level {
            @if let Some(filled) = brief.standing {
                span.pips aria-hidden="true" { @for place in 1..=page.rule_set.scale.highest { i.on[place <= filled] {} } }
            }
            (brief.what)
        }
        small.grave[brief.is_grave] { (brief.note) }
    }
}
