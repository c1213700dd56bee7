//! The flags that say what to do to a past command, and which die a reroll means.

use anyhow::{Context as _, bail, ensure};
use clap::Args;

use super::{audit::explain, context::Context, flags::DiceArgs, game::command_from_words};
use crate::{
    access::PLAYERS_ROLL,
    pb::{self, Amendment, Roll, roll::Roller},
    wording::Names,
};

#[derive(Args)]
pub struct Change {
    /// Take the command out
    #[arg(long, conflicts_with_all = ["restore", "reroll", "set", "words", "roll", "dice"])]
    void: bool,
    /// Change a number behind the event, by its name in the API, such as cr=2; the command that set it is amended
    #[arg(long, value_name = "FIELD=VALUE", conflicts_with = "words", value_parser = field_change)]
    set: Vec<pb::FieldChange>,
    /// The right face of the event's die, or of the character's if it has two
    #[arg(long, value_name = "FACE")]
    roll: Option<i32>,
    #[command(flatten)]
    dice: DiceArgs,
    /// Roll the die of this name again
    #[arg(long, value_name = "NAME")]
    reroll: Option<String>,
    /// The higher face of the reroll counts
    #[arg(long, requires = "reroll")]
    keep_better: bool,
    /// Put the command after -- before the named one, which stays
    #[arg(long, requires = "words")]
    insert: bool,
    /// With --insert, put the command on this day or date of the named advance
    #[arg(long, requires = "insert", value_name = "DAY")]
    on: Option<String>,
    /// Leave out the event's decay check, and nothing else
    #[arg(long, conflicts_with_all = ["void", "restore", "reroll", "set", "words", "roll", "dice"])]
    waive: bool,
    /// Bring back a command that was undone or dropped
    #[arg(long)]
    restore: bool,
    /// A note on the change. Only the GM reads it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// The command to put in its place, written as its own verb
    #[arg(last = true, value_name = "COMMAND")]
    words: Vec<String>,
}

fn field_change(text: &str) -> Result<pb::FieldChange, String> {
    let (field, value) = text.split_once('=').ok_or("write it as FIELD=VALUE, such as cr=2")?;
    Ok(pb::FieldChange { field: field.trim().into(), value: value.into(), sequence: 0 })
}

impl Change {
    /// `None` if no change was asked for.
    pub async fn amendment(self, cx: &Context, event: u64, reason: String) -> anyhow::Result<Option<Amendment>> {
        let named = explain(cx, event).await?;
        let event = named.event.clone().unwrap_or_default();
        let mut amendment = Amendment {
            reroll: self.reroll.unwrap_or_default(),
            keep_better: self.keep_better,
            insert: self.insert,
            restore: self.restore,
            waive: self.waive,
            on_day: self.on.map(|day| cx.past_day(&day)).transpose()?,
            table_dice: self.dice.dice,
            set: self.set,
            ..Default::default()
        };
        let mut sequence = event.sequence;
        if let Some(face) = self.roll {
            let mut roll = amendment.reroll.clone();
            if roll.is_empty() {
                let events = if event.rolls.is_empty() { &named.command_events } else { std::slice::from_ref(&event) };
                let dice: Vec<Roll> =
                    events.iter().flat_map(|event| event.rolls.iter().map(|roll| event.listed(roll))).collect();
                ensure!(!dice.is_empty(), "that command rolled no die");
                let die = main_die(cx, &dice, "--roll FACE")?;
                sequence = die.sequence;
                roll.clone_from(&die.name);
            }
            amendment.table_dice.push(pb::TableDice { roll, faces: vec![face] });
        }
        if !self.words.is_empty() {
            let step = command_from_words(&self.words, cx)?;
            amendment.replacement = step.command.map(Box::new);
            amendment.table_dice.extend(step.table_dice);
        }
        if !self.void && amendment == Amendment::default() {
            ensure!(self.note.is_none(), "--note goes with a change, and none is given");
            return Ok(None);
        }
        Ok(Some(Amendment { sequence, reason, gm_note: self.note.unwrap_or_default(), this_die: true, ..amendment }))
    }
}

/// The one die that is meant when none is named: a character's own, or else the only d20.
///
/// `flag` is what to add to `amend EVENT` where there are several.
fn main_die<'a>(cx: &Context, dice: &'a [Roll], flag: &str) -> anyhow::Result<&'a Roll> {
    let tests: [fn(&Roll) -> bool; 3] = [|die| die.name == PLAYERS_ROLL, |die| die.sides == 20, |_| true];
    let fitting = tests.iter().map(|fits| Vec::from_iter(dice.iter().filter(|die| fits(die))));
    let meant = fitting.into_iter().find(|dice| !dice.is_empty()).unwrap_or_default();
    if let [only] = meant[..] {
        return Ok(only);
    }
    let people = cx.state(pb::StatePart::people_in(meant.iter().copied().take(12)))?;
    let names = Names::of(&people);
    let listed: Vec<String> =
        meant.iter().take(12).map(|die| format!("#{} {} [{}]", die.sequence, names.die(die), die.name)).collect();
    bail!("say which die, as `amend EVENT {flag}`: {}", listed.join("; "))
}

/// The die of the last action that `reroll` means. `typed` is a roll name, or whose die it is.
pub fn die_to_reroll(cx: &Context, mut dice: Vec<Roll>, typed: Option<&str>) -> anyhow::Result<Roll> {
    ensure!(!dice.is_empty(), "the last action has no die to reroll; `amend EVENT --reroll NAME` rerolls an older one");
    if let Some(typed) = typed {
        let rolled: Vec<&str> = dice.iter().map(|die| die.name.as_str()).take(12).collect();
        let unknown = format!("the last action has no die of {typed:?}; it rolled {}", rolled.join(", "));
        if dice.iter().any(|die| die.name == typed) {
            dice.retain(|die| die.name == typed);
        } else {
            let roller = cx.character(typed).map(Roller::ByCharacter).or_else(|_| cx.npc(typed).map(Roller::ByNpc));
            let roller = roller.ok().context(unknown.clone())?;
            dice.retain(|die| die.roller.as_ref() == Some(&roller));
        }
        ensure!(!dice.is_empty(), unknown);
    }
    main_die(cx, &dice, "--reroll NAME").cloned()
}
