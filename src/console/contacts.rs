//! Contacts: characters against NPCs, and the people themselves.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    layout,
    page::{Page, Reply},
    parts::{self, opens, rows, sends},
};
use crate::{
    audit::{agenda::Agenda, story::words},
    pb::{self, ConnectionStatus, RelationshipStatus},
};

/// Each pair's standing, by NPC and then character.
pub fn cells<'a>(agenda: &Agenda<'a>) -> BTreeMap<(&'a str, &'a str), Markup> {
    let cell = |pips: Option<Markup>, (what, note): (String, String), is_grave: bool| {
        html! { span.level { @if let Some(pips) = pips { (pips) } (what) } small.grave[is_grave] { (note) } }
    };
    let relationships = agenda.state.relationships.iter().map(|row| {
        let is_current = matches!(row.status(), RelationshipStatus::Active | RelationshipStatus::InTrouble);
        (
            (&*row.npc, &*row.character),
            cell(is_current.then(|| parts::pips(row.trust, 5)), agenda.relationship(row), row.trouble.is_some()),
        )
    });
    let connections = agenda.state.connections.iter().map(|row| {
        let pips = (row.status() == ConnectionStatus::Active).then(|| parts::pips(row.level, 3));
        ((&*row.npc, &*row.character), cell(pips, agenda.connection(row), false))
    });
    relationships.chain(connections).collect()
}

pub async fn page(page: Page) -> Reply {
    let (agenda, state, is_gm) = (Agenda::of(&page.state), &page.state, page.is_running());
    let cells = cells(&agenda);
    let meeting = if page.is_trust() { "recordInteraction" } else { "recordEncounter" };
    let grid = html! {
        @if state.npcs.is_empty() || state.characters.is_empty() {
            p.muted { "Once there is a character and an NPC, their standing shows here." }
        } @else {
            div.scroll tabindex="0" role="group" aria-label="Characters against NPCs" {
                table.grid {
                    thead { tr { th scope="col" { "NPC" } @for row in &state.characters { th scope="col" { (row.name) } } } }
                    tbody {
                        @for npc in &state.npcs {
                            tr {
                                th scope="row" { (npc.name) @if !npc.available { small.grave { "unavailable" } } @else if npc.unmet { small { "unknown to the table" } } }
                                @for character in &state.characters {
                                    @let href = page.href(&format!("/contacts/{}/{}", character.id, npc.id));
                                    @let cell = cells.get(&(&*npc.id, &*character.id));
                                    td.unmet[cell.is_none()].blank[cell.is_none() && !is_gm] data-label=(character.name) {
                                        @if let Some(cell) = cell { a.standing href=(href) { (cell) } }
                                        @else if is_gm { a.standing href=(href) aria-label={ "Introduce " (character.name) " to " (npc.name) } { "+" } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    let offers = state.connections.iter().filter_map(|row| Some((html! { (agenda.offer(row)?) }, html! {})));
    let content = html! {
        div #heading.heading data-region {
            h1 { "Contacts" }
            @if is_gm {
                div.actions {
                    (opens(&page, "Add a character", "addCharacter", &[]))
                    (opens(&page, "Add an NPC", "addNpc", &[]))
                    @if !page.is_trust() { (opens(&page, "Roll up an NPC", "generateNpc", &[])) }
                    @if !state.npcs.is_empty() && !state.characters.is_empty() {
                        (opens(&page, if page.is_trust() { "Record an interaction" } else { "Record an encounter" }, meeting, &[("contributed", "true"), ("disposition", "DISPOSITION_FRIENDLY")]))
                    }
                }
            }
        }
        (parts::card("grid", if page.is_trust() { "Trust" } else { "Connections" }, grid))
        (rows("offers", "Offers", "", offers))
        div.columns {
            (rows("characters", "Characters", "Nobody has joined yet.", state.characters.iter().map(|row| character(&page, &agenda, row))))
            (rows("npcs", "NPCs", "There are none yet.", state.npcs.iter().map(|row| npc(&page, row))))
        }
    };
    Ok(layout::campaign(&page, "/contacts", "Contacts", content))
}

fn character(page: &Page, agenda: &Agenda, row: &pb::Character) -> (Markup, Markup) {
    let id = [("character", row.id.as_str())];
    let actions = html! {
        @if page.is_running() {
            (opens(page, "Edit", "updateCharacter", &id))
            @if row.inactive {
                (sends(page, "Bring back", "setCharacterActive", &[id[0], ("active", "true")]))
            } @else {
                (opens(page, "Level up", "levelUp", &id))
                @if !page.is_trust() { (opens(page, "Hero points", "adjustHeroPoints", &[id[0], ("change", "1")])) }
                (opens(page, "Adjust", "adjustCharacter", &id))
                (sends(page, "Take out of play", "setCharacterActive", &[id[0], ("active", "false")]))
            }
        }
    };
    (html! { strong { (row.name) } small { (agenda.character(row)) } }, actions)
}

fn npc(page: &Page, row: &pb::Npc) -> (Markup, Markup) {
    let id = [("npc", row.id.as_str())];
    let worked_out = row
        .trust_sheet
        .as_ref()
        .map(|_| format!("gear {}, Minimum Risk {}", words::gold(row.gear_value), row.minimum_risk));
    let facts =
        [words::list(&row.types), row.species.clone(), row.service_branch.clone(), worked_out.unwrap_or_default()];
    let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    let what = html! {
        strong { (row.name) } @if row.needs_gm { " " span.tag { "needs details" } }
        small { (facts.join(" · ")) }
        @if !row.notes.is_empty() { small.notes { (row.notes) } }
    };
    let (label, becomes) = if row.available { ("Mark unavailable", "false") } else { ("Mark available", "true") };
    (
        what,
        html! { @if page.is_running() { (opens(page, "Edit", "updateNpc", &id)) (sends(page, label, "setNpcAvailability", &[id[0], ("available", becomes)])) } },
    )
}
