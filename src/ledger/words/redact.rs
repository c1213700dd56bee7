//! What a redaction or its lift adds to the log, and what the GM is told of it (R36). Every call here blocks.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    typed::{Words, typed_in},
    whose::{hidden_by, meant_by, typed_into},
};
use crate::{
    error::Result,
    ledger::{
        draft::{public_note, secret_note},
        read::{Reader, disputes::check_sequence},
    },
    limits,
    pb::{self, Event, Record, Roll, TypedWords, command::Kind},
    require,
    texts::REDACTED,
    wording::phrases::clipped,
};

/// How many commands, and how many of each one's words, the GM is shown.
const LISTED: usize = 20;
const LISTED_CHARS: usize = 200;

#[derive(Default)]
pub struct Redacting {
    pub events: Vec<Event>,
    /// The commands whose words it hides or shows again.
    pub redacted: Vec<TypedWords>,
    /// The other commands that the same words were typed into.
    pub same_words: Vec<TypedWords>,
}

impl Redacting {
    /// `shown` is the same log without the words that are hidden so far. All that the GM is told comes from it.
    pub fn work_out(whole: &Reader, shown: &Reader, command: &pb::RedactEvent) -> Result<Self> {
        let reason = limits::required_text("reason", &command.reason)?;
        let named = command.sequence;
        check_sequence("sequence", named, whole.head())?;
        let commands = if command.lift { to_lift(whole, named)? } else { to_redact(whole, named)? };
        let mut redacting = Self::default();
        let mut texts = BTreeSet::new();
        for &sequence in &commands {
            let reason = reason.clone();
            if command.lift {
                redacting.events.push(public_note(pb::EventRedacted {
                    sequence,
                    reason,
                    lifted: true,
                    dice: Vec::new(),
                }));
            } else {
                let dice = public_dice(whole, sequence)?;
                redacting.events.push(public_note(pb::EventRedacted { sequence, reason, lifted: false, dice }));
                redacting.events.push(secret_note(pb::RedactionDetailed { sequence, ..Default::default() }));
            }
            let mut words = typed_into(shown, sequence, u64::MAX)?;
            words.retain(|words| !command.lift && !words.text.ends_with(REDACTED));
            texts.extend(words.iter().map(|words| words.text.clone()));
            let record = shown.slot_as_of(sequence, shown.head())?.first.record()?.unwrap_or_default();
            redacting.redacted.push(listed(sequence, &record, &words));
        }
        if !texts.is_empty() {
            redacting.same_words = same_words(shown, &texts, &commands)?;
        }
        Ok(redacting)
    }
}

fn to_redact(whole: &Reader, named: u64) -> Result<BTreeSet<u64>> {
    let commands = meant_by(whole, named)?;
    require!(
        !commands.is_empty(),
        NothingToRedact,
        "no words were typed into event {named}; name the event where they were. A name is changed by an update"
    );
    let standing = &whole.projection.redactions.standing;
    let new = commands.iter().filter(|command| !standing.contains_key(*command)).count();
    let most = limits::REDACTIONS;
    require!(new == 0 || standing.len() + new <= most, TooLarge, "a campaign has at most {most} redactions");
    Ok(commands)
}

fn to_lift(whole: &Reader, named: u64) -> Result<BTreeSet<u64>> {
    let standing = &whole.projection.redactions.standing;
    let own = whole.history.entry_at(named)?.header.command_sequence();
    let hiding = |meant: BTreeSet<u64>| -> Result<BTreeSet<u64>> {
        let mut found = BTreeSet::new();
        for (command, redaction) in standing {
            if !hidden_by(whole, *command, redaction.named)?.is_disjoint(&meant) {
                found.insert(*command);
            }
        }
        Ok(found)
    };
    let mut commands = hiding(meant_by(whole, named)?)?;
    if commands.is_empty() {
        commands = hiding([own].into())?;
    }
    require!(!commands.is_empty(), NothingToRedact, "event {named} is not redacted");
    Ok(commands)
}

/// Those of a command's newest version.
fn public_dice(whole: &Reader, command: u64) -> Result<Vec<Roll>> {
    let events = whole.slot_as_of(command, whole.head())?.first.events()?;
    let mut dice: Vec<Roll> = events.into_iter().filter(|event| !event.secret).flat_map(|event| event.rolls).collect();
    // A roll's name may have a task's id in it.
    dice.iter_mut().for_each(|roll| roll.name.truncate(roll.name.find('/').unwrap_or(roll.name.len())));
    Ok(dice)
}

fn listed(sequence: u64, record: &Record, words: &[Words]) -> TypedWords {
    TypedWords {
        sequence,
        command: record.command().map_or("", Kind::name).into(),
        words: words.iter().take(LISTED).map(|words| clipped(&words.text, LISTED_CHARS).into()).collect(),
        count: words.len() as i32,
    }
}

fn same_words(shown: &Reader, texts: &BTreeSet<String>, redacted: &BTreeSet<u64>) -> Result<Vec<TypedWords>> {
    let mut found = BTreeMap::new();
    for entry in shown.history.entries(1, shown.head()) {
        let entry = entry?;
        let command = entry.header.command_sequence();
        let Some(mut record) = entry.record()?.filter(|_| !redacted.contains(&command)) else { continue };
        // What an amendment gives to a command is that command's.
        if let Some(pb::record::Request::Command(pb::Command { kind: Some(kind) })) = &mut record.request
            && let Some(amendment) = kind.amendment_mut()
        {
            amendment.replacement = None;
            amendment.set.clear();
        }
        let words = typed_in(&mut record, shown.projection.game.profile(), |_, text| texts.contains(text));
        if !words.is_empty() {
            found.entry(command).or_insert_with(|| listed(command, &record, &words));
        }
        if found.len() == LISTED {
            break;
        }
    }
    Ok(found.into_values().collect())
}
