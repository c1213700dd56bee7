//! Reading a log into a projection, and checking it against the roots that it keeps. Every call here blocks.

use std::collections::VecDeque;

use bytes::Bytes;
use prost::Message;

use super::{
    Projection, RecentGames, Requests, Snapshots,
    fold::{Point, fold},
    old_faces,
    snapshots::SNAPSHOT_EVENTS,
};
use crate::{
    ahead::read_ahead,
    error::Result,
    ledger::{
        author::request_key,
        entry::{Entry, Hashed, damaged},
        history::History,
    },
    limits::REMEMBERED_REQUESTS,
    pb::{EntryKind, Record},
    proof::Frontier,
};

/// A longer stretch is read and hashed on another core.
pub const SHORT_STRETCH: u64 = 4_096;

/// Reads a campaign up to `head`, from its newest sound snapshot.
pub fn load(history: &History, snapshots: &Snapshots, head: u64) -> Result<(Projection, Requests)> {
    let (mut projection, mut requests) = match snapshots.head(history, head) {
        Some(saved) => saved,
        None => (Projection::new(history.blank_game()?), Requests::default()),
    };
    let saved = projection.head();
    snapshots.start_from(saved);
    if saved > 0 {
        projection.note_game();
    }
    catch_up(&mut projection, &mut requests, history, snapshots, head)?;
    if head - saved >= SNAPSHOT_EVENTS {
        snapshots.save_head(&projection, requests.to_bytes());
    }
    Ok((projection, requests))
}

/// Takes in the entries after the projection's head.
pub fn catch_up(
    projection: &mut Projection,
    requests: &mut Requests,
    history: &History,
    snapshots: &Snapshots,
    head: u64,
) -> Result {
    let from = projection.head() + 1;
    let mut entries = history.entries(from, head).map(|entry| entry?.hashed());
    let mut take =
        |entries: &mut dyn Iterator<Item = _>| take_in(projection, requests, history, snapshots, entries, head);
    if head < from + SHORT_STRETCH {
        return take(&mut entries);
    }
    read_ahead(entries, |entry| entry.as_ref().map_or(0, Hashed::size), take)
}

/// `entries` are those of the history, from the projection's head to `head`.
pub fn take_in(
    projection: &mut Projection,
    requests: &mut Requests,
    history: &History,
    snapshots: &Snapshots,
    entries: &mut dyn Iterator<Item = Result<Hashed>>,
    head: u64,
) -> Result {
    // After an amendment the game is folded anew, but only once it is needed.
    let mut is_game_stale = false;
    // They are looked for once, where the entries of the older formats end.
    let mut has_lost_faces = false;
    let mut checked = projection.head();
    // Only the last requests are remembered, so only their records are decoded.
    let mut recent_records = VecDeque::<(u64, Bytes)>::new();
    for hashed in entries {
        let hashed = hashed?;
        let events = hashed.entry.events()?;
        let is_old = hashed.entry.stored.format < old_faces::FORMAT_WITH_SPARES;
        if !is_old && std::mem::take(&mut has_lost_faces) {
            fold_anew(projection, history, snapshots)?;
            old_faces::recover(projection, history)?;
        }
        projection.absorb(&hashed, &events)?;
        let entry = hashed.entry;
        let kind = entry.header.kind();
        if kind == EntryKind::Amendment {
            projection.recent.forget_after(projection.timeline.anchor(entry.header.slot));
            is_game_stale = true;
            has_lost_faces |= is_old && projection.game.profile().task_events.is_some();
        }
        if !is_game_stale && matches!(kind, EntryKind::Creation | EntryKind::Play) {
            events.iter().for_each(|event| projection.game.evolve(event));
        }

        let now = projection.head();
        let saves = projection.is_between_commits() && snapshots.is_due(projection);
        let needs_game = saves || now >= head;
        // A root covers all that came before it, so checking one now and then checks everything.
        if needs_game || now - checked >= SNAPSHOT_EVENTS {
            check_root(projection, history, &entry, checked)?;
            checked = now;
        }
        if needs_game && is_game_stale {
            fold_anew(projection, history, snapshots)?;
            is_game_stale = false;
        }
        if !is_game_stale && projection.is_between_commits() && now + RecentGames::REACH >= head {
            projection.note_game();
        }
        if saves {
            snapshots.save_game(projection);
        }

        let may_have_request_id =
            entry.header.action == 0 && matches!(kind, EntryKind::Play | EntryKind::Note | EntryKind::Amendment);
        if let Some(record) = entry.stored.record.filter(|_| may_have_request_id) {
            if recent_records.len() == REMEMBERED_REQUESTS {
                recent_records.pop_front();
            }
            recent_records.push_back((entry.header.opening, record.data));
        }
    }
    if !projection.is_between_commits() {
        return Err(damaged(projection.head(), "the log ends in the middle of a command"));
    }
    if has_lost_faces {
        old_faces::recover(projection, history)?;
    }
    for (opening, record) in recent_records {
        let record = Record::decode(record).map_err(|error| damaged(opening, error))?;
        if let Some(key) = request_key(&record) {
            requests.remember(key, opening);
        }
    }
    Ok(())
}

fn fold_anew(projection: &mut Projection, history: &History, snapshots: &Snapshots) -> Result {
    let point = Point { as_of: projection.head(), before: u64::MAX, to_play_on: true };
    fold(projection, history, snapshots, point).map(|game| projection.game = game)
}

/// On a mismatch, finds the first entry that is wrong.
fn check_root(projection: &Projection, history: &History, entry: &Entry, checked: u64) -> Result {
    if entry.has_root(projection.tree.root()) {
        return Ok(());
    }
    let mut tree = Frontier::default();
    for entry in history.entries(1, entry.last()) {
        let entry = entry?;
        entry.add_to(&mut tree)?;
        if !entry.has_root(tree.root()) {
            return Err(damaged(entry.header.first, "its command no longer has the hash that it was written with"));
        }
    }
    Err(damaged(checked + 1, "the log differs from the one that was read before"))
}
