//! Earning contact points (P1, P2).

use super::{Play, offers, tables::KNOWLEDGE};
use crate::{
    game::{checks::Sum, spelling},
    id::CharacterId,
    pb::{self, CharacterPointsSheet, Tally},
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
        for name in worth_a_point.iter().filter(|name| held.iter().any(|held| spelling::same(held, name))) {
            sum = sum.plus(name, 1, "P1");
        }
    }
    for talent in &sheet.talents {
        let is_friends = spelling::find(&talent.name, FRIENDS.iter().copied()).is_some();
        // Those two are Lineage talents whether or not the sheet says so.
        let in_tree =
            spelling::find(&talent.tree, TREES.iter().copied()).is_some() || (is_friends && talent.tree.is_empty());
        sum = sum.plus(&talent.name, i32::from(in_tree) + i32::from(is_friends), "P1");
    }
    let shortfall = 1i32.saturating_sub(sum.total()).max(0);
    sum.plus("at least 1", shortfall, "P1").tally()
}

fn award_levels(play: &mut Play, id: &CharacterId, first: impl Fn(i32) -> i32) {
    let Some(character) = play.game().table.characters.get(id).cloned() else { return };
    let Tally { terms, total } = award(&character.sheet);
    for level in first(character.level)..=character.level {
        play.publish(pb::PointsAwarded { character: id.into(), level, points: total, breakdown: terms.clone() });
    }
}

/// A character who joins above level 1 gets the points of the levels that they have had (P2).
pub fn award_past_levels(play: &mut Play, id: &CharacterId) {
    let first = if play.game().table.house_rules.set.points_at_first_level() { 1 } else { 2 };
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
        spelling::slips("skill", &sheet.trained_skills, &skills),
        spelling::slips("feat", &sheet.feats, FEATS),
        spelling::slips("talent", sheet.talents.iter().map(|talent| &talent.name), FRIENDS),
        spelling::slips("tree", sheet.talents.iter().map(|talent| &talent.tree), TREES),
        spelling::slips("title", &sheet.titles, TITLES),
    ]
    .concat()
}
