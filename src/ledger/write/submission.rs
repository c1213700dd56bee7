//! A command on its way to the writer, with all that its request says about it.

use crate::{
    error::Result,
    ledger::{
        author::{Author, RequestIdentity},
        draft::Draft,
        history::History,
    },
    limits,
    pb::{self, Command, EntryKind, Event, ExecuteResponse, command::Kind, record::Request},
    refusal,
    rulesets::GameView,
};

/// An advance of more days than this is decided off the threads that serve calls.
const SHORT_ADVANCE: i32 = 90;

/// The part of authorizing a submission that depends on the game, and so is done where it is decided.
pub type Guard = Box<dyn Fn(GameView, &Submission) -> Result + Send + Sync>;

pub struct Submission {
    pub command: Kind,
    pub table_dice: Vec<pb::TableDice>,
    pub author: Author,
    pub guard: Option<Guard>,
    pub(super) expected_sequence: Option<u64>,
    pub(super) validate_only: bool,
    pub(super) identity: Option<RequestIdentity>,
}

impl Submission {
    pub fn new(mut request: pb::ExecuteRequest, author: Author) -> Result<Self> {
        // How the answer is worded is no part of what was asked.
        request.narrate = false;
        let identity = RequestIdentity::of(&request.request_id, &request)?.filter(|_| !request.validate_only);
        let command = request.command.and_then(|command| command.kind);
        let command = command.ok_or_else(|| {
            refusal!(MissingField, "command is required, and holds one command, such as addCharacter")
        })?;
        Ok(Self {
            table_dice: request.table_dice,
            expected_sequence: request.expected_sequence,
            validate_only: request.validate_only,
            identity,
            ..Self::of(command, author)
        })
    }

    pub fn of(command: Kind, author: Author) -> Self {
        Self {
            command,
            table_dice: Vec::new(),
            author,
            guard: None,
            expected_sequence: None,
            validate_only: false,
            identity: None,
        }
    }

    /// Whether deciding it may read the log or take long.
    pub fn is_heavy(&self) -> bool {
        let is_long_advance = matches!(&self.command, Kind::AdvanceTime(advance) if advance.days > SHORT_ADVANCE);
        is_long_advance
            || matches!(self.command, Kind::ResolveDispute(_) | Kind::AmendHistory(_) | Kind::UnsealEvent(_))
    }

    /// The first answer again, if the commit that opens here is this very request's. It blocks.
    pub fn first_answer(&self, history: &History, opening: u64) -> Result<Option<ExecuteResponse>> {
        let first = history.entry_at(opening)?;
        let Some(record) = first.record()?.filter(|record| self.author.sent(record, self.identity)) else {
            return Ok(None);
        };
        let sequence = first.header.commit_end;
        let mut events = Vec::new();
        for entry in history.entries(opening, sequence.min(opening + limits::EVENTS_PER_COMMAND as u64)) {
            events.extend(entry?.stamped_events()?);
        }
        events.truncate(limits::EVENTS_PER_COMMAND);
        Ok(Some(ExecuteResponse { sequence, events, unused_dice: record.unused_dice, warnings: record.warnings }))
    }

    pub(super) fn draft(&self, kind: EntryKind, command: Kind, events: Vec<Event>) -> Draft {
        let record = self.author.record(Request::Command(Command::of(command)), self.identity);
        Draft { header: self.author.header(kind), record, events }
    }
}
