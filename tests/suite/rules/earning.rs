use campaign_ledger::pb::event::Body;

use crate::support::table::{Table, points};

#[test]
fn p1_every_source_counts_as_the_table_says() {
    let t = points();
    let talents = |list: &[(&str, &str)]| {
        format!(
            "'pointsSheet.talents={}'",
            serde_json::Value::from_iter(
                list.iter().map(|(name, tree)| serde_json::json!({"name": name, "tree": tree}))
            )
        )
    };
    for (place, (sheet, award)) in [
        ("pointsSheet.charismaModifier=3 'pointsSheet.trainedSkills=[persuasion, knowledge [social sciences] ,Pilot]'".to_owned(), 5),
        ("'pointsSheet.feats=[Famous,famous,Skill Focus [Persuasion],The Look,Toughness]' pointsSheet.titles=[Charmer,Charmer]".into(), 4),
        (talents(&[("Rally", "Leadership"), ("Rally", "leadership"), ("Evasion", "Survivor")]), 2),
        (talents(&[("Influential Friends", "Lineage"), ("Powerful Friends", "Lineage")]), 4),
        ("pointsSheet.charismaModifier=-1 pointsSheet.feats=[Famous,Gorgeous,Superstar]".into(), 2),
        ("pointsSheet.charismaModifier=-3 pointsSheet.feats=[Famous]".into(), 1),
    ]
    .into_iter()
    .enumerate()
    {
        let answer = t.when(&format!("addCharacter name=c{place} level=2 {sheet}"));
        let Some(Body::PointsAwarded(awarded)) = &answer.events[1].body else { panic!() };
        assert_eq!((awarded.points, awarded.breakdown.iter().map(|term| term.value).sum()), (award, award), "{sheet}");
    }
}

#[test]
fn p1_r5_a_level_is_awarded_from_the_new_sheet_and_a_correction_awards_nothing() {
    let t = points();
    t.when("updateCharacter character=ama level=12 pointsSheet.charismaModifier=3");
    t.then("characters: contactPoints=16");
    t.when("levelUp character=ama pointsSheet.charismaModifier=4");
    t.then("characters: level=13 contactPoints=20");
}

#[test]
fn p2_level_one_earns_nothing_unless_the_house_rule_says_so() {
    for (rule, earned) in [(false, 0), (true, 2)] {
        let t = Table::new("CONTACT_POINTS", &format!("houseRules.pointsAtFirstLevel={rule}"));
        t.when("addCharacter name=Ama pointsSheet.charismaModifier=2");
        t.then(&format!("characters: contactPoints={earned}"));
    }
}

#[test]
fn what_earns_does_so_however_it_is_written_and_what_cannot_is_pointed_out() {
    let t = Table::new("CONTACT_POINTS", "");
    let join = |name: &str, sheet: serde_json::Value| {
        let command = serde_json::json!({"addCharacter": {"name": name, "level": 2, "pointsSheet": sheet}});
        t.call::<campaign_ledger::pb::ExecuteRequest>(serde_json::json!({"command": command})).unwrap().warnings
    };
    let talents =
        serde_json::json!([{"name": "Presence [Influence]"}, {"name": "Rally", "tree": "Leadership Talent Tree"}]);
    let sheet = serde_json::json!({"trainedSkills": ["Social Sciences"], "feats": ["Skill Focus: Persuasion"], "talents": talents});
    assert_eq!(join("Ama", sheet), [""; 0]);
    t.then("characters id=ama: contactPoints=4");
    let warnings =
        join("Bo", serde_json::json!({"feats": ["Skill Focus", "Charmer"], "talents": [{"name": "Presence"}]}));
    for (warning, says) in warnings.iter().zip(["has no tree", "alone earns nothing", "earns as a title"]) {
        assert!(warning.contains(says), "{warning}");
    }
    assert_eq!(warnings.len(), 3);
}
