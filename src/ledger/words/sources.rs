//! Following words through the log, from the command that they were typed into to each copy. Every call here blocks.
//!
//! Equal texts only say where to look. Whose words a string has is decided by who last put them where it was copied from.

use std::{collections::BTreeSet, sync::Arc};

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::{
    holders::{About, FormerIds, Holder},
    placed::{Placed, Spot},
    typed::{Words, is_copy, other_forms, words_in},
};
use crate::{
    error::Result,
    ledger::{entry::Entry, read::Reader},
    pb::{EntryHeader, EntryKind, Event, Record, Text, command::Kind, event::Body},
};

/// Where words were typed. Both are first events of commands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub command: u64,
    /// The command itself, or the amendment that put the words into it.
    pub typed_in: u64,
}

impl Source {
    pub fn own(command: u64) -> Self {
        Self { command, typed_in: command }
    }
}

/// The words of one string or, in the notes of merged NPCs, of some of its lines.
#[derive(Clone)]
pub struct Found {
    pub words: Words,
    /// `None` for a copy of which no source was seen.
    pub source: Option<Source>,
}

/// An event or a record, with those of the sought words that it has.
pub struct With<T> {
    pub message: T,
    pub found: Vec<Found>,
}

/// One entry of the log.
pub struct Traced {
    pub header: EntryHeader,
    pub record: Option<With<Record>>,
    pub events: Vec<With<Event>>,
}

/// Only these words are followed, so memory doesn't grow with the log.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sought {
    texts: BTreeSet<String>,
    notes: BTreeSet<String>,
}

impl Sought {
    pub fn add(&mut self, words: &Words) {
        self.texts.extend(words.forms());
        self.notes.extend((words.holds == Text::NpcNotes).then(|| words.text.clone()));
    }

    fn has(&self, holds: Text, text: &str) -> bool {
        // A merge joins the notes of two NPCs.
        let overlaps = |notes: &String| has_lines(text, notes) || has_lines(notes, text);
        self.texts.contains(text)
            || other_forms(holds, text).iter().any(|form| self.texts.contains(form))
            || (holds == Text::NpcNotes && self.notes.iter().any(overlaps))
    }
}

/// Where a text has another as whole lines, space aside.
pub fn places_of_lines(text: &str, lines: &str) -> Vec<usize> {
    let is_blank = |rest: Option<&str>| rest.is_none_or(|rest| rest.trim().is_empty());
    let is_whole = |place: &usize| {
        is_blank(text[..*place].rsplit('\n').next()) && is_blank(text[place + lines.len()..].split('\n').next())
    };
    text.match_indices(lines).map(|(place, _)| place).filter(is_whole).collect()
}

fn has_lines(text: &str, lines: &str) -> bool {
    !places_of_lines(text, lines).is_empty()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sources {
    sought: Arc<Sought>,
    held: OrdMap<Holder, OrdMap<String, Placed<Source>>>,
    former_ids: FormerIds,
}

/// The command whose entries are being read.
#[derive(Default)]
struct Current {
    found: Vec<Found>,
    /// The request that it approves.
    approves: Option<Holder>,
}

/// An amendment whose versions are being read.
struct Amending {
    lead: Entry,
    inserts: bool,
    /// Every form of the sought words that it has as a replacement or as values to set.
    given: BTreeSet<String>,
    kept_words: Vec<String>,
    /// The words of the commands that it changed.
    changed: Vec<Found>,
}

impl Sources {
    pub fn new(sought: Sought) -> Self {
        Self { sought: Arc::new(sought), held: OrdMap::new(), former_ids: FormerIds::default() }
    }

    /// Visits the entries of whole commits. An amendment comes after the versions that it wrote, since they say whose
    /// words it has.
    pub fn trace(&mut self, log: &Reader, from: u64, to: u64, mut visit: impl FnMut(Traced) -> Result) -> Result {
        let mut current = Current::default();
        let mut amending: Option<Amending> = None;
        for entry in log.history.entries(from, to) {
            let entry = entry?;
            let ends_commit = entry.last() == entry.header.commit_end;
            if entry.header.kind() == EntryKind::Amendment {
                amending = Some(self.begin_amendment(log, entry)?);
            } else {
                visit(self.take_in(log, entry, &mut current, amending.as_mut())?)?;
            }
            if let Some(amending) = amending.take_if(|_| ends_commit) {
                let mut traced = self.take_in(log, amending.lead.clone(), &mut current, None)?;
                traced.record.iter_mut().for_each(|record| amending.add_sources(&mut record.found));
                traced.events.iter_mut().for_each(|event| amending.add_sources(&mut event.found));
                visit(traced)?;
            }
        }
        Ok(())
    }

    fn sought_in(&self, log: &Reader, message: &mut impl crate::texts::Texts) -> Vec<Words> {
        words_in(message, log.projection.game.profile(), |holds, text| self.sought.has(holds, text))
    }

    fn begin_amendment(&self, log: &Reader, lead: Entry) -> Result<Amending> {
        let record = lead.record()?.unwrap_or_default();
        let mut amendment = record.command().and_then(Kind::amendment).cloned().unwrap_or_default();
        amendment.reason.clear();
        amendment.gm_note.clear();
        let given = self.sought_in(log, &mut amendment).iter().flat_map(Words::forms).collect();
        Ok(Amending { lead, inserts: amendment.insert, given, kept_words: record.kept_words, changed: Vec::new() })
    }

    fn take_in(
        &mut self,
        log: &Reader,
        entry: Entry,
        current: &mut Current,
        amending: Option<&mut Amending>,
    ) -> Result<Traced> {
        let header = &entry.header;
        let spot = Spot::of(header, &log.projection.timeline);
        let mut record = None;
        if let Some(mut message) = entry.record()? {
            let found = self.of_record(log, header, &mut message, amending)?;
            let approves = match message.command() {
                Some(Kind::ApproveRequest(c)) => Some(Holder::Request(c.player_request.clone())),
                _ => None,
            };
            *current = Current { found: found.clone(), approves };
            record = Some(With { message, found });
        }
        let mut events = Vec::with_capacity(entry.stored.events.len());
        for mut message in entry.events()? {
            self.former_ids.absorb(&message);
            let words = self.sought_in(log, &mut message);
            let found =
                words.into_iter().flat_map(|words| self.of_event(header, spot, current, &message, words)).collect();
            events.push(With { message, found });
        }
        Ok(Traced { header: entry.header, record, events })
    }

    fn of_record(
        &mut self,
        log: &Reader,
        header: &EntryHeader,
        record: &mut Record,
        amending: Option<&mut Amending>,
    ) -> Result<Vec<Found>> {
        let all_words = self.sought_in(log, record);
        let Some(command) = record.command().filter(|_| !all_words.is_empty()) else { return Ok(Vec::new()) };
        let spot = Spot::of(header, &log.projection.timeline);
        let amending = match amending {
            Some(amending) if !amending.given.is_empty() && amending.has_changed(log, header, command)? => {
                Some(amending)
            }
            _ => None,
        };
        let own = Holder::Command(spot.command);
        let mut found = Vec::new();
        for words in all_words {
            let amendment = amending.as_ref().filter(|amending| amending.has_typed(&words));
            if let Some(typed_in) = amendment.map(|amending| amending.lead.header.opening) {
                let source = Source { command: spot.command, typed_in };
                self.put(own.clone(), &words, spot, source);
                found.push(Found { words, source: Some(source) });
            } else if is_copy(&words, &record.kept_words) {
                found.extend(self.of_copy(spot, About::command(command), words));
            } else {
                let amended = self.placed(&own, &words).and_then(Placed::last).copied();
                found.push(Found { words, source: amended.or(Some(Source::own(spot.command))) });
            }
        }
        if let Some(amending) = amending {
            amending.changed.extend_from_slice(&found);
        }
        Ok(found)
    }

    /// Finds the source of an event's words and, if they are new to their holder, notes that they are there.
    fn of_event(
        &mut self,
        header: &EntryHeader,
        spot: Spot,
        current: &Current,
        event: &Event,
        words: Words,
    ) -> Vec<Found> {
        let about = About::event(event);
        let is_same = |known: &&Found| known.words.holds == words.holds && known.words.forms().contains(&words.text);
        let typed = current.found.iter().find(is_same).and_then(|known| known.source);
        let asked = || self.find(current.approves.as_slice(), &words, spot);
        let source = match &event.body {
            Some(Body::RequestAnswered(_)) => typed,
            // A redo says the ruling again.
            Some(Body::DisputeResolved(_)) if header.returns != 0 => Some(Source::own(header.returns)),
            _ => asked().or(typed),
        };
        let Some(source) = source else { return self.of_copy(spot, about, words) };
        let holder = match &event.body {
            Some(Body::RequestMade(e)) => e.request.as_ref().map(|request| Holder::Request(request.id.clone())),
            Some(Body::AmendmentDetailed(_)) => None,
            _ => about.holder(words.holds),
        };
        if let Some(holder) = holder {
            self.put(holder, &words, spot, source);
        }
        vec![Found { words, source: Some(source) }]
    }

    fn of_copy(&self, spot: Spot, about: About, words: Words) -> Vec<Found> {
        let holders = self.former_ids.holders(about, words.holds);
        let source = self.find(&holders, &words, spot);
        if source.is_some() || words.holds != Text::NpcNotes {
            return vec![Found { words, source }];
        }
        let held = holders.iter().filter_map(|holder| self.held.get(holder)).flat_map(|held| held.keys());
        let parts =
            held.filter(|notes| has_lines(&words.text, notes)).map(|notes| Words { text: notes.clone(), ..words });
        parts.map(|words| Found { source: self.find(&holders, &words, spot), words }).collect()
    }

    fn placed(&self, holder: &Holder, words: &Words) -> Option<&Placed<Source>> {
        let held = self.held.get(holder)?;
        held.get(&words.text).or_else(|| words.forms().iter().find_map(|form| held.get(form)))
    }

    /// A version that no longer stands may still copy from another that doesn't.
    fn find(&self, holders: &[Holder], words: &Words, spot: Spot) -> Option<Source> {
        let placed = || holders.iter().filter_map(|holder| self.placed(holder, words));
        placed().find_map(|placed| placed.standing(spot)).or_else(|| placed().find_map(Placed::last)).copied()
    }

    fn put(&mut self, holder: Holder, words: &Words, spot: Spot, source: Source) {
        let held = self.held.entry(holder).or_default();
        for form in words.forms() {
            held.entry(form).or_default().put(spot, source);
        }
    }
}

impl Amending {
    /// Whether a version has another command than the one before it. Most are only decided again.
    fn has_changed(&self, log: &Reader, version: &EntryHeader, command: &Kind) -> Result<bool> {
        if version.before != 0 {
            return Ok(true);
        }
        let older = log.slot_as_of(version.slot, self.lead.header.opening - 1)?;
        Ok(older.first.record()?.unwrap_or_default().command() != Some(command))
    }

    fn has_typed(&self, words: &Words) -> bool {
        self.given.contains(&words.text) && !is_copy(words, &self.kept_words)
    }

    /// The words that it gave to a command are that command's, and are hidden with it.
    fn add_sources(&self, found: &mut Vec<Found>) {
        let header = &self.lead.header;
        for Found { words, source } in std::mem::take(found) {
            if !self.given.contains(&words.text) && !self.changed.iter().any(|other| other.words == words) {
                found.push(Found { words, source });
                continue;
            }
            let forms = words.forms();
            let given_to: Vec<&Found> = self.changed.iter().filter(|other| forms.contains(&other.words.text)).collect();
            let mut sources: Vec<Option<Source>> = given_to.iter().map(|other| other.source).collect();
            if sources.is_empty() {
                // It wrote no version, since the command was just the same.
                let command = if self.inserts { header.opening } else { header.slot };
                let typed_in = if is_copy(&words, &self.kept_words) { command } else { header.opening };
                sources.push(Some(Source { command, typed_in }));
            }
            found.extend(sources.into_iter().map(|source| Found { words: words.clone(), source }));
        }
    }
}
