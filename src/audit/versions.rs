//! Following one roll or event through the versions of its command (R28).

use std::ops::RangeInclusive;

use crate::{
    access::View,
    error::Result,
    ledger::Identity,
    pb::{self, EntryHeader, Event, event::Body},
};

/// Where an event is in another version of its command.
fn counterpart(view: &View, header: &EntryHeader, event: &Event, version: &RangeInclusive<u64>) -> Result<Option<u64>> {
    if *version.start() == header.opening {
        return Ok(Some(event.sequence));
    }
    let identity = Identity::of(event.clone(), view.each_event(header.opening, event.sequence - 1))?;
    let place = identity.place_in(view.each_event(*version.start(), *version.end()))?;
    Ok(place.map(|place| version.start() + place as u64))
}

/// The same roll or event in the newest version of its command, or else where that begins. 0 if this is the newest.
pub fn newest(view: &View, header: &EntryHeader, event: &Event) -> Result<u64> {
    let newest = header.played_slot().and_then(|slot| view.timeline().version(slot, view.head()));
    let Some(newest) = newest.filter(|version| version.opening != header.opening) else { return Ok(0) };
    Ok(counterpart(view, header, event, &(newest.opening..=newest.closing))?.unwrap_or(newest.opening))
}

/// The first disputes of a roll or event, whichever version of it they name.
pub fn disputes(view: &View, header: &EntryHeader, event: &Event, most: usize) -> Result<Vec<pb::Dispute>> {
    let mut versions: Vec<RangeInclusive<u64>> = vec![header.opening..=header.closing];
    if let Some(slot) = header.played_slot() {
        versions.push(slot..=view.header_at(slot)?.closing);
        versions.extend(view.timeline().versions(slot).iter().map(|version| version.opening..=version.closing));
    }
    let all = || view.disputes().list(0..=view.head(), view.head());
    let mut named = Vec::new();
    for version in versions.iter().filter(|version| all().any(|dispute| version.contains(&dispute.sequence()))) {
        let Some(same) = counterpart(view, header, event, version)? else { continue };
        let with_next = view.events(same, (same + 1).min(*version.end()))?;
        named.extend(
            (0..with_next.len()).filter(|place| main_place(&with_next, *place) == 0).map(|at| same + at as u64),
        );
    }
    Ok(all()
        .filter(|dispute| named.contains(&dispute.sequence()))
        .take(most)
        .map(|dispute| dispute.message())
        .collect())
}

/// A check's companion is explained, and disputed, with the event that it belongs to.
pub fn main_place(events: &[Event], place: usize) -> usize {
    let is_companion = place > 0 && matches!(events[place].body, Some(Body::CheckDetailed(_)));
    place - usize::from(is_companion)
}
