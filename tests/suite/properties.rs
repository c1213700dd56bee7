//! What holds for every campaign, tried on random ones.

use std::collections::{BTreeMap, BTreeSet};

use campaign_ledger::{
    game::{
        Sender,
        dice::{Dice, Faces},
    },
    pb::{self, ConnectionStatus, RelationshipStatus, command::Kind, event::Body},
    rulesets::{self, Game},
    wording::diff,
};
use rand::RngExt;
use serde_json::json;

use crate::support::{
    campaigns::{BOTH, for_campaigns, try_campaigns},
    model::{Model, deal, new_game, parse, play, play_randomly},
    random::{Dealer, SECRETS},
    table::Table,
    words,
};

#[test]
fn a_failing_campaign_shrinks_to_a_few_commands() {
    let failure = try_campaigns("TRUST", 1, 400, &mut |rule_set, steps| {
        let mut game = new_game(rule_set);
        for mut rng in steps {
            let (command, dice) = deal(&mut rng, &game);
            let _may_be_refused = play(&mut game, &command, &dice);
        }
        assert!(game.for_gm().state().tasks.is_empty(), "a task was proposed");
    });
    let failure = failure.unwrap();
    assert!(failure.why.contains("a task was proposed"));
    assert!(
        failure.played.len() < 20 && failure.played.last().unwrap().starts_with("proposeTask"),
        "{:#?}",
        failure.played
    );
}

fn held_at_level_three(state: &pb::State, character: &str) -> i32 {
    let is_held = |row: &&pb::Connection| {
        row.character == character && row.status() == ConnectionStatus::Active && row.level == 3 && !row.relative
    };
    state.connections.iter().filter(is_held).count() as i32
}

#[test]
fn replay_gives_the_live_state_and_every_number_keeps_its_bounds() {
    let mut accepted = BTreeSet::new();
    for_campaigns(BOTH, 16, 500, |rule_set, steps| {
        let mut game = new_game(rule_set);
        let mut replayed = game.clone();
        let mut public = game.clone();
        let mut balances = BTreeMap::<String, i32>::new();
        for mut rng in steps {
            let (command, dice) = deal(&mut rng, &game);
            let before = game.for_gm().state();
            let Ok((events, _)) = play(&mut game, &command, &dice) else { continue };
            accepted.insert(command.name());
            assert!(!events.is_empty());
            for event in &events {
                replayed.evolve(event);
                if !event.secret {
                    public.evolve(event);
                }
                let balance = balances.entry(event.subjects().character.into()).or_default();
                match event.body.as_ref().unwrap() {
                    Body::PointsAwarded(e) => *balance += e.points,
                    Body::CharacterAdjusted(e) => *balance = e.contact_points.unwrap_or(0),
                    Body::ContactAcquired(pb::ContactAcquired { cost, .. })
                    | Body::ContactDeepened(pb::ContactDeepened { cost, .. })
                    | Body::ContactRevised(pb::ContactRevised { cost, .. }) => *balance -= cost,
                    _ => {}
                }
            }
            let state = game.for_gm().state();
            for row in &state.relationships {
                assert_eq!((1..=5).contains(&row.trust), row.status() != RelationshipStatus::Acquaintance);
                assert!(row.next_decay_day == 0 || row.next_decay_day > state.day);
            }
            for row in &state.characters {
                assert!(row.contact_points >= 0 && row.hero_points >= 0);
                assert_eq!(row.contact_points, balances[&row.id]);
                let held = held_at_level_three(&state, &row.id);
                assert!(held <= row.level_three_cap || held <= held_at_level_three(&before, &row.id));
            }
        }
        assert_eq!(replayed, game);
        assert_eq!(public.for_table().state(), game.for_table().state());
    });
    let about_the_record = [
        "openDispute", "resolveDispute", "amendHistory", "unsealEvent", "revertAmendment", "undo", "redo",
        "redactEvent",
    ];
    let missed: Vec<_> =
        Kind::NAMES.iter().filter(|name| !accepted.contains(*name) && !about_the_record.contains(name)).collect();
    assert!(missed.is_empty() || std::env::var("SEED").is_ok(), "never played: {missed:?}");
}

#[test]
fn what_two_games_do_not_share_is_enough_to_tell_every_change_and_to_make_one_state_from_the_other() {
    let mut told = 0;
    for_campaigns(BOTH, 6, 400, |rule_set, steps| {
        let mut games = vec![new_game(rule_set)];
        for mut rng in steps {
            // Going on from an earlier game makes two lines of play, as an amendment does.
            let back = if rng.random_ratio(1, 10) { rng.random_range(0..games.len().min(5)) } else { 0 };
            let mut game = games[games.len() - 1 - back].clone();
            let (command, dice) = deal(&mut rng, &game);
            let _may_be_refused = play(&mut game, &command, &dice);
            let other = &games[games.len() - 1 - rng.random_range(0..games.len().min(12))];
            for view in [Game::for_gm, Game::for_table] {
                let states = [other, &game].map(|game| view(game).state());
                let [old, new] = states.each_ref().map(|state| rulesets::agenda(state).unwrap());
                let changes = view(other).changes(view(&game), |_| {});
                assert_eq!(changes, diff::changes(&old, &new));
                assert_eq!(view(&game).state_from(other, states[0].clone()), states[1]);
                told += changes.len();
            }
            games.push(game);
        }
    });
    assert!(told > 1_000);
}

#[test]
fn one_long_advance_equals_many_short_ones() {
    let mut happened = 0;
    for_campaigns(&["TRUST"], 6, 400, |rule_set, steps| {
        let mut game = new_game(rule_set);
        for mut rng in steps {
            let rng = &mut rng;
            if !rng.random_ratio(1, 20) {
                let (command, dice) = deal(rng, &game);
                let _may_be_refused = play(&mut game, &command, &dice);
                continue;
            }
            let days = rng.random_range(20..120);
            let (_, faces) =
                parse(words::request(&Dealer { rng, state: &game.for_gm().state(), secrets: SECRETS }.advance(days)));
            let advance = |mut game: Game, spans: Vec<i32>| {
                let mut dice = Dice::new(Faces::from_table(&faces));
                let mut events = Vec::new();
                for days in spans {
                    let command = pb::AdvanceTime { days, ..Default::default() }.into();
                    let outcome = game.check(Sender::Gm, &command).unwrap().run(&mut dice, None);
                    events.extend(outcome.events.into_runs().flatten());
                }
                events.retain(|event| !matches!(event.body, Some(Body::TimeAdvanced(_))));
                (game, events)
            };
            let at_once = advance(game.clone(), vec![days]);
            assert_eq!(at_once, advance(game.clone(), vec![1; days as usize]));
            happened += at_once.1.len();
        }
    });
    assert!(happened > 100);
}

#[test]
fn a_refusal_or_a_check_appends_nothing_and_the_stored_log_replays() {
    let mut refusals = 0;
    for_campaigns(BOTH, 2, 150, |rule_set, steps| {
        let mut t = Table::new(rule_set, "");
        for mut rng in steps {
            let before = t.state();
            let request = Dealer { rng: &mut rng, state: &before, secrets: SECRETS }.request();
            let checked = t.call::<pb::ExecuteRequest>(json!({"command": request["command"], "validateOnly": true}));
            assert_eq!(t.state(), before);
            if let Err(error) = t.call::<pb::ExecuteRequest>(request) {
                assert_eq!((checked, t.state()), (Err(error), before));
                refusals += 1;
            }
        }
        let live = t.state();
        t.restart();
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
        assert_eq!(t.state(), live);
    });
    assert!(refusals > 40);
}

#[test]
fn an_amended_campaign_equals_a_fresh_one_and_its_past_never_changes_also_after_a_restart() {
    let mut superseded = 0;
    for_campaigns(BOTH, 3, 240, |rule_set, mut steps| {
        let mut t = Table::new(rule_set, "");
        let mut model = Model::new(rule_set);
        let mut past = Vec::new();
        for evening in steps.chunks_mut(30) {
            evening.iter_mut().for_each(|rng| play_randomly(&t, &mut model, rng, 1));
            past.push((t.state(), t.events()));
        }
        t.restart();
        let unmarked = |events: &[pb::Event]| {
            Vec::from_iter(events.iter().map(|event| pb::Event { superseded: false, ..event.clone() }))
        };
        let events = t.events();
        superseded += events.iter().filter(|event| event.superseded).count();
        for (state, old) in past {
            assert_eq!(t.ask::<pb::GetStateRequest>(&format!("asOfSequence={}", state.sequence)), state);
            assert_eq!(unmarked(&events[..old.len()]), unmarked(&old));
        }
        let fresh = t.beside("fresh", rule_set, "");
        for played in model.played.iter().filter(|played| played.stands) {
            let command = pb::Command::of(played.command.clone());
            let dice = Faces::from_rolls(&played.rolled).to_table();
            fresh.call::<pb::ExecuteRequest>(json!({"command": command, "tableDice": dice})).unwrap();
        }
        assert_eq!(pb::State { sequence: 0, ..t.state() }, pb::State { sequence: 0, ..fresh.state() });
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
    });
    assert!(superseded > 50);
}
