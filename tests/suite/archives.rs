use campaign_ledger::{error::Refusal, pb};
use rand::RngExt;

use crate::support::{
    for_seeds,
    model::{Model, amend_randomly, play_randomly},
    random::rule_set,
    server::Server,
    table::{Table, trust},
};

#[test]
fn a_random_amended_campaign_comes_through_an_archive_whole_and_can_be_amended_on() {
    for_seeds(3, |seed, rng| {
        let (source, target, mut model) = (Table::new(rule_set(seed), ""), Table::bare(), Model::new(rule_set(seed)));
        play_randomly(&source, &mut model, rng, 200);
        let archive = source.export();
        target.import(&archive, true).unwrap();
        assert!(target.call::<pb::GetStateRequest>(serde_json::json!({})).is_err());
        assert_eq!(target.import(&archive, false).unwrap().root, source.ask::<pb::GetCheckpointRequest>("").root);
        assert_eq!((target.events(), target.state()), (source.events(), source.state()));
        // The header names each server's own key.
        let (again, header) = (target.export(), 200);
        assert!(again.len() == archive.len() && again[header..] == archive[header..]);
        assert_eq!(target.import(&archive, false).unwrap_err().refusal, Refusal::IdTaken);
        (0..15).for_each(|_| amend_randomly(&target, &mut model, rng));
        assert!(target.state().sequence > source.state().sequence && target.ask::<pb::VerifyCampaignRequest>("").ok);
    });
}

#[test]
fn a_command_of_many_entries_comes_through_an_archive() {
    let t = trust();
    t.when("updateCharacter character=ama trustSheet.diplomacy=30");
    t.contact("mira", 3);
    let advance = t.mark("advanceTime days=36500");
    t.when(&format!("amend sequence={} @decay/ama/mira=1", advance + 600));
    let copy = Table::bare();
    copy.import(&t.export(), false).unwrap();
    assert_eq!((copy.events().len() > 1_200, copy.events()), (true, t.events()));
}

#[test]
fn any_cut_or_flipped_byte_is_refused_with_the_place_and_leaves_nothing() {
    let (t, target) = (trust(), Table::bare());
    t.contact("mira", 3);
    t.botch("mira", 3);
    let archive = t.export();
    for_seeds(1, |_, rng| {
        for place in (0..100).map(|_| rng.random_range(30..archive.len())).chain([archive.len() - 49]) {
            let mut flipped = archive.clone();
            flipped[place] ^= 0x10;
            for damaged in [&flipped[..], &archive[..place]] {
                let error = target.import(damaged, false).unwrap_err();
                assert!(
                    error.refusal == Refusal::InvalidFile && error.message.contains("damaged at byte"),
                    "{place}: {error}"
                );
            }
        }
    });
    assert!(
        target
            .import(b"Character,NPC,Trust\nAma,Mira,3\n", false)
            .unwrap_err()
            .message
            .contains("not a campaign-ledger archive")
    );
    assert!(crate::support::wait(target.app.gate.ledger.list()).unwrap().is_empty());
}

#[test]
fn a_players_archive_verifies_with_no_server_and_no_archive_has_a_token_or_key() {
    let mut server = Server::playing();
    let (player, _) = server.api.invite("role=ROLE_PLAYER characters=[ama]");
    player.when("openDispute sequence=1 claim=why");
    server.run("export --output gm.ledger");
    server.run("checkpoint --output kept");
    let admin = std::mem::replace(&mut server.api.token, player.token.clone());
    server.run("export --output mine.ledger");
    server.api.token = admin;
    assert!(server.fails("import mine.ledger --id copy").contains("a player's archive"));
    assert!(server.run("import gm.ledger --id copy").contains("6 events"));
    server.stop();

    let [gm, mine] = ["gm", "mine"].map(|name| server.run(&format!("verify {name}.ledger --checkpoint kept")));
    assert_eq!(mine, gm.replace("6 events.", "6 events, with the GM's sealed."));
    let bytes = String::from_utf8_lossy(&std::fs::read(server.home.path().join("gm.ledger")).unwrap()).into_owned();
    assert!(![&player.token, &server.api.token, "PRIVATE+KEY"].iter().any(|secret| bytes.contains(secret)));
}
