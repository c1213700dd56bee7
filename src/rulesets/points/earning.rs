//! Earning contact points (P1, P2).

use super::{
    Play, Table, offers,
    tables::{self, KNOWLEDGE, field_of_knowledge},
};
use crate::{
    game::{checks::Sum, spelling},
    id::CharacterId,
    pb::{self, CharacterPointsSheet, Talent, Tally, Text},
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

/// Whether two names are one, however each marks its field: "Skill Focus: Persuasion", or a bare "Social Sciences".
fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (field_of_knowledge(a), field_of_knowledge(b));
    spelling::qualified(&a) == spelling::qualified(&b)
}

/// A talent's name and its tree, wherever the tree was written.
fn name_and_tree(talent: &Talent) -> (&str, String) {
    let has_tree = !talent.tree.trim().is_empty();
    let (name, tree) = if has_tree { (&*talent.name, &*talent.tree) } else { spelling::qualified(&talent.name) };
    let tree = spelling::key(tree);
    let tree = tree.trim_end_matches(" tree").trim_end_matches(" talent").trim_end_matches(" talents");
    // Those two are Lineage talents whether or not the sheet says so.
    (name, if tree.is_empty() && is_friends(name) { "Lineage" } else { tree }.to_owned())
}

fn is_friends(name: &str) -> bool {
    spelling::find(name, FRIENDS.iter().copied()).is_some()
}

/// An entry that earns a point, or is a type of the table.
pub fn term_in(holds: Text, entry: &str) -> Option<&str> {
    let is_among = |known: &[&str]| known.iter().any(|known| is_same(entry, known));
    let is_known = match holds {
        Text::NpcType | Text::PickedType => spelling::find(entry, tables::types()).is_some(),
        Text::TrainedSkill => is_among(SKILLS),
        Text::Feat => is_among(FEATS),
        Text::Title => is_among(TITLES),
        Text::Talent => is_friends(entry),
        _ => false,
    };
    is_known.then_some(entry)
}

/// What one level is worth with this sheet.
fn award(sheet: &CharacterPointsSheet) -> Tally {
    let mut sum = Sum::of("Charisma", sheet.charisma_modifier(), "P1");
    for (held, worth_a_point) in [(&sheet.trained_skills, SKILLS), (&sheet.feats, FEATS), (&sheet.titles, TITLES)] {
        for name in worth_a_point.iter().filter(|name| held.iter().any(|held| is_same(held, name))) {
            sum = sum.plus(name, 1, "P1");
        }
    }
    for (name, tree) in sheet.talents.iter().map(name_and_tree) {
        let in_tree = spelling::find(&tree, TREES.iter().copied()).is_some();
        sum = sum.plus(name, i32::from(in_tree) + i32::from(is_friends(name)), "P1");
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

fn first_level_that_earns(table: &Table) -> i32 {
    if table.house_rules.set.points_at_first_level() { 1 } else { 2 }
}

/// A character who joins above level 1 gets the points of the levels that they have had (P2).
pub fn award_past_levels(play: &mut Play, id: &CharacterId) {
    let first = first_level_that_earns(&play.game().table);
    award_levels(play, id, |_| first);
}

/// What those awards come to.
pub fn on_joining(table: &Table, level: i32, sheet: &CharacterPointsSheet) -> i32 {
    award(sheet).total.saturating_mul(level.saturating_sub(first_level_that_earns(table) - 1))
}

pub fn level_gained(play: &mut Play, id: &CharacterId) {
    award_levels(play, id, |level| level);
    offers::renew(play, id);
}

pub fn character_slips(sheet: &CharacterPointsSheet) -> Vec<String> {
    let wrapped: Vec<String> = KNOWLEDGE.iter().map(|field| format!("Knowledge ({field})")).collect();
    let skills = [wrapped.iter().map(String::as_str).collect(), KNOWLEDGE.to_vec(), SKILLS.to_vec()].concat();
    let unmatched = |held: &[String], known: &[&str]| -> Vec<String> {
        held.iter().filter(|name| !known.iter().any(|known| is_same(name, known))).cloned().collect()
    };
    let (names, trees): (Vec<String>, Vec<String>) =
        sheet.talents.iter().map(name_and_tree).map(|(name, tree)| (name.to_owned(), tree)).unzip();
    [
        spelling::slips("skill", &unmatched(&sheet.trained_skills, &skills), &skills),
        spelling::slips("feat", &unmatched(&sheet.feats, FEATS), FEATS),
        spelling::slips("talent", &names, FRIENDS),
        spelling::slips("tree", &trees, TREES),
        spelling::slips("title", &sheet.titles, TITLES),
        incomplete(sheet),
        misplaced(sheet, &names),
    ]
    .concat()
}

/// What earns nothing only because a part of it is missing.
fn incomplete(sheet: &CharacterPointsSheet) -> Vec<String> {
    let treeless = sheet.talents.iter().map(name_and_tree).filter(|(_, tree)| tree.is_empty());
    let mut warnings: Vec<String> = treeless
        .map(|(name, _)| {
            format!("The talent {name:?} has no tree, so it earns nothing. Write it as \"{name} (its tree)\".")
        })
        .collect();
    for (held, bare, whole) in
        [(&sheet.feats, "Skill Focus", "Persuasion"), (&sheet.trained_skills, "Knowledge", "Social Sciences")]
    {
        if held.iter().any(|name| spelling::same(name, bare)) {
            warnings.push(format!("{bare:?} alone earns nothing. \"{bare} ({whole})\" earns a point."));
        }
    }
    warnings
}

/// What earns nothing only because it is in the wrong list.
fn misplaced(sheet: &CharacterPointsSheet, talents: &[String]) -> Vec<String> {
    let lists = [
        ("trained skill", &sheet.trained_skills[..], SKILLS),
        ("feat", &sheet.feats, FEATS),
        ("talent", talents, FRIENDS),
        ("title", &sheet.titles, TITLES),
    ];
    let mut warnings = Vec::new();
    for (given_as, held, _) in lists {
        for (kind, _, known) in lists.iter().filter(|(kind, ..)| *kind != given_as) {
            let found = known.iter().filter(|known| held.iter().any(|name| is_same(name, known)));
            warnings.extend(found.map(|name| format!("{name:?} earns as a {kind}, and not as a {given_as}.")));
        }
    }
    warnings
}
