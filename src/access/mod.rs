//! Who is calling, and the one gate for what they may do and see.

mod caller;
mod credentials;
mod filter;
mod gate;
mod party;
mod pass;
mod permit;
pub mod policy;
mod quota;
mod seat;
mod secret;
mod share;
mod sign_in;
mod validity;
mod view;

pub use caller::Caller;
pub use filter::Filter;
pub use gate::{Gate, StreamPermit};
pub use pass::{Pass, Unverified};
pub use permit::PLAYERS_ROLL;
pub use seat::Seat;
pub use secret::new_secret;
pub use share::blocking_threads;
pub use sign_in::{LinkState, SESSION_SECONDS};
pub use view::View;
