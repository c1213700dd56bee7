//! Players' requests, debts, and clearing stale tasks.

use campaign_ledger::{error::Refusal, pb};

use crate::support::{
    server::Server,
    table::{WIN, kinds, points, trust},
};

#[test]
fn a_players_request_waits_and_the_gm_approves_it_with_secret_numbers_in_one_step() {
    let t = trust();
    t.contact("mira", 3);
    t.when("addCharacter name=Bo");
    let (ama, bo) = (t.invite("PLAYER", "ama"), t.invite("PLAYER", "bo"));
    let ask = "makeRequest character=ama npc=mira kind=REQUEST_KIND_TASK text='tail the mate'";
    bo.refuses(ask, Refusal::NotAllowed);
    ama.when(ask);
    bo.refuses("withdrawRequest playerRequest=request-1", Refusal::NotAllowed);
    ama.refuses("approveRequest playerRequest=request-1 risk=1", Refusal::NotAllowed);
    t.refuses("approveRequest playerRequest=request-1 risk=2 skill=Stealth dc=9", Refusal::InvalidField);

    let waiting = t.game();
    t.when("approveRequest playerRequest=request-1 risk=2 skill=Stealth cr=4");
    t.then("tasks: id=tail-the-mate risk=2 cr=4 status=TASK_STATUS_PROPOSED");
    ama.then("requests: status=REQUEST_STATUS_APPROVED");
    assert_eq!(serde_json::json!(ama.state().tasks[0]).get("cr"), None);
    t.refuses("declineRequest playerRequest=request-1", Refusal::RequestClosed);
    t.when("undo");
    assert_eq!(t.game(), waiting);
    t.when("declineRequest playerRequest=request-1 reason=away");
    ama.then("requests: status=REQUEST_STATUS_DECLINED reason=away");
}

#[test]
fn a_visit_and_a_change_to_the_sheet_take_effect_only_once_approved() {
    let t = trust();
    t.contact("mira", 3);
    t.when("advanceTime days=9");
    let ama = t.invite("PLAYER", "ama");
    ama.when("makeRequest character=ama npc=mira kind=REQUEST_KIND_VISIT");
    ama.when("makeRequest character=ama kind=REQUEST_KIND_SHEET levelUp=true trustSheet.diplomacy=7");
    t.then("relationships: lastContactDay=1");
    t.then("characters: level=3 trustSheet.diplomacy=5");
    t.when("approveRequest playerRequest=request-1 @character=1");
    t.when("approveRequest playerRequest=request-2");
    t.then("relationships: lastContactDay=10");
    t.then("characters: level=4 trustSheet.diplomacy=7");
    (0..10).for_each(|_| drop(ama.when("makeRequest character=ama npc=mira kind=REQUEST_KIND_VISIT")));
    ama.refuses("makeRequest character=ama npc=mira kind=REQUEST_KIND_VISIT", Refusal::TooManyRequests);
}

#[test]
fn under_contact_points_a_question_becomes_an_inquiry_and_a_task_a_service() {
    let t = points();
    t.bought("doc", 2, "pointsSheet.knowledge.Tactics=2");
    t.when("startSession");
    t.when("makeRequest character=ama npc=doc kind=REQUEST_KIND_QUESTION text=where");
    t.when("approveRequest playerRequest=request-1 skill=Tactics dc=10 @contact=15");
    t.when("markDelivered character=ama npc=doc session=1 answer=north gmText='a lie'");
    t.act(&["endSession", "startSession", "makeRequest character=ama npc=doc kind=REQUEST_KIND_TASK text=help"])
        .unwrap();
    assert!(kinds(&t.when("approveRequest playerRequest=request-2")).contains(&"serviceRequested"));
    assert_eq!(t.state().inquiries.len(), 2);
}

#[test]
fn a_loan_is_owed_until_it_is_repaid_and_a_favor_or_a_fee_runs_either_way() {
    let t = trust();
    t.contact("mira", 4);
    t.start("loan", "mira", 1, "loanValue=100");
    assert_eq!(t.state().debts, []);
    t.when("advanceTime days=1 @task/loan=20");
    t.then("debts: id=loan amount=100");
    t.when("repayDebt debt=loan amount=30");
    t.refuses("repayDebt debt=loan amount=71", Refusal::OutOfRange);
    t.when("recordDebt debt=bed character=ama npc=mira favor=lodging owedByNpc=true");
    t.when("repayDebt debt=loan");
    t.then("debts: favor=lodging owedByNpc=true");
    t.when("repayDebt debt=bed");
    t.refuses("repayDebt debt=bed", Refusal::NothingOwed);
}

#[test]
fn stale_proposals_are_cleared_at_once_and_fresh_or_running_ones_stay() {
    let t = trust();
    t.contact("mira", 3);
    t.propose("old", "mira", 1, "");
    t.propose("running", "mira", 1, "weeks=9");
    t.when(&format!("negotiate task=running {WIN}"));
    t.when("advanceTime days=30 skipDecay=true");
    t.propose("fresh", "mira", 1, "");
    assert_eq!(kinds(&t.when("cancelStaleTasks")), ["taskCancelled"]);
    t.then("tasks id=old: status=TASK_STATUS_CANCELLED");
    t.refuses("cancelStaleTasks", Refusal::NothingStale);
}

#[test]
fn a_rolled_up_npc_takes_the_calendars_year_and_what_is_set_by_hand() {
    let t = points();
    t.refuses("generateNpc name=Juno", Refusal::MissingField);
    t.when("setCalendar calendar.start.year=2016 calendar.start.month=2 calendar.start.day=27");
    t.when("generateNpc name=Juno");
    t.then("npcs: species=Human");
    let rolled = t.when("generateNpc name=Tal species=Tollan serviceBranch=Navy").events;
    t.then("npcs id=tal: species=Tollan serviceBranch=Navy");
    assert!(
        rolled
            .iter()
            .flat_map(|event: &pb::Event| &event.rolls)
            .all(|roll| roll.name != "species" && roll.name != "branch")
    );
}

#[test]
fn a_name_that_means_two_debts_is_refused_with_both_in_words() {
    let server = Server::playing();
    server.run("owe ama mira --amount 300");
    server.run("owe ama mira --favor lodging");
    let refusal = server.fails("repay mira");
    assert!(refusal.contains("Ama owes Mira 300 gp. [debt-1]") && refusal.contains("lodging"), "{refusal}");
    assert!(server.run("repay debt-1").contains("300"));
}
