use campaign_ledger::error::Refusal::*;

use crate::support::table::points;

const BUY: &str = "acquireContact character=ama npc=doc";

#[test]
fn p3_it_takes_friendliness_and_a_contribution() {
    let t = points();
    t.when("addNpc name=doc");
    t.encounter("doc", "INDIFFERENT", "offerNow=true");
    t.encounter("doc", "ALLY", "contributed=false");
    assert_eq!(t.state().connections, []);
    t.encounter("doc", "FRIENDLY", "");
    t.then("connections: status=POTENTIAL");
    t.refuses(&format!("{BUY} level=1"), ConnectionStatus);
}

#[test]
fn p4_a_story_feat_blocks_until_it_is_resolved_and_then_blocks_nothing() {
    let t = points();
    t.when("addNpc name=doc");
    t.when("addNpc name=late");
    t.encounter("doc", "ALLY", "storyFeat=Nemesis offerNow=true");
    t.encounter("doc", "ALLY", "offerNow=true");
    t.when("levelUp character=ama");
    t.then("connections: status=BLOCKED");
    t.when("resolveStoryFeat character=ama 'storyFeat= NEMESIS'");
    t.encounter("late", "ALLY", "storyFeat=Nemesis");
    t.then("connections npc=doc: status=POTENTIAL");
    t.then("connections npc=late: status=POTENTIAL");
}

#[test]
fn p5_an_offer_lapses_at_the_next_level_or_with_the_first_session_that_starts_after_it() {
    for ending in [&["levelUp character=ama"][..], &["startSession", "endSession"]] {
        let t = points();
        t.when("addNpc name=doc");
        t.encounter("doc", "FRIENDLY", "");
        for command in ["startSession", "levelUp character=ama", "endSession"].iter().chain(ending) {
            assert_ne!(t.state().connections[0].status, i32::from(campaign_ledger::pb::ConnectionStatus::Lapsed));
            t.when(command);
        }
        t.encounter("doc", "ALLY", "");
        t.then("connections: status=LAPSED disposition=FRIENDLY");
    }
}

#[test]
fn p6_p9_the_first_disposition_holds_until_a_new_offer_or_an_active_contact_warms() {
    let t = points();
    t.when("addNpc name=doc pointsSheet.types=[Medical]");
    t.encounter("doc", "FRIENDLY", "");
    t.encounter("doc", "ALLY", "");
    t.when("levelUp character=ama");
    t.refuses(&format!("{BUY} level=2"), DispositionTooLow);
    t.encounter("doc", "HELPFUL", "offerNow=true");
    t.when(&format!("{BUY} level=2"));
    t.refuses("deepenContact character=ama npc=doc", DispositionTooLow);
    t.encounter("doc", "ALLY", "offerNow=true");
    t.invite("PLAYER", "ama").refuses("deepenContact character=ama npc=doc", NotAllowed);
    t.when("deepenContact character=ama npc=doc");
    t.then("connections: status=ACTIVE level=3");
    t.then("characters: contactPoints=15");
    t.refuses("deepenContact character=ama npc=doc", ContactLevel);
}

#[test]
fn p7_the_cost_has_four_parts_and_an_offer_shows_it_as_the_sheet_changes() {
    let t = points();
    t.offer("doc", "pointsSheet.capability=CAPABILITY_EXPERT pointsSheet.influence=4");
    let player = t.invite("PLAYER", "ama");
    let prices = || Vec::from_iter(player.state().connections[0].prices.iter().map(|price| price.cost));
    assert_eq!(prices(), [6, 7, 8]);
    t.when("updateNpc npc=doc pointsSheet.capability=CAPABILITY_SPECIAL pointsSheet.types=[street,Legal]");
    assert_eq!(prices(), [8, 9, 10]);
    for (wrong, refusal) in
        [("types=[Stret]", InvalidField), ("types=[Legal,legal]", InvalidField), ("influence=11", NotEnoughPoints)]
    {
        t.refuses(&format!("{BUY} level=3 {wrong}"), refusal);
    }
    t.when(&format!("{BUY} level=3 influence=10"));
    t.then("characters: contactPoints=0");
    t.then("connections: types=[Street,Legal] influence=10");
}

#[test]
fn p7_a_player_picks_only_what_the_sheet_leaves_open() {
    let t = points();
    t.offer("doc", "pointsSheet.influence=1");
    let player = t.invite("PLAYER", "ama");
    for pick in ["types=[Legal]", "influence=0", "relative=true"] {
        player.refuses(&format!("{BUY} level=1 {pick}"), NotAllowed);
    }
    t.when("updateNpc npc=doc clear=[pointsSheet]");
    player.refuses(&format!("{BUY} level=1"), TypeNeeded);
    player.refuses(&format!("{BUY} level=1 types=[Legal,Media]"), NotAllowed);
    player.when(&format!("{BUY} level=1 types=[Legal] influence=3"));
    t.then("characters: contactPoints=12");
}

#[test]
fn p8_r4_a_backstory_or_granted_contact_is_free_and_only_the_first_deepens_at_will() {
    let t = points();
    for npc in ["aunt", "doc"] {
        t.when(&format!("addNpc name={npc} pointsSheet.types=[Legal] pointsSheet.influence=7"));
    }
    t.when("grantBackstoryContact character=ama npc=aunt");
    t.when("grantConnection character=ama npc=doc level=2");
    t.then("connections npc=aunt: status=ACTIVE level=2 types=[Legal] influence=7");
    t.refuses("grantBackstoryContact character=ama npc=doc", ConnectionStatus);
    t.refuses("deepenContact character=ama npc=doc", DispositionTooLow);
    t.invite("PLAYER", "ama").when("deepenContact character=ama npc=aunt");
    t.then("characters: contactPoints=15");
}

#[test]
fn p10_level_three_is_capped_but_for_relatives_and_a_drop_in_charisma_removes_nobody() {
    let t = points();
    t.bought("a", 3, "");
    t.bought("b", 3, "");
    t.when("updateCharacter character=ama pointsSheet.charismaModifier=-2");
    t.offer("doc", "");
    t.refuses(&format!("{BUY} level=3"), LevelThreeCap);
    t.refuses("grantConnection character=ama npc=doc level=3", LevelThreeCap);
    t.when(&format!("{BUY} level=3 relative=true"));
    t.then("connections npc=b: status=ACTIVE level=3");
    t.when("retireContact character=ama npc=a");
    t.when("retireContact character=ama npc=b");
    t.bought("c", 3, "");
}

#[test]
fn p11_a_rise_in_the_joint_cost_is_charged_and_nothing_is_refunded() {
    let t = points();
    t.bought("doc", 1, "pointsSheet.influence=3");
    for (change, left) in [("types=[Street,Legal] influence=2", 12), ("influence=5", 9), ("influence=0", 9)] {
        t.when(&format!("reviseContact character=ama npc=doc {change}"));
        t.then(&format!("characters: contactPoints={left}"));
    }
    t.refuses("reviseContact character=ama npc=doc influence=10", NotEnoughPoints);
    t.when("retireContact character=ama npc=doc");
    t.then("connections: status=RETIRED types=[Street,Legal]");
    t.then("characters: contactPoints=9");
}

#[test]
fn a_story_feat_in_a_later_encounter_blocks_an_offer() {
    let t = points();
    t.offer("fixer", "");
    t.encounter("fixer", "FRIENDLY", "storyFeat=Nemesis");
    t.then("connections: status=BLOCKED disposition=ALLY storyFeat=Nemesis");
    t.refuses("acquireContact character=ama npc=fixer level=1", ConnectionStatus);
}

#[test]
fn an_influence_of_zero_that_was_set_is_not_a_players_to_raise() {
    let t = points();
    t.offer("clerk", "pointsSheet.influence=0");
    t.offer("stranger", "");
    let player = t.invite("PLAYER", "ama");
    player.refuses("acquireContact character=ama npc=clerk level=1 influence=11", NotAllowed);
    player.when("acquireContact character=ama npc=stranger level=1 influence=3");
}

#[test]
fn an_encounter_that_changes_nothing_says_what_would() {
    let t = points();
    t.bought("friend", 1, "");
    t.offer("missed", "");
    t.when("levelUp character=ama");
    for (npc, disposition, says) in [("friend", "HOSTILE", "retire the contact"), ("missed", "ALLY", "offer them now")]
    {
        let command =
            format!("recordEncounter character=ama npc={npc} disposition=DISPOSITION_{disposition} contributed=true");
        let warnings = t.when(&command).warnings;
        assert!(warnings[0].contains("changes nothing") && warnings[0].contains(says), "{warnings:?}");
    }
}
