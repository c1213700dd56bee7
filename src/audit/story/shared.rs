//! The stories of the events that both rule sets share, and of those about the record.

use super::{
    Telling,
    words::{count, fields, list, plain, quoting},
};
use crate::pb::{AmendmentKind, RuleSet, StopCause, event::Body};

pub fn rule_set_name(rule_set: RuleSet) -> &'static str {
    if rule_set == RuleSet::Trust { "Trust and Risk" } else { "Contact Points" }
}

/// ` (diplomacy 5; notes cleared)`, or nothing.
fn details(sent: impl IntoIterator<Item = Vec<String>>, clear: &[String]) -> String {
    let cleared = clear
        .iter()
        .map(|path| format!("{} reset", plain(format_args!("{}", path.rsplit('.').next().unwrap_or(path)))));
    let all: Vec<String> = cleared.chain(sent.into_iter().flatten()).collect();
    if all.is_empty() { String::new() } else { format!(" ({})", all.join("; ")) }
}

fn named(what: &str, text: &str) -> Vec<String> {
    Vec::from_iter((!text.is_empty()).then(|| format!("{what} “{text}”")))
}

pub fn tell(t: &Telling, body: &Body) -> Option<String> {
    let Telling { who, whom, .. } = t;
    let actor = &t.event.actor;
    Some(match body {
        Body::CampaignCreated(e) => format!("{} begins, under {}.", e.name, rule_set_name(e.rule_set())),
        Body::CharacterAdded(e) => {
            format!(
                "{} joins at level {}{}.",
                e.name,
                e.level,
                details([fields(&e.trust_sheet), fields(&e.points_sheet)], &[])
            )
        }
        Body::CharacterUpdated(e) => {
            let level = Vec::from_iter(e.level.map(|level| format!("level {level}")));
            let sent = [named("name", &e.name), level, fields(&e.trust_sheet), fields(&e.points_sheet)];
            format!("{who}'s sheet changes{}.", details(sent, &e.clear))
        }
        Body::CharacterLeveled(e) => format!("{who} reaches level {}.", e.level),
        Body::CharacterAdjusted(e) => {
            let values = [
                ("Trust DC penalty", e.trust_dc_penalty),
                ("future Trust penalty", e.future_trust_penalty),
                ("contact points", e.contact_points),
            ];
            let set: Vec<String> =
                values.iter().filter_map(|(what, value)| Some(format!("{what} to {}", (*value)?))).collect();
            let change = if set.is_empty() {
                format!("leaves {who} as they are")
            } else {
                format!("sets {who}'s {}", list(&set))
            };
            format!("The GM {change}{}", quoting(&e.reason))
        }
        Body::CharacterActivitySet(e) => format!("{who} {}.", if e.active { "is in play" } else { "leaves play" }),
        Body::NpcAdded(e) => {
            format!(
                "The GM adds {}{}.",
                e.name,
                details([fields(&e.trust_sheet), fields(&e.points_sheet), named("notes", &e.notes)], &[])
            )
        }
        Body::NpcUpdated(e) => {
            let sent =
                [named("name", &e.name), fields(&e.trust_sheet), fields(&e.points_sheet), named("notes", &e.notes)];
            format!("The GM updates {whom}{}.", details(sent, &e.clear))
        }
        Body::NpcMet(e) => format!("{} enters the story.", e.name),
        Body::NpcRenamed(e) => format!("The NPC \"{}\" now goes by {}.", e.npc, e.name),
        Body::NpcAvailabilitySet(e) => format!("{whom} is {}.", if e.available { "available" } else { "unavailable" }),
        Body::TimeAdvanced(e) => {
            let stop = match e.stopped() {
                StopCause::Trouble => " The clock stops early: a contact is in trouble.",
                StopCause::Deadline => " The clock stops early: this is the last day to save a contact.",
                StopCause::Unspecified => "",
            };
            let (passes, decay) =
                (if e.days == 1 { "passes" } else { "pass" }, if e.skipped_decay { ", with no decay" } else { "" });
            format!("{} {passes}{decay}. It is {}.{stop}", count(e.days, "day"), t.date(t.event.day))
        }
        Body::SessionStarted(e) => format!("Session {} begins.", e.session),
        Body::SessionEnded(e) => format!("Session {} ends.", e.session),
        Body::HouseRulesSet(e) => format!("The house rules change{}.", details([fields(&e.house_rules)], &e.clear)),
        Body::CalendarSet(e) => match &e.calendar {
            Some(calendar) if calendar.name.is_empty() => "Days now follow a calendar.".into(),
            Some(calendar) => format!("Days now follow the {} calendar.", calendar.name),
            None => "Days now go by their numbers.".into(),
        },
        Body::DisputeOpened(e) => format!("{actor} disputes #{}{}", e.sequence, quoting(&e.claim)),
        Body::DisputeResolved(e) => format!(
            "The GM rules that the record {}{}",
            if e.amended { "is amended" } else { "stands" },
            quoting(&e.ruling)
        ),
        Body::HistoryAmended(e) => {
            let does = match e.kind() {
                AmendmentKind::Replace => "replaces",
                AmendmentKind::CorrectDice => "corrects the dice of",
                AmendmentKind::Reroll => "allows a reroll of",
                AmendmentKind::Insert => "enters a forgotten command before",
                AmendmentKind::Restore => "restores",
                AmendmentKind::Void | AmendmentKind::Unspecified => "undoes",
            };
            let detailed =
                if let Some(Body::AmendmentDetailed(detailed)) = t.next { detailed.amendment.as_ref() } else { None };
            format!(
                "The GM {does} #{}{}",
                e.sequence,
                quoting(detailed.map_or(&e.reason, |amendment| &amendment.reason))
            )
        }
        Body::CommandDropped(e) => format!(
            "#{} ({}) is dropped: {}.",
            e.sequence,
            plain(format_args!("{}", e.command)),
            e.message.trim_end_matches('.')
        ),
        Body::RerollDiscarded(e) => {
            format!("The reroll shows {}, so the {} stands.", t.event.rolls.first()?.face, e.kept_face)
        }
        Body::EventUnsealed(e) => format!("The GM shows the table #{}{}", e.sequence, quoting(&e.reason)),
        _ => return None,
    })
}
