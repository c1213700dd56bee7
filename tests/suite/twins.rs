//! What holds for every redaction, tried on random campaigns.

use campaign_ledger::{pb, texts::REDACTED};
use serde_json::{Value, json};

use crate::{
    leaks::{every_method, every_page, everything, scrub, spelled_out},
    support::{
        campaigns::{BOTH, for_campaigns},
        for_seeds,
        gossip::{Answer, Gossip, TWINS},
        random::rule_set,
        server::{Api, Server},
        table::Table,
        words::{number, rows},
    },
};

fn sender(table: &Table) -> impl Fn(Value, bool) -> Answer {
    move |mut request, is_preview| {
        let answer = if is_preview {
            table.call::<pb::PreviewAmendmentRequest>(request).map(|answer| json!(answer))
        } else {
            request["narrate"] = json!(true);
            table.call::<pb::ExecuteRequest>(request).map(|answer| json!(answer))
        };
        answer.map_err(|error| json!([error.refusal.reason(), error.message]))
    }
}

fn scrubbed(mut value: Value) -> Value {
    scrub(&mut value);
    value
}

/// The state and the story, up to an event.
fn seen_by(table: &Table, head: u64) -> Value {
    let page =
        |after| table.ask::<pb::ListEventsRequest>(&format!("narrate=true pageSize=1000 afterSequence={after}")).events;
    let events = (0..head).step_by(1_000).flat_map(page).filter(|event| event.sequence <= head);
    scrubbed(json!({"state": table.game(), "events": Vec::from_iter(events)}))
}

#[track_caller]
fn assert_alike(ours: &Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_alike(ours, theirs));
        }
        (Value::Object(fields), Value::Object(others)) if fields.keys().eq(others.keys()) => {
            fields.iter().for_each(|(name, ours)| assert_alike(ours, &others[name]));
        }
        _ => assert_eq!(ours, theirs),
    }
}

#[test]
fn twins_that_differ_only_in_redacted_words_give_the_gm_the_same_answers_whatever_is_guessed() {
    let mut compared = 0;
    for_campaigns(BOTH, 3, 260, |rule_set, steps| {
        let mut tables = TWINS.map(|_| Table::new(rule_set, ""));
        let mut gossips = TWINS.map(Gossip::new);
        for (place, rng) in steps.into_iter().enumerate() {
            let seed = rand::RngExt::random::<u64>(&mut { rng });
            let [ours, theirs] = [0, 1].map(|twin| {
                let rng = &mut rand::SeedableRng::seed_from_u64(seed);
                let answers = gossips[twin].step(rng, &tables[twin].state(), &sender(&tables[twin]));
                scrubbed(json!(answers))
            });
            if gossips[0].is_all_redacted() {
                assert_alike(&ours, &theirs);
                compared += 1;
            }
            // Some words are redacted at once, and some only after they have been copied.
            if place % 80 < 40 || seed.is_multiple_of(15) {
                gossips.iter_mut().zip(&tables).for_each(|(gossip, table)| gossip.redact_all(&sender(table)));
            }
        }
        gossips.iter_mut().zip(&tables).for_each(|(gossip, table)| gossip.redact_all(&sender(table)));
        let head = tables[0].state().sequence;
        let live = seen_by(&tables[0], head);
        assert_alike(&live, &seen_by(&tables[1], head));
        tables[0].restart();
        assert_alike(&live, &seen_by(&tables[0], head));
        assert!(tables[0].ask::<pb::VerifyCampaignRequest>("").ok);
        let stored = String::from_utf8_lossy(&tables[0].export()).into_owned();
        assert!(!stored.contains(REDACTED), "a marker is stored");
    });
    assert!(compared > 500, "{compared}");
}

/// Requests that try each guess, and each stand-in, wherever a string goes.
fn guesses(api: &Api, gossip: &Gossip) -> Vec<(String, Value)> {
    let texts =
        gossip.private.iter().take(8).flat_map(|private| [private.guess(), format!("redacted-{}", private.sequence)]);
    let mut seen = Vec::new();
    for text in texts.chain([TWINS[0].into(), REDACTED.into()]) {
        for method in pb::POOL.services().flat_map(|service| service.methods().collect::<Vec<_>>()) {
            let name = format!("{}/{}", method.parent_service().name(), method.name());
            let is_text = |field: &prost_reflect::FieldDescriptor| field.kind() == prost_reflect::Kind::String;
            let reads = ["Get", "List", "Explain", "Search", "Resolve", "ExportRolls"]
                .iter()
                .any(|verb| method.name().starts_with(verb));
            for field in method.input().fields().filter(|field| reads && is_text(field) && field.name() != "campaign") {
                let mut request = json!({field.json_name(): if field.is_list() { json!([text]) } else { json!(text) }});
                if method.name() == "ResolveName" {
                    request["kind"] = json!("NAME_KIND_TASK");
                }
                let answer = match method.is_server_streaming() {
                    true => api.stream(&name, request).collect(),
                    false => api.call(&name, request).unwrap_or_else(|error| error),
                };
                seen.push((name.clone(), answer));
            }
        }
    }
    seen
}

#[test]
fn twins_that_differ_only_in_redacted_words_look_the_same_through_every_method_and_page() {
    for_seeds(2, |seed, _| {
        let [ours, theirs] = TWINS.map(|twin| {
            let server = Server::started(&[]);
            let api = &server.api;
            let send = |request, is_preview| {
                api.call(if is_preview { "AuditService/PreviewAmendment" } else { "LedgerService/Execute" }, request)
            };
            api.create(rule_set(seed * 2));
            let rng = &mut rand::SeedableRng::seed_from_u64(seed);
            let mut gossip = Gossip::new(twin);
            for step in 1..=150 {
                gossip.step(rng, &serde_json::from_value(api.state()).unwrap(), &send);
                if step % 30 == 0 {
                    gossip.redact_all(&send);
                }
            }
            assert!(gossip.private.len() > 5);
            let mut seen = everything(&server, "PLAYER");
            seen.extend(guesses(&api.invite("role=ROLE_VIEWER").0, &gossip));
            seen.extend(guesses(api, &gossip));
            let (gm, _) = api.invite("role=ROLE_GM");
            seen.extend(
                every_page(&api.state(), &gm, &gm.sign_in())
                    .into_iter()
                    .filter(|(page, _)| !page.ends_with("/settings")),
            );
            // The GM's own archive has the words.
            seen.extend(
                every_method(&api.state(), &gm, None)
                    .into_iter()
                    .filter(|(route, _)| !route.ends_with("ExportArchive")),
            );
            // Tokens are random, and backups go by the clock.
            seen.retain(|(route, _)| !route.starts_with("AccessService/") && !route.ends_with("GetBackupStatus"));
            seen
        });
        assert_eq!(ours.len(), theirs.len());
        for ((route, ours), (_, theirs)) in ours.into_iter().zip(theirs) {
            assert!(!spelled_out(&theirs).contains(TWINS[1]), "{route}: {theirs}");
            // An archive is all hashes and times.
            if !route.ends_with("ExportArchive") {
                assert_eq!(scrubbed(ours), scrubbed(theirs), "{route}");
            }
        }
    });
}

/// Puts one sign in the place of a command's words, of their marker and of their stand-in.
fn without(value: &Value, words: &str, stand_in: &str) -> Value {
    match value {
        Value::String(text) => {
            let mut text = text.replace(REDACTED, "§").replace(stand_in, "§");
            for count in (1..10).rev() {
                text = text.replace(&format!("{words}{count}"), "§");
            }
            json!(text)
        }
        Value::Array(items) => {
            let mut items = Vec::from_iter(items.iter().map(|item| without(item, words, stand_in)));
            // Rows are in the order of their ids.
            if items.iter().all(|item| !item["id"].is_null()) {
                items.sort_by_key(Value::to_string);
            }
            json!(items)
        }
        Value::Object(fields) => {
            // Why a command was dropped may quote its words, so it is told by its reason alone.
            let is_dropped = fields.contains_key("commandDropped");
            let kept = fields.iter().filter(|(name, _)| *name != "message" && !(is_dropped && *name == "story"));
            kept.map(|(name, value)| (name.clone(), without(value, words, stand_in))).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn a_redaction_changes_nothing_but_its_own_words_and_a_lift_restores_all() {
    let mut copies = 0;
    for_campaigns(BOTH, 2, 220, |rule_set, steps| {
        let table = Table::new(rule_set, "");
        let mut gossip = Gossip::new(TWINS[0]);
        for mut rng in steps {
            gossip.step(&mut rng, &table.state(), &sender(&table));
        }
        let head = table.state().sequence;
        let readers = [table.clone(), table.invite("VIEWER", "")];
        let seen = || json!(readers.each_ref().map(|reader| seen_by(reader, head)));
        let before = seen();
        for private in &gossip.private {
            let words = format!("{}{}w", TWINS[0], private.number);
            let stand_in = format!("redacted-{}", private.sequence);
            table.when(&private.redaction());
            let after = seen();
            assert!(!after.to_string().contains(&words), "#{} still shows", private.sequence);
            assert_alike(&without(&before, &words, &stand_in), &without(&after, &words, &stand_in));
            table.when(&format!("{} lift=true", private.redaction()));
            assert_alike(&before, &seen());
            let is_copy = |event: &&Value| {
                event.to_string().contains(&words) && number(&event["commandSequence"]) != private.sequence
            };
            copies += rows(&before[0]["events"]).iter().filter(is_copy).count();
        }
    });
    assert!(copies > 30, "{copies}");
}
