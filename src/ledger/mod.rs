//! The logs of the campaigns. `write/` decides and appends, `read/` serves durable state, `amend/` replays, and
//! `words/` hides what is redacted.
//!
//! The log is the only truth, and all else here is derived from it.

mod adopt;
mod amend;
mod author;
mod campaign;
mod campaigns;
mod draft;
mod entry;
mod history;
mod housekeeping;
mod leash;
mod loss;
mod mask;
mod nodes;
mod read;
mod tail;
#[cfg(test)]
mod tests;
mod words;
mod write;

pub use amend::{Findings, Identity, Note, Place, Purpose, Retold, Setter, redo_summary, undo_summary};
pub use author::Author;
pub use campaign::Campaign;
pub use campaigns::{Ledger, SIGNING_KEYS};
pub use entry::{Entry, Hashed, ROOT_BYTES, one_by_one};
pub use history::History;
pub use leash::Leash;
pub use loss::{Lost, Stretch};
pub use read::{Key, Probe, RETOLD_EVENTS, Reader, Restore, Timeline, disputes::Disputes};
pub use words::Veil;
pub use write::{Action, Board, CampaignWriter, Executed, Leave, Step, Submission};
