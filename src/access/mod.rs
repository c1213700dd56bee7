//! Who is calling, and the one gate for what they may do and see.

mod caller;
mod credentials;
mod filter;
mod gate;
mod pass;
mod permit;
pub mod policy;
mod quota;
mod secret;
mod view;

pub use caller::Caller;
pub use credentials::SESSION_SECONDS;
pub use filter::{Cursor, Filter};
pub use gate::Gate;
pub use pass::{Pass, Replayed};
pub use permit::PLAYERS_ROLL;
pub use quota::StreamPermit;
pub use secret::new_secret;
pub use view::View;
