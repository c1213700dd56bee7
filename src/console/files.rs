//! Downloads, archives and backups.

use axum::{
    body::{Body, Bytes},
    extract::{Multipart, State},
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use http::header;
use maud::{Markup, html};

use super::{
    form_data::{FormData, unreadable},
    imports,
    page::Page,
    parts,
    reply::{Reply, go_to},
    session::Member,
    site::Console,
};
use crate::{
    error::Result,
    pb, refusal,
    service::Answers,
    service::{Streamed, Upload},
    wording::{backups, phrases::count, point},
};

const MARKDOWN: &str = "text/markdown; charset=utf-8";

pub async fn panel(page: &Page) -> Result<Markup> {
    // A campaign that was joined late counts sessions that the log doesn't have.
    let kinds = vec![pb::SessionStarted::JSON_NAME.into()];
    let first = pb::ListEventsRequest { campaign: page.id(), kinds, page_size: 1, ..Default::default() };
    let first = page.call(first).await?.events.first().map(|event| event.session);
    let sessions = first.map(|first| first..=page.state.session).filter(|sessions| !sessions.is_empty());
    let link = |what: &str, label: &str| html! { a.button href=(page.href(&format!("/download/{what}"))) download { (label) } };
    Ok(html! {
        h3 { "Take away" }
        div.actions { (link("archive", "Archive")) (link("table-archive", "Archive for the players")) (link("roster", "Roster")) (link("rolls", "Rolls")) }
        @if let Some(sessions) = sessions {
            form method="get" action=(page.href("/download/chronicle")) {
                div.line {
                    label.field { span { "Chronicle of session" } input name="session" type="number" min=(sessions.start()) max=(sessions.end()) value=(sessions.end()) required; }
                    button { "Save as Markdown" }
                }
                (parts::tick("secrets", "With the GM's secrets", false))
            }
        } @else { p.muted { "Once a session has been started here, you can save its chronicle." } }
        details {
            summary { "A chronicle of any range" }
            form method="get" action=(page.href("/download/range")) {
                div.line { (parts::input("from", "From", "", "the start")) (parts::input("to", "To", "", "now")) button { "Save" } }
                p.muted { "Each is an event number, “day 12”, “session 4” or a date." }
                (parts::tick("secrets", "With the GM's secrets too", false))
            }
        }
        h3 { "Bring in" }
        (imports::forms(page))
    })
}

pub async fn download(page: Page) -> Reply<Response> {
    let campaign = page.id();
    let app = &page.app;
    let caller = &page.caller;
    let (suffix, mime, body): (String, _, Body) = match page.segment("what") {
        what @ ("archive" | "table-archive") => {
            let for_table = what != "archive" || !caller.is_gm();
            let pieces = app
                .call(caller, Streamed(pb::ExportArchiveRequest { campaign, for_table, ..Default::default() }))
                .await?;
            (
                if for_table { "-table.ledger" } else { ".ledger" }.into(),
                "application/octet-stream",
                Body::from_stream(pieces.map_ok(|piece| piece.data)),
            )
        }
        "rolls" => {
            let pieces = app.call(caller, Streamed(pb::ExportRollsRequest { campaign, ..Default::default() })).await?;
            ("-rolls.csv".into(), "text/csv; charset=utf-8", Body::from_stream(pieces.map_ok(|piece| piece.data)))
        }
        "roster" => ("-roster.csv".into(), "text/csv; charset=utf-8", roster(&page).await?),
        "chronicle" => {
            let session = page.query.number("session", "the session")?.unwrap_or(page.state.session);
            let request = pb::GetChronicleRequest { session, ..Default::default() };
            (format!("-session-{session}.md"), MARKDOWN, chronicle(&page, request).await?)
        }
        "range" => {
            let end = |name: &str, if_empty: u64| match page.query.text(name) {
                "" => Ok(pb::GetStateRequest { as_of_sequence: if_empty, ..Default::default() }),
                typed => point::parse(typed, page.names().calendar(), page.state.day),
            };
            ("-chronicle.md".into(), MARKDOWN, chronicle(&page, point::range(&end("from", 1)?, &end("to", 0)?)).await?)
        }
        "checkpoint" => {
            let answer = page.call(pb::GetCheckpointRequest { campaign, ..Default::default() }).await?;
            (format!("-{}.checkpoint", answer.sequence), "text/plain; charset=utf-8", answer.checkpoint.into())
        }
        _ => return Err(refusal!(InvalidField, "there is no such file").into()),
    };
    // The name is made of the id, which is safe in a header.
    let disposition = format!("attachment; filename=\"{}{suffix}\"", page.campaign);
    Ok(([(header::CONTENT_TYPE, mime.to_owned()), (header::CONTENT_DISPOSITION, disposition)], body).into_response())
}

async fn chronicle(page: &Page, part: pb::GetChronicleRequest) -> Result<Body> {
    let request = pb::GetChronicleRequest { campaign: page.id(), with_secrets: page.query.is_on("secrets"), ..part };
    Ok(page.call(request).await?.markdown.into())
}

/// The first page is read here, so that a refusal is not sent as a file.
async fn roster(page: &Page) -> Result<Body> {
    let (app, caller) = (page.app.clone(), page.caller.clone());
    let mut request = pb::ExportRosterRequest { campaign: page.id(), page_token: String::new(), ..Default::default() };
    let mut part = page.call(request.clone()).await?;
    let parts: Answers<Bytes> = Box::pin(async_stream::try_stream! {
        loop {
            caller.seat.hold_answer(part.data.len()).await;
            yield part.data;
            if part.next_page_token.is_empty() {
                break;
            }
            request.page_token = part.next_page_token;
            part = app.call(&caller, request.clone()).await?;
        }
    });
    Ok(Body::from_stream(parts))
}

pub fn backup_status(status: &pb::GetBackupStatusResponse) -> Markup {
    html! { p class=(if backups::is_worrying(status) { "refusal" } else { "muted" }) { (backups::tell(status)) } }
}

/// The script sends a form's file last, so the options are known before its first byte.
pub async fn import_archive(
    State(console): State<Console>,
    Member(caller): Member,
    mut form: Multipart,
) -> Reply<Response> {
    let broken = |error: axum::extract::multipart::MultipartError| unreadable(error.status(), &error.body_text());
    let mut options = pb::ImportArchiveRequest::default();
    while let Some(mut part) = form.next_field().await.map_err(broken)? {
        if part.name() != Some("file") {
            let name = part.name().unwrap_or_default().to_owned();
            let mut value = Vec::new();
            while let Some(piece) = part.chunk().await.map_err(broken)? {
                value.extend(piece.iter().take(256 - value.len()));
            }
            options.dry_run |= name == "dryRun";
            if name == "campaign" {
                options.campaign = String::from_utf8_lossy(&value).trim().into();
            }
            continue;
        }
        let dry_run = options.dry_run;
        let pieces = part.map_err(broken).map_ok(move |data| pb::ImportArchiveRequest { data, ..options.clone() });
        let campaign = console.app.call(&caller, Upload::of(pieces)).await?.campaign.unwrap_or_default();
        let checked = html! { p { "The file is sound: " (campaign.name) " has " (count(campaign.sequence as i64, "event")) ". Nothing has changed." } };
        return Ok(if dry_run { checked.into_response() } else { go_to(&format!("/c/{}", campaign.id)) });
    }
    Err(refusal!(MissingField, "choose a file").into())
}

pub async fn back_up(State(console): State<Console>, Member(caller): Member, posted: FormData) -> Reply {
    let answer = console.app.call(&caller, pb::BackUpRequest { start_afresh: posted.is_on("afresh") }).await?;
    Ok(
        html! { p { "The backups are whole and current: " (count(answer.campaigns as i64, "campaign")) ", " (count(answer.events as i64, "event")) "." } },
    )
}
