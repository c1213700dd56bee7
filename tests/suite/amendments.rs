use campaign_ledger::{error::Refusal::*, pb};
use serde_json::json;

use crate::support::{
    table::{Table, kinds, points, trust},
    words::object,
};

const MEET: &str = "recordInteraction character=ama npc=mira";

/// Mira is at Trust 2, so Ama needs a 10.
fn with_mira() -> Table {
    let t = trust();
    t.contact("mira", 2);
    t
}

fn faces(t: &Table) -> Vec<(i32, bool)> {
    t.rolls().iter().map(|roll| (roll.face, roll.superseded)).collect()
}

fn preview(t: &Table, amendment: &str) -> pb::PreviewAmendmentResponse {
    t.preview(&object(amendment))
}

#[test]
fn a_dispute_ends_in_a_replay_that_the_preview_told_in_sentences() {
    let t = trust();
    t.contact("mira", 3);
    t.contact("pike", 4);
    let proposal = t.start("t", "mira", 3, "cr=8");
    let roll = t.mark("advanceTime days=1 @task/t=12 @retry/t=1");
    let abandoned = t.mark("abandonContact character=ama npc=mira");
    t.invite("PLAYER", "ama").when(&format!("openDispute dispute=d sequence={roll} claim=hard"));
    let terms = ["character=ama", "npc=mira", "'description=run an errand'", "risk=3", "skill=Stealth", "cr=2"];
    let amendment = format!(
        "sequence={proposal} {}",
        terms
            .map(|term| term.replacen('\'', "'replacement.proposeTask.", 1))
            .map(|term| if term.starts_with('\'') { term } else { format!("replacement.proposeTask.{term}") })
            .join(" ")
    );

    let (before, told) = (t.state(), preview(&t, &amendment));
    assert!(told.changes.iter().any(|change| change.starts_with("Ama and pike: Trust 2 → 4")), "{:?}", told.changes);
    assert_eq!((told.dropped[0].sequence, &*told.dropped[0].message), (abandoned, "mira is not in trouble for Ama"));
    assert_eq!(t.state(), before);

    let ruling = json!({"command": {"resolveDispute": {"dispute": "d", "ruling": "Agreed", "amendment": object(&amendment)}}, "expectedSequence": told.sequence});
    t.when("startSession");
    assert_eq!(t.call::<pb::ExecuteRequest>(ruling.clone()).unwrap_err().refusal, StaleSequence);
    t.call::<pb::ExecuteRequest>(json!({"command": ruling["command"]})).unwrap();
    t.then("tasks: status=SUCCEEDED");
    t.then("disputes: status=AMENDED ruling=Agreed openedBy=Ama");
    t.refuses("resolveDispute dispute=d ruling=again", DisputeClosed);
    assert_eq!(t.ask::<pb::GetStateRequest>(&format!("asOfSequence={}", before.sequence)), before);
}

#[test]
fn what_cannot_be_amended_is_refused_whole() {
    let t = with_mira();
    let (meeting, dispute) = (t.mark(&format!("{MEET} @character=3")), t.mark("openDispute sequence=1 claim=why"));
    for (amendment, refusal) in [
        ("sequence=1".to_owned(), NotAmendable),
        (format!("sequence={dispute}"), NotAmendable),
        ("sequence=999".into(), UnknownEvent),
        (format!("sequence={meeting} restore=true"), CommandStands),
        (format!("sequence={meeting} reroll=contact"), NotRolledOnce),
        (format!("sequence={meeting} reroll=character restore=true"), InvalidField),
        (format!("sequence={meeting} insert=true"), MissingField),
        (format!("sequence={meeting} @character=21"), InvalidDice),
        (format!("sequence={meeting} replacement.endSession={{}}"), NoSession),
        (format!("sequence={meeting} replacement.openDispute.claim=x"), InvalidField),
    ] {
        t.refuses(&format!("amend {amendment}"), refusal);
    }
}

#[test]
fn a_command_that_comes_out_the_same_is_not_written_again() {
    let t = trust();
    let typo = t.npc("mira", "notes=gild");
    t.when("grantContact character=ama npc=mira");
    for _ in 0..10 {
        t.when("levelUp character=ama");
        t.when(MEET);
        t.when("updateNpc npc=mira trustSheet.level=2");
    }
    let rolls = t.rolls();
    let answer = t.when(&format!("amend sequence={typo} replacement.addNpc.name=mira replacement.addNpc.notes=guild"));
    assert_eq!((kinds(&answer), t.rolls()), (vec!["historyAmended", "amendmentDetailed", "npcAdded"], rolls));
}

#[test]
fn a_later_command_keeps_its_senders_role_and_the_faces_of_all_its_versions() {
    let t = points();
    let added = t.mark("addNpc name=doc");
    t.encounter("doc", "ALLY", "offerNow=true");
    t.invite("PLAYER", "ama").when("acquireContact character=ama npc=doc level=1 types=[Legal]");
    let told = preview(
        &t,
        &format!("sequence={added} replacement.addNpc.name=doc replacement.addNpc.pointsSheet.types=[Street]"),
    );
    assert_eq!(told.dropped[0].reason, "NOT_ALLOWED");

    let t = with_mira();
    let level = t.mark("levelUp character=ama");
    t.when(&format!("amend sequence={level} replacement.recordInteraction.character=ama replacement.recordInteraction.npc=mira @character=4,20"));
    t.when(&format!("amend sequence={level} replacement.startSession={{}}"));
    t.when(&format!(
        "amend sequence={level} replacement.recordInteraction.character=ama replacement.recordInteraction.npc=mira"
    ));
    assert_eq!(faces(&t), [(4, true), (4, false)]);
}

#[test]
fn r12_an_advance_decided_again_runs_the_days_that_it_first_ran() {
    let t = with_mira();
    t.start("t", "mira", 2, "extraTime=2");
    let advance = t.mark("advanceTime days=20 stopOnTrouble=true @task/t=1");
    t.when(&format!("amend sequence={advance} @task/t=20"));
    t.then("state: day=4");
    t.then("tasks: status=SUCCEEDED");
}

#[test]
fn r14_correcting_one_face_keeps_the_others() {
    let t = trust();
    t.contact("mira", 5);
    let advance = t.mark("advanceTime days=60 @decay/ama/mira=20,19");
    t.when(&format!("amend sequence={advance} @decay/ama/mira=2"));
    assert_eq!(faces(&t), [(20, true), (19, true), (2, false), (19, false)]);
}

#[test]
fn r15_both_dice_of_a_reroll_are_listed_and_one_counts() {
    for (keep_better, new, counts) in [(false, 9, 9), (true, 9, 10), (true, 10, 10), (true, 15, 15)] {
        let t = with_mira();
        let meeting = t.mark(&format!("{MEET} @character=10"));
        assert!(preview(&t, &format!("sequence={meeting} reroll=character")).provisional);
        t.when(&format!("amend sequence={meeting} reroll=character keepBetter={keep_better} @character={new}"));
        let rolls = t.rolls();
        assert_eq!(Vec::from_iter(rolls.iter().map(|roll| (roll.face, roll.reroll))), [(10, false), (new, true)]);
        assert_eq!(Vec::from_iter(rolls.iter().filter(|roll| !roll.superseded).map(|roll| roll.face)), [counts]);
        t.then(&format!("relationships: trust={}", if counts >= 10 { 3 } else { 2 }));
    }
}

#[test]
fn r16_r17_an_insertion_makes_room_for_a_dropped_command_to_be_restored_with_its_dice() {
    let t = trust();
    let grant = t.contact("mira", 2);
    let touch = t.mark("keepInTouch character=ama npc=mira");
    t.when(&format!("amend sequence={grant}"));
    t.refuses(&format!("amend sequence={touch} restore=true"), NoRelationship);
    t.refuses(&format!("amend sequence={touch}"), CommandVoided);
    let inserted = t.when(&format!("amend sequence={touch} insert=true replacement.grantContact.character=ama replacement.grantContact.npc=mira")).sequence;
    t.when(&format!("amend sequence={inserted} insert=true replacement.advanceTime.days=3"));
    t.when(&format!("amend sequence={touch} restore=true"));
    t.then("relationships: lastContactDay=4");

    let meeting = t.mark(&format!("{MEET} @character=10"));
    for expected in [meeting, touch] {
        assert_eq!(t.ask::<pb::GetLastCommandRequest>("").undo_sequence, expected);
        t.when(&format!("amend sequence={expected}"));
    }
    for expected in [touch, meeting] {
        assert_eq!(t.ask::<pb::GetLastCommandRequest>("").redo_sequence, expected);
        t.when(&format!("amend sequence={expected} restore=true"));
    }
    assert_eq!(faces(&t), [(10, true), (10, false)]);
}

#[test]
fn r18_a_decay_check_that_was_left_out_stays_out_also_after_a_restart() {
    let mut t = with_mira();
    let (level, mistake) = (t.mark("levelUp character=ama"), t.mark("endRelationship character=ama npc=mira"));
    t.when("advanceTime days=365");
    assert_eq!(preview(&t, &format!("sequence={mistake}")).new_rolls[0].name, "decay/ama/mira");
    t.when(&format!("amend sequence={mistake} skipNewDecay=true"));
    t.restart();
    t.when(&format!("amend sequence={level}"));
    t.then("relationships: status=ACTIVE trust=2");
    assert_eq!(faces(&t), []);
}

#[test]
fn unsealing_shows_one_event_and_a_reason_about_a_secret_stays_one() {
    let t = with_mira();
    let lich = t.npc("lich", "");
    let terms = t.propose("t", "mira", 1, "cr=7") + 1;
    t.when(&format!("amend sequence={lich} 'reason=no lich after all'"));
    t.refuses("unsealEvent sequence=1", NotSealed);
    t.when(&format!("unsealEvent sequence={terms}"));
    let seen = t.invite("VIEWER", "").events();
    assert_eq!(Vec::from_iter(seen.iter().filter(|event| event.secret).map(|event| event.sequence)), [terms]);
    assert!(!json!(seen).to_string().contains("lich"));
}
