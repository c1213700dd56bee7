//! Numbers, lists and names as a person would say them.

use std::borrow::Cow;

use heck::ToTitleCase;

use crate::pb::{
    Check, CommandDropped, Dispute, DisputeStatus, Roll, RollSource, TableDice, Tally, TermKind, Timestamp,
};

/// `14 + 5 + 2 (aid)`. The die and the skill need no label.
pub fn bare_sum(tally: &Tally) -> String {
    let mut text = String::new();
    for (place, term) in tally.terms.iter().enumerate() {
        text += &match (place, term.value) {
            (0, value) => value.to_string(),
            (_, value @ 0..) => format!(" + {value}"),
            (_, value) => format!(" − {}", value.unsigned_abs()),
        };
        if !matches!(term.kind(), TermKind::Die | TermKind::Base) {
            text += &format!(" ({})", term.label);
        }
    }
    text
}

pub fn sum(tally: Option<&Tally>) -> String {
    tally.map(|tally| format!("{} = {}", bare_sum(tally), tally.total)).unwrap_or_default()
}

/// Whether a check passed and, where the reader may see all of it, by how much.
pub fn verdict(check: &Check, is_partial: bool) -> String {
    let outcome = if check.passed { "It passes" } else { "It fails" };
    if is_partial { format!("{outcome}.") } else { format!("{outcome}, with a margin of {:+}.", check.margin) }
}

/// Where a die came from, and what has become of it.
pub fn provenance(roll: &Roll) -> String {
    let source = if roll.source() == RollSource::Table { "table" } else { "server" };
    let marks = [
        (true, source),
        (roll.reroll, "reroll"),
        (roll.carried, if roll.kept { "kept from before" } else { "carried over" }),
        (roll.superseded, "superseded"),
    ];
    marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect::<Vec<_>>().join(", ")
}

/// A moment in the real world, or nothing.
pub fn timestamp(time: Option<Timestamp>) -> String {
    time.and_then(|time| chrono::DateTime::from_timestamp(time.seconds, 0))
        .map(|time| time.to_string())
        .unwrap_or_default()
}

/// `1,650`.
pub fn grouped(number: impl Into<i64>) -> String {
    let number = number.into();
    let digits = number.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if number < 0 { "−" } else { "" }, groups.join(","))
}

pub fn gold(amount: impl Into<i64>) -> String {
    format!("{} gp", grouped(amount))
}

/// `1 day`, `3 days`.
pub fn count(number: impl Into<i64>, noun: &str) -> String {
    let number = number.into();
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// As [`list`], and past the first few only how many more there are.
pub fn some_of(items: &[String]) -> String {
    const MOST: usize = 12;
    match items.split_at_checked(MOST) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), grouped(rest.len() as i64)),
        _ => list(items),
    }
}

/// What a table calls a house rule, given its name in JSON.
pub fn house_rule(name: &str) -> Option<&'static str> {
    Some(match name {
        "tiesGoToCharacter" => "Ties go to the character",
        "minimumRiskSparesRefusal" => "Only the task's own Risk makes a contact refuse",
        "decayMonthDays" => "Days between monthly decay checks",
        "decayYearDays" => "Days between yearly decay checks",
        "pointsAtFirstLevel" => "Level 1 earns contact points",
        "playersEnterDice" => "Players enter their own dice",
        _ => return None,
    })
}

/// A field's name in JSON, as it reads within a sentence.
pub fn field_name(name: &str) -> String {
    house_rule(name).map_or_else(|| plain(format_args!("{name}")), |rule| rule[..1].to_lowercase() + &rule[1..])
}

/// An enum value or a field's name in lower-case words: `InTrouble` is "in trouble".
pub fn plain(name: impl std::fmt::Debug) -> String {
    format!("{name:?}").to_title_case().to_lowercase().replace("underway", "under way")
}

/// Someone's own words, to follow a colon, or nothing if there are none.
pub fn quoting(text: &str) -> String {
    if text.trim().is_empty() {
        ".".into()
    } else {
        format!(": “{}”", text.trim()) + if text.trim().ends_with(['.', '!', '?']) { "" } else { "." }
    }
}

/// A text's first characters, with a mark if there are more.
pub fn clipped(text: &str, most_chars: usize) -> Cow<'_, str> {
    text.char_indices().nth(most_chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// The first sentences, each cut short if it is long.
pub fn abridged(sentences: &[String]) -> String {
    const MOST_SENTENCES: usize = 8;
    const MOST_CHARS: usize = 240;
    let cut = |sentence: &String| clipped(sentence, MOST_CHARS).into_owned();
    let more = (sentences.len() > MOST_SENTENCES).then(|| "And more.".to_owned());
    sentences.iter().take(MOST_SENTENCES).map(cut).chain(more).collect::<Vec<_>>().join(" ")
}

/// A refusal by its name alone, where its message may not be shown.
pub fn refused(reason: &str) -> String {
    format!("it was refused ({})", reason.to_lowercase().replace('_', " "))
}

/// A command that an amendment drops, by what it had done, and why it can't stand.
pub fn dropped(row: &CommandDropped) -> String {
    let why = row.message.trim_end_matches('.');
    let was = if row.summary.is_empty() { String::new() } else { format!(" It was: {}", row.summary) };
    format!("#{} ({}) is dropped: {why}.{was}", row.sequence, plain(format_args!("{}", row.command)))
}

/// Who disputes a roll, and what has come of it.
pub fn disputed(dispute: &Dispute) -> String {
    let outcome = match dispute.status() {
        DisputeStatus::Open | DisputeStatus::Unspecified => "There is no ruling yet.".to_owned(),
        DisputeStatus::Upheld => format!("The record stands{}", quoting(&dispute.ruling)),
        DisputeStatus::Amended => format!("It was amended{}", quoting(&dispute.ruling)),
    };
    format!("Disputed by {}{} {outcome}", dispute.opened_by, quoting(&dispute.claim))
}

/// An answer's warnings, and one for each physical die that no roll took.
pub fn warnings<'a>(warnings: &'a [String], unused_dice: &'a [TableDice]) -> impl Iterator<Item = String> + 'a {
    let unused = |die: &TableDice| {
        let faces: Vec<String> = die.faces.iter().map(i32::to_string).collect();
        format!("No roll took the {} that was given for {}.", list(&faces), die.roll)
    };
    warnings.iter().cloned().chain(unused_dice.iter().map(unused))
}

pub fn percent(chance: f64) -> String {
    match chance * 100.0 {
        tiny if tiny > 1e-9 && tiny < 0.05 => "<0.1%".into(),
        nearly if nearly > 99.95 && nearly < 100.0 - 1e-9 => ">99.9%".into(),
        share => format!("{share:.1}%").replace(".0%", "%"),
    }
}

/// The fields of a sheet that are set, as `diplomacy 5, types Fence and Thug`.
pub fn fields(sheet: &impl serde::Serialize) -> Vec<String> {
    fn value(json: &serde_json::Value) -> String {
        use serde_json::Value;
        match json {
            Value::Bool(on) => if *on { "on" } else { "off" }.into(),
            Value::String(text) => text.strip_prefix("CAPABILITY_").map_or_else(|| text.clone(), str::to_lowercase),
            Value::Array(items) => {
                list(&items.iter().map(|item| value(item.get("name").unwrap_or(item))).collect::<Vec<_>>())
            }
            Value::Object(bonuses) => list(
                &bonuses
                    .iter()
                    .map(|(name, bonus)| format!("{name} {:+}", bonus.as_i64().unwrap_or(0)))
                    .collect::<Vec<_>>(),
            ),
            other => other.to_string(),
        }
    }
    let Ok(serde_json::Value::Object(set)) = serde_json::to_value(sheet) else { return Vec::new() };
    let told = |(name, json): (&String, &serde_json::Value)| match (house_rule(name), json.as_bool()) {
        (Some(_), _) => format!("{}: {}", field_name(name), value(json)),
        (None, Some(is_so)) => format!("{}{}", if is_so { "" } else { "not " }, field_name(name)),
        (None, None) if name == "description" => format!("description “{}”", value(json)),
        (None, None) => format!("{} {}", field_name(name), value(json)),
    };
    set.iter().map(told).collect()
}
