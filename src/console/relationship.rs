//! One character and one NPC: where they stand, how they got there, and what can be done.

use maud::html;

use super::{
    charts,
    clip::fit,
    feed, layout, matters,
    page::Page,
    parts,
    reply::Reply,
    rulesets,
    screens::{Scope, pair_buttons},
};
use crate::pb;

/// The page tells this many of the latest events. The chart has all that the API gives.
const TOLD: usize = 60;

pub async fn page(page: Page) -> Reply {
    let character = page.segment("character");
    let npc = page.state.npc_known_as(page.segment("npc")).map_or(page.segment("npc"), |row| &row.id);
    let request = pb::ExplainRelationshipRequest {
        campaign: page.id(),
        character: character.into(),
        npc: npc.into(),
        as_of_sequence: page.state.sequence,
        ..Default::default()
    };
    let history = page.call(request).await?;
    let latest_steps = &history.steps[history.steps.len().saturating_sub(TOLD)..];
    let events: Vec<pb::Event> = latest_steps.iter().filter_map(|step| step.event.clone()).collect();
    let screens = rulesets::screens(page.state.rule_set())?;
    let agenda = page.agenda();
    let title = agenda.names.pair(character, npc);
    let standing = html! {
        @if let Some(row) = agenda.pair(character, npc) {
            dl.facts { @for (name, value) in row.that_apply() { div { dt { (name.trim_end_matches(':')) } dd { (fit(value, 4_000)) } } } }
        } @else { p.muted { "They have no standing yet." } }
        div.actions { (pair_buttons(&page, screens, character, npc)) }
    };
    let scope = Scope { includes: &|who, whom| who == character && whom == npc, says_if_none: false };
    let content = html! {
        div #heading.heading data-region { div { p.eyebrow { a href=(page.href("/contacts")) { "Contacts" } " · " (parts::npc_link(&page, npc)) } h1 { (title) } } }
        div.columns {
            div.stack {
                (parts::card("standing", "Where they stand", standing))
                (parts::card("chart", screens.chart_title(), charts::standing(&page, &agenda.names, &history.steps)))
                (matters::cards(&page, screens, &agenda, scope))
            }
            (parts::card("history", "How they got here", html! {
                (feed::feed(&page, &events))
                @if history.steps.len() > TOLD { p { a href=(page.href_with("/story", &[("character", character), ("npc", npc)])) { "Earlier events" } } }
            }))
        }
    };
    Ok(layout::campaign(&page, "/contacts", &title, content))
}
