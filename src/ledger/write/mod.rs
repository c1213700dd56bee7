//! Deciding commands one after another, and making them durable.

mod action;
mod answer;
mod decide;
mod lock;
mod queue;
mod seal;
mod submission;
mod writer;

pub use action::{Action, play};
pub use answer::{Executed, Repeat};
pub use decide::Decided;
pub use lock::{WriterLock, set_back};
pub use queue::Queue;
pub use submission::{Step, Submission};
pub use writer::CampaignWriter;
