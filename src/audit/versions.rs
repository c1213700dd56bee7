//! Following one roll or event through the versions of its command (R28).

use std::{collections::BTreeMap, ops::RangeInclusive};

use crate::{
    access::View,
    error::Result,
    ledger::counterpart,
    pb::{self, EntryHeader, Event, event::Body},
};

/// The same roll or event in the newest version of its command, or else where that begins. 0 if this is the newest.
pub fn newest(view: &View, header: &EntryHeader, sequence: u64) -> Result<u64> {
    let newest = header.played_slot().and_then(|slot| view.timeline().version(slot, view.head()));
    let Some(newest) = newest.filter(|version| version.opening != header.opening) else { return Ok(0) };
    let own = view.events(header.opening, header.closing)?;
    let place = counterpart(&own, (sequence - header.opening) as usize, &view.events(newest.opening, newest.closing)?);
    Ok(newest.opening + place.unwrap_or(0) as u64)
}

/// The disputes of a roll or event, whichever version of it they name.
pub fn disputes(view: &View, header: &EntryHeader, sequence: u64) -> Result<Vec<pb::Dispute>> {
    let mut versions: Vec<RangeInclusive<u64>> = vec![header.opening..=header.closing];
    if let Some(slot) = header.played_slot() {
        versions.push(slot..=view.header_at(slot)?.closing);
        versions.extend(view.timeline().versions(slot).iter().map(|version| version.opening..=version.closing));
    }
    let version_of = |sequence: u64| versions.iter().find(|version| version.contains(&sequence));
    let candidates = view.disputes_of(|disputed| version_of(disputed).is_some());
    if candidates.is_empty() {
        return Ok(candidates);
    }
    let own = view.events(header.opening, header.closing)?;
    let mut read = BTreeMap::<u64, Vec<Event>>::new();
    let mut disputes = Vec::new();
    for dispute in candidates {
        let Some((first, last)) = version_of(dispute.sequence).map(|version| (*version.start(), *version.end())) else {
            continue;
        };
        let events = match read.remove(&first) {
            Some(events) => events,
            None => view.events(first, last)?,
        };
        let place = main_place(&events, (dispute.sequence - first) as usize);
        let here = if first == header.opening { Some(place) } else { counterpart(&events, place, &own) };
        if here == Some((sequence - header.opening) as usize) {
            disputes.push(dispute);
        }
        read.insert(first, events);
    }
    Ok(disputes)
}

/// A check's companion is explained, and disputed, with the event that it belongs to.
pub fn main_place(events: &[Event], place: usize) -> usize {
    let is_companion = place > 0 && matches!(events[place].body, Some(Body::CheckDetailed(_)));
    place - usize::from(is_companion)
}
