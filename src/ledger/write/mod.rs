//! Deciding commands one after another, and making them durable.

mod action;
mod answer;
mod board;
mod decide;
mod lock;
mod queue;
mod seal;
mod submission;
mod trial;
mod writer;

pub use action::Action;
pub use answer::{Executed, Repeat, read_answer};
pub use board::Board;
pub use decide::Decided;
pub use lock::{WriterLock, set_back};
pub use queue::Queue;
pub use submission::{Leave, Step, Submission};
pub use writer::CampaignWriter;
