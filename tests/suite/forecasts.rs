//! A forecast, held against what the rules then do.

use campaign_ledger::{
    error::Refusal,
    pb::{self, event::Body},
};
use rand::{SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::support::{
    model::{new_game, parse, play},
    random::{Dealer, SECRETS},
    table::{WIN, trust},
    words,
};

#[test]
fn a_forecast_gives_the_exact_chance_and_appends_nothing() {
    let t = trust();
    t.contact("mira", 3);
    t.contact("hale", 3);
    t.when("setDecayPolicy character=ama npc=hale policy=DECAY_POLICY_NEVER");
    t.start("writ", "hale", 1, "weeks=1");
    let before = t.state();
    let holds = (1..=20).filter(|face| {
        t.when(&format!("advanceTime days=30 @decay/ama/mira={face}"));
        let has_held = t.state().relationships.iter().all(|row| row.trust == 3);
        t.when("undo");
        has_held
    });
    let holds = holds.count() as f64 / 20.0;
    let head = t.state().sequence;
    let forecast = t.ask::<pb::GetForecastRequest>("days=60");
    assert!((0.1..0.9).contains(&holds) && (forecast.fading[0].chance - (1.0 - holds * holds)).abs() < 1e-12);
    assert_eq!((forecast.fading.len(), forecast.fading[0].first_check_day), (1, 31));
    assert_eq!(Vec::from_iter(forecast.upcoming.iter().map(|row| (row.day, &*row.task))), [(8, "writ")]);
    assert_eq!(t.ask::<pb::GetForecastRequest>("days=29").fading, []);

    assert_eq!(t.state(), pb::State { sequence: head, ..before });
    t.when("updateCharacter character=ama trustSheet.diplomacy=40");
    assert_eq!(t.ask::<pb::GetForecastRequest>("days=60").fading, []);
    let refused = t.invite("PLAYER", "ama").call::<pb::GetForecastRequest>(json!({"days": 60}));
    assert_eq!(refused.unwrap_err().refusal, Refusal::NotAllowed);
}

#[test]
fn with_tasks_under_way_contacts_fade_as_often_as_the_forecast_says() {
    const RUNS: usize = 3_000;
    let mut game = new_game("TRUST");
    for line in [
        "addCharacter character=ama name=Ama trustSheet.diplomacy=3",
        "addCharacter character=bo name=Bo trustSheet.diplomacy=3",
        "addNpc npc=mira name=Mira trustSheet.skills.Stealth=6",
        "grantContact character=ama npc=mira trust=4",
        "grantContact character=bo npc=mira trust=3",
        "proposeTask task=long character=ama npc=mira description=x risk=2 skill=Stealth weeks=2 stages=3",
        &format!("negotiate task=long {WIN}"),
    ] {
        let (command, dice) = parse(words::request(line));
        play(&mut game, &command, &dice).unwrap();
    }
    let (state, rng) = (game.for_gm().state(), &mut StdRng::seed_from_u64(1));
    let mut faded = Vec::new();
    for _ in 0..RUNS {
        let (_, dice) = parse(words::request(&Dealer { rng, state: &state, secrets: SECRETS }.advance(65)));
        let (events, _) =
            play(&mut game.clone(), &pb::AdvanceTime { days: 65, ..Default::default() }.into(), &dice).unwrap();
        let decayed = events.iter().filter(|event| matches!(event.body, Some(Body::TrustDecayed(_))));
        faded.extend(std::collections::BTreeSet::from_iter(decayed.map(|event| event.subjects().character.to_owned())));
    }
    let forecast = game.forecast(65).unwrap();
    assert_eq!(forecast.fading.len(), 2);
    for row in forecast.fading {
        let seen = faded.iter().filter(|character| **character == row.character).count() as f64 / RUNS as f64;
        // About three and a half standard errors.
        assert!(row.chance > 0.1 && (seen - row.chance).abs() < 0.032, "{seen} against {row:?}");
    }
}
