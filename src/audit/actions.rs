//! One action as one message, for a frontend that announces play.

use crate::{
    access::View,
    error::Result,
    pb::{self, Event, event::Body},
    rulesets,
    wording::{
        paragraphs::{key_event, paragraphs, text_of},
        phrases::clipped,
    },
};

/// A longer action is read only at its start and its end.
const FIRST_EVENTS: u64 = 200;
const LAST_EVENTS: u64 = 40;
const MOST_PARAGRAPHS: usize = 20;
const MOST_ROLLS: usize = 20;
const PARAGRAPH_CHARS: usize = 2_000;

/// The action that follows an event, or the rest of the one that it is in.
pub fn after(view: &View, after: u64) -> Result<pb::ActionStory> {
    let (first, last) = (after + 1, view.commit_end(after + 1)?);
    let head_end = last.min(after + FIRST_EVENTS);
    let tail_start = (head_end + 1).max(last.saturating_sub(LAST_EVENTS) + 1);
    let mut events = Vec::new();
    for (from, to) in [(first, head_end), (tail_start, last)].into_iter().filter(|(from, to)| from <= to) {
        let mut part = view.events(from, to)?;
        view.game().narrate(&mut part);
        events.append(&mut part);
    }
    let rewrite = events.iter().any(|event| event.rewrite);
    let mut told: Vec<pb::Paragraph> = if rewrite {
        Vec::from_iter(summary(&events))
    } else {
        paragraphs(&events).iter().map(|part| paragraph(part)).collect()
    };
    let spare = told.len().saturating_sub(MOST_PARAGRAPHS);
    // What is grave stays if it can, and so does the end, where an advance says how far it went.
    for _ in 0..spare {
        let before_end = &told[..told.len() - 1];
        told.remove(before_end.iter().rposition(|paragraph| !paragraph.grave).unwrap_or(before_end.len() - 1));
    }
    // A rewritten event has the day on which it was played.
    let dated = if rewrite { events.first() } else { events.last() };
    Ok(pb::ActionStory {
        sequence: first,
        last_sequence: last,
        actor: events.first().map(|event| event.actor.clone()).unwrap_or_default(),
        date: dated.map(|event| event.date.clone()).unwrap_or_default(),
        paragraphs: told,
        cut: !rewrite && (spare > 0 || tail_start > head_end + 1),
        rewrite,
        retell_from: events.iter().filter_map(redacted).min().unwrap_or(0),
    })
}

fn redacted(event: &Event) -> Option<u64> {
    if let Some(Body::EventRedacted(e)) = &event.body { Some(e.sequence) } else { None }
}

fn paragraph(events: &[&Event]) -> pb::Paragraph {
    let mut characters: Vec<String> = events.iter().map(|event| event.subjects().character.to_owned()).collect();
    characters.retain(|id| !id.is_empty());
    characters.sort();
    characters.dedup();
    let rolls = events.iter().flat_map(|event| event.rolls.iter().map(|roll| event.listed(roll)));
    pb::Paragraph {
        story: clipped(&text_of(events), PARAGRAPH_CHARS).into(),
        sequence: key_event(events).sequence,
        secret_story: events.iter().any(|event| event.secret_story),
        rolls: rolls.take(MOST_ROLLS).collect(),
        characters,
        grave: events.iter().any(|event| rulesets::read(event).is_grave),
    }
}

/// An amendment is what the GM did, the amended command's new story, and a word on what followed from it.
fn summary(events: &[Event]) -> Option<pb::Paragraph> {
    let is_told = |event: &&Event| !event.story.is_empty();
    let opening = events.iter().take_while(|event| !event.rewrite).filter(is_told);
    let is_amendment = events.iter().any(|event| matches!(event.body, Some(Body::HistoryAmended(_))));
    let amended = events.iter().find(|event| event.rewrite)?.command_sequence;
    let new_version = events.iter().filter(|event| is_amendment && event.rewrite && event.command_sequence == amended);
    let told: Vec<&Event> = opening.chain(new_version.filter(is_told).take(3)).collect();
    let mut summary = (!told.is_empty()).then(|| paragraph(&told))?;
    if is_amendment && events.iter().any(|event| event.rewrite && event.command_sequence != amended) {
        summary.story += " Later play was decided again, with the same dice; the log has what changed.";
    }
    Some(summary)
}
