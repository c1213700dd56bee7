//! Settings: invitations, house rules, the calendar, and files.

use maud::{Markup, html};
use serde_json::Map;

use super::{
    actions, clip::brief, files, form_data::FormData, layout, listing::listing, page::Page, parts, pickers,
    reply::Reply,
};
use crate::{
    calendar,
    exchange::cells::items,
    pb::{self, Role},
    refusal, require,
    wording::phrases::{plain, timestamp},
};

pub async fn page(page: Page) -> Reply {
    require!(page.is_running(), NotAllowed, "this page is the GM's, in the present");
    let tokens = page.call(pb::ListTokensRequest { campaign: page.id(), ..Default::default() }).await?.tokens;
    let invited = listing(&page, "invited", "Invited").main().or_say("Nobody has been invited yet.");
    let backups = page.call(pb::GetBackupStatusRequest {}).await?;
    let content = html! {
        div.heading { h1 { "Settings" } @if page.caller.role() == Role::Admin { a.button href="/#new" { "New campaign" } } }
        div.columns {
            div.stack {
                (parts::card("invite", "Invite someone", invite_form(&page)))
                (invited.of(tokens.iter().filter(|token| !token.revoked), |token| invitation(&page, token)))
                (parts::card("calendar", "Calendar", calendar_form(&page)))
            }
            div.stack {
                (parts::card("house-rules", "House rules", html! { (actions::form(&page, "setHouseRules", Map::new())?) (from_the_past(&page)) }))
                (parts::card("files", "Files", html! { (files::backup_status(&backups)) (files::panel(&page)) }))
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

fn invite_form(page: &Page) -> Markup {
    let roles = [("ROLE_PLAYER", "Player"), ("ROLE_VIEWER", "Viewer"), ("ROLE_GM", "GM")];
    html! {
        form method="post" action=(page.href("/invite")) {
            div.fields {
                (parts::input("name", "Name", "", "the character's"))
                (parts::select("role", "Role", "", roles))
                (parts::input("days", "Ends after so many days", "", "never"))
                (pickers::ticks(&page.state, "characters", "A player's characters", ""))
            }
            (parts::submit("Invite"))
        }
    }
}

fn invitation(page: &Page, token: &pb::Token) -> (Markup, Markup) {
    let id = [("token", token.token_id.as_str())];
    let what = html! {
        strong { (token.name) }
        small {
            (plain(token.role())) @if !token.characters.is_empty() { " · " (brief(&token.characters.join(", "))) }
            @if token.expire_time.is_some() { " · until " (timestamp(token.expire_time)) }
        }
    };
    let actions = html! {
        @if token.role() != Role::Gm { a.button href=(page.href_with("", &[("as", &token.token_id)])) { "See it as they do" } }
        (parts::posts(&page.href("/link"), "New link", &id))
        (parts::posts(&page.href("/revoke"), "Revoke", &id))
    };
    (what, actions)
}

/// The script shows an answer with a `#sheet-body` in a dialog, and makes a `data-link` absolute.
async fn link_sheet(page: &Page, token_id: String, token: Option<&str>) -> Reply {
    let link = page.call(pb::CreateSignInLinkRequest { campaign: page.id(), token_id }).await?;
    Ok(html! {
        section #sheet-body.card {
            h1 #sheet-title { "Send them this link" }
            p.muted { "It signs one browser in, once, within a week." }
            div.line { label.field { span { "Link" } input readonly data-link value={ (link.public_url) (link.path) }; } button type="button" data-copy { "Copy" } }
            @if let Some(token) = token {
                details {
                    summary { "For the command line or another frontend" }
                    div.line { label.field { span { "Token (it is not shown again)" } input readonly value=(token); } button type="button" data-copy { "Copy" } }
                }
            }
        }
    })
}

pub async fn invite(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    let role = Role::from_str_name(posted.text("role")).unwrap_or_default();
    let characters: Vec<String> =
        posted.all("characters").flat_map(items).filter(|_| role == Role::Player).map(String::from).collect();
    require!(role != Role::Player || !characters.is_empty(), MissingField, "tick the player's character");
    let expire_time = posted
        .number("days", "the days")?
        .map(|days| pb::Timestamp { seconds: pb::now().seconds + i64::from(days) * 86_400, nanos: 0 });
    let made = page
        .call(pb::CreateTokenRequest {
            campaign: page.id(),
            name: posted.text("name").into(),
            role: role.into(),
            characters,
            expire_time,
        })
        .await?;
    link_sheet(&page, made.token_id, Some(&made.token)).await
}

pub async fn link(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    require!(!posted.text("token").is_empty(), MissingField, "pick whom the link is for");
    link_sheet(&page, posted.text("token").into(), None).await
}

pub async fn revoke(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    page.call(pb::RevokeTokenRequest { campaign: page.id(), token_id: posted.text("token").into() }).await?;
    Ok(html! { p { "Revoked. They are signed out everywhere." } })
}

fn calendar_form(page: &Page) -> Markup {
    let option = |value: &str, label: &str, detail: Markup| {
        html! { div.option { label.tick { input type="radio" name="kind" value=(value) checked[value == "gregorian"]; span { (label) } } div.detail { (detail) } } }
    };
    html! {
        p.muted { "Today is " (page.state.date) ". A calendar changes only how days are shown." }
        form method="post" action=(page.href("/calendar")) enctype="multipart/form-data" {
            (option("gregorian", "Gregorian", parts::input("start", "The date of day 1", "", "1 March 1925")))
            (option("file", "A setting's own", files::chooser("Calendar file (TOML)", ".toml")))
            (option("none", "Plain day numbers", html! {}))
            (parts::submit("Set the calendar"))
        }
    }
}

pub async fn set_calendar(page: Page, posted: FormData) -> Reply {
    let calendar = match posted.text("kind") {
        "gregorian" => Some(calendar::gregorian_from(posted.text("start"))?),
        "file" => Some(calendar::read_toml(&encoding_rs::UTF_8.decode(files::chosen(&posted)?).0)?),
        "none" => None,
        _ => return Err(refusal!(MissingField, "pick a calendar").into()),
    };
    let command = pb::SetCalendar { calendar: calendar.map(|calendar| calendar.message().clone()) };
    Ok(parts::told(&page.execute(&posted, vec![pb::Step::of(command, Vec::new())]).await?))
}
