//! The JSON of two Foundry modules: Simple Calendar, and Seasons & Stars.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};

use super::checks::GREGORIAN_LEAP;
use crate::{
    error::Result,
    limits,
    pb::{self, CalendarDate, LeapRule, Month},
    refusal, require,
};

/// What tells the kinds of file apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outline {
    calendar: Option<SimpleCalendar>,
    #[serde(default)]
    calendars: Vec<SimpleCalendar>,
    current_date: Option<IgnoredAny>,
    base_calendar: Option<String>,
    months: Option<IgnoredAny>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Year {
    prefix: String,
    #[serde(alias = "postfix")]
    suffix: String,
    #[serde(alias = "numericRepresentation")]
    current_year: Option<i32>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Leap {
    rule: String,
    #[serde(alias = "customMod")]
    interval: i32,
    offset: i32,
    month: Option<String>,
    extra_days: Option<i32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimpleCalendar {
    #[serde(default)]
    name: String,
    /// Its month and day count from 0.
    current_date: Option<SimpleDate>,
    #[serde(default)]
    year: Year,
    #[serde(default)]
    leap_year: Leap,
    months: Vec<SimpleMonth>,
}

#[derive(Deserialize)]
struct SimpleDate {
    year: i32,
    month: u16,
    day: u16,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimpleMonth {
    name: String,
    number_of_days: u16,
    /// Its whole length in a leap year.
    number_of_leap_year_days: Option<u16>,
    #[serde(default)]
    numeric_representation_offset: u16,
    #[serde(default)]
    intercalary: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SeasonsAndStars {
    #[serde(default)]
    translations: BTreeMap<String, Label>,
    #[serde(default)]
    year: Year,
    #[serde(default)]
    leap_year: Leap,
    months: Vec<Period>,
    #[serde(default)]
    intercalary: Vec<Period>,
}

#[derive(Deserialize)]
struct Label {
    #[serde(default)]
    label: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Period {
    name: String,
    days: Option<i32>,
    after: Option<String>,
    before: Option<String>,
    #[serde(default)]
    leap_year_only: bool,
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| refusal!(InvalidFile, "the calendar's JSON can't be read: {error}"))
}

pub fn read(text: &str, notes: &mut Vec<String>) -> Result<pb::Calendar> {
    let outline: Outline = parse(text)?;
    if let Some(base) = outline.base_calendar {
        return Err(refusal!(InvalidFile, "this file has only variants of the calendar {base:?}; use that one's file"));
    }
    let mut simple = outline.calendar.into_iter().chain(outline.calendars);
    let calendar = match simple.next() {
        Some(first) => first.read(notes)?,
        None if outline.current_date.is_some() => parse::<SimpleCalendar>(text)?.read(notes)?,
        None if outline.months.is_some() => parse::<SeasonsAndStars>(text)?.read(notes)?,
        None => {
            return Err(refusal!(
                InvalidFile,
                "this JSON is not from Simple Calendar 2 or Seasons & Stars: it has no months"
            ));
        }
    };
    notes.extend(simple.take(20).map(|other| format!("The file's other calendar, {:?}, was left out.", other.name)));
    notes.push("Only years, months and festivals were read: no weekdays, moons, seasons, variants or notes.".into());
    Ok(calendar)
}

impl Leap {
    fn rule(&self) -> Result<Option<LeapRule>> {
        match &*self.rule {
            "" | "none" => Ok(None),
            "gregorian" => Ok(Some(GREGORIAN_LEAP)),
            "custom" => Ok((self.interval != 0).then(|| LeapRule {
                every: self.interval,
                offset: self.offset,
                ..LeapRule::default()
            })),
            other => Err(refusal!(InvalidFile, "the leap rule {other:?} is not none, gregorian or custom")),
        }
    }
}

/// A calendar from its parts. `start` is in `months` as they are given, and is its first day if there is none.
fn assemble(
    name: String,
    year: Year,
    leap: Option<LeapRule>,
    mut months: Vec<Month>,
    start: Option<CalendarDate>,
    notes: &mut Vec<String>,
) -> Result<pb::Calendar> {
    require!(!months.is_empty(), InvalidFile, "the calendar file has no months");
    limits::list("the calendar's months", months.len())?;
    for month in &mut months {
        month.name = month.name.trim().into();
        month.leap_days *= i32::from(leap.is_some());
        require!(
            month.leap_days >= 0,
            InvalidFile,
            "{} is shorter in a leap year, which can't be kept here",
            month.name
        );
    }
    let is_held = |month: &Month| (month.days, month.leap_days) != (0, 0);
    let first = months.iter().position(|month| month.days > 0).unwrap_or(0);
    let first = CalendarDate {
        year: year.current_year.unwrap_or(1),
        month: first as i32 + 1,
        day: months[first].first_day.max(1),
    };
    let mut start = start.unwrap_or(first);
    start.month -= months.iter().take(start.month as usize - 1).filter(|month| !is_held(month)).count() as i32;
    notes.extend(
        months
            .iter()
            .filter(|month| !is_held(month))
            .map(|month| format!("{} is never held, and was left out.", month.name)),
    );
    months.retain(is_held);
    require!(!months.is_empty(), InvalidFile, "the calendar file's months have no days");
    Ok(pb::Calendar {
        name,
        era: year.suffix.trim().into(),
        era_before: year.prefix.trim().into(),
        leap: leap.filter(|_| months.iter().any(|month| month.leap_days > 0)),
        months,
        start: Some(start),
        years_count_down: false,
    })
}

impl SimpleCalendar {
    fn read(self, notes: &mut Vec<String>) -> Result<pb::Calendar> {
        let month = |month: SimpleMonth| {
            let days = i32::from(month.number_of_days);
            let leap_days = month.number_of_leap_year_days.map_or(0, |whole| i32::from(whole) - days);
            let first_day = if month.numeric_representation_offset > 0 {
                i32::from(month.numeric_representation_offset) + 1
            } else {
                0
            };
            Month { name: month.name, days, leap_days, festival: month.intercalary, first_day }
        };
        let months: Vec<Month> = self.months.into_iter().map(month).collect();
        let start = self.current_date.map(|SimpleDate { year, month, day }| {
            let first_day = months.get(usize::from(month)).map_or(1, |month| month.first_day.max(1));
            CalendarDate { year, month: i32::from(month) + 1, day: i32::from(day) + first_day }
        });
        assemble(self.name, self.year, self.leap_year.rule()?, months, start, notes)
    }
}

impl SeasonsAndStars {
    fn read(self, notes: &mut Vec<String>) -> Result<pb::Calendar> {
        limits::list("the calendar's months", self.months.len() + self.intercalary.len())?;
        let leap = self.leap_year.rule()?;
        let is_a_month = |name: &String| self.months.iter().any(|month| month.name == *name);
        for festival in &self.intercalary {
            let is_placed = festival.after.as_ref().or(festival.before.as_ref()).is_some_and(is_a_month);
            require!(is_placed, InvalidFile, "{} is not after or before any month that the file has", festival.name);
        }
        let leap_month = self.leap_year.month.as_ref().filter(|_| leap.is_some());
        require!(leap_month.is_none_or(is_a_month), InvalidFile, "leapYear.month is not a month that the file has");

        let festival = |period: &Period| {
            let length = period.days.unwrap_or(1);
            let (days, leap_days) = if period.leap_year_only { (0, length) } else { (length, 0) };
            Month { name: period.name.clone(), days, leap_days, festival: true, first_day: 0 }
        };
        let mut months = Vec::new();
        for month in &self.months {
            let name = Some(&month.name);
            let days = month.days.ok_or_else(|| refusal!(InvalidFile, "the month {} has no days", month.name))?;
            let leap_days = if leap_month == name { self.leap_year.extra_days.unwrap_or(1) } else { 0 };
            let before =
                self.intercalary.iter().filter(|period| period.after.is_none() && period.before.as_ref() == name);
            months.extend(before.map(festival));
            months.push(Month { name: month.name.clone(), days, leap_days, ..Month::default() });
            months.extend(self.intercalary.iter().filter(|period| period.after.as_ref() == name).map(festival));
        }
        let label = self.translations.get("en").or(self.translations.values().next());
        assemble(label.map(|label| label.label.clone()).unwrap_or_default(), self.year, leap, months, None, notes)
    }
}
