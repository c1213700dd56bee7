//! Nothing secret reaches the table, by any route.

use base64::{Engine, prelude::BASE64_STANDARD};
use campaign_ledger::pb;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{
    for_seeds,
    random::{Dealer, SECRETS, Secrets, rule_set},
    server::{Api, Server},
    words::{self, number, rows},
};

/// Plays a random game, with amendments, reverts, undos and redos that carry the secret word too.
fn play(seed: u64, secrets: Secrets) -> Server {
    let (server, rng) = (Server::started(&[]), &mut StdRng::seed_from_u64(seed));
    server.api.create(rule_set(seed));
    for step in 0..160 {
        let state: pb::State = serde_json::from_value(server.api.state()).unwrap();
        let _may_be_refused =
            server.api.call("LedgerService/Execute", Dealer { rng, state: &state, secrets }.request());
        if step % 20 == 19 {
            let (word, sequence) = (secrets.word, rng.random_range(state.sequence * 3 / 4..state.sequence));
            let fields = format!(
                "sequence={sequence} skipNewDecay=true holdNewTasks=true gmNote={word} replacement.addNpc.npc=z{step}{word} replacement.addNpc.name={word}"
            );
            if server
                .api
                .call("AuditService/PreviewAmendment", json!({"amendment": words::object(&fields)}))
                .is_ok_and(|preview| preview["newRolls"].is_null())
            {
                let amended = server.api.when(&format!("amend {fields}"));
                server.api.when(&format!("revertAmendment sequence={}", amended["sequence"]));
                server.api.when("redo");
            }
            server.api.when(&format!("addNpc npc=y{step}{word} name={word}"));
            let undos = [format!("undo reason={word}"), "undo".into(), "undo".into()];
            let redos = ["redo".into(), "redo".into(), format!("redo reason={word}")];
            undos.iter().chain(&redos).for_each(|command| drop(server.api.when(command)));
            server.api.when(&format!("openDispute sequence={sequence} claim=why"));
            let noted = server.api.when(&format!("addNote text='private {step}' gmText='{word} {step}'"));
            server.api.when(&format!("redactEvent sequence={} reason=oops", noted["sequence"]));
        }
    }
    server
}

fn ids(state: &Value, part: &str) -> Vec<String> {
    Vec::from_iter(rows(&state[part]).iter().map(|row| row["id"].as_str().unwrap().to_owned()))
}

/// Every id that the GM has for an NPC.
fn npc_ids(state: &Value) -> Vec<String> {
    let former = rows(&state["npcs"]).iter().flat_map(|row| rows(&row["formerIds"]));
    ids(state, "npcs").into_iter().chain(former.map(|id| id.as_str().unwrap().into())).collect()
}

/// Every method with every kind of argument, or given `as_table` only the reads that take it. Errors count as answers.
pub fn every_method(state: &Value, api: &Api, as_table: Option<bool>) -> Vec<(String, Value)> {
    let (characters, npcs, head) = (ids(state, "characters"), npc_ids(state), number(&state["sequence"]));
    let mut arguments = vec![
        json!({}),
        json!({"withSecrets": true}),
        json!({"sinceLast": true}),
        json!({"checkpoint": api.call("AuditService/GetCheckpoint", json!({})).unwrap()["checkpoint"]}),
        json!({"pageSize": 1000}),
        json!({"days": 60}),
        json!({"fromDay": 1}),
        json!({"pageSize": 1000, "narrate": true}),
    ];
    // Parts of both secret words, and of much that is public.
    arguments.extend(["zzy", "another", "e", "n"].map(|text| json!({"text": text})));
    arguments.extend(["", "zzy", "z", "y", "n"].map(|text| json!({"kind": "NAME_KIND_NPC", "text": text})));
    arguments.extend([json!({"kind": "NAME_KIND_TASK"}), json!({"character": characters[0]})]);
    arguments.extend(pb::event::Body::NAMES.iter().map(|kind| json!({"kinds": [kind]})));
    arguments.extend((1..=head).map(|sequence| json!({"sequence": sequence})));
    arguments.extend(
        (1..head)
            .step_by(17)
            .flat_map(|at| [json!({"asOfSequence": at}), json!({"fromSequence": at}), json!({"oldSize": at})]),
    );
    let lists = ["tasks", "links", "attention", "requests", "debts", "relationships", "connections", "inquiries"];
    arguments.extend([json!({"part": {"lists": lists}}), json!({"part": {"lists": ["characters", "npcs"]}})]);
    arguments.extend(npcs.iter().map(|npc| json!({"part": {"lists": lists, "npcs": [npc]}})));
    arguments.extend((1..4).map(|session| json!({"session": session})));
    arguments.extend(npcs.iter().map(|npc| json!({"character": characters[0], "npc": npc})));

    if let Some(as_table) = as_table {
        arguments.iter_mut().for_each(|request| request["asTable"] = json!(as_table));
    }

    let mut seen = Vec::new();
    for method in pb::POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
        let name = format!("{}/{}", method.parent_service().name(), method.name());
        let takes = |request: &&Value| {
            request.as_object().unwrap().keys().all(|field| method.input().get_field_by_json_name(field).is_some())
        };
        let is_left_out = as_table.is_some() && method.name() == "Execute";
        for request in arguments.iter().filter(takes).filter(|_| !is_left_out) {
            let answer = match (
                method.is_server_streaming() || method.is_client_streaming(),
                method.input().get_field_by_name("campaign"),
            ) {
                (true, _) => api.stream(&name, request.clone()).take(head as usize).collect(),
                (_, Some(_)) => api.call(&name, request.clone()).unwrap_or_else(|error| error),
                _ => api.send(&name, request).unwrap_or_else(|error| error),
            };
            seen.push((name.clone(), answer));
        }
    }
    let mut by_action = api.stream("LedgerService/WatchEvents", json!({"byAction": true, "asTable": as_table}));
    while seen.last().is_some_and(|(_, last)| last["action"]["lastSequence"] != state["sequence"]) {
        seen.push(("by action".to_owned(), by_action.next().unwrap()));
    }
    seen
}

pub fn every_page(state: &Value, api: &Api, cookie: &str) -> Vec<(String, Value)> {
    let (characters, npcs, head) = (ids(state, "characters"), npc_ids(state), number(&state["sequence"]));
    let mut pages = Vec::from_iter(
        [
            "",
            "/contacts",
            "/ask",
            "/audit",
            "/story",
            "/luck",
            "/luck/all",
            "/verification",
            "/contacts?find=e",
            "/contacts?tag=docks",
            "/web",
            "/web?at=60",
            "/find?q=zzy",
            "/find?q=another",
            "/find?q=e",
            "/forecast",
            "/download/range?secrets=true",
            "/download/range",
            "/options?of=tag",
            "/options?of=npc",
            "/options?of=task",
            "/options?of=proposeTask",
            "/disputes",
            "/settings",
            "/revoke",
            "/head",
            "?at=40",
            "/amend/30",
            "/download/roster",
            "/download/rolls",
            "/download/chronicle?secrets=true",
        ]
        .map(String::from),
    );
    pages.extend(pb::command::Kind::NAMES.iter().map(|command| format!("/do/{command}")));
    pages.extend(npcs.iter().map(|npc| format!("/contacts/{}/{npc}", characters[0])));
    pages.extend(npcs.iter().map(|npc| format!("/npcs/{npc}")));
    pages.extend((1..=head).step_by(3).map(|sequence| format!("/audit/{sequence}")));
    Vec::from_iter(
        pages
            .iter()
            .map(|page| (format!("console {page}"), json!(api.get(&format!("/c/c{page}"), ("cookie", cookie)).1))),
    )
}

/// Every method, and every page of the console.
pub fn everything(server: &Server, role: &str) -> Vec<(String, Value)> {
    let state = server.api.state();
    let ids = |part: &str| ids(&state, part);
    let (characters, npcs) = (ids("characters"), npc_ids(&state));
    let own = if role == "PLAYER" { characters.join(",") } else { String::new() };
    let (api, _) = server.api.invite(&format!("name=Guest role=ROLE_{role} characters=[{own}]"));
    let mut seen = every_method(&state, &api, None);
    seen.extend(commands(&api, &characters, &npcs, &ids("tasks")));

    let cookie = api.sign_in();
    seen.extend(every_page(&state, &api, &cookie));
    let fields = [("sequence", "30"), ("roll", "character"), ("change", "void"), ("reason", "r"), ("point", "30")];
    for form in [
        "reroll", "level-up", "preview", "amend", "house-rule-from", "verification", "checkpoint", "party", "several",
        "copy", "delete",
    ] {
        seen.push(("console".to_owned(), json!(api.submit(&format!("/c/c/{form}"), &cookie, &fields))));
    }
    // The stakes of each command, for each subject that it could have.
    for command in pb::command::Kind::NAMES {
        let subjects = npcs
            .iter()
            .map(|npc| ("npc", npc.clone()))
            .chain(ids("tasks").into_iter().take(4).map(|task| ("task", task)));
        for (field, id) in subjects {
            let fields = [("command", *command), ("character", &characters[0]), ("level", "1"), (field, &id)];
            seen.push(("console".to_owned(), json!(api.submit("/c/c/odds", &cookie, &fields))));
        }
    }
    assert_eq!(server.api.state(), state);
    seen
}

fn commands(api: &Api, characters: &[String], npcs: &[String], tasks: &[String]) -> Vec<(String, Value)> {
    let about = |npc: &String| {
        [
            "acquireContact level=3",
            "deepenContact",
            "requestService type=Legal description=x",
            "declareActivation",
            "makeRequest kind=REQUEST_KIND_VISIT",
        ]
        .map(|line| format!("{line} character={} npc={npc}", characters[0]))
    };
    let check = |line: String| {
        api.call(
            "LedgerService/Execute",
            json!({"command": words::request(&line)["command"], "validateOnly": true, "narrate": true}),
        )
        .unwrap_or_else(|error| error)
    };
    npcs.iter()
        .flat_map(about)
        .chain(tasks.iter().map(|task| format!("negotiate task={task}")))
        .map(|line| ("a command".to_owned(), check(line)))
        .collect()
}

/// An answer as text, with its bytes fields decoded.
pub fn spelled_out(value: &Value) -> String {
    match value {
        Value::String(text) => {
            format!("{text} {}", String::from_utf8_lossy(&BASE64_STANDARD.decode(text).unwrap_or_default()))
        }
        Value::Array(items) => items.iter().map(spelled_out).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("\"{name}\":{}", spelled_out(value))).collect()
        }
        other => other.to_string(),
    }
}

#[test]
fn a_marker_in_every_secret_field_is_found_by_nobody_but_the_gm_who_as_the_table_gets_what_a_viewer_does() {
    let secret_fields = [
        "cr", "gmModifier", "skillBonus", "gearValue", "minimumRisk", "challengeLevel", "capability", "species",
        "attention", "checkDetailed", "commandDropped", "actionDetailed", "amendmentDetailed", "field", "fieldValue",
        "zeroTotalTerms", "zeroAgainstTerms", "revertible", "secretTags", "gmResult", "formerIds", "npcIdChanged",
        "redactionDetailed", "fading", "secretStory",
    ];
    for_seeds(2, |seed, _| {
        // The two seeds play the two rule sets.
        let server = play(seed * 2, SECRETS);
        assert!(server.api.events().is_ok_and(|events| json!(events).to_string().matches(SECRETS.word).count() > 10));
        for (route, answer) in ["PLAYER", "VIEWER"].into_iter().flat_map(|role| everything(&server, role)) {
            let text = spelled_out(&answer);
            let found = secret_fields.iter().find(|field| text.contains(&format!("\"{field}\":")));
            assert!(!text.contains(SECRETS.word) && found.is_none(), "{route} gives away {found:?}: {answer}");
        }

        let (state, (viewer, _)) = (server.api.state(), server.api.invite("role=ROLE_VIEWER"));
        let as_table = every_method(&state, &server.api, Some(true));
        assert!(as_table.len() > 500);
        as_table
            .into_iter()
            .zip(every_method(&state, &viewer, Some(false)))
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    });
}

/// Takes out what differs between any two servers: times, salts and hashes, and random ids.
pub fn scrub(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            let random = [
                "recordTime", "expireTime", "root", "hashes", "leaf", "salt", "checkpoint", "verifierKey", "tokenId",
                "identity", "campaignIdentity", "path",
            ];
            fields.retain(|name, _| !random.contains(&name.as_str()));
            // A page token ends with its campaign's identity.
            if let Some(Value::String(token)) = fields.get_mut("nextPageToken") {
                token.truncate(token.find('~').unwrap_or(token.len()));
            }
            fields.values_mut().for_each(scrub);
        }
        Value::Array(items) => items.iter_mut().for_each(scrub),
        Value::String(text) => {
            if let Some(end) = text.find(" UTC") {
                text.replace_range(end - 19..end, "");
            }
        }
        _ => {}
    }
}

#[test]
fn two_campaigns_that_differ_only_in_secrets_look_the_same_to_a_player() {
    for_seeds(2, |seed, _| {
        let servers =
            [SECRETS, Secrets { word: "quite-another-secret", shift: 7 }].map(|secrets| play(seed * 2, secrets));
        assert_ne!(servers[0].api.state(), servers[1].api.state());
        let [ours, theirs] = servers.each_ref().map(|server| everything(server, "PLAYER"));
        assert_eq!(ours.len(), theirs.len());
        // An archive is all hashes and times, so it is compared by its events' sizes.
        for ((route, mut ours), (_, mut theirs)) in
            ours.into_iter().zip(theirs).filter(|((route, _), _)| !route.ends_with("ExportArchive"))
        {
            scrub(&mut ours);
            scrub(&mut theirs);
            assert_eq!(ours, theirs, "{route}");
        }
        let [ours, theirs] = servers.each_ref().map(|server| {
            server.run("export --for-table --output table.ledger");
            let archive = campaign_ledger::exchange::archive::Archive::open(
                std::fs::File::open(server.home.path().join("table.ledger")).unwrap(),
                0,
            )
            .unwrap();
            let entries = archive.reader.history.entries(1, archive.reader.head()).map(Result::unwrap);
            Vec::from_iter(entries.map(|entry| {
                (
                    entry.stored.record.as_ref().map(prost::Message::encoded_len),
                    Vec::from_iter(entry.stored.events.iter().map(prost::Message::encoded_len)),
                )
            }))
        });
        assert_eq!(ours, theirs);
    });
}
