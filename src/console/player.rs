//! A player's own contacts, tasks and actions, made for a phone.

use maud::{Markup, html};

use super::{
    clip::{brief, short},
    layout,
    listing::listing,
    matters,
    page::Page,
    parts,
    screens::{Scope, Screens, pair_buttons},
};
use crate::{pb::RequestKind, wording::phrases::list};

pub fn page(page: &Page, screens: &dyn Screens, feed: Markup) -> Markup {
    let agenda = page.agenda();
    let own: Vec<_> = page.state.characters.iter().filter(|row| page.caller.plays(&row.id)).collect();
    let mut pairs = Vec::from_iter(own.iter().flat_map(|row| agenda.rule_set.pairs_of(&page.state, &row.id)));
    pairs.sort_by_key(|(character, npc)| (*npc, *character));
    let contact = |&(character, npc): &(&str, &str)| {
        let name = html! { strong { (agenda.names.npc(npc)) } @if own.len() > 1 { " for " (agenda.names.character(character)) } };
        let cell = parts::standing(page, &agenda.brief(character, npc).unwrap_or_default());
        let link = html! { a.contact href=(page.href(&format!("/contacts/{character}/{npc}"))) { span { (name) } span.standing { (cell) } } };
        (link, pair_buttons(page, screens, character, npc))
    };
    let names: Vec<&str> = own.iter().map(|row| row.name.as_str()).collect();
    let scope = Scope { includes: &|character, _| page.caller.plays(character), says_if_none: false };
    let content = html! {
        div #heading.heading data-region {
            div {
                h1 { (if names.is_empty() { page.caller.token.name.clone() } else { brief(&list(&names)).into() }) }
                @for row in &own { p.muted { @if own.len() > 1 { (short(&row.name)) ": " } (agenda.character(row)) } }
            }
            div.actions {
                @for row in own.iter().filter(|row| page.acts_for(&row.id) && !row.inactive) {
                    @let label = if own.len() > 1 { format!("Change {}'s sheet", short(&row.name)) } else { "Change my sheet".into() };
                    (parts::opens(page, &label, "makeRequest", &[("character", &row.id), ("kind", RequestKind::Sheet.as_str_name())]))
                }
            }
        }
        div.columns {
            div.stack {
                (matters::cards(page, screens, &agenda, scope))
                (matters::answers(page, &agenda))
                (listing(page, "mine", "Your contacts").main().or_say("You have no contacts yet.").of(pairs, contact))
            }
            (feed)
        }
    };
    layout::campaign(page, "", "Mine", content)
}
