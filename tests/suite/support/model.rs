//! The simplest ledger there could be: a list of commands with their faces, played from the start after each change.

use std::collections::BTreeMap;

use campaign_ledger::{
    error::Refusal,
    game::{
        Sender,
        dice::{Dice, Faces},
        die_id::DieId,
        spares::Spares,
    },
    pb::{self, RollSource, TableDice, command::Kind, event::Body},
    rulesets::Game,
};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

use super::random::{Dealer, SECRETS};

#[derive(Clone)]
pub struct Played {
    /// An event that names it in the real ledger; 0 for an inserted one.
    pub sequence: u64,
    pub command: Kind,
    /// Those that it asked for itself.
    pub faces: BTreeMap<String, Vec<i32>>,
    pub stands: bool,
    /// The rolls of its newest version.
    pub rolled: Vec<pb::Roll>,
}

#[derive(Clone)]
pub struct Model {
    start: Game,
    pub game: Game,
    pub played: Vec<Played>,
    /// The newest face of every task check and decay check that was ever made.
    checks: Spares,
}

pub fn new_game(rule_set: &str) -> Game {
    let request = serde_json::from_value(json!({"name": "Test", "ruleSet": format!("RULE_SET_{rule_set}")})).unwrap();
    let (game, _) = Game::create(&request).unwrap();
    game
}

/// Plays a command by the rules alone. The flag says whether it needed a die that was not given.
pub fn play(game: &mut Game, command: &Kind, dice: &[TableDice]) -> Result<(Vec<pb::Event>, bool), Refusal> {
    play_with(game, command, dice, &mut Spares::default())
}

/// The same, where a check that is given no face has its newest among `checks`.
fn play_with(
    game: &mut Game,
    command: &Kind,
    dice: &[TableDice],
    checks: &mut Spares,
) -> Result<(Vec<pb::Event>, bool), Refusal> {
    let rules = game.profile();
    let plan = game.check(Sender::Gm, command).map_err(|error| error.refusal)?;
    let mut dice = Dice::new(Faces::from_table(dice));
    dice.spares = checks.clone();
    let events: Vec<pb::Event> = plan.run(&mut dice, None).events.into_runs().flatten().collect();
    for event in events.iter().filter(|event| rules.occasion(event).can_move()) {
        for roll in &event.rolls {
            checks.put(DieId::of(rules, event, roll).key(0).unwrap(), pb::Face::new(roll.face, RollSource::Table));
        }
    }
    let rolled_fresh = events.iter().flat_map(|event| &event.rolls).any(|roll| roll.source() == RollSource::Server);
    Ok((events, rolled_fresh))
}

pub fn deal(rng: &mut StdRng, game: &Game) -> (Kind, Vec<TableDice>) {
    parse(Dealer { rng, state: &game.for_gm().state(), secrets: SECRETS }.request())
}

pub fn parse(request: serde_json::Value) -> (Kind, Vec<TableDice>) {
    let request: pb::ExecuteRequest = serde_json::from_value(request).unwrap();
    (request.command.unwrap().kind.unwrap(), request.table_dice)
}

impl Played {
    fn new(command: Kind) -> Self {
        Self { sequence: 0, command, faces: BTreeMap::new(), stands: true, rolled: Vec::new() }
    }

    pub fn dice(&self) -> Vec<TableDice> {
        self.faces.iter().map(|(roll, faces)| TableDice { roll: roll.clone(), faces: faces.clone() }).collect()
    }

    fn remember(&mut self, events: &[pb::Event]) {
        self.rolled = events.iter().flat_map(|event| event.rolls.clone()).collect();
        let mut taken = BTreeMap::<&str, usize>::new();
        for roll in self.rolled.iter().filter(|roll| roll.check_number == 0 && roll.purpose != "decay") {
            let (faces, place) =
                (self.faces.entry(roll.name.clone()).or_default(), taken.entry(&roll.name).or_default());
            faces.resize(faces.len().max(*place + 1), 0);
            (faces[*place], *place) = (roll.face, *place + 1);
        }
        // From now on an advance runs exactly the days that it ran.
        if let (Kind::AdvanceTime(advance), Some(Body::TimeAdvanced(ran))) =
            (&mut self.command, &events.last().unwrap().body)
        {
            (advance.days, advance.stop_on_trouble) = (ran.days, false);
        }
    }
}

impl Model {
    pub fn new(rule_set: &str) -> Self {
        Self { start: new_game(rule_set), game: new_game(rule_set), played: Vec::new(), checks: Spares::default() }
    }

    /// The caller fills in the sequence of an accepted command.
    pub fn execute(&mut self, command: &Kind, dice: &[TableDice]) -> Result<usize, Refusal> {
        self.game.check_dice(command, dice).map_err(|error| error.refusal)?;
        let (events, rolled_fresh) = play_with(&mut self.game, command, dice, &mut self.checks)?;
        assert!(!rolled_fresh, "the dealer left a die of {} to the server", command.name());
        let mut played = Played::new(command.clone());
        played.remember(&events);
        self.played.push(played);
        Ok(self.played.len() - 1)
    }

    /// A random amendment that needs no new die, and the model after it, or `None` if the rules refuse it.
    pub fn amendment(&self, rng: &mut StdRng) -> Option<(pb::Amendment, Option<Self>)> {
        let reach = if rng.random_ratio(1, 6) { self.played.len() } else { self.played.len().min(25) };
        let place = self.played.len() - rng.random_range(1..=reach.max(1)).min(self.played.len());
        let named = self.played.get(place).filter(|played| played.sequence != 0)?;
        let mut amendment = pb::Amendment { sequence: named.sequence, reason: "Agreed".into(), ..Default::default() };
        let (mut next, mut given) = (self.clone(), Vec::new());
        let mut game = self.start.clone();
        for played in self.played[..place].iter().filter(|played| played.stands) {
            play_with(&mut game, &played.command, &played.dice(), &mut next.checks).unwrap();
        }
        let once: Vec<_> = named
            .rolled
            .iter()
            .filter(|roll| named.rolled.iter().filter(|other| other.name == roll.name).count() == 1)
            .collect();
        match (named.stands, rng.random_range(0..6), once.choose(rng)) {
            (false, ..) => (amendment.restore, next.played[place].stands) = (true, true),
            (_, 0 | 1, Some(roll)) => {
                let face = rng.random_range(1..=roll.sides);
                amendment.table_dice = vec![TableDice { roll: roll.name.clone(), faces: vec![face] }];
                if rng.random() {
                    (amendment.reroll, amendment.keep_better) = (roll.name.clone(), rng.random());
                }
                let face = if amendment.keep_better { face.max(roll.face) } else { face };
                given = vec![TableDice { roll: roll.name.clone(), faces: vec![face] }];
            }
            (_, kind @ (2 | 3), _) => {
                let (command, dice) = deal(rng, &game);
                (amendment.replacement, amendment.insert) =
                    (Some(Box::new(pb::Command::of(command.clone()))), kind == 3);
                if amendment.insert {
                    next.played.insert(place, Played::new(command));
                } else {
                    next.played[place].command = command;
                }
                (amendment.table_dice, given) = (dice.clone(), dice);
            }
            _ => next.played[place].stands = false,
        }
        for (at, played) in next.played.iter_mut().enumerate().skip(place).filter(|(_, played)| played.stands) {
            let mut dice = played.dice();
            if at == place {
                for die in &mut dice {
                    let covered =
                        given.iter().filter(|new| new.roll == die.roll).map(|new| new.faces.len()).sum::<usize>();
                    die.faces.drain(..covered.min(die.faces.len()));
                }
                dice.splice(..0, given.clone());
            }
            match play_with(&mut game, &played.command, &dice, &mut next.checks) {
                Ok((_, true)) => return None,
                Ok((events, false)) => played.remember(&events),
                Err(_) if at == place => return Some((amendment, None)),
                Err(_) => played.stands = false,
            }
        }
        next.game = game;
        Some((amendment, Some(next)))
    }

    #[track_caller]
    pub fn check(&self, state: pb::State) {
        assert_eq!(pb::State { sequence: 0, disputes: Vec::new(), ..state }, self.game.for_gm().state());
    }
}

/// Plays random commands and amendments on a real ledger and on a model, which must agree on each.
pub fn play_randomly(table: &super::table::Table, model: &mut Model, rng: &mut StdRng, steps: usize) {
    for _ in 0..steps {
        if rng.random_ratio(1, 8) {
            amend_randomly(table, model, rng);
            continue;
        }
        let (command, dice) = deal(rng, &model.game);
        let answer =
            table.call::<pb::ExecuteRequest>(json!({"command": pb::Command::of(command.clone()), "tableDice": dice}));
        match (model.execute(&command, &dice), answer) {
            (Ok(place), Ok(answer)) => model.played[place].sequence = answer.events.choose(rng).unwrap().sequence,
            (expected, answer) => assert_eq!(answer.map(drop).map_err(|error| error.refusal), expected.map(drop)),
        }
    }
}

pub fn amend_randomly(table: &super::table::Table, model: &mut Model, rng: &mut StdRng) {
    let Some((amendment, after)) = model.amendment(rng) else { return };
    super::campaigns::note(format!("amend {}", json!(amendment)));
    let preview = table.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment}));
    let answer = table.call::<pb::ExecuteRequest>(json!({"command": {"amendHistory": {"amendment": amendment}}}));
    assert_eq!(
        (preview.is_ok(), answer.is_ok()),
        (after.is_some(), after.is_some()),
        "{} {answer:?}",
        json!(amendment)
    );
    if let Some(after) = after {
        let (preview, standing) =
            (preview.unwrap(), |model: &Model| model.played.iter().filter(|played| played.stands).count());
        let voids = amendment
            == pb::Amendment { sequence: amendment.sequence, reason: amendment.reason.clone(), ..Default::default() };
        let gained = usize::from(amendment.insert || amendment.restore);
        assert_eq!(standing(model) + gained - usize::from(voids) - preview.dropped.len(), standing(&after));
        assert!(!preview.provisional && preview.new_rolls.is_empty());
        *model = after;
        model.check(preview.state.unwrap());
    }
    model.check(table.state());
}
