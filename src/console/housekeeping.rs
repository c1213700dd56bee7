//! The campaign as a whole: its name and the shelf, and for the admin copying and deleting it.

use axum::response::Response;
use maud::{Markup, html};
use serde_json::Map;

use super::{
    actions,
    form_data::FormData,
    page::Page,
    parts,
    reply::{Reply, go_to},
};
use crate::{
    error::Result,
    pb::{self, Role},
    wording::backups,
};

pub fn card(page: &Page) -> Result<Markup> {
    let body = html! {
        (actions::form(page, "updateCampaign", Map::new())?)
        @if page.caller.role() == Role::Admin {
            details {
                summary { "Copy it, to rehearse on" }
                form method="post" action=(page.href("/copy")) data-may-repeat {
                    p.muted { "The copy has the same history. Nobody's link opens it." }
                    (parts::input("name", "The copy's name", "", "this one's, with “(copy)”"))
                    (parts::submit("Copy the campaign"))
                }
            }
            details {
                summary { "Delete it" }
                form method="post" action=(page.href("/delete")) {
                    p.warning { (backups::WHEN_DELETED) }
                    (parts::input("confirm", &format!("Type its id, {}", page.campaign), "", ""))
                    (parts::submit("Delete the campaign"))
                }
            }
        }
    };
    Ok(parts::card("campaign", "This campaign", body))
}

pub async fn copy(page: Page, posted: FormData) -> Reply<Response> {
    page.check_live()?;
    let request =
        pb::CopyCampaignRequest { campaign: page.id(), name: posted.text("name").into(), copy: String::new() };
    Ok(go_to(&format!("/c/{}", page.call(request).await?.campaign.unwrap_or_default().id)))
}

pub async fn delete(page: Page, posted: FormData) -> Reply<Response> {
    page.check_live()?;
    page.call(pb::DeleteCampaignRequest { campaign: page.id(), confirm: posted.text("confirm").into() }).await?;
    Ok(go_to("/"))
}
