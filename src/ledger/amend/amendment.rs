//! What an amendment does to the commands that it names (R14 to R17, R28).

use prost::Message;

use super::{
    fields::Edit,
    named::Named,
    origins,
    played::Played,
    replay::{NewRollTerms, Purpose, Replay},
    reroll::Reroll,
    within,
};
use crate::{
    error::Result,
    game::dice::Faces,
    ledger::{
        Author, Reader,
        draft::{public_note, secret_note},
        read::Slot,
    },
    limits,
    pb::{self, Amendment, AmendmentKind, Event, RecordCommand, command::Kind},
    refusal, require,
};

/// What it does to the named command, apart from the fields that it sets. `None` if that is nothing.
pub fn kind_of(amendment: &Amendment) -> Result<Option<AmendmentKind>> {
    limits::text("amendment.reason", &amendment.reason)?;
    limits::text("amendment.gmNote", &amendment.gm_note)?;
    limits::name("amendment.reroll", &amendment.reroll)?;
    limits::list("amendment.set", amendment.set.len())?;
    let most = limits::AMENDMENT_BYTES;
    require!(amendment.encoded_len() <= most, TooLarge, "the amendment is larger than {} KiB; split it", most >> 10);
    let replaces = amendment.replacement.is_some();
    let rerolls = !amendment.reroll.is_empty();
    let sets = !amendment.set.is_empty();
    require!(replaces || !amendment.insert, MissingField, "insert needs the command to insert, as replacement");
    require!(rerolls || !amendment.keep_better, MissingField, "keepBetter needs a reroll");
    require!(!sets || !(replaces || amendment.restore), InvalidField, "set can't go with replacement or restore");
    require!(
        amendment.insert || amendment.on_day.is_none(),
        MissingField,
        "onDay needs insert, and the command to insert"
    );
    if amendment.waive {
        let is_alone = !(replaces || rerolls || sets || amendment.restore) && amendment.table_dice.is_empty();
        require!(is_alone, InvalidField, "waive goes with no other change; send each as an amendment of its own");
        return Ok(Some(AmendmentKind::Waive));
    }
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
    Ok(Some(match (replaces, rerolls, amendment.restore) {
        (true, false, false) if amendment.insert => AmendmentKind::Insert,
        (true, false, false) => AmendmentKind::Replace,
        (false, true, false) => AmendmentKind::Reroll,
        (false, false, true) => AmendmentKind::Restore,
        (false, false, false) if !amendment.table_dice.is_empty() => AmendmentKind::CorrectDice,
        (false, false, false) if sets => return Ok(None),
        (false, false, false) => AmendmentKind::Void,
        _ => return Err(refusal!(InvalidField, "replacement, reroll and restore exclude each other; send one")),
    }))
}

/// Replays history with the amendment, and gives the events that tell of it. It blocks.
///
/// Whether it is refused never depends on a die that nobody has seen.
pub fn work_out(
    reader: &Reader,
    amendment: &Amendment,
    author: &Author,
    purpose: Purpose,
) -> Result<(Replay, Vec<Event>)> {
    let kind = kind_of(amendment)?;
    let mut named = Named::find(reader, "amendment.sequence", amendment.sequence)?;
    let mut named_sequence = amendment.sequence;
    if matches!(kind, Some(AmendmentKind::CorrectDice | AmendmentKind::Reroll | AmendmentKind::Waive)) {
        let moved = named.clone().where_it_stands(reader)?;
        if moved.slot != named.slot {
            named_sequence = moved.event().sequence;
            named = moved;
        }
    }
    let edits = origins::edits(reader, &named, &amendment.set)?;
    let earliest = |slots: Vec<u64>| slots.into_iter().min_by_key(|slot| reader.projection.timeline.rank(*slot));
    let first_edited = earliest(edits.keys().copied().collect());
    let first = earliest([named.slot].into_iter().chain(first_edited).collect()).unwrap_or(named.slot);
    let terms = NewRollTerms {
        skips_decay: amendment.skip_new_decay,
        holds_tasks: amendment.hold_new_tasks,
        faces: &amendment.new_faces,
    };
    let mut replay = Replay::start(reader, first, terms, purpose)?;
    replay.follows = Some(named.clone()).filter(|_| !amendment.waive);
    if amendment.waive {
        let check = within::check_to_waive(reader, &named)?;
        replay.lifted.spares.waive(check);
        replay.waived = Some(check);
    }
    let mut amending = Amending { amendment, named: &named, author, is_public: false, discarded_die: None };
    replay.walk(|replay, slot| match (kind.filter(|_| slot.id == named.slot), edits.get(&slot.id)) {
        (None, None) => replay.decide_again(slot),
        (kind, edits) => amending.change(replay, slot, kind, edits.map_or(&[], Vec::as_slice)),
    })?;
    require!(
        replay.findings.changes_something || !amendment.only_if_changed,
        NothingChanges,
        "that would change nothing, so it is not recorded"
    );

    // A reason can give away the secret command that it is about.
    let reason = if amending.is_public { amendment.reason.clone() } else { String::new() };
    let sequence = first_edited.filter(|slot| kind.is_none() && *slot != named.slot).unwrap_or(named_sequence);
    let amended = pb::HistoryAmended { sequence, kind: kind.unwrap_or(AmendmentKind::Replace).into(), reason };
    let detailed = pb::AmendmentDetailed { amendment: Some(Box::new(amendment.clone())) };
    let events = [public_note(amended), secret_note(detailed)].into_iter().chain(amending.discarded_die).collect();
    Ok((replay, events))
}

struct Amending<'a> {
    amendment: &'a Amendment,
    named: &'a Named,
    author: &'a Author,
    /// The table saw something of a changed command, or will of its replacement.
    is_public: bool,
    /// The die of a reroll that does not count.
    discarded_die: Option<Event>,
}

impl Amending<'_> {
    /// Changes one command: the named one if there is a `kind`, or one that only has fields set.
    fn change(&mut self, replay: &mut Replay, slot: &Slot, kind: Option<AmendmentKind>, edits: &[Edit]) -> Result {
        check_standing(slot, kind)?;
        let inserts = kind == Some(AmendmentKind::Insert);
        let old = if inserts { replay.read(slot)? } else { replay.read_to_decide(slot)? };
        self.is_public |= !inserts && old.is_public()?;
        if kind == Some(AmendmentKind::Void) {
            return replay.void(old, self.author);
        }

        let split =
            self.amendment.on_day.map(|day| within::split(&old, replay.game.for_gm().day(), day)).transpose()?;
        let mut split = split.filter(|split| split.first.is_some());
        if let Some(first) = split.as_mut().and_then(|split| split.first.take()) {
            replay.decide_first_part(first)?;
        }

        let mut command = old.command.clone();
        if let Some(replacement) = self.amendment.replacement.as_ref().and_then(|command| command.kind.clone()) {
            command = replacement;
        }
        for edit in edits {
            command = edit.apply(&command)?;
        }
        let today = &replay.reader.projection;
        replay.game.make_ids(&today.used_ids, &mut command, Some(&old.command).filter(|_| !inserts));
        today.game.pick_table_id(&today.used_ids, &mut command, true);
        replay.replacement = self.amendment.replacement.as_ref().map(|_| command.clone());
        let mut is_new = inserts || kind == Some(AmendmentKind::Restore) || command != old.command;
        let played = if inserts { old.with_one_before(command, self.author) } else { self.replaced(old, command) };

        let mut given = Faces::default();
        if let Some(kind) = kind {
            replay.game.check_dice(&played.command, &self.amendment.table_dice)?;
            given = Faces::from_table(&self.amendment.table_dice);
            match kind {
                AmendmentKind::Insert => {}
                AmendmentKind::Reroll => is_new |= self.reroll(replay, &played, &mut given)?,
                _ => given.aim(|name| self.named.turn_of(name)),
            }
        }
        if replay.findings.is_provisional {
            return Ok(());
        }
        let mut dice = replay.hand_over_dice(&played, given)?;
        let (outcome, warnings) = played.decide(&mut replay.game, &mut dice).map_err(|error| match kind {
            None | Some(AmendmentKind::Replace | AmendmentKind::Insert) => error.at("the replacement is refused"),
            Some(_) => error.at("the command is refused there"),
        })?;
        self.is_public |= outcome.events.iter().any(|event| !event.secret);
        replay.findings.warnings.extend(warnings);
        replay.keep(played, outcome, dice, is_new)?;
        match split {
            Some(within::Split { rest: Some(rest), .. }) => replay.decide(rest, Faces::default(), true),
            Some(_) => replay.void(replay.read(slot)?, self.author),
            None if inserts => replay.decide_again(slot),
            None => Ok(()),
        }
    }

    /// A changed command is the amender's. An advance still stops where it did, unless its length is what changed (R12).
    fn replaced(&self, old: Played, command: Kind) -> Played {
        if command == old.command {
            return old;
        }
        let length = |command: &Kind| match command {
            Kind::AdvanceTime(advance) => Some((advance.days, advance.stop_on_trouble)),
            _ => None,
        };
        let pinned_days = old.pinned_days.filter(|_| length(&command) == length(&old.command));
        old.replaced(command, self.author, pinned_days)
    }

    /// Rolls the named die again, and says whether the new face counts.
    fn reroll(&mut self, replay: &mut Replay, played: &Played, given: &mut Faces) -> Result<bool> {
        let reroll = Reroll::find(self.amendment, self.named, played)?;
        let physical = given.take(&self.amendment.reroll);
        require!(!given.has(&self.amendment.reroll), InvalidDice, "a reroll takes one face");
        require!(
            physical.is_some() || self.amendment.new_faces.is_empty(),
            InvalidField,
            "newFaces can't go with a reroll by the server, since nobody knows what follows from it"
        );
        given.aim(|name| self.named.turn_of(name));
        replay.findings.changes_something = true;
        if physical.is_none() && replay.purpose == Purpose::Preview {
            replay.findings.reroll_chance = reroll.chance(replay, played, given)?;
            replay.findings.is_provisional = true;
            return Ok(false);
        }
        self.discarded_die = reroll.roll(physical, given);
        Ok(self.discarded_die.is_none())
    }
}

fn check_standing(slot: &Slot, kind: Option<AmendmentKind>) -> Result {
    let id = slot.id;
    match kind {
        Some(AmendmentKind::Insert) => {}
        Some(AmendmentKind::Restore) => {
            require!(
                !slot.stands(),
                CommandStands,
                "the command of event {id} still stands, so there is nothing to restore"
            );
        }
        _ => {
            require!(
                slot.stands(),
                CommandVoided,
                "the command of event {id} was voided or dropped; it can only be restored"
            );
        }
    }
    Ok(())
}
