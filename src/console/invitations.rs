//! Inviting people with links and QR codes, and showing them out. An answer with a `#sheet-body` opens in a dialog.

use axum::extract::State;
use maud::{Markup, PreEscaped, html};
use qrcode::{EcLevel, QrCode, render::svg};

use super::{
    clip::{brief, short},
    form_data::FormData,
    headers::Origin,
    layout,
    listing::listing,
    page::Page,
    parts, pickers,
    reply::Reply,
    session::Member,
    site::Console,
};
use crate::{
    error::Result,
    exchange::cells::items,
    limits,
    pb::{self, Role},
    refusal, require,
    wording::{
        links::Invitation,
        phrases::{list, plain, timestamp},
    },
};

pub fn party_button(page: &Page) -> Markup {
    let in_play = page.state.characters.iter().filter(|row| !row.inactive).count();
    html! { @if (1..=limits::PARTY).contains(&in_play) { (parts::posts(&page.href("/party"), "Invite the party", &[])) } }
}

pub fn form(page: &Page) -> Markup {
    let roles = [("ROLE_PLAYER", "Player"), ("ROLE_VIEWER", "Viewer"), ("ROLE_GM", "GM")];
    html! {
        form method="post" action=(page.href("/invite")) data-may-repeat {
            div.fields {
                (parts::input("name", "Name", "", "the character's"))
                (parts::select("role", "Role", "", roles))
                (parts::input("days", "Days until it ends", "", "never"))
                (pickers::ticks(page, "characters", "A player's characters", ""))
            }
            (parts::submit("Invite"))
        }
    }
}

async fn live_tokens(page: &Page) -> Result<Vec<pb::Token>> {
    let mut tokens = page.call(pb::ListTokensRequest { campaign: page.id(), ..Default::default() }).await?.tokens;
    tokens.retain(|token| !token.revoked);
    Ok(tokens)
}

pub async fn invited(page: &Page) -> Result<Markup> {
    let card = listing(page, "invited", "Invited").main().or_say("Nobody has been invited yet.");
    Ok(card.of(live_tokens(page).await?, |token| row(page, token)))
}

/// Enough to tell it from another invitation of the same person.
fn described(page: &Page, token: &pb::Token) -> Markup {
    let names = page.names();
    let characters: Vec<&str> = token.characters.iter().map(|id| names.character(id)).collect();
    html! {
        strong { (token.name) }
        small {
            @if token.role() == Role::Gm { "GM" } @else { (plain(token.role())) }
            @if !characters.is_empty() { " of " (brief(&list(&characters))) }
            " · invited " (timestamp(token.create_time))
            @if token.expire_time.is_some() { " · until " (timestamp(token.expire_time)) }
        }
    }
}

fn row(page: &Page, token: &pb::Token) -> (Markup, Markup) {
    let id = [("token", token.token_id.as_str())];
    let actions = html! {
        @if token.role() != Role::Gm { a.button href=(page.href_with("", &[("as", &token.token_id)])) { "See it as they do" } }
        (parts::posts(&page.href("/link"), "New link", &id))
        a.button data-sheet href=(page.href_with("/revoke", &id)) { "Revoke" }
    };
    (described(page, token), actions)
}

fn code(invitation: &Invitation, whose: &str) -> Markup {
    let code = QrCode::with_error_correction_level(&invitation.url, EcLevel::L).ok().filter(|_| invitation.travels);
    html! {
        @if let Some(code) = code {
            div.qr role="img" aria-label={ "QR code for " (whose) } { (PreEscaped(code.render::<svg::Color>().module_dimensions(1, 1).build())) }
        }
    }
}

fn advice(invitation: &Invitation) -> Markup {
    html! {
        @if let Some(advice) = invitation.advice {
            p.warning { @for (place, part) in advice.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } } }
        }
    }
}

fn to_copy(label: &str, text: &str) -> Markup {
    html! { div.line { label.field { span { (label) } input readonly value=(text); } button type="button" data-copy { "Copy" } } }
}

fn sheet(title: &str, invitation: &Invitation, note: &str, more: Markup) -> Markup {
    html! {
        section #sheet-body.card {
            h1 #sheet-title { (title) }
            (code(invitation, "signing in"))
            (advice(invitation))
            (to_copy("Link", &invitation.url))
            p.muted { (note) }
            (more)
        }
    }
}

async fn link_sheet(page: &Page, origin: &str, token_id: String, token: Option<&str>) -> Reply {
    let name = live_tokens(page).await?.into_iter().find(|token| token.token_id == token_id).unwrap_or_default().name;
    let link = page.call(pb::CreateSignInLinkRequest { campaign: page.id(), token_id }).await?;
    let more = html! {
        @if let Some(token) = token {
            details { summary { "For the command line or another frontend" } (to_copy("Token (it is not shown again)", token)) }
        }
    };
    let note = "It signs one browser in, within a week. Opening it to check does not use it up.";
    Ok(sheet(&format!("For {}", short(&name)), &Invitation::of(&link, origin), note, more))
}

pub async fn invite(page: Page, Origin(origin): Origin, posted: FormData) -> Reply {
    page.check_live()?;
    let role = Role::from_str_name(posted.text("role")).unwrap_or_default();
    let characters: Vec<String> = posted.all("characters").flat_map(items).map(String::from).collect();
    require!(role != Role::Player || !characters.is_empty(), MissingField, "tick the player's character");
    require!(role == Role::Player || characters.is_empty(), InvalidField, "only a player has characters; untick them");
    let days = limits::optional("the number of days", posted.number("days", "the days")?, limits::DAYS)?;
    let expire_time =
        days.map(|days| pb::Timestamp { seconds: pb::now().seconds + i64::from(days) * 86_400, nanos: 0 });
    let name = posted.text("name").into();
    let made = page
        .call(pb::CreateTokenRequest { campaign: page.id(), name, role: role.into(), characters, expire_time })
        .await?;
    link_sheet(&page, &origin, made.token_id, Some(&made.token)).await
}

pub async fn link(page: Page, Origin(origin): Origin, posted: FormData) -> Reply {
    page.check_live()?;
    require!(!posted.text("token").is_empty(), MissingField, "pick whom the link is for");
    link_sheet(&page, &origin, posted.text("token").into(), None).await
}

pub async fn party(page: Page, Origin(origin): Origin) -> Reply {
    page.check_live()?;
    let party = page.call(pb::InvitePartyRequest { campaign: page.id() }).await?.invitations;
    let party: Vec<(String, Invitation)> =
        party.into_iter().map(|row| (row.name, Invitation::of(&row.link.unwrap_or_default(), &origin))).collect();
    Ok(html! {
        section #sheet-body.card.broad {
            h1 #sheet-title { "The party" }
            @if let Some((_, first)) = party.first() { (advice(first)) }
            div.party {
                @for (name, invitation) in &party {
                    div.stack { h2 { (short(name)) } (code(invitation, name)) (to_copy(&format!("{}'s link", short(name)), &invitation.url)) }
                }
            }
            p.muted { "Each signs one browser in, within a week." }
        }
    })
}

pub async fn add_device(State(console): State<Console>, Member(caller): Member, Origin(origin): Origin) -> Reply {
    let link = console.app.call(&caller, pb::CreateSignInLinkRequest::default()).await?;
    let note = "It signs one more browser in as you, so keep it to yourself. This one stays signed in.";
    Ok(sheet("Add a device", &Invitation::of(&link, &origin), note, html! {}))
}

pub async fn revoke_page(page: Page) -> Reply {
    let tokens = live_tokens(&page).await?;
    let token = tokens.iter().find(|token| token.token_id == page.query.text("token"));
    let token = token.ok_or_else(|| refusal!(UnknownToken, "that invitation has ended already"))?;
    let content = html! {
        section #sheet-body.card {
            h1 #sheet-title { "Revoke this invitation?" }
            form method="post" action=(page.href("/revoke")) {
                input type="hidden" name="token" value=(token.token_id);
                p { (described(&page, token)) }
                ul.stakes {
                    @if token.token_id == page.caller.token.token_id { li { strong { "It is your own." } } }
                    li { "They are signed out on every device, and their links and their token stop working." }
                    li { "Undo does not bring it back. You can invite them again, and what they played stays." }
                }
                (parts::submit("Revoke"))
            }
        }
    };
    Ok(layout::campaign(&page, "/settings", "Revoke", content))
}

pub async fn revoke(page: Page, posted: FormData) -> Reply {
    page.check_live()?;
    page.call(pb::RevokeTokenRequest { campaign: page.id(), token_id: posted.text("token").into() }).await?;
    Ok(html! { p { "Revoked. They are signed out everywhere." } })
}
