use campaign_ledger::{error::Refusal::*, pb};
use serde_json::json;

use crate::support::table::{WIN, trust};

#[test]
fn t14_a_task_takes_days_or_weeks() {
    let t = trust();
    t.contact("mira", 3);
    for (task, terms, due) in [("a", "", 2), ("b", "extraTime=4", 6), ("c", "weeks=2 extraTime=1", 22)] {
        t.start(task, "mira", 1, terms);
        t.then(&format!("tasks id={task}: dueDay={due}"));
    }
}

#[test]
fn t15_the_dc_has_the_tasks_own_risk_and_the_bonus_is_the_one_when_it_was_proposed() {
    let t = trust();
    t.contact("knife", 3);
    t.when("updateNpc npc=knife trustSheet.types=[Assassin]");
    for task in ["a", "b"] {
        t.start(task, "knife", 2, "cr=4 gmModifier=2 extraTime=3");
    }
    t.when("updateNpc npc=knife trustSheet.skills.Stealth=30");
    t.when("advanceTime days=4 @task/a=12 @task/b=11 @retry/b=3");
    t.then("tasks id=a: status=SUCCEEDED");
    t.then("tasks id=b: status=FAILED retryDay=8");
    let proposal = "proposeTask character=ama npc=knife description=x risk=1";
    t.refuses(proposal, MissingField);
    t.refuses(&format!("{proposal} skill=Swim"), SkillMissing);
    t.when(&format!("{proposal} skill=STEALTH skillBonus=0"));
    t.then("tasks id=x: skillBonus=0");
}

#[test]
fn t16_a_retry_resumes_at_the_stage_that_failed() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 1, "stages=3");
    t.when("advanceTime days=3 @task/t=20,7 @retry/t=1");
    t.then("tasks: status=FAILED stagesPassed=1");
    t.when(&format!("negotiate task=t {WIN}"));
    t.when("advanceTime days=1 @task/t=20");
    t.then("tasks: status=UNDERWAY dueDay=6");
    t.when("advanceTime days=1 @task/t=20");
    t.then("tasks: status=SUCCEEDED");
}

#[test]
fn t18_a_cancelled_task_adds_no_bonus_and_is_over() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 1, "");
    t.when("cancelTask task=t");
    t.then("relationships: failureBonus=0");
    t.refuses("negotiate task=t", TaskStatus);
    t.refuses("cancelTask task=t", TaskStatus);
}

#[test]
fn r11_an_errand_is_checked_today_and_a_further_stage_runs_from_today() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 1, "weeks=1 stages=2");
    t.when("advanceTime days=2");
    t.when("resolveTask task=t @task/t=8");
    t.then("tasks: status=UNDERWAY dueDay=10");
    t.when("resolveTask task=t @task/t=7 @retry/t=2");
    t.then("tasks: status=FAILED retryDay=5");
    t.refuses("resolveTask task=t", TaskStatus);
}

#[test]
fn old_tasks_leave_the_state_keep_their_ids_and_are_all_listed() {
    let t = trust();
    t.contact("mira", 3);
    for n in 0..230 {
        t.propose(&format!("t{n}"), "mira", 1, &format!("cr={n}"));
        if n >= 5 {
            t.when(&format!("cancelTask task=t{n}"));
        }
    }
    assert_eq!(t.state().tasks.len(), 205);
    t.refuses("proposeTask task=t5 character=ama npc=mira description=x risk=1 skillBonus=0", IdTaken);
    t.refuses("negotiate task=t5", TaskStatus);
    for size in [3, 5, 100] {
        let (mut listed, mut token) = (Vec::new(), String::new());
        while listed.is_empty() || !token.is_empty() {
            let page = t
                .call::<pb::ListTasksRequest>(
                    json!({"pageSize": if listed.len() < 12 { size } else { 100 }, "pageToken": token}),
                )
                .unwrap();
            listed.extend(page.tasks.into_iter().map(|task| task.cr));
            token = page.next_page_token;
        }
        assert_eq!(listed, Vec::from_iter(0..230));
    }
}
