use campaign_ledger::pb::{self, command::Kind, event::Body};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::json;

use crate::support::{
    for_seeds,
    model::{Model, new_game, parse, play, play_randomly},
    table::{Table, WIN, points, trust},
    words::{object, request},
};

#[test]
fn filtered_pages_in_either_direction_equal_filtering_the_whole_log() {
    for_seeds(1, |_, rng| {
        let gm = Table::new("TRUST", "");
        play_randomly(&gm, &mut Model::new("TRUST"), rng, 500);
        for t in [gm.invite("VIEWER", ""), gm.clone()] {
            let all = t.events();
            assert!(all.len() > 600);
            for _ in 0..30 {
                let (sample, newest_first) = (
                    gm.ask::<pb::ListEventsRequest>(&format!(
                        "pageSize=1 afterSequence={}",
                        rng.random_range(0..all.len())
                    ))
                    .events
                    .remove(0),
                    rng.random(),
                );
                let (about, kind) = (sample.subjects(), sample.body.as_ref().unwrap().name());
                type Fits<'a> = &'a dyn Fn(&pb::Event) -> bool;
                let options: [(_, Fits); 6] = [
                    (json!({"character": about.character}), &|e| {
                        about.character.is_empty()
                            || [e.subjects().character, e.subjects().second()].contains(&about.character)
                    }),
                    (json!({"npc": about.npc}), &|e| about.npc.is_empty() || e.subjects().npc == about.npc),
                    (json!({"task": about.task}), &|e| about.task.is_empty() || e.subjects().task == about.task),
                    (json!({"kinds": [kind]}), &|e| e.body.as_ref().is_some_and(|body| body.name() == kind)),
                    (json!({"session": sample.session}), &|e| sample.session == 0 || e.session == sample.session),
                    (json!({"fromDay": sample.day, "toDay": sample.day + 20}), &|e| {
                        (sample.day..=sample.day + 20).contains(&e.day)
                    }),
                ];
                let (mut asked, wanted) = options.choose(rng).map(|(asked, wanted)| (asked.clone(), wanted)).unwrap();
                (asked["newestFirst"], asked["pageSize"]) = (json!(newest_first), json!(rng.random_range(7..60)));
                let mut expected = Vec::from_iter(all.iter().filter(|event| wanted(event)).cloned());
                let mut dice = Vec::from_iter(
                    expected.iter().flat_map(|event| &event.rolls).map(|roll| (roll.sequence, roll.name.clone())),
                );
                if newest_first {
                    expected.reverse();
                    dice.reverse();
                }
                let events = paged(&asked, |asked| {
                    t.call::<pb::ListEventsRequest>(asked).map(|page| (page.events, page.next_page_token)).unwrap()
                });
                let rolls = paged(&asked, |asked| {
                    t.call::<pb::ListRollsRequest>(asked).map(|page| (page.rolls, page.next_page_token)).unwrap()
                });
                assert_eq!(events, expected, "{asked}");
                assert_eq!(Vec::from_iter(rolls.into_iter().map(|roll| (roll.sequence, roll.name))), dice, "{asked}");
            }
        }
    });
}

fn paged<T>(asked: &serde_json::Value, page: impl Fn(serde_json::Value) -> (Vec<T>, String)) -> Vec<T> {
    let (mut all, mut asked) = (Vec::new(), asked.clone());
    loop {
        let (rows, token) = page(asked.clone());
        all.extend(rows);
        if token.is_empty() {
            return all;
        }
        asked["pageToken"] = json!(token);
    }
}

#[test]
fn a_past_point_is_a_sequence_a_day_or_a_session_and_two_can_be_compared() {
    let t = trust();
    t.contact("mira", 3);
    t.when("startSession");
    let first_day = t.when("endSession").sequence;
    let advance = t.when("advanceTime days=30 @decay/ama/mira=1");
    let at = |point: &str| t.ask::<pb::GetStateRequest>(point).sequence;
    assert_eq!([at("asOfDay=30"), at("asOfSession=1")], [first_day; 2]);
    assert_eq!([at("asOfDay=31"), at(&format!("asOfSequence={}", first_day + 1))], [advance.sequence; 2]);
    for point in ["asOfSession=2", "asOfSequence=99", "asOfDay=1 asOfSession=1"] {
        assert!(t.call::<pb::GetStateRequest>(object(point)).is_err());
    }
    let changes = t.ask::<pb::DiffStatesRequest>(&format!("fromSequence={first_day}")).changes;
    assert!(
        changes[0] == "The campaign: date day 1 → day 31." && changes[1].starts_with("Ama and mira: Trust 3 → 2"),
        "{changes:?}"
    );
}

#[test]
fn an_explanation_has_every_term_for_the_gm_and_only_the_die_of_an_npc_for_the_table() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 2, "cr=4 gmModifier=1 extraTime=1");
    let roll = t.mark("resolveTask task=t @task/t=12 @retry/t=2");
    let terms = |tally: Option<pb::Tally>| {
        Vec::from_iter(
            tally
                .into_iter()
                .flat_map(|tally| tally.terms)
                .map(|term| format!("{} {} {}", term.label, term.value, term.rule)),
        )
    };
    let whole = t.ask::<pb::ExplainEventRequest>("");
    let check = whole.check.unwrap();
    assert_eq!(
        (whole.event.unwrap().sequence, check.margin, terms(check.total)),
        (roll, -1, vec!["d20 12 ".into(), "Stealth 3 T15".into()])
    );
    assert_eq!(
        terms(check.against),
        ["base 10 T15", "CR 4 T15", "Risk 2 T15", "GM modifier 1 T15", "extra time -1 T15"]
    );

    let viewer = t.invite("VIEWER", "");
    let part = viewer.ask::<pb::ExplainEventRequest>("");
    assert_eq!((part.is_partial, part.command, part.check.as_ref().unwrap().margin), (true, None, 0));
    assert_eq!(terms(part.check.unwrap().total), ["d20 12 "]);
    t.when(&format!("unsealEvent sequence={}", part.sealed_sequence));
    assert_eq!(viewer.ask::<pb::ExplainEventRequest>("").check.unwrap().margin, -1);
}

#[test]
fn a_relationships_story_is_in_the_order_of_play_after_an_amendment() {
    let t = trust();
    t.contact("mira", 2);
    let meeting = t.mark("recordInteraction character=ama npc=mira @character=3");
    t.when("keepInTouch character=ama npc=mira");
    t.when(&format!("amend sequence={meeting} @character=13"));
    let steps = t.ask::<pb::ExplainRelationshipRequest>("character=ama npc=mira").steps;
    let told = Vec::from_iter(
        steps.iter().map(|step| (step.event.as_ref().unwrap().body.as_ref().unwrap().name(), step.standing)),
    );
    assert_eq!(
        told,
        [
            ("contactGranted", Some(2)),
            ("interactionRecorded", None),
            ("trustCheckRolled", None),
            ("trustChanged", Some(3)),
            ("keptInTouch", None)
        ]
    );
    assert_eq!(steps[3].cause_sequence, steps[2].event.as_ref().unwrap().sequence);
}

#[test]
fn luck_counts_each_die_once_with_the_overrides_and_what_was_undone() {
    let t = trust();
    t.contact("mira", 3);
    for n in 0..25 {
        t.propose(&format!("t{n}"), "mira", 1, "");
        t.when(&format!(
            "negotiate task=t{n} modifier={} @character={} @contact={}",
            i32::from(n < 3),
            16 + n % 5,
            1 + n * 7 % 20
        ));
    }
    t.when(&format!("amend sequence={}", t.state().sequence));
    t.when("amend sequence=2 replacement.addCharacter.name=Ama replacement.addCharacter.trustSheet.diplomacy=6");
    let luck = t.invite("VIEWER", "").ask::<pb::GetLuckRequest>("");
    let rows = Vec::from_iter(
        luck.groups
            .iter()
            .take(2)
            .map(|group| (&*group.name, group.rolls, &*group.summary, group.overrides, group.undone)),
    );
    assert_eq!((rows, luck.undone), (vec![("Ama", 25, "runs high", 3, 1), ("mira", 25, "within chance", 3, 1)], 2));
}

/// The share of all faces of these d20s for which a command's events pass a test.
fn share(
    game: &campaign_ledger::rulesets::Game,
    command: &Kind,
    rolls: &[&str],
    counts: impl Fn(&Body) -> bool,
) -> f64 {
    let outcomes = 20u32.pow(rolls.len() as u32);
    let passing = (0..outcomes).filter(|outcome| {
        let dice = Vec::from_iter((0..).zip(rolls).map(|(place, roll)| pb::TableDice {
            roll: (*roll).into(),
            faces: vec![(outcome / 20u32.pow(place) % 20 + 1) as i32],
        }));
        play(&mut game.clone(), command, &dice).unwrap().0.iter().any(|event| counts(event.body.as_ref().unwrap()))
    });
    passing.count() as f64 / f64::from(outcomes)
}

#[test]
fn the_odds_equal_playing_every_face() {
    let close = |a: f64, b: f64| assert!((a - b).abs() < 1e-9, "{a} against {b}");
    let command = |line: &str| parse(request(line)).0;
    let after = |mut game, lines: &[&str]| {
        for (command, dice) in lines.iter().map(|line| parse(request(line))) {
            play(&mut game, &command, &dice).unwrap();
        }
        game
    };
    let odds = |game: &campaign_ledger::rulesets::Game, line: &str| game.odds(&command(line)).unwrap();
    let game = after(
        new_game("TRUST"),
        &[
            "addCharacter character=ama name=A trustSheet.diplomacy=5",
            "addCharacter character=bo name=B trustSheet.diplomacy=1",
            "addNpc npc=m name=M trustSheet.diplomacy=4 trustSheet.types=[Assassin]",
            "grantContact character=ama npc=m trust=2 failureBonus=1",
            "proposeTask task=t character=ama npc=m description=x risk=2 cr=5 skillBonus=6 stages=2",
        ],
    );
    let ties = after(game.clone(), &["setHouseRules houseRules.tiesGoToCharacter=true"]);
    for (game, fields, rolls) in [
        (&game, "", &["character", "contact"][..]),
        (&game, "enticement=130 aid=[bo] modifier=-2", &["character", "contact", "aid/bo"]),
        (&ties, "enticement=130 speaker=bo", &["character", "contact"]),
        (&game, "enticement=130 takeTen=true aid=[bo]", &["contact", "aid/bo"]),
    ] {
        let line = format!("negotiate task=t {fields}");
        close(
            odds(game, &line).chance,
            share(game, &command(&line), rolls, |body| matches!(body, Body::TaskAgreed(_))),
        );
    }
    for told in odds(&game, "negotiate task=t").by_extra_time {
        let game = after(
            game.clone(),
            &[
                &format!("reviseTask task=t extraTime={}", told.extra_time),
                &format!("negotiate task=t enticement=130 {WIN}"),
            ],
        );
        let of = |counts: &dyn Fn(&Body) -> bool| {
            share(&game, &command(&format!("advanceTime days={}", told.days)), &["task/t", "task/t"], counts)
        };
        close(told.success, of(&|body| matches!(body, Body::TaskSucceeded(_))));
        close(told.critical_failure, of(&|body| matches!(body, Body::CriticalFailure(_))));
        close(told.failure + told.critical_failure, of(&|body| matches!(body, Body::TaskFailed(_))));
    }
    let under_way = after(game.clone(), &[&format!("negotiate task=t enticement=130 {WIN}")]);
    let called = after(
        new_game("CONTACT_POINTS"),
        &[
            "addCharacter character=ama name=A pointsSheet.persuasion=4",
            "addNpc npc=m name=M pointsSheet.challengeLevel=3",
            "grantConnection character=ama npc=m level=3",
            "startSession",
            "adjustHeroPoints character=ama change=1",
            "declareActivation character=ama npc=m",
        ],
    );
    for (game, line, rolls) in [
        (&under_way, "escalateTask task=t risk=4 modifier=1", &["character", "contact"][..]),
        (&under_way, "resolveTask task=t", &["task/t"]),
        (&game, "recordInteraction character=ama npc=m profound=true aid=[bo]", &["character", "aid/bo"]),
        (&called, "resolveActivation character=ama modifier=2", &["character"]),
    ] {
        let passes = |body: &Body| {
            matches!(body, Body::TrustChanged(_))
                || matches!(body, Body::CheckDetailed(e) if e.check.as_ref().unwrap().passed)
        };
        close(odds(game, line).chance, share(game, &command(line), rolls, passes));
    }
}

#[test]
fn a_chronicle_has_no_secrets_unless_asked_and_names_stay_text() {
    let t = points();
    t.when("startSession");
    t.bought("doc", 1, "'name=**Doc** @everyone <b>' notes=poisoner");
    t.when(&format!("amend sequence={}", t.mark("adjustHeroPoints character=ama change=7")));
    let markdown = t.ask::<pb::GetChronicleRequest>("").markdown;
    assert!(
        markdown.starts_with("# Test: session 1\n\n## Day 1\n\n- ")
            && markdown.contains("\n- \\*\\*Doc\\*\\* @\u{200b}everyone \\<b\\> enters the story."),
        "{markdown}"
    );
    assert!(!markdown.contains("poisoner") && !markdown.contains("capability") && !markdown.contains("7 hero points"));
    assert!(t.ask::<pb::GetChronicleRequest>("withSecrets=true").markdown.contains("poisoner"));
    assert!(t.invite("PLAYER", "ama").call::<pb::GetChronicleRequest>(object("withSecrets=true")).is_err());
}
