//! The grid of characters against NPCs, and the filters that it shares with the web.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{
    clip::short,
    listing::{Most, Window},
    page::Page,
    parts, pickers,
};
use crate::{game::spelling::key, pb, wording::Agenda};

const MOST_COLUMNS: usize = 12;
const MOST: Most = Most { rows: 60, bytes: 136 << 10 };
/// A campaign with no more characters and NPCs than this is taken in at a glance, and needs no filter.
const FEW_PEOPLE: usize = 16;

/// Who passes the page's filters.
pub struct Found<'a> {
    /// A player's own come first.
    pub characters: Vec<&'a pb::Character>,
    pub npcs: Vec<&'a pb::Npc>,
}

pub fn found(page: &Page) -> Found<'_> {
    let only = page.query.text("character");
    let mut characters: Vec<_> = page.state.characters.iter().filter(|row| only.is_empty() || row.id == only).collect();
    characters.sort_by_key(|row| !page.caller.plays(&row.id));
    let wanted = key(page.query.text("find"));
    let matches = |npc: &&pb::Npc| {
        wanted.is_empty() || npc.types.iter().chain([&npc.name]).any(|text| key(text).contains(&wanted))
    };
    let tag = page.query.text("tag");
    let has_tag = |npc: &&pb::Npc| tag.is_empty() || npc.has_tag(tag);
    Found { characters, npcs: page.state.npcs.iter().filter(matches).filter(has_tag).collect() }
}

pub fn filters(page: &Page, path: &str) -> Markup {
    let has_tags = page.state.npcs.iter().any(|npc| npc.tags().next().is_some());
    html! {
        @if has_tags || page.state.characters.len() + page.state.npcs.len() > FEW_PEOPLE {
            (parts::filters(page, path, html! {
                @if has_tags { (pickers::filter(page, "tag", "Tag")) }
                (parts::input("find", "NPC's name or type", page.query.text("find"), ""))
                (pickers::filter(page, "character", "Character"))
            }))
        }
    }
}

pub fn grid(page: &Page, agenda: &Agenda, found: &Found) -> Markup {
    if !page.has_pairs() {
        return html! { p.muted { "Once there is a character and an NPC, their standing shows here." } };
    }
    let across = Window::new(page, "columns", found.characters.len());
    let columns = across.part(&found.characters, MOST_COLUMNS);
    // Beside a few of many characters, nearly every NPC would be an empty row.
    let only_known = columns.len() < page.state.characters.len() && found.npcs.len() == page.state.npcs.len();
    let mut npcs = found.npcs.clone();
    if only_known {
        let shown: BTreeSet<&str> = columns.iter().map(|row| row.id.as_str()).collect();
        let pairs = agenda.rule_set.pairs(agenda.state).into_iter();
        let known: BTreeSet<&str> =
            pairs.filter(|(character, _)| shown.contains(character)).map(|(_, npc)| npc).collect();
        npcs.retain(|npc| known.contains(npc.id.as_str()));
    }
    let (rows, more_rows) =
        Window::new(page, "grid", npcs.len()).draw(&npcs, MOST, "NPCs", |npc| row(page, agenda, columns, npc));
    html! {
        (across.links(columns.len(), "Characters"))
        @if only_known { p.muted { "These are the NPCs whom they know. Search by name for any other." } }
        @if npcs.is_empty() { p.muted { "No NPC matches." } } @else {
            div.scroll tabindex="0" role="group" aria-label="Characters against NPCs" {
                table.grid {
                    thead { tr { th scope="col" { "NPC" } @for row in columns { th scope="col" { (short(agenda.names.character(&row.id))) } } } }
                    tbody { (rows) }
                }
            }
        }
        (more_rows)
    }
}

fn row(page: &Page, agenda: &Agenda, columns: &[&pb::Character], npc: &pb::Npc) -> Markup {
    let is_gm = page.is_running();
    let whom = short(agenda.names.npc(&npc.id));
    html! {
        tr {
            th scope="row" { (parts::npc_link(page, &npc.id)) @if !npc.available { small.grave { "unavailable" } } @else if npc.unmet { small { "unknown to the table" } } }
            @for character in columns {
                @let href = page.href(&format!("/contacts/{}/{}", character.id, npc.id));
                @let who = short(agenda.names.character(&character.id));
                @let cell = agenda.brief(&character.id, &npc.id);
                td.unmet[cell.is_none()].blank[cell.is_none() && !is_gm] data-label=(who) {
                    @if let Some(brief) = &cell { a.standing href=(href) { (parts::standing(page, brief)) } }
                    @else if is_gm && !character.inactive { a.standing href=(href) aria-label={ "Introduce " (who) " to " (whom) } { "+" } }
                }
            }
        }
    }
}
