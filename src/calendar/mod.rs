//! Display calendars (R20): from a day number to a date, and back.

mod checks;
mod days;
mod file;
mod modules;
mod parse;
#[cfg(test)]
mod tests;

pub use days::{Calendar, Near, days_ahead, days_until, read_day, read_span, show};
pub use file::{gregorian_from, read_file};
