//! An action on its way to the writer, with all that its request says about it.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::{
    error::{Error, Result},
    ledger::author::{Author, RequestIdentity},
    limits,
    pb::{self, RecordCommand, command::Kind},
    refusal, require,
    rulesets::GameView,
};

/// An advance of more days than this is decided off the threads that serve calls, and so are more steps than these.
const SHORT_ADVANCE: i32 = 90;
const FEW_STEPS: usize = 8;
/// So is any advance in a game of more rows than this, where one day can bring thousands of checks.
const FEW_ROWS: usize = 2_000;

/// The part of authorizing a submission that depends on the game, and so is done where it is decided.
pub type Guard = Box<dyn Fn(GameView, &Submission) -> Result + Send + Sync>;

/// A sender's leave to write, which may end while their command waits.
pub trait Leave: Send + Sync {
    /// `None` if nothing has happened that could have ended it.
    fn doubt(&self) -> Option<BoxFuture<'_, Result>>;
}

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
    /// It is kept until the submission is decided, even if its caller leaves.
    pub leave: Option<Arc<dyn Leave>>,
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
    fn is_heavy(&self, game_rows: impl Fn() -> usize) -> bool {
        match &self.command {
            Kind::AdvanceTime(advance) => advance.days > SHORT_ADVANCE || game_rows() > FEW_ROWS,
            Kind::OpenDispute(_) => false,
            other => RecordCommand::try_from(other).is_ok(),
        }
    }
}

impl Submission {
    pub fn new(mut request: pb::ExecuteRequest, author: Author) -> Result<Self> {
        // How the answer is worded is no part of what was asked.
        (request.narrate, request.as_table) = (false, false);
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
        Ok(Self { steps, author, guard: None, leave: None, expected_sequence, validate_only, identity })
    }

    pub(in crate::ledger) fn is_heavy(&self, game_rows: impl Fn() -> usize) -> bool {
        self.steps.len() > FEW_STEPS || self.steps.iter().any(|step| step.is_heavy(&game_rows))
    }

    /// Says which step was refused, if there are several.
    pub fn at_step(&self, place: usize, error: Error) -> Error {
        if self.steps.len() > 1 { error.at(format_args!("step {}", place + 1)) } else { error }
    }

    pub fn check_each_step(&self, check: impl Fn(&Step) -> Result) -> Result {
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(place, step)| check(step).map_err(|error| self.at_step(place, error)))
    }
}
