//! Going through the order of play on a copy of the game, and drafting a new version of each command that changes.

use std::{borrow::Cow, collections::BTreeMap, ops::ControlFlow};

use super::{findings::Findings, named::Named, played::Played};
use crate::{
    digest::digest,
    error::{Error, Result},
    game::{
        self, Events, Outcome,
        dice::{Dice, DieId, Faces, NewRolls},
    },
    ledger::{
        Author, Reader,
        draft::{Draft, Drafts, public_note, secret_note},
        read::{Projection, RecentGames, Slot},
    },
    limits::{self, AMENDMENT_REACH},
    pb::{self, EntryKind, command::Kind, event::Body},
    require,
    rulesets::Game,
};

/// A preview keeps none of the new versions, so its memory doesn't grow with its reach.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Preview,
    Commit,
}

/// What to do about the rolls that history never made.
#[derive(Clone, Copy, Default)]
pub struct NewRollTerms<'a> {
    pub skips_decay: bool,
    pub holds_tasks: bool,
    pub faces: &'a [pb::NewFace],
}

pub struct Replay {
    /// The game as it would be.
    pub game: Game,
    pub findings: Findings,
    pub(super) reader: Reader,
    pub(super) purpose: Purpose,
    /// The event whose new form the findings are to hold.
    pub(super) follows: Option<Named>,
    /// The amendment's replacement, with the ids that were made for it.
    pub(super) replacement: Option<Kind>,
    /// The earliest slot that may change.
    first: u64,
    /// The game as it was played, kept only where the rules have changed since.
    as_played: Option<Game>,
    /// The salt of the creation's record. Every node has it, and it is withheld from the table.
    dice_secret: bytes::Bytes,
    skips_decay: bool,
    holds_tasks: bool,
    given_faces: BTreeMap<u64, BTreeMap<DieId, i32>>,
    left_out: Vec<pb::LeftOut>,
    versions: Drafts,
    recent: RecentGames,
}

/// Whether no more than [`AMENDMENT_REACH`] events stand from an anchor on.
fn is_within_reach(reader: &Reader, anchor: u64) -> Result<bool> {
    let timeline = &reader.projection.timeline;
    let mut events = timeline.played_since(anchor, reader.head());
    let mut fallen = timeline.fallen_since(anchor);
    while events > AMENDMENT_REACH {
        let Some(slot) = fallen.next() else { return Ok(false) };
        events = events.saturating_sub(reader.history.entry_at(slot)?.header.closing + 1 - slot);
    }
    Ok(true)
}

fn faces_by_slot(faces: &[pb::NewFace]) -> Result<BTreeMap<u64, BTreeMap<DieId, i32>>> {
    require!(
        faces.len() <= limits::STEPS,
        TooLarge,
        "newFaces has {} entries; the limit is {}",
        faces.len(),
        limits::STEPS
    );
    let mut by_slot = BTreeMap::<u64, BTreeMap<DieId, i32>>::new();
    for given in faces {
        let roll = limits::required_name("newFaces.roll", &given.roll)?;
        let turn = limits::number("newFaces.turn", given.turn, 0..=i32::MAX)?.max(1) as usize;
        let other = by_slot.entry(given.sequence).or_default().insert((roll, turn), given.face);
        require!(other.is_none(), InvalidDice, "newFaces has two faces for {}; keep one", given.roll);
    }
    Ok(by_slot)
}

impl Replay {
    /// It blocks.
    pub(super) fn start(reader: &Reader, first: u64, terms: NewRollTerms, purpose: Purpose) -> Result<Self> {
        let projection = &reader.projection;
        let given_faces = faces_by_slot(terms.faces)?;
        let anchor = projection.timeline.anchor(first);
        require!(
            is_within_reach(reader, anchor)?,
            TooFarBack,
            "event {first} is more than {AMENDMENT_REACH} events back; correct today's numbers instead"
        );
        let game = reader.game_before(anchor)?;
        Ok(Self {
            as_played: (projection.first_rules < game::VERSION).then(|| game.clone()),
            game,
            findings: Findings::default(),
            reader: reader.clone(),
            purpose,
            follows: None,
            replacement: None,
            first,
            dice_secret: reader.history.entry_at(1)?.stored.record.unwrap_or_default().salt,
            skips_decay: terms.skips_decay,
            holds_tasks: terms.holds_tasks,
            given_faces,
            left_out: Vec::new(),
            versions: Drafts::default(),
            recent: RecentGames::default(),
        })
    }

    /// Visits each slot from the first that may change to the last. It blocks.
    pub(super) fn walk(&mut self, mut visit: impl FnMut(&mut Self, &Slot) -> Result) -> Result {
        let Reader { projection, history, .. } = &self.reader.clone();
        let mut reached = false;
        let mut last_anchor = 0;
        projection.timeline.walk(history, projection.timeline.anchor(self.first), projection.head(), |slot| {
            let anchor = projection.timeline.anchor(slot.id);
            if self.purpose == Purpose::Commit && std::mem::replace(&mut last_anchor, anchor) != anchor {
                self.recent.note(anchor, &self.game);
            }
            reached |= slot.id == self.first;
            if reached {
                visit(self, &slot)?
            } else {
                self.carry_over(&slot)?
            }
            if let Some(game) = &mut self.as_played {
                slot.play_on(game)?;
            }
            Ok(if self.findings.is_provisional { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        require!(reached, NotAmendable, "event {} has no place in the order of play", self.first);
        for given in std::mem::take(&mut self.given_faces).into_values() {
            self.findings.note_new_rolls(0, &Events::default(), &NewRolls { given, ..NewRolls::default() });
        }
        Ok(())
    }

    /// Plays a command as it is stored.
    pub(super) fn carry_over(&mut self, slot: &Slot) -> Result {
        slot.play_on(&mut self.game)
    }

    pub(super) fn read(&self, slot: &Slot) -> Result<Played> {
        Played::read(slot, self.reader.projection.left_out(slot.id))
    }

    /// Reads a command that is about to be decided, and flags it if newer rules alone would change it.
    pub(super) fn read_to_decide(&mut self, slot: &Slot) -> Result<Played> {
        let played = self.read(slot)?;
        if let Some(game) = self.as_played.as_ref().filter(|_| played.stands && played.rules_version < game::VERSION) {
            let new_rolls = NewRolls { left_out: played.left_out.clone(), ..NewRolls::default() };
            let again = played.decide(&mut game.clone(), &mut Dice::replaying(played.faces.clone(), new_rolls));
            if !again.map_or(Ok(false), |(outcome, _)| played.came_out_as(&outcome.events))? {
                self.findings.note_newer_rules(played.slot, played.command.name());
            }
        }
        Ok(played)
    }

    /// The dice for a command. The same command always gets the same new faces (R25).
    pub(super) fn dice(&self, played: &Played, faces: Faces) -> Result<Dice> {
        let given = self.given_faces.get(&played.slot).cloned().unwrap_or_default();
        for ((roll, _), face) in &given {
            let die = pb::TableDice { roll: roll.clone(), faces: vec![*face] };
            self.game.check_dice(&played.command, &[die]).map_err(|error| error.at("newFaces"))?;
        }
        // A command being inserted has no slot yet, so it goes by its place among those before its host.
        let guests = self.reader.projection.timeline.inserted_before(played.before).len() as u64;
        let place = [played.slot, played.before, guests].map(u64::to_be_bytes);
        let new_rolls = NewRolls {
            key: digest(&[&self.dice_secret, place.as_flattened()]),
            given,
            skips_decay: self.skips_decay,
            holds_tasks: self.holds_tasks,
            left_out: played.left_out.clone(),
            ..NewRolls::default()
        };
        Ok(Dice::replaying(faces, new_rolls))
    }

    /// Decides a command that stands once more. If the rules now refuse it, it is dropped.
    pub(super) fn decide_again(&mut self, slot: &Slot) -> Result {
        if !slot.stands() {
            return Ok(());
        }
        let played = self.read_to_decide(slot)?;
        let mut dice = self.dice(&played, played.faces.clone())?;
        match played.decide(&mut self.game, &mut dice) {
            Ok((outcome, _)) => self.keep(played, outcome, dice, false),
            Err(error) => self.drop_command(played, error),
        }
    }

    /// Drafts a new version of a command, unless it came out as it was. `is_new` drafts one in any case.
    pub(super) fn keep(&mut self, played: Played, outcome: Outcome, dice: Dice, is_new: bool) -> Result {
        self.findings.unused_dice.extend(dice.unused());
        let new_rolls = dice.into_new_rolls();
        self.given_faces.remove(&played.slot);
        self.findings.note_new_rolls(played.slot, &outcome.events, &new_rolls);
        let names: Vec<String> = new_rolls.left_out.difference(&played.left_out).cloned().collect();
        if !names.is_empty() {
            self.left_out.push(pb::LeftOut { slot: played.slot, names });
        }
        if let Some(named) = self.follows.as_ref().filter(|named| named.slot == played.slot)
            && let Some(place) = named.identity.place_in(outcome.events.iter().map(Ok))?
        {
            self.findings.named_after = outcome.events.iter().skip(place).take(2).map(Cow::into_owned).collect();
            self.findings.named_place = Some((played.slot, place));
        }
        if is_new || !played.came_out_as(&outcome.events)? {
            self.findings.retell(played.slot.max(played.before), || played.events(), &outcome.events)?;
            self.write(|| played.revised(outcome));
        }
        Ok(())
    }

    pub(super) fn void(&mut self, played: Played, by: &Author) -> Result {
        self.findings.retell(played.slot, || played.events(), &Events::default())?;
        let voided = public_note(pb::CommandVoided { sequence: played.slot });
        self.write(|| played.no_longer_stands(EntryKind::Voided, vec![voided], by));
        Ok(())
    }

    /// The table is told what it had seen of the command, and only the GM is told why it can't stand (R29).
    fn drop_command(&mut self, played: Played, error: Error) -> Result {
        let today = &self.reader.projection.game;
        let sequence = played.slot;
        let sample = played.sample()?;
        let dropped = pb::CommandDropped {
            sequence,
            reason: error.refusal.reason(),
            message: error.message,
            command: played.command.name().to_owned(),
            summary: today.for_gm().summary(&sample),
        };
        let summary = today.for_table().summary(&sample);
        self.findings.note_dropped(&dropped);
        self.findings.retell(sequence, || played.events(), &Events::default())?;
        let announced = (!summary.is_empty()).then(|| public_note(pb::DropAnnounced { sequence, summary }));
        let markers = announced.into_iter().chain([secret_note(dropped)]).collect();
        let author = played.author.clone();
        self.write(|| played.no_longer_stands(EntryKind::Dropped, markers, &author));
        Ok(())
    }

    /// Makes an earlier version of a command its newest again, just as it was stored.
    pub(super) fn restate(&mut self, now: &Slot, earlier: &Slot) -> Result {
        let draft = super::played::restated(earlier)?;
        let events = if earlier.stands() { &draft.events } else { &Events::default() };
        events.iter().for_each(|event| self.game.evolve(&event));
        self.findings.retell(now.id, || now.events(), events)?;
        if let Some(Body::CommandDropped(dropped)) = draft.events.last().and_then(|event| event.body.as_ref())
            && now.stands()
        {
            self.findings.note_dropped(dropped);
        }
        self.write(|| draft);
        Ok(())
    }

    fn write(&mut self, version: impl FnOnce() -> Draft) {
        if self.purpose == Purpose::Commit {
            self.versions.push(version());
        }
    }

    /// The whole commit. `lead` has the request, and the events that tell it.
    pub(super) fn into_drafts(mut self, mut lead: Draft, projection: &mut Projection) -> (Draft, Drafts) {
        // An inserted command's slot is its first event, and it is the first version written.
        let inserted = projection.head() + 1 + lead.events.count() as u64;
        self.left_out.iter_mut().filter(|row| row.slot == 0).for_each(|row| row.slot = inserted);
        projection.game = self.game;
        projection.recent.forget_after(projection.timeline.anchor(self.first));
        projection.recent.extend(&self.recent);
        lead.header.kind = EntryKind::Amendment.into();
        lead.header.slot = self.first;

        lead.record.unused_dice = self.findings.unused_dice;
        lead.record.left_out = self.left_out;
        (lead, self.versions)
    }
}
