//! Events in the table's words. A story renders what an event stores, and decides nothing.

mod points;
mod shared;
mod trust;
pub mod words;

pub use points::{prices, reach};
pub use shared::rule_set_name;
pub use trust::remedy;

use self::words::{bare_sum, sum};
use crate::{
    access::Cast,
    pb::{Check, Event, event::Body},
};

/// One event, with what it takes to tell it.
struct Telling<'a> {
    cast: Cast<'a>,
    event: &'a Event,
    /// The companion that follows it, if the reader may see that.
    next: Option<&'a Body>,
    /// The names of its character and NPC.
    who: &'a str,
    whom: &'a str,
}

impl Telling<'_> {
    fn date(&self, day: i32) -> String {
        self.cast.table.date(day)
    }

    fn detail(&self) -> Option<&Check> {
        if let Some(Body::CheckDetailed(detailed)) = self.next { detailed.check.as_ref() } else { None }
    }
}

/// `14 + 5 = 19 against DC 15`, with the DC's terms if it has several.
fn against_dc(check: &Check) -> String {
    let dc = check.against.as_ref();
    let terms = dc.filter(|dc| dc.terms.len() > 1).map(|dc| format!(" [{}]", bare_sum(dc))).unwrap_or_default();
    format!("{} against DC {}{terms}", sum(check.total.as_ref()), dc.map_or(0, |dc| dc.total))
}

/// An event's sentences. They are empty where it is sealed, or where the event before it tells it.
pub fn tell(cast: Cast, event: &Event, next: Option<&Event>) -> String {
    let Some(body) = &event.body else { return String::new() };
    let subjects = body.subjects();
    let next = next.filter(|next| next.secret).and_then(|next| next.body.as_ref());
    let telling = Telling { cast, event, next, who: cast.character(subjects.character), whom: cast.npc(subjects.npc) };
    shared::tell(&telling, body)
        .or_else(|| trust::tell(&telling, body))
        .or_else(|| points::tell(&telling, body))
        .unwrap_or_default()
}

pub fn narrated(cast: Cast, event: &Event, next: Option<&Event>) -> Event {
    Event { story: tell(cast, event, next), date: cast.table.date(event.day), ..event.clone() }
}

/// Fills in the stories of consecutive events.
pub fn narrate(cast: Cast, events: &mut [Event]) {
    for place in 0..events.len() {
        (events[place].story, events[place].date) =
            (tell(cast, &events[place], events.get(place + 1)), cast.table.date(events[place].day));
    }
}

pub fn sentences(cast: Cast, events: &[Event]) -> Vec<String> {
    events
        .iter()
        .enumerate()
        .map(|(place, event)| tell(cast, event, events.get(place + 1)))
        .filter(|story| !story.is_empty())
        .collect()
}

/// Narrated events that belong in one paragraph: of one command and day, and about the same people.
pub fn paragraphs(events: &[Event]) -> Vec<Vec<&Event>> {
    let mut paragraphs: Vec<Vec<&Event>> = Vec::new();
    for event in events.iter().filter(|event| !event.story.is_empty()) {
        let goes_on = |last: &&Event| {
            let (a, b) = (last.subjects(), event.subjects());
            let same = |a: &str, b: &str| a == b || a.is_empty() || b.is_empty();
            (last.record_time, last.day, last.superseded, last.secret)
                == (event.record_time, event.day, event.superseded, event.secret)
                && ((!a.npc.is_empty() && a.npc == b.npc)
                    || (!a.character.is_empty() && a.character == b.character && a.npc == b.npc))
                && same(a.character, b.character)
                && same(a.task, b.task)
                && (last.rolls.is_empty()
                    || event.rolls.is_empty()
                    || !b.task.is_empty()
                    || matches!(last.body, Some(Body::AidRolled(_))))
        };
        match paragraphs.last_mut().filter(|paragraph| paragraph.last().is_some_and(goes_on)) {
            Some(paragraph) => paragraph.push(event),
            None => paragraphs.push(vec![event]),
        }
    }
    paragraphs
}

pub fn text_of(paragraph: &[&Event]) -> String {
    paragraph.iter().map(|event| event.story.as_str()).collect::<Vec<_>>().join(" ")
}

/// The event that a paragraph is best looked up by: its first check, or else its first event.
pub fn key_event<'a>(paragraph: &[&'a Event]) -> &'a Event {
    let is_main_roll = |event: &&&Event| !event.rolls.is_empty() && !matches!(event.body, Some(Body::AidRolled(_)));
    paragraph.iter().find(is_main_roll).unwrap_or(&paragraph[0])
}
