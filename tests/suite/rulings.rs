//! Exact previews, held tasks, reverting, and ruling on the number in dispute (R25 to R29).

use campaign_ledger::{error::Refusal::*, pb};
use serde_json::{Value, json};

use crate::support::{
    table::{LOSE, Table, WIN, points, trust},
    words::object,
};

fn set(sequence: u64, field: &str, value: i32) -> Value {
    json!({"sequence": sequence, "reason": "Agreed", "set": [{"field": field, "value": value.to_string()}]})
}

/// Mira's Diplomacy was typed as 40, so Ama lost a negotiation that she should have won. Gives the amendment.
fn lost_by_a_typo(t: &Table, terms: &str) -> Value {
    let typo = t.npc("mira", "trustSheet.diplomacy=40");
    t.when("grantContact character=ama npc=mira trust=4");
    t.propose("t", "mira", 2, terms);
    t.when("negotiate task=t @character=15 @contact=5");
    set(typo, "diplomacy", 4)
}

fn explain(t: &Table, sequence: u64) -> pb::ExplainEventResponse {
    t.ask::<pb::ExplainEventRequest>(&format!("sequence={sequence}"))
}

fn standing_faces(t: &Table) -> Vec<i32> {
    t.rolls().iter().filter(|roll| !roll.superseded).map(|roll| roll.face).collect()
}

#[test]
fn r25_new_faces_survive_a_restart_and_more_play_and_differ_between_campaigns() {
    let mut t = trust();
    let twin = t.beside("twin", "TRUST", "");
    twin.when("addCharacter name=Ama level=3 trustSheet.diplomacy=5");
    let [amendment, _] = [&t, &twin].map(|t| {
        let amendment = lost_by_a_typo(t, "skillBonus=50 stages=20");
        t.when("advanceTime days=25 skipDecay=true");
        amendment
    });
    let faces = |t: &Table| Vec::from_iter(t.preview(&amendment).new_rolls.iter().map(|roll| (roll.turn, roll.face)));
    let previewed = faces(&t);
    assert_eq!(previewed.len(), 20);
    assert_ne!(previewed, faces(&twin));
    drop(twin);
    t.when("startSession");
    t.restart();
    assert_eq!(faces(&t), previewed);
    t.amend(&amendment).unwrap();
    assert_eq!(standing_faces(&t)[2..], Vec::from_iter(previewed.iter().map(|(_, face)| *face)));
}

#[test]
fn r25_the_gm_may_give_a_physical_face_for_a_new_roll() {
    let t = trust();
    let mut amendment = lost_by_a_typo(&t, "skillBonus=50 stages=2");
    let advance = t.mark("advanceTime days=2");
    let first = t.preview(&amendment).new_rolls[0].face;
    amendment["newFaces"] = json!([{"sequence": advance, "roll": "task/t", "turn": 2, "face": 21}]);
    assert_eq!(t.amend(&amendment).unwrap_err().refusal, InvalidDice);
    amendment["newFaces"] = json!([
        {"sequence": advance, "roll": "task/t", "turn": 2, "face": 13},
        {"sequence": advance, "roll": "retry/t", "face": 4},
    ]);
    let answer = t.amend(&amendment).unwrap();
    assert_eq!(answer.unused_dice, [pb::TableDice { roll: "retry/t".into(), faces: vec![4] }]);
    let made =
        Vec::from_iter(t.rolls().iter().filter(|roll| roll.name == "task/t").map(|roll| (roll.face, roll.source())));
    assert_eq!(made, [(first, pb::RollSource::Server), (13, pb::RollSource::Table)]);
}

#[test]
fn r25_the_preview_of_a_reroll_shows_the_chance_and_no_face() {
    let t = trust();
    t.contact("mira", 2);
    // Ama needs a 10.
    for (face, keep_better, chance) in [(3, false, 0.55), (3, true, 0.55), (12, false, 0.55), (12, true, 1.0)] {
        let meeting = t.mark(&format!("recordInteraction character=ama npc=mira @character={face}"));
        let preview = t.preview(&object(&format!("sequence={meeting} reroll=character keepBetter={keep_better}")));
        let expected = pb::PreviewAmendmentResponse {
            state: Some(t.state()),
            sequence: t.state().sequence,
            provisional: true,
            reroll_chance: Some(chance),
            ..Default::default()
        };
        assert_eq!(preview, expected);
        t.when("undo");
    }
}

#[test]
fn r26_a_held_task_shields_nobody_and_stays_held_until_it_is_rolled_in_the_open() {
    let mut t = trust();
    let level = t.mark("levelUp character=ama");
    let mut amendment = lost_by_a_typo(&t, "");
    t.when("advanceTime days=20");
    t.when("advanceTime days=20 @decay/ama/mira=1");
    amendment["holdNewTasks"] = json!(true);
    let preview = t.preview(&amendment);
    assert_eq!((&*preview.held_tasks[0].id, preview.new_rolls), ("t", vec![]));
    t.amend(&amendment).unwrap();
    t.then("relationships: trust=3");

    t.restart();
    t.when(&format!("amend sequence={level}"));
    t.then("tasks: status=UNDERWAY overdue=true dueDay=2");
    let answer = t.when("advanceTime days=5 @task/t=20");
    assert_eq!(answer.events[0].day, 42);
    t.then("tasks: status=SUCCEEDED overdue=false");
}

#[test]
fn r26_a_task_that_a_later_command_rolled_is_not_held_but_takes_that_face_on_its_day() {
    let t = trust();
    let mut amendment = lost_by_a_typo(&t, "");
    t.when("advanceTime days=5");
    let second_try = t.mark("negotiate task=t modifier=50 @character=20 @contact=1");
    t.when("advanceTime days=5 @task/t=20");
    amendment["holdNewTasks"] = json!(true);
    assert_eq!(t.preview(&amendment).dropped[0].sequence, second_try);
    t.amend(&amendment).unwrap();
    let checks = t.rolls().into_iter().filter(|roll| roll.name == "task/t" && !roll.superseded);
    assert_eq!(Vec::from_iter(checks.map(|roll| (roll.day, roll.face))), [(2, 20)]);
    t.then("tasks: status=SUCCEEDED");
}

#[test]
fn r27_amendments_are_reverted_and_a_revert_is_redone() {
    let t = trust();
    let grant = t.contact("mira", 3);
    let level = t.mark("levelUp character=ama");
    let played = t.game();
    let older = t.mark(&format!("amend sequence={grant}"));
    let newer = t.when(&format!("amend sequence={level} insert=true replacement.startSession={{}}")).sequence;
    let amended = t.game();
    t.refuses(&format!("revertAmendment sequence={level}"), NotRevertible);
    assert_eq!([level, older, newer].map(|sequence| explain(&t, sequence).revertible), [false, true, true]);
    let revert = t.mark(&format!("revertAmendment sequence={newer}"));
    for named in [newer, revert] {
        t.refuses(&format!("revertAmendment sequence={named}"), NotRevertible);
    }
    t.when(&format!("revertAmendment sequence={older}"));
    assert_eq!(t.game(), played);
    t.when("redo");
    let redo = t.mark("redo");
    assert_eq!(t.game(), amended);
    t.when(&format!("revertAmendment sequence={redo}"));
    t.then("state: session=0");
}

#[test]
fn r27_a_revert_forgets_the_checks_that_its_amendment_left_out() {
    let t = trust();
    t.contact("mira", 2);
    let mistake = t.mark("endRelationship character=ama npc=mira");
    t.when("advanceTime days=30");
    t.when(&format!("amend sequence={mistake} skipNewDecay=true"));
    t.when("undo");
    assert_eq!(t.preview(&json!({"sequence": mistake})).new_rolls[0].name, "decay/ama/mira");
}

#[test]
fn r28_each_term_names_the_command_that_set_it_and_a_change_goes_there() {
    let t = trust();
    t.contact("mira", 5);
    let proposal = t.propose("t", "mira", 2, "cr=8");
    let revision = t.mark("reviseTask task=t cr=9");
    let extra = t.mark("reviseTask task=t extraTime=1");
    t.when(&format!("negotiate task=t {WIN}"));
    let escalation = t.mark(&format!("escalateTask task=t risk=3 {WIN}"));
    let roll = t.mark("advanceTime days=2 @task/t=17 @retry/t=1");
    t.when("reviseTask task=t cr=20");

    let explained = explain(&t, roll);
    let terms = explained.check.unwrap().against.unwrap().terms.into_iter().chain(explained.zero_against_terms);
    let named = Vec::from_iter(terms.map(|term| (term.set_by, term.field, term.field_value)));
    let expected = [
        (roll, "", 0),
        (revision, "cr", 9),
        (escalation, "risk", 3),
        (extra, "extraTime", 1),
        (proposal, "gmModifier", 0),
    ];
    assert_eq!(named, expected.map(|(sequence, field, value)| (sequence, field.to_owned(), value)));

    let preview = t.preview(&set(roll, "cr", 2));
    assert_eq!((preview.retold[0].sequence, preview.check.unwrap().margin), (revision, 6));
    t.amend(&set(roll, "cr", 2)).unwrap();
    t.then("tasks: status=SUCCEEDED cr=2");
}

#[test]
fn r28_the_terms_of_contact_points_are_traced_and_one_ruling_can_change_several_commands() {
    let t = points();
    t.bought("doc", 3, "pointsSheet.challengeLevel=9");
    let sheet = t.mark("updateNpc npc=doc pointsSheet.knowledge.Tactics=2");
    t.when("startSession");
    let asked = t.mark("requestInformation character=ama npc=doc skill=tactics dc=25 @contact=10");
    let knowledge = explain(&t, asked).check.unwrap().total.unwrap().terms.pop().unwrap();
    assert_eq!((knowledge.set_by, &*knowledge.field), (sheet, "pointsSheet.knowledge.Tactics"));

    let set = json!([{"field": "dc", "value": "22"}, {"field": "knowledge.Tactics", "value": "4"}]);
    let amendment = json!({"sequence": asked, "set": set, "tableDice": [{"roll": "contact", "faces": [11]}]});
    let check = t.preview(&amendment).check.unwrap();
    assert_eq!((check.total.unwrap().total, check.against.unwrap().total), (11 + 5 + 2 + 4, 22));
}

#[test]
fn r28_a_field_that_several_commands_hold_is_refused_with_their_numbers() {
    let t = trust();
    let grant = t.contact("mira", 3);
    t.propose("t", "mira", 1, "");
    let roll = t.mark(&format!("negotiate task=t {LOSE}"));
    let error = t.amend(&set(roll, "diplomacy", 9)).unwrap_err();
    let both = format!("#2 (add character, Ama) and #{} (add npc, mira)", grant - 1);
    assert!(error.refusal == AmbiguousField && error.message.contains(&both), "{error}");
    assert_eq!(t.amend(&set(roll, "charm", 9)).unwrap_err().refusal, InvalidField);
    assert_eq!(t.amend(&set(roll, "takeTen", 9)).unwrap_err().refusal, InvalidField);
}

#[test]
fn r28_a_link_a_correction_and_a_reroll_reach_the_one_die_in_any_version() {
    let t = trust();
    t.when("addCharacter name=Bo trustSheet.diplomacy=5");
    t.contact("mira", 5);
    t.when("grantContact character=bo npc=mira trust=5");
    let advance = t.when("advanceTime days=60 @decay/ama/mira=20,19 @decay/bo/mira=18,17");
    let [first, .., disputed] = Vec::from_iter(advance.events.iter().filter(|event| !event.rolls.is_empty()))[..]
    else {
        panic!()
    };
    let (first, disputed) = (first.sequence, disputed.sequence);
    t.when(&format!("openDispute sequence={disputed} claim=misread"));

    // Ama's failure adds an event, so Bo's roll moves within the command.
    t.when(&format!("amend sequence={first} @decay/ama/mira=1"));
    let newest = explain(&t, explain(&t, disputed).newest_sequence);
    assert_eq!(newest.event.as_ref().unwrap().rolls[0].face, 17);
    assert_eq!((&*newest.disputes[0].claim, newest.played_sequence), ("misread", first));
    assert_eq!(explain(&t, first).disputes, []);

    t.when(&format!("amend sequence={disputed} @decay/bo/mira=16"));
    assert_eq!(standing_faces(&t), [1, 18, 19, 16]);
    t.when(&format!("amend sequence={disputed} reroll=decay/bo/mira @decay/bo/mira=15"));
    assert_eq!(standing_faces(&t), [1, 18, 19, 15]);
    t.refuses(&format!("amend sequence={first} reroll=decay/ama/mira"), NotRolledOnce);
    t.when(&format!("amend sequence={first} reroll=decay/ama/mira thisDie=true @decay/ama/mira=14"));
    assert_eq!(standing_faces(&t), [14, 18, 19, 15]);
}

#[test]
fn r29_an_amendment_that_changes_nothing_is_told_apart_and_an_edited_advance_stops_where_it_did() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 2, "");
    let advance = t.mark("advanceTime days=20 stopOnTrouble=true @task/t=1 @retry/t=1");
    t.when(&format!("amend sequence={advance} @task/t=20"));
    let same = "replacement.advanceTime.days=20 replacement.advanceTime.stopOnTrouble=true";
    for change in [same, "@task/t=20"] {
        t.refuses(&format!("amend sequence={advance} onlyIfChanged=true {change}"), NothingChanges);
    }
    assert!(t.preview(&set(advance, "days", 20)).changes_nothing);
    t.when(&format!("amend sequence={advance} {same} replacement.advanceTime.skipDecay=true"));
    t.then("state: day=2");
}

#[test]
fn r29_the_table_hears_of_each_public_command_that_is_dropped_and_not_why() {
    let t = trust();
    let added = t.contact("mira", 3) - 1;
    t.propose("t", "mira", 1, "cr=77");
    t.when("updateNpc npc=mira notes=sister");
    t.when(&format!("amend sequence={added} gmNote='she is a lich'"));
    let seen = t.invite("VIEWER", "").ask::<pb::ListEventsRequest>("narrate=true kinds=[dropAnnounced]").events;
    assert_eq!(
        Vec::from_iter(seen.iter().map(|event| &*event.story)),
        [
            "#4 no longer happened. It was: mira enters the story. Ama gains mira as a contact, at Trust 3 (Reliable).",
            "#6 no longer happened. It was: Ama asks mira to run an errand (Risk 1).",
        ]
    );
}

#[test]
fn every_text_of_a_command_says_who_reads_it() {
    let ids_and_names = [
        "character", "npc", "task", "dispute", "speaker", "reroll", "other", "merge_into", "table_id", "task_id",
        "player_request", "debt",
    ];
    let commands = pb::POOL.get_message_by_name("campaignledger.v1.Command").unwrap();
    let amendment = pb::POOL.get_message_by_name("campaignledger.v1.Amendment");
    for message in commands.fields().filter_map(|field| field.kind().as_message().cloned()).chain(amendment) {
        let is_text =
            |field: &prost_reflect::FieldDescriptor| field.kind() == prost_reflect::Kind::String && !field.is_list();
        for field in message.fields().filter(is_text).filter(|field| !ids_and_names.contains(&field.name())) {
            let file = field.parent_file();
            let places = &file.file_descriptor_proto().source_code_info.as_ref().unwrap().location;
            let comment = places.iter().find(|place| place.path == field.path()).unwrap().leading_comments();
            assert!(comment.contains("table sees") || comment.contains("GM sees"), "{}", field.full_name());
        }
    }
}
