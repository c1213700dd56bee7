//! Telling a header from the titles above it.

use super::party::Party;
use crate::game::{
    Profile,
    roster::{CHARACTER, Column, Holds, MORE_TAGS, NPC, column},
};

/// What heads the names in a list that has no NPC column.
pub const NAME: Column = column(&["Name", "Names", "Full name", "NPCs", "Contacts"], Holds::Name);

#[derive(Clone, Copy)]
pub struct Headings<'a> {
    pub rule_set: &'static Profile,
    pub party: &'a Party,
}

/// How much a row looks like a header. A title may be one known word, but is seldom several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    has_several_cells: bool,
    known_headings: usize,
}

impl Headings<'_> {
    pub fn column(self, heading: &str) -> Option<Column> {
        self.rule_set.roster.columns.iter().copied().chain(MORE_TAGS).find(|column| column.is_headed(heading))
    }

    /// `None` if the row can't be a header.
    pub fn likeness(self, cells: &[&str]) -> Option<Likeness> {
        let filled = || cells.iter().copied().filter(|cell| !cell.is_empty());
        let has_several_cells = filled().count() > 1;
        let heads_names = |cell: &str| [NPC, CHARACTER, NAME].iter().any(|column| column.is_headed(cell));
        let is_title = !has_several_cells && filled().any(|cell| cell.ends_with(['s', 'S']));
        // A matrix may have nothing in its corner.
        let is_headed =
            filled().any(heads_names) || (cells.first() == Some(&"") && filled().all(|cell| self.party.has(cell)));
        let known_headings = filled().filter(|cell| self.column(cell).is_some() || NAME.is_headed(cell)).count();
        (is_headed && !is_title).then_some(Likeness { has_several_cells, known_headings })
    }
}
