//! The story of a play session, or of any stretch of play, as Markdown, for the group's wiki or chat.

use std::ops::{ControlFlow, RangeInclusive};

use crate::{
    access::{Filter, View},
    error::Result,
    limits,
    pb::Roll,
    pb::{self, EntryKind, Event, GetChronicleResponse, event::Body},
    refusal, require,
    wording::paragraphs::{paragraphs, text_of},
    wording::{phrases::clipped, preview::new_roll},
};

/// A chronicle longer than this is cut, and says so.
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

/// The part of play that a chronicle tells.
struct Stretch {
    title: String,
    /// Where its commands play, in the log.
    places: RangeInclusive<u64>,
    from_day: i32,
    to_day: i32,
}

/// Where the standing command that ended a session plays, if there is one.
fn end_of(view: &View, session: i32) -> Result<Option<u64>> {
    let filter = Filter {
        session,
        kinds: vec![pb::SessionEnded::JSON_NAME.into()],
        newest_first: true,
        seeks_standing: true,
        ..Filter::default()
    };
    let mut place = None;
    view.scan(&filter, None, |event, _, _| {
        place = (!event.superseded && session > 0).then(|| view.timeline().anchor(event.command_sequence));
        if place.is_some() || session == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(place)
}

/// A session's part runs from the end of the one before, so that the time between them is told too.
fn of_session(view: &View, session: i32) -> Result<RangeInclusive<u64>> {
    let latest = view.game().session();
    require!(latest > 0, UnknownSession, "no play session has been started yet");
    require!(session <= latest, UnknownSession, "the log has no session {session}; the latest is {latest}");
    let end = end_of(view, session)?;
    require!(
        end.is_some() || session == view.game().open_session(),
        UnknownSession,
        "session {session} was played before the ledger was kept, so it has no chronicle"
    );
    Ok(end_of(view, session - 1)?.map_or(1, |end| end + 1)..=end.unwrap_or(view.head()))
}

impl Stretch {
    fn asked(view: &View, request: &pb::GetChronicleRequest) -> Result<Self> {
        let &pb::GetChronicleRequest {
            session,
            from_session,
            to_session,
            from_day,
            to_day,
            from_sequence,
            to_sequence,
            ..
        } = request;
        for (field, number) in [
            ("session", session),
            ("fromSession", from_session),
            ("toSession", to_session),
            ("fromDay", from_day),
            ("toDay", to_day),
        ] {
            limits::number(field, number, 0..=i32::MAX)?;
        }
        if (from_session, to_session, from_day, to_day, from_sequence, to_sequence) == Default::default() {
            let session = if session == 0 { view.game().session() } else { session };
            return Ok(Self {
                title: format!("session {session}"),
                places: of_session(view, session)?,
                from_day,
                to_day,
            });
        }
        require!(session == 0, InvalidField, "give a session or a range, not both");
        let names = view.game().names();
        // Each end of the range: where it is in the log, and in words.
        let end = |session: i32, day: i32, sequence: u64, open: &str| match (session, day, sequence) {
            (0, 0, 0) => Ok((1..=view.head(), open.to_owned())),
            (_, 0, 0) => Ok((of_session(view, session)?, format!("session {session}"))),
            (0, _, 0) => Ok((1..=view.head(), names.date(day))),
            (0, 0, _) => {
                Ok((view.header_at(sequence)?.opening..=view.commit_end(sequence)?, format!("event {sequence}")))
            }
            _ => Err(refusal!(InvalidField, "each end of the range is a session, a day or an event; give one")),
        };
        let (first, from) = end(from_session, from_day, from_sequence, "the start")?;
        let (last, to) = end(to_session, to_day, to_sequence, "now")?;
        let places = *first.start()..=*last.end();
        require!(!places.is_empty() && (to_day == 0 || from_day <= to_day), InvalidField, "{from} is after {to}");
        Ok(Self { title: format!("{from} to {to}"), places, from_day, to_day })
    }

    fn events(&self, view: &View) -> Result<Told> {
        let timeline = view.timeline();
        let last = *self.places.end();
        // New versions of its commands are further on in the log.
        let later = timeline.amendments().filter(|amended| amended.opening > last && amended.anchor <= last);
        let ranges = [*self.places.start()..=view.commit_end(last)?]
            .into_iter()
            .chain(later.map(|amended| amended.opening..=amended.commit_end));
        let mut ranked = Vec::new();
        let mut taken_back = Vec::new();
        let mut bytes = 0;
        let mut cut = false;
        for range in ranges.flat_map(|range| timeline.standing_parts(range, view.head(), true)) {
            let filter =
                Filter { after: range.start() - 1, from_day: self.from_day, to_day: self.to_day, ..Filter::default() };
            view.scan_to(*range.end(), &filter, None, |event, next, header| {
                let slot = header.command_sequence();
                let has_fallen = matches!(header.kind(), EntryKind::Voided | EntryKind::Dropped);
                if header.kind() == EntryKind::Play && !timeline.stands(slot) && self.places.contains(&slot) {
                    let room = MOST_TAKEN_BACK + 1 - taken_back.len();
                    taken_back.extend(event.rolls.iter().take(room).map(|roll| event.listed(roll)));
                }
                if has_fallen || event.superseded || event.sealed || !self.places.contains(&timeline.anchor(slot)) {
                    return ControlFlow::Continue(());
                }
                cut |= ranked.len() == MOST_EVENTS || bytes > MOST_BYTES;
                if cut {
                    return ControlFlow::Break(());
                }
                // A ruling that is returned is told where it was first given.
                let is_undone =
                    header.played_slot().is_none() && (header.is_rewind() || view.is_taken_back(header.opening));
                let is_bookkeeping = matches!(event.body, Some(Body::SessionEnded(_)));
                let mut event = view.game().narrated(event, next);
                event.story.truncate(if is_undone || is_bookkeeping { 0 } else { event.story.len() });
                bytes += event.story.len();
                ranked.push((timeline.rank(slot), event));
                ControlFlow::Continue(())
            })?;
        }
        ranked.sort_by(|(a, first), (b, second)| (a, first.sequence).cmp(&(b, second.sequence)));
        Ok(Told { events: ranked.into_iter().map(|(_, event)| event).collect(), taken_back, cut })
    }
}

const MOST_TAKEN_BACK: usize = 100;

struct Told {
    /// As they stand after any amendments, in the order of play.
    events: Vec<Event>,
    /// The dice of the commands that no longer stand (R41).
    taken_back: Vec<Roll>,
    /// There were too many events.
    cut: bool,
}

pub fn tell(view: &View, request: &pb::GetChronicleRequest) -> Result<GetChronicleResponse> {
    let stretch = Stretch::asked(view, request)?;
    let Told { events, taken_back, mut cut } = stretch.events(view)?;
    let mut text = format!("# {}: {}\n", escape(view.game().name()), escape(&stretch.title));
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
    if !taken_back.is_empty() {
        text += "\n## Rolls that were taken back\n\n";
    }
    for roll in taken_back.iter().take(MOST_TAKEN_BACK) {
        text += &format!("- {}\n", escape(&clipped(&new_roll(&view.game().names(), roll), 200)));
    }
    if taken_back.len() > MOST_TAKEN_BACK {
        text += "- The list of rolls has the rest.\n";
    }
    if cut {
        text += "\n*That is too long to tell whole; the log has the rest.*\n";
    }
    Ok(GetChronicleResponse { markdown: text, cut })
}
