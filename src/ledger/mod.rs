//! The logs of the campaigns. `write/` decides and appends, `read/` serves durable state, and `amend/` replays.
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
mod nodes;
mod read;
mod tail;
#[cfg(test)]
mod tests;
mod write;

pub use amend::{Findings, Identity, Note, Place, Purpose, RETOLD_EVENTS, Retold, Setter, redo_summary, undo_summary};
pub use author::Author;
pub use campaign::Campaign;
pub use campaigns::{BRANCH, Ledger, SIGNING_KEYS};
pub use entry::{Entry, Hashed, ROOT_BYTES, one_by_one};
pub use history::History;
pub use leash::Leash;
pub use loss::{Lost, Stretch, new_branch};
pub use read::{Key, Present, Probe, Reader, Redactions, Restore, Timeline, disputes::Disputes};
pub use write::{Action, CampaignWriter, Executed, Step, Submission, play};
