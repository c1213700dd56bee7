//! Flags that verbs of every rule set use. A list flag adds to the list, unless `--clear` names it too.

use std::collections::BTreeMap;

use clap::Args;

use super::out;
use crate::{exchange::typed, game::spelling::same, pb::TableDice};

#[derive(Args, Clone)]
pub struct PairArgs {
    pub character: String,
    pub npc: String,
}

/// Builds a command whose first two fields are a character and an NPC.
macro_rules! for_pair {
    ($command:ident, $cx:expr, $pair:expr $(, $field:ident $(: $value:expr)?)* $(,)?) => {{
        let (character, npc) = $cx.pair(&$pair)?;
        $crate::pb::$command { character, npc, $($field $(: $value)?),* }
    }};
}
pub(super) use for_pair;

#[derive(Args, Clone, Default)]
pub struct DiceArgs {
    /// A physical die by its roll name, such as task/forgery=12 or decay/ama/mira=4,17; repeat it for more
    #[arg(long = "die", value_name = "NAME=FACES", value_parser = table_dice)]
    pub dice: Vec<TableDice>,
}

fn table_dice(text: &str) -> Result<TableDice, String> {
    let parse = |(roll, faces): (&str, &str)| {
        Some(TableDice {
            roll: roll.trim().into(),
            faces: faces.split(',').map(|face| face.trim().parse().ok()).collect::<Option<_>>()?,
        })
    };
    text.split_once('=').and_then(parse).ok_or_else(|| "write it as NAME=FACE, such as contact=12".into())
}

impl DiceArgs {
    /// With the faces that a verb has its own flags for.
    pub fn with(&self, named: &[(&str, Option<i32>)]) -> Vec<TableDice> {
        let named =
            named.iter().filter_map(|(roll, face)| Some(TableDice { roll: (*roll).into(), faces: vec![(*face)?] }));
        named.chain(self.dice.clone()).collect()
    }
}

pub fn d20() -> impl clap::builder::TypedValueParser<Value = i32> {
    clap::value_parser!(i32).range(1..=20)
}

/// The GM's say in a character's check.
#[derive(Args)]
pub struct ModifierArgs {
    /// A situational modifier on the character's check
    #[arg(long, allow_negative_numbers = true, default_value_t = 0, hide_default_value = true, value_name = "N")]
    pub modifier: i32,
    /// The reason for the modifier. The table reads it
    #[arg(long, requires = "modifier", default_value = "", hide_default_value = true, value_name = "REASON")]
    pub why: String,
}

/// The flags of an NPC's sheet that go to whichever rule set the campaign plays.
#[derive(Args, Default)]
pub struct SharedNpcFlags {
    #[arg(long)]
    pub level: Option<i32>,
    /// A contact type to add, such as Fence or Medical
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// A skill or a trained Knowledge to add or change, such as Stealth=3, or a stat block's whole line
    #[arg(long = "skill", aliases = ["knowledge", "skills"], value_name = "NAME=BONUS", value_parser = bonuses)]
    skills: Vec<Bonuses>,
}

#[derive(Clone)]
struct Bonuses {
    by_name: BTreeMap<String, i32>,
    left_out: Vec<String>,
}

/// The entries of a list flag, which may be repeated.
pub fn each<T>(flags: &[String], read: fn(&str) -> Vec<T>) -> Vec<T> {
    flags.iter().flat_map(|text| read(text)).collect()
}

impl SharedNpcFlags {
    pub fn types(&self, old: &[String], clear: &[String]) -> Vec<String> {
        extended(old, each(&self.types, typed::types), "types", clear, |a, b| same(a, b))
    }

    /// `field` is where the sheet keeps them.
    pub fn skills(&self, old: BTreeMap<String, i32>, field: &str, clear: &[String]) -> BTreeMap<String, i32> {
        let replaces = |(old, _): &(String, i32), (new, _): &(String, i32)| same(old, new);
        self.skills.iter().flat_map(|flag| &flag.left_out).for_each(|warning| out::warn(warning));
        let added = self.skills.iter().flat_map(|flag| flag.by_name.clone()).collect();
        extended(&Vec::from_iter(old), added, field, clear, replaces).into_iter().collect()
    }
}

fn bonuses(text: &str) -> Result<Bonuses, String> {
    let mut left_out = Vec::new();
    let by_name = typed::bonuses(text, &mut left_out).map_err(|error| error.message)?;
    if by_name.is_empty() {
        Err("write it as NAME=BONUS, such as Stealth=3".into())
    } else {
        Ok(Bonuses { by_name, left_out })
    }
}

/// The list to send: nothing if nothing is added, and else the old one with the additions.
pub fn extended<T: Clone>(
    old: &[T],
    added: Vec<T>,
    field: &str,
    clear: &[String],
    replaces: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    let keeps_old = !added.is_empty() && !clear.iter().any(|path| path.rsplit('.').next() == Some(field));
    let kept: Vec<T> =
        old.iter().filter(|old| keeps_old && !added.iter().any(|new| replaces(old, new))).cloned().collect();
    [kept, added].concat()
}

pub fn extended_names(old: &[String], added: &[String], field: &str, clear: &[String]) -> Vec<String> {
    extended(old, each(added, typed::names), field, clear, |a, b| same(a, b))
}

pub fn unless_empty<T: Default + PartialEq>(sheet: T) -> Option<T> {
    Some(sheet).filter(|sheet| *sheet != T::default())
}
