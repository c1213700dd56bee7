//! Restoring one campaign: choosing its history, counting what is lost, and declaring that in its log.

use std::path::Path;

use super::sources::Held;
use crate::{
    error::{Result, blocking},
    exchange::{
        archive::{Archive, unreadable},
        stitch,
    },
    ledger::{Ledger, Stretch},
    pb, require,
};

/// How many acknowledged events did not come back.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Exactly(u64),
    /// Nothing is left to say how far the campaign had got.
    AtLeast(u64),
}

pub struct Restored {
    /// Its head is that of the events that came back.
    pub campaign: pb::Campaign,
    pub date: String,
    pub recorded: Option<pb::Timestamp>,
    pub loss: Loss,
    /// The most events in a backup that went another way than what was restored.
    pub passed_over: Option<u64>,
    /// The store had it whole, and it was left there.
    pub is_untouched: bool,
    /// It has just the events that the old store had.
    pub is_as_held: bool,
}

/// What the restore may do to one campaign.
#[derive(Clone, Copy)]
pub struct Leave {
    pub replaces: bool,
    pub drops_later_events: bool,
}

struct Chosen {
    archive: Archive,
    /// The events up to this one are those that the old store had.
    kept: u64,
    loss: Loss,
    is_as_held: bool,
    passed_over: Option<u64>,
}

/// It blocks.
fn choose(held: &Held, backups: Vec<Stretch>, leave: Leave, scratch: &Path) -> Result<Chosen> {
    let sound = held.log.as_ref().map(stitch::sound_part).transpose()?;
    let mut sources = backups.clone();
    if !leave.drops_later_events || backups.is_empty() {
        // A store that has all that was acknowledged is the truth. A damaged one takes its place by length.
        let sound_end = sound.as_ref().map_or(0, |sound| sound.end);
        let place =
            if sound_end >= held.acknowledged { 0 } else { backups.partition_point(|backup| backup.end > sound_end) };
        sources.splice(place..place, held.log.clone());
        sources.extend(held.journal.iter().cloned());
    }
    let file = tempfile::tempfile_in(scratch).map_err(unreadable)?;
    let head = stitch::write(
        &sources,
        pb::Campaign { id: held.id.clone(), identity: held.identity.clone().unwrap_or_default(), ..Default::default() },
        "",
        &file,
    )?;
    require!(head > 0, StoreDamaged, "none of its {} acknowledged events could be recovered", held.acknowledged);
    let archive = Archive::open(file, 0)?;

    let chosen = Stretch::whole(archive.reader.history.clone(), head);
    let fork = |other: &Stretch| {
        chosen.agrees_until(other).map(|agreed| agreed.filter(|agreed| *agreed < head.min(other.end)))
    };
    let kept = sound.as_ref().map_or(Ok(None), fork)?.unwrap_or(head);
    let mut passed_over = None;
    for backup in &backups {
        passed_over = passed_over.max(fork(backup)?.map(|_| backup.end));
    }
    let acknowledged = held.acknowledged.max(sound.as_ref().map_or(0, |sound| sound.end));
    let lost = acknowledged.saturating_sub(kept);
    let loss = if held.is_certain { Loss::Exactly(lost) } else { Loss::AtLeast(lost) };
    let is_as_held = lost == 0 && sound.is_some_and(|sound| sound.end == head);
    Ok(Chosen { archive, kept, loss, is_as_held, passed_over })
}

pub async fn restore(
    ledger: &Ledger,
    scratch: &Path,
    leave: Leave,
    held: Held,
    backups: Vec<Stretch>,
) -> Result<Restored> {
    let (listing, scratch) = (held.listing.clone(), scratch.to_owned());
    let Chosen { archive, kept, loss, is_as_held, passed_over } =
        blocking(move || choose(&held, backups, leave, &scratch)).await?;
    let reader = &archive.reader;
    let is_untouched = is_as_held && listing.is_some();
    if !is_untouched {
        require!(
            listing.is_none() || leave.replaces,
            IdTaken,
            "the database has it, damaged or otherwise; pass --force to replace it"
        );
        let declared =
            |acknowledged| reader.with_loss_declared(pb::HistoryRestored { kept, acknowledged, ..Default::default() });
        let log = match loss {
            Loss::Exactly(0) => Stretch::whole(reader.history.clone(), reader.head()),
            Loss::Exactly(lost) => declared(kept + lost)?,
            Loss::AtLeast(_) => declared(0)?,
        };
        let campaign = pb::Campaign { sequence: log.end, ..archive.campaign() };
        let is_in = ledger.adopt_history(campaign, &log.history, listing.as_ref()).await?;
        require!(is_in, IdTaken, "it was played while it was being restored; run the restore again");
    }
    let table = reader.projection.game.for_table();
    let recorded = reader.history.entry_at(reader.head())?.header.record_time;
    Ok(Restored {
        campaign: archive.campaign(),
        date: table.names().date(table.day()),
        recorded,
        loss,
        passed_over,
        is_untouched,
        is_as_held,
    })
}
