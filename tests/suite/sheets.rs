use campaign_ledger::{error::Error, pb};
use serde_json::json;

use crate::support::table::{Table, trust};

pub const HERO_LAB: &str = include_str!("../fixtures/hero-lab.xml");
pub const PCGEN: &str = include_str!("../fixtures/pcgen.xml");

fn import(t: &Table, file: &[u8], character: &str) -> Result<pb::ImportSheetResponse, Error> {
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
        ("<a>".repeat(100_000), "nest more than"),
    ] {
        let message = import(&t, file.as_bytes(), "").unwrap_err().message;
        assert!(message.contains(says), "{message}");
    }
    assert_eq!(t.state(), before);
}
