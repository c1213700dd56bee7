//! The messages of `proto/campaignledger/v1`: the API, and the stored events.
//!
//! `build.rs` also sorts the commands and the events into enums of their own: [`SharedCommand`] and [`SharedEvent`] for
//! every game, [`RecordCommand`] and [`RecordEvent`] for the record itself, and such a pair for each rule set.

use std::{
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

pub use generated::*;
pub use pbjson_types::Timestamp;
use prost_reflect::DescriptorPool;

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

/// Whom and what an event or a command is about. An id is empty where there is none.
#[derive(Clone, Copy, Debug, Default)]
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

impl Event {
    pub fn subjects(&self) -> Subjects<'_> {
        self.body.as_ref().map(event::Body::subjects).unwrap_or_default()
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
