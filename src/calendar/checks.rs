//! What makes a calendar sound, and the one that stands in where no months are given.

use crate::{
    error::Result,
    limits,
    pb::{self, LeapRule, Month},
    require,
};

const GREGORIAN_MONTHS: [(&str, i32); 12] = [
    ("January", 31),
    ("February", 28),
    ("March", 31),
    ("April", 30),
    ("May", 31),
    ("June", 30),
    ("July", 31),
    ("August", 31),
    ("September", 30),
    ("October", 31),
    ("November", 30),
    ("December", 31),
];
pub const GREGORIAN_LEAP: LeapRule = LeapRule { every: 4, except_every: 100, unless_every: 400, offset: 0 };

pub fn gregorian_months() -> Vec<Month> {
    let month = |(name, days): (&str, i32)| Month {
        name: name.into(),
        days,
        leap_days: (name == "February").into(),
        ..Month::default()
    };
    GREGORIAN_MONTHS.map(month).into()
}

/// The words of a date or a name, without their case and punctuation.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',').map(|word| word.trim_end_matches('.'));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The part of a month that an entry carries on, after the festivals that split it.
pub fn earlier_part(months: &[Month], place: usize) -> Option<usize> {
    let earlier = months[..place].iter().rposition(|month| !month.festival)?;
    let is_split = earlier + 1 < place && !months[place].festival && months[earlier].name == months[place].name;
    is_split.then_some(earlier)
}

/// Checks all but the start.
pub fn check(calendar: &pb::Calendar) -> Result {
    limits::name("calendar.name", &calendar.name)?;
    limits::name("calendar.era", &calendar.era)?;
    limits::name("calendar.eraBefore", &calendar.era_before)?;
    check_months(&calendar.months)?;
    let leap = calendar.leap.unwrap_or_default();
    let leaps = calendar.months.iter().any(|month| month.leap_days > 0);
    require!(leaps == (leap.every != 0), InvalidField, "a leap rule and a month with leap days need each other");
    limits::number("calendar.leap.offset", leap.offset, limits::YEAR)?;
    limits::number("calendar.leap.every", leap.every, 0..=10_000)?;
    for (field, outer, inner) in
        [("exceptEvery", leap.except_every, leap.every), ("unlessEvery", leap.unless_every, leap.except_every)]
    {
        limits::number(&format!("calendar.leap.{field}"), outer, 0..=10_000)?;
        let nests = outer == 0 || (inner != 0 && outer % inner == 0);
        require!(nests, InvalidField, "calendar.leap.{field} must be a multiple of the period before it");
    }
    Ok(())
}

fn check_months(months: &[Month]) -> Result {
    limits::names("calendar.months", months.iter().map(|month| &month.name))?;
    let mut spellings = Vec::new();
    // The highest number that the month so far can reach.
    let mut reached = 0;
    for (place, month) in months.iter().enumerate() {
        let name = &month.name;
        limits::number(&format!("the leap days of {name}"), month.leap_days, 0..=1_000)?;
        limits::number(&format!("the length of {name}"), month.days, i32::from(month.leap_days == 0)..=1_000)?;
        require!(name.chars().any(char::is_alphabetic), InvalidField, "the month {name:?} needs a letter in it");
        let carries_on = earlier_part(months, place).is_some();
        require!(
            carries_on || !spellings.contains(&words(name)),
            InvalidField,
            "the calendar has two months named {name}; rename one, or put only festivals between them"
        );
        spellings.push(words(name));
        let before = if carries_on { reached } else { 0 };
        if month.first_day != 0 {
            limits::number(&format!("the first day of {name}"), month.first_day, before + 1..=10_000)?;
        }
        if !month.festival {
            reached = before.max(month.first_day - 1) + month.days + month.leap_days;
        }
    }
    require!(months.iter().any(|month| month.days > 0), InvalidField, "a common year needs a day");
    Ok(())
}
