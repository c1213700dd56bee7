//! A check, term by term: to read, or to rule on, with a field beside each term that can be changed.

use maud::{Markup, html};

use super::{
    clip::{fit, short},
    page::Page,
    parts, rolls,
};
use crate::{
    pb::{self, Check, Tally, Term, TermKind},
    wording::phrases,
};

/// The fields of a ruling that hold a number start with these. Each has a twin under `was.`, with what it first showed.
pub const SET: &str = "set.";
pub const DIE: &str = "die.";
pub const WAS: &str = "was.";

fn terms_of(tally: Option<&Tally>) -> &[Term] {
    tally.map_or(&[], |tally| &tally.terms)
}

fn signed(term: &Term) -> String {
    let leads = matches!(term.kind(), TermKind::Die | TermKind::TakeTen | TermKind::Base);
    if leads { term.value.to_string() } else { format!("{:+}", term.value) }
}

/// `link` makes the address of the command that set a term, unless that is the check's own.
fn heading(term: &Term, own: u64, link: impl Fn(u64) -> String) -> Markup {
    html! {
        th scope="row" {
            (short(&term.label))
            @if ![0, own].contains(&term.set_by) { small { "set by " a href=(link(term.set_by)) { "#" (term.set_by) } } }
        }
    }
}

pub fn to_read(page: &Page, answer: &pb::ExplainEventResponse) -> Markup {
    let Some(check) = &answer.check else { return html! {} };
    let own = answer.event.as_ref().map_or(0, |event| event.command_sequence);
    let side = |label: &str, tally: Option<&Tally>| {
        html! {
            table.terms {
                caption { (label) }
                tbody {
                    @for term in terms_of(tally) {
                        tr { (heading(term, own, |sequence| page.href(&format!("/audit/{sequence}")))) td { (signed(term)) } }
                    }
                    tr.total {
                        @if answer.is_partial && terms_of(tally).len() < 2 { th scope="row" { "Behind the GM's screen" } td { "?" } }
                        @else { th scope="row" { "Total" } td { (tally.map_or(0, |tally| tally.total)) } }
                    }
                }
            }
        }
    };
    html! {
        div.sides { (side(&answer.total_label, check.total.as_ref())) (side(&answer.against_label, check.against.as_ref())) }
        p { strong { (phrases::verdict(check, answer.is_partial)) } }
    }
}

/// What finds a term's cell again once the check has been decided anew.
fn key(side: &str, term: &Term) -> String {
    let label = if term.kind() == TermKind::Rule { &*term.label } else { "" };
    format!("{side} {} {label}", term.kind)
}

fn number_field(name: &str, label: &str, value: &str) -> Markup {
    html! {
        input name=(name) value=(value) aria-label=(label) autocomplete="off";
        input type="hidden" name={ (WAS) (name) } value=(value);
    }
}

/// The event's check and its other dice, as fields of a ruling. `link` makes the address for amending another command.
pub fn to_rule_on(page: &Page, answer: &pb::ExplainEventResponse, link: impl Fn(u64) -> String) -> Markup {
    let event = answer.event.clone().unwrap_or_default();
    let row = |side: &str, whose: &str, term: &Term| {
        let name = match term.kind() {
            TermKind::Die => format!("{DIE}{}", term.field),
            _ => format!("{SET}{}.{}", term.set_by, term.field),
        };
        html! {
            tr {
                (heading(term, event.command_sequence, &link))
                td { (signed(term)) }
                td {
                    @if !term.field.is_empty() {
                        (number_field(&name, &format!("{whose}: {}", short(&term.label)), &term.field_value.to_string()))
                        // The term is worked out from this field, so say which it is.
                        @if term.field_value != term.value { small { (page.label(term.field.rsplit('.').next().unwrap_or_default())) } }
                    }
                }
                td data-after=(key(side, term)) {}
            }
        }
    };
    let side = |side: &str, whose: &str, tally: Option<&Tally>, zero_terms: &[Term]| {
        html! {
            table.terms.ruled {
                thead { tr { @for heading in [whose, "Was", "Should be", "After"] { th scope="col" { (heading) } } } }
                tbody {
                    @for term in rolls::folded(tally).iter().chain(zero_terms) { (row(side, whose, term)) }
                    tr.total { th scope="row" { "Total" } td { (tally.map_or(0, |tally| tally.total)) } td {} td data-after=(side) {} }
                }
            }
        }
    };
    html! {
        @if let Some(check) = &answer.check {
            (side("total", &answer.total_label, check.total.as_ref(), &answer.zero_total_terms))
            (side("against", &answer.against_label, check.against.as_ref(), &answer.zero_against_terms))
            p { "Was: " (phrases::verdict(check, false)) br; strong data-after="verdict" {} }
        } @else {
            div.fields { (loose_dice(page, &event)) }
        }
    }
}

/// Dice that are in no check. Those of one name share a field.
fn loose_dice(page: &Page, event: &pb::Event) -> Markup {
    let names = page.names();
    let is_first_of_its_name =
        |(place, roll): &(usize, &pb::Roll)| event.rolls[..*place].iter().all(|other| other.name != roll.name);
    html! {
        @for (_, roll) in event.rolls.iter().enumerate().filter(is_first_of_its_name) {
            @let faces = Vec::from_iter(event.rolls.iter().filter(|other| other.name == roll.name).map(|other| other.face.to_string()));
            @let label = names.die(roll);
            label.field { span { (label) } (number_field(&format!("{DIE}{}", roll.name), &label, &faces.join(", "))) }
        }
    }
}

/// The numbers that the script copies into the "After" cells. `None` if the check would not be made.
pub fn after(check: Option<&Check>) -> Markup {
    let Some(check) = check else {
        return html! { div hidden data-otherwise="–" { span data-into="verdict" { "After: this check is not made." } } };
    };
    html! {
        div hidden data-otherwise="+0" {
            @for (side, tally) in [("total", check.total.as_ref()), ("against", check.against.as_ref())] {
                span data-into=(side) { (tally.map_or(0, |tally| tally.total)) }
                @for term in &rolls::folded(tally) { span data-into=(key(side, term)) { (signed(term)) } }
            }
            span data-into="verdict" { "After: " (phrases::verdict(check, false)) }
        }
    }
}

/// An event's story and dice, and what has been said against it.
pub fn story(page: &Page, answer: &pb::ExplainEventResponse, most_bytes: usize) -> Markup {
    let event = answer.event.clone().unwrap_or_default();
    let names = page.names();
    html! {
        p.told { @if event.sealed { "This event is sealed: only the GM may read it." } @else { (fit(&rolls::without_sums(event.story.clone(), answer), most_bytes)) } }
        p.muted { (event.date) @if event.session > 0 { ", session " (event.session) } " · entered by " (event.actor) " at " (phrases::timestamp(event.record_time)) }
        @if event.superseded { p.warning { "An amendment superseded this. See " (parts::event_link(page, answer.newest_sequence)) "." } }
        div.actions { @for roll in &event.rolls { span.rolled { (parts::face(roll)) span { (fit(&names.die(roll), 300)) small { (phrases::provenance(roll)) } } } } }
    }
}
