//! What each column of a tab holds: a list of contacts, a list of NPCs, or a matrix of NPCs against characters.

use super::{
    header::{Headings, NAME},
    tabs::{COLUMNS, Line, Tab},
    values::{self, Crossing},
};
use crate::{
    error::Result,
    game::roster::{CHARACTER, Column, DESCRIPTION, Holds, MORE_TAGS, NPC, NPC_LEVEL, TAGS, column},
    require,
    rulesets::PROFILES,
    wording::phrases::clipped,
};

/// In a list of NPCs there is nobody else whose level it could be.
const LEVEL: Column = column(&["Level", "Lvl", "Lv"], Holds::Number);
/// Columns of small numbers or ticks that are not characters, beside those of any rule set's roster.
const NOT_A_CHARACTER: Column = column(
    &[
        "", "AC", "Active", "Age", "Alive", "Available", "Chapter", "Charisma", "Cost", "Count", "CR", "Day", "Dead",
        "HD", "HP", "Id", "Known", "Met", "No", "Nr", "Number", "Page", "Priority", "Rank", "Rating", "Risk", "Score",
        "Session", "Status", "Tier",
    ],
    Holds::Number,
);

#[derive(Clone, PartialEq)]
pub enum Role {
    Field(Column),
    /// In a matrix: the character, or the NPC, who heads the column.
    Crossing(Column, String),
    LeftOut,
}

pub struct Shape<'a> {
    pub header: &'a Line,
    pub body: &'a [Line],
    pub roles: Vec<Role>,
    /// Only its heading "Name" says that the tab is about NPCs, and a list of places or of the party has that too.
    pub is_doubtful: bool,
    /// Whose contacts they are, where the tab is named for a character and has no column for one.
    pub owner: Option<&'a str>,
    pub warnings: Vec<String>,
}

impl<'a> Shape<'a> {
    /// `None` for a tab with no header. `place` words a row's number.
    pub fn of(tab: &'a Tab, headings: Headings, place: impl Fn(u64) -> String) -> Result<Option<Self>> {
        let Some((_, mut first)) = tab.header else { return Ok(None) };
        // In a header of two rows, the first heading is merged down over both.
        let is_lower_half =
            |line: &Line| line.cells.first() == tab.lines[first].cells.first() && NPC.is_headed(line.text(0));
        first += usize::from(tab.lines.get(first + 1).is_some_and(is_lower_half));
        let header = &tab.lines[first];
        let roles = header.texts().into_iter().map(|cell| headings.column(cell).map_or(Role::LeftOut, Role::Field));
        let body = &tab.lines[first + 1..];
        let mut shape =
            Self { header, body, roles: roles.collect(), is_doubtful: false, owner: None, warnings: Vec::new() };
        let row = place(header.number);
        require!(!tab.is_too_wide, TooLarge, "the roster under row {row} is wider than {COLUMNS} columns");
        shape.find_names(headings);
        shape.owner = Some(&*tab.name).filter(|name| !shape.has(CHARACTER) && headings.party.has(name));
        if !shape.has(CHARACTER) && shape.owner.is_none() {
            shape.give(LEVEL, NPC_LEVEL);
        }
        if !(shape.has(CHARACTER) && shape.has(NPC)) {
            shape.find_crossings(headings);
        }
        if !shape.has(NPC) && !shape.is_matrix() {
            return Ok(None);
        }
        shape.check(headings, &row)?;
        shape.name_what_is_left_out();
        Ok(Some(shape))
    }

    pub fn has(&self, column: Column) -> bool {
        self.roles.contains(&Role::Field(column))
    }

    pub fn is_matrix(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Crossing(..)))
    }

    /// Takes the column with one of these headings as another, if the tab has none of that.
    fn give(&mut self, headed: Column, column: Column) -> bool {
        let found = self.header.texts().iter().position(|cell| headed.is_headed(cell)).filter(|_| !self.has(column));
        found.map(|place| self.roles[place] = Role::Field(column)).is_some()
    }

    fn find_names(&mut self, headings: Headings) {
        self.is_doubtful = self.give(NAME, NPC) && !self.has(CHARACTER);
        let is_cornerless =
            self.header.text(0).is_empty() && self.header.texts().iter().any(|cell| headings.party.has(cell));
        if is_cornerless && !self.has(NPC) && !self.has(CHARACTER) {
            let first_name = self.header.texts().iter().position(|cell| !cell.is_empty()).unwrap_or(1);
            self.roles[first_name - 1] = Role::Field(NPC);
        }
    }

    fn find_crossings(&mut self, headings: Headings) {
        let layout = &headings.rule_set.roster;
        let across = if self.has(NPC) { CHARACTER } else { NPC };
        for (place, heading) in self.header.texts().into_iter().enumerate() {
            let is_known = across == CHARACTER && headings.party.has(heading);
            let mut others = PROFILES.iter().flat_map(|profile| profile.roster.columns).chain([&NOT_A_CHARACTER]);
            let is_something_else = others.any(|column| column.is_headed(heading)) || values::is_total(heading);
            let cells = self.body.iter().map(|line| values::crossing(layout, line.text(place)));
            let votes = cells.map(|cell| match cell {
                Ok((Crossing::Nothing, _)) => 0,
                Ok(_) => 2,
                Err(_) => -1,
            });
            if self.roles[place] == Role::LeftOut && (is_known || (!is_something_else && votes.sum::<i64>() > 0)) {
                self.roles[place] = Role::Crossing(across, heading.split_whitespace().collect::<Vec<_>>().join(" "));
            }
        }
        self.is_doubtful &= !self.header.texts().iter().any(|cell| headings.party.has(cell));
    }

    fn check(&self, headings: Headings, row: &str) -> Result {
        for (place, role) in self.roles.iter().enumerate().filter(|(_, role)| **role != Role::LeftOut) {
            let heading = if let Role::Field(column) = role { column.heading() } else { self.header.text(place) };
            require!(!self.roles[..place].contains(role), InvalidFile, "row {row} has two {heading} columns; keep one");
        }
        let standing = headings.rule_set.roster.standing;
        require!(
            self.has(standing) || !self.has(CHARACTER) || self.is_matrix(),
            InvalidFile,
            "row {row} has no {} column, which a roster for {} needs",
            standing.heading(),
            headings.rule_set.name
        );
        Ok(())
    }

    fn name_what_is_left_out(&mut self) {
        for (place, heading) in self.header.texts().into_iter().enumerate() {
            let is_filled = || self.body.iter().any(|line| !line.text(place).is_empty());
            match (&self.roles[place], clipped(heading, 60)) {
                (Role::LeftOut, heading) if !heading.is_empty() => {
                    self.warnings
                        .push(format!("The column {heading:?} is not one that a roster has, and was left out."));
                }
                (Role::Field(column), heading)
                    if [DESCRIPTION, TAGS].iter().chain(&MORE_TAGS).any(|public| public == column) && is_filled() =>
                {
                    self.warnings.push(format!("The table sees the column {heading:?}, for each NPC whom it has met."));
                }
                (Role::LeftOut, _) if is_filled() => {
                    self.warnings.push(format!("Column {} has no heading, and was left out.", place + 1));
                }
                _ => {}
            }
        }
    }
}
