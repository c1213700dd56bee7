//! Every way in which a call can fail, each with a stable name.

use heck::ToShoutySnakeCase;
use tonic::Code;

/// A message may quote what a caller sent, or list much of a campaign.
const MESSAGE_BYTES: usize = 1_500;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A refusal or a fault. The message says what is wrong and what would work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub refusal: Refusal,
    pub message: String,
    /// The days after which the same command would be accepted, where waiting is all it takes.
    pub wait_days: Option<i32>,
    /// Its code says that the request is malformed, yet another state of the game would have let it through.
    pub depends_on_state: bool,
}

macro_rules! refusals {
    ($($code:ident: $($name:ident),+;)+) => {
        /// A variant's name, in capitals, is the `reason` that callers see.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Refusal { $($($name,)+)+ }

        impl Refusal {
            pub const ALL: &[Self] = &[$($(Self::$name,)+)+];

            pub fn code(self) -> Code {
                match self { $($(Self::$name)|+ => Code::$code,)+ }
            }
        }
    };
}

refusals! {
    InvalidArgument: MalformedRequest, MissingField, OutOfRange, InvalidId, InvalidField, InvalidDice, InvalidDate,
        InvalidFile;
    NotFound: UnknownCampaign, CampaignDeleted, UnknownCharacter, UnknownNpc, UnknownTask, UnknownDispute, UnknownEvent, UnknownSession,
        UnknownToken, UnknownRequest;
    AlreadyExists: IdTaken, RequestIdReused;
    FailedPrecondition: OtherRuleSet, CharacterInactive, HighestLevel, EndOfTime, SessionOpen, NoSession,
        NpcUnavailable, NoRelationship, RelationshipStatus, ContactInTrouble, TaskStatus, TaskWaiting, LoanTooLarge,
        SkillMissing, RiskNotHigher, StagesPassed, NotAnotherCharacter, NothingOwed, NothingToRestore, FutureDay,
        NoConnection, ConnectionStatus, NotEnoughPoints, DispositionTooLow, TypeNeeded, TypeMissing, ContactLevel,
        LevelThreeCap, AlreadyUsed, DeclarationWaiting, NoDeclaration, AlreadyInField, HeroPoints, NoInquiry,
        AlreadyDelivered, DisputeClosed, NotAmendable, CommandVoided, CommandStands, NotRolledOnce, NotSealed,
        NothingToUndo, NothingToRedo, NotRevertible, NothingChanges, AmbiguousField, NewerFormat,
        CampaignShelved, NpcUnmet, NpcHasHistory, NoLink, RequestClosed, NothingStale, NothingToRedact;
    Aborted: StaleSequence;
    Unauthenticated: InvalidToken;
    PermissionDenied: NotAllowed;
    ResourceExhausted: TooLarge, TooManyEvents, TooFarBack, RateLimited, TooManyStreams, TooManyCalls,
        TooManyDisputes, TooManyTokens, TooManyRequests;
    DeadlineExceeded: DeadlineExceeded;
    Unimplemented: UnknownMethod, UnknownCompression;
    Unavailable: StoreUnavailable, Stopping;
    DataLoss: StoreDamaged;
    Internal: Internal;
}

impl Refusal {
    pub fn reason(self) -> String {
        format!("{self:?}").to_shouty_snake_case()
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            refusal: self,
            message: shortened(message.into(), MESSAGE_BYTES),
            wait_days: None,
            depends_on_state: false,
        }
    }
}

/// A long message loses its middle, since it starts with the cause and ends with the advice.
pub fn shortened(message: String, most_bytes: usize) -> String {
    if message.len() <= most_bytes {
        return message;
    }
    let start = message.floor_char_boundary(most_bytes * 2 / 3);
    let end = message.ceil_char_boundary(message.len() - most_bytes / 4);
    format!("{} … {}", &message[..start], &message[end..])
}

impl Error {
    /// Marks a refused field that is wrong only as the game stands, so that an action can skip its step (R22).
    pub fn as_things_stand(self) -> Self {
        Self { depends_on_state: true, ..self }
    }

    /// Says where it went wrong, such as in which row of a file.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self { message: shortened(format!("{place}: {}", self.message), MESSAGE_BYTES), ..self }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        tracing::error!(%error, "a task failed");
        Refusal::Internal.because("the server failed on this request; its log says more")
    }
}

/// Makes an [`Error`] from a [`Refusal`] variant and a format string.
#[macro_export]
macro_rules! refusal {
    ($name:ident, $($message:tt)+) => { $crate::error::Refusal::$name.because(format!($($message)+)) };
}

/// Returns a [`refusal!`] unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($refusal:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::refusal!($($refusal)+).into());
        }
    };
}

/// Runs work that reads the disk or takes long, off the threads that serve calls.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// As [`blocking`], for work that is usually too short to be worth the change of threads.
pub async fn blocking_if<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if is_long { blocking(work).await } else { work() }
}
