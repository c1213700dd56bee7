//! Telling anew what an undo, a redo or a drop says of a command whose words are hidden. Every call here blocks.

use crate::{
    error::Result,
    ledger::{
        mask::Mask,
        read::{RETOLD_EVENTS, Reader, Slot},
    },
    pb::{EntryHeader, Event, event::Body},
    rulesets::{Game, GameView},
    wording::phrases::refused,
};

/// Each summary is told as it was when it was written, but from masked events.
pub fn retell(shown: &Reader, whole: &Reader, untold: &[u64], mask: &mut Mask) -> Result {
    let mut known: Option<(u64, Game)> = None;
    for sequence in untold {
        let stored = whole.history.entry_at(*sequence)?;
        let header = &stored.header;
        // The action that a redo returns stands again once the redo is done.
        let as_of = if header.returns != 0 { header.commit_end } else { commit_start(shown, header) - 1 };
        let game = match known.take().filter(|(point, _)| *point == as_of) {
            Some((_, game)) => game,
            None => shown.game_at(as_of)?,
        };
        let told = events_told(shown, header, as_of)?;
        if let Some(event) = mask.events.get_mut(sequence) {
            put_summary(event, GameView::new(&game, event.secret).summary(&told));
            if stored.events()?.contains(event) {
                mask.events.remove(sequence);
            }
        }
        known = Some((as_of, game));
    }
    Ok(())
}

fn commit_start(reader: &Reader, header: &EntryHeader) -> u64 {
    reader.projection.timeline.amendment_holding(header.opening).map_or(header.opening, |amendment| amendment.opening)
}

fn events_told(shown: &Reader, header: &EntryHeader, as_of: u64) -> Result<Vec<Event>> {
    if header.is_rewind() {
        return shown.events_to_tell(&shown.history.entry_at(header.takes_back.max(header.returns))?, as_of);
    }
    let versions = shown.projection.timeline.versions(header.slot);
    let last_played = versions.iter().rfind(|version| version.stands() && version.opening < header.opening);
    Slot::read(&shown.history, header.slot, last_played.map_or(header.slot, |version| version.opening))?
        .sample(RETOLD_EVENTS)
}

fn put_summary(event: &mut Event, summary: String) {
    match &mut event.body {
        Some(Body::ActionTakenBack(e)) => e.summary = summary,
        Some(Body::ActionReturned(e)) => e.summary = summary,
        Some(Body::ActionDetailed(e)) => e.summary = summary,
        Some(Body::DropAnnounced(e)) => e.summary = summary,
        Some(Body::CommandDropped(e)) => {
            e.summary = summary;
            e.message = refused(&e.reason);
        }
        _ => {}
    }
}
