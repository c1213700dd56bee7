//! NPCs as people: search, tags, links, notes, secret identities and recaps.

use campaign_ledger::{error::Refusal, pb};
use serde_json::json;

use crate::support::table::{Table, points, trust};

fn found(t: &Table, text: &str) -> Vec<String> {
    t.ask::<pb::SearchRequest>(&format!("text='{text}'")).hits.into_iter().map(|hit| hit.npc).collect()
}

fn forgers() -> Table {
    let t = trust();
    t.npc(
        "mira",
        "trustSheet.skills.Forgery=9 persona.tags=[Docks] persona.secretTags=[spy] persona.description='Née Voss'",
    );
    t.npc("hale", "trustSheet.skills.Forgery=12 notes='owes the guild'");
    t.when("grantContact character=ama npc=mira trust=3");
    t
}

#[test]
fn a_search_gives_the_best_first_with_who_knows_them_and_the_highest_risk() {
    let t = forgers();
    let hits = t.ask::<pb::SearchRequest>("text=FORGERY").hits;
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| &hit.matches[0])), ["skill: Forgery +12", "skill: Forgery +9"]);
    let known = &hits[1].known_by[0];
    assert_eq!((&*known.character, known.standing, known.highest_risk), ("ama", 3, 3));
    for (text, npcs) in
        [("forgers", &["hale", "mira"][..]), ("docks forgery", &["mira"]), ("nee", &["mira"]), ("guild", &["hale"])]
    {
        assert_eq!(found(&t, text), npcs, "{text}");
    }
    let first = t.ask::<pb::SearchRequest>("text=forgery pageSize=1");
    let second = t.call::<pb::SearchRequest>(json!({"text": "forgery", "pageToken": first.next_page_token})).unwrap();
    assert_eq!([first.hits, second.hits].concat(), hits);
}

#[test]
fn a_player_searches_only_what_the_table_knew_at_the_time() {
    let t = forgers();
    let (player, before) = (t.invite("PLAYER", "ama"), t.state().sequence);
    t.when("addNote npc=mira text='keeps pigeons' gmText='eats pigeons'");
    for secret in ["forgery", "spy", "guild", "hale", "eats"] {
        assert!(found(&player, secret).is_empty() && !found(&t, secret).is_empty(), "{secret}");
    }
    assert_eq!([found(&player, "docks"), found(&player, "pigeons")], [["mira"], ["mira"]]);
    assert_eq!(player.ask::<pb::SearchRequest>(&format!("text=pigeons asOfSequence={before}")).total, 0);
}

#[test]
fn a_public_link_shows_once_both_are_met_and_a_secret_one_never() {
    let t = forgers();
    let viewer = t.invite("VIEWER", "");
    t.when("linkNpcs npc=hale relation='brother of' other=mira public=true");
    t.when("linkNpcs npc=mira relation='spies on' other=hale");
    assert_eq!((t.state().links.len(), viewer.state().links.len()), (2, 0));
    t.when("grantContact character=ama npc=hale");
    viewer.then("links: npc=hale other=mira relation='brother of'");
    t.when("linkNpcs npc=hale relation='brother of' other=mira");
    assert_eq!(viewer.state().links, []);
    t.when("undo");
    t.when("unlinkNpcs npc=mira other=hale");
    assert_eq!(t.state().links, viewer.state().links);
    t.refuses("unlinkNpcs npc=mira other=hale", Refusal::NoLink);
}

#[test]
fn a_note_changes_no_rule_and_a_result_has_a_text_for_each_side_of_the_screen() {
    let t = forgers();
    t.start("writ", "mira", 1, "");
    t.when("advanceTime days=20 @task/writ=20");
    let before = t.state().relationships;
    t.when("addNote character=ama npc=mira text='they nod'");
    t.when("addNote task=writ text='it is ready' gmText='the seal is old'");
    assert_eq!(t.state().relationships, before);
    t.then("tasks: result='it is ready' gmResult='the seal is old'");
    let task = t.invite("VIEWER", "").state().tasks.remove(0);
    assert_eq!((&*task.result, &*task.gm_result), ("it is ready", ""));
    t.refuses("addNote npc=hale text=hello", Refusal::NpcUnmet);
}

#[test]
fn the_table_never_learns_a_name_that_was_given_up_and_the_gms_id_keeps_working() {
    for (t, meeting) in [(trust(), "grantContact"), (points(), "grantConnection level=1")] {
        t.when("addNpc name='Queen Maravel' persona.description=tall");
        t.when("updateNpc npc=queen-maravel name='The Veiled Woman'");
        let met = t.mark(&format!("{meeting} character=ama npc=queen-maravel"));
        t.when("addNote npc=queen-maravel text=seen");
        t.when("advanceTime days=200");
        t.when(&format!("amend sequence={met} insert=true replacement.levelUp.character=ama"));

        let player = t.invite("PLAYER", "ama");
        player.then("npcs: id=the-veiled-woman name='The Veiled Woman'");
        let seen = json!([player.state(), player.events(), player.rolls()]).to_string();
        assert!(!(seen + &String::from_utf8_lossy(&player.export())).to_lowercase().contains("maravel"));
        player.refuses("makeRequest character=ama npc=queen-maravel kind=REQUEST_KIND_VISIT", Refusal::UnknownNpc);

        assert!(!t.ask::<pb::ExplainRelationshipRequest>("character=ama npc=queen-maravel").steps.is_empty());
        let by = |id: &str| t.ask::<pb::ListEventsRequest>(&format!("npc={id}")).events;
        assert_eq!(by("queen-maravel"), by("the-veiled-woman"));
        t.refuses("addNpc npc=queen-maravel name=Other", Refusal::IdTaken);
        assert!(t.ask::<pb::VerifyCampaignRequest>("").ok);
    }
}

#[test]
fn an_unmet_duplicate_is_merged_or_removed_and_a_met_one_is_not() {
    let t = forgers();
    t.npc("mirra", "persona.tags=[guild] notes=left-handed trustSheet.level=7");
    t.when("linkNpcs npc=hale relation='brother of' other=mirra");
    t.refuses("removeNpc npc=mira mergeInto=mirra", Refusal::NpcHasHistory);
    let before = t.game();
    t.when("removeNpc npc=mirra mergeInto=mira");
    t.then("npcs id=mira: persona.tags=[Docks,guild] notes=left-handed trustSheet.level=7");
    t.then("links: npc=hale other=mira");
    t.when("undo");
    assert_eq!(t.game(), before);
    t.when("removeNpc npc=hale");
    assert_eq!((t.state().npcs.len(), t.state().links.len()), (2, 0));
}

#[test]
fn chronicles_tell_the_time_between_sessions_once_and_any_range() {
    let t = forgers();
    for line in ["startSession", "endSession", "advanceTime days=30 @decay/ama/mira=1", "startSession", "endSession"] {
        t.when(line);
    }
    t.when("addNote text='the harbour froze'");
    let tells = |range: &str| {
        let markdown = t.ask::<pb::GetChronicleRequest>(range).markdown;
        [markdown.contains("Trust 2") || markdown.contains("to 2"), markdown.contains("the harbour froze")]
    };
    assert_eq!(tells("session=1"), [false, false]);
    assert_eq!(tells("session=2"), [true, false]);
    assert_eq!(tells("fromSession=2"), [true, true]);
    assert_eq!(tells("toDay=30"), [false, false]);
    assert_eq!(tells(&format!("fromSequence={}", t.state().sequence)), [false, true]);
    assert!(t.call::<pb::GetChronicleRequest>(json!({"fromDay": 9, "toDay": 3})).is_err());
}
