//! Running an accepted command: rolling dice and emitting events, each evolved into state at once.

use super::{
    Events, Evolve, Game, Profile,
    dice::{Dice, Optional, Rolled},
    die_id::{Check, DieId},
    faces::terms_of,
};
use crate::{
    id::{CharacterId, NpcId},
    pb::{self, Event, Roll, event::Body, roll::Roller},
};

/// Builds an event that is about a pair, and perhaps a task: `about!(TaskCancelled, pair, task: id)`.
macro_rules! about {
    ($event:ident, $pair:expr $(, $field:ident $(: $value:expr)?)* $(,)?) => {
        $crate::pb::$event {
            character: String::from(&$pair.character),
            npc: String::from(&$pair.npc),
            $($field $(: $value)?),*
        }
    };
}
pub(crate) use about;

type Steps<R> = Box<dyn FnOnce(&mut Play<R>)>;

/// What an accepted command will do. It can no longer refuse.
pub struct Plan<R: Evolve> {
    steps: Steps<R>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub events: Events,
    /// For an advance that could stop early: the days that it must run whenever it is decided again (R12).
    pub pinned_days: Option<i32>,
}

impl<R: Evolve> Plan<R> {
    pub fn new(steps: impl FnOnce(&mut Play<R>) + 'static) -> Self {
        Self { steps: Box::new(steps), warnings: Vec::new() }
    }

    /// A plan of one public event.
    pub fn publish(body: impl Into<Body>) -> Self {
        let body = body.into();
        Self::new(|play| play.publish(body))
    }

    /// The same plan, after a first step.
    pub fn after(self, first: impl FnOnce(&mut Play<R>) + 'static) -> Self {
        let steps = move |play: &mut Play<R>| {
            first(play);
            (self.steps)(play);
        };
        Self { steps: Box::new(steps), warnings: self.warnings }
    }

    pub fn warning_of(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub fn run(
        self,
        rules: &'static Profile,
        game: &mut Game<R>,
        dice: &mut Dice,
        pinned_days: Option<i32>,
    ) -> Outcome {
        let mut play = Play {
            today: game.table.day,
            rules,
            game,
            dice,
            pinned_days,
            rolls: Vec::new(),
            old_terms: Vec::new(),
            events: Events::default(),
        };
        (self.steps)(&mut play);
        Outcome { events: play.events, pinned_days: play.pinned_days }
    }
}

/// A command while it runs.
pub struct Play<'a, R: Evolve> {
    game: &'a mut Game<R>,
    rules: &'static Profile,
    dice: &'a mut Dice,
    /// The day that the next event carries.
    pub today: i32,
    pub pinned_days: Option<i32>,
    /// Rolled, and waiting for the event that they decide.
    rolls: Vec<Roll>,
    /// For those of the latest dice that fell before: the die's place in its event, and the terms that it had.
    old_terms: Vec<(usize, u64)>,
    events: Events,
}

impl From<&CharacterId> for Roller {
    fn from(id: &CharacterId) -> Self {
        Self::ByCharacter(id.into())
    }
}

impl From<&NpcId> for Roller {
    fn from(id: &NpcId) -> Self {
        Self::ByNpc(id.into())
    }
}

impl<R: Evolve> Play<'_, R> {
    pub fn game(&self) -> &Game<R> {
        self.game
    }

    /// Rolls a die. The next event holds it.
    pub fn roll(&mut self, name: &str, sides: i32, roller: impl Into<Roller>, purpose: &str, check: Check) -> i32 {
        let Rolled { roll, terms } =
            self.dice.roll(&DieId { rules: self.rules, name, purpose, day: self.today, check }, sides);
        self.old_terms.extend(terms.map(|terms| (self.rolls.len(), terms)));
        let roll = Roll { roller: Some(roller.into()), ..roll };
        let face = roll.face;
        // Most events have one die, and a vector would make room for four.
        self.rolls.reserve_exact(1);
        self.rolls.push(roll);
        face
    }

    /// Whether to make a check that a replay may go without.
    pub fn wants(&mut self, name: &str, purpose: &str, check: Check, optional: Optional) -> bool {
        self.dice.wants(&DieId { rules: self.rules, name, purpose, day: self.today, check }, optional)
    }

    /// Emits an event that the whole table sees.
    pub fn publish(&mut self, body: impl Into<Body>) {
        self.emit(body.into(), false);
    }

    /// Emits an event that only the GM sees.
    pub fn confide(&mut self, body: impl Into<Body>) {
        self.emit(body.into(), true);
    }

    /// Publishes the NPC's name at a first meeting, and all else about them that is public.
    pub fn meet(&mut self, id: &NpcId) {
        if let Some(npc) = self.game.screen.npcs.get(id).filter(|_| !self.game.table.met.contains_key(id)) {
            self.publish(pb::NpcMet { npc: id.into(), name: npc.name.clone(), available: npc.available });
            self.describe(id);
            for link in self.game.screen.lore.links_of(id).collect::<Vec<_>>() {
                self.show_link(link);
            }
        }
    }

    /// Tells the table of any change to the description and public tags of an NPC whom it knows.
    pub fn describe(&mut self, id: &NpcId) {
        let (Some(npc), Some(met)) = (self.game.screen.npcs.get(id), self.game.table.met.get(id)) else { return };
        let public = npc.persona.public_part();
        if public.as_ref() != met.persona.as_deref() {
            let pb::Persona { description, tags, .. } = public.unwrap_or_default();
            self.publish(pb::NpcDescribed { npc: id.into(), description, tags });
        }
    }

    /// Sets a link, or with no relation takes it away.
    pub fn link(&mut self, link: pb::NpcLink) {
        let pb::NpcLink { npc, other, relation, public } = link.clone();
        self.confide(pb::NpcsLinked { npc, other, relation, public });
        self.show_link(link);
    }

    fn show_link(&mut self, pb::NpcLink { npc, other, relation, public }: pb::NpcLink) {
        let table = &self.game.table;
        let is_shown = public && table.met.contains_key(&*npc) && table.met.contains_key(&*other);
        let relation = if is_shown { relation } else { String::new() };
        let known = table.lore.links.get(&(npc.as_str().into(), other.as_str().into()));
        if relation != known.map_or("", |link| &link.relation) {
            self.publish(pb::LinkShown { npc, other, relation });
        }
    }

    pub fn set_available(&mut self, id: &NpcId, available: bool) {
        let secret = !self.game.table.met.contains_key(id);
        self.emit(pb::NpcAvailabilitySet { npc: id.into(), available }.into(), secret);
    }

    fn emit(&mut self, body: Body, secret: bool) {
        let rolls = std::mem::take(&mut self.rolls);
        let mut event = Event { day: self.today, secret, rolls, body: Some(body), ..Event::default() };
        // A session holds the events that open and close it.
        let before = self.game.table.open_session();
        self.game.evolve(&event);
        event.session = before.max(self.game.table.open_session());
        self.note_changed_terms(&mut event);
        self.events.push(event);
    }

    /// Marks the dice whose check now has other terms (R41). A secret check is in the event after its dice.
    fn note_changed_terms(&mut self, event: &mut Event) {
        if self.old_terms.is_empty() {
            return;
        }
        let Some(terms) = self.rules.check_in(event).map(terms_of) else { return };
        let holder = if event.rolls.is_empty() { self.events.last_mut() } else { Some(event) };
        let rolls = holder.map_or(&mut [][..], |holder| &mut holder.rolls);
        for (place, _) in self.old_terms.drain(..).filter(|(_, old)| *old != terms) {
            rolls.get_mut(place).into_iter().for_each(|roll| roll.terms_changed = true);
        }
    }
}
