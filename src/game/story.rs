//! The stories of the events that every rule set has, and the way from any event to its story.

use super::{Rules, Table, sheets::SheetIn};
use crate::{
    pb::{self, RecordEvent, SharedEvent, StopCause},
    wording::{
        Telling,
        phrases::{count, field_name, fields, list, quoting},
        record,
    },
};

/// How a rule set tells its events. A story renders what an event stores, and decides nothing.
pub trait Stories: Rules {
    /// `None` where the event before it tells it.
    fn tell(t: &Telling, table: &Table<Self>, event: Self::Event<'_>) -> Option<String>;

    /// This rule set's values in the event, each with its name.
    fn adjusted_values(event: &pb::CharacterAdjusted) -> Vec<(&'static str, Option<i32>)>;
}

/// An event's sentences. There are none where it is sealed, or where the event before it tells it.
pub fn tell<R: Stories>(t: &Telling, table: &Table<R>) -> Option<String> {
    let body = t.event.body.as_ref()?;
    if let Ok(own) = R::Event::try_from(body) {
        R::tell(t, table, own)
    } else if let Ok(shared) = SharedEvent::try_from(body) {
        tell_shared::<R>(t, shared)
    } else {
        record::tell(t, RecordEvent::try_from(body).ok()?)
    }
}

/// ` (diplomacy 5; notes reset)`, or nothing.
fn details(sent: impl IntoIterator<Item = Vec<String>>, clear: &[String]) -> String {
    let reset = |path: &String| format!("{} reset", field_name(path.rsplit('.').next().unwrap_or(path)));
    let all: Vec<String> = clear.iter().map(reset).chain(sent.into_iter().flatten()).collect();
    if all.is_empty() { String::new() } else { format!(" ({})", all.join("; ")) }
}

fn named(what: &str, text: &str) -> Vec<String> {
    Vec::from_iter((!text.is_empty()).then(|| format!("{what} “{text}”")))
}

fn tell_shared<R: Stories>(t: &Telling, event: SharedEvent) -> Option<String> {
    let Telling { who, whom, .. } = t;
    Some(match event {
        SharedEvent::CampaignCreated(e) => format!("{} begins, under {}.", e.name, R::PROFILE.name),
        SharedEvent::CharacterAdded(e) => {
            let sheet = fields(&R::CharacterSheet::held_by(e));
            format!("{} joins at level {}{}.", e.name, e.level, details([sheet], &[]))
        }
        SharedEvent::CharacterUpdated(e) => {
            let level = Vec::from_iter(e.level.map(|level| format!("level {level}")));
            let sent = [named("name", &e.name), level, fields(&R::CharacterSheet::held_by(e))];
            format!("{who}'s sheet changes{}.", details(sent, &e.clear))
        }
        SharedEvent::CharacterLeveled(e) => format!("{who} reaches level {}.", e.level),
        SharedEvent::CharacterAdjusted(e) => {
            let values = R::adjusted_values(e).into_iter();
            let set: Vec<String> = values.filter_map(|(what, value)| Some(format!("{what} to {}", value?))).collect();
            let change = if set.is_empty() {
                format!("leaves {who} as they are")
            } else {
                format!("sets {who}'s {}", list(&set))
            };
            format!("The GM {change}{}", quoting(&e.reason))
        }
        SharedEvent::CharacterActivitySet(e) => {
            format!("{who} {}.", if e.active { "is in play" } else { "leaves play" })
        }
        SharedEvent::NpcAdded(e) => {
            let sent = [fields(&R::NpcSheet::held_by(e)), named("notes", &e.notes)];
            format!("The GM adds {}{}.", e.name, details(sent, &[]))
        }
        SharedEvent::NpcUpdated(e) => {
            let sent = [named("name", &e.name), fields(&R::NpcSheet::held_by(e)), named("notes", &e.notes)];
            format!("The GM updates {whom}{}.", details(sent, &e.clear))
        }
        SharedEvent::NpcMet(e) => format!("{} enters the story.", e.name),
        SharedEvent::NpcRenamed(e) => format!("The NPC \"{}\" now goes by {}.", e.npc, e.name),
        SharedEvent::NpcAvailabilitySet(e) => {
            format!("{whom} is {}.", if e.available { "available" } else { "unavailable" })
        }
        SharedEvent::TimeAdvanced(e) => {
            let stop = match e.stopped() {
                StopCause::Trouble => " The clock stops early: a contact is in trouble.",
                StopCause::Deadline => " The clock stops early: this is the last day to save a contact.",
                StopCause::Unspecified => "",
            };
            let passes = if e.days == 1 { "passes" } else { "pass" };
            let decay = if e.skipped_decay { ", with no decay" } else { "" };
            format!("{} {passes}{decay}. It is {}.{stop}", count(e.days, "day"), t.date(t.event.day))
        }
        SharedEvent::SessionStarted(e) => format!("Session {} begins.", e.session),
        SharedEvent::SessionEnded(e) => format!("Session {} ends.", e.session),
        SharedEvent::HouseRulesSet(e) => {
            format!("The house rules change{}.", details([fields(&e.house_rules)], &e.clear))
        }
        SharedEvent::CalendarSet(e) => match &e.calendar {
            Some(calendar) if calendar.name.is_empty() => "Days now follow a calendar.".into(),
            Some(calendar) => format!("Days now follow the {} calendar.", calendar.name),
            None => "Days now go by their numbers.".into(),
        },
        // The check's own event tells it.
        SharedEvent::CheckDetailed(_) => return None,
    })
}
