//! A calendar, and the arithmetic between its dates and day numbers.

use crate::{
    error::Result,
    limits,
    pb::{self, CalendarDate, LeapRule, Month},
    refusal, require,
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

/// A calendar that has been checked.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Calendar(pub(super) pb::Calendar);

/// How a campaign writes a day: as a date, or as "day 12" where it has no calendar.
pub fn show(calendar: Option<&Calendar>, day: i32) -> String {
    calendar.map_or_else(|| format!("day {day}"), |calendar| calendar.format(calendar.date_of(day)))
}

/// Which year a date means when it names none: the nearest on or after a day, or on or before it.
#[derive(Clone, Copy, Debug)]
pub enum Near {
    After(i32),
    Before(i32),
}

/// Reads a day number, "day 12" or a date.
pub fn read_day(calendar: Option<&Calendar>, text: &str, near: Near) -> Result<i32> {
    let lower = text.trim().to_lowercase();
    if let Ok(day) = lower.strip_prefix("day").unwrap_or(&lower).trim().parse() {
        return limits::number("the day", day, limits::DAY);
    }
    let calendar = calendar
        .ok_or_else(|| refusal!(InvalidDate, "{text:?} is not a day number, and this campaign has no calendar"))?;
    calendar.day_of(calendar.parse(text, Some(near))?)
}

/// The days from today to a later day or date. A date with no year that has only just been is more likely a slip than
/// a wish to pass a year.
pub fn days_until(calendar: Option<&Calendar>, text: &str, today: i32) -> Result<i32> {
    const JUST_PAST: i32 = 30;
    let day = read_day(calendar, text, Near::After(today + 1))?;
    let now = show(calendar, today);
    require!(day > today, OutOfRange, "that is not after today, {now}");
    require!(
        read_day(calendar, text, Near::After(today - JUST_PAST)) == Ok(day),
        InvalidDate,
        "today is {now}, so that would pass {} days; if you mean it, write {}",
        day - today,
        show(calendar, day)
    );
    Ok(day - today)
}

/// A number of days or weeks, in days.
pub fn read_span(text: &str) -> Result<i32> {
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let days = match unit {
        "" | "d" | "day" | "days" => Some(1),
        "w" | "week" | "weeks" => Some(7),
        _ => None,
    };
    days.and_then(|days| number.trim().parse::<i32>().ok()?.checked_mul(days))
        .ok_or_else(|| refusal!(InvalidDate, "write days or weeks, such as 3, 3d or 2w"))
}

impl Calendar {
    /// Checks a calendar. One with no months is Gregorian.
    pub fn new(calendar: pb::Calendar) -> Result<Self> {
        let calendar = Self::without_start(calendar)?;
        let start = calendar.0.start.ok_or_else(|| refusal!(MissingField, "calendar.start is required"))?;
        calendar.check_date(start)?;
        Ok(calendar)
    }

    pub(super) fn without_start(mut calendar: pb::Calendar) -> Result<Self> {
        if calendar.months.is_empty() {
            require!(calendar.leap.is_none(), MissingField, "a calendar with a leap rule needs its months");
            let month = |(name, days): (&str, i32)| Month {
                name: name.into(),
                days,
                leap_days: (name == "February").into(),
                festival: false,
            };
            calendar.months = GREGORIAN_MONTHS.map(month).into();
            calendar.leap = Some(LeapRule { every: 4, except_every: 100, unless_every: 400, offset: 0 });
            if calendar.name.is_empty() {
                calendar.name = "Gregorian".into();
            }
        }
        limits::name("calendar.name", &calendar.name)?;
        limits::name("calendar.era", &calendar.era)?;
        limits::names("calendar.months", calendar.months.iter().map(|month| &month.name))?;
        for (place, month) in calendar.months.iter().enumerate() {
            let name = &month.name;
            limits::number(&format!("the leap days of {name}"), month.leap_days, 0..=1_000)?;
            limits::number(&format!("the length of {name}"), month.days, i32::from(month.leap_days == 0)..=1_000)?;
            let spelling = words(name);
            require!(name.chars().any(char::is_alphabetic), InvalidField, "the month {name:?} needs a letter in it");
            let repeated = calendar.months[..place].iter().any(|other| words(&other.name) == spelling);
            require!(!repeated, InvalidField, "the calendar has two months named {name}; rename one");
        }
        require!(calendar.months.iter().any(|month| month.days > 0), InvalidField, "a common year needs a day");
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
        Ok(Self(calendar))
    }

    pub fn message(&self) -> &pb::Calendar {
        &self.0
    }

    /// The leap years before this one, from a fixed origin.
    fn leaps_before(&self, year: i64) -> i64 {
        let leap = self.0.leap.unwrap_or_default();
        let count = |period: i32| (year - i64::from(leap.offset) - 1).checked_div_euclid(period.into()).unwrap_or(0);
        count(leap.every) - count(leap.except_every) + count(leap.unless_every)
    }

    pub(super) fn lengths(&self, year: i64) -> impl Iterator<Item = i64> {
        let leap = self.leaps_before(year + 1) - self.leaps_before(year);
        self.0.months.iter().map(move |month| i64::from(month.days) + leap * i64::from(month.leap_days))
    }

    pub(super) fn days_before(&self, year: i64) -> i64 {
        let sum = |days: fn(&Month) -> i32| self.0.months.iter().map(|month| i64::from(days(month))).sum::<i64>();
        year * sum(|month| month.days) + self.leaps_before(year) * sum(|month| month.leap_days)
    }

    pub(super) fn ordinal(&self, date: CalendarDate) -> i64 {
        let months: i64 = self.lengths(date.year.into()).take((date.month - 1) as usize).sum();
        self.days_before(date.year.into()) + months + i64::from(date.day - 1)
    }

    pub(super) fn start(&self) -> CalendarDate {
        self.0.start.unwrap_or(CalendarDate { year: 1, month: 1, day: 1 })
    }

    fn check_date(&self, date: CalendarDate) -> Result {
        limits::number("the year", date.year, limits::YEAR)?;
        let months = self.0.months.len() as i32;
        require!((1..=months).contains(&date.month), InvalidDate, "there is no month {}, only {months}", date.month);
        let place = (date.month - 1) as usize;
        let name = &self.0.months[place].name;
        let year = date.year;
        let length = self.lengths(year.into()).nth(place).unwrap_or(0);
        require!(length > 0, InvalidDate, "{name} {year} does not exist: {name} is held only in leap years");
        require!(
            (1..=length).contains(&date.day.into()),
            InvalidDate,
            "{} {name} {year} does not exist: {name} has {length} days that year",
            date.day
        );
        Ok(())
    }

    pub fn day_of(&self, date: CalendarDate) -> Result<i32> {
        self.check_date(date)?;
        let day = self.ordinal(date) - self.ordinal(self.start()) + 1;
        let named = self.format(date);
        let first = self.format(self.start());
        require!(day >= 1, InvalidDate, "{named} is before the campaign's first day, {first}");
        limits::number("the day", day.try_into().unwrap_or(i32::MAX), limits::DAY)
    }

    pub fn date_of(&self, day: i32) -> CalendarDate {
        let ordinal = self.ordinal(self.start()) + i64::from(day) - 1;
        // A year has at least one day, which bounds the search.
        let reach = i64::from(day).abs() + 1;
        let mut year = i64::from(self.start().year) - reach;
        let mut after = i64::from(self.start().year) + reach;
        while after - year > 1 {
            let middle = year + (after - year) / 2;
            if self.days_before(middle) <= ordinal { year = middle } else { after = middle }
        }
        let mut rest = ordinal - self.days_before(year);
        let mut month = 1;
        for length in self.lengths(year) {
            if rest < length {
                break;
            }
            rest -= length;
            month += 1;
        }
        CalendarDate { year: year as i32, month, day: rest as i32 + 1 }
    }

    pub(super) fn format(&self, date: CalendarDate) -> String {
        let month = &self.0.months[(date.month - 1) as usize];
        let whole_festival = month.festival && month.days + month.leap_days == 1;
        let day = if whole_festival { String::new() } else { format!("{} ", date.day) };
        format!("{day}{} {} {}", month.name, date.year, self.0.era).trim_end().to_owned()
    }
}

/// The words of a date or a name, without their case and punctuation.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',').map(|word| word.trim_end_matches('.'));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
