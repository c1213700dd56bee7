//! The parts of a preview, as the command line and the console both put them.

use super::{
    Names,
    phrases::{grouped, list, plain},
};
use crate::pb;

pub const PROVISIONAL: &str = "Nobody sees the die of a reroll until it is made.";
pub const HELD_TASKS: &str = "Overdue: these were never rolled, and wait for the next advance";

pub const WAITING_ROLLS: &str = "Already rolled: these faces wait for their tasks";

pub fn held_task(names: &Names, task: &pb::Task) -> String {
    let (whom, who) = (names.npc(&task.npc), names.character(&task.character));
    format!("“{}”: {whom} for {who}, due {}", task.description, names.date(task.due_day))
}

pub fn new_roll(names: &Names, roll: &pb::Roll) -> String {
    format!("{} on {}: {}", names.die(roll), names.date(roll.day), roll.face)
}

pub const REDACTED: &str = "Words that would be hidden";
pub const LIFTED: &str = "Commands whose words would show again";
pub const SAME_WORDS: &str = "The same words in other commands, which go on showing them";

fn command_of(row: &pb::TypedWords) -> String {
    format!("#{} ({})", row.sequence, plain(format_args!("{}", row.command)))
}

/// `#6 (add npc): “Tall”, “smells of herring”`
pub fn typed_words(row: &pb::TypedWords) -> String {
    let quoted: Vec<String> = row.words.iter().map(|words| format!("“{words}”")).collect();
    let rest = more(row.count, quoted.len()).map(|more| format!(". {more}")).unwrap_or_default();
    if quoted.is_empty() { command_of(row) } else { format!("{}: {}{rest}", command_of(row), quoted.join(", ")) }
}

/// The warning that comes with a redaction. It has none of the words.
pub fn same_words(rows: &[pb::TypedWords]) -> Option<String> {
    let commands = list(&Vec::from_iter(rows.iter().map(command_of)));
    (!rows.is_empty()).then(|| format!("The same words were typed into {commands}, and still show there."))
}

/// What a list leaves out.
pub fn more(all: i32, shown: usize) -> Option<String> {
    let rest = i64::from(all) - shown as i64;
    (rest > 0).then(|| format!("And {} more.", grouped(rest)))
}

/// How to name a new roll: `57:retry/forgery`, or `57:decay/ama/mira:2` for a later turn.
pub fn key_of(roll: &pb::Roll) -> String {
    let turn = if roll.turn > 1 { format!(":{}", roll.turn) } else { String::new() };
    format!("{}:{}{turn}", roll.sequence, roll.name)
}

/// A face for the new roll that [`key_of`] named.
pub fn new_face(key: &str, face: i32) -> Option<pb::NewFace> {
    let (sequence, rest) = key.trim().trim_start_matches('#').split_once(':')?;
    let (roll, turn) = rest.split_once(':').unwrap_or((rest, "1"));
    Some(pb::NewFace { sequence: sequence.parse().ok()?, roll: roll.into(), turn: turn.parse().ok()?, face })
}
