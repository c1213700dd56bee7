//! Gathering narrated events into paragraphs.

use crate::pb::{Event, event::Body};

/// Narrated events that belong together: of one command and day, and about the same people.
pub fn paragraphs(events: &[Event]) -> Vec<Vec<&Event>> {
    let mut paragraphs: Vec<Vec<&Event>> = Vec::new();
    for event in events.iter().filter(|event| !event.story.is_empty()) {
        match paragraphs.last_mut().filter(|paragraph| paragraph.last().is_some_and(|last| continues(last, event))) {
            Some(paragraph) => paragraph.push(event),
            None => paragraphs.push(vec![event]),
        }
    }
    paragraphs
}

fn continues(last: &Event, event: &Event) -> bool {
    let before = last.subjects();
    let now = event.subjects();
    let agree = |a: &str, b: &str| a == b || a.is_empty() || b.is_empty();

    let is_same_moment = last.is_of_same_command_as(event) && last.day == event.day;
    let is_marked_alike = last.superseded == event.superseded && last.secret == event.secret;
    let shares_someone = before.npc == now.npc
        && (!now.npc.is_empty() || (!now.character.is_empty() && before.character == now.character));
    let is_same_matter = agree(before.character, now.character) && agree(before.task, now.task);
    // A second roll starts a new paragraph, unless it is part of the same task or the first was only aid.
    let is_new_roll = !last.rolls.is_empty() && !event.rolls.is_empty() && now.task.is_empty() && !is_aid(last);
    is_same_moment && is_marked_alike && shares_someone && is_same_matter && !is_new_roll
}

fn is_aid(event: &Event) -> bool {
    !event.subjects().helper.is_empty()
}

/// What an answer is worth telling: a redo says what it returned, so its new versions need not say it again.
pub fn news(events: &[Event]) -> &[Event] {
    let is_redo = matches!(events.first().and_then(|event| event.body.as_ref()), Some(Body::ActionReturned(_)));
    let first_version = events.iter().position(|event| is_redo && event.rewrite);
    &events[..first_version.unwrap_or(events.len())]
}

pub fn text_of(paragraph: &[&Event]) -> String {
    paragraph.iter().map(|event| event.story.as_str()).collect::<Vec<_>>().join(" ")
}

/// The event that a paragraph is best looked up by: its first check, or else its first event.
pub fn key_event<'a>(paragraph: &[&'a Event]) -> &'a Event {
    paragraph.iter().find(|event| !event.rolls.is_empty() && !is_aid(event)).unwrap_or(&paragraph[0])
}
