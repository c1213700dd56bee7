//! Audit: the rolls, each explained; the story; verification; and moving the view into the past.

use axum::response::Response;
use maud::{Markup, html};

use super::{
    clip::{fit, short},
    feed,
    form_data::FormData,
    imports, layout,
    listing::listing,
    page::Page,
    parts, pickers,
    reply::{Reply, go_to, sentence},
    terms,
};
use crate::{
    error::Result,
    pb,
    service::WholeState,
    wording::{
        Names,
        phrases::{self, count, grouped, provenance},
        point,
    },
};

const FILTERS: [&str; 6] = ["character", "npc", "session", "kind", "from", "to"];

fn filtered(page: &Page) -> Result<pb::ListEventsRequest> {
    let query = &page.query;
    let day = |name| {
        Some(query.text(name))
            .filter(|text| !text.is_empty())
            .map_or(Ok(0), |text| point::past_day(text, page.names().calendar(), page.state.day))
    };
    Ok(pb::ListEventsRequest {
        character: query.text("character").into(),
        npc: query.text("npc").into(),
        session: query.number("session", "the session")?.unwrap_or(0),
        kinds: query.all("kind").filter(|kind| !kind.is_empty()).map(String::from).collect(),
        from_day: day("from")?,
        to_day: day("to")?,
        page_token: query.text("page").into(),
        ..Default::default()
    })
}

fn filter_form(page: &Page, path: &str) -> Markup {
    let query = &page.query;
    let any = || [("", "Any")].into_iter();
    let kinds = page.rule_set.checks.iter().filter_map(|kind| Some((kind.event, kind.label?)));
    let fields = html! {
        (pickers::filter(page, "character", "Character"))
        (pickers::filter(page, "npc", "NPC"))
        (parts::select("kind", "Kind", query.text("kind"), any().chain(kinds)))
        (parts::input("session", "Session", query.text("session"), ""))
        (parts::input("from", "From day", query.text("from"), ""))
        (parts::input("to", "To day", query.text("to"), ""))
    };
    parts::filters(page, path, fields)
}

fn older(page: &Page, path: &str, token: &str) -> Markup {
    let query: Vec<(&str, &str)> =
        FILTERS.iter().map(|name| (*name, page.query.text(name))).chain([("page", token)]).collect();
    html! { @if !token.is_empty() { a.button href=(page.href_with(path, &query)) { "Older" } } }
}

/// A slip in a filter shows beside the filters, which keep what was typed.
fn or_refusal(listing: Result<Markup>) -> Markup {
    listing.unwrap_or_else(|error| html! { p.refusal { (sentence(&error.message)) } })
}

async fn rolls(page: &Page) -> Result<Markup> {
    let pb::ListEventsRequest { character, npc, session, kinds, from_day, to_day, page_token, .. } = filtered(page)?;
    let request =
        pb::ListRollsRequest { character, npc, session, kinds, from_day, to_day, page_token, ..Default::default() };
    let request = pb::ListRollsRequest {
        campaign: page.id(),
        page_size: 25,
        newest_first: true,
        as_of_sequence: page.state.sequence,
        ..request
    };
    let answer = page.call(request).await?;
    let names = page.names();
    Ok(html! {
        @if answer.rolls.is_empty() { p.muted { "No rolls match." } }
        ol.rolls {
            @for roll in &answer.rolls {
                @let with = names.counterpart(roll);
                li.superseded[roll.superseded] {
                    a href=(page.href(&format!("/audit/{}", roll.sequence))) {
                        (parts::face(roll))
                        span { strong { (short(names.roller(roll))) } ", " (roll.purpose) @if !with.is_empty() { " · " (short(with)) }
                            small { "#" (roll.sequence) " · " (names.date(roll.day)) " · " (provenance(roll)) } }
                    }
                    @if !roll.superseded { (parts::dispute_link(page, roll.sequence)) }
                }
            }
        }
        div.actions { (older(page, "/audit", &answer.next_page_token)) a.button href=(page.href("/story")) { "The whole story" } }
    })
}

pub async fn page(page: Page) -> Reply {
    let head = if page.at == 0 {
        page.state.sequence
    } else {
        page.call(pb::GetCheckpointRequest { campaign: page.id(), ..Default::default() }).await?.sequence
    };
    let travel = html! {
        form method="post" action=(page.href("/travel")) {
            label.field { span { "Event " output { "#" (page.state.sequence) } " of " (head) } input type="range" name="event" min="1" max=(head) value=(page.state.sequence); }
            div.line { (parts::input("point", "Or an event, a day or a session", "", "57, day 12, session 3")) button { "Go there" } }
            div.outcome role="alert" {}
        }
    };
    let content = html! {
        div.heading { h1 { "Audit" } }
        div.columns.lead {
            (parts::card("rolls", "Rolls", html! { (filter_form(&page, "/audit")) (or_refusal(rolls(&page).await)) }))
            div.stack {
                (parts::card("travel", "See the past", travel))
                section.card { h2 { "Verification" } div data-load=(page.href("/verification")) aria-live="polite" { p.muted { "Checking the log…" } } }
                section.card { h2 { "A saved checkpoint" } (checkpoint_form(&page)) }
                section.card { h2 { "Luck" } div data-load=(page.href("/luck")) { p.muted { "Counting…" } } }
            }
        }
    };
    Ok(layout::campaign(&page, "/audit", "Audit", content))
}

pub async fn story(page: Page) -> Reply {
    let listing = async {
        let (events, token) = feed::latest(&page, pb::ListEventsRequest { page_size: 100, ..filtered(&page)? }).await?;
        Ok(html! { (feed::feed(&page, &events)) (older(&page, "/story", &token)) })
    };
    let body = html! { (filter_form(&page, "/story")) (or_refusal(listing.await)) };
    let content = html! { div.heading { h1 { "The whole story" } } (parts::card("story", "Newest first", body)) };
    Ok(layout::campaign(&page, "/audit", "The whole story", content))
}

pub async fn travel(page: Page, posted: FormData) -> Reply<Response> {
    let now = page
        .app
        .call(&page.caller, WholeState(pb::GetStateRequest { campaign: page.id(), ..Default::default() }))
        .await?;
    let text = Some(posted.text("point")).filter(|text| !text.is_empty()).unwrap_or(posted.text("event"));
    let point = point::parse(text, Names::of(&now.state).calendar(), now.state.day)?;
    let sequence = page
        .app
        .call(&page.caller, WholeState(pb::GetStateRequest { campaign: page.id(), ..point }))
        .await?
        .state
        .sequence;
    Ok(go_to(&page.href_with(
        if posted.is_on("toWeb") { "/web" } else { "/audit" },
        &[("at", &if sequence >= now.state.sequence { String::new() } else { sequence.to_string() })],
    )))
}

async fn verify(page: &Page, since_last: bool) -> Result<(Markup, bool)> {
    let answer = page.call(pb::VerifyCampaignRequest { campaign: page.id(), since_last, ..Default::default() }).await?;
    let verdict = html! {
        @if answer.ok {
            p.good {
                "Verified: " (count(answer.sequence as i64, "event")) " hash to the signed root"
                @if answer.replayed == answer.sequence { ", and replay to what is shown." }
                @else { ". The last full check replayed the first " (grouped(answer.replayed as i64)) "." }
            }
        }
        @for problem in &answer.problems { p.refusal { "Verification failed: " (problem) } }
    };
    Ok((verdict, answer.ok))
}

/// It goes on from the last check.
pub async fn verification(page: Page) -> Reply {
    let (verdict, is_ok) = verify(&page, true).await?;
    Ok(html! {
        form method="post" action=(page.href("/verification")) data-keep {
            div.outcome { (verdict) }
            p.muted { "A saved checkpoint shows later that no roll was changed or removed. It can't show that a roll was fair." }
            div.actions {
                @if is_ok { a.button href=(page.href("/download/checkpoint")) download { "Save a checkpoint" } }
                button { "Check the whole log again" }
            }
        }
    })
}

fn checkpoint_form(page: &Page) -> Markup {
    html! {
        form method="post" action=(page.href("/checkpoint")) enctype="multipart/form-data" data-keep {
            (imports::chooser("The file that you saved", ""))
            details { summary { "Or paste its text" } label.field { span { "Checkpoint" } textarea name="text" rows="6" {} } }
            p.muted { "The server does this check. " code { "campaign-ledger verify --checkpoint" } " does it on your own machine, and trusts nobody." }
            (parts::submit("Check it"))
        }
    }
}

pub async fn check_checkpoint(page: Page, posted: FormData) -> Reply {
    let pasted = posted.text("text");
    let checkpoint =
        if pasted.is_empty() { encoding_rs::UTF_8.decode(imports::chosen(&posted)?).0.into() } else { pasted.into() };
    let finding =
        page.call(pb::CheckCheckpointRequest { campaign: page.id(), checkpoint, ..Default::default() }).await?;
    let class = match finding.verdict() {
        pb::CheckpointVerdict::Holds => "good",
        pb::CheckpointVerdict::Restored => "warning",
        _ => "refusal",
    };
    Ok(html! { p class=(class) { (sentence(&finding.message)) } })
}

pub async fn full_verification(page: Page) -> Reply {
    Ok(verify(&page, false).await?.0)
}

pub async fn explanation(page: Page) -> Reply {
    let sequence = page.sequence()?;
    let answer = page.call(pb::ExplainEventRequest { campaign: page.id(), sequence, ..Default::default() }).await?;
    let number = sequence.to_string();
    let is_secret = answer.event.as_ref().is_some_and(|event| event.secret);
    let sealed = if is_secret { sequence } else { answer.sealed_sequence };
    let amend = page.href(&format!("/amend/{sequence}"));
    let disputes = listing(&page, "disputed", "In dispute").of(&answer.disputes, |dispute| {
        let is_to_rule_on = page.is_running() && dispute.status() == pb::DisputeStatus::Open;
        let rule = page.href_with(&format!("/amend/{sequence}"), &[("dispute", &dispute.id)]);
        (
            html! { (fit(&phrases::disputed(dispute), 4_000)) },
            html! { @if is_to_rule_on { a.button.primary href=(rule) { "Rule on it" } } },
        )
    });
    let actions = html! {
        @if let Some(event) = &answer.event { (parts::reroll_buttons(&page, event)) }
        @if page.may_dispute() { (parts::opens(&page, "Dispute", "openDispute", &[("sequence", &number)])) }
        @if page.is_running() && answer.restorable { a.button href=(page.href_with(&format!("/amend/{sequence}"), &[("change", "restore")])) { "Restore" } }
        @if page.is_running() && answer.amendable { a.button href=(amend) { "Amend" } }
        @else if page.is_running() && answer.revertible { a.button href=(amend) { "Revert" } }
        @if page.is_running() && sealed > 0 { (parts::opens(&page, "Show the table its secrets", "unsealEvent", &[("sequence", &sealed.to_string())])) }
        @if page.is_running() { (parts::opens(&page, "Redact its words", "redactEvent", &[("sequence", &number)])) }
        a.button href=(page.href_with("/contacts", &[("at", &answer.played_sequence.to_string())])) { "See the campaign as it was then" }
    };
    let content = html! {
        div #heading.heading data-region { div { p.eyebrow { a href=(page.href("/audit")) { "Audit" } } h1 { "Event #" (sequence) } } div.actions { (actions) } }
        (disputes)
        div.columns {
            (parts::card("why", "Term by term", html! { (terms::story(&page, &answer, 64 << 10)) (terms::to_read(&page, &answer)) }))
            (parts::card("followed", "Its command, and what followed", feed::feed(&page, &answer.command_events)))
        }
    };
    Ok(layout::campaign(&page, "/audit", &format!("Event #{sequence}"), content))
}
