//! Disputes: those that are open, and the rulings so far.

use maud::{Markup, html};

use super::{
    clip::{brief, fit, short},
    layout,
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    error::Result,
    pb::{self, DisputeStatus},
};

/// So many of each are on a page: the oldest open ones, and the latest rulings.
const SHOWN: i32 = 20;
const WORDS_BYTES: usize = 2_000;

/// A page of one of the lists, and the row that leads to its next. The address keeps its place under `name`.
async fn list(
    page: &Page,
    name: &str,
    statuses: &[DisputeStatus],
) -> Result<(Vec<pb::Dispute>, Option<(Markup, Markup)>)> {
    let request = pb::ListDisputesRequest {
        campaign: page.id(),
        page_size: SHOWN,
        page_token: page.query.text(name).into(),
        statuses: statuses.iter().map(|status| i32::from(*status)).collect(),
        newest_first: statuses != [DisputeStatus::Open],
        as_of_sequence: page.state.sequence,
        ..Default::default()
    };
    let answer = page.call(request).await?;
    let more = html! { a.button href=(page.href_here(name, &answer.next_page_token)) { "Next" } };
    Ok((
        answer.disputes,
        (!answer.next_page_token.is_empty()).then(|| (html! { span.muted { "There are more." } }, more)),
    ))
}

pub async fn by_id(page: &Page, id: &str) -> Result<Option<pb::Dispute>> {
    if id.is_empty() {
        return Ok(None);
    }
    let request = pb::ListDisputesRequest { campaign: page.id(), dispute: id.into(), ..Default::default() };
    Ok(page.call(request).await?.disputes.pop())
}

pub async fn page(page: Page) -> Reply {
    let (open, more_open) = list(&page, "open", &[DisputeStatus::Open]).await?;
    let (settled, more_settled) = list(&page, "settled", &[DisputeStatus::Upheld, DisputeStatus::Amended]).await?;
    let mut open_rows = Vec::new();
    for dispute in &open {
        let after_sequence = dispute.sequence - 1;
        let request = pb::ListEventsRequest {
            campaign: page.id(),
            after_sequence,
            page_size: 1,
            narrate: true,
            ..Default::default()
        };
        let disputed = page.call(request).await?.events.pop().unwrap_or_default();
        let what = html! { (claim(&page, dispute, WORDS_BYTES)) small { (brief(&disputed.story)) } };
        let rule = page.href_with(&format!("/amend/{}", dispute.sequence), &[("dispute", &dispute.id)]);
        open_rows.push((what, html! { @if page.is_running() { a.button.primary href=(rule) { "Rule on it" } } }));
    }
    let settled_rows = settled.iter().map(|dispute| {
        let outcome = if dispute.status() == DisputeStatus::Amended { "Amended" } else { "The record stands" };
        let revert = page.href(&format!("/amend/{}", dispute.resolved_sequence));
        let ruling = html! { p { span.tag { (outcome) } " " (fit(&dispute.ruling, WORDS_BYTES)) " " (parts::event_link(&page, dispute.resolved_sequence)) } };
        (html! { (claim(&page, dispute, WORDS_BYTES)) (ruling) }, html! { @if page.is_running() { a.button href=(revert) { "Revert" } } })
    });
    let content = html! {
        div.heading { h1 { "Disputes" } }
        (parts::rows("open", "Open", "Nothing is in dispute. Any roll can be disputed from where it is shown.", open_rows.into_iter().chain(more_open)))
        (parts::rows("settled", "Rulings", "", settled_rows.chain(more_settled)))
    };
    Ok(layout::campaign(&page, "/disputes", "Disputes", content))
}

pub fn claim(page: &Page, dispute: &pb::Dispute, most_bytes: usize) -> Markup {
    let shown = fit(&dispute.claim, most_bytes);
    html! {
        p {
            strong { (short(&dispute.opened_by)) } " disputes " (parts::event_link(page, dispute.sequence)) ": " q { (shown) }
            @if shown != dispute.claim { " " a href=(page.href(&format!("/audit/{}", dispute.opened_sequence))) { "Read all of it" } }
        }
    }
}
