//! Contacts: characters against NPCs, and the people themselves.

use maud::{Markup, html};

use super::{
    clip::{brief, short},
    feed,
    form_data::FormData,
    grid, layout,
    listing::listing,
    npc,
    page::Page,
    parts::{self, opens, sends},
    reply::Reply,
    rulesets,
    screens::Screens,
};
use crate::{
    pb, require,
    wording::{Agenda, phrases::list},
};

/// An NPC's own page has the rest.
const MOST_TAGS: usize = 4;

pub async fn page(page: Page) -> Reply {
    let screens = rulesets::screens(page.state.rule_set())?;
    let agenda = page.agenda();
    let state = &page.state;
    let is_gm = page.is_running();
    let found = grid::found(&page);
    let content = html! {
        div #heading.heading data-region {
            h1 { "Contacts" }
            div.actions {
                @if is_gm {
                    (opens(&page, "Add a character", "addCharacter", &[]))
                    (opens(&page, "Add an NPC", "addNpc", &[]))
                    (screens.contacts_buttons(&page))
                    @if in_play(state).count() > 1 { (parts::posts(&page.href("/level-up"), "Level up the party", &[])) }
                }
                a.button href=(page.href("/web")) { "See the web" }
            }
        }
        (grid::filters(&page, "/contacts"))
        (parts::card("grid", screens.grid_title(), grid::grid(&page, &agenda, &found)))
        (screens.contacts_cards(&page, &agenda))
        div.columns {
            (listing(&page, "characters", "Characters").main().or_say("Nobody has joined yet.").of(found.characters, |row| character(&page, screens, &agenda, row)))
            (listing(&page, "npcs", "NPCs").main().or_say(if state.npcs.is_empty() { "There are none yet." } else { "None matches." }).of(found.npcs, |row| npc_row(&page, screens, row)))
        }
    };
    Ok(layout::campaign(&page, "/contacts", "Contacts", content))
}

fn in_play(state: &pb::State) -> impl Iterator<Item = &pb::Character> {
    state.characters.iter().filter(|row| !row.inactive)
}

pub async fn level_up_party(page: Page, posted: FormData) -> Reply {
    let level_up =
        |row: &pb::Character| pb::Step::of(pb::LevelUp { character: row.id.clone(), ..Default::default() }, Vec::new());
    let steps: Vec<pb::Step> = in_play(&page.state).map(level_up).collect();
    require!(!steps.is_empty(), UnknownCharacter, "no character is in play");
    Ok(feed::told(&page, &page.execute(&posted, steps).await?))
}

fn character(page: &Page, screens: &dyn Screens, agenda: &Agenda, row: &pb::Character) -> (Markup, Markup) {
    let id = [("character", row.id.as_str())];
    let actions = html! {
        @if page.is_running() {
            (opens(page, "Edit", "updateCharacter", &id))
            @if row.inactive {
                (sends(page, "Bring back", "setCharacterActive", &[id[0], ("active", "true")]))
            } @else {
                (opens(page, "Level up", "levelUp", &id))
                (screens.character_buttons(page, row))
                (opens(page, "Adjust", "adjustCharacter", &id))
                (opens(page, "Take out of play", "setCharacterActive", &[id[0], ("active", "false")]))
            }
        }
    };
    (html! { strong { (agenda.names.character(&row.id)) } small { (agenda.character(row)) } }, actions)
}

fn npc_row(page: &Page, screens: &dyn Screens, row: &pb::Npc) -> (Markup, Markup) {
    let facts: Vec<String> =
        [list(&row.types)].into_iter().chain(screens.npc_notes(row)).filter(|fact| !fact.is_empty()).collect();
    let public_tags = row.persona.as_ref().map_or(0, |persona| persona.tags.len());
    let what = html! {
        strong { (parts::npc_link(page, &row.id)) } @if row.needs_gm { " " span.tag { "needs details" } }
        @for (place, tag) in row.tags().enumerate().take(MOST_TAGS) { " " span.tag { (short(tag)) @if place >= public_tags { " (secret)" } } }
        small { (brief(&facts.join(" · "))) }
        @if !row.notes.is_empty() { small.notes { (brief(&row.notes)) } }
    };
    (what, npc::edit_buttons(page, row))
}
