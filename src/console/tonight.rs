//! Tonight: the date, what needs attention, and the live feed.

use maud::{Markup, html};

use super::{
    feed, files, forecast, layout, matters,
    page::Page,
    parts::{self, rows, sends},
    player,
    reply::{Reply, sentence},
    rulesets,
    screens::{Scope, Screens},
};
use crate::{
    pb::{self, Role},
    wording::{Agenda, backups::is_worrying},
};

pub async fn page(page: Page) -> Reply {
    let (events, _) = feed::latest(&page, pb::ListEventsRequest { page_size: 40, ..Default::default() }).await?;
    let feed = parts::card(
        "feed",
        "What has happened",
        html! { (feed::feed(&page, &events)) p { a href=(page.href("/story")) { "The whole story" } } },
    );
    let screens = rulesets::screens(page.state.rule_set())?;
    if page.caller.role() == Role::Player {
        return Ok(player::page(&page, screens, feed));
    }
    let agenda = page.agenda();
    let state = &page.state;
    let backups = if page.is_running() { Some(page.call(pb::GetBackupStatusRequest {}).await?) } else { None };
    let content = html! {
        div #heading.heading data-region {
            div { p.eyebrow { "Tonight · " (agenda.session()) } h1 { (sentence(&state.date).trim_end_matches('.')) } }
            @if page.is_running() { div.actions { (parts::opens(&page, "Add a note", "addNote", &[])) (session_button(&page)) } }
        }
        div #backups data-region hidden[!backups.as_ref().is_some_and(is_worrying)] { @if let Some(status) = backups.filter(is_worrying) { (files::backup_status(&status)) } }
        div.columns {
            div.stack {
                (first_steps(&page, &agenda))
                (matters::cards(&page, screens, &agenda, Scope { includes: &|_, _| true, says_if_none: true }))
                @if page.is_running() { (advance(&page, screens, &agenda)) }
                (screens.tonight_cards(&page, &agenda))
            }
            (feed)
        }
    };
    Ok(layout::campaign(&page, "", "Tonight", content))
}

fn first_steps(page: &Page, agenda: &Agenda) -> Markup {
    let is_new = page.is_running() && agenda.rule_set.pairs(&page.state).is_empty();
    let step = (
        html! { "Add the characters and the people they know, then record a meeting." },
        html! { a.button href=(page.href("/contacts")) { "Go to Contacts" } a.button href={ (page.href("/settings")) "#files" } { "Import a roster" } },
    );
    rows("first-steps", "First steps", "", is_new.then_some(step))
}

fn session_button(page: &Page) -> Markup {
    if page.state.session_open {
        sends(page, "End session", "endSession", &[])
    } else {
        sends(page, "Start session", "startSession", &[])
    }
}

fn advance(page: &Page, screens: &dyn Screens, agenda: &Agenda) -> Markup {
    let spans = [("1 day", 1), ("3 days", 3), ("1 week", 7), ("30 days", 30)];
    parts::card(
        "advance",
        "Advance time",
        html! {

            form method="post" action=(page.href("/do")) {
                input type="hidden" name="command" value="advanceTime";
                div.line { (parts::input("until", "Days, or a date", "", if page.state.calendar.is_some() { "12, 2w or a date" } else { "12, 2w or day 40" })) button.primary { "Advance" } }
                div.actions { @for (label, days) in spans { button name="days" value=(days) { (label) } } }
                div.outcome role="alert" {}
                @if let Some(options) = screens.advance_options(page, agenda) { details { summary { "Options and physical dice" } (options) } }
            }
            details { summary { "What would a long absence bring?" } (forecast::form(page)) }
        },
    )
}
