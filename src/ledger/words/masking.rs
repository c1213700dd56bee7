//! Making the mask for some hidden commands, entry by entry. Every call here blocks.

use std::{collections::BTreeMap, sync::Arc};

use imbl::OrdSet;
use serde::{Deserialize, Serialize};

use super::{
    holders::About,
    placed::Spot,
    sources::{Found, Sought, Source, Sources, Traced, With, places_of_lines},
    stand_ins::StandIns,
    whose::{self, typed_into},
};
use crate::{
    error::Result,
    game::Profile,
    ledger::{mask::Mask, read::Reader},
    pb::{EntryHeader, Event, Text, event::Body},
    texts::{REDACTED, Strings, Texts},
};

/// What one audience may not read.
#[derive(Debug, Serialize, Deserialize)]
struct Secrets {
    /// For each command: the event at which its words were hidden. What an amendment typed into it later is new.
    commands: BTreeMap<u64, u64>,
    /// Their words. A copy of these with no known source is hidden too, so that a gap in the tracing shows nothing.
    words: Vec<(Text, String)>,
}

impl Secrets {
    fn hides(&self, found: &Found) -> bool {
        match found.source {
            Some(Source { command, typed_in }) => {
                self.commands.contains_key(&typed_in) || self.commands.get(&command).is_some_and(|at| typed_in < *at)
            }
            // The rules write some plain words of their own.
            None if found.words.holds == Text::Words => false,
            None => {
                found.words.forms().into_iter().any(|form| self.words.contains(&(found.words.holds.origin(), form)))
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Masking {
    pub mask: Mask,
    pub stand_ins: StandIns,
    secrets: Arc<Secrets>,
    sources: Sources,
    /// The tasks and the NPCs with hidden words that a story or a refusal takes from the state.
    quoted: OrdSet<String>,
    /// The commands of which a summary may have hidden words.
    tainted: OrdSet<u64>,
    /// The events whose summaries are only a marker, until they are told anew.
    pub untold: Vec<u64>,
}

impl Masking {
    /// Before any entry. `whole` says what is redacted.
    pub fn new(whole: &Reader) -> Result<Self> {
        let mut secrets = Secrets { commands: BTreeMap::new(), words: Vec::new() };
        let mut sought = Sought::default();
        for (command, redaction) in &whole.projection.redactions.standing {
            for command in whose::hidden_by(whole, *command, redaction.named)? {
                let at = secrets.commands.entry(command).or_default();
                *at = redaction.sequence.max(*at);
                for words in typed_into(whole, command, redaction.sequence)? {
                    sought.add(&words);
                    secrets.words.extend(words.forms().into_iter().map(|form| (words.holds, form)));
                }
            }
        }
        Ok(Self {
            mask: Mask::default(),
            // Every node has the salt of the creation's record, and it is withheld from the table.
            stand_ins: StandIns::new(&whole.history.entry_at(1)?.stored.record.unwrap_or_default().salt),
            secrets: Arc::new(secrets),
            sources: Sources::new(sought),
            quoted: OrdSet::new(),
            tainted: OrdSet::new(),
            untold: Vec::new(),
        })
    }

    /// Takes in the entries after the mask's head.
    pub fn catch_up(&mut self, whole: &Reader) -> Result {
        let mut sources = self.sources.clone();
        sources.trace(whole, self.mask.head + 1, whole.head(), |traced| self.take_in(whole, traced))?;
        self.sources = sources;
        self.mask.head = whole.head();
        Ok(())
    }

    fn take_in(&mut self, whole: &Reader, Traced { header, record, events }: Traced) -> Result {
        let rules = whole.projection.game.profile();
        let spot = Spot::of(&header, &whole.projection.timeline);
        let is_summary_tainted = self.tells_of_tainted(whole, &header)?;
        for With { message: mut event, mut found } in events {
            found.retain(|found| self.secrets.hides(found));
            self.note_ids(rules, &event, &found, spot);
            let is_quoted = self.note_quoted(&event, &found);
            let has_words = hide(&mut event, &found, rules);
            let has_ids = self.stand_ins.show_event(&mut event, spot);
            if is_quoted || has_words || has_ids {
                self.tainted.insert(spot.command);
            }
            let has_summary = is_summary_tainted && hide_summaries(&mut event);
            self.untold.extend(has_summary.then_some(event.sequence));
            if has_words || has_ids || has_summary || take_out_old_copies(&mut event) {
                self.mask.events.insert(event.sequence, Box::new(event));
            }
        }
        if let Some(With { message: mut record, mut found }) = record {
            found.retain(|found| self.secrets.hides(found));
            let has_words = hide(&mut record, &found, rules);
            if self.stand_ins.show_record(&mut record, spot) || has_words {
                record.kept_words.retain(|kept| !found.iter().any(|found| kept.contains(&found.words.text)));
                self.tainted.insert(spot.command);
                self.mask.records.insert(header.first, Box::new(record));
            }
        }
        Ok(())
    }

    /// Whether an entry is an undo, a redo or a drop of a command with hidden words.
    fn tells_of_tainted(&self, whole: &Reader, header: &EntryHeader) -> Result<bool> {
        if !header.is_rewind() {
            return Ok(header.is_rewrite() && self.tainted.contains(&header.slot));
        }
        let action = header.takes_back.max(header.returns);
        let Some(first) = self.tainted.range(action..).next() else { return Ok(false) };
        Ok(*first <= whole.history.entry_at(action)?.header.commit_end)
    }

    fn note_ids(&mut self, rules: &Profile, event: &Event, hidden: &[Found], spot: Spot) {
        let (id, made_from) = match &event.body {
            Some(Body::DisputeOpened(e)) => ((Text::DisputeId, e.dispute.clone()), Text::Words),
            Some(Body::DebtRecorded(_)) => return self.stand_ins.note_debt(About::event(event).matter),
            _ if rules.task_events.is_some_and(|kinds| kinds.opening == event.kind_name()) => {
                ((Text::TaskId, event.subjects().task.into()), Text::Purpose)
            }
            _ => return,
        };
        let found = hidden.iter().find(|found| found.words.holds == made_from);
        let command = |found: &Found| found.source.map_or(spot.command, |source| source.command);
        self.stand_ins.note_made(id, spot, found.map(|found| (found.words.text.as_str(), command(found))));
    }

    /// Says whether the event is about something that is quoted.
    fn note_quoted(&mut self, event: &Event, hidden: &[Found]) -> bool {
        let subjects = event.subjects();
        for found in hidden {
            match found.words.holds {
                Text::Purpose if !subjects.task.is_empty() => drop(self.quoted.insert(subjects.task.into())),
                Text::NpcType if !subjects.npc.is_empty() => drop(self.quoted.insert(subjects.npc.into())),
                _ => {}
            }
        }
        self.quoted.contains(subjects.task) || self.quoted.contains(subjects.npc)
    }
}

/// Puts the marker in the place of words, and says whether there were any.
fn hide(message: &mut impl Texts, hidden: &[Found], rules: &Profile) -> bool {
    if hidden.is_empty() {
        return false;
    }
    message.visit_texts(&mut |holds, mut strings| {
        for text in strings.as_slice() {
            for words in hidden.iter().map(|found| &found.words).filter(|words| words.holds == holds) {
                if text.trim() == words.text {
                    let term = (rules.term_in)(holds, &words.text);
                    *text = term.map_or(REDACTED.into(), |term| format!("{term} {REDACTED}"));
                } else if holds == Text::NpcNotes {
                    for place in places_of_lines(text, &words.text).into_iter().rev() {
                        text.replace_range(place..place + words.text.len(), REDACTED);
                    }
                }
            }
        }
        // How many entries were typed is hidden too. But a contact's price goes by how many types they have.
        if let Strings::List(list) = strings
            && holds.is_words()
            && holds != Text::NpcType
        {
            let mut has_marker = false;
            list.retain(|entry| entry != REDACTED || !std::mem::replace(&mut has_marker, true));
        }
    });
    true
}

fn hide_summaries(event: &mut Event) -> bool {
    let mut has_any = false;
    event.visit_strings(|holds, text| {
        if holds == Text::Summary {
            *text = REDACTED.into();
            has_any = true;
        }
    });
    has_any
}

/// A redaction of format 2 lists the words that it hides.
fn take_out_old_copies(event: &mut Event) -> bool {
    let Some(Body::RedactionDetailed(e)) = &mut event.body else { return false };
    e.ids.clear();
    !std::mem::take(&mut e.texts).is_empty()
}
