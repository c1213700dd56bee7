//! A game as one reader may see it: all of it for the GM, and the table's half for anyone else.

use super::{Game, dispatch::with_game};
use crate::{
    error::Result,
    game::{self, HouseRules, Profile, Sender, Views, cast::Cast, lore::Note},
    pb::{self, Event, command::Kind, event::Body},
    wording::past,
    wording::{Agenda, Names, People, Telling, diff, phrases},
};

/// With more NPCs and pairs than this to put in, a state is made anew.
const MOST_PATCHED: usize = 2_000;

#[derive(Clone, Copy)]
pub struct GameView<'a> {
    game: &'a Game,
    is_gm: bool,
}

impl Game {
    pub fn for_gm(&self) -> GameView<'_> {
        GameView::new(self, true)
    }

    pub fn for_table(&self) -> GameView<'_> {
        GameView::new(self, false)
    }
}

impl<'a> GameView<'a> {
    pub fn new(game: &'a Game, is_gm: bool) -> Self {
        Self { game, is_gm }
    }

    pub fn profile(self) -> &'static Profile {
        self.game.profile()
    }

    pub fn name(self) -> &'a str {
        with_game!(self.game, game => &game.table.name)
    }

    pub fn day(self) -> i32 {
        with_game!(self.game, game => game.table.day)
    }

    /// The open play session, or else the last one.
    pub fn session(self) -> i32 {
        with_game!(self.game, game => game.table.session)
    }

    /// The open play session, or 0.
    pub fn open_session(self) -> i32 {
        with_game!(self.game, game => game.table.open_session())
    }

    pub fn house_rules(self) -> HouseRules {
        with_game!(self.game, game => game.table.house_rules)
    }

    pub fn people(self) -> &'a dyn People {
        with_game!(self.game, game => if self.is_gm { game } else { &game.table })
    }

    pub fn names(self) -> Names<'a> {
        Names::new(self.people(), with_game!(self.game, game => game.table.calendar.clone()))
    }

    /// A character's name, or the refusal for an unknown one.
    pub fn known_character(self, id: &str) -> Result<&'a str> {
        with_game!(self.game, game => Ok(&game.scene(Sender::Player).any_character(id)?.name))
    }

    /// Each character's id and name.
    pub fn characters(self) -> Vec<(&'a str, &'a str)> {
        with_game!(self.game, game => game.table.characters.iter().map(|(id, row)| (&**id, &*row.name)).collect())
    }

    /// Each NPC's id and name.
    pub fn npcs(self) -> Vec<(&'a str, &'a str)> {
        with_game!(self.game, game => match self.is_gm {
            true => game.screen.npcs.iter().map(|(id, row)| (&**id, &*row.name)).collect(),
            false => game.table.met.iter().map(|(id, row)| (&**id, &*row.name)).collect(),
        })
    }

    /// Whom a command acts for, where it names no character itself.
    pub fn character_behind(self, command: &Kind) -> Option<&'a str> {
        with_game!(self.game, game => game::character_behind(&game.table, command))
    }

    pub fn is_shelved(self) -> bool {
        with_game!(self.game, game => game.table.is_shelved)
    }

    /// The id that an NPC goes by now. Only the GM knows of any other.
    pub fn current_npc_id<'b>(self, id: &'b str) -> &'b str
    where
        'a: 'b,
    {
        with_game!(self.game, game => if self.is_gm { game.screen.current_id(id) } else { id })
    }

    /// Every id that has meant an NPC, if this reader knows of several.
    pub fn all_npc_ids(self, id: &str) -> Vec<String> {
        let current = self.current_npc_id(id);
        let former = with_game!(self.game, game => &game.screen.former_ids)
            .iter()
            .filter(|(_, now)| self.is_gm && ***now == *current);
        let mut ids: Vec<String> = former.map(|(id, _)| id.into()).collect();
        ids.extend((!ids.is_empty()).then(|| current.to_owned()));
        ids
    }

    /// The notes that this reader may see, each with the id of its NPC.
    pub fn notes(self) -> impl Iterator<Item = (&'a str, &'a Note)> {
        let (public, secret) = with_game!(self.game, game => (&game.table.lore, &game.screen.lore));
        let notes = public.notes.iter().chain(secret.notes.iter().filter(move |_| self.is_gm));
        notes.map(move |note| (self.current_npc_id(&note.npc), &**note))
    }

    /// A task with the latest notes on it.
    pub fn with_result(self, task: pb::Task) -> pb::Task {
        with_game!(self.game, game => game::with_result(&game.table, self.is_gm.then_some(&game.screen), task))
    }

    pub fn state(self) -> pb::State {
        with_game!(self.game, game => if self.is_gm { game::gm_view(game) } else { game::table_view(&game.table) })
    }

    /// The same state, made from that of another game of the campaign where little differs.
    pub fn state_from(self, other: &Game, its_state: pb::State) -> pb::State {
        let session = |game: GameView| (game.session(), game.open_session());
        let may_all_differ = self.profile().has_rows_by_session && session(self) != session(other.for_table());
        let cast = (!may_all_differ).then(|| other.differences(self.game));
        match cast.filter(|cast| cast.size() <= MOST_PATCHED) {
            Some(cast) => cast.patch(its_state, self.state_of_cast(&cast)),
            None => self.state(),
        }
    }

    /// The state with only some of its NPCs and pairs.
    pub fn state_of_cast(self, cast: &Cast) -> pb::State {
        with_game!(self.game, game => {
            let part = game::with_only(game, cast);
            if self.is_gm { game::gm_view(&part) } else { game::table_view(&part.table) }
        })
    }

    /// What differs in a later game of the same campaign, in sentences. `finish` adds to each state what no game has.
    pub fn changes(self, after: Self, finish: impl FnOnce([&mut pb::State; 2])) -> Vec<String> {
        let cast = self.game.differences(after.game);
        let [mut old, mut new] = [self, after].map(|game| game.state_of_cast(&cast));
        finish([&mut old, &mut new]);
        let rule_set = self.profile().wording;
        diff::changes(
            &Agenda { state: &old, names: self.names(), rule_set },
            &Agenda { state: &new, names: after.names(), rule_set },
        )
    }

    pub fn open_tasks(self, after: &str, most: usize) -> Vec<pb::Task> {
        let tasks = with_game!(self.game, game => Views::open_tasks(&game.table, self.is_gm.then_some(&game.screen), after, most));
        tasks.into_iter().map(|task| self.with_result(task)).collect()
    }

    pub fn closed_tasks(self) -> usize {
        with_game!(self.game, game => Views::closed_tasks(&game.table))
    }

    pub fn task(self, id: &str) -> Option<pb::Task> {
        with_game!(self.game, game => Views::task(&game.table, self.is_gm.then_some(&game.screen), id))
    }

    pub fn inquiries(self, session: i32, skip: usize, most: usize) -> Vec<pb::Inquiry> {
        with_game!(self.game, game => Views::inquiries(&game.table, session, skip, most))
    }

    /// An event's sentences. They are empty where it is sealed, or where the event before it tells it.
    fn story(self, names: &Names, event: &Event, next: Option<&Event>) -> String {
        with_game!(self.game, game => game::tell(&Telling::new(names, event, next), &game.table)).unwrap_or_default()
    }

    /// A copy of an event, with its story and its date.
    pub fn narrated(self, event: &Event, next: Option<&Event>) -> Event {
        let mut event = event.clone();
        self.tell(&self.names(), &mut event, next);
        event
    }

    fn tell(self, names: &Names, event: &mut Event, next: Option<&Event>) {
        event.story = self.story(names, event, next);
        event.date = names.date(event.day);
        // The GM's story of a public event draws on the secret one after it, and on names that the table may lack.
        let table = self.game.for_table();
        let npc = event.subjects().npc;
        let may_differ = next.is_some_and(|next| next.secret) || self.people().npc(npc) != table.people().npc(npc);
        let differs = || may_differ && table.story(&table.names(), event, None) != event.story;
        event.secret_story = self.is_gm && !event.story.is_empty() && (event.secret || differs());
        if !event.story.is_empty() {
            event.story += &past::of_dice(names, &event.rolls);
        }
    }

    /// What the rules say to a command from this reader, who must be one who may send it. Nothing is played.
    pub fn check(self, command: &Kind) -> Result {
        self.game.clone().check(if self.is_gm { Sender::Gm } else { Sender::Player }, command).map(drop)
    }

    /// Fills in the stories and dates of consecutive events.
    pub fn narrate(self, events: &mut [Event]) {
        let names = self.names();
        let mut rest = events;
        while let Some((event, later)) = rest.split_first_mut() {
            self.tell(&names, event, later.first());
            rest = later;
        }
    }

    /// The stories of consecutive events, without the empty ones.
    pub fn sentences(self, events: &[Event]) -> Vec<String> {
        let names = self.names();
        let stories = events.iter().enumerate().map(|(place, event)| self.story(&names, event, events.get(place + 1)));
        stories.filter(|story| !story.is_empty()).collect()
    }

    /// Tells events in a few short sentences, without any that this reader may not see.
    pub fn summary(self, events: &[Event]) -> String {
        let mut events: Vec<Event> = events.iter().filter(|event| self.is_gm || !event.secret).cloned().collect();
        // An advance is known by its days, which come last.
        if events.last().is_some_and(|event| matches!(event.body, Some(Body::TimeAdvanced(_)))) {
            events.rotate_right(1);
        }
        phrases::abridged(&self.sentences(&events))
    }
}
