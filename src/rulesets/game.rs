//! Playing a game of any rule set.

use super::{Game, PROFILES, catalog, dispatch::with_game};
use crate::{
    error::Result,
    game::{
        self, Outcome, Profile, Progress, Rules, Sender,
        dice::Dice,
        former::Person,
        identity,
        imported::ImportedSheet,
        imports::{self, Changes, Files},
        roster::Row,
        spares::Spares,
        spec::Whom,
        used_ids::UsedIds,
    },
    id::Pair,
    limits,
    pb::{self, Event, TableDice, command::Kind},
    refusal,
    segmented::Segment,
    wording::phrases::count,
};

type Run<'a> = Box<dyn FnOnce(&mut Dice, Option<i32>) -> Outcome + 'a>;

/// A command that the rules allow. It holds the game, which so can't change before the command runs.
pub struct Accepted<'a> {
    pub warnings: Vec<String>,
    run: Run<'a>,
}

impl Accepted<'_> {
    /// `pinned_days` is how far an advance ran when it was first played.
    pub fn run(self, dice: &mut Dice, pinned_days: Option<i32>) -> Outcome {
        (self.run)(dice, pinned_days)
    }
}

fn profile_of<R: Rules>(_: &game::Game<R>) -> &'static Profile {
    R::PROFILE
}

impl Game {
    /// A new campaign's game, and the event that begins it.
    pub fn create(request: &pb::CreateCampaignRequest) -> Result<(Self, Event)> {
        let creation = game::creation(request)?;
        let mut game = Self::blank(request.rule_set()).ok_or_else(|| refusal!(MissingField, "ruleSet is required"))?;
        game.evolve(&creation);
        Ok((game, creation))
    }

    pub fn profile(&self) -> &'static Profile {
        with_game!(self, game => profile_of(game))
    }

    pub fn evolve(&mut self, event: &Event) {
        with_game!(self, game => game.evolve(event));
    }

    /// How far the checks of a task have come, if the state still has it.
    pub fn progress(&self, task: &str) -> Option<Progress<'_>> {
        fn own<'a, R: Rules>(game: &'a game::Game<R>, task: &str) -> Option<Progress<'a>> {
            R::progress(&game.table.own, task)
        }
        with_game!(self, game => own(game, task))
    }

    /// The spare faces that the next checks of tasks under way will take (R38).
    pub fn waiting_rolls<'a>(&'a self, spares: &'a Spares) -> impl Iterator<Item = pb::Roll> + 'a {
        spares.of_tasks().filter_map(|(name, check_number, face)| {
            let (die, Whom::Task(task)) = self.profile().die_named(name)? else { return None };
            let next = self.progress(task).filter(|progress| progress.checks_made + 1 == check_number)?;
            Some(pb::Roll {
                sides: die.sides,
                purpose: die.name.into(),
                check_number,
                roller: Some((&next.pair.npc).into()),
                day: next.due_day?,
                character: (&next.pair.character).into(),
                npc: (&next.pair.npc).into(),
                task: task.into(),
                ..face.when_made_again()?.into_roll(name)
            })
        })
    }

    /// Decides whether a game command is allowed. Nothing changes until it is run.
    pub fn check(&mut self, sender: Sender, command: &Kind) -> Result<Accepted<'_>> {
        self.refuse_other_rule_sets(command)?;
        with_game!(self, game => {
            let mut plan = game::check(game, sender, command)?;
            let warnings = std::mem::take(&mut plan.warnings);
            Ok(Accepted { warnings, run: Box::new(|dice, pinned_days| plan.run(profile_of(game), game, dice, pinned_days)) })
        })
    }

    fn refuse_other_rule_sets(&self, command: &Kind) -> Result {
        let own = self.profile();
        for other in PROFILES.iter().filter(|other| other.id != own.id) {
            if let Some(what) = (other.claim)(command)? {
                return Err(refusal!(
                    OtherRuleSet,
                    "{what} belongs to {}, and this campaign plays {}",
                    other.name,
                    own.name
                ));
            }
        }
        Ok(())
    }

    /// The exact chances of a command that rolls a check.
    pub fn odds(&self, command: &Kind) -> Result<pb::GetOddsResponse> {
        fn own_odds<R: Rules>(game: &game::Game<R>, command: &Kind) -> Option<Result<pb::GetOddsResponse>> {
            let command = identity::with_current_ids(&game.screen, command);
            R::odds(game.scene(Sender::Gm), command.as_ref().try_into().ok()?)
        }
        with_game!(self, game => own_odds(game, command)).unwrap_or_else(|| {
            self.clone().check(Sender::Gm, command)?;
            Err(refusal!(InvalidField, "{} rolls no check, so it has no odds", command.name()))
        })
    }

    /// Fills in the id that an adding command left out. A replacement inherits the id of the command that it replaces.
    pub fn make_ids(&self, used: &UsedIds, command: &mut Kind, replaces: Option<&Kind>) {
        with_game!(self, game => game::make_ids(game, used, command, replaces));
    }

    /// For a renaming that would leave an old name in an unmet NPC's id. `self` is the present game.
    pub fn pick_table_id(&self, used: &UsedIds, command: &mut Kind, is_amending: bool) {
        with_game!(self, game => identity::pick_table_id(game, used, command, is_amending));
    }

    pub fn forecast(&self, days: i32) -> Result<pb::GetForecastResponse> {
        let view = self.for_gm();
        let (names, last) = (view.names(), view.day().saturating_add(days).min(*limits::DAY.end()));
        let forecast = with_game!(self, game => Rules::forecast(game.scene(Sender::Gm), &names, last))?;
        let story = format!("In {} it is {}. {}", count(days, "day"), names.date(last), forecast.story);
        Ok(pb::GetForecastResponse { story, ..forecast })
    }

    /// Refuses a roll name that the command can't roll, or a face that the die lacks.
    pub fn check_dice(&self, command: &Kind, dice: &[TableDice]) -> Result {
        if dice.is_empty() {
            return Ok(());
        }
        let spec = catalog::spec(command.name())?;
        with_game!(self, game => game::check_dice(game, spec, command, dice))
    }

    /// Roughly how large the state is.
    pub fn rows(&self) -> usize {
        fn rows<R: Rules>(game: &game::Game<R>) -> usize {
            let lore = [&game.table.lore, &game.screen.lore].map(|lore| lore.notes.len()).iter().sum::<usize>();
            game.table.characters.len() + game.screen.npcs.len() + lore + R::rows(&game.table.own)
        }
        with_game!(self, game => rows(game))
    }

    /// The parts of the state that snapshots keep once and share.
    pub fn segments(&mut self) -> &mut [Segment] {
        fn segments<R: Rules>(game: &mut game::Game<R>) -> &mut [Segment] {
            R::segments(&mut game.table.own)
        }
        with_game!(self, game => segments(game))
    }

    /// The pairs that an exported roster lists as contacts.
    pub fn roster_contacts(&self) -> Vec<Pair> {
        with_game!(self, game => Files::contacts(game))
    }

    pub fn roster_row(&self, pair: &Pair) -> Option<Row> {
        with_game!(self, game => imports::exported_row(game, pair))
    }

    pub fn npc_row(&self, imported: &ImportedSheet, warnings: &mut Vec<String>) -> Result<Row> {
        with_game!(self, game => imports::npc_row(game, imported, warnings))
    }

    pub fn npc_changes(&self, pair: &Pair, row: &Row, changes: &mut Changes) {
        with_game!(self, game => imports::npc_changes(game, pair, row, changes));
    }

    pub fn contact_changes(&self, pair: &Pair, row: &Row, changes: &mut Changes) {
        with_game!(self, game => Files::contact_changes(game, pair, row, changes));
    }

    pub fn character_changes(&self, id: Option<&str>, imported: &ImportedSheet, changes: &mut Changes) -> Result {
        with_game!(self, game => imports::character_changes(game, id, imported, changes))
    }

    /// Each character, by all their names.
    pub fn cast(&self) -> Vec<Person<'_>> {
        with_game!(self, game => {
            let rows = game.table.characters.iter();
            rows.map(|(id, row)| Person { id, name: &row.name, former_names: &row.former.names }).collect()
        })
    }

    /// Each NPC, met or not, by all their names.
    pub fn npc_cast(&self) -> Vec<Person<'_>> {
        with_game!(self, game => {
            let rows = game.screen.npcs.iter();
            rows.map(|(id, row)| Person { id, name: &row.name, former_names: &row.former.names }).collect()
        })
    }

    pub fn is_in_play(&self, character: &str) -> bool {
        with_game!(self, game => game.table.characters.get(character).is_some_and(|row| !row.inactive))
    }
}
