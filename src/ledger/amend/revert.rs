//! Which rulings can be reverted, and taking out an amendment that later ones have followed (R44). Every call here blocks.
//!
//! The commands that it *changed* go back to what they were, and all that follows is decided again. A command that only
//! came out differently because of it does not count as changed.

use std::collections::BTreeSet;

use super::{
    amendment::kind_of,
    named::Named,
    played::{all_faces, command_of},
    replay::{NewRollTerms, Purpose, Replay},
};
use crate::{
    error::Result,
    game::{
        Sender,
        dice::Faces,
        die_id::DieId,
        faces::{Turns, each_die},
    },
    ledger::{
        Author, Entry, Reader,
        entry::damaged,
        read::{Slot, Timeline, actions::can_be_undone},
    },
    pb::{AmendmentKind, EntryHeader, EntryKind, Event, Face, Roll, RollSource, event::Body},
    require,
    rulesets::Game,
};

impl Reader {
    /// The first event of the amendment or the ruling that holds an event, if it can be reverted.
    pub fn revertible(&self, sequence: u64) -> Result<u64> {
        let projection = &self.projection;
        let holder = projection.timeline.amendment_holding(sequence).map_or(sequence, |amended| amended.opening);
        let header = self.history.entry_at(holder)?.header;
        require!(
            header.takes_back == 0,
            NotRevertible,
            "event {sequence} is part of an undo or a revert; redo returns what that took"
        );
        // A redo speaks for what it returned.
        let opening = if header.returns == 0 { header.opening } else { header.returns };
        let lead = self.history.entry_at(opening)?;
        let is_ruling = lead.header.kind() != EntryKind::Play && can_be_undone(&lead.header, &lead.events()?);
        require!(
            is_ruling || header.returns == 0,
            NotRevertible,
            "event {sequence} is part of a redo; undo takes that back again"
        );
        require!(
            is_ruling,
            NotRevertible,
            "event {sequence} is not part of an amendment or a ruling; undo it, or amend it"
        );
        require!(!projection.actions.is_taken_back(opening), NotRevertible, "amendment #{opening} is reverted already");
        if lead.header.kind() == EntryKind::Amendment && !projection.is_newest(opening) {
            self.check_not_changed_since(&lead)?;
        }
        Ok(opening)
    }

    fn check_not_changed_since(&self, lead: &Entry) -> Result {
        let (timeline, actions) = (&self.projection.timeline, &self.projection.actions);
        for slot in Changes::of(self, lead)?.slots(self)? {
            for version in
                timeline.versions(slot).iter().rev().take_while(|version| version.opening > lead.header.commit_end)
            {
                let newer = timeline.amendment_holding(version.opening);
                let Some(newer) = newer.filter(|newer| !newer.is_rewind() && !actions.is_taken_back(newer.opening))
                else {
                    continue;
                };
                let newer = self.history.entry_at(newer.opening)?;
                require!(
                    !Changes::of(self, &newer)?.include(self, &self.history.entry_at(version.opening)?)?,
                    NotRevertible,
                    "the newer amendment #{} has changed the same command; revert that first",
                    newer.header.opening
                );
            }
        }
        Ok(())
    }
}

/// What one amendment changed.
struct Changes<'a> {
    commit: &'a EntryHeader,
    /// The command that it voided, replaced, restored, or gave other dice.
    named: Option<u64>,
    sets_fields: bool,
}

impl<'a> Changes<'a> {
    fn of(reader: &Reader, lead: &'a Entry) -> Result<Self> {
        let mut command = command_of(lead)?;
        let amendment = command.amendment_mut().ok_or_else(|| damaged(lead.header.opening, "it holds no amendment"))?;
        let changes_named = match kind_of(amendment)? {
            None | Some(AmendmentKind::Waive) => false,
            Some(AmendmentKind::Insert) => amendment.on_day.is_some(),
            Some(_) => true,
        };
        // The request may name a check that had moved. The event says where it was found.
        let told =
            |event: Event| if let Some(Body::HistoryAmended(told)) = event.body { Some(told.sequence) } else { None };
        let sequence = lead.events()?.into_iter().find_map(told).filter(|_| changes_named);
        let named = sequence.map(|sequence| Named::find(reader, "amendment.sequence", sequence)).transpose()?;
        Ok(Self { commit: &lead.header, named: named.map(|named| named.slot), sets_fields: !amendment.set.is_empty() })
    }

    /// Whether a version that it wrote is of a command that it changed.
    fn include(&self, reader: &Reader, version: &Entry) -> Result<bool> {
        let slot = version.header.slot;
        if version.header.before != 0 || Some(slot) == self.named {
            return Ok(true);
        }
        Ok(self.sets_fields
            && command_of(version)? != command_of(&reader.slot_as_of(slot, self.commit.opening - 1)?.first)?)
    }

    fn slots(&self, reader: &Reader) -> Result<BTreeSet<u64>> {
        let mut slots = BTreeSet::new();
        for entry in reader.history.entries(self.commit.closing + 1, self.commit.commit_end) {
            let entry = entry?;
            if entry.header.first == entry.header.opening && self.include(reader, &entry)? {
                slots.insert(entry.header.slot);
            }
        }
        Ok(slots)
    }
}

/// The first slot that a commit wrote. A command that it inserted plays before the one that it named.
pub fn first_slot(timeline: &Timeline, commit: &EntryHeader) -> u64 {
    let is_its_own = |slot: &u64| (commit.opening..=commit.commit_end).contains(slot);
    timeline.inserted_before(commit.slot).into_iter().find(is_its_own).unwrap_or(commit.slot)
}

pub fn take_out(
    reader: &Reader,
    lead: &Entry,
    terms: NewRollTerms,
    author: &Author,
    purpose: Purpose,
) -> Result<Replay> {
    let commit = &lead.header;
    let timeline = &reader.projection.timeline;
    let changes = Changes::of(reader, lead)?;
    let changed = changes.slots(reader)?;
    let corrected = changes.named.filter(|slot| changed.contains(slot));
    let mut first = first_slot(timeline, commit);
    // A later amendment may have moved a check whose die this one corrected.
    let touched = timeline.first_touched(commit.commit_end, u64::MAX);
    if corrected.is_some() && touched <= timeline.anchor(first) {
        first = timeline.inserted_before(touched).first().copied().unwrap_or(touched);
    }
    let mut replay = Replay::start(reader, first, terms, purpose)?;
    replay.reverted = Some(commit.opening);
    replay.lifted.spares.end_waiver_of(commit.opening);
    let mut old_faces = corrected.map(|slot| take_back_faces(&mut replay, commit, slot)).transpose()?;
    let mut as_today: Option<Game> = None;
    replay.walk(|replay, slot| {
        let today = as_today.get_or_insert_with(|| replay.game.clone());
        if changed.contains(&slot.id) {
            let given = old_faces.take_if(|_| corrected == Some(slot.id)).unwrap_or_default();
            change_back(replay, commit, slot, given, author)?;
        } else if may_return(reader, commit, slot, today)? {
            replay.decide(replay.read(slot)?, Faces::default(), false)?;
        } else {
            replay.decide_again(slot)?;
        }
        slot.play_on(today)
    })?;
    Ok(replay)
}

fn change_back(replay: &mut Replay, commit: &EntryHeader, slot: &Slot, given: Faces, author: &Author) -> Result {
    let mut played = replay.read(slot)?;
    let was_there = slot.id < commit.opening;
    let earlier = was_there.then(|| replay.reader.slot_as_of(slot.id, commit.opening - 1)).transpose()?;
    let Some(earlier) = earlier.filter(|earlier| earlier.header().kind() != EntryKind::Voided) else {
        return replay.void(played, author);
    };
    // It was restored after it had been dropped.
    if !earlier.stands() {
        return replay.restate(slot, &earlier);
    }
    played.change_back_to(replay.read(&earlier)?);
    replay.decide(played, given, true)
}

/// Whether a dropped command is tried again: the amendment dropped it, or a later one did, perhaps because of this one.
fn may_return(reader: &Reader, commit: &EntryHeader, slot: &Slot, today: &Game) -> Result<bool> {
    let dropped = slot.header();
    if dropped.kind() != EntryKind::Dropped || dropped.opening < commit.opening {
        return Ok(false);
    }
    if reader.projection.actions.is_taken_back(reader.history.entry_at(slot.id)?.header.action_sequence()) {
        return Ok(false);
    }
    Ok(dropped.opening <= commit.commit_end || today.clone().check(Sender::Gm, &command_of(&slot.first)?).is_err())
}

/// Gives each check that can move, and that the amendment corrected or rolled again, the face that it had before.
///
/// Format 2 does not say which of a task's checks a die was of. Those faces are returned, to go by their turns.
fn take_back_faces(replay: &mut Replay, commit: &EntryHeader, slot: u64) -> Result<Faces> {
    let rules = replay.game.profile();
    let mut before = match slot < commit.opening {
        true => all_faces(rules, replay.reader.slot_as_of(slot, commit.opening - 1)?.events())?,
        false => Faces::default(),
    };
    let mut turns = Turns::default();
    let mut by_turn = Faces::default();
    let is_given = |roll: &Roll| !roll.carried && (roll.reroll || roll.source() == RollSource::Table);
    each_die(rules, replay.reader.slot_as_of(slot, commit.commit_end)?.events(), |event, roll, _| {
        let (die, turn) = (DieId::of(rules, event, roll), turns.take(&roll.name));
        let Some(old) = before.take(&roll.name).filter(|_| is_given(roll) && die.check.occasion.can_move()) else {
            return;
        };
        if die.check.occasion.is_of_task() && roll.check_number == 0 {
            return by_turn.put(&roll.name, turn, old);
        }
        // A later amendment may have given the check yet another face, in another command.
        let now = die.key(0).and_then(|key| replay.lifted.spares.get(&key));
        if let Some(now) = now.filter(|now| (now.face, &now.earlier_faces) == (roll.face, &roll.earlier_faces)) {
            let Face { first_rolled, state, kept, .. } = now;
            replay.lifted.lift(&die, Face { first_rolled, state, kept, ..old }, slot);
        }
    })?;
    Ok(by_turn)
}
