//! Pieces that several pages share.

use maud::{Markup, html};

use super::{clip::short, page::Page};
use crate::{
    pb::{self, Event},
    wording::Brief,
};

/// A card that the script brings up to date when the campaign changes.
pub fn card(id: &str, title: &str, body: Markup) -> Markup {
    html! { section.card id=(id) data-region { h2 { (title) } (body) } }
}

pub fn row((what, actions): (Markup, Markup)) -> Markup {
    html! { li { div.what { (what) } div.actions { (actions) } } }
}

/// A card of a few rows, each with its buttons. With no rows it says `empty` or, if that is empty too, takes no room.
pub fn rows(id: &str, title: &str, empty: &str, rows: impl IntoIterator<Item = (Markup, Markup)>) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    match (rows.is_empty(), empty) {
        (true, "") => html! { section id=(id) data-region hidden {} },
        (true, _) => card(id, title, html! { p.muted { (empty) } }),
        _ => card(id, title, html! { ul.rows { @for cells in rows { (row(cells)) } } }),
    }
}

/// A form's button, and the place beside it where a refusal shows.
pub fn submit(label: &str) -> Markup {
    html! { div.submit { div.outcome role="alert" {} div.actions { button.primary { (label) } } } }
}

/// A link that opens a command's form, with some of its fields filled.
pub fn opens(page: &Page, label: &str, command: &str, given: &[(&str, &str)]) -> Markup {
    html! { a.button data-sheet href=(page.href_with(&format!("/do/{command}"), given)) { (label) } }
}

/// A button that posts its fields at once.
pub fn posts(action: &str, label: &str, fields: &[(&str, &str)]) -> Markup {
    html! {
        form.inline method="post" action=(action) {
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button { (label) }
        }
    }
}

/// A button that sends a command at once.
pub fn sends(page: &Page, label: &str, command: &str, fields: &[(&str, &str)]) -> Markup {
    posts(&page.href("/do"), label, &[&[("command", command)], fields].concat())
}

pub fn tick(name: &str, label: &str, is_on: bool) -> Markup {
    html! { label.tick { input type="checkbox" name=(name) value="true" checked[is_on]; span { (label) } } }
}

pub fn select<'a>(
    name: &str,
    label: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        div.field {
            label {
                span { (label) }
                select name=(name) { @for (value, text) in options { option value=(value) selected[value == chosen] { (text) } } }
            }
        }
    }
}

pub fn input(name: &str, label: &str, value: &str, hint: &str) -> Markup {
    html! { label.field { span { (label) } input name=(name) value=(value) placeholder=(hint) autocomplete="off"; } }
}

/// What a form that loads a page needs, to keep the point in time and the borrowed view.
pub fn kept_view(page: &Page) -> Markup {
    html! {
        @if page.at > 0 { input type="hidden" name="at" value=(page.at); }
        @if !page.borrowed.is_empty() { input type="hidden" name="as" value=(page.borrowed); }
    }
}

/// An NPC's name, which leads to their page.
pub fn npc_link(page: &Page, npc: &str) -> Markup {
    html! { a.person href=(page.href(&format!("/npcs/{npc}"))) { (short(page.names().npc(npc))) } }
}

/// A form that loads its page again with other filters.
pub fn filters(page: &Page, path: &str, fields: Markup) -> Markup {
    html! {
        form.filters method="get" action={ "/c/" (page.campaign) (path) } {
            (kept_view(page))
            (fields)
            button { "Filter" }
        }
    }
}

pub fn event_link(page: &Page, sequence: u64) -> Markup {
    html! { a.sequence href=(page.href(&format!("/audit/{sequence}"))) { "#" (sequence) } }
}

pub fn dispute_link(page: &Page, sequence: u64) -> Markup {
    html! {
        @if page.may_dispute() {
            a.small data-sheet href=(page.href_with("/do/openDispute", &[("sequence", &sequence.to_string())])) {
                "Dispute" span.unseen { " #" (sequence) }
            }
        }
    }
}

pub fn face(roll: &pb::Roll) -> Markup {
    html! { span.die { b { (roll.face) } small { "d" (roll.sides) } } }
}

/// For the GM, a button for each die of a character's in an event that stands.
pub fn reroll_buttons(page: &Page, event: &Event) -> Markup {
    let Some(last) = page.last.as_ref().filter(|_| !event.superseded) else { return html! {} };
    let names = page.names();
    let is_a_characters =
        |roll: &&pb::Roll| !roll.superseded && matches!(roll.roller, Some(pb::roll::Roller::ByCharacter(_)));
    html! {
        @for roll in event.rolls.iter().filter(is_a_characters) {
            @let fields = [("sequence", &*event.sequence.to_string()), ("roll", &roll.name), ("expected", &last.sequence.to_string())];
            @let label = format!("Hero point: {} rolls again", short(names.roller(roll)));
            // An older roll has later play to change, so that is previewed first.
            @if last.rolls.iter().any(|latest| latest.sequence == event.sequence) { (posts(&page.href("/reroll"), &label, &fields)) }
            @else { a.button href=(page.href_with(&format!("/amend/{}", event.sequence), &[("change", "reroll")])) { (label) "…" } }
        }
    }
}

/// Where a character and an NPC stand, with a pip for each step of the scale.
pub fn standing(page: &Page, brief: &Brief) -> Markup {
    html! {
        span.level {
            @if let Some(filled) = brief.standing {
                span.pips aria-hidden="true" { @for place in 1..=page.rule_set.scale.highest { i.on[place <= filled] {} } }
            }
            (brief.what)
        }
        small.grave[brief.is_grave] { (short(&brief.note)) }
    }
}
