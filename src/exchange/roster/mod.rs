//! Rosters: a GM's spreadsheet of contacts, in and out. `docs/files.md` lists the columns.

mod export;
mod grid;
mod import;
mod rows;
mod unpacking;

pub use export::export_page;

use super::{Entered, importer::enter};
use crate::{
    access::Pass,
    error::Result,
    pb::{self, RuleSet},
    rulesets,
};

pub use self::rows::Roster;

/// Reads a CSV, TSV or xlsx file, without entering it. It blocks.
pub fn read(file: &[u8], rule_set: RuleSet) -> Result<Roster> {
    Roster::read(grid::read(file)?, rulesets::profile(rule_set)?)
}

pub async fn import(pass: &Pass, request: pb::ImportRosterRequest) -> Result<Entered> {
    let rule_set = pass.campaign()?.rule_set();
    let roster = pass.slowly(move |_| read(&request.data, rule_set)).await?;
    enter(pass, request.dry_run, move |importer| import::enter(importer, &roster)).await
}
