//! A paragraph of the story, with each of its checks drawn as dice and terms in place of the arithmetic.

use maud::{Markup, html};

use super::{
    clip::{fit, short},
    page::Page,
};
use crate::{
    audit::explain::explain_check,
    pb::{Event, ExplainEventResponse as Explanation, Tally, Term, TermKind},
    wording::{
        Names,
        paragraphs::text_of,
        phrases::{bare_sum, sum},
    },
};

const MOST_PLAIN_TERMS: usize = 8;

/// A story with the totals of a check where it had their sums.
pub fn without_sums(story: String, explanation: &Explanation) -> String {
    let sides = explanation.check.iter().flat_map(|check| check.total.iter().chain(&check.against));
    sides.fold(story, |story, side| {
        story.replacen(&sum(Some(side)), &side.total.to_string(), 1).replacen(&format!(" [{}]", bare_sum(side)), "", 1)
    })
}

/// The terms of a side, with the last of very many added up. Each of 200 helpers can be one.
pub fn folded(tally: Option<&Tally>) -> Vec<Term> {
    let is_plain = |term: &&Term| term.kind() == TermKind::Rule && term.field.is_empty();
    let (mut terms, mut rest) = (Vec::new(), Vec::new());
    for term in tally.iter().flat_map(|tally| &tally.terms) {
        let is_too_many = is_plain(&term) && terms.iter().filter(is_plain).count() == MOST_PLAIN_TERMS;
        if is_too_many { rest.push(term.value) } else { terms.push(term.clone()) }
    }
    if !rest.is_empty() {
        let (kind, label) = (TermKind::Rule.into(), "other terms".into());
        terms.push(Term { kind, label, value: rest.iter().sum(), ..Term::default() });
    }
    terms
}

fn side(whose: &str, tally: &Tally, is_partial: bool, prevails: bool) -> Markup {
    let is_hidden = is_partial && tally.terms.len() < 2;
    html! {
        div.prevails[prevails] {
            span.whose { (short(whose)) }
            span.chips {
                @for (place, term) in folded(Some(tally)).iter().enumerate() {
                    @match term.kind() {
                        TermKind::Die => { b.face title=(term.label) { (term.value) } }
                        TermKind::TakeTen => { span { "takes 10" } }
                        _ if place == 0 => { span { (term.value) " " small { (short(&term.label)) } } }
                        _ => { span { (format!("{:+}", term.value).replace('-', "−")) " " small { (short(&term.label)) } } }
                    }
                    " "
                }
                @if is_hidden { span { small { "+ secret terms" } } }
            }
            strong { @if is_hidden { "?" } @else { (tally.total) } }
        }
    }
}

fn strip(explanation: &Explanation) -> Markup {
    let Some(check) = &explanation.check else { return html! {} };
    let sides = [
        (&explanation.total_label, &check.total, check.passed),
        (&explanation.against_label, &check.against, !check.passed),
    ];
    html! {
        div.roll {
            @for (whose, tally, prevails) in sides { @if let Some(tally) = tally { (side(whose, tally, explanation.is_partial, prevails)) } }
        }
    }
}

/// `events` are in order, and may have the secret terms of the paragraph's checks.
pub fn paragraph(page: &Page, names: &Names, paragraph: &[&Event], events: &[Event], most_bytes: usize) -> Markup {
    let explain = |event: &&Event| {
        let next = events.binary_search_by_key(&(event.sequence + 1), |other| other.sequence).ok();
        explain_check(names, event, next.map(|place| &events[place]))
    };
    // A filter may have left out terms that the GM's story has, and the story then stays as it is.
    let is_drawn = |check: &Explanation| check.check.is_some() && !(check.is_partial && page.caller.is_gm());
    let checks: Vec<Explanation> = paragraph.iter().map(explain).filter(is_drawn).take(12).collect();
    let text = checks.iter().fold(text_of(paragraph), without_sums);
    html! { p { (fit(&text, most_bytes)) } @for check in &checks { (strip(check)) } }
}
