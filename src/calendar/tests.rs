use super::*;
use crate::pb::CalendarDate;

fn with_festivals(every: i32) -> Calendar {
    read_toml(&format!(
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
    .unwrap()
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
    for text in ["3 March 2024", "march 3rd, 2024", "3rd of Mar.", "2024-03-03", "2024/3/3", "6", "Day 6"] {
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
        (&gregorian, "1 May 2022", "1 May 2022 is before the campaign's first day, 1 January 2023"),
        (&own, "Tide Day 820 AT", "Tide Day 820 does not exist: Tide Day is held only in leap years"),
    ] {
        assert_eq!(read_day(Some(calendar), text, Near::After(1)).unwrap_err().message, message);
    }
}
