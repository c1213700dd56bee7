//! What holds for every campaign, tried on random ones.

use std::collections::{BTreeMap, BTreeSet};

use campaign_ledger::{
    dice::{Dice, Faces},
    pb::{self, ConnectionStatus, RelationshipStatus, command::Kind, event::Body},
    rules::{self, Game, Sender},
};
use rand::RngExt;
use serde_json::json;

use crate::support::{
    for_seeds,
    model::{Model, deal, new_game, parse, play, play_randomly},
    random::{Dealer, SECRETS, rule_set},
    table::Table,
    words,
};

fn held_at_level_three(state: &pb::State, character: &str) -> i32 {
    let is_held = |row: &&pb::Connection| {
        row.character == character && row.status() == ConnectionStatus::Active && row.level == 3 && !row.relative
    };
    state.connections.iter().filter(is_held).count() as i32
}

#[test]
fn replay_gives_the_live_state_and_every_number_keeps_its_bounds() {
    let mut accepted = BTreeSet::new();
    for_seeds(12, |seed, rng| {
        let (mut game, mut replayed, mut public) =
            (new_game(rule_set(seed)), new_game(rule_set(seed)), new_game(rule_set(seed)));
        let mut balances = BTreeMap::<String, i32>::new();
        for _ in 0..500 {
            let ((command, dice), before) = (deal(rng, &game), rules::gm_view(&game));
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
            let state = rules::gm_view(&game);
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
        assert_eq!(public.table, game.table);
    });
    let about_the_record = ["openDispute", "resolveDispute", "amendHistory", "unsealEvent"];
    let missed: Vec<_> =
        Kind::NAMES.iter().filter(|name| !accepted.contains(*name) && !about_the_record.contains(name)).collect();
    assert!(missed.is_empty() || std::env::var("SEED").is_ok(), "never played: {missed:?}");
}

#[test]
fn one_long_advance_equals_many_short_ones() {
    let mut happened = 0;
    for_seeds(6, |_, rng| {
        let mut game = new_game("TRUST");
        for step in 0..400 {
            let (command, dice) = deal(rng, &game);
            let _may_be_refused = play(&mut game, &command, &dice);
            if step % 20 != 19 {
                continue;
            }
            let days = rng.random_range(20..120);
            let (_, faces) =
                parse(words::request(&Dealer { rng, state: &rules::gm_view(&game), secrets: SECRETS }.advance(days)));
            let advance = |mut game: Game, steps: Vec<i32>| {
                let (mut dice, mut events) = (Dice::new(Faces::from_table(&faces)), Vec::new());
                for days in steps {
                    let plan =
                        rules::check(game.scene(Sender::Gm), &pb::AdvanceTime { days, ..Default::default() }.into())
                            .unwrap();
                    events.extend(
                        plan.run(&mut game, &mut dice, None)
                            .events
                            .into_iter()
                            .filter(|event| !matches!(event.body, Some(Body::TimeAdvanced(_)))),
                    );
                }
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
    for_seeds(3, |seed, rng| {
        let (mut t, mut refusals) = (Table::new(rule_set(seed), ""), 0);
        for _ in 0..200 {
            let before = t.state();
            let request = Dealer { rng, state: &before, secrets: SECRETS }.request();
            let checked = t.call::<pb::ExecuteRequest>(json!({"command": request["command"], "validateOnly": true}));
            assert_eq!(t.state(), before);
            if let Err(error) = t.call::<pb::ExecuteRequest>(request) {
                assert_eq!((checked, t.state()), (Err(error), before));
                refusals += 1;
            }
        }
        let live = t.state();
        t.restart();
        assert!(refusals > 10 && t.ask::<pb::VerifyCampaignRequest>("").ok);
        assert_eq!(t.state(), live);
    });
}

#[test]
fn an_amended_campaign_equals_a_fresh_one_and_its_past_never_changes_also_after_a_restart() {
    for_seeds(6, |seed, rng| {
        let (mut t, mut model, mut past) = (Table::new(rule_set(seed), ""), Model::new(rule_set(seed)), Vec::new());
        for _ in 0..8 {
            play_randomly(&t, &mut model, rng, 30);
            past.push((t.state(), t.events()));
        }
        t.restart();
        let unmarked = |events: &[pb::Event]| {
            Vec::from_iter(events.iter().map(|event| pb::Event { superseded: false, ..event.clone() }))
        };
        let events = t.events();
        assert!(events.iter().any(|event| event.superseded));
        for (state, old) in past {
            assert_eq!(t.ask::<pb::GetStateRequest>(&format!("asOfSequence={}", state.sequence)), state);
            assert_eq!(unmarked(&events[..old.len()]), unmarked(&old));
        }
        let fresh = t.beside("fresh", rule_set(seed), "");
        for played in model.played.iter().filter(|played| played.stands) {
            let mut dice = played.dice();
            // A face of an older version may be under a name that this version can't roll.
            dice.retain(|die| rules::check_dice(&model.game, &played.command, std::slice::from_ref(die)).is_ok());
            dice.retain(|die| fresh.call::<pb::ExecuteRequest>(json!({"command": pb::Command::of(played.command.clone()), "tableDice": [die], "validateOnly": true})).is_ok());
            fresh
                .call::<pb::ExecuteRequest>(
                    json!({"command": pb::Command::of(played.command.clone()), "tableDice": dice}),
                )
                .unwrap();
        }
        assert_eq!(pb::State { sequence: 0, ..t.state() }, pb::State { sequence: 0, ..fresh.state() });
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
    });
}
