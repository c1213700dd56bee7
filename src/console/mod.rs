//! The console: pages rendered on the server, from the same methods and through the same gate as the API.
//!
//! It decides nothing: what it offers comes from the tables of commands.
//! `maud` escapes all text, and the content security policy allows no inline script or style.

mod actions;
mod amend;
mod ask;
mod audit;
mod campaigns;
mod changes;
mod charts;
mod clip;
mod contacts;
mod cookies;
mod dice;
mod disputes;
mod edits;
mod extract;
mod feed;
mod fields;
mod files;
mod find;
mod forecast;
mod form_data;
mod forms;
mod grid;
mod guard;
mod headers;
mod hints;
mod housekeeping;
mod imports;
mod invitations;
mod layout;
mod listing;
mod live;
mod luck;
mod matters;
mod npc;
mod odds;
mod oversize;
mod page;
mod parts;
mod pickers;
mod player;
mod points;
mod redaction;
mod relationship;
mod reply;
mod rolls;
mod rulesets;
mod ruling;
mod screens;
mod session;
mod settings;
mod sign_in;
mod site;
mod terms;
mod tonight;
mod trust;
mod undo;
mod web;
mod words;

use std::sync::Arc;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    routing::{MethodRouter, get, post},
};
use http::header;

use self::site::Console;
pub use self::{headers::OverTls, site::Site};
use crate::{
    limits::{FILE_BYTES, REQUEST_BYTES},
    service::App,
};

/// Anyone can post to the sign-in form, and it holds one secret.
const SIGN_IN_BYTES: usize = 4 << 10;

/// One download, which has run before anything on the page can be tapped.
const SCRIPT: &str = concat!(
    include_str!("assets/page.js"),
    include_str!("assets/morph.js"),
    include_str!("assets/fields.js"),
    include_str!("assets/live.js"),
    include_str!("assets/send.js"),
    include_str!("assets/start.js"),
);

fn asset(mime: &'static str, body: &'static str) -> MethodRouter<Console> {
    let mut response_headers = http::HeaderMap::new();
    response_headers.insert(header::CONTENT_TYPE, http::HeaderValue::from_static(mime));
    response_headers.insert(header::CACHE_CONTROL, http::HeaderValue::from_static("max-age=600"));
    headers::secure(&mut response_headers);
    get(move || async move { (response_headers, body) }).layer(guard::compression())
}

pub fn router(app: &Arc<App>, site: Site) -> Router {
    let console = Console { app: app.clone(), site: Arc::new(site) };
    let uploads = Router::new()
        .route("/c/{campaign}/roster", post(imports::import_roster))
        .route("/c/{campaign}/sheet", post(imports::import_sheet))
        .route("/c/{campaign}/calendar", post(settings::set_calendar))
        .layer(DefaultBodyLimit::max(FILE_BYTES + REQUEST_BYTES))
        // An archive is streamed, and its own limit holds.
        .route("/import", post(files::import_archive).layer(DefaultBodyLimit::disable()));
    Router::new()
        .route("/", get(campaigns::home))
        .route("/new", post(campaigns::create))
        .route("/backup", post(files::back_up))
        .route("/sign-in", get(sign_in::page).post(sign_in::submit).layer(DefaultBodyLimit::max(SIGN_IN_BYTES)))
        .route("/sign-in/look", post(sign_in::look).layer(DefaultBodyLimit::max(SIGN_IN_BYTES)))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/device", post(invitations::add_device))
        .route("/c/{campaign}", get(tonight::page))
        .route("/c/{campaign}/live", get(live::stream))
        .route("/c/{campaign}/head", get(live::head))
        .route("/c/{campaign}/do", post(actions::execute))
        .route("/c/{campaign}/do/{command}", get(actions::form_page))
        .route("/c/{campaign}/contacts", get(contacts::page))
        .route("/c/{campaign}/contacts/{character}/{npc}", get(relationship::page))
        .route("/c/{campaign}/npcs/{npc}", get(npc::page))
        .route("/c/{campaign}/web", get(web::page))
        .route("/c/{campaign}/find", get(find::page))
        .route("/c/{campaign}/forecast", get(forecast::page))
        .route("/c/{campaign}/copy", post(housekeeping::copy))
        .route("/c/{campaign}/delete", post(housekeeping::delete))
        .route("/c/{campaign}/level-up", post(contacts::level_up_party))
        .route("/c/{campaign}/ask", get(ask::page))
        .route("/c/{campaign}/odds", post(odds::of_form))
        .route("/c/{campaign}/audit", get(audit::page))
        .route("/c/{campaign}/audit/{sequence}", get(audit::explanation))
        .route("/c/{campaign}/story", get(audit::story))
        .route("/c/{campaign}/luck", get(luck::first))
        .route("/c/{campaign}/luck/all", get(luck::page))
        .route("/c/{campaign}/options", get(pickers::search))
        .route("/c/{campaign}/verification", get(audit::verification).post(audit::full_verification))
        .route("/c/{campaign}/checkpoint", post(audit::check_checkpoint))
        .route("/c/{campaign}/travel", post(audit::travel))
        .route("/c/{campaign}/disputes", get(disputes::page))
        .route("/c/{campaign}/amend", post(ruling::submit))
        .route("/c/{campaign}/amend/{sequence}", get(amend::page))
        .route("/c/{campaign}/preview", post(ruling::preview))
        .route("/c/{campaign}/reroll", post(undo::reroll))
        .route("/c/{campaign}/house-rule-from", post(amend::house_rule_from))
        .route("/c/{campaign}/settings", get(settings::page))
        .route("/c/{campaign}/invite", post(invitations::invite))
        .route("/c/{campaign}/party", post(invitations::party))
        .route("/c/{campaign}/link", post(invitations::link))
        .route("/c/{campaign}/revoke", get(invitations::revoke_page).post(invitations::revoke))
        .route("/c/{campaign}/download/{what}", get(files::download))
        .merge(rulesets::routes())
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .merge(uploads)
        .route_layer(guard::compression())
        .route_layer(middleware::from_fn_with_state(console.clone(), guard::guard))
        .route("/console.css", asset("text/css; charset=utf-8", include_str!("assets/console.css")))
        .route("/console.js", asset("text/javascript; charset=utf-8", SCRIPT))
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .fallback(layout::not_found)
        .with_state(console)
}
