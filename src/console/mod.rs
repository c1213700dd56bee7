use std::sync::Arc;
pub struct Site {
    pub is_https: bool,
    pub public_url: Option<String>,
}
pub fn router(_app: &Arc<crate::service::App>, _site: Site) -> axum::Router {
    axum::Router::new()
}
