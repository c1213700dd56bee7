//! Finding the words that a redaction hides (R36).

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    error::Result,
    id,
    ledger::{
        Reader,
        draft::{public_note, secret_note},
        read::disputes::check_sequence,
    },
    limits,
    pb::{self, Event, RecordEvent},
    require,
};

/// The fields that people type sentences into, as JSON names them.
const FREE_TEXT: [&str; 15] = [
    "answer", "claim", "description", "favor", "gmNote", "gmText", "modifierReason", "note", "notes", "question",
    "reason", "relation", "ruling", "storyFeat", "text",
];
/// A task's or a dispute's id may be made from one of these.
const NAMES_AN_ID: [&str; 3] = ["claim", "description", "text"];

#[derive(Default)]
struct Words {
    texts: BTreeSet<String>,
    ids: BTreeSet<String>,
}

impl Words {
    fn gather(&mut self, json: &Value) {
        for (field, value) in json.as_object().into_iter().flatten() {
            match value.as_str().map(str::trim).filter(|text| !text.is_empty() && FREE_TEXT.contains(&&**field)) {
                Some(text) => {
                    self.texts.insert(text.into());
                    self.ids.extend(
                        id::candidates(text, "").next().filter(|id| !id.is_empty() && NAMES_AN_ID.contains(&&**field)),
                    );
                }
                None => self.gather(value),
            }
        }
    }
}

pub fn work_out(reader: &Reader, command: &pb::RedactEvent) -> Result<Vec<Event>> {
    let reason = limits::required_text("reason", &command.reason)?;
    let named = command.sequence;
    check_sequence("sequence", named, reader.head())?;
    let sequence = reader.history.entry_at(named)?.header.command_sequence();
    let redactions = &reader.projection.redactions;
    if command.lift {
        require!(redactions.covers(sequence), NothingToRedact, "event {named} is not redacted");
        return Ok(vec![public_note(pb::EventRedacted { sequence, reason, lifted: true, dice: Vec::new() })]);
    }
    let most = limits::REDACTIONS;
    require!(
        redactions.count() < most || redactions.covers(sequence),
        TooLarge,
        "a campaign has at most {most} redactions"
    );

    let mut words = Words::default();
    let mut dice = Vec::new();
    let later = reader.projection.timeline.versions(sequence).iter().map(|version| version.opening);
    for opening in [sequence].into_iter().chain(later) {
        let entry = reader.history.entry_at(opening)?;
        if let Some(pb::record::Request::Command(command)) = entry.record()?.unwrap_or_default().request {
            words.gather(&json!(command));
        }
        // An event may hold a copy of another command's words, which is then what the GM is pointing at.
        let events = entry.events()?;
        let is_of_game = |event: &&Event| event.body.as_ref().is_some_and(|body| RecordEvent::try_from(body).is_err());
        events.iter().filter(is_of_game).for_each(|event| words.gather(&json!(event)));
        dice = events.into_iter().filter(|event| !event.secret).flat_map(|event| event.rolls).collect();
    }
    require!(
        !words.texts.is_empty(),
        NothingToRedact,
        "no words were typed into event {named}; name the event where they were. A name is changed by an update"
    );
    let game = reader.projection.game.for_gm();
    words.ids.retain(|id| game.people().character(id).or(game.people().npc(id)).is_none());
    // A roll's name may have a task's id in it.
    dice.iter_mut().for_each(|roll: &mut pb::Roll| roll.name.truncate(roll.name.find('/').unwrap_or(roll.name.len())));
    let detailed =
        pb::RedactionDetailed { sequence, texts: Vec::from_iter(words.texts), ids: Vec::from_iter(words.ids) };
    Ok(vec![public_note(pb::EventRedacted { sequence, reason, lifted: false, dice }), secret_note(detailed)])
}
