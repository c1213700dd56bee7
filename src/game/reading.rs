//! What the audit takes from an event, whichever rule set wrote it.

use crate::pb::{Check, Tally};

#[derive(Default)]
pub struct Reading<'a> {
    pub check: Option<PublicCheck<'a>>,
    /// What its dice were rolled for.
    pub occasion: Occasion,
    /// The place on the rule set's scale that it gives a character and an NPC.
    pub standing: Option<i32>,
    /// The GM chose its number outright.
    pub is_override: bool,
    /// It is bad news that should stand out.
    pub is_grave: bool,
}

/// What a die is rolled for. The rule set says it as it rolls, and in the [`Reading`] of the event.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Occasion {
    /// A command asks for it, and keeps it wherever that command plays.
    #[default]
    Asked,
    /// The next of a task's checks, which are numbered over its life.
    TaskCheck,
    /// It follows from the task's latest check.
    AfterTaskCheck,
    /// It falls due on a day.
    Due,
    /// It makes an NPC up, and is never kept for another command.
    Generating,
}

impl Occasion {
    /// Whether another command may come to roll it in a replay.
    pub fn can_move(self) -> bool {
        self.is_of_task() || self == Self::Due
    }

    pub fn is_of_task(self) -> bool {
        matches!(self, Self::TaskCheck | Self::AfterTaskCheck)
    }
}

/// As much of a check as its public event holds. The GM's `CheckDetailed` follows all but a whole one.
#[derive(Clone, Copy)]
pub enum PublicCheck<'a> {
    /// A character's, with no secret in it.
    Whole(Option<&'a Check>),
    /// A character's total, against a secret DC.
    ByCharacter { total: Option<&'a Tally>, passed: bool },
    /// A character's total, against an NPC of whose side only the die is public.
    Opposed { total: Option<&'a Tally>, npc_face: i32, passed: bool },
    /// An NPC's, of which only the die is public.
    ByNpc { face: i32, passed: bool },
}

impl<'a> Reading<'a> {
    pub fn of_check(check: PublicCheck<'a>) -> Self {
        Self { check: Some(check), ..Self::default() }
    }

    pub fn on(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }

    pub fn of_standing(standing: i32) -> Self {
        Self { standing: Some(standing), ..Self::default() }
    }
}

impl<'a> PublicCheck<'a> {
    pub fn passed(self) -> bool {
        match self {
            Self::Whole(check) => check.is_some_and(|check| check.passed),
            Self::ByCharacter { passed, .. } | Self::Opposed { passed, .. } | Self::ByNpc { passed, .. } => passed,
        }
    }

    pub fn characters_total(self) -> Option<&'a Tally> {
        match self {
            Self::Whole(check) => check?.total.as_ref(),
            Self::ByCharacter { total, .. } | Self::Opposed { total, .. } => total,
            Self::ByNpc { .. } => None,
        }
    }
}
