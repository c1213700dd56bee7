//! A setting's calendar, from the small TOML file that a GM writes.

use serde::Deserialize;

use super::Calendar;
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
    /// Text, or one of TOML's own dates.
    start: toml::Value,
    leap: Option<LeapRule>,
    months: Vec<Month>,
}

pub fn read_toml(text: &str) -> Result<Calendar> {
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
    require!(!file.months.is_empty(), InvalidFile, "the calendar file has no months");
    let start = file.start.as_str().map_or_else(|| file.start.to_string(), str::to_owned);
    starting(pb::Calendar { name: file.name, era: file.era, leap: file.leap, months: file.months, start: None }, &start)
}

/// The Gregorian calendar with day 1 on the given date.
pub fn gregorian_from(start: &str) -> Result<Calendar> {
    starting(pb::Calendar::default(), start)
}

fn starting(calendar: pb::Calendar, start: &str) -> Result<Calendar> {
    let calendar = Calendar::without_start(calendar)?;
    Calendar::new(pb::Calendar { start: Some(calendar.parse(start, None)?), ..calendar.0 })
}
