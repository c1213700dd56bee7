//! One character and one NPC: where they stand, how they got there, and what can be done.

use maud::{Markup, html};

use super::{
    charts, layout,
    page::{Page, Reply},
    parts::{self, opens, sends},
    tonight,
};
use crate::{
    audit::{agenda::Agenda, diff},
    pb::{self, ConnectionStatus, ContactOrigin, RelationshipStatus},
};

/// The page tells this many of the latest events. The chart has all that the API gives.
const TOLD: usize = 60;

pub async fn page(page: Page) -> Reply {
    let (character, npc, state) = (page.segment("character"), page.segment("npc"), &page.state);
    let request = pb::ExplainRelationshipRequest {
        campaign: page.id(),
        character: character.into(),
        npc: npc.into(),
        as_of_sequence: state.sequence,
    };
    let (history, agenda) = (page.call(request).await?, Agenda::of(state));
    let relationship = state.relationships.iter().find(|row| row.character == character && row.npc == npc);
    let connection = state.connections.iter().find(|row| row.character == character && row.npc == npc);
    let facts = relationship
        .map(|row| diff::relationship(&agenda.names, row))
        .or(connection.map(|row| diff::connection(&agenda.names, row)));
    let events: Vec<pb::Event> = history.steps[history.steps.len().saturating_sub(TOLD)..]
        .iter()
        .filter_map(|step| step.event.clone())
        .collect();
    let (title, pair) = (
        format!("{} and {}", agenda.names.character(character), agenda.names.npc(npc)),
        [("character", character), ("npc", npc)],
    );
    let standing = html! {
        @if let Some(row) = facts {
            dl.facts { @for (name, value) in row.facts.iter().filter(|(_, value)| !value.is_empty()) { div { dt { (name.trim_end_matches(':')) } dd { (value) } } } }
        } @else { p.muted { "They have no standing yet." } }
        div.actions {
            @if let Some(row) = connection { (own_actions(&page, row)) }
            @if page.is_running() && page.is_trust() { (trust_actions(&page, &pair, relationship)) }
            @if page.is_running() && !page.is_trust() { (points_actions(&page, &pair, connection)) }
        }
    };
    let content = html! {
        div #heading.heading data-region { div { p.eyebrow { a href=(page.href("/contacts")) { "Contacts" } } h1 { (title) } } }
        div.columns {
            div.stack {
                (parts::card("standing", "Where they stand", standing))
                (parts::card("chart", if page.is_trust() { "Trust over time" } else { "Depth over time" }, charts::standing(&page, &agenda.names, &history.steps)))
                (tonight::matters(&page, &agenda, |c, n| (c, n) == (character, npc), false))
            }
            (parts::card("history", "How they got here", html! {
                (parts::feed(&page, &events))
                @if history.steps.len() > TOLD { p { a href=(page.href_with("/story", &pair)) { "Earlier events" } } }
            }))
        }
    };
    Ok(layout::campaign(&page, "/contacts", &title, content))
}

fn trust_actions(page: &Page, pair: &[(&str, &str); 2], row: Option<&pb::Relationship>) -> Markup {
    let status = row.map_or(RelationshipStatus::Acquaintance, pb::Relationship::status);
    let with = |field: (&'static str, &str), label, command| opens(page, label, command, &[pair[0], pair[1], field]);
    let is = |statuses: &[RelationshipStatus]| statuses.contains(&status);
    html! {
        @if is(&[RelationshipStatus::Active]) { a.button.primary href=(page.href_with("/ask", &[("pair", &format!("{}/{}", pair[0].1, pair[1].1))])) { "Ask for a task" } }
        @if is(&[RelationshipStatus::Acquaintance, RelationshipStatus::Active]) { (opens(page, "Record an interaction", "recordInteraction", pair)) }
        @if is(&[RelationshipStatus::Active]) { (sends(page, "Keep in touch", "keepInTouch", pair)) }
        @if is(&[RelationshipStatus::Active, RelationshipStatus::InTrouble]) {
            (with(("trust", &row.map_or(2, |row| row.trust).to_string()), "Set Trust", "setTrust"))
        } @else {
            (with(("trust", "2"), "Grant as a contact", "grantContact"))
        }
        @if let Some(row) = row {
            (with(("policy", row.decay_policy().as_str_name()), "Decay", "setDecayPolicy"))
            @if row.restorable { (opens(page, "Restore", "restoreContact", pair)) }
        }
        @if is(&[RelationshipStatus::Active]) { (opens(page, "End", "endRelationship", pair)) }
    }
}

/// What a player may do with a contact of their own.
pub fn own_actions(page: &Page, row: &pb::Connection) -> Markup {
    let pair = [("character", row.character.as_str()), ("npc", &row.npc)];
    let first_type = ("type", row.types.first().map_or("", String::as_str));
    html! {
        @if page.acts_for(&row.character) && row.status() == ConnectionStatus::Active {
            @if row.usable && row.level >= 2 { (opens(page, "Ask for a service", "requestService", &[pair[0], pair[1], first_type])) }
            @if row.usable && row.level == 3 && !row.declared_this_session { (opens(page, "Call into the field", "declareActivation", &pair)) }
            @if row.level < 3 && (page.caller.is_gm() || row.origin() == ContactOrigin::Backstory) { (opens(page, "Deepen", "deepenContact", &pair)) }
        }
    }
}

fn points_actions(page: &Page, pair: &[(&str, &str); 2], row: Option<&pb::Connection>) -> Markup {
    let encounter = [pair[0], pair[1], ("contributed", "true"), ("disposition", "DISPOSITION_FRIENDLY")];
    html! {
        @if row.is_some_and(|row| row.usable) { (opens(page, "Ask for information", "requestInformation", pair)) }
        (opens(page, "Record an encounter", "recordEncounter", &encounter))
        @if let Some(row) = row.filter(|row| row.status() == ConnectionStatus::Blocked) {
            (opens(page, "Resolve the story feat", "resolveStoryFeat", &[pair[0], ("storyFeat", &row.story_feat)]))
        }
        @if row.is_some_and(|row| row.status() == ConnectionStatus::Active) {
            (opens(page, "Revise", "reviseContact", pair)) (opens(page, "Retire", "retireContact", pair))
        } @else {
            (opens(page, "Grant from the backstory", "grantBackstoryContact", pair)) (opens(page, "Enter from earlier days", "grantConnection", pair))
        }
    }
}
