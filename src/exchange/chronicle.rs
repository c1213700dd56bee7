//! A play session's story as Markdown, for the group's wiki or chat.

use std::ops::ControlFlow;

use crate::{
    access::{Filter, View},
    error::Result,
    limits,
    pb::{EntryKind, GetChronicleResponse, event::Body},
    require,
    wording::paragraphs::{paragraphs, text_of},
};

/// A session longer than this is cut, and says so.
const MOST_EVENTS: usize = 10_000;
/// JSON may write each byte of it as two.
const MOST_BYTES: usize = limits::ANSWER_BYTES / 2 - (128 << 10);

/// Users' text stays text: no markup, no link, no HTML, and no mention that would ping a chat.
pub fn escape(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '#' | '|' | '~' | '&' | '/' | '{' | '}' | '$' => {
                out.extend(['\\', c])
            }
            '-' | '+' | '=' if out.is_empty() => out.extend(['\\', c]),
            '.' | ')' if !out.is_empty() && out.bytes().all(|byte| byte.is_ascii_digit()) => out.extend(['\\', c]),
            '@' => out.push_str("@\u{200b}"),
            ' ' if out.is_empty() => {}
            _ if c.is_control() => out.push_str(if out.is_empty() { "" } else { " " }),
            _ => out.push(c),
        }
    }
    out
}

/// Tells the session as it stands after any amendments, in the order of play.
pub fn tell(view: &View, session: i32) -> Result<GetChronicleResponse> {
    let latest = view.game().session();
    let session = if limits::number("session", session, 0..=i32::MAX)? == 0 { latest } else { session };
    require!(session > 0, UnknownSession, "no play session has been started yet");
    let mut ranked = Vec::new();
    let mut bytes = 0;
    let mut cut = false;
    view.scan(&Filter { session, ..Filter::default() }, None, |event, next, header| {
        let slot = match header.kind() {
            EntryKind::Revised => header.slot,
            EntryKind::Voided | EntryKind::Dropped => return ControlFlow::Continue(()),
            _ => header.opening,
        };
        let is_undone = header.played_slot().is_none() && (header.is_rewind() || view.is_taken_back(header.opening));
        let is_bookkeeping = matches!(event.body, Some(Body::SessionStarted(_) | Body::SessionEnded(_)));
        // A ruling that is returned is told where it was first given.
        let is_bookkeeping = is_bookkeeping || is_undone;
        if !event.superseded && !event.sealed {
            cut = ranked.len() == MOST_EVENTS || bytes > MOST_BYTES;
            if cut {
                return ControlFlow::Break(());
            }
            let mut event = view.game().narrated(event, next);
            event.story.truncate(if is_bookkeeping { 0 } else { event.story.len() });
            bytes += event.story.len();
            ranked.push((view.timeline().rank(slot), event));
        }
        ControlFlow::Continue(())
    })?;
    require!(
        !ranked.is_empty() || session > latest,
        UnknownSession,
        "session {session} was played before the ledger was kept, so it has no chronicle"
    );
    require!(!ranked.is_empty(), UnknownSession, "the log has no session {session}; the latest is {latest}");
    ranked.sort_by(|(a, first), (b, second)| (a, first.sequence).cmp(&(b, second.sequence)));
    let events: Vec<_> = ranked.into_iter().map(|(_, event)| event).collect();

    let mut text = format!("# {}: session {session}\n", escape(view.game().name()));
    if view.is_gm() {
        text += "\n*With the GM's secrets.*\n";
    }
    let mut date = "";
    for paragraph in paragraphs(&events) {
        if date != paragraph[0].date {
            date = &paragraph[0].date;
            text += &format!("\n## {}\n\n", escape(&date.replacen("day ", "Day ", 1)));
        }
        let line = format!("- {}\n", escape(&text_of(&paragraph)));
        if text.len() + line.len() > MOST_BYTES {
            cut = true;
            break;
        }
        text += &line;
    }
    if cut {
        text += "\n*The session is too long to tell whole; the log has the rest.*\n";
    }
    Ok(GetChronicleResponse { markdown: text, cut })
}
