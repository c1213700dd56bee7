//! The archive: one file with a campaign's whole history. `docs/storage.md` describes it.

mod frames;
mod import;
mod stretches;
mod survey;
mod write;

pub use frames::{MAGIC, check_magic, last_seal, unreadable};
pub use import::{Archive, import};
pub use survey::{Survey, Tip};
pub use write::{export_from, put_entry, put_header, put_seal};
