//! A calendar, and the arithmetic between its dates and day numbers.

use super::checks::{self, GREGORIAN_LEAP, earlier_part, gregorian_months};
use crate::{
    error::Result,
    limits,
    pb::{self, CalendarDate, Month},
    refusal, require,
};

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
    let recent = read_day(calendar, text, Near::After(today - JUST_PAST));
    // A leap day that fell just before the campaign began is nothing that the GM could have in mind.
    let is_years_off = calendar.is_some_and(|own| own.date_of(day).year.abs_diff(own.date_of(today).year) > 1);
    require!(
        recent == Ok(day) || (recent.is_err() && is_years_off),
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
            calendar.months = gregorian_months();
            calendar.leap = Some(GREGORIAN_LEAP);
            if calendar.name.is_empty() {
                calendar.name = "Gregorian".into();
            }
        }
        checks::check(&calendar)?;
        Ok(Self(calendar))
    }

    pub fn message(&self) -> &pb::Calendar {
        &self.0
    }

    /// What each new year adds to the year's number. A year's number times this always rises, and the sums use that.
    pub(super) fn direction(&self) -> i32 {
        if self.0.years_count_down { -1 } else { 1 }
    }

    fn rising(&self, year: i32) -> i64 {
        i64::from(year) * i64::from(self.direction())
    }

    /// The leap years before this one, from a fixed origin.
    fn leaps_before(&self, year: i64) -> i64 {
        let leap = self.0.leap.unwrap_or_default();
        let count = |period: i32| (year - self.rising(leap.offset) - 1).checked_div_euclid(period.into()).unwrap_or(0);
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

    fn length(&self, year: i32, place: usize) -> i64 {
        self.lengths(self.rising(year)).nth(place).unwrap_or(0)
    }

    /// The number of the day before the first one of an entry in the months.
    pub(super) fn numbered_before(&self, year: i32, place: usize) -> i64 {
        match (self.0.months[place].first_day, earlier_part(&self.0.months, place)) {
            (0, Some(earlier)) => self.numbered_before(year, earlier) + self.length(year, earlier),
            (first_day, _) => i64::from(first_day.max(1)) - 1,
        }
    }

    pub(super) fn ordinal(&self, date: CalendarDate) -> i64 {
        let (year, place) = (self.rising(date.year), (date.month - 1) as usize);
        let months: i64 = self.lengths(year).take(place).sum();
        self.days_before(year) + months + i64::from(date.day) - self.numbered_before(date.year, place) - 1
    }

    pub(super) fn start(&self) -> CalendarDate {
        self.0.start.unwrap_or(CalendarDate { year: 1, month: 1, day: 1 })
    }

    pub(super) fn check_date(&self, date: CalendarDate) -> Result {
        limits::number("the year", date.year, limits::YEAR)?;
        let months = self.0.months.len() as i32;
        require!((1..=months).contains(&date.month), InvalidDate, "there is no month {}, only {months}", date.month);
        let place = (date.month - 1) as usize;
        let name = &self.0.months[place].name;
        let year = date.year;
        let length = self.length(year, place);
        let before = self.numbered_before(year, place);
        require!(length > 0, InvalidDate, "{name} {year} does not exist: {name} is held only in leap years");
        require!(
            (before + 1..=before + length).contains(&date.day.into()),
            InvalidDate,
            "{} {name} {year} does not exist: {name} has {} that year",
            date.day,
            if before == 0 {
                format!("{length} days")
            } else {
                format!("days {} to {} there", before + 1, before + length)
            }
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
        let mut year = self.rising(self.start().year) - reach;
        let mut after = self.rising(self.start().year) + reach;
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
        let year = year as i32 * self.direction();
        CalendarDate { year, month, day: (self.numbered_before(year, month as usize - 1) + rest) as i32 + 1 }
    }

    /// Such a festival is written without a number.
    pub(super) fn is_single_day(&self, place: usize) -> bool {
        let month = &self.0.months[place];
        month.festival && month.days + month.leap_days == 1
    }

    pub(super) fn format(&self, date: CalendarDate) -> String {
        let place = (date.month - 1) as usize;
        let day = if self.is_single_day(place) { String::new() } else { format!("{} ", date.day) };
        let pb::Calendar { months, era, era_before, .. } = &self.0;
        let gap = if era_before.is_empty() { "" } else { " " };
        format!("{day}{} {era_before}{gap}{} {era}", months[place].name, date.year).trim_end().to_owned()
    }
}

/// "12" and "2w" are spans, and anything else is the day or date to reach.
pub fn days_ahead(calendar: Option<&Calendar>, text: &str, today: i32) -> Result<i32> {
    read_span(text).or_else(|_| days_until(calendar, text, today))
}
