//! Kills, power cuts, full disks and damaged files, against the real binary. `SCALE=125` makes it 1,000 kills.

use std::{
    collections::HashSet,
    fs,
    path::PathBuf,
    process::Command,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{
    copy_folder, eventually, for_seeds,
    server::{Api, Server},
    words::{number, rows},
};

/// A server whose disk is `tests/fixtures/disk.c`, and the folder that steers it.
fn on_a_faulty_disk() -> (Server, PathBuf) {
    let mut server = Server::with(&[]);
    let (disk, library) = (server.home.path().join("disk"), server.home.path().join("disk.so"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/disk.c");
    assert!(
        Command::new("cc").args(["-shared", "-fPIC", "-Wall", source, "-o"]).arg(&library).status().unwrap().success()
    );
    fs::create_dir_all(disk.join("synced")).unwrap();
    server.variables.extend(
        [("LD_PRELOAD", &library), ("DISK", &disk)].map(|(name, path)| (name.into(), path.to_str().unwrap().into())),
    );
    server.start().unwrap();
    (server, disk)
}

/// Mostly small commits, some of 40 KB, and some of hundreds of events.
fn request(id: &str, n: usize) -> Value {
    let command = match n % 12 {
        5 => json!({"updateNpc": {"npc": "mira", "notes": "𝔁".repeat(10_000)}}),
        11 => json!({"advanceTime": {"days": 9_000}}),
        _ => json!({"recordInteraction": {"character": "ama", "npc": "mira", "note": id, "skipCheck": true}}),
    };
    json!({"command": command, "requestId": id})
}

/// Writers retry on two campaigns while `fault` strikes again and again. Gives the number of answers that were lost
/// or changed, and checks that nothing was written twice.
fn lost_under(server: &mut Server, rng: &mut StdRng, strikes: usize, mut fault: impl FnMut(&mut Server)) -> usize {
    let apis = ["c", "d"].map(|campaign| Api { campaign: campaign.into(), ..server.api.clone() });
    for api in &apis {
        api.begin();
        api.when("updateCharacter character=ama trustSheet.diplomacy=30");
    }
    let (answers, done) = ([Mutex::new(Vec::new()), Mutex::new(Vec::new())], AtomicBool::new(false));
    thread::scope(|scope| {
        for writer in 0..6 {
            let (api, answers, done) = (&apis[writer % 2], &answers[writer % 2], &done);
            scope.spawn(move || {
                for n in (writer..).take_while(|_| !done.load(Ordering::Relaxed)) {
                    let request = request(&format!("{writer}-{n}"), n);
                    eventually("the request is answered", || {
                        match api.call("LedgerService/Execute", request.clone()) {
                            Ok(answer) => {
                                answers.lock().unwrap().push(answer);
                                true
                            }
                            Err(error) => {
                                error["code"] != "unavailable"
                                    || done.load(Ordering::Relaxed)
                                        && api.send("AccessService/WhoAmI", &json!({})).is_err()
                            }
                        }
                    });
                }
            });
        }
        let struck = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for _ in 0..strikes {
                let goal = answers[0].lock().unwrap().len() + 2;
                eventually("the writers get on", || answers[0].lock().unwrap().len() >= goal);
                thread::sleep(Duration::from_micros(rng.random_range(0..30_000)));
                fault(server);
            }
        }));
        done.store(true, Ordering::Relaxed);
        struck.unwrap();
    });
    let mut lost = 0;
    for (api, answers) in apis.iter().zip(answers) {
        let (stored, answers) = (api.events().unwrap_or_default(), answers.into_inner().unwrap());
        let answered = Vec::from_iter(answers.iter().flat_map(|answer| rows(&answer["events"])));
        lost +=
            answered.iter().filter(|event| stored.get(number(&event["sequence"]) as usize - 1) != Some(event)).count();
        if lost == 0 {
            assert_eq!(
                stored.len(),
                6 + HashSet::<u64>::from_iter(answered.iter().map(|event| number(&event["sequence"]))).len(),
                "something was written twice"
            );
            api.verify();
        }
    }
    lost
}

#[test]
fn kill_nine_under_writers_loses_and_doubles_nothing() {
    for_seeds(1, |_, rng| {
        let kill = |server: &mut Server| {
            server.kill();
            server.start().unwrap();
        };
        assert_eq!(lost_under(&mut Server::started(&[]), rng, 8, kill), 0);
    });
}

fn cut_the_power(server: &mut Server, disk: &std::path::Path) {
    server.kill();
    fs::remove_dir_all(server.data().join("store")).unwrap();
    copy_folder(&disk.join("synced"), &server.data().join("store"));
    fs::write(server.data().join("heads"), fs::read(disk.join("synced-heads")).unwrap_or_default()).unwrap();
}

/// A disk may also have written some of what was not synced, in any order.
fn keep_some_unsynced_pages(server: &mut Server, disk: &std::path::Path, rng: &mut StdRng) {
    server.kill();
    for name in ["db", "journal"] {
        let (written, path) =
            (fs::read(server.data().join("store").join(name)).unwrap(), disk.join("synced").join(name));
        let mut kept = fs::read(&path).unwrap();
        kept.resize(kept.len().max(written.len()), 0);
        for (kept, written) in kept.chunks_mut(4_096).zip(written.chunks(4_096)).filter(|_| rng.random()) {
            kept[..written.len()].copy_from_slice(written);
        }
        fs::write(path, kept).unwrap();
    }
}

#[test]
fn a_power_cut_loses_nothing() {
    for_seeds(1, |_, rng| {
        let ((mut server, disk), mut pages, mut is_torn) = (on_a_faulty_disk(), StdRng::from_rng(rng), false);
        let cut = |server: &mut Server| {
            if is_torn {
                keep_some_unsynced_pages(server, &disk, &mut pages);
            }
            is_torn = !is_torn;
            cut_the_power(server, &disk);
            server.start().unwrap();
        };
        assert_eq!(lost_under(&mut server, rng, 4, cut), 0);
    });
}

#[test]
fn a_commit_that_goes_to_the_disk_in_parts_is_all_or_nothing() {
    for_seeds(1, |_, rng| {
        let (mut server, disk) = on_a_faulty_disk();
        server.api.begin();
        crate::limits::steadfast(&server, 20);
        let (api, before) = (server.api.clone(), server.api.state());
        let advance = || {
            api.call("LedgerService/Execute", json!({"command": {"advanceTime": {"days": 36_500}}, "requestId": "r"}))
        };
        let stored = || fs::metadata(disk.join("synced/db")).unwrap().len();
        // The commit is over four mebibytes, so by then sled has only its first parts.
        let enough = stored() + rng.random_range(1 << 20..3 << 20);
        let lost = thread::scope(|scope| {
            let first_try = scope.spawn(advance);
            eventually("part of it is on disk", || stored() >= enough);
            keep_some_unsynced_pages(&mut server, &disk, rng);
            first_try.join().unwrap()
        });
        cut_the_power(&mut server, &disk);
        server.start().unwrap();
        let (found, answer) = (api.state(), advance().unwrap());
        assert!(found == api.state() || (found == before && lost.is_err()));
        assert_eq!(number(&rows(&answer["events"])[0]["sequence"]), number(&before["sequence"]) + 1);
        assert_eq!(answer["sequence"], api.state()["sequence"]);
        assert_eq!(api.state()["day"], 36_501);
        api.verify();
    });
}

#[test]
fn with_the_sync_taken_out_the_same_power_cut_loses_events_and_the_witness_tells() {
    for_seeds(1, |_, rng| {
        let (mut server, disk) = on_a_faulty_disk();
        let mut strikes = 0;
        let lie_then_cut = |server: &mut Server| {
            strikes += 1;
            if strikes == 1 {
                fs::write(disk.join("lying"), "").unwrap();
            } else if strikes == 6 {
                _ = fs::remove_file(disk.join("synced-heads"));
                eventually("the witness is synced", || disk.join("synced-heads").exists());
                cut_the_power(server, &disk);
                assert!(server.start().unwrap_err().contains("were acknowledged"));
                fs::remove_file(server.data().join("heads")).unwrap();
                server.start().unwrap();
            }
        };
        assert!(lost_under(&mut server, rng, 6, lie_then_cut) > 0);
    });
}

#[test]
fn a_full_disk_or_a_failing_sync_acknowledges_nothing_and_mends_without_a_restart() {
    for_seeds(1, |_, rng| {
        for (fault, cause) in [("full", "No space left"), ("failing", "Input/output error")] {
            let (mut server, disk) = on_a_faulty_disk();
            let (api, mut strikes) = (Api { campaign: "probe".into(), ..server.api.clone() }, 0);
            api.create("TRUST");
            let strike = |server: &mut Server| {
                fs::write(disk.join(fault), "").unwrap();
                let error = api.attempt("advanceTime days=1").unwrap_err();
                assert!(
                    error["code"] == "unavailable" && error["message"].as_str().unwrap().contains(cause),
                    "{error}"
                );
                eventually("readiness fails", || api.get("/healthz", ("accept", "*/*")).0 == 503);
                fs::remove_file(disk.join(fault)).unwrap();
                eventually("a write is taken", || api.attempt("advanceTime days=1").is_ok());
                // What was acknowledged since must be on the disk, too.
                strikes += 1;
                if strikes == 3 {
                    cut_the_power(server, &disk);
                    server.start().unwrap();
                }
            };
            assert_eq!(lost_under(&mut server, rng, 3, strike), 0);
        }
    });
}

#[test]
fn a_start_that_was_cut_short_in_sleds_snapshot_does_not_stop_the_next() {
    let mut server = Server::playing();
    let events = server.api.events().unwrap();
    server.kill();
    fs::write(server.data().join("store/snap.00000000024D0E83.generating"), "").unwrap();
    server.start().unwrap();
    assert_eq!(server.api.events().unwrap(), events);
}

#[test]
#[ignore = "fills a file system; run it through scripts/with-small-disk"]
fn a_disk_that_is_really_full_acknowledges_nothing_more_and_mends_without_a_restart() {
    let disk = PathBuf::from(std::env::var("CAMPAIGN_LEDGER_TEST_SMALL_DISK").expect("use scripts/with-small-disk"));
    for_seeds(1, |_, rng| {
        let mut server = Server::with(&[]);
        server.home = tempfile::TempDir::new_in(&disk).unwrap();
        server.start().unwrap();
        let api = Api { campaign: "probe".into(), ..server.api.clone() };
        api.create("TRUST");
        let strike = |_: &mut Server| {
            let mut filler = tempfile::tempfile_in(&disk).unwrap();
            // The journal has its room already, so writes are taken until it is due to be emptied.
            eventually("a write is refused", || {
                assert!(std::io::copy(&mut std::io::repeat(0), &mut filler).is_err());
                api.attempt("advanceTime days=1").is_err_and(|error| {
                    assert!(error["message"].as_str().unwrap().contains("No space left"), "{error}");
                    error["code"] == "unavailable"
                })
            });
            drop(filler);
            eventually("a write is taken", || api.attempt("advanceTime days=1").is_ok());
        };
        assert_eq!(lost_under(&mut server, rng, 3, strike), 0);
    });
}

#[test]
fn after_a_flipped_byte_or_a_cut_file_the_server_refuses_or_has_everything() {
    let mut server = Server::playing();
    let apis = [server.api.clone(), Api { campaign: "d".into(), ..server.api.clone() }];
    apis[1].begin();
    let (revoked, id) = apis[0].invite("role=ROLE_GM");
    for n in 0..120 {
        apis[usize::from(n % 7 < 3 && n < 80)].call("LedgerService/Execute", request(&n.to_string(), n % 11)).unwrap();
        if n == 60 {
            apis[0].call("AccessService/RevokeToken", json!({"tokenId": id})).unwrap();
            server.stop();
            server.start().unwrap();
        }
    }
    let (whole, sound) = (apis.each_ref().map(Api::events), server.home.path().join("sound"));
    // A kill leaves the last of it in the journal.
    server.kill();
    copy_folder(&server.data(), &sound);
    let mut refusals = 0;
    for_seeds(24, |_, rng| {
        fs::remove_dir_all(server.data()).unwrap();
        copy_folder(&sound, &server.data());
        let mut files = Vec::from_iter(
            fs::read_dir(server.data().join("store"))
                .unwrap()
                .map(|file| file.unwrap().path())
                .filter(|path| path.is_file()),
        );
        files.sort();
        let path = if rng.random_ratio(3, 4) {
            server.data().join(if rng.random() { "store/db" } else { "store/journal" })
        } else {
            files.swap_remove(rng.random_range(0..files.len()))
        };
        let mut bytes = fs::read(&path).unwrap();
        let place =
            std::iter::repeat_with(|| rng.random_range(0..bytes.len())).find(|place| bytes[*place] != 0).unwrap();
        if rng.random_ratio(1, 4) {
            bytes.truncate(place)
        } else {
            bytes[place] ^= 1 << rng.random_range(0..8)
        }
        fs::write(&path, bytes).unwrap();

        let said = match server.start() {
            Err(said) => vec![said],
            Ok(()) => {
                assert!(revoked.events().is_err());
                let differing = apis
                    .iter()
                    .zip(&whole)
                    .filter_map(|(api, whole)| Some(api.events()).filter(|served| served != whole));
                differing.map(|served| served.map(|events| events.len()).unwrap_err().to_string()).collect()
            }
        };
        server.kill();
        assert!(said.iter().all(|said| said.contains("damaged") || said.contains("restore")), "{said:?}");
        refusals += said.len().min(1);
    });
    println!("{refusals} refused");
    assert!(refusals > 0 || std::env::var("SEED").is_ok());
}
