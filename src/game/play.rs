//! Running an accepted command: rolling dice and emitting events, each evolved into state at once.

use super::{
    Events, Evolve, Game,
    dice::{Dice, Optional},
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

    pub fn run(self, game: &mut Game<R>, dice: &mut Dice, pinned_days: Option<i32>) -> Outcome {
        let mut play =
            Play { today: game.table.day, game, dice, pinned_days, rolls: Vec::new(), events: Events::default() };
        (self.steps)(&mut play);
        Outcome { events: play.events, pinned_days: play.pinned_days }
    }
}

/// A command while it runs.
pub struct Play<'a, R: Evolve> {
    game: &'a mut Game<R>,
    dice: &'a mut Dice,
    /// The day that the next event carries.
    pub today: i32,
    pub pinned_days: Option<i32>,
    /// Rolled, and waiting for the event that they decide.
    rolls: Vec<Roll>,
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
    pub fn roll(&mut self, name: &str, sides: i32, roller: impl Into<Roller>, purpose: &str) -> i32 {
        let roll = Roll { roller: Some(roller.into()), purpose: purpose.into(), ..self.dice.roll(name, sides) };
        let face = roll.face;
        // Most events have one die, and a vector would make room for four.
        self.rolls.reserve_exact(1);
        self.rolls.push(roll);
        face
    }

    /// Whether to make a check that a replay may go without.
    pub fn wants(&mut self, name: &str, check: Optional) -> bool {
        self.dice.wants(name, check)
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
        self.events.push(event);
    }
}
