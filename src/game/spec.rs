//! One row of a table of commands: what the gate, the forms and the command line know of a command.

use crate::{
    error::Refusal,
    pb::{self, Subjects},
};

#[derive(Clone, Copy)]
pub struct CommandSpec {
    /// Its name in the API's JSON.
    pub name: &'static str,
    pub title: &'static str,
    pub dice: &'static [Die],
    /// If it has odds, what they are the chance of, such as "that they agree".
    pub odds: Option<&'static str>,
    /// A player may send it, for their own character.
    pub is_for_players: bool,
    /// The fields that a player must leave out.
    pub gm_fields: &'static [&'static str],
    /// The field that holds the id of what it adds, which is made up when it is left out.
    pub new_id: Option<&'static str>,
    pub available: Available,
}

/// When it makes sense to offer a command. This reads the API's state, and `check` has the last word.
#[derive(Clone, Copy)]
pub enum Available {
    Anytime,
    ForPair(fn(Situation) -> Offer),
    ForTask(fn(Situation, &pb::Task) -> Offer),
}

/// Whether a command is on offer, or else why not.
pub type Offer<T = ()> = Result<T, (Refusal, &'static str)>;

pub fn only_if(holds: bool, refusal: Refusal, otherwise: &'static str) -> Offer {
    if holds { Ok(()) } else { Err((refusal, otherwise)) }
}

impl Situation<'_> {
    fn is_in_play(self) -> Offer {
        only_if(!self.state.shelved, Refusal::CampaignShelved, "the campaign is shelved")?;
        let is_active = self.state.character_row(self.character).is_some_and(|row| !row.inactive);
        only_if(is_active, Refusal::CharacterInactive, "the character is out of play")
    }

    pub fn npc_is_available(self) -> Offer {
        let is_available = self.state.npc_row(self.npc).is_some_and(|row| row.available);
        only_if(is_available, Refusal::NpcUnavailable, "the NPC is unavailable")
    }
}

/// A character and an NPC, as someone who might act for them finds them.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub state: &'a pb::State,
    pub character: &'a str,
    pub npc: &'a str,
    pub is_gm: bool,
}

/// A die that a command can roll.
#[derive(Clone, Copy)]
pub struct Die {
    /// Its roll name, or the part of that before the task or the helper.
    pub name: &'static str,
    pub sides: i32,
    /// What a form calls it. A helper's name goes before it.
    pub label: &'static str,
    pub named_for: NamedFor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NamedFor {
    Nothing,
    /// As in `retry/forgery`.
    Task,
    /// As in `aid/bo`, once for each who aids.
    Helper,
    /// As in `decay/ama/mira`.
    Pair,
}

/// Whom a roll name names.
#[derive(Clone, Copy, PartialEq)]
pub enum Whom<'a> {
    Nobody,
    Task(&'a str),
    Helper(&'a str),
    Pair { character: &'a str, npc: &'a str },
}

/// A command that only the GM may send, with no dice.
pub const fn command(title: &'static str) -> CommandSpec {
    CommandSpec {
        name: "",
        title,
        dice: &[],
        odds: None,
        is_for_players: false,
        gm_fields: &[],
        new_id: None,
        available: Available::Anytime,
    }
}

pub const fn die(name: &'static str, sides: i32, label: &'static str) -> Die {
    Die { name, sides, label, named_for: NamedFor::Nothing }
}

impl CommandSpec {
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub const fn rolls(self, dice: &'static [Die]) -> Self {
        Self { dice, ..self }
    }

    pub const fn with_odds(self, chance_of: &'static str) -> Self {
        Self { odds: Some(chance_of), ..self }
    }

    pub const fn for_players(self) -> Self {
        Self { is_for_players: true, ..self }
    }

    pub const fn gm_fields(self, gm_fields: &'static [&'static str]) -> Self {
        Self { gm_fields, ..self }
    }

    pub const fn adds(self, id_field: &'static str) -> Self {
        Self { new_id: Some(id_field), ..self }
    }

    pub const fn when_pair(self, holds: fn(Situation) -> Offer) -> Self {
        Self { available: Available::ForPair(holds), ..self }
    }

    pub const fn when_task(self, holds: fn(Situation, &pb::Task) -> Offer) -> Self {
        Self { available: Available::ForTask(holds), ..self }
    }

    /// `None` if the command is not one for a pair or, when a task is given, for a task.
    pub fn offer(&self, pair: Situation, task: Option<&pb::Task>) -> Option<Offer> {
        match (self.available, task) {
            (Available::ForPair(offer), None) => Some(pair.is_in_play().and_then(|()| offer(pair))),
            (Available::ForTask(offer), Some(task)) => Some(pair.is_in_play().and_then(|()| offer(pair, task))),
            _ => None,
        }
    }

    pub fn suits(&self, pair: Situation, task: Option<&pb::Task>) -> bool {
        self.offer(pair, task) == Some(Ok(()))
    }

    /// Each roll name that a command about these subjects can use, with its die.
    pub fn roll_names(&self, subjects: Subjects) -> Vec<(String, Die)> {
        let mut rolls = Vec::new();
        for die in self.dice {
            match die.named_for {
                NamedFor::Nothing => rolls.push((die.name.to_owned(), *die)),
                NamedFor::Task => rolls.push((die.name_for(subjects.task), *die)),
                NamedFor::Pair => rolls.push((die.name_for_pair(subjects.character, subjects.npc), *die)),
                NamedFor::Helper => rolls.extend(subjects.aid.iter().map(|helper| (die.name_for(helper), *die))),
            }
        }
        rolls
    }
}

impl Die {
    pub const fn of(self, named_for: NamedFor) -> Self {
        Self { named_for, ..self }
    }

    /// Its roll name for one task or helper.
    pub fn name_for(self, id: &str) -> String {
        format!("{}/{id}", self.name)
    }

    pub fn name_for_pair(self, character: &str, npc: &str) -> String {
        format!("{}/{character}/{npc}", self.name)
    }

    /// What its roll names look like, for a message.
    pub fn shape(self) -> String {
        match self.named_for {
            NamedFor::Nothing => self.name.to_owned(),
            NamedFor::Task => self.name_for("TASK"),
            NamedFor::Helper => self.name_for("CHARACTER"),
            NamedFor::Pair => self.name_for_pair("CHARACTER", "NPC"),
        }
    }

    /// `None` if the roll name is another die's.
    pub fn whom_in(self, name: &str) -> Option<Whom<'_>> {
        let rest = name.strip_prefix(self.name)?;
        let ids = rest.strip_prefix('/');
        match self.named_for {
            NamedFor::Nothing => rest.is_empty().then_some(Whom::Nobody),
            NamedFor::Task => ids.map(Whom::Task),
            NamedFor::Helper => ids.map(Whom::Helper),
            NamedFor::Pair => ids?.split_once('/').map(|(character, npc)| Whom::Pair { character, npc }),
        }
    }
}

/// Writes a rule set's table of commands: `COMMANDS`, and the `check` and `odds` that lead to each one's rule.
///
/// Both functions match on the rule set's whole enum, so a command that is missing from the table fails to compile.
macro_rules! command_table {
    (
        $rule_set:ty, $family:ident;
        $($name:ident { check: $check:path, $(odds: ($odds:path, $chance_of:literal),)? spec: $spec:expr $(,)? })+
    ) => {
        pub const COMMANDS: &[$crate::game::spec::CommandSpec] =
            &[$($spec.named($crate::pb::$name::JSON_NAME) $(.with_odds($chance_of))?),+];

        pub fn check(
            scene: $crate::game::Scene<$rule_set>,
            command: $family,
        ) -> $crate::error::Result<$crate::game::Plan<$rule_set>> {
            match command {
                $($family::$name(command) => $check(scene, command),)+
            }
        }

        pub fn odds(
            scene: $crate::game::Scene<$rule_set>,
            command: $family,
        ) -> Option<$crate::error::Result<$crate::pb::GetOddsResponse>> {
            match command {
                $($family::$name(_command) => None$(.or(Some($odds(scene, _command))))?,)+
            }
        }
    };
}
pub(crate) use command_table;
