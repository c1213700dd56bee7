//! No page passes 300 KB, even where every name, text and list is as long as it may be.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{
    server::{Api, Server},
    words::{number, rows},
};

const PAGE_BYTES: usize = 300_000;

/// So many characters, of the one that HTML makes the most of. `n` tells it from others.
fn long(characters: usize, n: usize) -> String {
    format!("{:\"<characters$}", format!("w{n}"))
}

fn longest_list(from: usize) -> Vec<String> {
    (from..from + 200).map(|n| long(200, n)).collect()
}

fn play(api: &Api, commands: impl IntoIterator<Item = Value>) {
    for some in Vec::from_iter(commands).chunks(15) {
        let steps = Value::from_iter(some.iter().map(|command| json!({"command": command})));
        let answer = api.call("LedgerService/Execute", json!({"steps": steps})).unwrap();
        assert_eq!(answer["skipped"], Value::Null);
    }
}

/// The first few characters and NPCs all know each other.
const FEW: usize = 13;

fn each_pair(command: impl Fn(String, String, usize) -> Value) -> Vec<Value> {
    let pairs = (0..FEW).flat_map(|n| [(0, n), (n + 1, 0)]).enumerate();
    pairs.map(|(n, (character, npc))| command(format!("c{character}"), format!("n{npc}"), n)).collect()
}

fn largest_campaign(api: &Api, rule_set: &str) -> Api {
    let (text, short_text) = (long(10_000, 0), long(1_000, 0));
    let months = Vec::from_iter(longest_list(0).into_iter().map(|name| json!({"name": name, "days": 30})));
    let calendar = json!({"name": long(200, 0), "era": long(200, 0), "months": months, "start": {"year": 1, "month": 1, "day": 1}});
    let creation = json!({"name": long(200, 0), "ruleSet": format!("RULE_SET_{rule_set}"), "calendar": calendar});
    api.call("LedgerService/CreateCampaign", creation).unwrap();
    let invite = |role: &str, characters: &[&str]| {
        let request = json!({"name": long(200, 0), "role": role, "characters": characters});
        let token = api.call("AccessService/CreateToken", request).unwrap()["token"].as_str().unwrap().into();
        Api { token, ..api.clone() }
    };
    let gm = &invite("ROLE_GM", &[]);
    play(gm, (0..250).map(|n| json!({"addCharacter": {"character": format!("c{n}"), "name": long(200, n)}})));
    let persona = |n| json!({"tags": [long(200, n), long(10, n)], "secretTags": [long(10, n + 1_000)]});
    play(
        gm,
        (0..110).map(|n| json!({"addNpc": {"npc": format!("n{n}"), "name": long(200, n), "persona": persona(n)}})),
    );
    let persona = json!({"description": text, "tags": longest_list(0), "secretTags": longest_list(200)});
    let bonuses = BTreeMap::from_iter(longest_list(0).into_iter().map(|name| (name, 3)));
    let mut npc = json!({"npc": "n0", "notes": text, "persona": persona});
    match rule_set {
        "TRUST" => npc["trustSheet"] = json!({"skills": bonuses, "types": longest_list(0)}),
        _ => npc["pointsSheet"] = json!({"knowledge": bonuses, "types": longest_list(0), "species": long(200, 0)}),
    }
    play(gm, [json!({"updateNpc": npc}), json!({"startSession": {}})]);
    if rule_set == "TRUST" {
        play_trust(gm)
    } else {
        play_points(gm)
    }

    play(
        gm,
        each_pair(
            |character, npc, _| json!({"addNote": {"character": character, "npc": npc, "text": text, "gmText": text}}),
        ),
    );
    play(
        gm,
        each_pair(
            |character, npc, _| json!({"recordDebt": {"character": character, "npc": npc, "favor": short_text, "reason": short_text}}),
        ),
    );
    play(
        gm,
        (1..40).map(
            |n| json!({"linkNpcs": {"npc": "n0", "other": format!("n{n}"), "relation": long(200, n), "public": true}}),
        ),
    );
    let request = |n| json!({"makeRequest": {"character": format!("c{}", n % 3), "npc": "n0", "kind": "REQUEST_KIND_QUESTION", "text": short_text}});
    play(gm, (0..30).map(request));
    for n in 0..30 {
        let command = json!({"openDispute": {"dispute": format!("d{n}"), "sequence": 2, "claim": text}});
        gm.call("LedgerService/Execute", json!({"command": command})).unwrap();
        if n % 2 == 0 {
            let command = json!({"resolveDispute": {"dispute": format!("d{n}"), "ruling": text}});
            gm.call("LedgerService/Execute", json!({"command": command})).unwrap();
        }
        invite("ROLE_PLAYER", &["c0", "c1", "c2"]);
    }
    invite("ROLE_PLAYER", &["c0", "c1", "c2"])
}

fn play_trust(gm: &Api) {
    let text = long(10_000, 0);
    play(gm, each_pair(|character, npc, _| json!({"grantContact": {"character": character, "npc": npc, "trust": 3}})));
    let aid = Vec::from_iter((1..200).map(|n| format!("c{n}")));
    let visit =
        json!({"character": "c0", "npc": "n0", "note": text, "modifier": 1, "modifierReason": text, "aid": aid});
    play(gm, [json!({"recordInteraction": visit})]);
    for round in 0..2 {
        let task = |character, npc, n| {
            let id = format!("t{}", 100 * round + n);
            json!({"proposeTask": {"task": id, "character": character, "npc": npc, "description": long(10_000, n), "favor": text, "risk": 1, "skillBonus": 0}})
        };
        play(gm, each_pair(task));
    }
    play(
        gm,
        each_pair(|_, _, n| json!({"negotiate": {"task": format!("t{n}"), "modifier": 100, "modifierReason": text}})),
    );
}

fn play_points(gm: &Api) {
    let text = long(10_000, 0);
    let talents = Vec::from_iter(longest_list(0).into_iter().map(|name| json!({"name": name, "tree": name})));
    let sheet = json!({"trainedSkills": longest_list(0), "feats": longest_list(0), "titles": longest_list(0), "talents": talents});
    play(gm, [json!({"updateCharacter": {"character": "c0", "pointsSheet": sheet}})]);
    play(gm, [json!({"makeRequest": {"character": "c9", "kind": "REQUEST_KIND_SHEET", "pointsSheet": sheet}})]);
    for grant in each_pair(
        |character, npc, _| json!({"grantConnection": {"character": character, "npc": npc, "level": 2, "types": longest_list(0)}}),
    ) {
        play(gm, [grant]);
    }
    let ask = |character, npc, _| json!({"requestService": {"character": character, "npc": npc, "type": long(200, 0), "description": text}});
    play(gm, each_pair(ask).into_iter().skip(1));
    play(
        gm,
        [
            json!({"requestInformation": {"character": "c0", "npc": "n0", "skill": long(200, 0), "dc": 10, "question": text}}),
        ],
    );
}

/// Follows links from some pages, to one page of each sort, and gives the size of each.
fn crawl(api: &Api, mut waiting: Vec<String>) -> BTreeMap<String, usize> {
    let (cookie, home) = (api.sign_in(), format!("/c/{}", api.campaign));
    waiting = waiting.iter().map(|path| format!("{home}{path}")).collect();
    let mut sorts = BTreeSet::new();
    let mut sizes = BTreeMap::new();
    while let Some(address) = waiting.pop() {
        let (status, html) = api.get(&address, ("cookie", &cookie));
        assert!(status == 200, "{address}: {status}");
        let links =
            html.split(" href=\"").skip(1).map(|rest| rest.split(['"', '#']).next().unwrap().replace("&amp;", "&"));
        for link in links.filter(|link| link.starts_with(&home) && !link.contains("/download/")) {
            // Pages are of one sort if they differ only in numbers, or before their last choice.
            let (path, choice) = (link.split('?').next().unwrap(), link.rsplit(['?', '&']).next().unwrap());
            let sort = format!("{path} {}", choice.split('=').next().unwrap()).replace(char::is_numeric, "");
            if sorts.insert(sort) {
                waiting.insert(0, link);
            }
        }
        sizes.insert(address, html.len());
    }
    sizes
}

fn check(rule_set: &str) {
    let server = Server::started(&[]);
    let player = largest_campaign(&server.api, rule_set);
    let kind = |event: &Value| String::from_iter(event.as_object().unwrap().keys().cloned());
    let longest_first = |event: &&Value| event.to_string().len();
    let events = server.api.events().unwrap();
    let mut events = Vec::from_iter(&events);
    events.sort_by_cached_key(longest_first);
    let longest = BTreeMap::from_iter(events.into_iter().map(|event| (kind(event), number(&event["sequence"]))));

    let shared =
        ["", "/find?q=w", "/npcs/n0", "/contacts/c0/n0", "/do/makeRequest?character=c0&kind=REQUEST_KIND_SHEET"];
    let shared = Vec::from_iter(
        shared.map(String::from).into_iter().chain(longest.values().map(|event| format!("/audit/{event}"))),
    );
    let rulings = |event| ["", "&insert=negotiate"].map(|more| format!("/amend/{event}?dispute=d1{more}"));
    let mut gms = Vec::from_iter(longest.values().flat_map(rulings));
    gms.extend(["/do/updateNpc?npc=n0", "/do/updateCharacter?character=c0", "/forecast"].map(String::from));
    let sizes = [crawl(&server.api, [&shared[..], &gms].concat()), crawl(&player, shared)];
    let too_large = Vec::from_iter(sizes.iter().flatten().filter(|(_, size)| **size > PAGE_BYTES));

    assert!(too_large.is_empty() && sizes[0].len() > 80, "of {} pages: {too_large:?}", sizes[0].len());
}

#[test]
fn every_page_is_small_under_trust_and_risk() {
    check("TRUST");
}

#[test]
fn every_page_is_small_under_contact_points() {
    check("CONTACT_POINTS");
}

#[test]
fn a_field_that_a_form_has_no_room_for_stays_as_it_is_and_can_be_edited_alone() {
    let Server { api, .. } = &Server::playing();
    let (text, tags) = (long(10_000, 0), longest_list(0));
    let npc = json!({"name": "Hale", "notes": text, "persona": {"description": long(9_000, 0), "tags": tags}});
    let added = api.call("LedgerService/Execute", json!({"command": {"addNpc": npc}})).unwrap()["sequence"].clone();
    let added = added.as_str().unwrap();
    let cookie = api.sign_in();
    for (page, prefix) in [("/do/updateNpc?npc=hale".into(), ""), (format!("/amend/{added}?change=edit"), "edit.")] {
        let shown = |more: &str| {
            let html = api.get(&format!("/c/c{page}{more}"), ("cookie", &cookie)).1;
            assert!(html.contains("too long for a page") && html.contains("Edit that"));
            ["notes", "persona.description", "persona.tags"]
                .map(|field| html.contains(&format!("name=\"{prefix}{field}\"")))
        };
        assert_eq!([shown(""), shown("&first=notes")], [[false, true, false], [true, false, false]]);
    }
    let renaming =
        [("sequence", added), ("change", "edit"), ("edit.name", "Hal"), ("edit.npc", "hale"), ("reason", "a slip")];
    let preview = api.submit("/c/c/preview", &cookie, &renaming).1;
    let previewed = preview.split("name=\"previewed\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(api.submit("/c/c/amend", &cookie, &[&renaming[..], &[("previewed", previewed)]].concat()).0, 200);
    let state = api.state();
    let hale = rows(&state["npcs"]).iter().find(|row| row["id"] == "hale").unwrap();
    assert_eq!([&hale["name"], &hale["notes"], &hale["persona"]["tags"]], [&json!("Hal"), &json!(text), &json!(tags)]);
}
