//! Words that were taken back.

use campaign_ledger::{error::Refusal, pb};
use serde_json::json;

use crate::{
    leaks::{everything, spelled_out},
    support::{
        server::Server,
        table::{Table, WIN, points, trust},
        words::{number, rows},
    },
};

#[test]
fn no_method_page_or_tables_archive_shows_the_words_in_any_version_and_the_dice_and_checkpoints_stand() {
    let mut server = Server::playing();
    let api = server.api.clone();
    api.when("startSession");
    let visit =
        number(&api.when("recordInteraction character=ama npc=mira note='ring 555 0100' @character=17")["sequence"]);
    let task = number(
        &api.when("proposeTask character=ama npc=mira description='call 555 0199' risk=1 skill=Forgery")["sequence"],
    );
    api.when(&format!("negotiate task=call-555-0199 {WIN}"));
    api.when("advanceTime days=1 @task/call-555-0199=20");
    let again = "replacement.recordInteraction.character=ama replacement.recordInteraction.npc=mira";
    api.when(&format!("amend sequence={visit} {again} replacement.recordInteraction.note='ring 555 0111'"));
    api.when("undo");
    api.when("redo");
    server.run("checkpoint --output before.checkpoint");
    let faces = || {
        json!(Vec::from_iter(
            rows(&api.call("AuditService/ListRolls", json!({})).unwrap()["rolls"])
                .iter()
                .map(|roll| roll["face"].clone())
        ))
    };
    let dice = faces();

    for sequence in [visit, task] {
        server.run(&format!("redact {sequence} --why private"));
    }
    server.stop();
    server.start().unwrap();
    let has_words = |text: &str| ["555 01", "555-01"].iter().any(|words| text.contains(words));
    for (route, answer) in ["PLAYER", "VIEWER"].into_iter().flat_map(|role| everything(&server, role)) {
        assert!(!has_words(&spelled_out(&answer)), "{route}: {answer}");
    }
    for line in [
        "log",
        "status mira",
        "chronicle --secrets",
        "why ama mira",
        "rolls",
        "rolls --output -",
        &format!("why {task}"),
    ] {
        assert!(!has_words(&server.run(line)), "{line}");
    }
    assert!(server.run("log").contains("[redacted]") && server.run("find 555").contains("Nothing matches"));
    assert_eq!(faces(), dice);
    server.run("verify --checkpoint before.checkpoint");

    let archived = |flags: &str| {
        server.run(&format!("export {flags} --output a.ledger"));
        server.run("verify a.ledger --checkpoint before.checkpoint");
        has_words(&String::from_utf8_lossy(&std::fs::read(server.home.path().join("a.ledger")).unwrap()))
    };
    assert_eq!([archived("--for-table"), archived("")], [false, true]);

    // The task goes on working under its stand-in.
    let stand_in = api.state()["tasks"][0]["id"].as_str().unwrap().to_owned();
    api.when(&format!("addNote task={stand_in} text=done"));
    server.run(&format!("redact {visit} --lift --why 'not private after all'"));
    assert!(server.run("log").contains("ring 555 0111"));
    assert!(server.fails("redact 4 --why nothing").contains("no words were typed"));
}

const MARKER: &str = "'\"[redacted]\"'";

impl Table {
    #[track_caller]
    pub fn redact(&self, sequence: u64) -> pb::ExecuteResponse {
        self.when(&format!("redactEvent sequence={sequence} reason=private"))
    }

    #[track_caller]
    pub fn lift(&self, sequence: u64) {
        self.when(&format!("redactEvent sequence={sequence} reason=fine lift=true"));
    }

    /// How often the state and the story have some words.
    pub fn times(&self, words: &str) -> usize {
        let events = self.ask::<pb::ListEventsRequest>("narrate=true pageSize=1000");
        json!([self.state(), events]).to_string().matches(words).count()
    }
}

#[test]
fn a_short_word_a_number_or_a_name_is_hidden_only_in_its_own_command() {
    let t = trust();
    t.contact("mira", 3);
    t.when("recordInteraction character=ama npc=mira @character=14");
    let before = t.ask::<pb::ListEventsRequest>("narrate=true").events;
    for text in ["a", "'\"14\"'", "mira", "Ama"] {
        t.redact(t.mark(&format!("addNote text={text}")));
    }
    assert_eq!(t.ask::<pb::ListEventsRequest>("narrate=true").events[..before.len()], before);
    assert_eq!(t.ask::<pb::SearchRequest>("text=mira").total, 1);
    let checkpoint = t.ask::<pb::GetCheckpointRequest>("").checkpoint;
    let finding = t.call::<pb::CheckCheckpointRequest>(json!({"checkpoint": checkpoint})).unwrap();
    assert_eq!(finding.verdict(), pb::CheckpointVerdict::Holds);
}

#[test]
fn a_first_meetings_note_is_its_own_and_the_description_that_it_shows_is_the_npcs() {
    let t = trust();
    let added = t.npc("mira", "persona.description=Tall");
    let met = t.when("recordInteraction character=ama npc=mira note=gossip @character=5").events;
    t.redact(met[0].sequence);
    assert!(t.times("gossip") == 0 && t.times("Tall") > 0);
    let described = met.iter().find(|event| event.kind_name() == "npcDescribed").unwrap();
    let answer = t.redact(described.sequence);
    assert!(matches!(&answer.events[0].body, Some(pb::event::Body::EventRedacted(e)) if e.sequence == added));
    assert_eq!(t.times("Tall"), 0);
    t.lift(described.sequence);
    assert!(t.times("gossip") == 0 && t.times("Tall") > 0);
}

#[test]
fn the_same_words_in_another_command_stay_and_the_gm_is_told_where() {
    let t = trust();
    t.contact("mira", 3);
    let first = t.mark("updateNpc npc=mira persona.tags=[spy,tall]");
    let second = t.mark("updateNpc npc=mira persona.tags=[spy]");
    t.when("updateNpc npc=mira persona.description=Quiet");
    let preview = t.ask::<pb::PreviewAmendmentRequest>(&format!("command.redactEvent.sequence={first}"));
    let listed = |rows: &[pb::TypedWords]| Vec::from_iter(rows.iter().map(|row| (row.sequence, row.words.join(","))));
    assert_eq!(
        (listed(&preview.redacted), listed(&preview.same_words)),
        (vec![(first, "spy,tall".into())], vec![(second, "spy".into())])
    );
    assert_eq!(
        t.redact(first).warnings,
        [format!("The same words were typed into #{second} (update npc), and still show there.")]
    );
    t.invite("VIEWER", "").then("npcs id=mira: persona.tags=[spy]");
    // Without the second, the description tells the table of the first one's tags again.
    t.when(&format!("amend sequence={second}"));
    t.invite("VIEWER", "").then("npcs id=mira: persona.tags=[[redacted]] persona.description=Quiet");
    assert!(t.redact(second).warnings.is_empty());
    assert_eq!(t.times("spy"), 0);
}

#[test]
fn an_edit_that_sends_the_marker_back_keeps_the_words_and_a_lift_shows_them() {
    let t = trust();
    let added = t.npc(
        "mira",
        "notes=owes persona.description=Tall persona.tags=[spy,fence] 'trustSheet.types=[Gossip,Thug (smelly),witch]'",
    );
    t.when("grantContact character=ama npc=mira trust=3");
    t.redact(added);
    t.then("npcs id=mira: 'trustSheet.types=[Gossip,Thug [redacted],[redacted]]' minimumRisk=2");
    let mut npc = json!(t.state().npcs[0]);
    npc["persona"]["tags"] = json!(["[redacted]", "new"]);
    let edit =
        json!({"npc": "mira", "notes": npc["notes"], "persona": npc["persona"], "trustSheet": npc["trustSheet"]});
    let answer = t.call::<pb::ExecuteRequest>(json!({"command": {"updateNpc": edit}})).unwrap();
    assert!(!json!(answer).to_string().contains("spy"));
    assert_eq!(["owes", "Tall", "spy", "smelly", "witch"].map(|words| t.times(words)), [0; 5]);
    let refusal = t.refuses("updateNpc npc=mira persona.description='[redacted] and more'", Refusal::InvalidField);
    assert!(refusal.contains("can't be edited"), "{refusal}");
    t.refuses("updateNpc npc=mira persona.secretTags=[[redacted]]", Refusal::InvalidField);
    t.lift(added);
    t.then("npcs id=mira: notes=owes persona.description=Tall persona.tags=[spy,fence,new] 'trustSheet.types=[Gossip,Thug (smelly),witch]'");
    // A form that was opened before the lift.
    t.refuses(&format!("updateNpc npc=mira notes={MARKER}"), Refusal::InvalidField);
    assert!(!String::from_utf8_lossy(&t.export()).contains("[redacted]"));
}

#[test]
fn a_roster_that_was_exported_with_markers_comes_back_without_storing_them() {
    let t = trust();
    let added = t.npc("mira", "notes=owes persona.description=Tall persona.tags=[spy,fence]");
    t.redact(added);
    let file = String::from_utf8(t.ask::<pb::ExportRosterRequest>("").data.into()).unwrap();
    let import = |file: &str| {
        t.call::<pb::ImportRosterRequest>(json!(pb::ImportRosterRequest {
            data: file.to_owned().into(),
            ..Default::default()
        }))
        .unwrap()
    };
    assert!(!file.contains("spy") && import(&file).changes.is_empty(), "{file}");
    let changes = import("NPC,Tags,Description\nmira,\"[redacted], new\",[redacted]\n").changes.concat();
    assert!(changes.contains("new") && !changes.contains("spy"), "{changes}");
    t.lift(added);
    t.then("npcs id=mira: persona.description=Tall persona.tags=[spy,fence,new]");
}

#[test]
fn what_an_amendment_typed_is_hidden_with_its_command_and_with_itself_unless_it_came_later() {
    let t = trust();
    t.contact("mira", 3);
    let set = |sequence: u64, field: &str, value: &str| {
        let change = json!({"sequence": sequence, "reason": "why", "set": [{"field": field, "value": value}]});
        t.amend(&change).map(|answer| answer.events[0].sequence)
    };
    let edit = t.mark("updateNpc npc=mira persona.description=alpha");
    let amended = set(edit, "persona.tags", r#"["beta"]"#).unwrap();
    t.redact(amended);
    assert!(t.times("beta") == 0 && t.times("alpha") > 0);
    t.lift(amended);
    t.redact(edit);
    assert!(t.times("alpha") + t.times("beta") == 0 && t.times("why") > 0);
    assert_eq!(set(edit, "persona.description", "[redacted]").unwrap_err().refusal, Refusal::InvalidField);
    let mut replacement = json!(t.ask::<pb::ExplainEventRequest>(&format!("sequence={edit}")).command);
    replacement["updateNpc"]["notes"] = json!("gamma");
    t.amend(&json!({"sequence": edit, "reason": "why", "replacement": replacement})).unwrap();
    t.then(&format!("npcs id=mira: notes=gamma persona.description={MARKER}"));
    assert_eq!(t.times("alpha"), 0);
    t.redact(edit);
    assert_eq!(t.times("gamma"), 0);
    t.lift(edit);
    t.then("npcs id=mira: notes=gamma persona.description=alpha");
}

#[test]
fn words_stay_hidden_through_a_merge_and_a_change_of_id() {
    let t = trust();
    t.npc("mira", "notes=known persona.tags=[docks]");
    let duplicate = t.npc("masked", "notes=hush persona.description=hush2 persona.tags=[hush3]");
    t.npc("hale", "");
    let link = t.mark("linkNpcs npc=masked other=hale relation=hush4 public=true");
    t.when("removeNpc npc=masked mergeInto=mira");
    t.when("updateNpc npc=mira name=Vesna");
    t.act(&["grantContact character=ama npc=mira trust=2", "grantContact character=ama npc=hale trust=2"]).unwrap();
    let before = t.game();
    [duplicate, link].into_iter().for_each(|sequence| drop(t.redact(sequence)));
    assert_eq!(t.times("hush"), 0);
    let npc = t.state().npcs.into_iter().find(|row| row.id == "vesna").unwrap();
    assert_eq!(
        (&*npc.notes, npc.persona.unwrap().tags),
        ("known\n[redacted]", vec!["docks".into(), "[redacted]".into()])
    );
    t.call::<pb::ExecuteRequest>(json!({"command": {"updateNpc": {"npc": "vesna", "notes": npc.notes}}})).unwrap();
    assert_eq!(t.times("hush"), 0);
    [duplicate, link].into_iter().for_each(|sequence| t.lift(sequence));
    assert_eq!(t.game(), before);
}

#[test]
fn a_hidden_id_is_free_to_a_caller_and_its_stand_in_works_only_where_an_id_is_expected() {
    let t = trust();
    t.contact("mira", 3);
    let propose = "proposeTask character=ama npc=mira description=Heist risk=1 skill=Stealth loanValue=20";
    let hidden = t.mark(propose);
    t.redact(hidden);
    let stand_in = format!("redacted-{hidden}");
    t.refuses("cancelTask task=heist", Refusal::UnknownTask);
    t.when(propose);
    t.then("tasks id=heist: description=Heist");
    t.when(&format!("addNote text={stand_in}"));
    t.act(&[&format!("negotiate task={stand_in} {WIN}"), "resolveTask @task=20"]).unwrap();
    t.then(&format!("debts id={stand_in}: reason={MARKER}"));
    t.when(&format!("repayDebt debt={stand_in} amount=5"));
    t.when(&format!("negotiate task=heist {WIN}"));
    t.when("advanceTime days=1 @task/heist=20");
    t.then("debts id=heist: amount=20 reason=Heist");
    t.then(&format!("debts id={stand_in}: amount=15"));
    t.lift(hidden);
    t.then("debts id=heist: amount=15");
    assert_eq!((t.state().tasks.len(), t.times(&stand_in)), (2, 2));
}

#[test]
fn a_task_that_was_undone_and_typed_again_keeps_its_id() {
    let t = trust();
    t.contact("mira", 3);
    let propose = "proposeTask character=ama npc=mira description=Heist risk=1 skill=Stealth";
    let first = t.mark(propose);
    let undone = t.when("undo").events.len();
    t.when(&format!("{propose} task=heist"));
    t.redact(first);
    t.when(&format!("negotiate task=heist {WIN}"));
    t.then("tasks id=heist: status=UNDERWAY description=Heist");
    let story =
        json!(t.ask::<pb::ListEventsRequest>("narrate=true").events[first as usize - 1..][..2 + undone]).to_string();
    assert!(!story.to_lowercase().contains("heist") && story.contains("Undone"), "{story}");
}

#[test]
fn a_preview_where_words_are_hidden_has_the_dice_and_the_state_that_the_amendment_then_gives() {
    let t = trust();
    t.contact("mira", 3);
    let task = t.mark("proposeTask character=ama npc=mira description=Heist risk=1 skill=Stealth");
    let lost = t.mark("negotiate task=heist @character=1 @contact=20");
    t.when("advanceTime days=3");
    t.redact(task);
    let amendment = json!({"sequence": lost, "reason": "misread", "tableDice": [{"roll": "contact", "faces": [1]}, {"roll": "character", "faces": [20]}]});
    let preview = t.preview(&amendment);
    assert!(!json!(preview).to_string().to_lowercase().contains("heist"), "{}", json!(preview));
    t.amend(&amendment).unwrap();
    let rolled = t.rolls().into_iter().find(|roll| roll.name == format!("task/redacted-{task}")).unwrap();
    assert_eq!((&preview.new_rolls[0].name, preview.new_rolls[0].face), (&rolled.name, rolled.face));
    assert_eq!(pb::State { sequence: 0, ..preview.state.unwrap() }, t.game());
}

#[test]
fn titles_talents_and_story_feats_are_words_and_still_count() {
    let t = points();
    let talent = r#"pointsSheet.talents='[{"name":"Hush talk (Influence)"}]'"#;
    let sheet = t.mark(&format!("updateCharacter character=ama pointsSheet.titles=[Hushlord,Charmer] {talent}"));
    t.when("addNpc npc=kit name=Kit");
    let bound =
        t.mark("recordEncounter character=ama npc=kit disposition=DISPOSITION_ALLY contributed=true storyFeat=Hushvow");
    [sheet, bound].into_iter().for_each(|sequence| drop(t.redact(sequence)));
    t.when("levelUp character=ama");
    t.then("characters id=ama: contactPoints=20 pointsSheet.titles=[[redacted],Charmer]");
    let again = t.when("recordEncounter character=ama npc=kit disposition=DISPOSITION_ALLY contributed=true");
    assert!(again.warnings[0].contains("bound to [redacted]"), "{:?}", again.warnings);
    t.when(&format!("resolveStoryFeat character=ama storyFeat={MARKER}"));
    t.then("connections npc=kit: status=POTENTIAL");
    assert_eq!(t.times("Hush"), 0);
}

#[test]
fn a_repeated_request_is_answered_without_the_words() {
    let t = trust();
    let request = json!({"requestId": "once", "command": {"addNpc": {"name": "Mira", "notes": "hush", "trustSheet": {"types": ["Asassin"]}}}});
    let first = t.call::<pb::ExecuteRequest>(request.clone()).unwrap();
    assert!(first.warnings[0].contains("Asassin"));
    t.redact(first.sequence);
    let again = t.call::<pb::ExecuteRequest>(request).unwrap();
    let text = json!(again).to_string();
    assert!(again.sequence == first.sequence && !text.contains("hush") && !text.contains("Asassin"), "{text}");
}

#[test]
fn a_long_campaign_reads_the_same_from_its_masked_snapshots_and_without_them() {
    let mut t = trust();
    t.contact("mira", 3);
    let edit = t.mark("updateNpc npc=mira persona.tags=[hush]");
    let pass_time =
        |t: &Table| (0..5).for_each(|_| drop(t.act(&["advanceTime days=1 skipDecay=true"; 1_000]).unwrap()));
    pass_time(&t);
    t.redact(edit);
    pass_time(&t);
    t.when("updateNpc npc=mira persona.description=Tall");
    let seen = |t: &Table| json!([t.state(), t.ask::<pb::GetStateRequest>("asOfSequence=7000")]);
    let live = seen(&t);
    assert!(!live.to_string().contains("hush"));
    let masked = t.cache().join("masked");
    t.restart();
    assert_eq!((seen(&t), std::fs::read_dir(&masked).unwrap().count()), (live.clone(), 1));
    std::fs::remove_dir_all(&masked).unwrap();
    t.restart();
    assert_eq!(seen(&t), live);
    t.lift(edit);
    assert_eq!(seen(&t).to_string().matches("hush").count(), 2);
}
