//! How an import ended.

use super::phrases::count;
use crate::pb;

/// The answer of either kind of import.
pub struct Imported<'a> {
    pub changes: &'a [String],
    pub workings: &'a [String],
    pub warnings: &'a [String],
    pub kept: i32,
}

impl<'a> From<&'a pb::ImportRosterResponse> for Imported<'a> {
    fn from(answer: &'a pb::ImportRosterResponse) -> Self {
        Self { changes: &answer.changes, workings: &[], warnings: &answer.warnings, kept: answer.kept }
    }
}

impl<'a> From<&'a pb::ImportSheetResponse> for Imported<'a> {
    fn from(answer: &'a pb::ImportSheetResponse) -> Self {
        Self { changes: &answer.changes, workings: &answer.workings, warnings: &answer.warnings, kept: answer.kept }
    }
}

impl Imported<'_> {
    /// `overwrite` is what the reader would use to take the file's word.
    pub fn outcome(&self, dry_run: bool, overwrite: &str) -> String {
        let done = match (self.changes.is_empty(), dry_run) {
            (true, _) if self.warnings.is_empty() => "Nothing to change: the campaign has all of it.",
            (true, _) => "Nothing was entered.",
            (false, true) => "A dry run: nothing has changed.",
            (false, false) => "Imported.",
        };
        match self.kept {
            0 => done.into(),
            kept => {
                format!("{done} Kept as play has it: {}; {overwrite} takes the file's word.", count(kept, "difference"))
            }
        }
    }
}
