//! Earning contact points (P1, P2).

use super::{offers, tables::KNOWLEDGE};
use crate::{
    id::CharacterId,
    pb::{self, CharacterPointsSheet, Tally},
    rules::{Play, sum::Sum, words},
};

const SKILLS: &[&str] = &["Knowledge (Social Sciences)", "Persuasion"];
const FEATS: &[&str] = &[
    "Famous", "Fan Service", "Fascinating Information", "Gorgeous", "Jet Setter", "Silver Tongue",
    "Skill Focus (Persuasion)", "Superstar", "The Look",
];
const TREES: &[&str] = &["Influence", "Inspiration", "Leadership", "Lineage"];
/// Lineage talents that are worth one point more.
const FRIENDS: &[&str] = &["Influential Friends", "Powerful Friends"];
const TITLES: &[&str] = &["Charmer"];

/// What one level is worth with this sheet.
fn award(sheet: &CharacterPointsSheet) -> Tally {
    let mut sum = Sum::of("Charisma", sheet.charisma_modifier(), "P1");
    for (held, worth_a_point) in [(&sheet.trained_skills, SKILLS), (&sheet.feats, FEATS), (&sheet.titles, TITLES)] {
        for name in worth_a_point.iter().filter(|name| held.iter().any(|held| words::same(held, name))) {
            sum = sum.plus(name, 1, "P1");
        }
    }
    for talent in &sheet.talents {
        let is_friends = words::find(&talent.name, FRIENDS.iter().copied()).is_some();
        // Those two are Lineage talents whether or not the sheet says so.
        let in_tree =
            words::find(&talent.tree, TREES.iter().copied()).is_some() || (is_friends && talent.tree.is_empty());
        sum = sum.plus(&talent.name, i32::from(in_tree) + i32::from(is_friends), "P1");
    }
    let shortfall = 1i32.saturating_sub(sum.total()).max(0);
    sum.plus("at least 1", shortfall, "P1").tally()
}

fn award_levels(play: &mut Play, id: &CharacterId, first: impl Fn(i32) -> i32) {
    let Some(character) = play.game().table.characters.get(id).cloned() else { return };
    let Tally { terms, total } = award(&character.points_sheet);
    for level in first(character.level)..=character.level {
        play.publish(pb::PointsAwarded { character: id.into(), level, points: total, breakdown: terms.clone() });
    }
}

/// P2.
pub fn award_past_levels(play: &mut Play, id: &CharacterId) {
    let first = if play.game().table.house_rules.0.points_at_first_level() { 1 } else { 2 };
    award_levels(play, id, |_| first);
}

pub fn level_gained(play: &mut Play, id: &CharacterId) {
    award_levels(play, id, |level| level);
    offers::renew(play, id);
}

pub fn character_slips(sheet: &CharacterPointsSheet) -> Vec<String> {
    let wrapped: Vec<String> = KNOWLEDGE.iter().map(|field| format!("Knowledge ({field})")).collect();
    let skills: Vec<&str> = wrapped.iter().map(String::as_str).chain(SKILLS.iter().copied()).collect();
    [
        words::slips("skill", &sheet.trained_skills, &skills),
        words::slips("feat", &sheet.feats, FEATS),
        words::slips("talent", sheet.talents.iter().map(|talent| &talent.name), FRIENDS),
        words::slips("tree", sheet.talents.iter().map(|talent| &talent.tree), TREES),
        words::slips("title", &sheet.titles, TITLES),
    ]
    .concat()
}
