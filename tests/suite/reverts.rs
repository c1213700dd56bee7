//! Any ruling can be taken back, and a ruling reaches inside an advance (R44, R45).

use campaign_ledger::{
    error::Refusal::{InvalidField, MissingField, NotRevertible, NothingChanges},
    pb,
};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::{
    dice::{faces, standing},
    support::{
        campaigns::{BOTH, for_campaigns, note},
        model::deal,
        table::{Table, WIN, points, trust},
    },
};

fn correct(t: &Table, sequence: u64, roll: &str, face: i32) -> u64 {
    let amendment = json!({"sequence": sequence, "reason": "Misread", "tableDice": [{"roll": roll, "faces": [face]}]});
    t.amend(&amendment).unwrap().events[0].sequence
}

fn set(t: &Table, sequence: u64, field: &str, value: i32) -> u64 {
    let amendment =
        json!({"sequence": sequence, "reason": "Agreed", "set": [{"field": field, "value": value.to_string()}]});
    t.amend(&amendment).unwrap().events[0].sequence
}

fn revert(t: &Table, sequence: u64) {
    t.when(&format!("revertAmendment sequence={sequence}"));
}

#[test]
fn r44_only_a_newer_change_of_the_same_command_stands_in_the_way_and_is_named() {
    let t = trust();
    let grant = t.contact("mira", 3);
    let roll = t.mark("recordInteraction character=ama npc=mira @character=1");
    let older = correct(&t, roll, "character", 20);
    // This makes the roll come out differently, but does not change its command.
    let lowered = set(&t, grant, "trust", 2);
    let newer = correct(&t, roll, "character", 19);
    let refusal = t.refuses(&format!("revertAmendment sequence={older}"), NotRevertible);
    assert!(refusal.contains(&format!("#{newer}")), "{refusal}");
    revert(&t, newer);
    revert(&t, older);
    assert_eq!(faces(&t, "character"), [1]);
    t.then("relationships: trust=2");
    t.when("redo");
    t.then("relationships: trust=3");
    revert(&t, lowered);
    t.then("relationships: trust=4");
}

#[test]
fn r44_undoing_a_newer_amendment_does_not_bring_back_an_older_one_that_was_reverted() {
    let t = trust();
    let grant = t.contact("mira", 3);
    let roll = t.mark("recordInteraction character=ama npc=mira @character=1");
    let played = t.game();
    let older = correct(&t, roll, "character", 20);
    set(&t, grant, "trust", 2);
    revert(&t, older);
    t.when("undo");
    assert_eq!(t.game(), played);
}

#[test]
fn r44_a_corrected_face_is_taken_back_wherever_a_later_amendment_has_moved_its_check() {
    for (extra_time, moved_to) in [(0, 3), (3, 0)] {
        let t = trust();
        t.contact("mira", 3);
        let proposal = t.start("t", "mira", 1, &format!("extraTime={extra_time}"));
        (0..2).for_each(|_| drop(t.when("advanceTime days=2 @task/t=16")));
        let older = correct(&t, standing(&t, "task/t")[0].sequence, "task/t", 20);
        set(&t, proposal, "extraTime", moved_to);
        revert(&t, older);
        let roll = standing(&t, "task/t").remove(0);
        assert_eq!((roll.face, roll.day), (16, 2 + moved_to));
    }
}

#[test]
fn r44_what_it_dropped_returns_and_its_dispute_is_open_again_as_is_one_that_was_upheld() {
    let t = trust();
    let grant = t.contact("mira", 3);
    t.start("t", "mira", 1, "");
    let level = t.mark("levelUp character=ama");
    for dispute in ["one", "two"] {
        t.when(&format!("openDispute dispute={dispute} sequence={grant} claim=no"));
    }
    let amended = t.mark(&format!("resolveDispute dispute=one ruling=yes amendment.sequence={grant}"));
    let upheld = t.mark("resolveDispute dispute=two ruling=no");
    t.when(&format!("amend sequence={level}"));
    [amended, upheld].into_iter().for_each(|ruling| revert(&t, ruling));
    t.then("tasks: status=UNDERWAY");
    t.then("state: openDisputes=2");
    t.refuses(&format!("revertAmendment sequence={upheld}"), NotRevertible);
    t.when("redo");
    t.then("disputes id=two: status=UPHELD");
}

#[test]
fn r45_a_waiver_leaves_out_one_check_through_later_replays_until_it_is_reverted() {
    let t = trust();
    let grant = t.contact("mira", 4);
    t.when("advanceTime days=95 @decay/ama/mira=1,2,3");
    let second = standing(&t, "decay/ama/mira")[1].sequence;
    t.refuses(&format!("amend sequence={grant} waive=true"), InvalidField);
    t.refuses(&format!("amend sequence={second} waive=true restore=true"), InvalidField);
    let waiver = t.mark(&format!("amend sequence={} waive=true", second + 1));
    t.refuses(&format!("amend sequence={second} waive=true"), NothingChanges);
    set(&t, grant, "trust", 5);
    assert_eq!(faces(&t, "decay/ama/mira"), [1, 3]);
    revert(&t, waiver);
    assert_eq!(faces(&t, "decay/ama/mira"), [1, 2, 3]);
    t.when("redo");
    t.then("relationships: trust=3");
}

#[test]
fn r45_a_command_lands_on_any_day_of_an_advance_after_that_days_checks() {
    for (day, decayed) in [(1, vec![31]), (20, vec![50]), (31, vec![31]), (51, vec![31])] {
        let t = trust();
        t.contact("mira", 3);
        t.contact("oss", 3);
        let advance = t.mark("advanceTime days=50 @decay/ama/mira=1 @decay/ama/oss=2");
        let played = t.game();
        let visit = format!(
            "amend sequence={advance} insert=true replacement.keepInTouch.character=ama replacement.keepInTouch.npc=mira"
        );
        t.refuses(&format!("{visit} onDay=52"), InvalidField);
        t.refuses(&format!("amend sequence={advance} onDay=5"), MissingField);
        t.when(&format!("{visit} onDay={day}"));
        t.then(&format!("relationships npc=mira: lastContactDay={day}"));
        t.then("state: day=51");
        assert_eq!(Vec::from_iter(standing(&t, "decay/ama/mira").iter().map(|roll| roll.day)), decayed);
        assert_eq!(faces(&t, "decay/ama/oss"), [2]);
        t.when("undo");
        assert_eq!(t.game(), played);
    }
}

#[test]
fn r22_a_step_that_is_wrong_only_as_things_stand_is_skipped_once_the_server_has_rolled() {
    let t = trust();
    t.contact("mira", 3);
    t.when("recordDebt debt=fee character=ama npc=mira amount=100");
    t.when("recordDebt debt=bed character=ama npc=mira favor=lodging");
    t.when("makeRequest playerRequest=r character=ama npc=mira kind=REQUEST_KIND_TASK text=Spy");
    let steps = [
        "recordInteraction character=ama npc=mira",
        "repayDebt debt=fee amount=101",
        "repayDebt debt=bed amount=1",
        "approveRequest playerRequest=r",
        "approveRequest playerRequest=r risk=1 dc=5",
    ];
    assert!(t.act(&[steps[0], "repayDebt debt=fee amount=-1"]).is_err());
    assert_eq!(Vec::from_iter(t.act(&steps).unwrap().skipped.iter().map(|row| row.step)), [2, 3, 4, 5]);
}

#[test]
fn a_debt_or_a_request_that_makes_an_npc_known_says_so_beforehand() {
    let t = trust();
    t.npc("oss", "");
    for command in
        ["recordDebt character=ama npc=oss amount=5", "makeRequest character=ama npc=oss kind=REQUEST_KIND_VISIT"]
    {
        let mut request = crate::support::words::request(command);
        request["validateOnly"] = json!(true);
        assert_eq!(
            t.call::<pb::ExecuteRequest>(request).unwrap().warnings,
            ["The table has not met oss, and learns of them by this."]
        );
    }
}

fn terms(t: &Table, sequence: u64) -> (Option<pb::Check>, Vec<pb::Term>) {
    let explained = t.ask::<pb::ExplainEventRequest>(&format!("sequence={sequence}"));
    let sides = explained.check.iter().flat_map(|check| [&check.total, &check.against]).flatten();
    let terms =
        sides.flat_map(|side| side.terms.clone()).chain(explained.zero_total_terms).chain(explained.zero_against_terms);
    (explained.check.clone(), terms.filter(|term| !term.field.is_empty() && term.kind() != pb::TermKind::Die).collect())
}

/// Sets each term of a check to its own value, and gives how many it has.
fn set_to_themselves(t: &Table, sequence: u64) -> usize {
    let (check, terms) = terms(t, sequence);
    let totals =
        |check: Option<pb::Check>| check.map(|check| (check.total.unwrap().total, check.against.unwrap().total));
    for term in &terms {
        let change = json!({"sequence": term.set_by, "field": term.field, "value": term.field_value.to_string()});
        let preview = t.preview(&json!({"sequence": sequence, "set": [change]}));
        assert_eq!(
            (totals(preview.check), preview.dropped_count, preview.new_roll_count),
            (totals(check.clone()), 0, 0),
            "{term:?}"
        );
        let game = pb::State { npcs: Vec::new(), ..t.state() };
        assert_eq!(pb::State { npcs: Vec::new(), ..preview.state.unwrap() }, game, "{term:?}");
    }
    terms.len()
}

#[test]
fn r28_the_half_level_of_a_contact_with_no_level_holds_no_level() {
    let t = points();
    t.when("updateCharacter character=ama level=12");
    t.bought("doc", 3, "pointsSheet.knowledge.Tactics=2");
    t.when("startSession");
    let roll = t.mark("requestInformation character=ama npc=doc skill=Tactics dc=20 @contact=10");
    assert_eq!(set_to_themselves(&t, roll), 3);
}

#[test]
fn r28_a_term_that_came_by_a_merge_names_the_command_that_gave_it_to_the_duplicate() {
    let t = trust();
    t.when("addNpc npc=mira name=Mira");
    let duplicate = t.mark("addNpc npc=twin name=Twin trustSheet.diplomacy=7 trustSheet.skills.Stealth=1");
    t.when("removeNpc npc=twin mergeInto=mira");
    t.when("updateNpc npc=mira name=Vesna");
    t.when("grantContact character=ama npc=mira trust=3");
    t.propose("t", "mira", 1, "");
    let roll = t.mark(&format!("negotiate task=t {WIN}"));
    let of_npc = terms(&t, roll).1.into_iter().find(|term| term.value == 7).unwrap();
    assert_eq!((of_npc.set_by, of_npc.field_value), (duplicate, 7));
}

fn play(t: &Table, rng: &mut rand::rngs::StdRng) -> Option<pb::ExecuteResponse> {
    let (command, dice) = deal(rng, &t.whole_game());
    let request = json!({"command": pb::Command::of(command), "tableDice": dice});
    note(request.to_string());
    t.call::<pb::ExecuteRequest>(request).ok()
}

#[test]
fn setting_any_explained_term_to_its_own_value_changes_nothing() {
    let mut tried = 0;
    for_campaigns(BOTH, 2, 200, |rule_set, steps| {
        let t = Table::new(rule_set, "");
        steps.into_iter().for_each(|mut rng| drop(play(&t, &mut rng)));
        let mut checks: Vec<u64> = t.rolls().iter().map(|roll| roll.sequence).collect();
        checks.dedup();
        tried += checks.iter().rev().take(15).map(|sequence| set_to_themselves(&t, *sequence)).sum::<usize>();
    });
    assert!(tried > 50, "{tried}");
}

#[test]
fn reverting_any_one_amendment_gives_the_game_of_the_others_alone() {
    let mut compared = 0;
    for_campaigns(BOTH, 4, 150, |rule_set, mut steps| {
        let t = Table::new(rule_set, "");
        let mut choosers = steps.split_off(steps.len().saturating_sub(8));
        steps.into_iter().for_each(|mut rng| drop(play(&t, &mut rng)));
        let archive = t.export();
        let events = t.events();
        let rolls = t.rolls();
        let mut amendments: Vec<(u64, Value)> = Vec::new();
        for rng in &mut choosers {
            let Some(roll) = rolls.choose(rng) else { return };
            let mut amendment = match rng.random_range(0..5) {
                0 => json!({"set": [{"field": "extraTime", "value": rng.random_range(0..4).to_string()}]}),
                1 => json!({"waive": true}),
                2 => json!({}),
                _ => json!({"tableDice": [{"roll": roll.name, "faces": [rng.random_range(1..=roll.sides)]}]}),
            };
            let command = events[roll.sequence as usize - 1].command_sequence;
            amendment["sequence"] = json!(roll.sequence);
            amendment["reason"] = json!("Agreed");
            // A new face follows from how many there have been, so the two histories need not share theirs.
            let is_fit =
                |preview: pb::PreviewAmendmentResponse| preview.new_roll_count == 0 && !preview.changes_nothing;
            let is_new = amendments
                .iter()
                .all(|(_, other)| events[other["sequence"].as_u64().unwrap() as usize - 1].command_sequence != command);
            if is_new && t.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment})).is_ok_and(is_fit) {
                note(amendment.to_string());
                amendments.push((t.amend(&amendment).unwrap().events[0].sequence, amendment));
            }
        }
        for (place, (sequence, _)) in amendments.iter().enumerate() {
            let others = Table { campaign: format!("without-{place}"), ..t.clone() };
            others.import(&archive, false).unwrap();
            let is_same = |(_, amendment): &(u64, Value)| {
                others.amend(amendment).is_ok_and(|answer| answer.unused_dice.is_empty())
            };
            let can_be_made = amendments.iter().filter(|(other, _)| other != sequence).all(is_same);
            note(format!("revert {sequence}"));
            if !can_be_made
                || others.rolls().iter().any(|roll| roll.previewed)
                || t.attempt(&format!("revertAmendment sequence={sequence}")).is_err()
            {
                continue;
            }
            let dice = |t: &Table| {
                let mut dice = Vec::from_iter(
                    t.rolls().into_iter().filter(|roll| !roll.superseded).map(|roll| (roll.day, roll.name, roll.face)),
                );
                dice.sort();
                dice
            };
            assert_eq!(
                (dice(&t), t.whole_game().for_gm().state()),
                (dice(&others), others.whole_game().for_gm().state())
            );
            t.when("redo");
            compared += 1;
        }
    });
    assert!(compared > 15, "{compared}");
}
