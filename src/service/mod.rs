//! The methods of the API, apart from any transport. gRPC, JSON and the console all call these, through the gate.

mod access;
mod app;
mod audit;
mod call;
mod exchange;
mod ledger;
mod method;
mod reach;
mod streams;
mod trace;

pub use app::App;
pub use call::{News, Streamed, WholeState};
pub use exchange::Upload;
pub(crate) use method::with_methods;
pub use method::{Answers, Method, Streaming, Unary, Wire};
pub use reach::Reach;
pub use trace::code_name;
