use std::collections::BTreeMap;

use campaign_ledger::pb::event::Body;

use crate::support::{
    model::{new_game, parse, play},
    table::points,
    words::request,
};

#[test]
fn p18_species_follow_the_year() {
    let t = points();
    for (year, d100, d2, species) in [
        (2016, 100, 2, "Human"),
        (2017, 90, 2, "Human"),
        (2024, 91, 2, "Teuthidoid"),
        (2025, 91, 1, "Teuthidoid"),
        (2029, 91, 2, "Proximan"),
        (2030, 91, 1, "Alien"),
    ] {
        let answer = t.when(&format!("generateNpc name=y{year} year={year} @species={d100} @alien={d2} @type/d10=6,6 @type/d4=2,2 @influence/d6=6"));
        assert_eq!(answer.events[0].rolls.iter().any(|roll| roll.name == "species"), year >= 2017);
        t.then(&format!(
            "npcs id=y{year}: species={species} 'types=[Blue Collar]' influence=5 needsGm={}",
            species == "Alien"
        ));
    }
    t.when("updateNpc npc=y2030 pointsSheet.level=1");
    t.then("npcs id=y2030: needsGm=false");
}

#[test]
fn p19_p20_p21_again_chains_a_repeat_is_rerolled_and_the_highest_influence_stands() {
    let t = points();
    t.when("generateNpc name=x year=2000 @type/d10=10,10,10,10,10,10,5,4 @type/d4=2,2,2,2,4,3,1,1 @influence/d8=4,8,2 @branch=4");
    t.then("npcs id=x: types=[Criminal,Magic,Military] influence=7 serviceBranch=Marines needsGm=false");
    t.when("generateNpc name=odd year=2000 @type/d10=1,1 @type/d4=1,1");
    t.then("npcs id=odd: types=[Exotic] influence=0 needsGm=true");
}

#[test]
fn p22_all_1600_outcomes_of_the_type_roll_fall_as_the_table_says() {
    let mut counts = BTreeMap::<String, i32>::new();
    for outcome in 0..1_600 {
        let (a, b, c, d) = (outcome % 10 + 1, outcome / 10 % 10 + 1, outcome / 100 % 4 + 1, outcome / 400 + 1);
        let (command, dice) =
            parse(request(&format!("generateNpc npc=n name=n year=2000 @type/d10={a},{b} @type/d4={c},{d}")));
        let mut game = new_game("CONTACT_POINTS");
        let Some(Body::NpcGenerated(npc)) = play(&mut game, &command, &dice).unwrap().0.remove(0).body else {
            panic!()
        };
        *counts.entry(npc.points_sheet.unwrap().types.remove(0)).or_default() += 1;
        assert!(game.for_gm().state().connections.is_empty());
    }
    let rising = [1, 4, 10, 20, 33, 48, 64, 80, 96, 112, 126, 136, 140];
    let names = "Exotic,Psionic,Media,Business,Wilderness,Security,Scientific,Military,Medical,Computer,Technology,Legal,Blue Collar,\
                 Street,Academic,Vehicular,Journalist,Law Enforcement,Mercenary,Traveling,Criminal,Government,Entertainment,Magic,Exotic";
    let mut expected = BTreeMap::new();
    for (name, count) in names.split(',').zip(rising.iter().chain(rising.iter().rev().skip(1))) {
        *expected.entry(name.to_owned()).or_default() += count;
    }
    assert_eq!(counts, expected);
}
