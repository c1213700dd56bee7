//! Where the terms of a check come from, so that a ruling can start from the number in dispute (R28).

use crate::pb::{self, Subjects, Term, TermKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Total,
    Against,
}

/// Whose number it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner<'a> {
    /// The command that rolled the check.
    Command,
    Character(&'a str),
    Npc(&'a str),
    Task(&'a str),
    Pair {
        character: &'a str,
        npc: &'a str,
    },
}

/// The kinds of event whose commands can set one of an owner's numbers.
#[derive(Clone, Copy, Default)]
pub struct Setters {
    pub always: &'static [&'static str],
    /// These set it only if their command sends the field.
    pub if_sent: &'static [&'static str],
}

pub const CHARACTER_SETTERS: Setters =
    Setters { always: &[pb::CharacterAdded::JSON_NAME], if_sent: &[pb::CharacterUpdated::JSON_NAME] };
pub const NPC_SETTERS: Setters = Setters { always: &[pb::NpcAdded::JSON_NAME], if_sent: &[pb::NpcUpdated::JSON_NAME] };

/// A number, as a field of the command that last set it. The field is empty for one that only play can change.
#[derive(Clone)]
pub struct Origin<'a> {
    pub owner: Owner<'a>,
    pub setters: Setters,
    pub field: String,
}

/// One term that a check has, or would have if it were not 0.
pub struct TermOrigin<'a> {
    pub side: Side,
    pub kind: TermKind,
    /// A side may have several terms of a rule, and these are told apart by their labels.
    pub label: &'a str,
    pub origin: Origin<'a>,
    /// A GM may want to raise it from 0.
    pub is_offered_at_zero: bool,
    /// The field is not the term itself, and holds 0 until a command sends it.
    pub is_worked_out: bool,
}

impl Owner<'_> {
    pub fn is_among(self, subjects: Subjects) -> bool {
        match self {
            Self::Command => false,
            Self::Character(id) => subjects.character == id,
            Self::Npc(id) => subjects.npc == id,
            Self::Task(id) => subjects.task == id,
            Self::Pair { character, npc } => subjects.character == character && subjects.npc == npc,
        }
    }

    /// Whether the table may know which commands set its numbers.
    pub fn is_public(self) -> bool {
        matches!(self, Self::Command | Self::Character(_) | Self::Pair { .. })
    }
}

impl<'a> Origin<'a> {
    pub fn new(owner: Owner<'a>, setters: Setters, field: &str) -> Self {
        Self { owner, setters, field: field.to_owned() }
    }

    pub fn command(field: &str) -> Self {
        Self::new(Owner::Command, Setters::default(), field)
    }

    pub fn character(id: &'a str, field: &str) -> Self {
        Self::new(Owner::Character(id), CHARACTER_SETTERS, field)
    }

    pub fn npc(id: &'a str, field: &str) -> Self {
        Self::new(Owner::Npc(id), NPC_SETTERS, field)
    }

    /// The skill that is rolled, or the base of a DC.
    pub fn is_base(self, side: Side) -> TermOrigin<'a> {
        TermOrigin {
            side,
            kind: TermKind::Base,
            label: "",
            origin: self,
            is_offered_at_zero: false,
            is_worked_out: false,
        }
    }

    pub fn is_term(self, side: Side, label: &'a str) -> TermOrigin<'a> {
        TermOrigin { side, kind: TermKind::Rule, label, origin: self, is_offered_at_zero: false, is_worked_out: false }
    }

    pub fn is_modifier(self, side: Side) -> TermOrigin<'a> {
        TermOrigin {
            side,
            kind: TermKind::Gm,
            label: "GM modifier",
            origin: self,
            is_offered_at_zero: true,
            is_worked_out: false,
        }
    }
}

impl TermOrigin<'_> {
    pub fn also_at_zero(self) -> Self {
        Self { is_offered_at_zero: true, ..self }
    }

    pub fn worked_out(self) -> Self {
        Self { is_worked_out: true, ..self }
    }

    pub fn explains(&self, term: &Term) -> bool {
        term.kind() == self.kind && (self.kind != TermKind::Rule || term.label == self.label)
    }
}
