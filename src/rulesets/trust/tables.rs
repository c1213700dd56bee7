//! The tables of Trust and Risk.

use super::Character;
use crate::{
    game::spelling,
    pb::{GetRuleTablesResponse, NpcTrustSheet, RiskGuide, Text},
};

/// The contact types, by their Minimum Risk.
pub const TYPES: [(i32, &[&str]); 3] = [
    (0, &["Academic", "Artisan", "Gossip", "Merchant", "Observer", "Rumormonger", "Watch Guard"]),
    (
        2,
        &[
            "Fence", "Heretic", "Lunatic", "Manipulator", "Outsider", "Pariah", "Petty Criminal", "Politician",
            "Snitch", "Thug",
        ],
    ),
    (3, &["Assassin", "Crime Boss", "Professional Criminal", "Saboteur", "Traitor"]),
];

/// The game's skills and abilities. They are known only so that a slip in one can be pointed out.
const SKILLS: &[&str] = &[
    "Acrobatics", "Appraise", "Bluff", "Climb", "Craft", "Diplomacy", "Disable Device", "Disguise", "Escape Artist",
    "Fly", "Handle Animal", "Heal", "Intimidate", "Knowledge", "Linguistics", "Perception", "Perform", "Profession",
    "Ride", "Sense Motive", "Sleight of Hand", "Spellcraft", "Stealth", "Survival", "Swim", "Use Magic Device",
    "Strength", "Dexterity", "Constitution", "Intelligence", "Wisdom", "Charisma",
];

/// By NPC level from 1. The last figure is for a heroic level 20.
const GEAR: [i32; 21] = [
    260, 390, 780, 1_650, 2_400, 3_450, 4_650, 6_000, 7_800, 10_050, 12_750, 16_350, 21_000, 27_000, 34_800, 45_000,
    58_500, 75_000, 96_000, 123_000, 159_000,
];

/// By character level from 1.
const WEALTH: [i32; 20] = [
    150, 1_000, 3_000, 6_000, 10_500, 16_000, 23_500, 33_000, 46_000, 62_000, 82_000, 108_000, 140_000, 185_000,
    240_000, 315_000, 410_000, 530_000, 685_000, 880_000,
];

fn row(level: i32) -> usize {
    level.clamp(1, 20) as usize - 1
}

pub fn gear_value(sheet: &NpcTrustSheet) -> i32 {
    sheet.gear_value.filter(|gold| *gold > 0).unwrap_or(GEAR[row(sheet.level()) + usize::from(sheet.heroic())])
}

/// The least gold that is half the gear value (T9).
pub fn enticement_price(sheet: &NpcTrustSheet) -> i32 {
    gear_value(sheet) - gear_value(sheet) / 2
}

pub fn wealth(character: &Character) -> i32 {
    character.sheet.wealth.filter(|gold| *gold > 0).unwrap_or(WEALTH[row(character.level)])
}

fn risk_of_type(name: &str) -> Option<i32> {
    let is_listed = |types: &[&str]| types.iter().any(|known| known.eq_ignore_ascii_case(name));
    TYPES.iter().find(|(_, types)| is_listed(types)).map(|(risk, _)| *risk)
}

/// The type of the table that an entry such as "Thug (dockside)" starts with.
pub fn term_in(holds: Text, entry: &str) -> Option<&str> {
    let name = spelling::qualified(entry).0;
    (holds == Text::NpcType && risk_of_type(&spelling::key(name)).is_some()).then_some(name)
}

/// The highest among the NPC's types and its own (T8).
pub fn minimum_risk(sheet: &NpcTrustSheet) -> i32 {
    // A state asks this of every NPC, and most types are spelled as in the table.
    let of_type =
        |name: &String| risk_of_type(name).or_else(|| risk_of_type(&spelling::key(spelling::qualified(name).0)));
    sheet.types.iter().filter_map(of_type).fold(sheet.minimum_risk(), i32::max)
}

/// The NPC's Diplomacy among their skills.
pub fn listed_diplomacy(sheet: &NpcTrustSheet) -> Option<i32> {
    sheet.skills.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case("Diplomacy")).map(|(_, bonus)| *bonus)
}

/// What the NPC negotiates with (T10).
pub fn diplomacy(sheet: &NpcTrustSheet) -> i32 {
    sheet.diplomacy.or_else(|| listed_diplomacy(sheet)).unwrap_or(0)
}

pub fn npc_slips(sheet: &NpcTrustSheet) -> Vec<String> {
    let types = TYPES.map(|(_, types)| types).concat();
    let mut slips = spelling::slips("type", &sheet.types, &types);
    slips.extend(spelling::slips("skill", sheet.skills.keys(), SKILLS));
    slips.extend(sheet.types.iter().filter_map(|name| uncounted_risk(name, minimum_risk(sheet))));
    if let (Some(own), Some(listed)) = (sheet.diplomacy, listed_diplomacy(sheet))
        && own != listed
    {
        slips.push(format!("Diplomacy is {own:+}, and {listed:+} among the skills. Negotiations use {own:+}."));
    }
    slips
}

/// "Retired assassin" is a type of the GM's own, which may or may not be meant to carry an Assassin's Risk.
fn uncounted_risk(name: &str, counted: i32) -> Option<String> {
    let words = format!(" {} ", name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let mut riskier = TYPES.iter().rev().filter(|(risk, _)| *risk > counted).flat_map(|(_, types)| *types);
    let known = riskier.find(|known| words.contains(&format!(" {} ", known.to_lowercase())))?;
    Some(format!("{name:?} is not a known type, so it has no Minimum Risk. Add {known:?} if that is meant."))
}

/// A slip in a task's skill, which may be one of the game's or one on the NPC's sheet.
pub(super) fn skill_slips(skill: &String, sheet: &NpcTrustSheet) -> Vec<String> {
    let known: Vec<&str> = sheet.skills.keys().map(String::as_str).chain(SKILLS.iter().copied()).collect();
    spelling::slips("skill", [skill], &known)
}

/// Help for the GM who picks a Risk.
pub fn risk_guide() -> Vec<RiskGuide> {
    let rows = [
        ("None", "running an errand, giving directions, mending something, passing on gossip", "no harm done"),
        (
            "Minor",
            "a bent rule: a door left open, grey-market goods, a place to hide",
            "a small fine, or held until bailed",
        ),
        (
            "Moderate",
            "lying to the authorities, forging papers, a getaway, a sizeable loan",
            "a fine, or held until bailed",
        ),
        ("Considerable", "outright crime: burglary, robbery, fraud", "prison without bail, or social ruin"),
        ("Great", "a capital crime: murder, treason", "death, exile or life in prison"),
    ];
    let guide = |(risk, (name, examples, stakes)): (i32, (&str, &str, &str))| RiskGuide {
        risk,
        name: name.into(),
        examples: examples.into(),
        stakes: stakes.into(),
    };
    (1..).zip(rows).map(guide).collect()
}

pub fn add_to(tables: &mut GetRuleTablesResponse) {
    tables.risks = risk_guide();
    for (risk, types) in TYPES {
        tables.trust_types.extend(types.iter().map(|name| ((*name).to_owned(), risk)));
    }
}
