//! Whose words the GM means by naming an event. Every call here blocks.

use std::collections::BTreeSet;

use super::{
    sources::{Found, Sought, Sources},
    typed::{Words, typed_in, words_in},
};
use crate::{
    error::Result,
    ledger::read::{Reader, Slot},
    pb::{EntryHeader, EntryKind},
};

/// The words typed into the versions of a command that were written before an event.
pub fn typed_into(log: &Reader, command: u64, before: u64) -> Result<Vec<Words>> {
    let later = log.projection.timeline.versions(command).iter().map(|version| version.opening);
    let mut all = Vec::new();
    for opening in [command].into_iter().chain(later).filter(|opening| *opening < before) {
        let mut record = log.history.entry_at(opening)?.record()?.unwrap_or_default();
        for words in typed_in(&mut record, log.projection.game.profile(), |_, _| true) {
            if !all.contains(&words) {
                all.push(words);
            }
        }
    }
    Ok(all)
}

/// The commands that one redaction hides. `named` is the event that one of format 2 named.
pub fn hidden_by(whole: &Reader, command: u64, named: Option<u64>) -> Result<BTreeSet<u64>> {
    let mut commands = named.map(|named| meant_by(whole, named)).transpose()?.unwrap_or_default();
    commands.insert(command);
    Ok(commands)
}

/// The commands where the words of an event were typed or, if it has none, those of its command.
pub fn meant_by(whole: &Reader, named: u64) -> Result<BTreeSet<u64>> {
    let header = whole.history.entry_at(named)?.header;
    let own = header.command_sequence();
    let typed = typed_into(whole, own, u64::MAX)?;
    let rules = whole.projection.game.profile();
    let mut in_event = Vec::new();
    let mut in_command = Vec::new();
    for event in Slot::read(&whole.history, own, header.opening)?.stored_events() {
        let mut event = event?;
        let words = words_in(&mut event, rules, |_, _| true);
        if event.sequence == named { &mut in_event } else { &mut in_command }.extend(words);
    }
    let mut meant = BTreeSet::new();
    if !in_event.iter().any(|words| typed.contains(words)) {
        meant = sources_of(whole, &header, &in_event, |sequence| sequence == named)?;
    }
    if meant.is_empty() && !typed.is_empty() {
        meant.insert(own);
    }
    if meant.is_empty() {
        meant =
            sources_of(whole, &header, &in_command, |sequence| (header.opening..=header.closing).contains(&sequence))?;
    }
    // What is left has words only in a summary of another command.
    match header.takes_back.max(header.returns) {
        action if meant.is_empty() && action != 0 => meant_by(whole, action),
        _ if meant.is_empty() && header.kind() == EntryKind::Dropped => meant_by(whole, header.slot),
        _ => Ok(meant),
    }
}

/// Where the words in some events of a command were typed.
fn sources_of(
    whole: &Reader,
    command: &EntryHeader,
    words: &[Words],
    is_meant: impl Fn(u64) -> bool,
) -> Result<BTreeSet<u64>> {
    let mut sources = BTreeSet::new();
    if words.is_empty() {
        return Ok(sources);
    }
    let mut sought = Sought::default();
    words.iter().for_each(|words| sought.add(words));
    Sources::new(sought).trace(whole, 1, command.commit_end, |traced| {
        let found =
            traced.events.iter().filter(|event| is_meant(event.message.sequence)).flat_map(|event| &event.found);
        sources.extend(found.filter_map(|Found { source, .. }| source.map(|source| source.command)));
        Ok(())
    })?;
    Ok(sources)
}
