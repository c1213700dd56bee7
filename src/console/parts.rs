//! Pieces that several pages share.

use maud::{Markup, html};

use super::{
    clip::{brief, fit, short},
    page::Page,
};
use crate::{
    pb::{self, Event},
    rulesets,
    wording::{
        Brief,
        paragraphs::{key_event, news, paragraphs, text_of},
        phrases,
    },
};

/// What the paragraphs of a feed may take between them.
const FEED_BYTES: usize = 96 << 10;

/// A card that the script swaps for a fresh one when the campaign changes.
pub fn card(id: &str, title: &str, body: Markup) -> Markup {
    html! { section.card id=(id) data-region { h2 { (title) } (body) } }
}

pub fn row((what, actions): (Markup, Markup)) -> Markup {
    html! { li { div.what { (what) } div.actions { (actions) } } }
}

/// A card of a few rows, each with its buttons. With no rows it says `empty` or, if that is empty too, takes no room.
pub fn rows(id: &str, title: &str, empty: &str, rows: impl IntoIterator<Item = (Markup, Markup)>) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    match (rows.is_empty(), empty) {
        (true, "") => html! { section id=(id) data-region hidden {} },
        (true, _) => card(id, title, html! { p.muted { (empty) } }),
        _ => card(id, title, html! { ul.rows { @for cells in rows { (row(cells)) } } }),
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

/// A form that loads its page again with other filters.
pub fn filters(page: &Page, path: &str, fields: Markup) -> Markup {
    html! {
        form.filters method="get" action={ "/c/" (page.campaign) (path) } {
            @if page.at > 0 { input type="hidden" name="at" value=(page.at); }
            @if !page.borrowed.is_empty() { input type="hidden" name="as" value=(page.borrowed); }
            (fields)
            button { "Filter" }
        }
    }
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

pub fn face(roll: &pb::Roll) -> Markup {
    html! { span.die { b { (roll.face) } small { "d" (roll.sides) } } }
}

/// For the GM, a button for each die of a character's in an event that stands.
pub fn reroll_buttons(page: &Page, event: &Event) -> Markup {
    let Some(last) = page.last.as_ref().filter(|_| !event.superseded) else { return html! {} };
    let names = page.names();
    let is_a_characters =
        |roll: &&pb::Roll| !roll.superseded && matches!(roll.roller, Some(pb::roll::Roller::ByCharacter(_)));
    html! {
        @for roll in event.rolls.iter().filter(is_a_characters) {
            @let fields = [("sequence", &*event.sequence.to_string()), ("roll", &roll.name), ("expected", &last.sequence.to_string())];
            (posts(&page.href("/reroll"), &format!("Hero point: {} rolls again", short(names.roller(roll))), &fields))
        }
    }
}

/// Narrated events, given oldest first, and shown newest first.
pub fn feed(page: &Page, events: &[Event]) -> Markup {
    let paragraphs = paragraphs(events);
    // An older roll has its button on its own page.
    let is_of_last_action =
        |event: &Event| page.last.iter().flat_map(|last| &last.rolls).any(|roll| roll.sequence == event.sequence);
    html! {
        @if paragraphs.is_empty() { p.muted { "Nothing has happened yet." } }
        ol.feed {
            @for paragraph in paragraphs.iter().rev() {
                @let event = key_event(paragraph);
                @let is_grave = paragraph.iter().any(|event| rulesets::read(event).is_grave);
                li.superseded[event.superseded].grave[is_grave && !event.superseded] {
                    p { (fit(&text_of(paragraph), FEED_BYTES / paragraphs.len())) }
                    div.meta {
                        (event_link(page, event.sequence))
                        span { (short(&event.date)) }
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

/// What an action did, for a toast or the place beside a form.
pub fn told(answer: &pb::ExecuteResponse) -> Markup {
    const MOST: usize = 6;
    let paragraphs: Vec<String> = paragraphs(news(&answer.events)).iter().map(|paragraph| text_of(paragraph)).collect();
    let untold = paragraphs.len().saturating_sub(MOST);
    // An undo says first what it took, and an advance says last where it ended.
    let is_replay = answer.events.iter().any(|event| event.rewrite);
    let shown = if is_replay { &paragraphs[..paragraphs.len() - untold] } else { &paragraphs[untold..] };
    html! {
        @for paragraph in shown { p { (fit(paragraph, 2_000)) } }
        @if answer.cut { p.muted { "The story has the rest." } } @else if untold > 0 { p.muted { "The feed has " (untold) " more." } }
        @for skipped in &answer.skipped { p.warning { "One part was left out, and the rest stands: " (skipped.message) "." } }
        (warnings(&answer.warnings, &answer.unused_dice))
    }
}

pub fn warnings(warnings: &[String], unused_dice: &[pb::TableDice]) -> Markup {
    const MOST: usize = 20;
    let untold = (warnings.len() + unused_dice.len()).saturating_sub(MOST);
    html! {
        @for warning in phrases::warnings(warnings, unused_dice).take(MOST) { p.warning { (brief(&warning)) } }
        @if untold > 0 { p.warning { "And " (untold) " more." } }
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
        small.grave[brief.is_grave] { (short(&brief.note)) }
    }
}
