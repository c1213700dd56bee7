//! Naming the command that set each term of a check (R28).

use crate::{
    access::View,
    error::Result,
    game::origin::{Side, TermOrigin},
    ledger::Place,
    pb::{Event, ExplainEventResponse as Explanation, Term, TermKind},
    rulesets,
};

/// Fills in where the terms of an explanation's check come from, as far as the caller may know.
pub fn trace(view: &View, event: &Event, place: Place, explanation: &mut Explanation) -> Result {
    let (Some(body), Some(check)) = (&event.body, explanation.check.clone()) else { return Ok(()) };
    let origins = (view.game().profile().origins)(body, &check);
    let mut traced = check.clone();
    let sides = [
        (Side::Total, &mut traced.total, &mut explanation.zero_total_terms, event.rolls.first()),
        (Side::Against, &mut traced.against, &mut explanation.zero_against_terms, event.rolls.last()),
    ];
    for (side, tally, zero_terms, die) in sides {
        let terms = tally.as_mut().map_or(&mut [][..], |tally| &mut tally.terms);
        let origins: Vec<&TermOrigin> = origins.iter().filter(|origin| origin.side == side).collect();
        for term in terms.iter_mut() {
            match origins.iter().find(|origin| origin.explains(term)) {
                Some(origin) => trace_term(view, place, origin, term)?,
                None => term.set_by = place.slot,
            }
            if let Some(die) = die.filter(|_| term.kind() == TermKind::Die && view.is_gm()) {
                term.field.clone_from(&die.name);
                term.field_value = die.face;
            }
        }
        for origin in origins.iter().filter(|origin| origin.is_offered_at_zero && view.is_gm()) {
            if !terms.iter().any(|term| origin.explains(term)) {
                let mut term = Term { kind: origin.kind.into(), label: origin.label.into(), ..Term::default() };
                trace_term(view, place, origin, &mut term)?;
                zero_terms.push(term);
            }
        }
    }
    explanation.check = Some(traced);
    Ok(())
}

fn trace_term(view: &View, place: Place, origin: &TermOrigin, term: &mut Term) -> Result {
    let Some(setter) = view.setter(place, &origin.origin)? else { return Ok(()) };
    term.set_by = setter.slot;
    if let Some(path) = setter.path().filter(|_| view.is_gm()) {
        let standing = setter
            .event
            .as_ref()
            .and_then(|event| rulesets::read(event).standing)
            .filter(|_| term.kind() == TermKind::Base);
        term.field = path;
        term.field_value = setter.number().or(standing).unwrap_or(if origin.is_worked_out { 0 } else { term.value });
    }
    Ok(())
}
