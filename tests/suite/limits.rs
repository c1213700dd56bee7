//! Every limit of `docs/api.md`, on both sides of its edge, against the real binary under a cap on memory.
//! The cap on time is the client's timeout.

use std::{
    io::{Cursor, Read, Write},
    net::TcpStream,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use crate::support::{
    server::{ADMIN, Api, Server, agent},
    words::{self, number, rows},
};

/// A command with its `{}` at the limit is accepted, and one just past it is refused with the code.
#[track_caller]
fn edge(api: &Api, template: &str, at: &str, past: &str, code: &str) {
    let check = |value| {
        api.call(
            "LedgerService/Execute",
            json!({"command": words::request(&template.replace("{}", value))["command"], "validateOnly": true}),
        )
    };
    assert_eq!((check(at).err(), &check(past).unwrap_err()["code"]), (None, &json!(code)), "{template}");
}

#[test]
fn every_number_and_size_in_a_command_has_its_edge() {
    let server = Server::capped();
    let points = Api { campaign: "p".into(), ..server.api.clone() };
    points.create("CONTACT_POINTS");
    let task = "proposeTask character=ama npc=mira description=x risk=5 skillBonus=0";
    let mut ranges = vec![
        (&server.api, "addCharacter name=n level={}".to_owned(), 1, 100),
        (&server.api, "addCharacter name=n trustSheet.diplomacy={}".into(), -1_000, 1_000),
        (&server.api, "addCharacter name=n trustSheet.wealth={}".into(), 0, 1_000_000_000),
        (&server.api, "addNpc name=n trustSheet.level={}".into(), 1, 100),
        (&server.api, "addNpc name=n trustSheet.skills.Swim={}".into(), -1_000, 1_000),
        (&server.api, "recordInteraction character=ama npc=mira modifier={}".into(), -1_000, 1_000),
        (&server.api, "advanceTime days={}".into(), 1, 36_500),
        (&server.api, "setHouseRules houseRules.decayMonthDays={}".into(), 1, 36_500),
        (&points, "addNpc name=n pointsSheet.challengeLevel={}".into(), 0, 100),
        (&points, "addNpc name=n pointsSheet.influence={}".into(), 0, 11),
    ];
    let terms = [
        ("cr", 0, 1_000),
        ("weeks", 0, 520),
        ("stages", 1, 100),
        ("extraTime", 0, 4),
        ("price", 0, 1_000_000_000),
        ("gmModifier", -1_000, 1_000),
        ("risk", 1, 5),
    ];
    ranges.extend(terms.map(|(term, least, most)| (&server.api, format!("{task} {term}={{}}"), least, most)));
    for (api, template, least, most) in ranges {
        edge(api, &template, &least.to_string(), &(least - 1).to_string(), "invalid_argument");
        edge(api, &template, &most.to_string(), &(most + 1).to_string(), "invalid_argument");
    }
    for (template, most) in [
        ("addNpc name={}", 200),
        ("addNpc name=n notes={}", 10_000),
        ("openDispute sequence=1 claim={}", 10_000),
        ("setTrust character=ama npc=mira trust=1 reason={}", 10_000),
    ] {
        edge(&server.api, template, &"語".repeat(most), &"語".repeat(most + 1), "resource_exhausted");
    }
    edge(
        &server.api,
        "addNpc name=n trustSheet.types=[{}]",
        &"a,".repeat(200),
        &"a,".repeat(201),
        "resource_exhausted",
    );
    edge(&server.api, "addNpc name=n npc={}", &"a".repeat(63), &"a".repeat(64), "invalid_argument");
}

#[test]
fn a_request_and_a_file_have_their_sizes() {
    let server = Server::capped();
    let padded = |size: usize| format!("{:size$}", r#"{"campaign": "c"}"#);
    let status =
        |body: &[u8]| server.api.post("LedgerService/GetState", "application/json", body).unwrap().status().as_u16();
    let with_spaces = |size: usize| [padded(100).into_bytes(), vec![b' '; size - 100]].concat();
    assert_eq!([1 << 20, (1 << 20) + 1, 20 << 20].map(|size| status(&with_spaces(size))), [200, 429, 429]);
    assert_eq!(status(&[b'['; 500_000]), 400);

    let send = |method: &str, start: &str, size: usize| {
        let data = BASE64_STANDARD.encode([start.as_bytes(), &vec![b' '; size - start.len()]].concat());
        server
            .api
            .post(method, "application/json", format!(r#"{{"campaign": "c", "data": "{data}"}}"#).as_bytes())
            .unwrap()
            .status()
            .as_u16()
    };
    for (method, start) in [
        ("ExchangeService/ImportRoster", "Character,NPC,Trust\n"),
        ("ExchangeService/ImportSheet", crate::sheets::PCGEN),
    ] {
        assert_eq!([send(method, start, 32 << 20), send(method, start, (32 << 20) + 1)], [200, 429], "{method}");
    }
    let roster = |rows: usize| json!({"data": BASE64_STANDARD.encode(format!("Character,NPC,Trust\n{}", "Ama,Mira,3\n".repeat(rows)))});
    assert!(server.api.call("ExchangeService/ImportRoster", roster(10_000)).is_ok());
    assert_eq!(
        server.api.call("ExchangeService/ImportRoster", roster(10_001)).unwrap_err()["code"],
        "resource_exhausted"
    );

    std::fs::File::create(server.home.path().join("sparse.ledger")).unwrap().set_len((16 << 30) + 1).unwrap();
    assert!(server.fails("import sparse.ledger").contains("16 GiB"));
}

/// A workbook of one sheet with a roster, changed part by part.
fn workbook_with(change: impl Fn(&str, String) -> String) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet()
        .write_row(0, 0, ["Character", "NPC", "Trust"])
        .unwrap()
        .write_row(1, 0, ["Ama", "Hale", "2"])
        .unwrap();
    let mut parts = zip::ZipArchive::new(Cursor::new(book.save_to_buffer().unwrap())).unwrap();
    let mut changed = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for place in 0..parts.len() {
        let part = parts.by_index(place).unwrap();
        let name = part.name().unwrap().to_string();
        changed.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
        changed.write_all(change(&name, std::io::read_to_string(part).unwrap()).as_bytes()).unwrap();
    }
    changed.finish().unwrap().into_inner()
}

#[test]
fn a_small_file_that_would_take_much_memory_or_time_is_refused_by_its_limit() {
    let server = Server::capped();
    let with_more = |end: &'static str, item: &'static str, times: usize| {
        workbook_with(move |_, text| text.replace(end, &format!("{}{end}", item.repeat(times))))
    };
    server.api.import_roster(with_more("</sst>", "<si/>", 100_000)).unwrap();
    for (file, limit) in [
        (with_more("</sst>", "<si/>", 2_000_000), "more than 300000 shared strings"),
        (with_more("</cellXfs>", "<xf/>", 400_000), "more than 300000 shared strings"),
        (with_more("</sheets>", r#"<sheet name="x" sheetId="2" r:id="rId1"/>"#, 199), "one sheet for each part"),
        (format!("Character,NPC\nAma,Hale{}", ",".repeat(20 << 20)).into_bytes(), "longer than 1 MiB"),
    ] {
        let refusal = server.api.import_roster(file).unwrap_err();
        assert!(refusal["reason"] == "TOO_LARGE" && refusal["message"].as_str().unwrap().contains(limit), "{refusal}");
    }

    for (text, said) in [("x".repeat(10 << 20), "limit of 64 KiB"), (format!("\n{}", "x".repeat(60_000)), "line 2")] {
        std::fs::write(server.home.path().join("calendar.toml"), text).unwrap();
        let refusal = server.fails("new Other --rules trust --calendar calendar.toml");
        assert!(refusal.contains(said) && refusal.len() < 300, "{refusal}");
    }
}

#[test]
fn a_refusal_that_quotes_much_is_shortened() {
    let server = Server::capped();
    let skills: String = (0..200).map(|n| format!(" trustSheet.skills.{}{n}=1", "Ж".repeat(190))).collect();
    server.api.when(&format!("updateNpc npc=mira{skills}"));
    let refusal = server.api.attempt("proposeTask character=ama npc=mira description=x risk=1 skill=Swim").unwrap_err();
    assert!(refusal["reason"] == "SKILL_MISSING" && refusal["message"].as_str().unwrap().len() <= 1_500, "{refusal}");
}

/// Gives Ama contacts who never fade, so that a century is 1,216 checks for each.
pub fn steadfast(server: &Server, contacts: usize) {
    server.api.when("updateCharacter character=ama trustSheet.diplomacy=30");
    let rows: String = (1..contacts).map(|n| format!("Ama,n{n},3\n")).collect();
    server.api.import_roster(format!("Character,NPC,Trust\n{rows}")).unwrap();
}

#[test]
fn a_command_makes_at_most_a_hundred_thousand_events_and_a_page_a_thousand_rows() {
    let server = Server::capped();
    steadfast(&server, 83);
    assert_eq!(server.api.attempt("advanceTime days=36500").unwrap_err()["reason"], "TOO_MANY_EVENTS");
    server.api.when("endRelationship character=ama npc=mira");
    assert!(server.run("advance 36500").ends_with("It is day 36501.\n"));
    assert!(number(&server.api.state()["sequence"]) > 82 * 1_216);
    let page = |size: i32| {
        server
            .api
            .call("LedgerService/ListEvents", json!({"pageSize": size, "afterSequence": 50_000}))
            .map(|page| rows(&page["events"]).len())
            .ok()
    };
    assert_eq!([0, 1_000, 5_000, -1].map(page), [Some(100), Some(1_000), Some(1_000), None]);

    // A day before the century moves every event of it, so the largest command that there can be is written again.
    let century = server.api.call("AuditService/GetLastCommand", json!({})).unwrap()["undoSequence"].clone();
    let answer = server.api.when(&format!("amend sequence={century} insert=true replacement.advanceTime.days=1"));
    assert!(number(&answer["sequence"]) > 2 * 82 * 1_216 && answer["cut"] == true);
    assert!(server.peak_mebibytes() <= 256, "{} MiB", server.peak_mebibytes());
    server.api.verify();
}

#[test]
#[ignore = "a million events, which take minutes without --release"]
fn an_amendment_reaches_a_million_events_back() {
    let mut server = Server::capped();
    server.api.agent = agent(Duration::from_secs(900));
    steadfast(&server, 80);
    let advances =
        Vec::from_iter((0..11).map(|_| server.api.when("advanceTime days=36500")["events"][0]["sequence"].clone()));
    let preview =
        |sequence| server.api.call("AuditService/PreviewAmendment", json!({"amendment": {"sequence": sequence}}));
    assert_eq!(preview(&advances[0]).unwrap_err()["reason"], "TOO_FAR_BACK");

    // Without that century every later event falls on another day, so all of them are written again.
    let amend =
        json!({"command": {"amendHistory": {"amendment": {"sequence": advances[1], "reason": "r"}}}, "requestId": "a"});
    let (before, answer) =
        (number(&server.api.state()["sequence"]), server.api.call("LedgerService/Execute", amend.clone()).unwrap());
    assert!(number(&answer["sequence"]) - before > 850_000 && answer["cut"] == true);
    assert!(server.peak_mebibytes() <= 256, "{} MiB", server.peak_mebibytes());
    assert!(server.api.call("LedgerService/Execute", amend).unwrap() == answer);
    assert_eq!(server.api.state()["day"], 365_001);
    // Neither what that wrote nor the century that it took out counts against the reach.
    assert_eq!(preview(&advances[0]).unwrap()["state"]["day"], 328_501);
    assert!(server.peak_mebibytes() <= 256, "{} MiB", server.peak_mebibytes());
}

#[test]
fn a_request_id_is_remembered_for_ten_thousand_commands_and_a_restart() {
    let mut t = crate::support::table::trust();
    let request = |n: u32| campaign_ledger::pb::ExecuteRequest {
        campaign: "c".into(),
        request_id: n.to_string(),
        ..serde_json::from_value(words::request("advanceTime days=1")).unwrap()
    };
    let first = crate::support::wait(t.app.call(&t.caller, request(0)));
    crate::support::wait(futures_util::future::try_join_all((1..10_000).map(|n| t.app.call(&t.caller, request(n)))))
        .unwrap();
    for keeps_snapshots in [true, false] {
        t.restart();
        if !keeps_snapshots {
            std::fs::remove_dir_all(t.folder.path().join("cache")).unwrap();
        }
        assert_eq!(crate::support::wait(t.app.call(&t.caller, request(0))), first);
    }
}

#[test]
#[ignore = "waits two minutes, and opens 10,000 connections"]
fn connections_are_limited_and_idle_ones_are_closed() {
    rlimit::increase_nofile_limit(20_000).unwrap();
    let server = Server::started(&[]);
    let connect = || TcpStream::connect(server.api.url.trim_start_matches("http://")).unwrap();
    let mut held = Vec::from_iter((0..10_000).map(|_| connect()));
    write!(held[0], "POST /campaignledger.v1.LedgerService/GetState HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {ADMIN}\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n{{").unwrap();
    write!(held[1], "GET /healthz HTTP/1.1\r\n").unwrap();
    assert_eq!(connect().read(&mut [0]).unwrap_or(0), 0);
    for connection in &mut held {
        connection.set_read_timeout(Some(Duration::from_secs(260))).unwrap();
        connection.read_to_end(&mut Vec::new()).unwrap();
    }
    assert_eq!(server.api.get("/healthz", ("accept", "*/*")).0, 200);
}
