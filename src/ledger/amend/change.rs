//! What each kind of amendment does to the command that it names (R14 to R17).

use super::played::{Played, rolls};
use crate::{
    error::Result,
    game::dice::{Dice, Faces},
    ledger::{Author, draft::public_note},
    limits,
    pb::{self, Amendment, AmendmentKind, Event, RecordCommand, Roll},
    refusal, require,
    rulesets::Game,
};

pub fn kind_of(amendment: &Amendment) -> Result<AmendmentKind> {
    limits::text("amendment.reason", &amendment.reason)?;
    limits::name("amendment.reroll", &amendment.reroll)?;
    let replaces = amendment.replacement.is_some();
    let rerolls = !amendment.reroll.is_empty();
    require!(replaces || !amendment.insert, MissingField, "insert needs the command to insert, as replacement");
    require!(rerolls || !amendment.keep_better, MissingField, "keepBetter needs a reroll");
    if let Some(replacement) = &amendment.replacement {
        let command =
            replacement.kind.as_ref().ok_or_else(|| refusal!(MissingField, "the replacement holds no command"))?;
        require!(
            RecordCommand::try_from(command).is_err(),
            InvalidField,
            "the replacement must be a game command, and {} is not",
            command.name()
        );
    }
    Ok(match (replaces, rerolls, amendment.restore) {
        (true, false, false) if amendment.insert => AmendmentKind::Insert,
        (true, false, false) => AmendmentKind::Replace,
        (false, true, false) => AmendmentKind::Reroll,
        (false, false, true) => AmendmentKind::Restore,
        (false, false, false) if amendment.table_dice.is_empty() => AmendmentKind::Void,
        (false, false, false) => AmendmentKind::CorrectDice,
        _ => return Err(refusal!(InvalidField, "replacement, reroll and restore exclude each other; send one")),
    })
}

/// The command to decide in the named one's place, or just before it.
pub struct Change {
    pub command: Played,
    pub dice: Dice,
    /// The die of a reroll that does not count.
    pub discarded_die: Option<Event>,
    /// It needs a new version even if its events come out as they were.
    pub is_new: bool,
}

impl Change {
    /// `None` voids the command. `game` is as the command found it.
    pub fn work_out(
        kind: AmendmentKind,
        amendment: &Amendment,
        named: &Played,
        game: &Game,
        author: &Author,
    ) -> Result<Option<Self>> {
        let sequence = amendment.sequence;
        match kind {
            AmendmentKind::Insert => {}
            AmendmentKind::Restore => {
                require!(
                    !named.stands,
                    CommandStands,
                    "the command of event {sequence} still stands, so there is nothing to restore"
                );
            }
            _ => {
                require!(
                    named.stands,
                    CommandVoided,
                    "the command of event {sequence} was voided or dropped; it can only be restored"
                );
            }
        }
        if kind == AmendmentKind::Void {
            return Ok(None);
        }
        let mut command = named.clone();
        if let Some(mut replacement) = amendment.replacement.as_ref().and_then(|command| command.kind.clone()) {
            game.make_ids(&mut replacement, Some(&named.command).filter(|_| kind == AmendmentKind::Replace));
            command.command = replacement;
            command.author = author.clone();
            command.pinned_days = None;
        }
        if kind == AmendmentKind::Insert {
            command.slot = 0;
            command.before = named.slot;
            command.events.clear();
            command.faces = Faces::default();
            command.left_out.clear();
        }
        game.check_dice(&command.command, &amendment.table_dice)?;

        let mut faces = command.faces.clone();
        let given = Faces::from_table(&amendment.table_dice);
        let mut discarded_die = None;
        let mut rolled_fresh = false;
        match kind {
            AmendmentKind::Replace => faces.replace(given),
            AmendmentKind::Reroll => {
                let mut dice = Dice::new(given);
                let (counts, discarded) = reroll(amendment, named, &mut dice)?;
                discarded_die = discarded;
                rolled_fresh = dice.rolled_fresh;
                faces.overlay(dice.into_faces().without(&amendment.reroll));
                faces.overlay(counts.into_iter().collect());
            }
            _ => faces.overlay(given),
        }
        let mut dice = Dice::replaying(faces, amendment.skip_new_decay, command.left_out.clone());
        dice.rolled_fresh = rolled_fresh;
        let is_new = match kind {
            AmendmentKind::Replace => command.command != named.command,
            AmendmentKind::Reroll => discarded_die.is_none(),
            AmendmentKind::CorrectDice => false,
            _ => true,
        };
        Ok(Some(Self { command, dice, discarded_die, is_new }))
    }
}

/// Rolls the named die again. It gives the new die if that counts, or else the event that records it.
fn reroll(amendment: &Amendment, named: &Played, dice: &mut Dice) -> Result<(Option<Roll>, Option<Event>)> {
    let name = &amendment.reroll;
    let mut made = named
        .events
        .iter()
        .flat_map(|event| event.rolls.iter().filter(|roll| roll.name == *name).map(move |roll| (event, roll)));
    let (Some((holder, old)), None) = (made.next(), made.next()) else {
        let names: std::collections::BTreeSet<&str> =
            rolls(&named.events).map(|roll| roll.name.as_str()).take(20).collect();
        let rolled = if names.is_empty() { "nothing".to_owned() } else { Vec::from_iter(names).join(", ") };
        return Err(refusal!(
            NotRolledOnce,
            "a reroll needs a die that the command rolled exactly once, and {name:?} is not; it rolled {rolled}"
        ));
    };
    let new = Roll {
        reroll: true,
        roller: old.roller.clone(),
        purpose: old.purpose.clone(),
        ..dice.roll(name, old.sides.max(1))
    };
    if !amendment.keep_better || new.face > old.face {
        return Ok((Some(new), None));
    }
    let pb::Subjects { character, npc, task, .. } = holder.subjects();
    let discarded =
        pb::RerollDiscarded { character: character.into(), npc: npc.into(), task: task.into(), kept_face: old.face };
    Ok((
        None,
        Some(Event { rolls: vec![Roll { superseded: true, ..new }], secret: holder.secret, ..public_note(discarded) }),
    ))
}
