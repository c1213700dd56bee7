//! Disputes: those that are open, and the rulings so far.

use maud::{Markup, html};

use super::{layout, page::Page, parts, reply::Reply};
use crate::pb::{self, DisputeStatus};

/// So many of each are shown: the oldest open ones, and the latest rulings.
const SHOWN: usize = 50;

pub async fn page(page: Page) -> Reply {
    let (open, settled): (Vec<_>, Vec<_>) =
        page.state.disputes.iter().partition(|dispute| dispute.status() == DisputeStatus::Open);
    let mut open_rows = Vec::new();
    for dispute in open.into_iter().take(SHOWN) {
        let answer = page.call(pb::ExplainEventRequest { campaign: page.id(), sequence: dispute.sequence }).await?;
        let what = html! { (claim(&page, dispute)) small { (answer.event.unwrap_or_default().story) } };
        let rule = page.href_with(&format!("/amend/{}", dispute.sequence), &[("dispute", &dispute.id)]);
        open_rows.push((what, html! { @if page.is_running() { a.button.primary href=(rule) { "Rule on it" } } }));
    }
    let settled_rows = settled.into_iter().rev().take(SHOWN).map(|dispute| {
        let outcome = if dispute.status() == DisputeStatus::Amended { "Amended" } else { "The record stands" };
        let ruling = html! { p { span.tag { (outcome) } " " (dispute.ruling) " " (parts::event_link(&page, dispute.resolved_sequence)) } };
        (html! { (claim(&page, dispute)) (ruling) }, html! {})
    });
    let content = html! {
        div.heading { h1 { "Disputes" } }
        (parts::rows("open", "Open", "Nothing is in dispute. Any roll can be disputed from where it is shown.", open_rows))
        (parts::rows("settled", "Rulings", "", settled_rows))
    };
    Ok(layout::campaign(&page, "/disputes", "Disputes", content))
}

pub fn claim(page: &Page, dispute: &pb::Dispute) -> Markup {
    html! { p { strong { (dispute.opened_by) } " disputes " (parts::event_link(page, dispute.sequence)) ": " q { (dispute.claim) } } }
}
