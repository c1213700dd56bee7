//! Contacts: characters against NPCs, and the people themselves.

use maud::{Markup, html};

use super::{
    form_data::FormData,
    layout,
    page::Page,
    parts::{self, opens, rows, sends},
    reply::Reply,
    rulesets,
    screens::Screens,
};
use crate::{
    pb, require,
    wording::{Agenda, phrases::list},
};

pub async fn page(page: Page) -> Reply {
    let screens = rulesets::screens(page.state.rule_set())?;
    let agenda = page.agenda();
    let state = &page.state;
    let is_gm = page.is_running();
    let grid = html! {
        @if !page.has_pairs() {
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
                                    @let cell = agenda.brief(&character.id, &npc.id);
                                    td.unmet[cell.is_none()].blank[cell.is_none() && !is_gm] data-label=(character.name) {
                                        @if let Some(brief) = &cell { a.standing href=(href) { (parts::standing(&page, brief)) } }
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

    let content = html! {
        div #heading.heading data-region {
            h1 { "Contacts" }
            @if is_gm {
                div.actions {
                    (opens(&page, "Add a character", "addCharacter", &[]))
                    (opens(&page, "Add an NPC", "addNpc", &[]))
                    (screens.contacts_buttons(&page))
                    @if in_play(state).count() > 1 { (parts::posts(&page.href("/level-up"), "Level up the party", &[])) }
                }
            }
        }
        (parts::card("grid", screens.grid_title(), grid))
        (screens.contacts_cards(&agenda))
        div.columns {
            (rows("characters", "Characters", "Nobody has joined yet.", state.characters.iter().map(|row| character(&page, screens, &agenda, row))))
            (rows("npcs", "NPCs", "There are none yet.", state.npcs.iter().map(|row| npc(&page, screens, row))))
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
    Ok(parts::told(&page.execute(&posted, steps).await?))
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
                (sends(page, "Take out of play", "setCharacterActive", &[id[0], ("active", "false")]))
            }
        }
    };
    (html! { strong { (row.name) } small { (agenda.character(row)) } }, actions)
}

fn npc(page: &Page, screens: &dyn Screens, row: &pb::Npc) -> (Markup, Markup) {
    let id = [("npc", row.id.as_str())];
    let facts: Vec<String> =
        [list(&row.types)].into_iter().chain(screens.npc_notes(row)).filter(|fact| !fact.is_empty()).collect();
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
