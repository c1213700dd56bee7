//! A setting's calendar from a file: the small TOML one that a GM writes, or a Foundry module's JSON.

use serde::Deserialize;

use super::{Calendar, modules};
use crate::{
    error::Result,
    limits::CALENDAR_BYTES,
    pb::{self, LeapRule, Month},
    refusal, require,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    name: String,
    #[serde(default)]
    era: String,
    #[serde(default)]
    era_before: String,
    #[serde(default)]
    years_count_down: bool,
    /// Text, or one of TOML's own dates.
    start: Option<toml::Value>,
    leap: Option<LeapRule>,
    months: Vec<Month>,
}

/// `start` is the date of day 1, if it is not to be the file's. What is left out or assumed goes in `notes`.
pub fn read_file(file: &[u8], start: Option<&str>, notes: &mut Vec<String>) -> Result<Calendar> {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(file);
    require!(!is_garbled, InvalidFile, "the calendar file is not UTF-8 text; save it as that");
    if !text.trim_start().starts_with('{') {
        return read_toml(&text, start);
    }
    let calendar = modules::read(&text, notes)?;
    if let Some(start) = start {
        return starting(calendar, start);
    }
    let calendar = Calendar::new(calendar)?;
    notes
        .push(format!("Day 1 is {}, from the file; give a start date for another.", calendar.format(calendar.start())));
    Ok(calendar)
}

fn read_toml(text: &str, start: Option<&str>) -> Result<Calendar> {
    require!(
        text.len() <= CALENDAR_BYTES,
        TooLarge,
        "the calendar file is larger than the limit of {} KiB",
        CALENDAR_BYTES >> 10
    );
    let file: File = toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map_or(1, |before| before.split('\n').count());
        refusal!(InvalidFile, "the calendar file, line {line}: {}", error.message())
    })?;
    let File { name, era, era_before, years_count_down, leap, months, start: own_start } = file;
    require!(!months.is_empty(), InvalidFile, "the calendar file has no months");
    let own_start = own_start.map(|start| start.as_str().map_or_else(|| start.to_string(), str::to_owned));
    let start = start.or(own_start.as_deref());
    let start = start.ok_or_else(|| refusal!(InvalidFile, "the calendar file has no start, the date of day 1"))?;
    starting(pb::Calendar { name, era, era_before, years_count_down, leap, months, start: None }, start)
}

/// The Gregorian calendar with day 1 on the given date.
pub fn gregorian_from(start: &str) -> Result<Calendar> {
    starting(pb::Calendar::default(), start)
}

fn starting(calendar: pb::Calendar, start: &str) -> Result<Calendar> {
    let calendar = Calendar::without_start(pb::Calendar { start: None, ..calendar })?;
    Calendar::new(pb::Calendar { start: Some(calendar.parse(start, None)?), ..calendar.0 })
}
