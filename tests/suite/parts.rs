//! Reads that take only what they need give what the whole would.

use std::collections::BTreeSet;

use campaign_ledger::{error::Refusal, pb, service::WholeState};
use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{
    for_seeds,
    random::{Dealer, SECRETS, rule_set},
    table::{Table, WIN, trust},
    wait,
    words::rows,
};

/// Plays one random command or, now and then, takes an earlier one out or redacts it.
fn play_one(table: &Table, rng: &mut StdRng) {
    let state = table.state();
    let earlier = rng.random_range(state.sequence * 3 / 4..=state.sequence);
    let _may_be_refused = match rng.random_range(0..40) {
        0 => table.attempt(&format!("amend sequence={earlier}")),
        1 => table.attempt("undo"),
        2 => table.attempt(&format!("redactEvent sequence={earlier} reason=oops")),
        _ => table.call::<pb::ExecuteRequest>(Dealer { rng, state: &state, secrets: SECRETS }.request()),
    };
}

#[test]
fn a_part_of_the_state_has_the_rows_that_are_asked_for_and_everyone_whom_they_name() {
    let lists = ["relationships", "connections", "tasks", "inquiries", "attention", "requests", "debts"];
    let mut found = 0;
    for_seeds(2, |seed, rng| {
        let table = Table::new(rule_set(seed), "");
        (0..250).for_each(|_| play_one(&table, rng));
        for reader in [table.clone(), table.invite("VIEWER", "")] {
            let whole = json!(reader.state());
            let ids = |list: &str| Vec::from_iter(rows(&whole[list]).iter().map(|row| row["id"].clone()));
            for (characters, npcs) in
                [(vec![], vec![]), (ids("characters")[..1].to_vec(), vec![]), (vec![], ids("npcs")[..2].to_vec())]
            {
                let request = json!({"part": {"lists": lists, "characters": characters, "npcs": npcs}});
                let part = json!(reader.call::<pb::GetStateRequest>(request).unwrap());
                let passes = |ids: &[Value], id: &Value| ids.is_empty() || ids.contains(id);
                let is_meant = |row: &&Value| passes(&characters, &row["character"]) && passes(&npcs, &row["npc"]);
                for list in lists {
                    assert!(rows(&part[list]).iter().eq(rows(&whole[list]).iter().filter(is_meant)), "{list}");
                }
                for (list, field, given) in [("characters", "character", &characters), ("npcs", "npc", &npcs)] {
                    let in_rows = lists.iter().flat_map(|list| rows(&part[list])).map(|row| &row[field]);
                    let declared =
                        rows(&part["characters"]).iter().map(|row| &row["declaredNpc"]).filter(|_| list == "npcs");
                    let named = Vec::from_iter(in_rows.chain(given).chain(declared));
                    assert!(
                        rows(&part[list])
                            .iter()
                            .eq(rows(&whole[list]).iter().filter(|row| named.contains(&&row["id"])))
                    );
                    found += rows(&part[list]).len();
                }
                assert_eq!(
                    [&part["day"], &part["links"], &part["disputes"]],
                    [&whole["day"], &Value::Null, &Value::Null]
                );
            }
            let all = [&lists[..], &["characters", "npcs", "links", "disputes"]].concat();
            assert_eq!(json!(reader.call::<pb::GetStateRequest>(json!({"part": {"lists": all}})).unwrap()), whole);
        }
        let error = table.call::<pb::GetStateRequest>(json!({"part": {"lists": ["taks"]}})).unwrap_err();
        assert!(error.refusal == Refusal::InvalidField && error.message.contains("tasks"), "{error}");
    });
    assert!(found > 20);
}

#[test]
fn the_state_that_pages_draw_is_the_apis_after_every_command_and_redaction() {
    let mut redacted = 0;
    for_seeds(2, |seed, rng| {
        let table = Table::new(rule_set(seed), "");
        let readers = [table.clone(), table.invite("VIEWER", "")];
        for _ in 0..250 {
            play_one(&table, rng);
            for reader in &readers {
                let request = pb::GetStateRequest { campaign: table.campaign.clone(), ..Default::default() };
                assert_eq!(*wait(table.app.call(&reader.caller, WholeState(request))).unwrap().state, reader.state());
            }
        }
        redacted += table.ask::<pb::ListEventsRequest>("kinds=[eventRedacted]").events.len();
    });
    assert!(redacted > 0);
}

#[test]
fn an_npc_keeps_an_id_that_a_redacted_task_once_had() {
    let t = trust();
    t.contact("mira", 3);
    let task = t.mark("proposeTask character=ama npc=mira description=Hale risk=1 skill=Stealth");
    t.when(&format!("redactEvent sequence={task} reason=oops"));
    t.act(&["addNpc name=Hale", "grantContact character=ama npc=hale trust=2"]).unwrap();
    t.then("relationships npc=hale: trust=2");
    t.then("npcs id=hale: name=Hale");
    t.then("tasks npc=mira: description='\"[redacted]\"'");
}

#[test]
fn explanations_and_the_chronicle_pass_over_only_those_amendments_of_which_nothing_stands() {
    let t = trust();
    t.when("startSession");
    t.contact("mira", 3);
    let proposal = t.propose("a", "mira", 1, "cr=1");
    let visit = t.mark("recordInteraction character=ama npc=mira note=early @character=10");
    t.when(&format!("negotiate task=a {WIN}"));
    let check = t.mark("resolveTask task=a @task/a=20");
    let set = |sequence: u64, field: &str, value: &str| {
        let change =
            json!({"sequence": sequence, "reason": format!("now {value}"), "set": [{"field": field, "value": value}]});
        t.amend(&change).unwrap().sequence
    };
    let points =
        [set(proposal, "cr", "2"), set(visit, "note", "late"), set(proposal, "cr", "3"), set(proposal, "cr", "4")];

    let newest = t.ask::<pb::ExplainEventRequest>(&format!("sequence={check}")).newest_sequence;
    let explained = t.ask::<pb::ExplainEventRequest>("");
    let terms = explained.check.unwrap().against.unwrap().terms;
    let cr = terms.iter().find(|term| term.label == "CR").unwrap();
    assert_eq!((explained.event.unwrap().sequence, cr.set_by, cr.field_value), (newest, proposal, 4));
    let steps = |as_of: u64| {
        let request = format!("character=ama npc=mira asOfSequence={as_of}");
        Vec::from_iter(
            t.ask::<pb::ExplainRelationshipRequest>(&request)
                .steps
                .into_iter()
                .map(|step| step.event.unwrap().body.unwrap().name()),
        )
    };
    assert!(points.into_iter().all(|as_of| steps(as_of) == steps(check)));
    let chronicle = t.ask::<pb::GetChronicleRequest>("").markdown;
    assert!(["now 2", "now late", "now 3", "now 4"].iter().all(|reason| chronicle.contains(reason)), "{chronicle}");
    assert_eq!([chronicle.matches("late").count(), chronicle.matches("early").count()], [2, 0], "{chronicle}");
}

fn listed_tasks(table: &Table, page_size: usize) -> Vec<pb::Task> {
    let (mut tasks, mut token) = (Vec::new(), String::new());
    loop {
        let page = table.call::<pb::ListTasksRequest>(json!({"pageSize": page_size, "pageToken": token})).unwrap();
        tasks.extend(page.tasks);
        token = page.next_page_token;
        if token.is_empty() {
            return tasks;
        }
    }
}

/// Enough events about no task to leave whole blocks of the log without one.
fn let_time_pass(table: &Table) {
    table.act(&["advanceTime days=1"; 600]).unwrap();
}

#[test]
fn listed_tasks_are_those_of_the_state_whatever_was_amended_and_however_far_apart_their_events_are() {
    let mut closed = 0;
    for_seeds(2, |seed, rng| {
        let table = Table::new(rule_set(seed * 2), "");
        for _ in 0..3 {
            (0..200).for_each(|_| play_one(&table, rng));
            table.act(&["addNote text=meanwhile"; 520]).unwrap();
        }
        for reader in [table.clone(), table.invite("VIEWER", "")] {
            let listed = listed_tasks(&reader, 1_000);
            let sorted = |tasks: &[pb::Task]| BTreeSet::from_iter(tasks.iter().map(|task| json!(task).to_string()));
            assert_eq!((sorted(&listed), listed.len()), (sorted(&reader.state().tasks), reader.state().tasks.len()));
            assert_eq!(listed_tasks(&reader, 1), listed);
            closed += listed.iter().filter(|task| task.is_over()).count();
        }
    });
    assert!(closed > 10, "{closed}");
}

#[test]
fn closed_tasks_are_listed_in_the_order_of_play_with_their_amended_terms() {
    let t = trust();
    t.contact("mira", 3);
    t.when("setDecayPolicy character=ama npc=mira policy=DECAY_POLICY_NEVER");
    let first = t.propose("a", "mira", 1, "cr=1 favor=lunch");
    ["b", "c", "d", "e"].into_iter().for_each(|task| _ = t.propose(task, "mira", 1, "cr=1"));
    let_time_pass(&t);
    let quiet_day = t.state().sequence - 300;
    t.when(&format!("negotiate task=a {WIN}"));
    t.when("resolveTask task=a @task/a=20");
    let voided = t.mark("cancelTask task=e");
    let_time_pass(&t);
    t.act(&["cancelTask task=c", "settleFavor task=a"]).unwrap();
    let_time_pass(&t);
    t.when(&format!("amend sequence={voided}"));
    t.when("cancelStaleTasks days=1");
    t.when(&format!("amend sequence={quiet_day} insert=true replacement.cancelTask.task=d"));
    t.amend(&json!({"sequence": first, "reason": "r", "set": [{"field": "cr", "value": "2"}]})).unwrap();
    for page_size in [1, 2, 100] {
        let listed =
            Vec::from_iter(listed_tasks(&t, page_size).into_iter().map(|task| format!("{}{}", task.id, task.cr)));
        assert_eq!(listed, ["d1", "c1", "a2", "b1", "e1"]);
    }
}
