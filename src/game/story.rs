//! The stories of the events that every rule set has, and the way from any event to its story.

use super::{Rules, Table, sheets::SheetIn};
use crate::{
    pb::{self, RecordEvent, RequestKind, RequestStatus, SharedEvent, StopCause},
    wording::{
        Telling, matters,
        phrases::{count, field_name, fields, grouped, list, plain, quoting},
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
            let sent = [fields(&R::NpcSheet::held_by(e)), fields(&e.persona), named("notes", &e.notes)];
            format!("The GM adds {}{}.", e.name, details(sent, &[]))
        }
        SharedEvent::NpcUpdated(e) => {
            let sent = [
                named("name", &e.name),
                fields(&R::NpcSheet::held_by(e)),
                fields(&e.persona),
                named("notes", &e.notes),
            ];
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
        SharedEvent::CampaignUpdated(e) => {
            let renamed = (!e.name.is_empty()).then(|| format!("is now called {}", e.name));
            let shelved =
                e.shelved.map(|is_so| if is_so { "goes on the shelf" } else { "comes off the shelf" }.to_owned());
            format!("The campaign {}.", list(&Vec::from_iter(renamed.into_iter().chain(shelved))))
        }
        SharedEvent::NpcDescribed(e) if e.description.is_empty() && e.tags.is_empty() => {
            format!("{whom} has no description now.")
        }
        SharedEvent::NpcDescribed(e) => {
            let tags = if e.tags.is_empty() { String::new() } else { format!(" ({})", e.tags.join(", ")) };
            format!("The table knows {whom}{tags}{}", quoting(&e.description))
        }
        SharedEvent::NpcIdChanged(e) => {
            format!("To hide an old name, {whom}'s id is now {}; {} still works for the GM.", e.npc, e.former_id)
        }
        SharedEvent::NpcRemoved(e) if e.merged_into.is_empty() => format!("The GM removes {}.", e.name),
        SharedEvent::NpcRemoved(e) => format!("The GM merges {} into {}.", e.name, t.names.npc(&e.merged_into)),
        SharedEvent::NpcsLinked(e) if e.relation.is_empty() => {
            format!("The GM takes away {whom}'s link to {}.", t.names.npc(&e.other))
        }
        SharedEvent::NpcsLinked(e) => {
            let link = matters::link(t.names, &e.npc, &e.relation, &e.other);
            format!("The GM adds a {} link: {link}.", if e.public { "public" } else { "secret" })
        }
        SharedEvent::LinkShown(e) if e.relation.is_empty() => {
            format!("The table no longer links {whom} to {}.", t.names.npc(&e.other))
        }
        SharedEvent::LinkShown(e) => {
            format!("The table learns of {}.", matters::link(t.names, &e.npc, &e.relation, &e.other))
        }
        SharedEvent::NoteAdded(e) => {
            let about = match (who.is_empty(), whom.is_empty()) {
                _ if !e.task.is_empty() => format!(" on what {whom} did for {who}"),
                (true, true) => String::new(),
                (false, false) => format!(" on {who} and {whom}"),
                _ => format!(" on {who}{whom}"),
            };
            format!("{}{about}{}", if t.event.secret { "The GM's own note" } else { "A note" }, quoting(&e.text))
        }
        SharedEvent::RequestMade(e) => matters::request(t.names, e.request.as_ref()?),
        SharedEvent::RequestAnswered(e) => {
            let what = if e.kind() == RequestKind::Sheet { "change to the sheet".into() } else { plain(e.kind()) };
            match e.status() {
                RequestStatus::Withdrawn => format!("{who} withdraws a {what}."),
                RequestStatus::Approved => format!("The GM approves {who}'s {what}{}", quoting(&e.reason)),
                _ => format!("The GM declines {who}'s {what}{}", quoting(&e.reason)),
            }
        }
        SharedEvent::DebtRecorded(e) => matters::debt(t.names, e.debt.as_ref()?, R::PROFILE.money),
        SharedEvent::DebtRepaid(e) => {
            let (debt, money) = (e.debt.as_ref()?, R::PROFILE.money);
            let (debtor, creditor) = matters::parties(t.names, debt);
            let part = if e.amount < debt.amount { format!("{} of ", grouped(e.amount)) } else { String::new() };
            format!("{debtor} repays {creditor} {part}{}.", matters::owed(debt, money))
        }
        // The check's own event tells it.
        SharedEvent::CheckDetailed(_) => return None,
    })
}
