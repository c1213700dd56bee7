use campaign_ledger::{
    error::Error,
    pb::{self, SheetRole},
};
use serde_json::json;

use crate::{
    rosters::zipped,
    support::table::{Table, trust},
};

pub const HERO_LAB: &str = include_str!("../fixtures/hero-lab.xml");
pub const PCGEN: &str = include_str!("../fixtures/pcgen.xml");

pub const PF1: &str = include_str!("../fixtures/foundry-pf1.json");
pub const SWSE: &str = include_str!("../fixtures/foundry-swse.json");
pub const STAT_BLOCK: &str = include_str!("../fixtures/stat-block.txt");

pub fn import(t: &Table, file: &[u8], character: &str) -> Result<pb::ImportSheetResponse, Error> {
    t.call::<pb::ImportSheetRequest>(json!(pb::ImportSheetRequest {
        data: file.to_vec().into(),
        character: character.into(),
        ..Default::default()
    }))
}

#[test]
fn hero_labs_export_adds_its_player_characters_in_the_encoding_that_it_declares() {
    let latin = HERO_LAB.replace("UTF-8", "ISO-8859-1");
    let wide = [0xfeff]
        .into_iter()
        .chain(HERO_LAB.replace("UTF-8", "UTF-16").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    for file in [HERO_LAB.as_bytes().to_vec(), encoding_rs::WINDOWS_1252.encode(&latin).0.into_owned(), wide] {
        let t = Table::new("TRUST", "");
        import(&t, &file, "").unwrap();
        t.then("characters: 'name=Zoë & Ash' level=6 trustSheet.diplomacy=11");
        assert_eq!(import(&t, &file, "").unwrap().changes, [""; 0]);
    }
}

#[test]
fn pcgens_export_updates_a_character_by_name_or_as_told() {
    let t = trust();
    import(&t, PCGEN.as_bytes(), "").unwrap();
    t.then("characters: id=ama level=5 trustSheet.diplomacy=-1 wealth=4210");
    import(&t, PCGEN.replace("AMA", "Ama the Bold").replace(">5<", ">7<").as_bytes(), "ama").unwrap();
    t.then("characters: name=Ama level=7");
}

#[test]
fn a_wrong_sheet_names_the_field_and_enters_nothing() {
    let t = trust();
    let before = t.state();
    for (file, says) in [
        (PCGEN.replace(">5<", ">five<"), "the level: \"five\" is not a whole number"),
        (PCGEN.replace(">5<", ">500<"), "level is 500"),
        (PCGEN[..PCGEN.find("<equipment>").unwrap()].into(), "cut short"),
        ("<html></html>".into(), "not the XML export"),
        (PF1.replace("\"pf1\"", "\"dnd5e\""), "game system \"dnd5e\""),
        (STAT_BLOCK.repeat(2), "2 stat blocks"),
        ("Dear diary".into(), "not a sheet from Hero Lab"),
        ("<a>".repeat(100_000), "nest more than"),
    ] {
        let message = import(&t, file.as_bytes(), "").unwrap_err().message;
        assert!(message.contains(says), "{message}");
    }
    assert_eq!(t.state(), before);
}

fn says(lines: &[String], what: &str) -> bool {
    lines.iter().any(|line| line.contains(what))
}

#[test]
fn an_npcs_sheet_makes_a_hidden_npc_and_a_beast_is_named_as_left_out() {
    let villain = r#"<character name="Wrecker" role="npc"><classes level="2"/><money pp="1" gp="5"/>
        <skills><skill name="Diplomacy" value="4"/><skill name="Spellcraft" value="1" usable="no"/></skills>
        <melee><weapon><cost value="300"/></weapon></melee><magicitems><item><cost value="300"/></item></magicitems>
        <gear><item quantity="5"><cost value="2.5"/></item></gear></character>
        <character name="Mastiff" role="npc"><classes level="0"/></character>"#;
    let file = HERO_LAB.replace(r#"<character name="Wrecker" role="npc"><classes level="2"/></character>"#, villain);
    let index = r#"<document><characters><character><statblocks>
        <statblock format="xml" folder="x" filename="1.xml"/></statblocks></character></characters></document>"#;
    for file in [file.clone().into_bytes(), zipped(&[("index.xml", index), ("x/1.xml", &file)])] {
        let t = Table::new("TRUST", "");
        let answer = import(&t, &file, "").unwrap();
        t.then("npcs: name=Wrecker gearValue=302 trustSheet.diplomacy=4 trustSheet.level=2");
        assert_eq!(Vec::from_iter(t.state().npcs[0].trust_sheet.clone().unwrap().skills.into_keys()), ["Diplomacy"]);
        assert!(["Wrecker", "Mastiff", "Magpie", "--as-characters"].iter().all(|name| says(&answer.warnings, name)));
        let player = t.invite("VIEWER", "");
        assert!(!format!("{:?}{:?}", player.state(), player.events()).contains("Wrecker"));

        let party = t.beside("party", "TRUST", "");
        let request = pb::ImportSheetRequest {
            data: file.clone().into(),
            role: SheetRole::Character.into(),
            ..Default::default()
        };
        party.call::<pb::ImportSheetRequest>(json!(request)).unwrap();
        party.then("characters id=wrecker: wealth=317");
        assert_eq!((import(&party, &file, "").unwrap().changes, party.state().npcs), (vec![], vec![]));
    }
}

#[test]
fn pcgens_coins_count_and_another_games_money_does_not() {
    let t = trust();
    import(&t, PCGEN.replace("</basics>", "<gold>1,000.90</gold></basics>").as_bytes(), "").unwrap();
    t.then("characters: wealth=5211");
    let answer = import(&t, PCGEN.replace(" gp", " cr").as_bytes(), "").unwrap();
    assert!(answer.changes.is_empty() && says(&answer.warnings, "not gold"), "{answer:?}");
}

#[test]
fn a_pf1_actors_totals_are_worked_out_and_shown() {
    let t = Table::new("TRUST", "");
    let answer = import(&t, PF1.as_bytes(), "").unwrap();
    t.then("characters: level=5 trustSheet.diplomacy=12 wealth=4142");
    assert!(says(&answer.workings, "Charisma is 17: base +13, Splendor +4."), "{answer:?}");
    assert!(says(&answer.workings, "Diplomacy is 12: ranks +5, class skill +3, Charisma +3, Courteous +1."));
    assert!(says(&answer.warnings, "“floor(@class.level / 2)” from Orator"));
    import(&t, PF1.replace("\"character\"", "\"npc\"").replace("Perrin", "Other").as_bytes(), "").unwrap();
    assert_eq!(t.state().npcs[0].trust_sheet.as_ref().unwrap().skills["Craft (seals)"], 3);
}

#[test]
fn a_saga_edition_actor_gives_all_that_earns_points() {
    let t = Table::new("CONTACT_POINTS", "");
    let answer = import(&t, SWSE.as_bytes(), "").unwrap();
    t.then("characters: level=5 pointsSheet.charismaModifier=2 pointsSheet.persuasion=15 contactPoints=24");
    assert!(says(&answer.warnings, "“2” from Sash") && answer.warnings.len() == 1, "{answer:?}");
    assert_eq!(import(&t, SWSE.as_bytes(), "").unwrap().changes, [""; 0]);
    import(&t, SWSE.replace("\"character\"", "\"npc\"").replace("Ama", "Other").as_bytes(), "").unwrap();
    let npc = t.state().npcs[0].points_sheet.clone().unwrap();
    assert_eq!((npc.capability(), npc.knowledge["Knowledge (Social Sciences)"]), (pb::Capability::Expert, 2));
}

#[test]
fn a_pasted_stat_block_makes_an_npc() {
    let host = Table::bare();
    let on_one_line = STAT_BLOCK.replace('\n', " ");
    for (id, text) in [("a", STAT_BLOCK), ("b", &STAT_BLOCK.replace("Skills", "**Skills**")), ("c", &on_one_line)] {
        let t = host.beside(id, "TRUST", "");
        let answer = import(&t, text.as_bytes(), "").unwrap();
        t.then("npcs: 'name=Orsolya Tace' trustSheet.level=6 trustSheet.diplomacy=2 trustSheet.skills.Swim=-1");
        let skills = t.state().npcs[0].trust_sheet.clone().unwrap().skills;
        assert_eq!((skills.len(), skills["Sense Motive"], skills["Knowledge (local)"]), (7, 6, 7));
        assert!(says(&answer.warnings, "+14 on deck"));
    }
}

#[test]
fn a_mistyped_kind_of_actor_is_refused_and_not_taken_for_an_npc() {
    let refused = import(&trust(), PF1.replacen("\"character\"", "\"character.\"", 1).as_bytes(), "").unwrap_err();
    assert!(refused.message.contains("type \"character.\""), "{refused}");
}
