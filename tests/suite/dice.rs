//! A die stays with its check (R38 to R41).

use std::collections::{BTreeMap, BTreeSet};

use campaign_ledger::pb::{self, RollSource};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::json;

use crate::support::{
    campaigns::{BOTH, for_campaigns, note},
    model::deal,
    table::{Table, WIN, points, trust},
};

pub fn standing(t: &Table, name: &str) -> Vec<pb::Roll> {
    t.rolls().into_iter().filter(|roll| roll.name == name && !roll.superseded).collect()
}

pub fn faces(t: &Table, name: &str) -> Vec<i32> {
    standing(t, name).iter().map(|roll| roll.face).collect()
}

fn set(t: &Table, sequence: u64, field: &str, value: i32) -> pb::PreviewAmendmentResponse {
    let change = json!({"field": field, "value": value.to_string()});
    let amendment = json!({"sequence": sequence, "reason": "Agreed", "set": [change], "holdNewTasks": true});
    let preview = t.preview(&amendment);
    t.amend(&amendment).unwrap();
    preview
}

fn waiting(t: &Table) -> Vec<(String, i32, i32)> {
    let rolls = t.ask::<pb::GetLastCommandRequest>("").waiting_rolls;
    rolls.into_iter().map(|roll| (roll.name, roll.face, roll.day)).collect()
}

const INTERACT: &str = "recordInteraction character=ama npc=mira";

#[test]
fn r38_a_task_check_takes_its_face_to_a_later_advance_and_back_to_an_earlier_one() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 1, "cr=6");
    let check = t.mark("advanceTime days=1 @task/t=13 @retry/t=3");
    t.when("advanceTime days=7");
    assert!(set(&t, check, "extraTime", 2).new_rolls.is_empty());
    let moved = standing(&t, "task/t").remove(0);
    assert_eq!((moved.face, moved.day, moved.terms_changed, moved.source()), (13, 4, true, RollSource::Table));
    t.then("tasks: status=SUCCEEDED");
    set(&t, moved.sequence, "extraTime", 0);
    assert_eq!((faces(&t, "task/t"), faces(&t, "retry/t")), (vec![13], vec![3]));
}

#[test]
fn r38_a_correction_that_names_a_checks_old_event_reaches_it_in_the_command_that_now_makes_it() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 1, "");
    let check = t.mark("advanceTime days=1 @task/t=13");
    t.when("advanceTime days=7");
    let moved = t.when(&format!(r#"amend sequence={check} set='[{{"field":"extraTime","value":"2"}}]'"#)).sequence;
    let corrected = t.mark(&format!("amend sequence={check} @task/t=18"));
    assert_eq!(faces(&t, "task/t"), [18]);
    t.when(&format!("revertAmendment sequence={moved}"));
    assert_eq!(faces(&t, "task/t"), [18]);
    t.when(&format!("revertAmendment sequence={corrected}"));
    assert_eq!(faces(&t, "task/t"), [13]);
}

#[test]
fn r38_each_stage_and_each_retry_is_a_check_of_its_own() {
    let t = trust();
    t.contact("mira", 3);
    let proposal = t.start("t", "mira", 1, "cr=2 stages=2");
    t.when("advanceTime days=2 @task/t=18,8 @retry/t=1");
    t.when("advanceTime days=9");
    t.when(&format!("negotiate task=t {WIN}"));
    t.when("advanceTime days=9 @task/t=19,20");
    let played = faces(&t, "task/t");
    set(&t, proposal, "extraTime", 1);
    assert_eq!((faces(&t, "task/t"), &played[..3]), (played.clone(), &[18, 8, 19][..]));
}

#[test]
fn r38_a_face_waits_for_its_check_through_an_archive_a_redaction_and_an_undo() {
    let t = trust();
    t.contact("mira", 3);
    let proposal = t.mark("proposeTask character=ama npc=mira description=Heist risk=1 cr=6 skill=Stealth");
    t.when(&format!("negotiate task=heist {WIN}"));
    let check = t.mark("advanceTime days=1 @task/heist=13 @retry/heist=2");
    let preview = set(&t, check, "extraTime", 4);
    assert_eq!(Vec::from_iter(preview.waiting_rolls.iter().map(|roll| roll.face)), [2, 13]);
    assert_eq!(waiting(&t)[1], ("task/heist".into(), 13, 6));

    let copy = Table { campaign: "copy".into(), ..t.clone() };
    copy.import(&t.export(), false).unwrap();
    copy.when(&format!("redactEvent sequence={proposal} reason=private"));
    let name = format!("task/redacted-{proposal}");
    assert_eq!(waiting(&copy)[1], (name.clone(), 13, 6));
    for _ in 0..2 {
        copy.when("advanceTime days=4");
        let roll = standing(&copy, &name).remove(0);
        assert_eq!((roll.face, roll.kept, roll.terms_changed, waiting(&copy)), (13, true, true, vec![]));
        copy.when("undo");
    }
}

#[test]
fn r38_one_physical_face_in_a_replacement_goes_to_the_named_check_and_the_other_stays() {
    let t = trust();
    t.contact("mira", 3);
    t.when("advanceTime days=65 @decay/ama/mira=13,14");
    for (place, face, expected) in [(0, 15, [15, 14]), (1, 20, [15, 20])] {
        let named = standing(&t, "decay/ama/mira")[place].sequence;
        t.when(&format!("amend sequence={named} replacement.advanceTime.days={} @decay/ama/mira={face}", 66 + place));
        assert_eq!(faces(&t, "decay/ama/mira"), expected);
    }
}

#[test]
fn r38_a_task_that_format_2_holds_as_overdue_gets_the_face_that_it_once_had() {
    let mut t = Table::bare();
    t.import(include_bytes!("../fixtures/format-3-lost-faces/lost.ledger"), false).unwrap();
    t.then("tasks: overdue=true stagesPassed=1");
    t.when("addNote text=Upgraded");
    t.restart();
    assert_eq!(t.ask::<pb::VerifyCampaignRequest>("").problems, [""; 0]);
    assert_eq!(waiting(&t), [("task/writ".into(), 12, 5)]);
    t.when("advanceTime days=1");
    assert_eq!(faces(&t, "task/writ"), [17, 12]);
}

#[test]
fn r39_an_undo_keeps_each_server_face_in_order_whatever_the_ids_and_terms() {
    let t = trust();
    t.contact("mira", 3);
    t.when("addCharacter character=zed name=Zed");
    let ask = |round: i32| {
        for task in [format!("a{round}"), format!("b{round}"), format!("c{round}")] {
            t.propose(&task, "mira", 1, "");
            t.when(&format!("negotiate task={task} modifier={round} modifierReason=luck aid=[zed]"));
        }
        ["character", "contact", "aid/zed"].map(|name| faces(&t, name))
    };
    let first = ask(0);
    for round in 1..4 {
        (0..6).for_each(|_| drop(t.when("undo")));
        assert_eq!(ask(round), first);
        assert!(
            standing(&t, "character")
                .iter()
                .all(|roll| roll.kept && roll.terms_changed && roll.earlier_faces.is_empty())
        );
    }
}

#[test]
fn r39_a_face_is_used_once_and_a_redo_takes_it_back() {
    let t = trust();
    t.contact("mira", 1);
    t.propose("t", "mira", 1, "");
    t.propose("u", "mira", 1, "");
    for command in ["negotiate task=t", "undo", "redo", "negotiate task=u"] {
        t.when(command);
    }
    assert!(standing(&t, "character").iter().all(|roll| !roll.kept));
}

#[test]
fn r39_a_physical_face_wins_and_is_not_kept_and_the_servers_comes_back() {
    let t = trust();
    t.contact("mira", 3);
    t.when(INTERACT);
    let own = faces(&t, "character")[0];
    let other = own % 20 + 1;
    t.when("undo");
    t.when(&format!("{INTERACT} @character={other}"));
    assert_eq!(standing(&t, "character")[0].earlier_faces, [own]);
    t.when("undo");
    t.when(INTERACT);
    let roll = standing(&t, "character").remove(0);
    assert_eq!((roll.face, roll.source(), roll.earlier_faces), (own, RollSource::Server, vec![other]));
}

#[test]
fn r39_the_dice_that_generate_an_npc_are_never_kept() {
    let t = points();
    for _ in 0..2 {
        t.when("generateNpc npc=kit name=Kit year=2030");
        assert!(t.rolls().iter().all(|roll| !roll.carried && roll.earlier_faces.is_empty()));
        t.when("undo");
    }
}

#[test]
fn r40_neither_place_nor_day_nor_terms_nor_play_changes_a_new_face() {
    let t = trust();
    t.contact("mira", 3);
    ["t", "u", "v"].iter().for_each(|task| _ = t.propose(task, "mira", 1, ""));
    let places = [(); 4].map(|()| t.mark("advanceTime days=1"));
    let insert = |place: u64, task: &str| {
        let negotiate = json!({"negotiate": {"task": task, "modifier": place, "modifierReason": "luck"}});
        json!({"sequence": place, "reason": "Forgotten", "insert": true, "holdNewTasks": true, "replacement": negotiate})
    };
    let previewed =
        |place, task| Vec::from_iter(t.preview(&insert(place, task)).new_rolls.iter().map(|roll| roll.face));
    let mut seen =
        BTreeSet::from_iter(places.iter().zip(["t", "u", "t", "u"]).map(|(place, task)| previewed(*place, task)));
    t.when("negotiate task=v");
    seen.insert(previewed(places[0], "t"));
    t.amend(&insert(places[2], "u")).unwrap();
    let made = t.rolls().into_iter().filter(|roll| roll.previewed).map(|roll| roll.face).collect();
    assert_eq!(seen, [made].into());
}

#[test]
fn r41_a_correction_and_a_reroll_leave_their_earlier_faces_and_a_plain_roll_says_nothing() {
    let t = trust();
    t.contact("mira", 3);
    let named = t.mark(&format!("{INTERACT} @character=2"));
    let plain = standing(&t, "character").remove(0);
    assert!(plain.earlier_faces.is_empty() && !plain.previewed && !plain.terms_changed && !plain.kept);
    let die = |face: i32| json!([{"roll": "character", "faces": [face]}]);
    t.amend(&json!({"sequence": named, "reason": "Misread", "tableDice": die(7)})).unwrap();
    t.amend(&json!({"sequence": named, "reason": "Hero point", "reroll": "character", "tableDice": die(9)})).unwrap();
    let roll = standing(&t.invite("VIEWER", ""), "character").remove(0);
    assert_eq!((roll.face, roll.earlier_faces, roll.terms_changed), (9, vec![2, 7], false));
}

#[test]
fn r41_the_table_reads_a_rolls_past_in_its_story_the_chronicle_and_luck() {
    let t = trust();
    let grant = t.contact("mira", 3);
    t.when(INTERACT);
    let own = faces(&t, "character")[0];
    let viewer = t.invite("VIEWER", "");
    let chronicle = || viewer.ask::<pb::GetChronicleRequest>("fromDay=1").markdown;
    assert!(!chronicle().contains("die") && !chronicle().contains("taken back"));
    t.when("undo");
    t.when(&format!("{INTERACT} @character={}", own % 20 + 1));
    set(&t, grant, "trust", 2);
    let past = format!("Physical die; it showed {own} before; the terms changed after it fell");
    let sequence = standing(&t, "character")[0].sequence;
    assert!(
        viewer.ask::<pb::ExplainEventRequest>(&format!("sequence={sequence}")).event.unwrap().story.contains(&past)
    );
    let chronicle = chronicle();
    let (story, taken_back) = chronicle.split_once("## Rolls that were taken back").unwrap();
    assert!(story.contains(&past) && taken_back.trim().ends_with(&format!(": {own}")), "{chronicle}");
    let counted = viewer.ask::<pb::GetLuckRequest>("").second_thoughts;
    assert_eq!(counted, Some(pb::SecondThoughts { replaced: 1, previewed: 0, terms_changed: 1 }));
}

/// The server's face of each check that stands, by what a reader can see of the check.
fn server_faces(t: &Table) -> BTreeMap<String, i32> {
    let rolls = t.rolls().into_iter().filter(|roll| !roll.superseded && roll.source() == RollSource::Server);
    let events = t.events();
    let check = |roll: &pb::Roll| match (roll.check_number, &*roll.purpose) {
        (0, "decay") => format!("{} on day {}", roll.name, roll.day),
        (0, _) => format!("{} of command {}", roll.name, events[roll.sequence as usize - 1].command_sequence),
        (number, _) => format!("{} number {number}", roll.name),
    };
    rolls.filter(|roll| !roll.character.is_empty()).map(|roll| (check(&roll), roll.face)).collect()
}

#[test]
fn no_check_shows_a_server_face_other_than_its_first_whatever_is_amended_reverted_undone_or_redone() {
    let mut kept = 0;
    for_campaigns(BOTH, 5, 300, |rule_set, steps| {
        let t = Table::new(rule_set, "");
        let (mut played, mut amendments) = (Vec::new(), Vec::new());
        let mut first_faces = BTreeMap::new();
        for mut rng in steps {
            let rng = &mut rng;
            let (command, _) = deal(rng, &t.whole_game());
            let named = played[played.len().saturating_sub(20)..].choose(rng).copied().unwrap_or(1);
            let amend = |mut amendment: serde_json::Value| {
                (amendment["sequence"], amendment["reason"]) = (json!(named), json!("Agreed"));
                json!({"amendHistory": {"amendment": amendment}})
            };
            let command = json!(pb::Command::of(command));
            let sent = match rng.random_range(0..40) {
                0 => amend(json!({})),
                1 => amend(json!({"restore": true})),
                2 => amend(json!({"insert": true, "replacement": command, "holdNewTasks": rng.random::<bool>()})),
                3 | 4 => amend(json!({"set": [{"field": "extraTime", "value": rng.random_range(0..4).to_string()}]})),
                5 => json!({"revertAmendment": {"sequence": amendments.choose(rng).copied().unwrap_or(1)}}),
                6 | 7 => json!({"undo": {}}),
                8 => json!({"redo": {}}),
                _ => command,
            };
            note(sent.to_string());
            let Ok(answer) = t.call::<pb::ExecuteRequest>(json!({"command": sent})) else { continue };
            let first = &answer.events[0];
            if first.is_first_played() { &mut played } else { &mut amendments }.push(first.sequence);
            let fallen = |answer: &pb::ExecuteResponse| {
                Vec::from_iter(
                    answer
                        .events
                        .iter()
                        .filter(|event| !event.secret)
                        .flat_map(|event| &event.rolls)
                        .map(|roll| roll.face),
                )
            };
            if first.is_first_played() && !fallen(&answer).is_empty() && rng.random_ratio(1, 3) {
                t.when("undo");
                let again = t.call::<pb::ExecuteRequest>(json!({"command": sent})).unwrap();
                assert_eq!(fallen(&again), fallen(&answer));
                played.push(again.events[0].sequence);
            }
            if answer.events.iter().any(|event| !event.rolls.is_empty()) {
                for (check, face) in server_faces(&t) {
                    assert_eq!(*first_faces.entry(check.clone()).or_insert(face), face, "{check}");
                }
            }
        }
        kept += t.rolls().iter().filter(|roll| roll.kept).count();
        assert_eq!(t.ask::<pb::VerifyCampaignRequest>("").problems, [""; 0]);
    });
    assert!(kept > 0);
}
