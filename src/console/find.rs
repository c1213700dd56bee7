//! What the search box leads to.

use maud::{Markup, html};

use super::{
    clip::{brief, fit, short},
    layout,
    page::Page,
    parts,
    reply::{Reply, sentence},
};
use crate::{pb, wording::phrases::grouped};

const HITS: i32 = 25;
/// An NPC's own page has the rest.
const MOST_KNOWN_BY: usize = 8;

pub async fn page(page: Page) -> Reply {
    let text = page.query.text("q");
    let request = pb::SearchRequest {
        campaign: page.id(),
        text: text.into(),
        page_size: HITS,
        page_token: page.query.text("found").into(),
        as_of_sequence: page.state.sequence,
        ..Default::default()
    };
    let found = match page.call(request).await {
        _ if text.is_empty() => {
            html! { p.muted { "Type a name, a skill, a type, a tag, or a word from a description or a note." } }
        }
        Ok(answer) => hits(&page, &answer),
        Err(error) => html! { p.refusal { (sentence(&error.message)) } },
    };
    let content =
        html! { div.heading { h1 { "Search" } } (parts::card("found", &format!("“{}”", short(text)), found)) };
    Ok(layout::campaign(&page, "/contacts", "Search", content))
}

fn hits(page: &Page, answer: &pb::SearchResponse) -> Markup {
    html! {
        @if answer.hits.is_empty() { p.muted { "Nothing matches." } }
        @else { ul.rows { @for found in &answer.hits { (parts::row((hit(page, found), html! {}))) } } }
        @if !answer.next_page_token.is_empty() {
            p.paging {
                span.muted { (grouped(answer.total)) " match in all" }
                a.button href=(page.href_here("found", &answer.next_page_token)) { "Next" }
            }
        }
    }
}

fn hit(page: &Page, hit: &pb::SearchHit) -> Markup {
    let more = hit.known_by.len().saturating_sub(MOST_KNOWN_BY) + hit.known_by_omitted as usize;
    html! {
        strong { @if hit.npc.is_empty() { (short(&hit.title)) } @else { (parts::npc_link(page, &hit.npc)) } }
        small { (brief(&hit.matches.join(" · "))) }
        div.known {
            @for row in hit.known_by.iter().take(MOST_KNOWN_BY) {
                a href=(page.href(&format!("/contacts/{}/{}", row.character, hit.npc))) { (fit(&row.story, 240)) }
            }
            @if more > 0 { span.muted { "and " (more) " more" } }
            @if hit.known_by.is_empty() && !hit.npc.is_empty() { span.muted { "Nobody's contact yet" } }
        }
    }
}
