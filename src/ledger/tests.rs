//! What takes an entry that this release would not write.

use prost::Message;

use super::{
    draft::{Draft, Drafts},
    read::{Projection, Requests, Snapshots},
    *,
};
use crate::{
    error::{Refusal, Result},
    game,
    pb::{self, Command, EntryKind, Role, command::Kind, event::Body, record::Request},
    rulesets::{Game, PROFILES},
    store::RawEntry,
};

fn author() -> Author {
    Author { token_id: "admin".into(), name: "GM".into(), role: Role::Gm }
}

fn history(entries: Vec<RawEntry>) -> History {
    History::from_fn(move |from, _| Ok(entries.iter().filter(|raw| raw.last >= from).cloned().collect()))
}

/// A creation, a session's start, and an added character whose event says level 7 where the command says nothing.
fn log() -> Vec<Entry> {
    let request = pb::CreateCampaignRequest { name: "C".into(), rule_set: PROFILES[0].id.into(), ..Default::default() };
    let event = |body: Body, session| pb::Event { day: 1, session, body: Some(body), ..Default::default() };
    let play = |command: Kind, event| (EntryKind::Play, Request::Command(Command::of(command)), event);
    let added = pb::CharacterAdded { character: "ama".into(), name: "Ama".into(), level: 7, ..Default::default() };
    let (game, creation) = Game::create(&request).unwrap();
    let mut writer =
        CampaignWriter::new(Projection::new(game), Requests::default(), history(Vec::new()), Snapshots::default());
    for (kind, request, event) in [
        (EntryKind::Creation, Request::Creation(request.clone().into()), creation),
        play(pb::StartSession {}.into(), event(pb::SessionStarted { session: 1 }.into(), 1)),
        play(
            pb::AddCharacter { character: "ama".into(), name: "Ama".into(), ..Default::default() }.into(),
            event(added.into(), 1),
        ),
    ] {
        let draft = Draft {
            header: author().header(kind),
            record: author().record(request),
            events: [event].into_iter().collect(),
        };
        writer.stage(draft, Drafts::default()).unwrap();
    }
    writer
        .take_staged()
        .into_batches()
        .flat_map(Result::unwrap)
        .map(|raw| Entry::decode(raw.bytes, 1).unwrap())
        .collect()
}

/// Replays entries, with their roots made to match.
fn replay(mut entries: Vec<Entry>) -> Result<Reader> {
    let mut tree = crate::proof::Frontier::default();
    for entry in &mut entries {
        entry.stored.header = entry.header.encode_to_vec().into();
        entry.add_to(&mut tree).unwrap();
        entry.stored.root = tree.root().0[..ROOT_BYTES].to_vec().into();
    }
    Reader::replay(&history(entries.iter().map(Entry::to_raw).collect()), 3)
}

#[test]
fn a_preview_flags_a_change_that_comes_from_newer_rules() {
    let mut entries = log();
    entries.iter_mut().for_each(|entry| entry.header.rules_version = game::VERSION - 1);
    let reader = replay(entries).unwrap();
    assert_eq!(reader.projection.game.for_table().state().characters[0].level, 7, "history reads as it was written");
    let amendment = pb::Amendment { sequence: 2, reason: "A slip".into(), ..Default::default() };
    let command = pb::AmendHistory { amendment: Some(amendment.into()) }.into();
    let replay = Note::preview(&reader, None, &command, &author()).unwrap().replay.unwrap();
    assert_eq!(replay.findings.by_newer_rules, [(3, "addCharacter")]);
}

#[test]
fn an_entry_or_an_event_from_a_newer_format_stops_the_replay() {
    let mut newer_entry = log();
    let mut newer_event = log();
    newer_entry[2].stored.format += 1;
    // Field 1000, an empty message: a body that this release doesn't know.
    newer_event[2].stored.events[0].body = Some(pb::Salted::new(vec![0xc2, 0x3e, 0].into()));
    for entries in [newer_entry, newer_event] {
        let error = replay(entries).map(drop).unwrap_err();
        assert!(error.refusal == Refusal::NewerFormat && error.message.contains("upgrade"), "{error}");
    }
}
