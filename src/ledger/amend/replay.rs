//! Going through the order of play on a copy of the game, and drafting a new version of each command that changes.

use std::{borrow::Cow, collections::BTreeMap, ops::ControlFlow};

use super::{
    findings::{Findings, LISTED},
    lifted::{Lifted, Numbering},
    named::Named,
    played::{Played, all_faces, own_faces},
};
use crate::{
    digest::digest,
    error::{Error, Result},
    game::{
        self, Events, Outcome,
        dice::{Again, Dice, Faces},
        due_faces::DueFaces,
        faces::Turn,
        spares::Spares,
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

/// A preview keeps none of the new versions.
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
    pub(super) lifted: Lifted,
    /// The check that it waives.
    pub(super) waived: Option<u64>,
    /// The amendment that it takes out, whose terms for new rolls no longer count.
    pub(super) reverted: Option<u64>,
    /// The earliest slot that may change.
    first: u64,
    /// Nothing that stands is anchored after this.
    last: u64,
    spare_faces: Vec<pb::SpareFace>,
    /// The game as it was played, kept only where the rules have changed since.
    as_played: Option<Game>,
    /// From the salt of the creation's record. Every node has it, and it is withheld from the table.
    dice_secret: u128,
    skips_decay: bool,
    holds_tasks: bool,
    given_faces: BTreeMap<u64, BTreeMap<Turn, i32>>,
    /// Each with the count of the events drafted before it, from which an inserted command's slot follows.
    left_out: Vec<(pb::LeftOut, usize)>,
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

fn faces_by_slot(faces: &[pb::NewFace]) -> Result<BTreeMap<u64, BTreeMap<Turn, i32>>> {
    require!(
        faces.len() <= limits::STEPS,
        TooLarge,
        "newFaces has {} entries; the limit is {}",
        faces.len(),
        limits::STEPS
    );
    let mut by_slot = BTreeMap::<u64, BTreeMap<Turn, i32>>::new();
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
        require!(
            is_within_reach(reader, reader.projection.timeline.anchor(first))?,
            TooFarBack,
            "event {first} is more than {AMENDMENT_REACH} events back; correct today's numbers instead"
        );
        Self::between(reader, first, reader.head(), terms, purpose)
    }

    /// For a stretch after which nothing stands. It blocks.
    pub(super) fn between(
        reader: &Reader,
        first: u64,
        last: u64,
        terms: NewRollTerms,
        purpose: Purpose,
    ) -> Result<Self> {
        let projection = &reader.projection;
        let given_faces = faces_by_slot(terms.faces)?;
        let (game, recent) = reader.game_before(projection.timeline.anchor(first))?;
        let lifted = Lifted::between(reader, &game, first, last)?;
        Ok(Self {
            as_played: (projection.first_rules < game::VERSION).then(|| game.clone()),
            game,
            findings: Findings::default(),
            reader: reader.clone(),
            purpose,
            follows: None,
            replacement: None,
            lifted,
            waived: None,
            reverted: None,
            first,
            last,
            spare_faces: Vec::new(),
            dice_secret: digest(&[&reader.history.entry_at(1)?.stored.record.unwrap_or_default().salt]),
            skips_decay: terms.skips_decay,
            holds_tasks: terms.holds_tasks,
            given_faces,
            left_out: Vec::new(),
            versions: Drafts::default(),
            recent,
        })
    }

    /// Visits each slot from the first that may change to the last. It blocks.
    pub(super) fn walk(&mut self, mut visit: impl FnMut(&mut Self, &Slot) -> Result) -> Result {
        let Reader { projection, history, .. } = &self.reader.clone();
        let mut reached = false;
        let mut last_anchor = 0;
        let anchors = projection.timeline.anchor(self.first)..=self.last;
        projection.timeline.walk_between(history, anchors, projection.head(), |slot| {
            let anchor = projection.timeline.anchor(slot.id);
            if self.purpose == Purpose::Commit && std::mem::replace(&mut last_anchor, anchor) != anchor {
                self.recent.note(anchor, &self.game);
            }
            reached |= slot.id == self.first;
            if reached {
                visit(self, &slot)?
            } else {
                slot.play_on(&mut self.game)?
            }
            if let Some(game) = &mut self.as_played {
                slot.play_on(game)?;
            }
            Ok(if self.findings.is_provisional { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        require!(reached, NotAmendable, "event {} has no place in the order of play", self.first);
        for new_faces in std::mem::take(&mut self.given_faces).into_values() {
            self.findings.note_new_rolls(0, &Events::default(), &Again { new_faces, ..Again::default() });
        }
        let kept = if self.purpose == Purpose::Commit { usize::MAX } else { 0 };
        self.spare_faces = self.lifted.finish().take(kept).collect();
        self.lifted.spares.due = DueFaces::default();
        self.findings.waiting_rolls = self.game.waiting_rolls(&self.lifted.spares).take(LISTED).collect();
        Ok(())
    }

    /// Plays a command as it is stored.
    pub(super) fn carry_over(&mut self, slot: &Slot) -> Result {
        self.claim_faces(slot)?;
        slot.play_on(&mut self.game)
    }

    /// For a version that is about to be played as it is stored.
    fn claim_faces(&mut self, version: &Slot) -> Result {
        Numbering::from(&self.game).each_die(version.events(), |die, face| {
            self.lifted.spares.claim(&die, face.first_rolled_or(version.id));
        })
    }

    pub(super) fn read(&self, slot: &Slot) -> Result<Played> {
        Played::read(self.game.profile(), slot, self.reader.projection.left_out(slot.id, self.reverted))
    }

    /// Reads a command that is about to be decided, and flags it if newer rules alone would change it.
    pub(super) fn read_to_decide(&mut self, slot: &Slot) -> Result<Played> {
        let played = self.read(slot)?;
        if let Some(game) = self.as_played.as_ref().filter(|_| played.stands && played.rules_version < game::VERSION) {
            let own = all_faces(game.profile(), played.events())?;
            let as_it_was = Again { own, own_are_all: true, left_out: played.left_out.clone(), ..Again::default() };
            let again =
                played.decide(&mut game.clone(), &mut Dice::replaying(Faces::default(), Spares::default(), as_it_was));
            if !again.map_or(Ok(false), |(outcome, _)| played.came_out_as(&outcome.events))? {
                self.findings.note_newer_rules(played.slot, played.command.name());
            }
        }
        Ok(played)
    }

    /// The dice for a command, with the faces that the amendment gives it.
    pub(super) fn dice(&self, played: &Played, given: Faces) -> Result<Dice> {
        let new_faces = self.given_faces.get(&played.slot).cloned().unwrap_or_default();
        for ((roll, _), face) in &new_faces {
            let die = pb::TableDice { roll: roll.clone(), faces: vec![*face] };
            self.game.check_dice(&played.command, &[die]).map_err(|error| error.at("newFaces"))?;
        }
        let again = Again {
            slot: played.slot,
            own: played.faces.clone(),
            own_are_all: !played.stands,
            secret: self.dice_secret,
            new_faces,
            skips_decay: self.skips_decay,
            holds_tasks: self.holds_tasks,
            left_out: played.left_out.clone(),
            ..Again::default()
        };
        Ok(Dice::replaying(given, self.lifted.spares.clone(), again))
    }

    /// The same, with the only copy of the spare faces, which they can then change in place. [`Self::keep`] takes it back.
    pub(super) fn hand_over_dice(&mut self, played: &Played, given: Faces) -> Result<Dice> {
        let dice = self.dice(played, given)?;
        self.lifted.spares = Spares::default();
        Ok(dice)
    }

    /// Decides a command that stands once more.
    pub(super) fn decide_again(&mut self, slot: &Slot) -> Result {
        if !slot.stands() {
            return Ok(());
        }
        let played = self.read_to_decide(slot)?;
        self.decide(played, Faces::default(), false)
    }

    /// If the rules refuse the command, it is dropped, or stays out. `is_new` is as for [`Self::keep`].
    pub(super) fn decide(&mut self, played: Played, given: Faces, is_new: bool) -> Result {
        let mut dice = self.hand_over_dice(&played, given)?;
        match played.decide(&mut self.game, &mut dice) {
            Ok((outcome, _)) => self.keep(played, outcome, dice, is_new),
            Err(error) => {
                self.lifted.spares = dice.spares;
                if played.stands || is_new { self.drop_command(played, error) } else { Ok(()) }
            }
        }
    }

    /// Decides the first part of an advance that is split. The faces given for slot 0 are the inserted command's.
    pub(super) fn decide_first_part(&mut self, played: Played) -> Result {
        let of_inserted = self.given_faces.remove(&0);
        self.decide(played, Faces::default(), true)?;
        self.given_faces.extend(of_inserted.map(|faces| (0, faces)));
        Ok(())
    }

    /// Drafts a new version of a command, unless it came out as it was. `is_new` drafts one in any case.
    pub(super) fn keep(&mut self, played: Played, outcome: Outcome, dice: Dice, is_new: bool) -> Result {
        self.findings.unused_dice.extend(dice.unused());
        let (spares, new_rolls) = dice.into_parts();
        self.lifted.spares = spares;
        self.given_faces.remove(&played.slot);
        self.findings.note_new_rolls(played.slot, &outcome.events, &new_rolls);
        let is_recorded = |name: &String| played.slot != 0 && played.left_out.contains(name);
        let names: Vec<String> = new_rolls.left_out.into_iter().filter(|name| !is_recorded(name)).collect();
        if !names.is_empty() {
            self.left_out.push((pb::LeftOut { slot: played.slot, names }, self.versions.events()));
        }
        if let Some(named) = self.follows.as_ref().filter(|named| named.slot == played.slot)
            && let Some(place) = named.identity.place_in(outcome.events.iter().map(Ok))?
        {
            self.findings.named_after = outcome.events.iter().skip(place).take(2).map(Cow::into_owned).collect();
            self.findings.named_place = Some((played.slot, place));
        }
        if is_new || !played.came_out_as(&outcome.events)? {
            self.findings.retell(played.slot.max(played.before), || played.events(), &outcome.events)?;
            let rules = self.game.profile();
            let rolled = own_faces(rules, outcome.events.iter().map(Ok))?;
            self.lifted.lift_own(rules, played.slot, played.events(), |name| rolled.has(name))?;
            self.write(|| played.revised(outcome, rolled));
        }
        Ok(())
    }

    pub(super) fn void(&mut self, played: Played, by: &Author) -> Result {
        self.findings.retell(played.slot, || played.events(), &Events::default())?;
        self.lifted.note_voided(played.slot);
        self.lifted.lift_own(self.game.profile(), played.slot, played.events(), |_| false)?;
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
        self.lifted.lift_own(self.game.profile(), sequence, played.events(), |_| false)?;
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
        let rules = self.game.profile();
        let rolled = own_faces(rules, events.iter().map(Ok))?;
        self.lifted.lift_own(rules, now.id, now.events(), |name| rolled.has(name))?;
        if earlier.header().kind() == EntryKind::Voided {
            self.lifted.note_voided(now.id);
        }
        self.claim_faces(earlier)?;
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
        // An inserted command's slot is its first event.
        let first_version = projection.head() + 1 + lead.events.count() as u64;
        for (row, drafted) in self.left_out.iter_mut().filter(|(row, _)| row.slot == 0) {
            row.slot = first_version + *drafted as u64;
        }
        projection.game = self.game;
        projection.recent.forget_after(projection.timeline.anchor(self.first));
        projection.recent.extend(&self.recent);
        lead.header.kind = EntryKind::Amendment.into();
        lead.header.slot = self.first;

        lead.record.unused_dice = self.findings.unused_dice;
        lead.record.left_out = self.left_out.into_iter().map(|(row, _)| row).collect();
        lead.record.spare_faces = self.spare_faces;
        lead.record.waived = self.waived;
        (lead, self.versions)
    }
}
