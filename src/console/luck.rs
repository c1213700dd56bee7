//! Luck: a chart of each roller's d20s.

use maud::{Markup, html};

use super::{
    charts,
    clip::short,
    layout,
    listing::{Most, Window},
    page::Page,
    parts,
    reply::Reply,
};
use crate::{
    error::Result,
    game::spelling::key,
    pb::{self, LuckVerdict, luck_group::Subject},
    wording::past,
    wording::phrases::{count, grouped},
};

/// How many charts the Audit page has.
const FIRST: usize = 12;
const MOST: Most = Most { rows: 48, bytes: 200 << 10 };

fn is_odd(group: &pb::LuckGroup) -> bool {
    !matches!(group.verdict(), LuckVerdict::WithinChance | LuckVerdict::TooFewRolls)
}

/// The sources come first, then whoever's dice look odd, the characters, and the NPCs who have rolled most.
async fn report(page: &Page) -> Result<pb::GetLuckResponse> {
    let request = pb::GetLuckRequest { campaign: page.id(), as_of_sequence: page.state.sequence, ..Default::default() };
    let mut answer = page.call(request).await?;
    answer.groups.retain(|group| group.rolls > 0);
    answer.groups.sort_by_key(|group| match group.subject {
        Some(Subject::Source(_)) => (0, 0),
        _ if is_odd(group) => (1, 0),
        Some(Subject::Character(_)) => (2, 0),
        _ => (3, -group.rolls),
    });
    Ok(answer)
}

fn totals(answer: &pb::GetLuckResponse) -> Markup {
    html! {
        p.muted { "Each d20 against a fair die, which is the dashed line. In all: " (count(answer.overrides, "GM override")) ", and " (count(answer.undone, "roll")) " undone." }
        @if let Some(sentence) = past::in_all(answer.second_thoughts) { p { (sentence) } }
    }
}

fn figure(group: &pb::LuckGroup) -> Markup {
    html! {
        figure {
            figcaption { strong { (short(&group.name)) } " " span.tag.grave[is_odd(group)] { (group.summary) } }
            (charts::histogram(group))
            small { (count(group.rolls, "roll")) ", mean " (format!("{:.1}", group.mean)) " · " (count(group.overrides, "override")) " · " (group.undone) " undone" }
        }
    }
}

/// The card on the Audit page.
pub async fn first(page: Page) -> Reply {
    let answer = report(&page).await?;
    Ok(html! {
        (totals(&answer))
        div.luck { @for group in answer.groups.iter().take(FIRST) { (figure(group)) } }
        @if answer.groups.len() > FIRST { p { a href=(page.href("/luck/all")) { "All " (grouped(answer.groups.len() as i64)) " charts" } } }
    })
}

pub async fn page(page: Page) -> Reply {
    let mut answer = report(&page).await?;
    let wanted = key(page.query.text("find"));
    answer.groups.retain(|group| wanted.is_empty() || key(&group.name).contains(&wanted));
    let (figures, links) = Window::new(&page, "from", answer.groups.len()).draw(&answer.groups, MOST, "Charts", figure);
    let content = html! {
        div.heading { div { p.eyebrow { a href=(page.href("/audit")) { "Audit" } } h1 { "Luck" } } }
        (parts::filters(&page, "/luck/all", parts::input("find", "Name", page.query.text("find"), "")))
        (parts::card("luck", "Every roller", html! { (totals(&answer)) div.luck { (figures) } (links) }))
    };
    Ok(layout::campaign(&page, "/audit", "Luck", content))
}
