use campaign_ledger::error::Refusal::*;

use crate::support::table::{Table, points, trust, trust_with};

#[test]
fn an_update_changes_only_what_is_sent_and_zero_counts() {
    let t = trust();
    t.npc("mira", "notes=sly trustSheet.types=[Fence] trustSheet.minimumRisk=4");
    t.when("updateNpc npc=mira trustSheet.minimumRisk=0 trustSheet.types=[]");
    t.then("npcs: name=mira notes=sly gearValue=1000 types=[Fence] minimumRisk=2");
    t.when("updateNpc npc=mira clear=[notes,trustSheet.types,trust_sheet.gear_value]");
    t.then("npcs: notes= types=[] gearValue=260 trustSheet.skills.Stealth=3");
    t.refuses("updateNpc npc=mira clear=[name]", InvalidField);
    t.when("setHouseRules houseRules.decayMonthDays=28 houseRules.tiesGoToCharacter=true");
    t.when("setHouseRules clear=[houseRules.decayMonthDays]");
    t.then("state: houseRules.decayMonthDays=30 houseRules.tiesGoToCharacter=true");
}

#[test]
fn what_belongs_to_the_other_rule_set_is_refused() {
    for command in [
        "adjustHeroPoints character=ama change=1",
        "addNpc name=N pointsSheet.level=1",
        "adjustCharacter character=ama contactPoints=1",
    ] {
        trust().refuses(command, OtherRuleSet);
    }
    for command in [
        "keepInTouch character=ama npc=n",
        "levelUp character=ama trustSheet.diplomacy=1",
        "adjustCharacter character=ama trustDcPenalty=1",
    ] {
        points().refuses(command, OtherRuleSet);
    }
}

#[test]
fn ids_are_made_from_names_and_a_chosen_one_must_be_free_and_well_formed() {
    let t = trust();
    for (name, id) in [("王五", "wang-wu"), ("王武", "wang-wu-2"), ("Jörg", "jorg")] {
        t.when(&format!("addNpc name={name}"));
        t.then(&format!("npcs id={id}: name={name}"));
    }
    t.refuses("addNpc npc=jorg name=Other", IdTaken);
    t.refuses("addNpc npc=Jorg name=Other", InvalidId);
    t.refuses("addNpc npc=other", MissingField);
}

#[test]
fn table_dice_must_be_the_commands_own_and_those_left_over_are_listed() {
    let t = trust();
    t.contact("mira", 2);
    for dice in ["@character=21", "@character=0", "@contact=3"] {
        t.refuses(&format!("recordInteraction character=ama npc=mira {dice}"), InvalidDice);
    }
    t.refuses("advanceTime days=1 @task/nothing=3", InvalidDice);
    assert_eq!(t.when("recordInteraction character=ama npc=mira @character=3,17").unused_dice[0].faces, [17]);
}

#[test]
fn r1_a_campaign_joins_on_its_own_day_and_session_and_sessions_do_not_nest() {
    let t = trust_with("startDay=200 sessionsPlayed=11");
    t.refuses("endSession", NoSession);
    t.when("startSession");
    t.then("state: day=200 session=12 sessionOpen=true");
    t.refuses("startSession", SessionOpen);
}

#[test]
fn r3_each_value_that_is_given_is_set() {
    let t = trust();
    t.when("adjustCharacter character=ama trustDcPenalty=5 futureTrustPenalty=2 reason=old");
    t.when("adjustCharacter character=ama trustDcPenalty=0 reason=forgiven");
    t.then("characters: trustDcPenalty=0 futureTrustPenalty=2");
    t.refuses("adjustCharacter character=ama futureTrustPenalty=-1", OutOfRange);
}

#[test]
fn r6_an_absent_character_is_left_alone_and_their_return_is_a_last_contact() {
    let t = trust();
    t.contact("mira", 3);
    t.contact("pike", 3);
    t.botch("pike", 2);
    t.start("t", "mira", 1, "weeks=1 favor=cake");
    t.refuses("setCharacterActive character=ama active=false", ContactInTrouble);
    t.when("rectifyTrouble character=ama npc=pike");
    t.when("setCharacterActive character=ama active=false");
    t.then("tasks id=t: status=CANCELLED");
    for command in ["levelUp character=ama", "settleFavor task=t", "keepInTouch character=ama npc=mira"] {
        t.refuses(command, CharacterInactive);
    }
    t.when("updateCharacter character=ama name=Amaranth");
    t.when("advanceTime days=50 @decay/ama/mira=1");
    t.when("setCharacterActive character=ama active=true");
    t.when("advanceTime days=5");
    t.when("setCharacterActive character=ama active=true");
    t.then("relationships npc=mira: trust=3 nextDecayDay=82");
}

#[test]
fn r19_a_near_miss_gets_one_warning_and_nothing_is_guessed() {
    let t = trust();
    let warnings = t
        .when("addNpc name=Knife trustSheet.types=[Assasin,assasin,Cartographer,FENCE] trustSheet.skills.Stelth=1")
        .warnings;
    assert!(
        warnings.len() == 2 && warnings[0].contains("\"Assassin\"") && warnings[1].contains("\"Stealth\""),
        "{warnings:?}"
    );
    t.then("npcs: minimumRisk=2");
    let t = points();
    let sheet = r#"'pointsSheet.feats=[Silver Tounge]' pointsSheet.titles=[Charmr] 'pointsSheet.talents=[{"name":"Rally","tree":"Leadrship"}]'"#;
    assert_eq!(t.when(&format!("levelUp character=ama {sheet}")).warnings.len(), 3);
    t.then("characters: contactPoints=18");
}

#[test]
fn r20_a_calendar_changes_only_how_days_are_shown() {
    let t = Table::new("TRUST", "calendar.start.year=2024 calendar.start.month=2 calendar.start.day=28");
    t.when("advanceTime days=1");
    t.then("state: day=2 'date=29 February 2024'");
    let message =
        t.refuses("setCalendar calendar.start.year=2023 calendar.start.month=2 calendar.start.day=29", InvalidDate);
    assert!(message.starts_with("29 February 2023 does not exist"));
    t.when("setCalendar");
    t.then("state: day=2 'date=day 2'");
}
