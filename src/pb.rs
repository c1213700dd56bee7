//! The messages of `proto/campaignledger/v1`: the API, and the stored events.
//!
//! `build.rs` also sorts the commands and the events into enums of their own: [`SharedCommand`] and [`SharedEvent`] for
//! every game, [`RecordCommand`] and [`RecordEvent`] for the record itself, and such a pair for each rule set.

use std::{
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

pub use generated::*;
use prost_reflect::{DescriptorPool, FileDescriptor};

pub use crate::timestamp::Timestamp;

#[allow(clippy::all)]
mod generated {
    use super::Subjects;

    include!(concat!(env!("OUT_DIR"), "/campaignledger.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/campaignledger.v1.serde.rs"));
    include!(concat!(env!("OUT_DIR"), "/oneofs.rs"));
}

/// A campaign at one point in its log, as a caller may see it.
pub type State = GetStateResponse;

pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

pub static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).expect("build.rs wrote valid descriptors"));

/// The comment before something in a `.proto` file, on one line.
pub fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let mut locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let found = locations.find(|location| location.path == path).map(|location| location.leading_comments());
    found.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The fields that mean the same in every request or answer that has them.
pub trait CommonFields {
    fn as_table_mut(&mut self) -> Option<&mut bool> {
        None
    }

    fn page_token_mut(&mut self) -> Option<&mut String> {
        None
    }

    fn next_page_token_mut(&mut self) -> Option<&mut String> {
        None
    }

    fn page_size_mut(&mut self) -> Option<&mut i32> {
        None
    }

    fn narrate_mut(&mut self) -> Option<&mut bool> {
        None
    }
}

/// Whom and what an event or a command is about. An id is empty where there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Subjects<'a> {
    pub character: &'a str,
    pub npc: &'a str,
    pub task: &'a str,
    /// Another character, who speaks for the first.
    pub speaker: &'a str,
    /// The character who aids, in an event.
    pub helper: &'a str,
    /// The characters who aid, in a command.
    pub aid: &'a [String],
}

impl<'a> Subjects<'a> {
    /// The speaker or the helper. No event has both.
    pub fn second(self) -> &'a str {
        if self.speaker.is_empty() { self.helper } else { self.speaker }
    }
}

impl Roll {
    /// The ids of the characters and NPCs whom a listed roll names.
    pub fn people(&self) -> impl Iterator<Item = &String> {
        let roller = self.roller.as_ref().map(|(roll::Roller::ByCharacter(id) | roll::Roller::ByNpc(id))| id);
        [&self.character, &self.npc].into_iter().chain(roller).filter(|id| !id.is_empty())
    }
}

impl Event {
    /// The name of its body in JSON. It is empty for one that is sealed.
    pub fn kind_name(&self) -> &'static str {
        self.body.as_ref().map_or("", |body| body.name())
    }

    pub fn subjects(&self) -> Subjects<'_> {
        self.body.as_ref().map(event::Body::subjects).unwrap_or_default()
    }

    /// Whether both are of one version of one command.
    pub fn is_of_same_command_as(&self, other: &Self) -> bool {
        (self.action_sequence, self.command_sequence) == (other.action_sequence, other.command_sequence)
    }

    /// Whether it is of a game command, as that was first played.
    pub fn is_first_played(&self) -> bool {
        let is_of_game = self.body.as_ref().is_some_and(|body| RecordEvent::try_from(body).is_err());
        is_of_game && !self.rewrite && self.sequence > 1
    }

    /// One of its dice, with what it says about that die.
    pub fn listed(&self, roll: &Roll) -> Roll {
        let Subjects { character, npc, task, .. } = self.subjects();
        Roll {
            superseded: roll.superseded || self.superseded,
            day: self.day,
            session: self.session,
            character: character.into(),
            npc: npc.into(),
            task: task.into(),
            ..roll.clone()
        }
    }
}

impl Step {
    pub fn of(command: impl Into<command::Kind>, table_dice: Vec<TableDice>) -> Self {
        Self { command: Some(Command::of(command)), table_dice, optional: false }
    }
}

impl ExecuteRequest {
    /// A request for one action. A command about the record can't be a step, so a lone step goes as `command`.
    pub fn of(campaign: String, steps: Vec<Step>) -> Self {
        match <[Step; 1]>::try_from(steps) {
            Ok([Step { command, table_dice, .. }]) => Self { campaign, command, table_dice, ..Self::default() },
            Err(steps) => Self { campaign, steps, ..Self::default() },
        }
    }
}

impl Command {
    pub fn of(kind: impl Into<command::Kind>) -> Self {
        Self { kind: Some(kind.into()) }
    }
}

/// The time, to the millisecond.
pub fn now() -> Timestamp {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Timestamp { seconds: since.as_secs() as i64, nanos: since.subsec_millis() as i32 * 1_000_000 }
}
