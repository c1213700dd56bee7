//! A point in a campaign's past, as a person types it.

use crate::{
    calendar::{self, Calendar},
    error::Result,
    limits, pb, refusal,
};

/// Reads "120" or "#120" as an event, "session 4" or "s4", "day 12" or "d12", and anything else as a date.
pub fn parse(text: &str, calendar: Option<&Calendar>, today: i32) -> Result<pb::GetStateRequest> {
    let lower = text.trim().to_lowercase();
    let after = |prefixes: &[&str]| {
        prefixes
            .iter()
            .find_map(|prefix| lower.strip_prefix(prefix)?.trim_start_matches([' ', ':', '=', '-']).parse::<i32>().ok())
    };
    let mut request = pb::GetStateRequest::default();
    if let Ok(sequence @ 1..) = lower.trim_start_matches('#').parse() {
        request.as_of_sequence = sequence;
    } else if let Some(session) = after(&["session", "s"]) {
        request.as_of_session = limits::number("the session", session, 1..=i32::MAX)?;
    } else if let Some(day) = after(&["day", "d"]) {
        request.as_of_day = limits::number("the day", day, limits::DAY)?;
    } else {
        request.as_of_day = past_day(text, calendar, today)
            .map_err(|error| error.at("a point is an event number, \"day 12\", \"session 4\" or a date"))?;
    }
    Ok(request)
}

/// The request for a chronicle between two points. One that is all zeros leaves that end open.
pub fn range(from: &pb::GetStateRequest, to: &pb::GetStateRequest) -> pb::GetChronicleRequest {
    pb::GetChronicleRequest {
        from_session: from.as_of_session,
        from_day: from.as_of_day,
        from_sequence: from.as_of_sequence,
        to_session: to.as_of_session,
        to_day: to.as_of_day,
        to_sequence: to.as_of_sequence,
        ..Default::default()
    }
}

/// The request for the events from a point on, among which [`first_command`] looks.
pub fn events_from(point: &pb::GetStateRequest) -> pb::ListEventsRequest {
    pb::ListEventsRequest {
        after_sequence: point.as_of_sequence.saturating_sub(1),
        from_day: point.as_of_day,
        session: point.as_of_session,
        page_size: limits::LARGEST_PAGE as i32,
        ..Default::default()
    }
}

/// An event of the first game command that reaches a point. What is to hold from then on is inserted before it.
pub fn first_command(point: &pb::GetStateRequest, events: &[pb::Event]) -> Result<u64> {
    let is_named_version = |event: &pb::Event| event.rewrite && event.sequence == point.as_of_sequence;
    let first = events.iter().find(|event| event.is_first_played() || is_named_version(event));
    first.map(|event| event.sequence).ok_or_else(|| refusal!(UnknownEvent, "nothing was played at or after that point"))
}

/// A day number or a date. One with no year is the latest that is not after today.
pub fn past_day(text: &str, calendar: Option<&Calendar>, today: i32) -> Result<i32> {
    calendar::read_day(calendar, text, calendar::Near::Before(today))
}
