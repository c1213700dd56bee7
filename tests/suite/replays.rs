//! What holds for every preview, revert, undo and redo, tried on random campaigns.

use campaign_ledger::{
    game::dice::Faces,
    pb::{self, command::Kind, event::Body},
};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::support::{
    campaigns::{BOTH, for_campaigns, note},
    model::{Model, play, play_randomly},
    random::{Dealer, SECRETS},
    table::Table,
};

fn deal(t: &Table, rng: &mut StdRng) -> Value {
    Dealer { rng, state: &t.state(), secrets: SECRETS }.request()
}

fn play_some(t: &Table, steps: &mut [StdRng]) {
    for rng in steps {
        let _may_be_refused = t.call::<pb::ExecuteRequest>(deal(t, rng));
    }
}

/// Any kind of amendment but a reroll by the server. Unlike the model's, it may need new rolls.
fn any_amendment(t: &Table, rng: &mut StdRng) -> Value {
    let events = t.events();
    let with_dice = Vec::from_iter(events.iter().filter(|event| !event.rolls.is_empty()));
    let rolled = with_dice.choose(rng).filter(|_| rng.random_ratio(2, 3));
    let event = rolled.copied().unwrap_or_else(|| events.choose(rng).unwrap());
    let mut amendment = json!({"sequence": event.sequence, "reason": "Agreed", "skipNewDecay": rng.random_bool(0.5)});
    match (rng.random_range(0..8), event.rolls.choose(rng)) {
        (0..=2, Some(roll)) => {
            amendment["tableDice"] = json!([{"roll": roll.name, "faces": [*[1, roll.sides].choose(rng).unwrap()]}]);
        }
        (3 | 4, Some(_)) => {
            let (field, value) =
                *[("modifier", 30), ("cr", 0), ("risk", 1), ("dc", 1), ("weeks", 0)].choose(rng).unwrap();
            amendment["set"] = json!([{"field": field, "value": value.to_string()}]);
        }
        (5, _) => {
            amendment["replacement"] = deal(t, rng)["command"].take();
            amendment["insert"] = json!(rng.random_bool(0.5));
        }
        _ => amendment["restore"] = json!(event.superseded && rng.random_bool(0.5)),
    }
    note(format!("amend {amendment}"));
    amendment
}

/// The dice that an answer rolled for the first time, by command.
fn first_rolled(answer: &pb::ExecuteResponse) -> Vec<(u64, String, i32)> {
    let rolls = answer.events.iter().flat_map(|event| event.rolls.iter().map(move |roll| (event, roll)));
    let new = rolls.filter(|(_, roll)| !roll.carried && roll.source() == pb::RollSource::Server);
    let opening = answer.events[0].sequence;
    // A command that is being inserted has no number yet.
    new.map(|(event, roll)| {
        (Some(event.command_sequence).filter(|slot| *slot < opening).unwrap_or(0), roll.name.clone(), roll.face)
    })
    .collect()
}

#[track_caller]
fn assert_as_previewed(t: &Table, preview: &pb::PreviewAmendmentResponse, answer: &pb::ExecuteResponse) {
    assert_eq!(pb::State { sequence: preview.sequence, ..t.state() }, preview.state.clone().unwrap());
    assert_eq!(
        first_rolled(answer),
        Vec::from_iter(preview.new_rolls.iter().map(|roll| (roll.sequence, roll.name.clone(), roll.face)))
    );
    let dropped = answer.events.iter().filter_map(|event| match &event.body {
        Some(Body::CommandDropped(dropped)) => Some(dropped.clone()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(dropped), preview.dropped);
    assert_eq!(answer.events.iter().any(|event| event.rewrite), !preview.changes_nothing);
}

#[test]
fn a_preview_equals_its_amendment_and_reverting_that_gives_the_old_state() {
    let mut new_rolls = 0;
    let mut dropped = 0;
    for_campaigns(BOTH, 3, 200, |rule_set, mut steps| {
        let t = Table::new(rule_set, "");
        let third = steps.len() / 3;
        let (rulings, evenings) = steps.split_at_mut(third / 2);
        play_some(&t, evenings);
        for rng in rulings {
            let before = t.game();
            let amendment = any_amendment(&t, rng);
            let preview = t.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment}));
            assert_eq!(t.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment})), preview);
            let (preview, answer) = match (preview, t.amend(&amendment)) {
                (Ok(preview), Ok(answer)) => (preview, answer),
                (preview, answer) => {
                    assert_eq!(preview.map(drop), answer.map(drop));
                    continue;
                }
            };
            assert_as_previewed(&t, &preview, &answer);
            new_rolls += preview.new_rolls.len();
            dropped += preview.dropped.len();
            if rng.random_ratio(3, 4) {
                t.when(&format!("revertAmendment sequence={}", answer.events.choose(rng).unwrap().sequence));
                assert_eq!(t.game(), before);
            }
        }
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
    });
    assert!(new_rolls > 10 && dropped > 10, "{new_rolls} new rolls, {dropped} dropped");
}

#[test]
fn a_revert_after_more_play_gives_the_game_in_which_that_was_played_on_the_old_history() {
    let mut changed_since = 0;
    for_campaigns(BOTH, 8, 140, |rule_set, mut steps| {
        let t = Table::new(rule_set, "");
        let mut model = Model::new(rule_set);
        let split = steps.len() * 3 / 4;
        let (before, after) = steps.split_at_mut(split);
        before.iter_mut().for_each(|rng| play_randomly(&t, &mut model, rng, 1));
        let Some(amended) = before.iter_mut().take(20).find_map(|rng| t.amend(&any_amendment(&t, rng)).ok()) else {
            return;
        };
        let since = Vec::from_iter(after.iter_mut().filter_map(|rng| {
            let request = deal(&t, rng);
            Some((request["command"].clone(), t.call::<pb::ExecuteRequest>(request).ok()?.events))
        }));

        let with_amendment = t.game();
        let revert = json!({"command": {"revertAmendment": {"sequence": amended.sequence}}});
        let preview = t.call::<pb::PreviewAmendmentRequest>(revert.clone()).unwrap();
        let answer = t.call::<pb::ExecuteRequest>(revert).unwrap();
        assert_eq!(pb::State { sequence: preview.sequence, ..t.state() }, preview.state.unwrap());
        changed_since +=
            answer.events.iter().filter(|event| event.rewrite && event.command_sequence > amended.sequence).count();

        let log = t.events();
        for (command, events) in since {
            let mut command = serde_json::from_value::<pb::Command>(command).unwrap().kind.unwrap();
            if let (Kind::AdvanceTime(advance), Some(Body::TimeAdvanced(ran))) =
                (&mut command, &events.last().unwrap().body)
            {
                *advance = pb::AdvanceTime { days: ran.days, stop_on_trouble: false, ..*advance };
            }
            let slot = events[0].sequence;
            let now = log.iter().filter(|event| event.command_sequence == slot && !event.superseded);
            let rolls = Vec::from_iter(now.flat_map(|event| event.rolls.iter().map(|roll| (event.rewrite, roll))));
            let new = rolls.iter().filter(|(rewrite, roll)| *rewrite && !roll.carried).map(|(_, roll)| roll.face);
            assert!(new.eq(preview.new_rolls.iter().filter(|roll| roll.sequence == slot).map(|roll| roll.face)));
            let dice = Faces::from_rolls(rolls.into_iter().map(|(_, roll)| roll)).to_table();
            let played = play(&mut model.game, &command, &dice);
            assert!(!played.is_ok_and(|(_, rolled_fresh)| rolled_fresh), "the replay missed a roll");
        }
        model.check(t.state());
        t.when("redo");
        assert_eq!(t.game(), with_amendment);
    });
    assert!(changed_since > 10, "{changed_since}");
}

#[test]
fn each_undo_gives_the_state_before_its_action_and_as_many_redos_change_nothing() {
    let mut undone_in_all = 0;
    for_campaigns(BOTH, 3, 200, |rule_set, steps| {
        let mut t = Table::new(rule_set, "");
        // The game before each action that stands.
        let mut earlier = Vec::new();
        for mut rng in steps {
            let rng = &mut rng;
            let now = t.game();
            let done = match rng.random_range(0..16) {
                0 | 1 => t.amend(&any_amendment(&t, rng)).is_ok(),
                2 | 3 => t
                    .call::<pb::ExecuteRequest>(json!({"steps": [deal(&t, rng), deal(&t, rng), deal(&t, rng)]}))
                    .is_ok(),
                4 => {
                    let undos = rng.random_range(1..=12).min(earlier.len());
                    let redos = undos.saturating_sub(rng.random_range(0..2));
                    note(format!("{undos} undos and {redos} redos"));
                    let mut later = Vec::new();
                    for _ in 0..undos {
                        later.push(t.game());
                        t.when("undo");
                        assert_eq!(Some(t.game()), earlier.pop());
                    }
                    if rng.random_ratio(1, 5) {
                        t.restart();
                    }
                    for _ in 0..redos {
                        earlier.push(t.game());
                        t.when("redo");
                        assert_eq!(Some(t.game()), later.pop());
                    }
                    undone_in_all += undos;
                    false
                }
                _ => t.call::<pb::ExecuteRequest>(deal(&t, rng)).is_ok(),
            };
            earlier.extend(done.then_some(now));
        }
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
    });
    assert!(undone_in_all > 100);
}

#[test]
fn a_held_replay_rolls_no_new_task_check() {
    let is_task_check = |name: &str| name.starts_with("task/");
    let mut would_have = 0;
    for_campaigns(&["TRUST"], 4, 260, |rule_set, mut steps| {
        let t = Table::new(rule_set, "");
        play_some(&t, &mut steps);
        let lost = t
            .events()
            .into_iter()
            .filter(|event| matches!(&event.body, Some(Body::NegotiationRolled(rolled)) if !rolled.won));
        let wins = lost.map(|event| json!({"sequence": event.sequence, "reason": "Agreed", "set": [{"field": "modifier", "value": "50"}]}));
        let others = Vec::from_iter(steps.iter_mut().take(10).map(|rng| any_amendment(&t, rng)));
        // A command that the GM enters is no invention of the replay's.
        for mut amendment in wins.chain(others).filter(|amendment| amendment["replacement"].is_null()) {
            let Ok(free) = t.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment})) else { continue };
            would_have += free.new_rolls.iter().filter(|roll| is_task_check(&roll.name)).count();
            amendment["holdNewTasks"] = json!(true);
            let preview = t.preview(&amendment);
            let answer = t.amend(&amendment).unwrap();
            assert_as_previewed(&t, &preview, &answer);
            assert!(!first_rolled(&answer).iter().any(|(_, name, _)| is_task_check(name)));
        }
        if t.state().tasks.iter().any(|task| task.overdue) {
            t.when("advanceTime days=1");
            assert!(!t.state().tasks.iter().any(|task| task.overdue));
        }
    });
    assert!(would_have > 3, "{would_have}");
}
