//! Checks, built term by term so that the event can store each one with its rule.

use crate::{
    error::Result,
    limits,
    pb::{Check, Tally, Term, TermKind},
};

/// The terms of a total or a DC, without a die.
#[derive(Clone, Debug, Default)]
pub struct Sum(Vec<Term>);

fn term(kind: TermKind, label: &str, value: i32, rule: &str) -> Term {
    Term { kind: kind.into(), label: label.into(), value, rule: rule.into(), ..Term::default() }
}

impl Sum {
    pub fn of(label: &str, value: i32, rule: &str) -> Self {
        Self(vec![term(TermKind::Base, label, value, rule)])
    }

    /// Adds what a rule gives, unless that is nothing.
    pub fn plus(self, label: &str, value: i32, rule: &str) -> Self {
        self.add(TermKind::Rule, label, value, rule)
    }

    /// Adds a number that the GM chose, unless it is 0.
    pub fn by_gm(self, label: &str, value: i32, rule: &str) -> Self {
        self.add(TermKind::Gm, label, value, rule)
    }

    pub fn situation(self, modifier: &Modifier) -> Self {
        self.by_gm(if modifier.reason.is_empty() { "GM modifier" } else { &modifier.reason }, modifier.value, "R9")
    }

    fn add(mut self, kind: TermKind, label: &str, value: i32, rule: &str) -> Self {
        if value != 0 {
            self.0.push(term(kind, label, value, rule));
        }
        self
    }

    pub fn total(&self) -> i32 {
        self.0.iter().fold(0, |total, term| total.saturating_add(term.value))
    }

    pub fn tally(self) -> Tally {
        Tally { total: self.total(), terms: self.0 }
    }

    pub fn with_die(mut self, face: i32) -> Tally {
        self.0.insert(0, term(TermKind::Die, "d20", face, ""));
        self.tally()
    }

    pub fn with_ten(mut self) -> Tally {
        self.0.insert(0, term(TermKind::TakeTen, "took 10", 10, ""));
        self.tally()
    }
}

/// The GM's situational modifier on a character's check (R9).
#[derive(Clone, Debug, Default)]
pub struct Modifier {
    value: i32,
    reason: String,
}

impl Modifier {
    pub fn parse(value: i32, reason: &str) -> Result<Self> {
        let value = limits::number("modifier", value, limits::BONUS)?;
        Ok(Self { value, reason: limits::text("modifierReason", reason)? })
    }
}

/// What an equal total does.
#[derive(Clone, Copy, Debug)]
pub enum Tie {
    /// A DC is passed by meeting it.
    Passes,
    Loses,
}

impl Tie {
    pub fn passes(self, margin: i32) -> bool {
        margin > 0 || (margin == 0 && matches!(self, Self::Passes))
    }

    pub fn judge(self, total: Tally, against: Tally) -> Check {
        let margin = total.total.saturating_sub(against.total);
        Check { total: Some(total), against: Some(against), margin, passed: self.passes(margin) }
    }
}

pub fn against_dc(total: Tally, dc: Sum) -> Check {
    Tie::Passes.judge(total, dc.tally())
}

/// The mean of `value` over the faces of a d20.
pub fn over_d20(value: impl Fn(i32) -> f64) -> f64 {
    (1..=20).map(value).sum::<f64>() / 20.0
}

/// The chance that d20 + `bonus` passes `dc`.
pub fn chance(bonus: &Sum, dc: &Sum) -> f64 {
    over_d20(|face| Tie::Passes.passes(face + bonus.total() - dc.total()).into())
}
