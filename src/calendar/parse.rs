//! Dates as people type them.

use super::{
    Calendar, Near,
    checks::{GREGORIAN_LEAP, earlier_part, gregorian_months, words},
};
use crate::{
    error::{Error, Result},
    pb::CalendarDate,
    refusal, require,
};

/// The Gregorian calendar's days are counted from a Sunday.
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
/// No leap rule keeps a day away for longer.
const LONGEST_WAIT_YEARS: i32 = 20_000;

fn number(word: &str) -> Option<i32> {
    ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word).parse().ok()
}

/// Takes an era out of the words, even where it is run together with the year. It says whether there was one.
fn take_era(typed: &mut Vec<String>, era: &str) -> bool {
    let plain = |word: &String| word.replace('.', "");
    let era: Vec<String> = words(era).iter().map(plain).collect();
    if era.is_empty() {
        return false;
    }
    if let Some(at) = typed.windows(era.len()).rposition(|window| window.iter().map(plain).eq(era.iter().cloned())) {
        typed.drain(at..at + era.len());
        return true;
    }
    let era = era.concat();
    let year_in = |word: &str| word.strip_prefix(&era).or(word.strip_suffix(&era)).and_then(number);
    let Some((last, year)) = typed.last_mut().and_then(|last| year_in(&plain(last)).map(|year| (last, year))) else {
        return false;
    };
    *last = year.to_string();
    true
}

impl Calendar {
    /// Reads "3 March 2024", "Sunday, March 3rd, 2024", "3 mar", "Midsummer 1372 DR" or "2024-03-03".
    pub(super) fn parse(&self, text: &str, near: Option<Near>) -> Result<CalendarDate> {
        let text = text.trim();
        self.parse_plain(text, near).unwrap_or_else(|| self.parse_after_weekday(text, near))
    }

    fn unreadable(&self, text: &str) -> Error {
        let example = self.format(self.start());
        refusal!(InvalidDate, "{text:?} is not a date; write it as {example:?}, or year-month-day")
    }

    /// A setting's weekdays are not known, so one is any word that ends in "day" or in a comma.
    fn parse_after_weekday(&self, text: &str, near: Option<Near>) -> Result<CalendarDate> {
        let (first, rest) = text.split_once([' ', ',']).ok_or_else(|| self.unreadable(text))?;
        let word = first.trim_end_matches('.').to_lowercase();
        let english = WEEKDAYS.iter().position(|name| word.len() >= 3 && name.to_lowercase().starts_with(&word));
        let is_weekday = english.is_some() || word.ends_with("day") || text[first.len()..].starts_with(',');
        let date = self.parse_plain(rest.trim(), near).filter(|_| is_weekday && !word.contains(char::is_numeric));
        let date = date.ok_or_else(|| self.unreadable(text))??;
        if let Some(typed) = english.filter(|_| self.is_gregorian() && self.check_date(date).is_ok()) {
            let real = self.ordinal(date).rem_euclid(7) as usize;
            require!(
                typed == real,
                InvalidDate,
                "{} is a {}, not a {}",
                self.format(date),
                WEEKDAYS[real],
                WEEKDAYS[typed]
            );
        }
        Ok(date)
    }

    fn is_gregorian(&self) -> bool {
        self.0.leap == Some(GREGORIAN_LEAP) && self.0.months == gregorian_months() && !self.0.years_count_down
    }

    /// `None` for a text that has no date's shape.
    fn parse_plain(&self, text: &str, near: Option<Near>) -> Option<Result<CalendarDate>> {
        if let Some(date) = self.parse_numeric(text) {
            return Some(date);
        }
        let mut rest = words(text);
        let whole_name = self.take_month(&mut rest);
        let has_era = take_era(&mut rest, &self.0.era) | take_era(&mut rest, &self.0.era_before);
        let place = whole_name.or_else(|| self.take_shortened_month(&mut rest))?;
        rest.retain(|word| word != "of" && word != "the");
        let numbers: Vec<i32> = rest.iter().map(|word| number(word)).collect::<Option<_>>()?;
        let is_single = self.is_single_day(place);
        let (day, year) = match numbers[..] {
            [day, year] => (day, Some(year)),
            [year] if is_single => (self.0.months[place].first_day.max(1), Some(year)),
            [] if is_single => (self.0.months[place].first_day.max(1), None),
            [day] if !has_era => (day, None),
            _ => return None,
        };
        Some(match (year, near) {
            (Some(year), _) => Ok(self.in_month(year, place, day)),
            (None, Some(near)) => Ok(self.nearest(place, day, near)),
            (None, None) => Err(refusal!(InvalidDate, "{text:?} needs a year")),
        })
    }

    /// The date in whichever part of a split month has that day. `first` is the month's first part.
    fn in_month(&self, year: i32, first: usize, day: i32) -> CalendarDate {
        let months = &self.0.months;
        let parts = (first + 1..months.len()).filter(|place| months[*place].name == months[first].name);
        let place =
            parts.take_while(|place| i64::from(day) > self.numbered_before(year, *place)).last().unwrap_or(first);
        CalendarDate { year, month: place as i32 + 1, day }
    }

    /// The nearest year in which that day is held.
    fn nearest(&self, place: usize, day: i32, near: Near) -> CalendarDate {
        let (from, step) = match near {
            Near::After(from) => (self.date_of(from), 1),
            Near::Before(from) => (self.date_of(from), -1),
        };
        let in_year = |years: i32| self.in_month(from.year + years * step * self.direction(), place, day);
        let is_on_that_side = |date: &CalendarDate| (self.ordinal(*date) - self.ordinal(from)) * i64::from(step) >= 0;
        let is_ever_held = self
            .0
            .leap
            .is_some_and(|leap| self.check_date(self.in_month(leap.offset + leap.every, place, day)).is_ok());
        let years = if is_ever_held { LONGEST_WAIT_YEARS } else { 2 };
        let mut dates = (0..years).map(in_year).filter(is_on_that_side);
        // A day that is never held is refused later, by its nearest year.
        let nearest = dates.clone().next().unwrap_or(in_year(0));
        dates.find(|date| self.check_date(*date).is_ok()).unwrap_or(nearest)
    }

    /// Year first, with months counted without the festivals. Any other order of bare numbers is ambiguous.
    fn parse_numeric(&self, text: &str) -> Option<Result<CalendarDate>> {
        let parts: Vec<&str> = text.split(['-', '/', '.']).collect();
        let numbers: Vec<i32> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [year, month, day] = numbers[..] else { return None };
        Some((|| {
            require!(parts[0].len() > 2, InvalidDate, "{text:?} is ambiguous; name the month, or put the year first");
            let found = usize::try_from(month.saturating_sub(1)).ok();
            let found =
                found.and_then(|nth| self.first_parts().filter(|place| !self.0.months[*place].festival).nth(nth));
            let place = found.ok_or_else(|| refusal!(InvalidDate, "{text:?} does not exist: no month {month}"))?;
            Ok(self.in_month(year, place, day))
        })())
    }

    /// The places at which a month or a festival begins.
    fn first_parts(&self) -> impl Iterator<Item = usize> {
        (0..self.0.months.len()).filter(|place| earlier_part(&self.0.months, *place).is_none())
    }

    /// Removes the longest whole name of a month from the words.
    fn take_month(&self, typed: &mut Vec<String>) -> Option<usize> {
        let found = |place: usize| {
            let name = words(&self.0.months[place].name);
            Some((name.len(), place, typed.windows(name.len()).position(|window| window == name)?))
        };
        let (length, place, at) = self.first_parts().filter_map(found).max()?;
        typed.drain(at..at + length);
        Some(place)
    }

    /// Removes the first word that is no number, if it begins the name of only one month.
    fn take_shortened_month(&self, typed: &mut Vec<String>) -> Option<usize> {
        let at = typed.iter().position(|word| number(word).is_none() && word != "of" && word != "the")?;
        let start = typed.remove(at);
        let mut fits = self.first_parts().filter(|place| self.0.months[*place].name.to_lowercase().starts_with(&start));
        fits.next().filter(|_| fits.next().is_none())
    }
}
