//! A player's own contacts, tasks and actions, made for a phone.

use maud::{Markup, html};

use super::{contacts, layout, page::Page, parts, relationship, tonight};
use crate::audit::{agenda::Agenda, story::words::list};

pub fn page(page: &Page, feed: Markup) -> Markup {
    let (agenda, state) = (Agenda::of(&page.state), &page.state);
    let own: Vec<_> = state.characters.iter().filter(|row| page.caller.plays(&row.id)).collect();
    let cells = contacts::cells(&agenda);
    let contacts = cells.iter().filter(|((_, character), _)| page.caller.plays(character)).map(|((npc, character), cell)| {
        let name = html! { strong { (agenda.names.npc(npc)) } @if own.len() > 1 { " for " (agenda.names.character(character)) } };
        let connection = state.connections.iter().find(|row| row.character == *character && row.npc == *npc);
        let link = html! { a.contact href=(page.href(&format!("/contacts/{character}/{npc}"))) { span { (name) } span.standing { (cell) } } };
        (link, html! { @if let Some(row) = connection { (relationship::own_actions(page, row)) } })
    });
    let names: Vec<&str> = own.iter().map(|row| row.name.as_str()).collect();
    let content = html! {
        div #heading.heading data-region {
            div {
                h1 { (if names.is_empty() { page.caller.token.name.clone() } else { list(&names) }) }
                @for row in &own { p.muted { @if own.len() > 1 { (row.name) ": " } (agenda.character(row)) } }
            }
        }
        div.columns {
            div.stack {
                (tonight::matters(page, &agenda, |character, _| page.caller.plays(character), false))
                (parts::rows("mine", "Your contacts", "You have no contacts yet.", contacts))
            }
            (feed)
        }
    };
    layout::campaign(page, "", "Mine", content)
}
