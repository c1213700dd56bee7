//! The first page: the admin's list of campaigns, with a new one and an import. Anyone else goes to their own.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use http::Uri;
use maud::html;

use super::{
    files,
    form_data::FormData,
    imports, layout, parts,
    reply::{Reply, go_to},
    session::Member,
    site::Console,
};
use crate::{
    calendar::{self, Near},
    pb::{self, Role, RuleSet},
    rulesets::{PROFILES, profile},
    wording::phrases::count,
};

pub async fn home(State(console): State<Console>, Member(caller): Member, uri: Uri) -> Reply<Response> {
    if caller.role() != Role::Admin {
        return Ok(Redirect::to(&format!("/c/{}", caller.token.campaign)).into_response());
    }
    let page_token = FormData::from_query(uri.query()).text("page").to_owned();
    let mut listed = console.app.call(&caller, pb::ListCampaignsRequest { page_token, ..Default::default() }).await?;
    listed.campaigns.sort_by_key(|campaign| campaign.shelved);
    let campaigns = listed.campaigns.iter().map(|campaign| {
        let rules = profile(campaign.rule_set()).map_or("Unknown rules", |profile| profile.name);
        let id = &campaign.id;
        let shelved = if campaign.shelved { " · on the shelf" } else { "" };
        let about = format!("{id} · {rules} · {}{shelved}", count(campaign.sequence as i64, "event"));
        (html! { a.contact href={ "/c/" (campaign.id) } { strong { (campaign.name) } small { (about) } } }, html! {})
    });
    let more = (!listed.next_page_token.is_empty())
        .then(|| (html! { a href={ "/?page=" (listed.next_page_token) } { "More campaigns" } }, html! {}));
    let rule_sets = PROFILES.iter().map(|profile| (profile.id.as_str_name(), profile.name));
    let new = html! {
        form method="post" action="/new" {
            div.fields { div.wide { (parts::input("name", "Name", "", "")) } (parts::select("ruleSet", "Rules", "", rule_sets)) }
            details {
                summary { "Already under way, or with dates" }
                div.fields {
                    (parts::input("gregorian", "Gregorian date of day 1", "", "none"))
                    (parts::input("startDay", "Today's day or date", "", "1"))
                    (parts::input("sessionsPlayed", "Sessions played", "", "0"))
                }
            }
            (parts::submit("Start the campaign"))
        }
    };
    let import =
        html! { (imports::chooser("Archive", ".ledger")) (parts::input("campaign", "Id", "", "the archive's own")) };
    let status = console.app.call(&caller, pb::GetBackupStatusRequest {}).await?;
    let backups = html! {
        (files::backup_status(&status))
        p.muted { "The server backs every campaign up by itself. Restoring is done with the server stopped: " code { "campaign-ledger restore --force" } "." }
        div.actions {
            (parts::posts("/backup", "Back up and check now", &[]))
            @if !status.problem.is_empty() { (parts::posts("/backup", "Start the backups afresh", &[("afresh", "true")])) }
        }
    };
    let content = html! {
        div.heading { h1 { "Campaigns" } }
        div.columns {
            div.stack { (parts::rows("campaigns", "On this server", "There are none yet.", campaigns.chain(more))) (parts::card("backups", "Backups", backups)) }
            div.stack { (parts::card("new", "New campaign", new)) (parts::card("import", "Import a campaign", imports::upload_form("/import", import))) }
        }
    };
    Ok(layout::plain("Campaigns", Some(&caller), content).into_response())
}

pub async fn create(State(console): State<Console>, Member(caller): Member, posted: FormData) -> Reply<Response> {
    let given = |name| Some(posted.text(name)).filter(|text| !text.is_empty());
    let calendar = given("gregorian").map(calendar::gregorian_from).transpose()?;
    let request = pb::CreateCampaignRequest {
        name: posted.text("name").into(),
        rule_set: RuleSet::from_str_name(posted.text("ruleSet")).unwrap_or_default().into(),
        start_day: given("startDay")
            .map(|day| calendar::read_day(calendar.as_ref(), day, Near::After(1)))
            .transpose()?,
        sessions_played: posted.number("sessionsPlayed", "the sessions played")?.unwrap_or(0),
        calendar: calendar.map(|calendar| calendar.message().clone()),
        request_id: posted.request_id()?.into(),
        ..Default::default()
    };
    Ok(go_to(&format!("/c/{}", console.app.call(&caller, request).await?.campaign.unwrap_or_default().id)))
}
