//! What can be known of a rule set without a game of it.

use super::{
    origin::{Setters, TermOrigin},
    reading::{Occasion, PublicCheck, Reading},
    roster::Layout,
    spec::{CommandSpec, Die, Whom},
};
use crate::{
    error::Result,
    pb::{self, command::Kind, event::Body},
    wording::StateWording,
};

pub struct Profile {
    pub id: pb::RuleSet,
    pub name: &'static str,
    /// What the command line calls it, the usual word first.
    pub short_names: &'static [&'static str],
    pub commands: &'static [CommandSpec],
    /// The dice that an advance of the clock can roll.
    pub advance_dice: &'static [Die],
    pub checks: &'static [CheckKind],
    /// Its own fields in the shared messages, which another rule set's forms leave out.
    pub own_fields: &'static [&'static str],
    /// What in a command belongs to it, if anything does.
    pub claim: fn(&Kind) -> Result<Option<&'static str>>,
    pub scale: Scale,
    /// What follows an amount of money.
    pub money: &'static str,
    /// The fields that the GM may fill in to approve a request of each kind.
    pub approval_fields: fn(pb::RequestKind) -> &'static [&'static str],
    pub roster: Layout,
    pub wording: &'static dyn StateWording,
    /// What the audit takes from one of its events, or `None` for any other event.
    pub read: fn(&Body) -> Option<Reading<'_>>,
    /// Where the terms of an event's check come from. One that is not listed is the command's own, or the rule's.
    pub origins: for<'a> fn(&'a Body, &'a pb::Check) -> Vec<TermOrigin<'a>>,
    /// The events that set a task's terms.
    pub task_setters: Setters,
    /// Every pair's row in the state may change when a session starts or ends.
    pub has_rows_by_session: bool,
    /// `None` if it has no tasks.
    pub task_events: Option<TaskEvents>,
    /// The start of a list's entry that the rules know, such as an NPC's type. It decides numbers, so it is never hidden.
    pub term_in: fn(pb::Text, &str) -> Option<&str>,
    /// Adds the tables that a frontend shows beside its forms.
    pub add_tables: fn(&mut pb::GetRuleTablesResponse),
}

impl Profile {
    /// The die that a roll name is of, and whom it names.
    pub fn die_named<'a>(&self, name: &'a str) -> Option<(Die, Whom<'a>)> {
        let mut dice = self.advance_dice.iter().chain(self.commands.iter().flat_map(|command| command.dice));
        dice.find_map(|die| Some((*die, die.whom_in(name)?)))
    }

    /// What an event's dice were rolled for.
    pub fn occasion(&self, event: &pb::Event) -> Occasion {
        event.body.as_ref().and_then(self.read).map_or(Occasion::Generating, |reading| reading.occasion)
    }

    /// The whole of a check, from the event that has it: its own, or else its companion.
    pub fn check_in<'a>(&self, event: &'a pb::Event) -> Option<&'a pb::Check> {
        match event.body.as_ref()? {
            Body::CheckDetailed(detailed) => detailed.check.as_ref(),
            body => match (self.read)(body)?.check? {
                PublicCheck::Whole(check) => check,
                PublicCheck::ByCharacter { .. } | PublicCheck::Opposed { .. } | PublicCheck::ByNpc { .. } => None,
            },
        }
    }
}

/// A kind of event that tells a check, or the lack of one.
pub struct CheckKind {
    pub event: &'static str,
    /// What a list of rolls calls it, if it is worth a filter.
    pub label: Option<&'static str>,
}

/// The kinds of event with which a task begins, and those with which it may close.
#[derive(Clone, Copy)]
pub struct TaskEvents {
    pub opening: &'static str,
    pub closing: &'static [&'static str],
}

/// How close a contact is, from 1 up.
pub struct Scale {
    pub name: &'static str,
    pub highest: i32,
}
