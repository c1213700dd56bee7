//! Settings, and its cards for house rules and the calendar.

use maud::{Markup, html};
use serde_json::Map;

use super::{
    actions, feed, files, form_data::FormData, housekeeping, imports, invitations, layout, page::Page, parts,
    reply::Reply,
};
use crate::{
    calendar,
    pb::{self, Role},
    refusal, require,
};

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let invited = invitations::invited(&page).await?;
    let files = files::panel(&page).await?;
    let backups = page.call(pb::GetBackupStatusRequest {}).await?;
    let content = html! {
        div #heading.heading data-region {
            h1 { "Settings" }
            div.actions { (invitations::party_button(&page)) @if page.caller.role() == Role::Admin { a.button href="/#new" { "New campaign" } } }
        }
        div.columns {
            div.stack {
                (parts::card("invite", "Invite someone", invitations::form(&page)))
                (invited)
                (housekeeping::card(&page)?)
                (parts::card("calendar", "Calendar", calendar_form(&page)))
            }
            div.stack {
                (parts::card("house-rules", "House rules", html! { (actions::form(&page, "setHouseRules", Map::new())?) (from_the_past(&page)) }))
                (parts::card("files", "Files", html! { (files::backup_status(&backups)) (files) }))
            }
        }
    };
    Ok(layout::campaign(&page, "/settings", "Settings", content))
}

fn from_the_past(page: &Page) -> Markup {
    html! {
        details {
            summary { "Apply a house rule from a past point" }
            form method="post" action=(page.href("/house-rule-from")) {
                div.line { (parts::input("point", "From an event, a day or a session", "", "57, day 12, session 3")) button { "Pick the rule" } }
                div.outcome role="alert" {}
            }
        }
    }
}

fn calendar_form(page: &Page) -> Markup {
    let first_date = page.names().date(1);
    let is_gregorian =
        |own: &pb::Calendar| calendar::gregorian_from(&first_date).is_ok_and(|other| other.message() == own);
    let (current, start) = match &page.state.calendar {
        None => ("none", ""),
        Some(own) if is_gregorian(own) => ("gregorian", &*first_date),
        Some(_) => ("file", ""),
    };
    let own_name = page.state.calendar.as_ref().filter(|own| current == "file" && !own.name.is_empty());
    let own_label = own_name.map_or("A setting's own".into(), |own| format!("A setting's own: {}", own.name));
    let option = |value: &str, label: &str, detail: Markup| {
        html! { div.option { label.tick { input type="radio" name="kind" value=(value) checked[value == current]; span { (label) } } div.detail { (detail) } } }
    };
    html! {
        p.muted { "Today is " (page.state.date) ". A calendar changes only how days are shown." }
        form method="post" action=(page.href("/calendar")) enctype="multipart/form-data" {
            (option("gregorian", "Gregorian", parts::input("start", "The date of day 1", start, "1 March 1925")))
            (option("file", &own_label, html! {
                (imports::chooser("Calendar file (TOML, Simple Calendar or Seasons & Stars)", ".toml,.json"))
                (parts::input("ownStart", "The date of day 1, if not the file's", "", ""))
            }))
            (option("none", "Plain day numbers", html! {}))
            (parts::submit("Set the calendar"))
        }
    }
}

pub async fn set_calendar(page: Page, posted: FormData) -> Reply {
    let mut notes = Vec::new();
    let start = Some(posted.text("ownStart")).filter(|start| !start.is_empty());
    let calendar = match posted.text("kind") {
        "gregorian" => Some(calendar::gregorian_from(posted.text("start"))?),
        "file" => Some(calendar::read_file(imports::chosen(&posted)?, start, &mut notes)?),
        "none" => None,
        _ => return Err(refusal!(MissingField, "pick a calendar").into()),
    };
    let command = pb::SetCalendar { calendar: calendar.map(|calendar| calendar.message().clone()) };
    if command.calendar == page.state.calendar {
        return Ok(html! { p { "Nothing was changed." } });
    }
    let answer = page.execute(&posted, vec![pb::Step::of(command, Vec::new())]).await?;
    Ok(html! { (feed::told(&page, &answer)) (feed::warnings(&page, &notes, &[])) })
}
