//! Every limit on input, and the checks that hold it. `docs/api.md` lists them for callers.

use std::{ops::RangeInclusive, time::Duration};

use crate::{error::Result, require};

pub const REQUEST_BYTES: usize = 1 << 20;
/// What a gRPC client accepts unless it is told otherwise.
pub const ANSWER_BYTES: usize = 4 << 20;
/// In the answer to a command. Each takes about a KiB of memory until it is encoded.
pub const ANSWER_EVENTS: usize = 10_000;
pub const AMENDMENT_BYTES: usize = 512 << 10;
pub const CALENDAR_BYTES: usize = 64 << 10;
pub const FILE_BYTES: usize = 32 << 20;
pub const ARCHIVE_BYTES: u64 = 16 << 30;
pub const ROSTER_ROWS: usize = 10_000;
pub const NAME_CHARS: usize = 200;
pub const TEXT_CHARS: usize = 10_000;
/// For a request and a debt, of which the state holds many.
pub const SHORT_TEXT_CHARS: usize = 1_000;
pub const LIST_ENTRIES: usize = 200;
pub const ID_BYTES: usize = 63;

pub const LEVEL: RangeInclusive<i32> = 1..=100;
pub const LEVEL_OR_NONE: RangeInclusive<i32> = 0..=100;
pub const BONUS: RangeInclusive<i32> = -1_000..=1_000;
pub const PENALTY: RangeInclusive<i32> = 0..=1_000;
pub const CR: RangeInclusive<i32> = 0..=1_000;
pub const GOLD: RangeInclusive<i32> = 0..=1_000_000_000;
pub const POINTS: RangeInclusive<i32> = 0..=1_000_000_000;
pub const DAYS: RangeInclusive<i32> = 1..=36_500;
pub const DAY: RangeInclusive<i32> = 1..=1_000_000_000;
pub const SESSIONS: RangeInclusive<i32> = 0..=1_000_000;
pub const YEAR: RangeInclusive<i32> = -1_000_000..=1_000_000;
pub const WEEKS: RangeInclusive<i32> = 0..=520;
pub const STAGES: RangeInclusive<i32> = 1..=100;

pub const EVENTS_PER_COMMAND: usize = 100_000;
pub const STEPS: usize = 1_000;
pub const AMENDMENT_REACH: u64 = 1_000_000;
pub const REMEMBERED_REQUESTS: usize = 10_000;
/// How many rows of a long list the state holds, beside those that need attention.
pub const RECENT_ROWS: usize = 200;
pub const OPEN_DISPUTES_PER_PLAYER: usize = 25;
/// A frontend may open all of its users' disputes with one GM's token.
pub const OPEN_DISPUTES_PER_GM: usize = 200;
/// For each character.
pub const OPEN_REQUESTS: usize = 10;
pub const NPC_LINKS: usize = 10_000;
pub const REDACTIONS: usize = 200;
pub const DEFAULT_PAGE: usize = 100;
pub const LARGEST_PAGE: usize = 1_000;

pub const CONNECTIONS: usize = 10_000;
pub const STREAMS_PER_CONNECTION: u32 = 1_024;
pub const STREAMS_PER_TOKEN: usize = 2_000;
pub const OPEN_CALLS_PER_TOKEN: usize = 4_096;
pub const CALLS: Rate = Rate { per_second: 2_000, burst: 20_000 };
/// For one token's sign-in links and sign-ins together.
pub const SIGN_INS: Rate = Rate { per_second: 1, burst: 200 };
/// For the whole server.
pub const FAILED_SIGN_INS: Rate = Rate { per_second: 10, burst: 100 };
pub const TOKENS_PER_CAMPAIGN: usize = 1_000;
/// Of each of these the newest are kept.
pub const ENDED_TOKENS_PER_CAMPAIGN: usize = 200;
pub const LINKS_PER_TOKEN: usize = 20;
pub const SESSIONS_PER_TOKEN: usize = 100;
/// For a connection with no call, and for a request that stops arriving.
pub const IDLE: Duration = Duration::from_secs(120);

/// The characters whose players can be invited at once.
pub const PARTY: usize = 20;

#[derive(Clone, Copy)]
pub struct Rate {
    pub per_second: u32,
    pub burst: u32,
}

pub fn number(field: &str, value: i32, range: RangeInclusive<i32>) -> Result<i32> {
    require!(range.contains(&value), OutOfRange, "{field} is {value}; it must be {} to {}", range.start(), range.end());
    Ok(value)
}

pub fn optional(field: &str, value: Option<i32>, range: RangeInclusive<i32>) -> Result<Option<i32>> {
    value.map(|value| number(field, value, range)).transpose()
}

fn at_most(field: &str, value: &str, limit: usize) -> Result<String> {
    let fits = value.len() <= limit || value.chars().count() <= limit;
    require!(fits, TooLarge, "{field} has {} characters; the limit is {limit}", value.chars().count());
    Ok(value.to_owned())
}

/// A name, which may be empty.
pub fn name(field: &str, value: &str) -> Result<String> {
    at_most(field, value, NAME_CHARS)
}

/// A note, description, claim or reason, which may be empty.
pub fn text(field: &str, value: &str) -> Result<String> {
    at_most(field, value, TEXT_CHARS)
}

pub fn short_text(field: &str, value: &str) -> Result<String> {
    at_most(field, value, SHORT_TEXT_CHARS)
}

fn present(field: &str, value: String) -> Result<String> {
    require!(!value.trim().is_empty(), MissingField, "{field} is required");
    Ok(value)
}

pub fn required_name(field: &str, value: &str) -> Result<String> {
    present(field, name(field, value)?)
}

pub fn required_text(field: &str, value: &str) -> Result<String> {
    present(field, text(field, value)?)
}

/// The name in an update: left out, or a real one.
pub fn new_name(field: &str, value: &str) -> Result<String> {
    if value.is_empty() { Ok(String::new()) } else { required_name(field, value) }
}

pub fn list(field: &str, entries: usize) -> Result {
    require!(entries <= LIST_ENTRIES, TooLarge, "{field} has {entries} entries; the limit is {LIST_ENTRIES}");
    Ok(())
}

pub fn names<'a>(field: &str, mut values: impl ExactSizeIterator<Item = &'a String>) -> Result {
    list(field, values.len())?;
    values.try_for_each(|value| required_name(&format!("an entry of {field}"), value).map(drop))
}

/// An enum value that is known and not the unspecified one.
pub fn choice<E: TryFrom<i32>>(field: &str, value: i32) -> Result<E> {
    require!(value != 0, MissingField, "{field} is required");
    E::try_from(value).map_err(|_| crate::refusal!(OutOfRange, "{field} has no value {value}; send one by its name"))
}

pub fn page_size(asked: i32) -> Result<usize> {
    Ok(match number("pageSize", asked, 0..=i32::MAX)? {
        0 => DEFAULT_PAGE,
        size => (size as usize).min(LARGEST_PAGE),
    })
}

pub fn events(most: usize, advice: &str) -> Result {
    require!(
        most <= EVENTS_PER_COMMAND,
        TooManyEvents,
        "this command could make {most} events; the limit is {EVENTS_PER_COMMAND}. {advice}"
    );
    Ok(())
}
