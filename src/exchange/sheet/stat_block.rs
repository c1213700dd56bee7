//! A Pathfinder stat block, as it is pasted from a book, a web page or Hero Lab.

use super::working::{Working, modifier};
use crate::{
    error::Result,
    exchange::typed,
    game::{imported::ImportedSheet, spelling::same},
    require,
};

const MOST_BYTES: usize = 256 << 10;
/// What may follow the skills.
const AFTER_SKILLS: [&str; 16] = [
    "Languages", "Language", "SQ", "Combat Gear", "Other Gear", "Gear", "Possessions", "Special Abilities",
    "SPECIAL ABILITIES", "Ecology", "ECOLOGY", "Traits", "Feats", "Treasure", "Boon", "Tricks",
];
const MYTHIC_PATHS: [&str; 6] = ["archmage", "champion", "guardian", "hierophant", "marshal", "trickster"];
const ALIGNMENTS: [&str; 9] = ["LG", "NG", "CG", "LN", "N", "CN", "LE", "NE", "CE"];

/// The places where a label stands as a word of its own.
fn places<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = usize> + 'a {
    let stands_alone = move |place: &usize| {
        !text[..*place].ends_with(char::is_alphanumeric)
            && !text[place + label.len()..].starts_with(char::is_alphabetic)
    };
    text.match_indices(label).map(|(place, _)| place).filter(stands_alone)
}

fn before<'a>(text: &'a str, labels: &[&str]) -> &'a str {
    &text[..labels.iter().filter_map(|label| places(text, label).next()).min().unwrap_or(text.len())]
}

/// The number after a label, as in "Cha 14".
fn number_after(text: &str, label: &str) -> Option<i32> {
    let digits = |place: usize| {
        text[place + label.len()..].trim_start_matches([' ', ':']).split(|c: char| !c.is_ascii_digit()).next()
    };
    places(text, label).find_map(|place| digits(place)?.parse().ok())
}

fn without_brackets(line: &str) -> String {
    line.split('(')
        .enumerate()
        .map(|(place, part)| if place == 0 { part } else { part.split_once(')').map_or("", |(_, after)| after) })
        .collect()
}

/// "Male human rogue 5/expert 2". `heading` is what stands between the name and "Init".
fn class_levels(heading: &str, is_mythic: bool) -> Working {
    let mut levels = Working::default();
    let lines = heading.lines().filter(|line| !line.trim_start().starts_with("Source"));
    // A long line of classes runs on to the next.
    let text = without_brackets(&lines.collect::<Vec<_>>().join(" "));
    let words: Vec<&str> = before(&text, &ALIGNMENTS).split([' ', '/']).filter(|word| !word.is_empty()).collect();
    for pair in words.windows(2) {
        let class = pair[0].to_lowercase();
        let is_class = class.starts_with(char::is_alphabetic) && !["cr", "mr", "xp"].contains(&&*class);
        if let Ok(count) = pair[1].parse()
            && is_class
            && !(is_mythic && MYTHIC_PATHS.contains(&&*class))
        {
            levels.add(&class, count);
        }
    }
    levels
}

/// From "hp 31 (5d8+5)" or "hp 45 (7 HD; 5d8+2d6+14)".
fn hit_dice(text: &str) -> Option<i32> {
    let (_, dice) = text[places(text, "hp").next()?..].lines().next()?.split_once('(')?;
    dice.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn skills_line(text: &str) -> String {
    let begins_part = |place: &usize| text[..*place].trim_end_matches(' ').ends_with(['\n', ';']);
    let start = places(text, "Skills").find(begins_part).or(places(text, "Skills").last());
    let Some(start) = start else { return String::new() };
    let lines = before(&text[start..], &AFTER_SKILLS).lines().map(str::trim);
    lines.take_while(|line| line.contains(char::is_alphanumeric)).collect::<Vec<_>>().join(" ")
}

pub fn read(text: &str) -> Result<ImportedSheet> {
    require!(text.len() <= MOST_BYTES, TooLarge, "a stat block is at most {} KiB; is this a sheet?", MOST_BYTES >> 10);
    let text =
        text.replace("\r\n", "\n").replace('\r', "\n").replace(['*', '#', '_'], "").replace(['\u{a0}', '\t'], " ");
    let text = text.trim();
    let blocks = places(text, "Init").count();
    let skills = skills_line(text);
    require!(
        blocks > 0 || !skills.is_empty(),
        InvalidFile,
        "this is not a sheet from Hero Lab, PCGen or Foundry, or a Pathfinder stat block, which has Init or Skills"
    );
    require!(blocks <= 1, InvalidFile, "there are {blocks} stat blocks here; enter one at a time");

    let heading = before(text, &["Init", "Skills", "DEFENSE", "Defense", "hp"]);
    let name = before(heading.lines().next().unwrap_or_default(), &["CR", "XP"]);
    let mut sheet =
        ImportedSheet {
            name: name.trim_matches([' ', '(', '-', '–', ',']).into(), is_npc: true, ..Default::default()
        };
    require!(!sheet.name.is_empty(), InvalidFile, "the stat block's first line must be the name");

    let mut level = class_levels(&heading[name.len()..], places(heading, "MR").next().is_some());
    if level.total() == 0 {
        level.add("Hit Dice, with no class", hit_dice(text).unwrap_or(0));
    }
    require!(
        level.total() > 0,
        InvalidFile,
        "the stat block has no class and level, such as \"human rogue 5\", or Hit Dice"
    );
    sheet.level = level.show("level", &mut sheet);

    let skills = typed::bonuses(&skills, &mut sheet.warnings).map_err(|error| error.at("Skills"))?;
    sheet.skills = skills.into_iter().map(|(name, bonus)| (name, Ok(bonus))).collect();
    if let Some(charisma) =
        number_after(text, "Cha").filter(|_| !sheet.skills.iter().any(|(name, _)| same(name, "Diplomacy")))
    {
        let mut untrained = Working::default();
        untrained.add(&format!("untrained, with Charisma {charisma},"), modifier(charisma));
        let bonus = untrained.show("Diplomacy", &mut sheet);
        sheet.skills.push(("Diplomacy".into(), Ok(bonus)));
    }
    Ok(sheet)
}
