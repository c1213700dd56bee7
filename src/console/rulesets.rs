//! The console's list of the rule sets.

use axum::Router;

use super::{hints::FieldHints, points, screens::Screens, site::Console, trust};
use crate::{error::Result, pb::RuleSet, refusal};

trait Part: FieldHints + Screens {}

impl<T: FieldHints + Screens> Part for T {}

fn part(rule_set: RuleSet) -> Result<&'static dyn Part> {
    match rule_set {
        RuleSet::Trust => Ok(&trust::Part),
        RuleSet::ContactPoints => Ok(&points::Part),
        RuleSet::Unspecified => Err(refusal!(Internal, "the campaign has no rule set")),
    }
}

pub fn hints(rule_set: RuleSet) -> Result<&'static dyn FieldHints> {
    Ok(part(rule_set)?)
}

pub fn screens(rule_set: RuleSet) -> Result<&'static dyn Screens> {
    Ok(part(rule_set)?)
}

/// The addresses that only one rule set's screens post to.
pub fn routes() -> Router<Console> {
    trust::routes()
}
