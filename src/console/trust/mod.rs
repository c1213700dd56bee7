//! The console's part for Trust and Risk.

mod ask;
mod hints;
mod screens;
mod several;

use axum::{Router, routing::post};
pub use hints::Part;

use super::site::Console;

pub fn routes() -> Router<Console> {
    Router::new()
        .route("/c/{campaign}/ask", post(ask::submit))
        .route("/c/{campaign}/ask/odds", post(ask::odds))
        .route("/c/{campaign}/several", post(several::submit))
}
