//! Dates as people type them.

use super::{Calendar, Near, days::words};
use crate::{error::Result, pb::CalendarDate, refusal, require};

fn number(word: &str) -> Option<i32> {
    ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word).parse().ok()
}

impl Calendar {
    /// Reads "3 March 2024", "March 3rd, 2024", "3 mar", "Midsummer 1372 DR" or "2024-03-03".
    pub(super) fn parse(&self, text: &str, near: Option<Near>) -> Result<CalendarDate> {
        let example = self.format(self.start());
        let unreadable = || refusal!(InvalidDate, "{text:?} is not a date; write it as {example:?}, or year-month-day");
        if let Some(date) = self.parse_numeric(text) {
            return date;
        }
        let mut rest = words(text);
        let era = words(&self.0.era);
        if rest.ends_with(&era) {
            rest.truncate(rest.len() - era.len());
        }
        let place = self.take_month(&mut rest).ok_or_else(unreadable)?;
        rest.retain(|word| word != "of" && word != "the");
        let numbers: Vec<i32> = rest.iter().map(|word| number(word)).collect::<Option<_>>().ok_or_else(unreadable)?;
        let named = &self.0.months[place];
        let single = named.festival && named.days + named.leap_days == 1;
        let (day, year) = match numbers[..] {
            [day, year] => (day, Some(year)),
            [year] if single => (1, Some(year)),
            [] if single => (1, None),
            [day] => (day, None),
            _ => return Err(unreadable()),
        };
        let month = place as i32 + 1;
        let year = year.or_else(|| {
            let (Near::After(from) | Near::Before(from)) = near?;
            let from = self.date_of(from);
            Some(match near? {
                Near::After(_) => from.year + i32::from((month, day) < (from.month, from.day)),
                Near::Before(_) => from.year - i32::from((month, day) > (from.month, from.day)),
            })
        });
        Ok(CalendarDate { year: year.ok_or_else(|| refusal!(InvalidDate, "{text:?} needs a year"))?, month, day })
    }

    /// Year first, with months counted without the festivals. Any other order of bare numbers is ambiguous.
    fn parse_numeric(&self, text: &str) -> Option<Result<CalendarDate>> {
        let parts: Vec<&str> = text.trim().split(['-', '/', '.']).collect();
        let numbers: Vec<i32> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [year, month, day] = numbers[..] else { return None };
        Some((|| {
            require!(parts[0].len() > 2, InvalidDate, "{text:?} is ambiguous; name the month, or put the year first");
            let mut months = (1..).zip(&self.0.months).filter(|(_, month)| !month.festival);
            let found = usize::try_from(month - 1).ok().and_then(|place| months.nth(place));
            let (month, _) = found.ok_or_else(|| refusal!(InvalidDate, "{text:?} does not exist: no month {month}"))?;
            Ok(CalendarDate { year, month, day })
        })())
    }

    /// Removes the month from the words: its longest whole name, or else a prefix that fits only one.
    fn take_month(&self, typed: &mut Vec<String>) -> Option<usize> {
        let names: Vec<Vec<String>> = self.0.months.iter().map(|month| words(&month.name)).collect();
        let whole = names.iter().enumerate().filter_map(|(place, name)| {
            Some((name.len(), place, typed.windows(name.len()).position(|window| window == name)?))
        });
        let (length, place, at) = whole.max().or_else(|| {
            let at = typed.iter().position(|word| number(word).is_none() && word != "of" && word != "the")?;
            let mut fits = names.iter().enumerate().filter(|(_, name)| name[0].starts_with(&typed[at]));
            fits.next().filter(|_| fits.next().is_none()).map(|(place, _)| (1, place, at))
        })?;
        typed.drain(at..at + length);
        Some(place)
    }
}
