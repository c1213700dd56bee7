use super::*;
use crate::pb::CalendarDate;

fn read(file: &str) -> Calendar {
    read_file(file.as_bytes(), None, &mut Vec::new()).unwrap()
}

fn with_festivals(every: i32) -> Calendar {
    read(&format!(
        r#"
        era = "AT"
        start = "3 Thaw 812"
        leap = {{ every = {every} }}
        months = [
            {{ name = "Thaw", days = 120 }},
            {{ name = "Lantern Night", days = 1, festival = true }},
            {{ name = "Tide Day", leap_days = 1, festival = true }},
            {{ name = "High Sun", days = 120 }},
            {{ name = "Frost", days = 124 }},
        ]"#
    ))
}

fn shown(calendar: &Calendar, days: &[i32]) -> Vec<String> {
    for day in 1..3_000 {
        assert_eq!(read_day(Some(calendar), &show(Some(calendar), day), Near::After(1)), Ok(day));
    }
    days.iter().map(|day| show(Some(calendar), *day)).collect()
}

#[test]
fn a_festival_can_split_a_month() {
    let calendar = read(
        r#"start = "1 Sedge 40"
        leap = { every = 4 }
        months = [
            { name = "Sedge", days = 13, leap_days = 1 }, { name = "Eel Day", days = 1, festival = true },
            { name = "Sedge", days = 16 }, { name = "Ice", days = 5 },
        ]"#,
    );
    assert_eq!(
        shown(&calendar, &[14, 15, 16, 50, 51]),
        ["14 Sedge 40", "Eel Day 40", "15 Sedge 40", "Eel Day 41", "14 Sedge 41"]
    );
    for (text, day) in [("0040-01-20", 21), ("0040-02-01", 32), ("20 sed", 21)] {
        assert_eq!(read_day(Some(&calendar), text, Near::After(1)), Ok(day), "{text}");
    }
}

#[test]
fn years_can_count_down_and_an_era_can_come_first() {
    let calendar = read(
        r#"start = "1 Rise B.F. 5"
        era_before = "BF"
        years_count_down = true
        leap = { every = 4, offset = 1 }
        months = [{ name = "Rise", days = 100, leap_days = 1 }]"#,
    );
    assert_eq!(shown(&calendar, &[101, 102, 202]), ["101 Rise BF 5", "1 Rise BF 4", "1 Rise BF 3"]);
    for text in ["2 Rise", "2 Rise BF4", "2 Rise 4 BF", "Moonday, 2 Rise 4", "Oathday the 2nd of Rise"] {
        assert_eq!(read_day(Some(&calendar), text, Near::After(50)), Ok(103), "{text}");
    }
    for text in ["Rise BF 4", "after 2 Rise"] {
        assert!(read_day(Some(&calendar), text, Near::After(50)).is_err(), "{text}");
    }
}

#[test]
fn a_leap_day_with_no_year_is_the_next_one_that_is_held() {
    let calendar = with_festivals(8);
    let day = read_day(Some(&calendar), "Tide Day", Near::After(1)).unwrap();
    assert_eq!(show(Some(&calendar), day), "Tide Day 816 AT");
    let just_after = read_file(
        br#"leap = { every = 4 }
        months = [{ name = "Sedge", days = 9 }, { name = "Moot", leap_days = 1, festival = true }]"#,
        Some("1 Sedge 5"),
        &mut Vec::new(),
    );
    assert_eq!(days_until(Some(&just_after.unwrap()), "Moot", 1), Ok(36));
}

#[test]
fn both_foundry_modules_give_the_same_calendar() {
    let simple = read(
        r#"{"calendars": [{"currentDate": {"year": 8, "month": 0, "day": 0}, "year": {"postfix": " TR"},
        "leapYear": {"rule": "custom", "customMod": 4}, "months": [
            {"name": "Eve", "numberOfDays": 1, "numberOfLeapYearDays": 1, "intercalary": true},
            {"name": "Sedge", "numberOfDays": 30, "numberOfLeapYearDays": 32},
            {"name": "Moot", "numberOfDays": 0, "numberOfLeapYearDays": 1, "intercalary": true}]}]}"#,
    );
    let seasons = read(
        r#"{"year": {"currentYear": 8, "suffix": " TR"}, "months": [{"name": "Sedge", "days": 30}],
        "leapYear": {"rule": "custom", "interval": 4, "month": "Sedge", "extraDays": 2},
        "intercalary": [{"name": "Moot", "after": "Sedge", "leapYearOnly": true}, {"name": "Eve", "before": "Sedge"}]}"#,
    );
    assert_eq!(simple, seasons);
    assert_eq!(shown(&simple, &[1, 33, 34, 66]), ["Eve 8 TR", "32 Sedge 8 TR", "Moot 8 TR", "Eve 10 TR"]);
}

#[test]
fn day_to_date_and_back_is_the_identity_over_ten_thousand_years() {
    let calendars = [gregorian_from("1999-12-30").unwrap(), with_festivals(4), with_festivals(8)];
    std::thread::scope(|scope| {
        for calendar in &calendars {
            scope.spawn(move || {
                // Walks the dates by hand: every month's two ends, which fix the days between them.
                let start = calendar.start();
                let mut day = 2
                    - start.day
                    - calendar.lengths(start.year.into()).take(start.month as usize - 1).sum::<i64>() as i32;
                for year in start.year..=start.year + 10_000 {
                    for (month, length) in (1..).zip(calendar.lengths(year.into())) {
                        let length = length as i32;
                        for nth in [1, length].into_iter().filter(|nth| length > 0 && day + nth > 1) {
                            let date = CalendarDate { year, month, day: nth };
                            let number = day + nth - 1;
                            assert_eq!((calendar.date_of(number), calendar.day_of(date)), (date, Ok(number)));
                        }
                        day += length;
                    }
                }
            });
        }
    });
}

#[test]
fn every_shown_date_reads_back() {
    for calendar in [gregorian_from("28 Feb 2023").unwrap(), with_festivals(8)] {
        for day in 1..3_300 {
            assert_eq!(read_day(Some(&calendar), &show(Some(&calendar), day), Near::After(1)), Ok(day));
        }
    }
}

#[test]
fn the_gregorian_calendar_agrees_with_an_independent_one() {
    let calendar = gregorian_from("1 January 1600").unwrap();
    for day in (1..300_000).step_by(97) {
        let expected = jiff::civil::date(1600, 1, 1) + jiff::Span::new().days(day - 1);
        assert_eq!(show(Some(&calendar), day), expected.strftime("%-d %B %Y").to_string());
    }
}

#[test]
fn leap_days_fall_every_four_or_every_eight_years() {
    let held = |every| {
        (812..829).filter(move |year| {
            read_day(Some(&with_festivals(every)), &format!("Tide Day {year}"), Near::After(1)).is_ok()
        })
    };
    assert_eq!(held(4).collect::<Vec<_>>(), [812, 816, 820, 824, 828]);
    assert_eq!(held(8).collect::<Vec<_>>(), [816, 824]);
}

#[test]
fn other_spellings_give_the_same_day() {
    let calendar = gregorian_from("2024-02-27").unwrap();
    for text in [
        "3 March 2024", "march 3rd, 2024", "3rd of Mar.", "2024-03-03", "2024/3/3", "6", "Day 6",
        "Sunday, 3 March 2024", "Sun 3 Mar",
    ] {
        assert_eq!(read_day(Some(&calendar), text, Near::After(1)), Ok(6), "{text}");
    }
}

#[test]
fn a_date_that_does_not_exist_is_refused_by_name() {
    let gregorian = gregorian_from("2023-01-01").unwrap();
    let own = with_festivals(8);
    for (calendar, text, message) in [
        (&gregorian, "29 February 2100", "29 February 2100 does not exist: February has 28 days that year"),
        (&gregorian, "01/02/2024", "\"01/02/2024\" is ambiguous; name the month, or put the year first"),
        (&gregorian, "Monday 3 March 2024", "3 March 2024 is a Sunday, not a Monday"),
        (&gregorian, "1 May 2022", "1 May 2022 is before the campaign's first day, 1 January 2023"),
        (&own, "Tide Day 820 AT", "Tide Day 820 does not exist: Tide Day is held only in leap years"),
    ] {
        assert_eq!(read_day(Some(calendar), text, Near::After(1)).unwrap_err().message, message);
    }
}
