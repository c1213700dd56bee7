//! What every handler of the console is given.

use std::sync::Arc;

use crate::service::App;

/// How browsers reach the server.
pub struct Site {
    pub public_url: Option<String>,
}

#[derive(Clone)]
pub struct Console {
    pub app: Arc<App>,
    pub site: Arc<Site>,
}
