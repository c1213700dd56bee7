//! What every page of a campaign starts from: who is looking, at which campaign, and at what point in it.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::{FromRequestParts, Path},
    response::{IntoResponse, Response},
};
use http::request::Parts;
use maud::{Markup, html};

use super::{Console, session::Member, typed::Typed};
use crate::{
    access::Caller,
    api,
    error::{Error, Result},
    pb::{self, Role, command::Kind},
    refusal, require,
    service::{App, Method, Unary},
};

/// A refusal, as the fragment that shows beside a form. For a whole page, the guard wraps it in one.
pub struct Failure(pub Error);

pub type Reply<T = Markup> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (
            api::http_status(&self.0),
            axum::Extension(self.0.clone()),
            html! { p.refusal { (sentence(&self.0.message)) } },
        )
            .into_response()
    }
}

pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let stop = if message.ends_with(['.', '?', '!']) { "" } else { "." };
    letters.next().map(|first| format!("{}{}{stop}", first.to_uppercase(), letters.as_str())).unwrap_or_default()
}

/// Tells the script to load another page.
pub fn go_to(path: &str) -> Response {
    [("x-next", path.to_owned())].into_response()
}

pub struct Page {
    pub app: Arc<App>,
    pub caller: Caller,
    pub campaign: String,
    /// As of the point that is being looked at.
    pub state: pb::State,
    pub query: Typed,
    pub path: HashMap<String, String>,
    /// The event that the view is moved back to, or 0.
    pub at: u64,
    /// The token whose view a GM is borrowing, or nothing.
    pub borrowed: String,
}

impl FromRequestParts<Console> for Page {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, console: &Console) -> Reply<Self> {
        let (Member(mut caller), app) = (Member::from_request_parts(request, console).await?, console.app.clone());
        let path = Path::<HashMap<String, String>>::from_request_parts(request, console).await;
        let Path(path) = path.map_err(|_| refusal!(InvalidField, "that address is not one of the console's"))?;
        let (campaign, query) =
            (path.get("campaign").cloned().unwrap_or_default(), Typed::from_query(request.uri.query()));
        let (at, borrowed) = (query.sequence("at")?, query.text("as").to_owned());
        if !borrowed.is_empty() {
            let pass = app.gate.admit(&caller, pb::ListTokensRequest::NAME, &campaign).await?;
            caller = app.gate.look_as(&pass, &borrowed).await?;
        }
        let state = app
            .call(&caller, pb::GetStateRequest { campaign: campaign.clone(), as_of_sequence: at, ..Default::default() })
            .await?;
        Ok(Self { app, caller, campaign, state, query, path, at, borrowed })
    }
}

impl Page {
    pub fn id(&self) -> String {
        self.campaign.clone()
    }

    pub fn segment(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    pub fn sequence(&self) -> Result<u64> {
        let sequence = self.segment("sequence").parse().ok().filter(|sequence| *sequence > 0);
        sequence.ok_or_else(|| refusal!(UnknownEvent, "that is not the number of an event"))
    }

    pub fn is_trust(&self) -> bool {
        self.state.rule_set() == pb::RuleSet::Trust
    }

    /// Nothing is done in the past, or in someone else's name.
    pub fn is_live(&self) -> bool {
        self.at == 0 && self.borrowed.is_empty()
    }

    pub fn is_running(&self) -> bool {
        self.caller.is_gm() && self.at == 0
    }

    /// Whether to show a character's own actions. In a borrowed view they are shown, and refused.
    pub fn acts_for(&self, character: &str) -> bool {
        self.at == 0 && (self.caller.is_gm() || self.caller.plays(character))
    }

    pub fn may_dispute(&self) -> bool {
        self.at == 0 && self.caller.role() != Role::Viewer
    }

    /// An address in this campaign that keeps the point in time and the borrowed view.
    pub fn href_with(&self, path: &str, query: &[(&str, &str)]) -> String {
        let at = if self.at == 0 { String::new() } else { self.at.to_string() };
        let kept = [("at", at.as_str()), ("as", &self.borrowed)];
        let pairs = kept.iter().filter(|(name, _)| query.iter().all(|(given, _)| given != name)).chain(query);
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(_, value)| !value.is_empty()))
            .finish();
        format!("/c/{}{path}{}{query}", self.campaign, if query.is_empty() { "" } else { "?" })
    }

    pub fn href(&self, path: &str) -> String {
        self.href_with(path, &[])
    }

    pub async fn call<M: Unary>(&self, request: M) -> Result<M::Answer> {
        self.app.call(&self.caller, request).await
    }

    pub fn check_live(&self) -> Result {
        require!(self.is_live(), NotAllowed, "this is only a view; go back to your own, in the present, to act");
        Ok(())
    }

    /// Runs a form's command. `step` tells apart the commands of one form, which share its request id.
    pub async fn execute(
        &self,
        typed: &Typed,
        step: &str,
        command: Kind,
        table_dice: Vec<pb::TableDice>,
    ) -> Result<pb::ExecuteResponse> {
        self.check_live()?;
        let request = pb::ExecuteRequest {
            campaign: self.id(),
            command: Some(pb::Command::of(command)),
            request_id: format!("{}{step}", typed.request_id()?),
            expected_sequence: Some(typed.sequence("expected")?).filter(|sequence| *sequence > 0),
            table_dice,
            narrate: true,
            validate_only: false,
        };
        self.call(request).await
    }
}
