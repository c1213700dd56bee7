//! Importing a file again never takes back play.

use campaign_ledger::pb;
use serde_json::json;

use crate::{
    rosters::{entered, import},
    sheets::{self, SWSE},
    support::table::{Table, points, trust},
};

fn overwrite(t: &Table, file: &str) -> pb::ImportRosterResponse {
    let request = pb::ImportRosterRequest { data: file.to_owned().into(), overwrite: true, ..Default::default() };
    t.call::<pb::ImportRosterRequest>(json!(request)).unwrap()
}

#[track_caller]
fn keeps(t: &Table, file: &str, says: &[&str]) {
    let answer = import(t, file, false).unwrap();
    assert_eq!((answer.changes, answer.kept as usize), (vec![], says.len()), "{:?}", answer.warnings);
    for (warning, says) in answer.warnings.iter().zip(says) {
        assert!(warning.contains(says), "{warning}");
    }
}

#[test]
fn an_old_roster_keeps_new_names_numbers_and_trust_until_it_is_told_to_overwrite() {
    let t = trust();
    let file = "Character,NPC,Trust,Diplomacy,Notes\nAma,Dovrin,3,2,owes rent\n";
    import(&t, file.replace(",3,", ",2,"), false).unwrap();
    import(&t, file, false).unwrap();
    t.then("relationships: trust=3");
    t.when("updateNpc npc=dovrin name=Eel notes=paid trustSheet.diplomacy=4");
    t.when("updateCharacter character=ama name=Amaranth");
    t.when("setTrust character=ama npc=dovrin trust=4 reason=rescued");
    keeps(&t, file, &["now called Amaranth", "now called Eel", "diplomacy used to be", "older notes", "moved to 4"]);
    assert_eq!(overwrite(&t, file).kept, 0);
    t.then("npcs: name=Dovrin trustSheet.diplomacy=2");
    t.then("relationships: trust=3");
    keeps(&t, file, &[]);
}

#[test]
fn trust_that_a_roll_moved_stays() {
    let t = trust();
    let file = "Character,NPC,Trust\nAma,Dovrin,3\n";
    import(&t, file, false).unwrap();
    t.when("recordInteraction character=ama npc=dovrin profound=true @character=20");
    keeps(&t, file, &["Row 2 was not taken: Dovrin's Trust in Ama has moved to 4"]);
}

#[test]
fn a_roster_revives_nobody_and_reprices_no_offer() {
    let t = points();
    t.bought("gone", 1, "");
    t.when("retireContact character=ama npc=gone");
    t.when("addNpc name=bound");
    t.encounter("bound", "ALLY", "storyFeat=Nemesis");
    t.offer("fixer", "pointsSheet.influence=1");
    let offer = t.state().connections[1].clone();
    import(&t, "Character,NPC,Level,Types,Influence\nBo,fixer,2,Legal,7\n", false).unwrap();
    t.then("connections character=bo: influence=7 types=[Legal]");
    let file = "Character,NPC,Level,Capability\nAma,gone,1,\nAma,bound,1,\nBo,fixer,1,Special\n";
    keeps(&t, file, &["retired", "blocked", "change the price", "other terms"]);
    assert_eq!(t.state().connections[1], offer);
    overwrite(&t, file);
    t.then("connections character=bo: level=1 influence=7");
    t.then("connections npc=gone: status=ACTIVE");
    keeps(&t, file, &[]);
}

#[test]
fn an_export_reads_into_a_new_campaign_whatever_its_names_and_contacts() {
    let t = points();
    t.when("addCharacter 'name=Salt and Pepper'");
    for (id, name, character) in [("a", "Twin", "ama"), ("b", "Twin", "ama"), ("c", "Total", "salt-and-pepper")] {
        t.when(&format!("addNpc npc={id} name={name} pointsSheet.types=[Street] pointsSheet.influence=1"));
        t.when(&format!("grantConnection character={character} npc={id} level=3 influence=4 types=[Legal]"));
    }
    let export = t.ask::<pb::ExportRosterRequest>("").data;
    let copy = entered(&t, "CONTACT_POINTS", &export);
    assert_eq!((copy.connections, copy.npcs), (t.state().connections, t.state().npcs));
    keeps(&t, str::from_utf8(&export).unwrap(), &[]);
}

#[test]
fn a_roster_and_a_sheet_give_the_same_in_either_order_and_an_old_sheet_lowers_no_level() {
    let roster = "Character,NPC,Level\nAma,One,3\nAma,Two,3\n";
    for creation in ["", "houseRules.pointsAtFirstLevel=true"] {
        let first = Table::new("CONTACT_POINTS", creation);
        let second = first.beside("second", "CONTACT_POINTS", creation);
        import(&first, roster, false).unwrap();
        for t in [&first, &second] {
            sheets::import(t, SWSE.as_bytes(), "").unwrap();
        }
        import(&second, roster, false).unwrap();
        assert_eq!(first.game(), second.game());
        first.when("levelUp character=ama");
        let answer = sheets::import(&first, SWSE.as_bytes(), "").unwrap();
        assert_eq!((answer.changes, answer.kept), (vec![], 1));
    }
}
