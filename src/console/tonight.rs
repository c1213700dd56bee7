//! Tonight: the date, what needs attention, and the live feed.

use maud::{Markup, html};

use super::{
    forms, layout,
    page::{Page, Reply, sentence},
    parts::{self, opens, rows, sends},
    player,
};
use crate::{
    audit::agenda::Agenda,
    pb::{self, Role, TaskStatus},
};

/// A card shows this many tasks that are open to negotiate. A relationship's page has its own.
const OPEN_TASKS: usize = 8;

pub async fn page(page: Page) -> Reply {
    let (events, _) = parts::latest(&page, pb::ListEventsRequest { page_size: 40, ..Default::default() }).await?;
    let feed = parts::card(
        "feed",
        "What has happened",
        html! { (parts::feed(&page, &events)) p { a href=(page.href("/story")) { "The whole story" } } },
    );
    if page.caller.role() == Role::Player {
        return Ok(player::page(&page, feed));
    }
    let (agenda, state) = (Agenda::of(&page.state), &page.state);
    let last = if page.is_running() {
        Some(page.call(pb::GetLastCommandRequest { campaign: page.id() }).await?)
    } else {
        None
    };
    let attention = state.attention.iter().map(|row| (html! { (agenda.attention(row)) }, html! {}));
    let content = html! {
        div #heading.heading data-region {
            div { p.eyebrow { "Tonight · " (agenda.session()) } h1 { (sentence(&state.date).trim_end_matches('.')) } }
            @if let Some(last) = &last { div.actions { (second_thoughts(&page, last)) (session_button(&page)) } }
        }
        div.columns {
            div.stack {
                (first_steps(&page))
                (matters(&page, &agenda, |_, _| true, true))
                @if page.is_running() { (advance(&page, &agenda)) }
                (rows("attention", "Risky company in the last 30 days", "", attention))
            }
            (feed)
        }
    };
    Ok(layout::campaign(&page, "", "Tonight", content))
}

fn first_steps(page: &Page) -> Markup {
    let state = &page.state;
    let is_new = page.is_running() && state.relationships.is_empty() && state.connections.is_empty();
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

fn second_thoughts(page: &Page, last: &pb::GetLastCommandResponse) -> Markup {
    let expected = last.sequence.to_string();
    let button = |label: &str, change: &str, sequence: u64, story: &str| {
        let fields = [
            ("change", change),
            ("sequence", &sequence.to_string()),
            ("reason", label),
            ("expected", &expected),
            ("skipNewDecay", "true"),
        ];
        html! { @if sequence > 0 { div title=(story) { (parts::posts(&page.href("/amend"), label, &fields)) } } }
    };
    html! {
        (button("Undo", "void", last.undo_sequence, &last.undo_story))
        (button("Redo", "restore", last.redo_sequence, &last.redo_story))
        @if !last.rerollable.is_empty() {
            a.button href=(page.href_with(&format!("/amend/{}", last.undo_sequence), &[("change", "reroll")])) { "Reroll" }
        }
    }
}

fn advance(page: &Page, agenda: &Agenda) -> Markup {
    let mut fading: Vec<_> = page.state.relationships.iter().filter(|row| row.next_decay_day > 0).collect();
    fading.sort_by_key(|row| row.next_decay_day);
    let days =
        |label: &str, days: &str| sends(page, label, "advanceTime", &[("days", days), ("stopOnTrouble", "true")]);
    parts::card(
        "advance",
        "Advance time",
        html! {
            div.actions { (days("1 day", "1")) (days("3 days", "3")) (days("1 week", "7")) (days("30 days", "30")) }
            form method="post" action=(page.href("/do")) {
                input type="hidden" name="command" value="advanceTime";
                div.line { (parts::input("until", "Days, or a date", "", if page.state.calendar.is_some() { "12, 2w or a date" } else { "12, 2w or day 40" })) button.primary { "Advance" } }
                div.outcome role="alert" {}
                details hidden[!page.is_trust()] {
                    summary { "Options and physical dice" }
                    (parts::tick("stopOnTrouble", "Stop when a contact is in trouble", true))
                    (parts::tick("skipDecay", "Skip decay on these days", false))
                    div.fields {
                        @for task in agenda.tasks_due().into_iter().take(10) { (forms::die(&format!("task/{}", task.id), &format!("d20: {}", task.description))) }
                        @for row in fading.into_iter().take(10) {
                            (forms::die(&format!("decay/{}/{}", row.character, row.npc),
                                &format!("Decay d20: {} and {}", agenda.names.character(&row.character), agenda.names.npc(&row.npc))))
                        }
                    }
                }
            }
        },
    )
}

/// The cards of open matters, for the pairs that match.
pub fn matters(page: &Page, agenda: &Agenda, matches: impl Fn(&str, &str) -> bool, say_if_none: bool) -> Markup {
    let (state, is_gm) = (&page.state, page.is_running());
    let none = |text| if say_if_none { text } else { "" };
    let trouble = state.relationships.iter().filter(|row| matches(&row.character, &row.npc)).filter_map(|row| {
        let pair = [("character", &*row.character), ("npc", &row.npc)];
        let actions = html! { @if is_gm { (opens(page, "Get them out", "rectifyTrouble", &pair)) (opens(page, "Abandon", "abandonContact", &pair)) } };
        Some((html! { (agenda.trouble(row)?) }, actions))
    });
    let task = |task: &pb::Task| {
        (html! { strong { (task.description) } small { (agenda.task_terms(task)) } }, task_actions(page, task))
    };
    let is_theirs = |task: &&pb::Task| matches(&task.character, &task.npc);
    let favors = state.tasks.iter().filter(is_theirs).filter_map(|task| {
        Some((
            html! { (agenda.favors(task)?) },
            html! { @if is_gm { (sends(page, "Settle", "settleFavor", &[("task", &task.id)])) } },
        ))
    });
    let calls = state.characters.iter().filter(|row| matches(&row.id, &row.declared_npc)).filter_map(|row| {
        Some((
            html! { (agenda.call(row)?) },
            html! { @if is_gm { (opens(page, "Resolve", "resolveActivation", &[("character", &row.id)])) } },
        ))
    });
    let offers = state.connections.iter().filter(|row| matches(&row.character, &row.npc)).filter_map(|row| {
        let buy = opens(page, "Buy", "acquireContact", &[("character", &row.character), ("npc", &row.npc)]);
        Some((html! { (agenda.offer(row)?) }, html! { @if page.acts_for(&row.character) { (buy) } }))
    });
    let inquiries =
        state.inquiries.iter().filter(|row| !row.delivered && matches(&row.character, &row.npc)).map(|row| {
            let given = [("character", &*row.character), ("npc", &row.npc), ("session", &row.session.to_string())];
            (
                html! { (agenda.inquiry(row)) },
                html! { @if is_gm { (opens(page, "Mark delivered", "markDelivered", &given)) } },
            )
        });
    html! {
        @if page.is_trust() {
            (rows("trouble", "Trouble", "", trouble))
            (rows("due", "Tasks due", none("No task is under way."), agenda.tasks_due().into_iter().filter(is_theirs).map(task)))
            (rows("open", "Open to negotiate", "", agenda.tasks_open().into_iter().filter(is_theirs).take(OPEN_TASKS).map(task)))
            (rows("favors", "Favors owed", "", favors))
        } @else {
            (rows("calls", "Waiting for the GM", "", calls))
            (rows("offers", "Offers", none("Nobody is on offer."), offers))
            (rows("inquiries", "Open inquiries", none("No answer or service is awaited."), inquiries))
        }
    }
}

fn task_actions(page: &Page, task: &pb::Task) -> Markup {
    let (id, is_gm) = ([("task", task.id.as_str())], page.is_running());
    html! {
        @if task.status() != TaskStatus::Underway {
            @if page.acts_for(&task.character) && task.next_ask_day == 0 { (opens(page, "Negotiate", "negotiate", &id)) }
            @if is_gm { (opens(page, "Revise", "reviseTask", &id)) }
        } @else if is_gm {
            (opens(page, "Resolve now", "resolveTask", &id)) (opens(page, "Escalate", "escalateTask", &id))
        }
        @if is_gm { (opens(page, "Cancel", "cancelTask", &id)) }
    }
}
