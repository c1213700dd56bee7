use campaign_ledger::error::Refusal::*;

use crate::support::table::{LOSE, WIN, kinds, trust, trust_with};

#[test]
fn t8_minimum_risk_gear_and_wealth_come_from_the_tables() {
    let t = trust();
    for (sheet, expected) in [
        ("trustSheet.level=5 trustSheet.types=[merchant,FENCE]", "gearValue=2400 minimumRisk=2"),
        (
            "trustSheet.level=5 trustSheet.heroic=true 'trustSheet.types=[crime boss]' trustSheet.minimumRisk=1",
            "gearValue=3450 minimumRisk=3",
        ),
        ("trustSheet.level=20 trustSheet.heroic=true trustSheet.minimumRisk=4", "gearValue=159000 minimumRisk=4"),
        ("trustSheet.level=31 trustSheet.gearValue=0", "gearValue=123000 minimumRisk=0"),
    ] {
        let id = t.when(&format!("addNpc name=N {sheet}")).events[0].subjects().npc.to_owned();
        t.then(&format!("npcs id={id}: {expected}"));
    }
    for (level, wealth) in [(1, 150), (2, 1_000), (20, 880_000), (40, 880_000)] {
        t.when(&format!("updateCharacter character=ama level={level}"));
        t.then(&format!("characters: wealth={wealth}"));
    }
}

#[test]
fn t9_risk_above_trust_is_refused_with_no_dice_and_half_the_gear_covers_one_step() {
    let t = trust();
    t.contact("mira", 2);
    t.when("updateNpc npc=mira trustSheet.gearValue=1001");
    t.propose("t", "mira", 3, "price=25");
    assert_eq!(kinds(&t.when(&format!("negotiate task=t enticement=500 {WIN}"))), ["taskRefused", "refusalDetailed"]);
    t.when(&format!("negotiate task=t enticement=501 {WIN}"));
    t.then("relationships: trust=2 goldSpent=526");
    t.propose("u", "mira", 4, "");
    t.when(&format!("negotiate task=u enticement=99999 {WIN}"));
    t.then("tasks id=u: status=PROPOSED");
}

#[test]
fn t9_minimum_risk_counts_for_refusal_unless_the_house_rule_spares_it() {
    for (spares, status) in [(false, "PROPOSED"), (true, "UNDERWAY")] {
        let t = trust_with(&format!("houseRules.minimumRiskSparesRefusal={spares}"));
        t.contact("knife", 1);
        t.when("updateNpc npc=knife trustSheet.types=[Assassin]");
        t.propose("t", "knife", 1, "");
        t.when("negotiate task=t @character=11 @contact=10");
        t.then(&format!("tasks: status={status}"));
    }
}

#[test]
fn t10_the_contact_adds_the_negotiation_risk_and_wins_ties_unless_the_house_rule_says_not() {
    for (ties, face, status) in
        [(false, 10, "PROPOSED"), (false, 11, "UNDERWAY"), (true, 9, "PROPOSED"), (true, 10, "UNDERWAY")]
    {
        let t = trust_with(&format!("houseRules.tiesGoToCharacter={ties}"));
        t.contact("knife", 3);
        t.when("updateNpc npc=knife trustSheet.types=[Assassin]");
        t.propose("t", "knife", 1, "");
        t.when(&format!("negotiate task=t @character={face} @contact=10"));
        t.then(&format!("tasks: status={status}"));
    }
}

#[test]
fn t10_t11_a_retry_faces_four_more_once_and_pays_and_owes_again() {
    let t = trust();
    t.contact("mira", 3);
    t.propose("t", "mira", 3, "price=10 favor=cake");
    for (needed, spent) in [(11, 10), (16, 20), (17, 30)] {
        t.when(&format!("negotiate task=t enticement=900 @character={} @contact=10", needed - 1));
        t.when("advanceTime days=1");
        t.when(&format!("negotiate task=t enticement=900 @character={needed} @contact=10"));
        t.then(&format!("relationships: goldSpent={spent}"));
        t.when("advanceTime days=2 @task/t=9 @retry/t=1");
    }
    (0..3).for_each(|_| drop(t.when("settleFavor task=t")));
    t.refuses("settleFavor task=t", NothingOwed);
}

#[test]
fn t11_t12_a_lost_negotiation_waits_a_day_and_costs_nothing() {
    let t = trust();
    t.contact("mira", 3);
    t.propose("t", "mira", 1, "price=10");
    t.when(&format!("negotiate task=t {LOSE}"));
    t.then("relationships: failureBonus=0 goldSpent=0");
    assert_eq!(
        t.refuses("negotiate task=t", TaskWaiting),
        "mira can't take on \"t\" again until day 2 (today is day 1)"
    );
    t.when("advanceTime days=1");
    t.when(&format!("negotiate task=t {WIN}"));
    t.refuses("negotiate task=t", TaskStatus);
}

#[test]
fn t13_a_loan_above_a_third_of_wealth_needs_risk_four_also_when_revised() {
    let t = trust();
    t.contact("bank", 5);
    t.propose("small", "bank", 3, "loanValue=1000");
    t.refuses("reviseTask task=small loanValue=1001", LoanTooLarge);
    t.refuses("proposeTask character=ama npc=bank description=loan risk=3 skillBonus=0 loanValue=1001", LoanTooLarge);
    t.propose("big", "bank", 4, "loanValue=1001");
    t.refuses("reviseTask task=big risk=3", LoanTooLarge);
}

#[test]
fn t17_a_riskier_task_is_negotiated_again_with_no_gate() {
    let t = trust();
    t.contact("mira", 2);
    t.start("t", "mira", 2, "weeks=1");
    t.refuses("escalateTask task=t risk=2", RiskNotHigher);
    t.when("advanceTime days=2");
    t.when("escalateTask task=t risk=4 @character=12 @contact=10");
    t.then("tasks: status=UNDERWAY risk=4 dueDay=8");
    t.then("relationships: lastContactDay=1");
    t.when("escalateTask task=t risk=5 @character=12 @contact=10 @retry/t=4");
    t.then("tasks: status=ABANDONED risk=5 retryDay=7 dueDay=0");
    t.then("relationships: failureBonus=1 lastContactDay=3");
}

#[test]
fn r10_revised_terms_count_and_it_stays_the_same_task() {
    let t = trust();
    t.contact("mira", 3);
    t.start("t", "mira", 3, "stages=3 price=10 favor=cake");
    t.refuses("reviseTask task=t price=5", TaskStatus);
    t.when("advanceTime days=3 @task/t=20,20,9 @retry/t=2");
    t.refuses("reviseTask task=t stages=2", StagesPassed);
    t.when("reviseTask task=t risk=1 price=0 weeks=1 skillBonus=0 clear=[favor]");
    t.then("tasks: status=FAILED risk=1 price=0 favor= skillBonus=0 retryDay=6 failedBefore=true stages=3");
    t.refuses("negotiate task=t", TaskWaiting);
}
