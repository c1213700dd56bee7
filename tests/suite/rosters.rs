use std::io::Write;

use campaign_ledger::{error::Error, pb};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::support::table::{Table, trust};

const TRUST: &str = include_str!("../../docs/samples/roster-trust.csv");
const POINTS: &str = include_str!("../../docs/samples/roster-points.csv");

pub fn import(t: &Table, file: impl AsRef<[u8]>, dry_run: bool) -> Result<pb::ImportRosterResponse, Error> {
    let request = pb::ImportRosterRequest { data: file.as_ref().to_vec().into(), dry_run, ..Default::default() };
    t.call::<pb::ImportRosterRequest>(json!(request))
}

pub fn entered(host: &Table, rule_set: &str, file: impl AsRef<[u8]>) -> pb::State {
    let t = host.beside(&format!("c{}", rand::random::<u32>()), rule_set, "");
    import(&t, file, false).unwrap();
    pb::State { sequence: 0, ..t.state() }
}

fn cells(text: &str) -> Vec<Vec<String>> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn separated(text: &str, separator: u8) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    cells(text).iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

pub fn workbook(text: &str) -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Nothing here").unwrap().write(1_000_000, 16_000, "or here").unwrap();
    let sheet = book.add_worksheet().write(0, 1, "Our contacts").unwrap();
    for (down, row) in (2..).zip(cells(text)) {
        for (across, cell) in (1..).zip(row) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(down, across, number),
                Err(_) => sheet.write(down, across, cell),
            }
            .unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn a_roster_is_entered_as_commands_once_and_its_export_reads_back_in() {
    for (rule_set, file, expected) in [
        (
            "TRUST",
            TRUST,
            &[
                "relationships character=ama npc=wang-wu: trust=5",
                "npcs id=hale: gearValue=1650 trustSheet.diplomacy=4 trustSheet.skills.Perception=8",
            ][..],
        ),
        (
            "CONTACT_POINTS",
            POINTS,
            &[
                "connections character=kato npc=commander-sol: level=3 influence=5 types=[Military,Government] relative=true",
            ],
        ),
    ] {
        let t = Table::new(rule_set, "");
        let told = import(&t, file, true).unwrap();
        assert_eq!((t.state().sequence, import(&t, file, false).unwrap().changes), (1, told.changes));
        expected.iter().for_each(|expectation| t.then(expectation));
        t.when("addNpc 'name==HYPERLINK(1)' notes=@cmd");
        let (state, export) = (t.state(), t.ask::<pb::ExportRosterRequest>("").data);
        assert!(String::from_utf8_lossy(&export).contains("\"'=HYPERLINK(1)\""));
        for file in [file.as_bytes(), &export] {
            assert_eq!((import(&t, file, false).unwrap().changes, t.state()), (vec![], state.clone()));
        }
        assert_eq!(entered(&t, rule_set, export), pb::State { sequence: 0, ..state });
    }
}

#[test]
fn a_roster_saved_or_typed_another_way_gives_the_same_campaign() {
    let host = Table::bare();
    for (rule_set, clean) in [("TRUST", TRUST), ("CONTACT_POINTS", POINTS)] {
        let (header, body) = clean.split_once('\n').unwrap();
        let variants = [
            separated(clean, b';'),
            separated(clean, b'\t'),
            workbook(clean),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
            clean.replace('\n', "\r").into(),
            [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
            format!("Our contacts,,\n\n{}\n,,,\n{body}\n\n", header.to_uppercase().replace(' ', "_")).into(),
            clean
                .replace("\"1,650 gp\"", "1650")
                .replace("+4", "4")
                .replace("Reliable", "3 (reliable)")
                .replace("Expert", "EXPERT")
                .into(),
        ];
        let expected = entered(&host, rule_set, clean);
        for (place, variant) in variants.iter().enumerate() {
            assert_eq!(entered(&host, rule_set, variant), expected, "variant {place}");
        }
    }
}

#[test]
fn a_wrong_roster_names_its_row_and_enters_nothing() {
    let t = trust();
    t.when("addNpc name=Twin");
    t.when("addNpc name=Twin");
    let before = t.state();
    for (rows, says) in [
        (&b"Ama,Mira,3,\n\r\nAma,Pike,7,"[..], "row 4, Trust: \"7\" is not 1 to 5"),
        (b"Ama,Mira,3,1.650", "row 2, Gear value: \"1.650\" could be a decimal"),
        (b"Ama,Mira,3,5\nBo,MIRA,2,6", "rows 2 and 3 differ in Gear value"),
        (b"Ama,Mira,3,\nAma,Pike,2,-5", "row 3: trustSheet: gearValue is -5"),
        (b"Ama,Mira,3,1,650", "row 2 has more cells than the header"),
        (b"Ama,\"Mira,3,\nAma,Pike,2,\n", "row 2 opens a quote"),
        (b",Mira,3,", "row 2 has a Trust but no character"),
        (b"Ama,Twin,3,", "write the id instead: twin or twin-2"),
        (b"Ama,J\xf6rg,3,", "line 2 is not UTF-8"),
    ] {
        let message = import(&t, [b"Character,NPC,Trust,Gear value\n", rows].concat(), false).unwrap_err().message;
        assert!(message.contains(says), "{message}");
    }
    assert!(import(&t, POINTS, false).unwrap_err().message.contains("no Trust column"));
    assert_eq!(t.state(), before);
}

#[test]
fn a_roster_states_trust_as_it_is_and_revives_nobody() {
    let t = trust();
    t.contact("mira", 2);
    t.botch("mira", 2);
    t.when("abandonContact character=ama npc=mira");
    let file = "Character,NPC,Trust\nama,mira,4\nama,pike,4\n";
    assert!(import(&t, file, false).unwrap().warnings[0].contains("lost or parted"));
    t.then("relationships npc=mira: status=LOST");
    t.then("relationships npc=pike: trust=4");
    assert_eq!(import(&t, file, false).unwrap().changes, [""; 0]);
}

#[test]
fn a_name_is_the_same_however_its_accents_are_encoded_and_a_missing_trust_is_pointed_out() {
    let t = trust().beside("accents", "TRUST", "");
    let answer = import(&t, "Character,NPC,Trust\nZo\u{eb},Hale,3\nZoe\u{308},Mira,n/a\n", false).unwrap();
    assert_eq!(t.state().characters.len(), 1);
    assert!(answer.warnings.iter().any(|warning| warning.starts_with("Row 3 gives no Trust")));
}

pub fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// `<r>` is a row, `<c>` a cell and `<v/>` a covered one.
pub const ODS_ROWS: &str = r#"<r><c><p>Character</p></c><c><p>NPC</p></c><c><p>Trust</p></c><c><p>Types</p></c></r>
    <r table:number-rows-repeated="3"><c table:number-columns-repeated="16000"></c></r>
    <r><c table:number-rows-spanned="2"><p>Ila</p></c><c><p>Dov<span>rin</span></p><annotation><p>?</p></annotation></c>
        <c office:value-type="float" office:value="3"><p>3,00</p></c><c><p>Fence</p></c></r>
    <r><v/><c><p>Pell</p></c><c><p>2</p></c></r>
    <r><c><p>Torv</p></c><c><p>Pell</p></c><c><p>2</p></c></r><r table:number-rows-repeated="1048000"><c></c></r>"#;

pub fn open_document(rows: &str) -> Vec<u8> {
    let short = [
        ("<r", "<table-row"),
        ("</r>", "</table-row>"),
        ("<c", "<table-cell"),
        ("</c>", "</table-cell>"),
        ("<v/>", "<covered-table-cell/>"),
    ];
    let rows = short.iter().fold(rows.to_owned(), |rows, (short, long)| rows.replace(short, long));
    let content =
        format!("<document-content><body><spreadsheet><table>{rows}</table></spreadsheet></body></document-content>");
    zipped(&[("content.xml", &content)])
}

fn with_tabs(tabs: &[(&str, &str)]) -> Workbook {
    let mut book = Workbook::new();
    for (name, text) in tabs {
        book.add_worksheet().set_name(*name).unwrap().write_row_matrix(0, 0, cells(text)).unwrap();
    }
    book
}

#[test]
fn every_shape_of_roster_gives_the_same_contacts() {
    let host = Table::bare();
    let expected =
        entered(&host, "TRUST", "Character,NPC,Trust,Types\nIla,Dovrin,3,Fence\nIla,Pell,2,\nTorv,Pell,2,\n");
    let contacts = "Character,NPC,Trust\nIla,Dovrin,3\n,Pell,2\nTorv,Pell,2";
    let mut merged = with_tabs(&[
        ("Contacts", contacts),
        ("Details", "Name,Type\nDovrin,Fence"),
        ("Places", "Name,Type\nDocks,Slum"),
    ]);
    merged.worksheet_from_index(0).unwrap().merge_range(1, 0, 2, 0, "Ila", &Format::new()).unwrap();
    let shapes = [
        "NPC,Types,CR,Ila,Torv,Total\nDovrin,Fence,2,3,-,3\nPell,,1,2,2,4\nTotal,,3,5,2,7\n".into(),
        "Name;Ila;Torv;Type\nDovrin;Reliable;0;Fence\nPell;2;2\n;5;2\n".into(),
        "| NPC | Type | Ila | Torv |\n|---|---|:-:|:-:|\n| Dovrin | Fence | 3 | |\n| Pell | | 2 | 2 |\n".into(),
        "Character,NPC,Trust,Types\nIla,Dovrin,3,Fence\nIla & Torv,Pell,2,\nTotal:,2,5,\n".into(),
        "Character,NPC,Trust,Types\nIla,Dovrin,3,Fence\nTorv,Pell,2,\nEveryone,Pell,ditto,\n".into(),
        merged.save_to_buffer().unwrap(),
        with_tabs(&[("Grid", "Character,Dovrin,Pell\nIla,3,2\nTorv,,2"), ("NPCs", "NPC,Types\nDovrin,Fence")])
            .save_to_buffer()
            .unwrap(),
        open_document(ODS_ROWS),
    ];
    for (place, shape) in shapes.iter().enumerate() {
        assert_eq!(entered(&host, "TRUST", shape), expected, "shape {place}");
    }
    let warnings = import(&host.beside("named", "TRUST", ""), &shapes[5], true).unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.contains("“Places”")), "{warnings:?}");
}

#[test]
fn a_plain_list_makes_npcs_who_are_nobodys_contact() {
    for (rule_set, sheet) in [("TRUST", "trustSheet"), ("CONTACT_POINTS", "pointsSheet")] {
        let t = Table::new(rule_set, "");
        import(&t, "NPCs\nName,Type,Level,Age\nDovrin,Street/Legal,3,2\n", false).unwrap();
        t.then(&format!("npcs: name=Dovrin {sheet}.level=3 {sheet}.types=[Street,Legal]"));
        assert_eq!(t.state().characters, []);
    }
}

#[test]
fn a_date_is_never_a_number_and_a_formula_needs_its_value() {
    let t = trust();
    let with = |column: u16, formula: Option<&str>| {
        let mut book = with_tabs(&[("A", "NPC,Notes,Gear value,Sum\nDovrin,,,")]);
        let sheet = book.worksheet_from_index(0).unwrap();
        let date = ExcelDateTime::from_ymd(2024, 3, 5).unwrap();
        match formula {
            Some(result) => sheet.write_formula(1, column, "=1+1").unwrap().set_formula_result(1, column, result),
            None => sheet.write_with_format(1, column, date, &Format::new().set_num_format("d mmm")).unwrap(),
        };
        import(&t, book.save_to_buffer().unwrap(), false)
    };
    assert!(with(2, None).unwrap_err().message.contains("\"2024-03-05\" is not a whole number"));
    assert!(with(2, Some("0")).unwrap_err().message.contains("row 2, Gear value: the formula has no stored value"));
    for (column, formula) in [(1, None), (2, Some("2")), (3, Some("0"))] {
        with(column, formula).unwrap();
    }
    assert_eq!((&*t.state().npcs[0].notes, t.state().npcs[0].gear_value), ("2024-03-05", 2));
}

#[test]
fn diplomacy_among_the_skills_is_what_an_npc_negotiates_with() {
    let t = trust();
    import(&t, "Character,NPC,Trust,Skills,Types\nAma,Dovrin,3,\"Bluff (7), Diplomacy +9\",Merchant/Assassin\n", false)
        .unwrap();
    t.then("npcs: trustSheet.diplomacy=9 trustSheet.skills.Bluff=7 minimumRisk=3");
    t.when("updateNpc npc=dovrin trustSheet.diplomacy=5");
    t.when("updateNpc npc=dovrin trustSheet.skills.Diplomacy=9 trustSheet.skills.Swim=1");
    t.then("npcs: trustSheet.diplomacy=5");
    t.when("updateNpc npc=dovrin trustSheet.skills.diplomacy=8");
    t.then("npcs: trustSheet.diplomacy=8");
    let warnings = t.when("addNpc name=Pell 'trustSheet.types=[Retired assassin]'").warnings;
    assert!(warnings[0].contains("Add \"Assassin\""), "{warnings:?}");
}
