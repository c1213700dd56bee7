//! Rulings that reach inside an advance: waiving one of its checks, and entering a command on one of its days (R45).

use super::{named::Named, played::Played};
use crate::{
    error::Result,
    game::{die_id::DieId, reading::Occasion},
    ledger::Reader,
    pb::{AdvanceTime, Event, command::Kind},
    refusal, require,
};

/// The check that a waiver names: by its own event, or by the event that tells what came of it. It blocks.
pub fn check_to_waive(reader: &Reader, named: &Named) -> Result<u64> {
    let rules = reader.projection.game.profile();
    let due_in = |event: &Event| {
        let die = DieId::of(rules, event, event.rolls.first()?);
        (die.check.occasion == Occasion::Due).then(|| die.on_day())
    };
    let event = named.event();
    let mut check = due_in(event);
    if event.rolls.is_empty() && !named.is_first_of_its_command() {
        let before = Named::find(reader, "amendment.sequence", event.sequence - 1)?;
        check = due_in(before.event())
            .filter(|_| (before.event().day, before.event().subjects()) == (event.day, event.subjects()));
    }
    let sequence = event.sequence;
    let check = check.ok_or_else(|| {
        refusal!(
            InvalidField,
            "event {sequence} is not a decay check, so it can't be waived; name the check's own event"
        )
    })?;
    require!(
        !reader.projection.spares.has_waived(check),
        NothingChanges,
        "the check of event {sequence} is waived already"
    );
    Ok(check)
}

/// An advance, cut in two at the end of a day. Either part may have no days.
pub struct Split {
    pub first: Option<Played>,
    pub rest: Option<Played>,
}

/// `start` is the day on which the advance begins.
pub fn split(advance: &Played, start: i32, day: i32) -> Result<Split> {
    let Kind::AdvanceTime(asked) = advance.command else {
        return Err(refusal!(
            InvalidField,
            "onDay needs an event of an advance, and {} is not one",
            advance.command.name()
        ));
    };
    require!(advance.stands, CommandVoided, "that advance was voided or dropped, so it passed no days");
    let end = start + advance.pinned_days.unwrap_or(asked.days);
    require!(
        (start..=end).contains(&day),
        InvalidField,
        "onDay is {day}, but that advance ran from day {start} to day {end}"
    );
    let days = day - start;
    let mut first =
        advance.with_one_before(AdvanceTime { days, stop_on_trouble: false, ..asked }.into(), &advance.author);
    first.left_out.clone_from(&advance.left_out);
    let rest = AdvanceTime { days: asked.days - days, ..asked }.into();
    let rest = advance.clone().replaced(rest, &advance.author, advance.pinned_days.map(|_| end - day));
    Ok(Split { first: (day > start).then_some(first), rest: (day < end).then_some(rest) })
}
