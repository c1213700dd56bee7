//! An NPC's own page: who they are, who knows them, whom they are linked to, and their story.

use maud::{Markup, html};

use super::{
    clip::{brief, fit, short},
    feed, layout,
    listing::{Most, Window, listing},
    matters,
    page::Page,
    parts::{self, opens, sends},
    reply::Reply,
    rulesets,
    screens::{Scope, Screens},
};
use crate::{
    pb, refusal,
    wording::{Agenda, phrases::list},
};

const LONGEST_TEXT_BYTES: usize = 16 << 10;
const MOST_TAGS: Most = Most { rows: 60, bytes: 12 << 10 };

pub async fn page(page: Page) -> Reply {
    let row =
        page.state.npc_known_as(page.segment("npc")).ok_or_else(|| refusal!(UnknownNpc, "there is no such NPC"))?;
    let (screens, agenda) = (rulesets::screens(page.state.rule_set())?, page.agenda());
    let about_them = pb::ListEventsRequest { npc: row.id.clone(), page_size: 40, ..Default::default() };
    let (events, earlier) = feed::latest(&page, about_them).await?;
    let name = agenda.names.npc(&row.id);
    let links = page.state.links.iter().filter(|link| link.npc == row.id || link.other == row.id);
    let scope = Scope { includes: &|_, npc| npc == row.id, says_if_none: false };
    let content = html! {
        div #heading.heading data-region {
            div { p.eyebrow { a href=(page.href("/contacts")) { "Contacts" } } h1 { (name) } }
            div.actions { (buttons(&page, row)) }
        }
        div.columns {
            div.stack {
                (parts::card("person", "Who they are", person(&page, screens, &agenda, row)))
                (known_by(&page, &agenda, &row.id))
                (listing(&page, "links", "Links").of(links, |link| link_row(&page, link)))
                (matters::cards(&page, screens, &agenda, scope))
            }
            (parts::card("history", "Their story", html! {
                (feed::feed(&page, &events))
                @if !earlier.is_empty() { p { a href=(page.href_with("/story", &[("npc", &row.id)])) { "Earlier events" } } }
            }))
        }
    };
    Ok(layout::campaign(&page, "/contacts", name, content))
}

/// The GM's usual two.
pub fn edit_buttons(page: &Page, row: &pb::Npc) -> Markup {
    let id = ("npc", row.id.as_str());
    html! {
        @if page.is_running() {
            (opens(page, "Edit", "updateNpc", &[id]))
            @if row.available {
                (opens(page, "Mark unavailable", "setNpcAvailability", &[id, ("available", "false")]))
            } @else { (sends(page, "Mark available", "setNpcAvailability", &[id, ("available", "true")])) }
        }
    }
}

fn buttons(page: &Page, row: &pb::Npc) -> Markup {
    let id = ("npc", row.id.as_str());
    let own = page.state.characters.iter().filter(|row| page.acts_for(&row.id) && !row.inactive);
    html! {
        (edit_buttons(page, row))
        @if page.is_running() {
            (opens(page, "Add a note", "addNote", &[id]))
            @if page.state.npcs.len() > 1 { (opens(page, "Link to another NPC", "linkNpcs", &[id])) }
            @if row.unmet { (opens(page, "Remove or merge", "removeNpc", &[id])) }
        } @else {
            @for character in own {
                (opens(page, &format!("Ask the GM, for {}", short(&character.name)), "makeRequest", &[("character", &character.id), id]))
            }
        }
    }
}

fn person(page: &Page, screens: &dyn Screens, agenda: &Agenda, row: &pb::Npc) -> Markup {
    let persona = row.persona.clone().unwrap_or_default();
    let sheet = agenda.rule_set.npc_facts(row).into_iter().map(|(_, value)| value.trim_matches(['(', ')']).to_owned());
    let types = page.state.npc_row(&row.id).filter(|_| !page.caller.is_gm()).map(|row| list(&row.types));
    let facts: Vec<String> =
        types.into_iter().chain(sheet).chain(screens.npc_notes(row)).filter(|fact| !fact.is_empty()).collect();
    let public = persona.tags.iter().map(|tag| (tag, ""));
    let tags = Vec::from_iter(public.chain(persona.secret_tags.iter().map(|tag| (tag, " (secret)"))));
    let tag = |(tag, more): &(&String, &str)| html! { a.tag href=(page.href_with("/contacts", &[("tag", tag)])) { (short(tag)) (more) } };
    let (tags, more_tags) = Window::new(page, "tags", tags.len()).draw(&tags, MOST_TAGS, "Tags", tag);
    html! {
        @if persona.description.is_empty() { p.muted { "They have no description yet." } }
        @else { p.described { (fit(&persona.description, LONGEST_TEXT_BYTES)) } }
        div.actions {
            @if row.unmet { span.tag { "unknown to the table" } }
            @if !row.available { span.tag.grave { "unavailable" } }
            (tags)
        }
        (more_tags)
        @if !facts.is_empty() { small { (fit(&facts.join(" · "), LONGEST_TEXT_BYTES)) } }
        @if !row.notes.is_empty() { small.notes { span.tag { "secret" } " " (fit(&row.notes, LONGEST_TEXT_BYTES)) } }
    }
}

fn known_by(page: &Page, agenda: &Agenda, npc: &str) -> Markup {
    let mut known: Vec<_> = page.state.characters.iter().filter_map(|row| agenda.known_by(&row.id, npc)).collect();
    known.sort_by_key(|row| -row.standing);
    let row = |row: &pb::KnownBy| {
        let href = page.href(&format!("/contacts/{}/{npc}", row.character));
        (html! { a.contact href=(href) { strong { (brief(&row.story)) } } }, html! {})
    };
    listing(page, "known", "Who knows them").or_say("Nobody does yet.").of(known, row)
}

pub fn link_row(page: &Page, link: &pb::NpcLink) -> (Markup, Markup) {
    let what = html! {
        (parts::npc_link(page, &link.npc)) " (" (short(&link.relation)) " " (parts::npc_link(page, &link.other)) ")"
        @if !link.public { " " span.tag { "secret" } }
    };
    let both = [("npc", &*link.npc), ("other", &link.other)];
    let actions = html! {
        @if page.is_running() {
            @if !link.public { (sends(page, "Make it public", "linkNpcs", &[both[0], both[1], ("relation", &link.relation), ("public", "true")])) }
            (sends(page, "Take away", "unlinkNpcs", &both))
        }
    };
    (what, actions)
}
