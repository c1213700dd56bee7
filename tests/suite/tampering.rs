//! Stored events are really changed, removed and reordered here, in sled itself.

use campaign_ledger::{
    ledger::{Entry, ROOT_BYTES},
    pb,
    proof::{Frontier, Hash, check_tree},
    store::Embedded,
};
use prost::Message;
use serde_json::json;

use crate::support::{eventually, once_unlocked, server::Server, table::trust, wait};

type Change<'a> = &'a dyn Fn(&mut Rows);
/// Each entry, and the sequence that it is stored under.
type Rows = Vec<(u64, Entry)>;

/// A campaign whose event 9 is a roll of 4, with a checkpoint that a player kept. The server is stopped.
fn played() -> (Server, String) {
    let mut server = Server::playing();
    for command in [
        "startSession",
        "levelUp character=ama",
        "recordInteraction character=ama npc=mira @character=4",
        "levelUp character=ama",
        "endSession",
    ] {
        server.api.when(command);
    }
    let player = server.api.invite("role=ROLE_PLAYER characters=[ama]").0.token;
    server.run("checkpoint --output kept");
    server.stop();
    (server, player)
}

fn tamper(server: &Server, change: impl FnOnce(&mut Rows)) {
    let store = once_unlocked(|| Embedded::open(&server.data()));
    let runs = store.read(1, 1, wait(store.head(1)).unwrap()).unwrap();
    wait(store.close());
    let mut rows = Rows::from_iter(runs.into_iter().map(|run| (run.last, Entry::decode(run.bytes, 1).unwrap())));
    change(&mut rows);

    let mut opened = None;
    eventually("sled's lock is free", || sled::open(server.data().join("store")).map(|db| opened = Some(db)).is_ok());
    let db = opened.unwrap();
    db.scan_prefix("l").keys().for_each(|key| drop(db.remove(key.unwrap()).unwrap()));
    for (last, entry) in rows {
        let key = [&b"l"[..], &1u64.to_be_bytes(), &last.to_be_bytes(), &[0; 4]].concat();
        db.insert(key, &entry.to_raw().bytes[..]).unwrap();
    }
    db.flush().unwrap();
}

fn restart(server: &mut Server) {
    eventually("the server starts", || server.start().is_ok());
}

fn change_the_die(rows: &mut Rows) {
    let body = rows[6].1.stored.events[1].body.as_mut().unwrap();
    let mut event = pb::Event::decode(body.data.clone()).unwrap();
    assert_eq!(std::mem::replace(&mut event.rolls[0].face, 19), 4);
    body.data = event.encode_to_vec().into();
}

#[test]
fn a_changed_removed_or_reordered_event_fails_verification_at_its_place() {
    let swap = |rows: &mut Rows| (rows[5].1, rows[7].1) = (rows[7].1.clone(), rows[5].1.clone());
    let changes: [(Change, &str); 3] =
        [(&change_the_die, "event 8"), (&|rows| drop(rows.remove(5)), "event 7"), (&swap, "event 7")];
    for (change, place) in changes {
        let (mut server, _) = played();
        tamper(&server, change);
        restart(&mut server);
        assert!(server.fails("verify").contains(&format!("damaged at {place}")), "{}", server.fails("verify"));
        assert_eq!(server.api.call("LedgerService/GetState", json!({})).unwrap_err()["code"], "data_loss");
    }
}

#[test]
fn a_thorough_rewrite_fools_the_server_but_not_a_players_checkpoint() {
    let rehash = |rows: &mut Rows| {
        let mut tree = Frontier::default();
        for (_, entry) in rows {
            entry.leaf_hashes().for_each(|leaf| _ = tree.push(leaf.unwrap()));
            entry.stored.root = tree.root().0[..ROOT_BYTES].to_vec().into();
        }
    };
    let change_a_sealed_event =
        |rows: &mut Rows| rows[2].1.stored.events[0].body.as_mut().unwrap().salt = vec![0; 16].into();
    let changes: [(Change, Option<&str>); 4] = [
        (&|_| (), None),
        (&change_the_die, Some("rewritten")),
        (&change_a_sealed_event, Some("rewritten")),
        (&|rows| drop(rows.pop()), Some("cut short")),
    ];
    for (change, verdict) in changes {
        let (mut server, player) = played();
        tamper(&server, |rows| {
            change(rows);
            rehash(rows);
        });
        std::fs::remove_file(server.data().join("heads")).unwrap();
        restart(&mut server);
        server.api.token = player;
        server.run("verify");
        match verdict {
            Some(verdict) => assert!(server.fails("verify --checkpoint kept").contains(verdict)),
            None => assert!(
                server.run("verify --checkpoint kept").contains("Nothing was changed")
                    && server.run("prove 3").starts_with("OK")
            ),
        }
    }
}

#[test]
fn consistency_proofs_join_old_checkpoints_to_the_newest() {
    let t = trust();
    t.when("updateCharacter character=ama trustSheet.diplomacy=30");
    t.contact("mira", 3);
    let viewer = t.invite("VIEWER", "");
    let advance = |days| {
        t.when(&format!("advanceTime days={days}"));
        viewer.ask::<pb::GetCheckpointRequest>("")
    };
    let (checkpoints, hash) = ([1, 7_000, 600, 20_000].map(advance), |bytes: &[u8]| Hash(bytes.try_into().unwrap()));
    let newest = &checkpoints[3];
    for old in &checkpoints {
        let proof = Vec::from_iter(
            viewer
                .ask::<pb::ProveConsistencyRequest>(&format!("oldSize={}", old.sequence))
                .hashes
                .iter()
                .map(|bytes| hash(bytes)),
        );
        assert!(check_tree(&proof, newest.sequence, hash(&newest.root), old.sequence, hash(&old.root)).is_ok());
    }
}
