//! A player's own contacts, tasks and actions, made for a phone.

use maud::{Markup, html};

use super::{
    layout,
    page::Page,
    parts,
    screens::{Scope, Screens, pair_buttons},
};
use crate::wording::phrases::list;

pub fn page(page: &Page, screens: &dyn Screens, feed: Markup) -> Markup {
    let agenda = page.agenda();
    let own: Vec<_> = page.state.characters.iter().filter(|row| page.caller.plays(&row.id)).collect();
    let mut pairs = agenda.rule_set.pairs(&page.state);
    pairs.retain(|(character, _)| page.caller.plays(character));
    pairs.sort_by_key(|(character, npc)| (*npc, *character));
    let contacts = pairs.into_iter().filter_map(|(character, npc)| {
        let name = html! { strong { (agenda.names.npc(npc)) } @if own.len() > 1 { " for " (agenda.names.character(character)) } };
        let cell = parts::standing(page, &agenda.brief(character, npc)?);
        let link = html! { a.contact href=(page.href(&format!("/contacts/{character}/{npc}"))) { span { (name) } span.standing { (cell) } } };
        Some((link, pair_buttons(page, screens, character, npc)))
    });
    let names: Vec<&str> = own.iter().map(|row| row.name.as_str()).collect();
    let scope = Scope { includes: &|character, _| page.caller.plays(character), says_if_none: false };
    let content = html! {
        div #heading.heading data-region {
            div {
                h1 { (if names.is_empty() { page.caller.token.name.clone() } else { list(&names) }) }
                @for row in &own { p.muted { @if own.len() > 1 { (row.name) ": " } (agenda.character(row)) } }
            }
        }
        div.columns {
            div.stack {
                (screens.matters(page, &agenda, scope))
                (parts::rows("mine", "Your contacts", "You have no contacts yet.", contacts))
            }
            (feed)
        }
    };
    layout::campaign(page, "", "Mine", content)
}
