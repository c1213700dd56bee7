//! The API's names, in a GM's words: labels for fields, and messages without field names, roll names or ids.

use std::{collections::HashSet, sync::LazyLock};

use heck::ToTitleCase;

use super::hints::FieldHints;
use crate::{
    error::{Error, Refusal},
    game::Profile,
    game::spec::Whom,
    pb,
    wording::{
        Names,
        phrases::{clipped, house_rule, list},
    },
};

static FIELD_NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let of_message = |message: prost_reflect::MessageDescriptor| {
        message.fields().map(|field| field.json_name().to_owned()).collect::<Vec<_>>()
    };
    pb::POOL.all_messages().flat_map(of_message).collect()
});

/// `field` is a name in JSON.
pub fn label(hints: Option<&dyn FieldHints>, field: &str) -> String {
    let special = match field {
        "npc" => Some("NPC"),
        "dc" => Some("DC"),
        "claim" => Some("What is wrong?"),
        "sequence" => Some("Event"),
        "active" => Some("In play"),
        "modifierReason" => Some("Reason for the modifier"),
        "gmNote" => Some("Your own note"),
        "gmText" => Some("For your eyes only"),
        "other" => Some("The other NPC"),
        "mergeInto" => Some("A duplicate of"),
        "owedByNpc" => Some("The NPC owes it"),
        "shelved" => Some("On the shelf"),
        "public" => Some("The table may know"),
        "levelUp" => Some("With a new level"),
        "lift" => Some("Lift an earlier redaction"),
        "startDay" => Some("Today's day"),
        other => house_rule(other).or_else(|| hints?.label(other)),
    };
    let words = field.to_title_case();
    let (first, rest) = words.split_at_checked(1).unwrap_or_default();
    special.map_or_else(|| format!("{first}{}", rest.to_lowercase()), String::from)
}

/// A text without its references to numbered rules, such as ` (T8 to T12)`.
pub fn without_rule_numbers(text: &str) -> String {
    let is_number = |word: &str| word.trim_start_matches(['T', 'P', 'R']).trim_end_matches(',').parse::<u8>().is_ok();
    let is_reference = |inside: &str| inside.split(' ').all(|word| word == "to" || is_number(word));
    let mut pieces = text.split(" (");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')').filter(|(inside, _)| is_reference(inside)) {
            Some((_, rest)) => kept += rest,
            None => kept += &format!(" ({piece}"),
        }
    }
    kept
}

/// What a message may speak of.
pub struct Campaign<'a> {
    pub state: &'a pb::State,
    pub names: Names<'a>,
    pub rule_set: &'static Profile,
    pub hints: &'static dyn FieldHints,
}

impl Campaign<'_> {
    fn task(&self, id: &str) -> Option<String> {
        let task = self.state.tasks.iter().find(|task| task.id == id)?;
        Some(format!("“{}”", clipped(&task.description, 80)))
    }

    /// `task/forge` is `the die of “forge a writ”`. `None` if it is not the name of a roll.
    pub fn die(&self, roll: &str) -> Option<String> {
        let (die, whom) = self.rule_set.die_named(roll)?;
        let about = match whom {
            Whom::Nobody => return Some(format!("the {}", die.label.to_lowercase())),
            Whom::Task(task) => self.task(task).unwrap_or_else(|| "the task".into()),
            Whom::Helper(helper) => self.names.character(helper).into(),
            Whom::Pair { character, npc } => self.names.pair(character, npc),
        };
        Some(format!("the {} die for {about}", die.name))
    }

    pub fn unused_die(&self, die: &pb::TableDice) -> String {
        let faces: Vec<String> = die.faces.iter().map(i32::to_string).collect();
        let which = self.die(&die.roll).unwrap_or_else(|| "a die".into());
        format!("The {} that you entered as {which} was not used, since no such roll was made.", list(&faces))
    }
}

/// A message that was written for a caller of the API. What it quotes is someone's own text, or an id.
pub fn in_words(message: &str, campaign: Option<&Campaign>) -> String {
    let hints = campaign.map(|campaign| campaign.hints);
    // A person pressed one button, and knows nothing of its steps.
    let message =
        message.strip_prefix("step ").and_then(|rest| rest.split_once(": ")).map_or(message, |(_, rest)| rest);
    let message = match message.split_once(": ") {
        Some((sheet, rest)) if FIELD_NAMES.contains(sheet) && sheet.contains(char::is_uppercase) => rest,
        _ => message,
    };
    let message = message.replace("retry with the same requestId", "send it again");
    if let Some((roll, rest)) = message.split_once(" is a d").filter(|(_, rest)| rest.starts_with(char::is_numeric))
        && let Some(die) = campaign.and_then(|campaign| campaign.die(roll))
    {
        return format!("{die} has no face {}", rest.rsplit(' ').next().unwrap_or_default());
    }
    let subject = message.split_once(" is ").or(message.split_once(" has ")).map_or("", |(subject, _)| subject);
    let word = |(place, word): (usize, &str)| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_name = bare.contains(char::is_uppercase) || (place == 0 && bare == subject);
        if is_name && FIELD_NAMES.contains(bare) {
            word.replacen(bare, &label(hints, bare), 1)
        } else {
            word.to_owned()
        }
    };
    let piece = |(place, piece): (usize, &str)| match place % 2 {
        0 => piece.split(' ').enumerate().map(word).collect::<Vec<_>>().join(" "),
        _ => campaign.and_then(|campaign| campaign.task(piece)).unwrap_or_else(|| format!("\"{piece}\"")),
    };
    message.split('"').enumerate().map(piece).collect()
}

pub fn reworded(error: Error, campaign: Option<&Campaign>) -> Error {
    let message = match error.refusal {
        Refusal::StaleSequence => "something else has just happened, so nothing was done; look, and try again".into(),
        // The script sends an id twice only with the same fields.
        Refusal::RequestIdReused => "this had gone through already, so it was not done again".into(),
        _ => in_words(&error.message, campaign),
    };
    Error { message, ..error }
}
