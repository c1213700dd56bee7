//! Working an amendment out on a copy of the game. A preview shows the [`Replay`], and an amendment appends it.

use std::ops::ControlFlow;

use super::{
    change::{self, Change},
    played::Played,
};
use crate::{
    error::{Error, Result},
    game::{self, Outcome, dice::Dice},
    ledger::{
        Author, Reader,
        draft::{Draft, Versions, public_note, secret_note},
        read::{Projection, disputes::check_sequence, timeline::Slot},
    },
    limits::AMENDMENT_REACH,
    pb::{self, Amendment, AmendmentKind, EntryKind, Event},
    refusal, require,
    rulesets::Game,
};

/// How many changed commands a preview tells before and after.
const RETOLD: usize = 20;
/// How many of a command's events are enough to tell it.
pub const RETOLD_EVENTS: usize = 48;

/// A preview keeps none of the new versions, so its memory doesn't grow with its reach.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Preview,
    Commit,
}

/// A command that comes out differently, by its first events.
pub struct Retold {
    pub sequence: u64,
    pub before: Vec<Event>,
    pub after: Vec<Event>,
}

pub struct Replay {
    /// The game as it would be.
    pub game: Game,
    pub dropped: Vec<pb::CommandDropped>,
    /// The server rolled a die that was never rolled before.
    pub provisional: bool,
    /// The first commands that changed.
    pub retold: Vec<Retold>,
    /// Commands that today's rules would decide differently even without the amendment, with their names.
    pub by_newer_rules: Vec<(u64, &'static str)>,
    pub warnings: Vec<String>,
    amendment: Amendment,
    kind: AmendmentKind,
    slot: u64,
    /// The table saw something of the named command, or will of its replacement.
    is_public: bool,
    discarded_die: Option<Event>,
    unused_dice: Vec<pb::TableDice>,
    left_out: Vec<pb::LeftOut>,
    purpose: Purpose,
    versions: Versions,
}

impl Replay {
    /// It blocks. Whether it is refused never depends on a die that it rolls.
    pub fn new(reader: &Reader, amendment: &Amendment, author: &Author, purpose: Purpose) -> Result<Self> {
        let Reader { projection, history, .. } = reader;
        let kind = change::kind_of(amendment)?;
        let head = projection.head();
        let sequence = amendment.sequence;
        check_sequence("amendment.sequence", sequence, head)?;
        let slot = history.entry_at(sequence)?.header.played_slot().ok_or_else(|| {
            refusal!(
                NotAmendable,
                "event {sequence} is not from a game command; the creation, disputes and amendments stand as they are"
            )
        })?;
        let anchor = projection.timeline.anchor(slot);
        require!(
            head - anchor <= AMENDMENT_REACH,
            TooFarBack,
            "event {sequence} is more than {AMENDMENT_REACH} events back; correct today's numbers instead"
        );
        let game = reader.game_before(anchor, true)?;
        // The game as it was played, kept only where the rules have changed since.
        let mut as_played = (projection.first_rules < game::VERSION).then(|| game.clone());
        let mut replay = Self {
            game,
            dropped: Vec::new(),
            provisional: false,
            retold: Vec::new(),
            by_newer_rules: Vec::new(),
            warnings: Vec::new(),
            amendment: amendment.clone(),
            kind,
            slot,
            is_public: false,
            discarded_die: None,
            unused_dice: Vec::new(),
            left_out: Vec::new(),
            purpose,
            versions: Versions::default(),
        };
        let mut reached = false;
        projection.timeline.walk(history, anchor, head, |each: Slot| {
            reached |= each.id == slot;
            if !reached {
                for game in [Some(&mut replay.game), as_played.as_mut()].into_iter().flatten() {
                    each.events()?.iter().for_each(|event| game.evolve(event));
                }
            } else if each.id == slot || each.stands() {
                let played = Played::read(&each, projection.timeline.left_out(each.id))?;
                if let Some(game) = &mut as_played {
                    replay.compare_rules(game, &played);
                }
                if each.id == slot { replay.change(played, author)? } else { replay.decide_again(played) }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        require!(reached, NotAmendable, "event {sequence} has no place in the order of play");
        Ok(replay)
    }

    fn compare_rules(&mut self, as_played: &mut Game, played: &Played) {
        if played.stands && played.rules_version < game::VERSION {
            let again = played.decide(&mut as_played.clone(), &mut played.dice(false));
            if !again.is_ok_and(|(outcome, _)| played.came_out_as(&outcome.events)) {
                self.by_newer_rules.push((played.slot, played.command.name()));
            }
        }
        played.events.iter().for_each(|event| as_played.evolve(event));
    }

    /// Applies the amendment to the command that it names.
    fn change(&mut self, played: Played, author: &Author) -> Result {
        self.is_public = played.events.iter().any(|event| !event.secret);
        let change = Change::work_out(self.kind, &self.amendment, &played, &self.game, author)?;
        let Some(Change { command, mut dice, discarded_die, is_new }) = change else {
            self.retell(played.slot, &played.events, &[]);
            let voided = pb::CommandVoided { sequence: self.slot };
            self.write(|| played.no_longer_stands(EntryKind::Voided, voided.into(), author));
            return Ok(());
        };
        let (outcome, warnings) = command.decide(&mut self.game, &mut dice).map_err(|error| match self.kind {
            AmendmentKind::Replace | AmendmentKind::Insert => error.at("the replacement is refused"),
            _ => error.at("the command is refused there"),
        })?;
        self.is_public |= outcome.events.iter().any(|event| !event.secret);
        self.warnings = warnings;
        self.unused_dice = dice.unused();
        self.discarded_die = discarded_die;
        let inserts = self.kind == AmendmentKind::Insert;
        self.keep(command, outcome, dice, is_new);
        if inserts && played.stands {
            self.decide_again(played);
        }
        Ok(())
    }

    fn decide_again(&mut self, played: Played) {
        let mut dice = played.dice(self.amendment.skip_new_decay);
        match played.decide(&mut self.game, &mut dice) {
            Ok((outcome, _)) => self.keep(played, outcome, dice, false),
            Err(Error { refusal, message, .. }) => {
                let command = played.command.name().to_owned();
                let dropped = pb::CommandDropped { sequence: played.slot, reason: refusal.reason(), message, command };
                self.dropped.push(dropped.clone());
                self.retell(played.slot, &played.events, &[]);
                let author = played.author.clone();
                self.write(|| played.no_longer_stands(EntryKind::Dropped, dropped.into(), &author));
            }
        }
    }

    /// Writes a new version of a command, unless it came out as it was.
    fn keep(&mut self, played: Played, outcome: Outcome, dice: Dice, is_new: bool) {
        self.provisional |= dice.rolled_fresh;
        if dice.left_out.len() > played.left_out.len() {
            self.left_out.push(pb::LeftOut { slot: played.slot, names: dice.left_out.into_iter().collect() });
        }
        if is_new || !played.came_out_as(&outcome.events) {
            self.retell(played.slot.max(played.before), &played.events, &outcome.events);
            self.write(|| played.revised(outcome));
        }
    }

    fn write(&mut self, version: impl FnOnce() -> Draft) {
        if self.purpose == Purpose::Commit {
            self.versions.push(&version());
        }
    }

    fn retell(&mut self, sequence: u64, before: &[Event], after: &[Event]) {
        if self.retold.len() < RETOLD {
            let [before, after] = [before, after].map(|events| events[..events.len().min(RETOLD_EVENTS)].to_vec());
            self.retold.push(Retold { sequence, before, after });
        }
    }

    /// The whole commit. `lead` has the request, and the ruling if there is one.
    pub fn into_drafts(mut self, mut lead: Draft, projection: &mut Projection) -> (Draft, Versions) {
        let opening = projection.head() + 1;
        projection.game = self.game;
        // A reason can give away the secret command that it is about.
        let reason = if self.is_public { self.amendment.reason.clone() } else { String::new() };
        let amended = pb::HistoryAmended { sequence: self.amendment.sequence, kind: self.kind.into(), reason };
        let detailed = pb::AmendmentDetailed { amendment: Some(Box::new(self.amendment)) };
        lead.events.extend([public_note(amended), secret_note(detailed)].into_iter().chain(self.discarded_die));
        lead.header.kind = EntryKind::Amendment.into();
        lead.header.slot = self.slot;
        // An inserted command's slot is its first event, and it is the first version written.
        let inserted = self.left_out.iter_mut().filter(|row| row.slot == 0);
        inserted.for_each(|row| row.slot = opening + lead.events.len() as u64);
        lead.record.warnings = self.warnings;
        lead.record.unused_dice = self.unused_dice;
        lead.record.left_out = self.left_out;
        (lead, self.versions)
    }
}
