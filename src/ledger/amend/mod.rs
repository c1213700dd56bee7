//! Amending history: change one game command, and decide every later one again with the same dice.
//!
//! A [`Replay`] is worked out on a copy of the game. A preview shows it; an amendment appends it.

mod change;
mod played;

use std::ops::ControlFlow;

use self::{change::Change, played::Played};
use super::{
    book::Book,
    docket::check_sequence,
    entry::{Draft, Versions},
    history::History,
    order::Author,
    timeline::Slot,
};
use crate::{
    dice::Dice,
    error::{Error, Result},
    limits::AMENDMENT_REACH,
    pb::{self, Amendment, AmendmentKind, EntryKind, Event, event::Body},
    refusal, require,
    rules::{self, Game},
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

pub struct Replay {
    /// The game as it would be.
    pub game: Game,
    pub dropped: Vec<pb::CommandDropped>,
    /// The server rolled a die that was never rolled before.
    pub provisional: bool,
    /// The first commands that changed: where each begins, and its first events before and after.
    pub retold: Vec<(u64, Vec<Event>, Vec<Event>)>,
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
    pub fn new(
        book: &Book,
        history: &History,
        amendment: &Amendment,
        author: &Author,
        purpose: Purpose,
    ) -> Result<Self> {
        let (kind, head, sequence) = (change::kind_of(amendment)?, book.head(), amendment.sequence);
        check_sequence("amendment.sequence", sequence, head)?;
        let slot = history.entry_at(sequence)?.slot().ok_or_else(|| {
            refusal!(
                NotAmendable,
                "event {sequence} is not from a game command; the creation, disputes and amendments stand as they are"
            )
        })?;
        let anchor = book.timeline.anchor(slot);
        require!(
            head - anchor <= AMENDMENT_REACH,
            TooFarBack,
            "event {sequence} is more than {AMENDMENT_REACH} events back; correct today's numbers instead"
        );
        let game = book.fold(history, head, anchor, true)?;
        // The game as it was played, kept only where the rules have changed since.
        let mut as_played = (book.first_rules < rules::VERSION).then(|| game.clone());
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
        book.timeline.walk(history, anchor, head, |each: Slot| {
            reached |= each.id == slot;
            if !reached {
                for game in [Some(&mut replay.game), as_played.as_mut()].into_iter().flatten() {
                    each.events()?.iter().for_each(|event| game.evolve(event));
                }
            } else if each.id == slot || each.stands() {
                let played = Played::read(&each, book.timeline.left_out(each.id))?;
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
        if played.stands && played.rules_version < rules::VERSION {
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
        (self.warnings, self.unused_dice, self.discarded_die) = (warnings, dice.unused(), discarded_die);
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
    fn keep(&mut self, played: Played, outcome: rules::Outcome, dice: Dice, is_new: bool) {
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
            self.retold.push((sequence, before, after));
        }
    }

    /// The whole commit. `lead` has the request, and the ruling if there is one.
    pub fn into_drafts(mut self, mut lead: Draft, book: &mut Book) -> (Draft, Versions) {
        let opening = book.head() + 1;
        book.game = self.game;
        // A reason can give away the secret command that it is about.
        let reason = if self.is_public { self.amendment.reason.clone() } else { String::new() };
        let amended = pb::HistoryAmended { sequence: self.amendment.sequence, kind: self.kind.into(), reason };
        let detailed = pb::AmendmentDetailed { amendment: Some(Box::new(self.amendment)) };
        lead.events
            .extend([note(amended.into(), false), note(detailed.into(), true)].into_iter().chain(self.discarded_die));
        (lead.header.kind, lead.header.slot) = (EntryKind::Amendment.into(), self.slot);
        // An inserted command's slot is its first event, and it is the first version written.
        let inserted = self.left_out.iter_mut().filter(|row| row.slot == 0);
        inserted.for_each(|row| row.slot = opening + lead.events.len() as u64);
        (lead.record.warnings, lead.record.unused_dice, lead.record.left_out) =
            (self.warnings, self.unused_dice, self.left_out);
        (lead, self.versions)
    }
}

fn note(body: Body, secret: bool) -> Event {
    Event { body: Some(body), secret, ..Event::default() }
}
