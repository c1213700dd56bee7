//! Making a [`Page`] from a request.

use std::collections::HashMap;

use axum::extract::{FromRequestParts, Path};
use http::request::Parts;

use super::{
    form_data::FormData,
    page::Page,
    reply::{Failure, Reply},
    rulesets,
    session::Member,
    site::Console,
};
use crate::{
    pb, refusal,
    rulesets::profile,
    service::{Method, WholeState},
};

impl FromRequestParts<Console> for Page {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Reply<Self> {
        let Member(mut caller) = Member::from_request_parts(request, console).await?;
        let path = Path::<HashMap<String, String>>::from_request_parts(request, console).await;
        let Path(path) = path.map_err(|_| refusal!(InvalidField, "that address is not one of the console's"))?;
        let campaign = path.get("campaign").cloned().unwrap_or_default();
        let query = FormData::from_query(request.uri.query());
        let at = query.sequence("at")?;
        let borrowed = query.text("as").to_owned();
        let app = console.app.clone();
        if !borrowed.is_empty() {
            let pass = app.gate.admit(&caller, pb::ListTokensRequest::PATH, &campaign).await?;
            caller = app.gate.look_as(&pass, &borrowed).await?;
        }
        let state = pb::GetStateRequest { campaign: campaign.clone(), as_of_sequence: at, ..Default::default() };
        let people = app.call(&caller, WholeState(state)).await?;
        let state = people.state.clone();
        let address = request.uri.path().to_owned();
        let rule_set = profile(state.rule_set())?;
        let hints = rulesets::hints(state.rule_set())?;
        let mut page = Self {
            app,
            caller,
            campaign,
            state,
            people,
            rule_set,
            hints,
            address,
            query,
            path,
            at,
            borrowed,
            last: None,
            listed_bytes: 0.into(),
        };
        if request.method == http::Method::GET && page.is_running() && page.is_live() {
            page.last = Some(page.call(pb::GetLastCommandRequest { campaign: page.id(), ..Default::default() }).await?);
        }
        Ok(page)
    }
}
