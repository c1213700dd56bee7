//! Seeded mutation of sound input, through every reader that this project wrote. Any panic fails the test.

use std::io::Write;

use campaign_ledger::{
    calendar::{self, Near},
    exchange::{archive, roster, sheet},
    ledger::{Entry, ROOT_BYTES},
    pb,
    proof::{Checkpoint, Frontier},
    rulesets::Game,
};
use prost::Message;
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::support::{
    for_seeds,
    model::{Model, deal, new_game, play, play_randomly},
    random::rule_set,
    table::Table,
    wait,
};

fn mutated(rng: &mut StdRng, sound: &[u8]) -> Vec<u8> {
    let tokens: [&[u8]; 12] = [
        b"\"",
        b",",
        b"\n",
        b"\r",
        b"-",
        b"<",
        b"&#",
        b"\xef\xbb\xbf",
        "語".as_bytes(),
        b"2147483647",
        b"\xff\xff\xff\xff\x07",
        b"\0",
    ];
    let mut bytes = sound.to_vec();
    for _ in 0..rng.random_range(1..=3) {
        let at = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(at + rng.random_range(1..12));
        match rng.random_range(0..6) {
            0 => drop(bytes.drain(at..end)),
            1 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            2 => drop(bytes.splice(at..at, tokens.choose(rng).unwrap().to_vec())),
            _ => bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << rng.random_range(0..8)),
        }
    }
    bytes
}

/// Sets one number in a message, at any depth, to an extreme.
fn with_extreme<M: serde::Serialize + serde::de::DeserializeOwned>(rng: &mut StdRng, message: &M) -> Option<M> {
    fn numbers<'a>(value: &'a mut serde_json::Value, found: &mut Vec<&'a mut serde_json::Value>) {
        match value {
            serde_json::Value::Number(_) => found.push(value),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| numbers(item, found)),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| numbers(field, found)),
            _ => {}
        }
    }
    let (mut json, mut found) = (serde_json::to_value(message).ok()?, Vec::new());
    numbers(&mut json, &mut found);
    let place = rng.random_range(0..found.len().max(1));
    **found.get_mut(place)? = (*[i32::MIN, -1, 0, 1_000_000_000, i32::MAX].choose(rng)?).into();
    serde_json::from_value(json).ok()
}

/// A workbook with one of its parts mutated, and packed again.
fn mutated_workbook(rng: &mut StdRng, sound: &[u8]) -> Vec<u8> {
    let (mut from, mut to) = (
        zip::ZipArchive::new(std::io::Cursor::new(sound)).unwrap(),
        zip::ZipWriter::new(std::io::Cursor::new(Vec::new())),
    );
    for part in 0..from.len() {
        let mut part = from.by_index(part).unwrap();
        let (name, mut bytes) = (String::from_utf8_lossy(part.name_raw()).into_owned(), Vec::new());
        std::io::Read::read_to_end(&mut part, &mut bytes).unwrap();
        if !name.contains("theme") && !name.contains("docProps") {
            to.start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
            to.write_all(&if rng.random_ratio(1, 6) { mutated(rng, &bytes) } else { bytes }).unwrap();
        }
    }
    to.finish().unwrap().into_inner()
}

#[test]
fn no_roster_sheet_calendar_date_or_checkpoint_panics_its_reader() {
    let (csv, toml) =
        (include_str!("../../docs/samples/roster-trust.csv"), include_str!("../../docs/samples/calendar.toml"));
    let (workbook, checkpoint) =
        (crate::rosters::workbook(csv), Table::new("TRUST", "").ask::<pb::GetCheckpointRequest>("").checkpoint);
    let read_calendar = |file: &str| calendar::read_file(file.as_bytes(), None, &mut Vec::new());
    let creation =
        pb::CreateCampaignRequest { name: "c".into(), rule_set: pb::RuleSet::Trust.into(), ..Default::default() };
    let (game, _) = campaign_ledger::rulesets::Game::create(&creation).unwrap();
    let mut accepted = [0; 14];
    for_seeds(1_000, |_, rng| {
        let mut text = |sound: &str| String::from_utf8_lossy(&mutated(rng, sound.as_bytes())).into_owned();
        let calendar = read_calendar(&text(toml)).or_else(|_| read_calendar(toml)).unwrap();
        let results = [
            calendar::read_day(Some(&calendar), &text("3rd of High Sun 813 AT"), Near::Before(9))
                .map(|day| calendar::show(Some(&calendar), day))
                .is_ok(),
            calendar::gregorian_from(&text("2024-02-29")).is_ok(),
            Checkpoint::parse(&text(&checkpoint)).is_ok(),
            read_calendar(&text(r#"{"months":[{"name":"A","days":9}],"intercalary":[{"name":"B","after":"A"}]}"#))
                .is_ok(),
            campaign_ledger::exchange::typed::bonuses(
                &text("Lore (a, b) +8 (+1 é), \"X\" –2 / Y [3]"),
                &mut Vec::new(),
            )
            .is_ok(),
            roster::read(text("NPC,Level,Ila,Torv\nDovrin,2,\"3, é\",x\nTotal,,3,1\n").as_bytes(), &game).is_ok(),
            sheet::read(text(crate::sheets::PF1).as_bytes()).is_ok(),
            sheet::read(text(crate::sheets::SWSE).as_bytes()).is_ok(),
            sheet::read(text(crate::sheets::STAT_BLOCK).as_bytes()).is_ok(),
            roster::read(&crate::rosters::open_document(&text(crate::rosters::ODS_ROWS)), &game).is_ok(),
            roster::read(&mutated(rng, csv.as_bytes()), &game).is_ok(),
            roster::read(&if rng.random() { mutated(rng, &workbook) } else { mutated_workbook(rng, &workbook) }, &game)
                .is_ok(),
            sheet::read(&mutated(rng, crate::sheets::HERO_LAB.replace("UTF-8", "ISO-8859-1").as_bytes())).is_ok(),
            sheet::read(&mutated(rng, crate::sheets::PCGEN.as_bytes())).is_ok(),
        ];
        accepted.iter_mut().zip(results).for_each(|(count, is_ok)| *count += u64::from(is_ok));
    });
    assert!(
        accepted.iter().all(|count| *count > 0) || std::env::var("SEED").is_ok(),
        "a reader was never got through: {accepted:?}"
    );
}

/// Tells a command's events and what they changed, as the GM and as the table would see them.
fn show_everything(before: &Game, after: &Game, events: &[pb::Event]) {
    let told_by_the_event_before = ["checkDetailed", "secretTermsSet", "refusalDetailed", "priceDetailed"];
    let mut told = events.to_vec();
    after.for_gm().narrate(&mut told);
    for event in &told {
        let kind = event.body.as_ref().unwrap().name();
        assert_eq!(event.story.is_empty(), told_by_the_event_before.contains(&kind), "{kind}");
    }
    for view in [Game::for_gm, Game::for_table] {
        let [old, new] = [before, after].map(|game| view(game).state());
        let changes = view(before).changes(view(after), |_| {});

        let outline = |state: &pb::State| (state.day, state.session_open, state.characters.len(), state.npcs.len());
        assert!(outline(&old) == outline(&new) || !changes.is_empty(), "{events:?} changed nothing");
        assert!(old != new || changes.is_empty(), "{changes:?}");
    }
}

#[test]
fn no_request_panics_the_rules() {
    for_seeds(6, |seed, rng| {
        let mut game = new_game(rule_set(seed));
        for _ in 0..400 {
            let (command, table_dice) = deal(rng, &game);
            let sound =
                pb::ExecuteRequest { command: Some(pb::Command::of(command)), table_dice, ..Default::default() };
            let request = match rng.random_range(0..3) {
                0 => pb::ExecuteRequest::decode(&mutated(rng, &sound.encode_to_vec())[..]).ok(),
                1 => with_extreme(rng, &sound),
                _ => Some(sound),
            };
            let Some(pb::ExecuteRequest { command: Some(pb::Command { kind: Some(command) }), table_dice, .. }) =
                request
            else {
                continue;
            };
            let _any_answer = game.odds(&command);
            // The dealer needs plain names to go on with, so a mutated command is played on a copy.
            let mut copy = game.clone();
            if let Ok(Ok((events, _))) =
                game.check_dice(&command, &table_dice).map(|()| play(&mut copy, &command, &table_dice))
            {
                show_everything(&game, &copy, &events);
                game = copy;
            }
        }
    });
}

/// Changes an entry and then makes every hash and checksum fit, so that the forgery gets as far as the rules.
fn forged(rng: &mut StdRng, campaign: pb::Campaign, mut entries: Vec<Entry>) -> Option<Vec<u8>> {
    for _ in 0..rng.random_range(1..=4) {
        let place = rng.random_range(0..entries.len());
        let stored = &mut entries[place].stored;
        let nth = rng.random_range(0..stored.events.len());
        let body = &mut stored.events[nth].body.as_mut()?.data;
        match rng.random_range(0..10) {
            0 => stored.header = mutated(rng, &stored.header).into(),
            1 => stored.events[nth].envelope = mutated(rng, &stored.events[nth].envelope).into(),
            2 => stored.record.iter_mut().for_each(|record| record.data = mutated(rng, &record.data).into()),
            3 => *body = mutated(rng, body).into(),
            _ => {
                *body = pb::Event::decode(&body[..])
                    .ok()
                    .and_then(|event| with_extreme(rng, &event))
                    .map_or(body.clone(), |event| event.encode_to_vec().into())
            }
        }
    }
    let (mut file, mut tree) = (Vec::new(), Frontier::default());
    archive::put_header(&mut file, campaign, false, "");
    for mut entry in entries {
        entry.leaf_hashes().try_for_each(|leaf| leaf.map(|leaf| _ = tree.push(leaf))).ok()?;
        entry.stored.root = tree.root().0[..ROOT_BYTES].to_vec().into();
        archive::put_entry(&mut file, &entry);
    }
    archive::put_seal(&mut file, tree.size(), tree.root());
    Some(file)
}

#[test]
fn no_forged_archive_panics_the_import_or_the_campaign_that_it_makes() {
    let mut imported = 0;
    for_seeds(3, |seed, rng| {
        let (source, mut model) = (Table::new(rule_set(seed), ""), Model::new(rule_set(seed)));
        play_randomly(&source, &mut model, rng, 80);
        let reader = wait(async { source.app.gate.ledger.campaign("c").await?.whole().await }).unwrap();
        let entries = Vec::from_iter(reader.history.entries(1, reader.head()).map(Result::unwrap));
        for n in 0..40 {
            let t = Table { campaign: format!("forged-{n}"), ..source.clone() };
            let Some(file) = forged(rng, pb::Campaign::default(), entries.clone()) else { continue };
            let mut errors = Vec::from_iter(t.import(&file, false).err());
            if errors.is_empty() {
                imported += 1;
                let ask = serde_json::json!({});
                errors.extend(t.call::<pb::GetStateRequest>(ask.clone()).err());
                errors.extend(t.call::<pb::GetLuckRequest>(ask.clone()).err());
                errors.extend(
                    t.call::<pb::ListEventsRequest>(serde_json::json!({"narrate": true, "pageSize": 1000})).err(),
                );
                errors.extend(t.call::<pb::DiffStatesRequest>(serde_json::json!({"fromSequence": 9})).err());
                errors.extend(t.attempt("advanceTime days=99").err());
                for (command, dice) in (0..6).map(|_| deal(rng, &model.game)) {
                    errors.extend(
                        t.call::<pb::ExecuteRequest>(
                            serde_json::json!({"command": pb::Command::of(command), "tableDice": dice}),
                        )
                        .err(),
                    );
                }
                errors.extend(t.attempt(&format!("amend sequence={}", rng.random_range(2..reader.head()))).err());
            }
            // A panic in the service shows as this.
            assert!(
                errors.iter().all(|error| error.refusal != campaign_ledger::error::Refusal::Internal),
                "{errors:?}"
            );
        }
    });
    assert!(imported > 0);
}
