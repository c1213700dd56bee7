//! In a huge campaign, no answer passes 4 MiB and no page 300 KB, and what is left out can be had.

use campaign_ledger::pb::{self, ledger_service_client::LedgerServiceClient};
use serde_json::{Value, json};

use crate::support::{
    server::{ADMIN, Api, Server},
    wait,
    words::{self, number, rows},
};

const ANSWER_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 300_000;

/// Every page of a method, each within the limit.
fn pages(api: &Api, method: &str, mut request: Value) -> Vec<Value> {
    let mut pages: Vec<Value> = Vec::new();
    while pages.last().is_none_or(|page| page["nextPageToken"].is_string()) {
        if let Some(page) = pages.last() {
            request["pageToken"] = page["nextPageToken"].clone();
        }
        pages.push(api.call(method, request.clone()).unwrap());
        assert!(pages.last().unwrap().to_string().len() <= ANSWER_BYTES, "{method}");
    }
    pages
}

fn count(pages: &[Value], pointer: &str) -> usize {
    pages.iter().filter_map(|page| page.pointer(pointer)).map(|list| rows(list).len()).sum()
}

/// The longest text that there can be, of the characters that JSON and HTML make the most of.
fn long_text() -> String {
    format!("'{}'", "\"\u{1}".repeat(5_000))
}

#[test]
fn long_texts_are_paged_in_every_method_and_clipped_on_every_page() {
    let server = Server::capped();
    let (api, text) = (&server.api, long_text());
    let first = number(&api.when("startSession")["sequence"]);
    api.act((0..120).map(|n| format!("addNpc npc=n{n} 'name={}' notes={text}", "<".repeat(200))));
    let task = |n| {
        format!("proposeTask task=t{n} character=ama npc=mira description={text} favor={text} risk=1 skill=Forgery")
    };
    api.act((0..120).map(task));
    api.act((0..60).map(|_| format!("recordInteraction character=ama npc=mira note={text}")));
    (0..30).for_each(|_| drop(api.when(&format!("openDispute sequence=2 claim={text}"))));

    let state = pages(api, "LedgerService/GetState", json!({}));
    assert!(state.len() > 2 && (count(&state, "/npcs"), count(&state, "/tasks")) == (121, 120));
    assert_eq!(count(&pages(api, "LedgerService/ListTasks", json!({"pageSize": 1000})), "/tasks"), 120);
    let events = pages(api, "LedgerService/ListEvents", json!({"pageSize": 1000, "narrate": true}));
    assert_eq!(count(&events, "/events") as u64, number(&state[0]["sequence"]));
    let changes = pages(api, "AuditService/DiffStates", json!({"fromSequence": first}));
    assert!(changes.len() > 1 && count(&changes, "/changes") > 240);
    let preview = pages(api, "AuditService/PreviewAmendment", json!({"amendment": {"sequence": 4}}));
    assert_eq!((count(&preview, "/dropped"), count(&preview, "/state/npcs")), (120, 121));
    for (method, request) in [
        ("AuditService/ExplainRelationship", json!({"character": "ama", "npc": "mira"})),
        ("ExchangeService/GetChronicle", json!({"withSecrets": true})),
    ] {
        assert_eq!(pages(api, method, request)[0]["cut"], true, "{method}");
    }

    // The command line follows the pages.
    let status: pb::State = serde_json::from_str(&server.run("status --json")).unwrap();
    assert_eq!((status.npcs.len(), status.tasks.len(), &*status.next_page_token), (121, 120, ""));
    assert!(server.run("status").len() < 200_000);
    api.act((0..100).map(|n| format!("addNpc npc=m{n} name=m{n} notes={text}")));
    assert!(pages(api, "ExchangeService/ExportRoster", json!({})).len() > 1);
    assert_eq!(server.run("roster export").lines().count(), 1 + 221);

    let cookie = api.sign_in();
    assert_eq!(api.get("/c/c/download/roster", ("cookie", &cookie)).1.lines().count(), 1 + 221);
    let others =
        ["/contacts/ama/mira", "/do/negotiate", "/do/updateNpc?npc=n1", "/audit/2", "/audit/130", "/amend/130"];
    check_pages(api, &cookie, &others);
    let preview = api.submit("/c/c/preview", &cookie, &[("sequence", "4"), ("change", "void")]).1;
    assert!(preview.contains("would be dropped") && preview.len() <= PAGE_BYTES, "{}", preview.len());
}

fn check_pages(api: &Api, cookie: &str, others: &[&str]) {
    for page in [
        "", "/contacts", "/audit", "/story", "/luck", "/luck/all", "/disputes", "/ask", "/settings", "/web",
        "/find?q=e", "/forecast",
    ]
    .iter()
    .chain(others)
    {
        let (status, html) = api.get(&format!("/c/{}{page}", api.campaign), ("cookie", cookie));
        assert!(status == 200 && html.len() <= PAGE_BYTES, "{page}: {status}, {} bytes", html.len());
    }
}

/// 200 characters, 3,000 NPCs, and so many pairs of them.
fn shared_world(api: &Api, column: &str, pairs: usize) {
    let rows: String = (0..pairs).map(|n| format!("Hero {},Person {},2\n", (n + n / 3_000) % 200, n % 3_000)).collect();
    api.import_roster(format!("Character,NPC,{column}\n{rows}")).unwrap();
}

#[test]
fn a_shared_world_has_small_packed_pages_that_say_what_they_leave_out() {
    let server = Server::capped();
    let points = Api { campaign: "p".into(), ..server.api.clone() };
    points.create("CONTACT_POINTS");
    let cookie = server.api.sign_in();
    for (api, column) in [(&server.api, "Trust"), (&points, "Level")] {
        shared_world(api, column, 4_000);
        api.when("startSession");
        api.when("advanceTime days=31");
        check_pages(api, &cookie, &["/contacts/hero-1/person-1", "/npcs/person-1", "/do/updateNpc"]);
        let get = |page: &str| api.get(&format!("/c/{}{page}", api.campaign), ("cookie", &cookie)).1;
        assert!(get("/contacts").contains("Characters 1 to 12 of 20") && get("/audit").contains(" more: search"));
        assert!(get("/contacts?find=person+2999").contains(">Person 2999</a></strong>"));
        assert!(get("/contacts?npcs=2990").contains("Rows 2,991 to 3,00"));
        assert_eq!(get("/options?of=npc&find=son+2999").matches("<option").count(), 1);
        let status = server.run(&format!("status --campaign {}", api.campaign));
        assert!(status.len() < 20_000 && status.contains(" more; add --all"), "{}", status.len());
        assert!(server.run(&format!("status --all --campaign {}", api.campaign)).lines().count() > 4_000);
    }

    let packed = |relation: &str| {
        let request = server.api.agent.get(format!("{}/c/c/contacts", server.api.url)).header("cookie", &cookie);
        let answer = request.header("accept-encoding", "gzip").header("sec-fetch-site", relation).call().unwrap();
        let is_packed = answer.headers().contains_key("content-encoding");
        (is_packed, answer.into_body().read_to_vec().unwrap().len() < 30_000)
    };
    assert_eq!(["same-origin", "none", "cross-site"].map(packed), [(true, true), (true, true), (false, false)]);
}

#[test]
fn long_delivered_inquiries_leave_the_state_but_are_still_listed_and_not_delivered_twice() {
    let mut server = Server::playing();
    let api = Api { campaign: "p".into(), ..server.api.clone() };
    api.create("CONTACT_POINTS");
    let npcs = || (0..450).map(|n| format!("n{n:03}"));
    api.import_roster(format!(
        "Character,NPC,Level,Knowledge\n{}",
        String::from_iter(npcs().map(|npc| format!("Ila,{npc},1,Tactics +3\n")))
    ))
    .unwrap();
    let deliver =
        |session, npc: &str| format!("markDelivered character=ila npc={npc} session={session} answer=a{session}");
    for session in 1..=6 {
        api.when("startSession");
        api.act(npcs().map(|npc| format!("requestInformation character=ila npc={npc} skill=Tactics dc=10 question=q")));
        api.act(npcs().filter(|npc| npc != "n007").map(|npc| deliver(session, &npc)));
        api.when("endSession");
    }
    api.when(&deliver(1, "n007"));
    server.stop();
    server.start().unwrap();
    let api = Api { campaign: "p".into(), ..server.api.clone() };

    let listed = pages(&api, "LedgerService/ListInquiries", json!({"pageSize": 333}));
    let listed = listed.iter().flat_map(|page| rows(&page["inquiries"]));
    let told = |row: &Value| format!("{} {} {}", row["session"], row["npc"], row["answer"]);
    let expected = |session: i32, npc: String| {
        let answer = (npc != "n007" || session == 1).then(|| format!("a{session}"));
        told(&json!({"session": session, "npc": npc, "answer": answer}))
    };
    assert!(listed.map(told).eq((1..=6).flat_map(|session| npcs().map(move |npc| expected(session, npc)))));
    assert_eq!(rows(&api.state()["inquiries"]).len(), 200 + 5);
    let refusal = |session, npc| api.attempt(&deliver(session, npc)).unwrap_err()["reason"].clone();
    assert_eq!([refusal(1, "n100"), refusal(1, "n007")], ["ALREADY_DELIVERED"; 2]);
    api.when("addNpc name=N100b");
    assert_eq!(refusal(1, "n100b"), "NO_INQUIRY");
    api.verify();
}

#[test]
fn a_stock_client_gets_the_start_of_a_huge_answer_on_every_try_and_can_read_the_rest() {
    let server = Server::capped();
    server.api.when("updateCharacter character=ama trustSheet.diplomacy=30");
    let contacts: String = (0..2_000).map(|n| format!("Ama,Someone with a long name {n},3\n")).collect();
    server.api.import_roster(format!("Character,NPC,Trust\n{contacts}")).unwrap();
    let mut ledger = LedgerServiceClient::new(crate::grpc::channel(&server));
    let advance = serde_json::from_value(words::request("advanceTime days=365")).unwrap();
    let advance = pb::ExecuteRequest { campaign: "c".into(), request_id: "a".into(), narrate: true, ..advance };
    let [first, again] = [0, 1].map(|_| {
        let mut request = tonic::Request::new(advance.clone());
        request.metadata_mut().insert("authorization", format!("Bearer {ADMIN}").parse().unwrap());
        wait(ledger.execute(request)).unwrap().into_inner()
    });
    assert!(first.cut && first == again && first.events.last().unwrap().sequence < first.sequence);

    let whole: pb::ExecuteResponse = serde_json::from_str(&server.run("advance 365 --json")).unwrap();
    assert!(!whole.cut && whole.events.iter().map(|event| event.sequence).eq(first.sequence + 1..=whole.sequence));
    let cookie = server.api.sign_in();
    let told = server.api.submit("/c/c/do", &cookie, &[("command", "advanceTime"), ("days", "900")]).1;
    assert!(told.contains("It is day 1631") && told.contains("The story has the rest"), "{told}");
}
