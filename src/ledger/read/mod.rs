//! Durable state: working it out from the log, keeping it in snapshots, and serving it. Nothing here waits for a write.

pub mod actions;
mod closings;
pub mod disputes;
mod fold;
mod index;
mod latest;
pub mod load;
mod memo;
mod old_faces;
mod projection;
mod published;
mod reader;
mod recent;
mod redactions;
mod requests;
mod slot;
mod snapshots;
pub mod timeline;
mod told;

pub use index::{Key, Probe};
pub use memo::Memos;
pub use projection::{Projection, Restore};
pub use published::Published;
pub use reader::Reader;
pub use recent::RecentGames;
pub use requests::Requests;
pub use slot::Slot;
pub use snapshots::Snapshots;
pub use timeline::Timeline;
pub use told::RETOLD_EVENTS;
