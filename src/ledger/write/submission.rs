//! An action on its way to the writer, with all that its request says about it.

use crate::{
    error::{Error, Result},
    ledger::{
        author::{Author, RequestIdentity},
        history::History,
    },
    limits,
    pb::{self, ExecuteResponse, RecordCommand, command::Kind},
    refusal, require,
    rulesets::GameView,
};

/// An advance of more days than this is decided off the threads that serve calls, and so are more steps than these.
const SHORT_ADVANCE: i32 = 90;
const FEW_STEPS: usize = 8;

/// The part of authorizing a submission that depends on the game, and so is done where it is decided.
pub type Guard = Box<dyn Fn(GameView, &Submission) -> Result + Send + Sync>;

pub struct Step {
    pub command: Kind,
    pub table_dice: Vec<pb::TableDice>,
    pub(super) is_optional: bool,
}

pub struct Submission {
    /// There is at least one. A command about the record comes alone.
    pub steps: Vec<Step>,
    pub author: Author,
    pub guard: Option<Guard>,
    pub(super) expected_sequence: Option<u64>,
    pub(super) validate_only: bool,
    pub(super) identity: Option<RequestIdentity>,
}

impl Step {
    fn new(step: pb::Step) -> Result<Self> {
        let command = step.command.and_then(|command| command.kind).ok_or_else(|| {
            refusal!(MissingField, "command is required, and holds one command, such as addCharacter")
        })?;
        Ok(Self { command, table_dice: step.table_dice, is_optional: step.optional })
    }

    fn of_game(step: pb::Step) -> Result<Self> {
        let step = Self::new(step)?;
        let is_of_game = RecordCommand::try_from(&step.command).is_err();
        require!(is_of_game, InvalidField, "{} is not a game command; send it alone, as command", step.command.name());
        Ok(step)
    }

    /// Whether deciding it may read the log or take long.
    fn is_heavy(&self) -> bool {
        match &self.command {
            Kind::AdvanceTime(advance) => advance.days > SHORT_ADVANCE,
            Kind::OpenDispute(_) => false,
            other => RecordCommand::try_from(other).is_ok(),
        }
    }
}

impl Submission {
    pub fn new(mut request: pb::ExecuteRequest, author: Author) -> Result<Self> {
        // How the answer is worded is no part of what was asked.
        request.narrate = false;
        let identity = RequestIdentity::of(&request.request_id, &request)?.filter(|_| !request.validate_only);
        let pb::ExecuteRequest { command, table_dice, steps, expected_sequence, validate_only, .. } = request;
        let steps = if steps.is_empty() {
            vec![Step::new(pb::Step { command, table_dice, optional: false })?]
        } else {
            require!(command.is_none(), InvalidField, "command and steps exclude each other; send one");
            require!(table_dice.is_empty(), InvalidField, "with steps, each step has its own tableDice");
            let most = limits::STEPS;
            require!(steps.len() <= most, TooLarge, "there are {} steps; the limit is {most}", steps.len());
            let checked = |(number, step)| Step::of_game(step).map_err(|error| error.at(format_args!("step {number}")));
            (1..).zip(steps).map(checked).collect::<Result<_>>()?
        };
        Ok(Self { steps, author, guard: None, expected_sequence, validate_only, identity })
    }

    pub fn is_heavy(&self) -> bool {
        self.steps.len() > FEW_STEPS || self.steps.iter().any(Step::is_heavy)
    }

    /// Says which step was refused, if there are several.
    pub fn at_step(&self, place: usize, error: Error) -> Error {
        if self.steps.len() > 1 { error.at(format_args!("step {}", place + 1)) } else { error }
    }

    pub fn check_each_step(&self, check: impl Fn(&Step) -> Result) -> Result {
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(place, step)| check(step).map_err(|error| self.at_step(place, error)))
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
        let pb::Record { unused_dice, warnings, skipped, .. } = record;
        Ok(Some(ExecuteResponse { sequence, events, unused_dice, warnings, skipped }))
    }
}
