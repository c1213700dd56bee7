//! Foundry's Pathfinder first edition system.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    json::{amount, entries, items_of, spelled, text, whole},
    working::{COINS, Working, base_score, for_an_npc, modifier},
};
use crate::{game::imported::ImportedSheet, limits::LIST_ENTRIES, wording::phrases::clipped};

const ABILITIES: [(&str, &str); 6] = [
    ("str", "Strength"),
    ("dex", "Dexterity"),
    ("con", "Constitution"),
    ("int", "Intelligence"),
    ("wis", "Wisdom"),
    ("cha", "Charisma"),
];
const SKILLS: [(&str, &str); 37] = [
    ("acr", "Acrobatics"),
    ("apr", "Appraise"),
    ("art", "Artistry"),
    ("blf", "Bluff"),
    ("clm", "Climb"),
    ("crf", "Craft"),
    ("dev", "Disable Device"),
    ("dip", "Diplomacy"),
    ("dis", "Disguise"),
    ("esc", "Escape Artist"),
    ("fly", "Fly"),
    ("han", "Handle Animal"),
    ("hea", "Heal"),
    ("int", "Intimidate"),
    ("kar", "Knowledge (arcana)"),
    ("kdu", "Knowledge (dungeoneering)"),
    ("ken", "Knowledge (engineering)"),
    ("kge", "Knowledge (geography)"),
    ("khi", "Knowledge (history)"),
    ("klo", "Knowledge (local)"),
    ("kna", "Knowledge (nature)"),
    ("kno", "Knowledge (nobility)"),
    ("kpl", "Knowledge (planes)"),
    ("kre", "Knowledge (religion)"),
    ("lin", "Linguistics"),
    ("lor", "Lore"),
    ("per", "Perception"),
    ("prf", "Perform"),
    ("pro", "Profession"),
    ("rid", "Ride"),
    ("sen", "Sense Motive"),
    ("slt", "Sleight of Hand"),
    ("spl", "Spellcraft"),
    ("ste", "Stealth"),
    ("sur", "Survival"),
    ("swm", "Swim"),
    ("umd", "Use Magic Device"),
];
/// Of any other type of bonus only the highest counts.
const STACKING: [&str; 6] = ["", "untyped", "untypedPerm", "dodge", "racial", "circumstance"];
const CLASS_SKILL: i32 = 3;

struct Actor<'a> {
    system: &'a Value,
    /// The items that are worn, held or switched on.
    active: Vec<&'a Value>,
    /// Their changes and conditional notes, by target, each with its item's name.
    changes: BTreeMap<&'a str, Vec<(&'a str, &'a Value)>>,
    modifiers: BTreeMap<&'static str, i32>,
}

fn is_active(item: &Value) -> bool {
    let system = &item["system"];
    let is_idle_buff = item["type"] == "buff" && system["active"] != true;
    !is_idle_buff && system["disabled"] != true && system["equipped"] != false && system["quantity"] != 0
}

/// Older versions have the target, and the bonus's type, under other names.
fn either<'a>(change: &'a Value, old: &str, new: &str) -> &'a str {
    Some(text(&change[old])).filter(|text| !text.is_empty()).unwrap_or(text(&change[new]))
}

impl<'a> Actor<'a> {
    fn of(actor: &'a Value) -> Self {
        let active: Vec<&Value> = entries(&actor["items"]).filter(|item| is_active(item)).collect();
        let mut changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for item in &active {
            for change in entries(&item["system"]["changes"]).chain(entries(&item["system"]["contextNotes"])) {
                changes.entry(either(change, "subTarget", "target")).or_default().push((text(&item["name"]), change));
            }
        }
        Self { system: &actor["system"], active, changes, modifiers: BTreeMap::new() }
    }

    /// Adds the changes to any of these targets, and names those that can't be worked out.
    fn add_changes(&self, sum: &mut Working, targets: &[&str], what: &str, sheet: &mut ImportedSheet) {
        let mut highest: BTreeMap<&str, (i32, &str)> = BTreeMap::new();
        let changes = targets.iter().filter_map(|target| self.changes.get(target)).flatten();
        for (place, (item, change)) in changes.enumerate() {
            if place == LIST_ENTRIES {
                sheet
                    .warnings
                    .push(format!("{}'s {what} has over {place} changes; the rest were left out.", sheet.name));
                break;
            }
            let kind = either(change, "modifier", "type");
            match whole(&change["formula"]).filter(|_| ["", "add", "+"].contains(&text(&change["operator"]))) {
                Some(bonus) if bonus < 0 || STACKING.contains(&kind) => sum.add(item, bonus),
                Some(bonus) => {
                    _ = highest
                        .entry(kind)
                        .and_modify(|best| *best = (bonus, *item).max(*best))
                        .or_insert((bonus, item))
                }
                None => {
                    let says = spelled(change.get("formula").unwrap_or(&change["text"]));
                    let (says, item) = (clipped(&says, 80), clipped(item, 60));
                    sheet.warnings.push(format!(
                        "{}'s {what} leaves out “{says}” from {item}, which could not be worked out.",
                        sheet.name
                    ));
                }
            }
        }
        highest.into_values().for_each(|(bonus, item)| sum.add(item, bonus));
    }

    /// An ability's modifier. Its working is shown the first time.
    fn ability(&mut self, key: &str, sheet: &mut ImportedSheet) -> (&'static str, i32) {
        let Some((key, name)) = ABILITIES.into_iter().find(|(known, _)| *known == key) else { return ("ability", 0) };
        if !self.modifiers.contains_key(key) {
            let ability = &self.system["abilities"][key];
            let number = |field: &str| whole(&ability[field]).unwrap_or(0).abs();
            let mut score = Working::default();
            score.add("base", base_score(whole(&ability["value"]), name, sheet));
            self.add_changes(&mut score, &[key], name, sheet);
            score.add("drain", -number("drain"));
            // Only each whole 2 points of these count.
            score.add("damage and penalties", -2 * ((number("damage") + number("userPenalty")) / 2));
            self.modifiers.insert(key, modifier(score.show(name, sheet)));
        }
        (name, self.modifiers[key])
    }

    /// `key` is the skill's own, and `path` a specialty's, such as `crf.crf1`.
    fn skill(&mut self, key: &str, path: &str, name: &str, skill: &Value, sheet: &mut ImportedSheet) {
        let ranks = whole(&skill["rank"]).unwrap_or(0);
        let is_class_skill =
            skill["cs"] == true || self.active.iter().any(|item| item["system"]["classSkills"][key] == true);
        let ability = skill["ability"].as_str().unwrap_or(if key == "dip" { "cha" } else { "" });
        let mut sum = Working::default();
        sum.add("ranks", ranks);
        sum.add("class skill", if ranks > 0 && is_class_skill { CLASS_SKILL } else { 0 });
        let (ability_name, bonus) = self.ability(ability, sheet);
        sum.add(ability_name, bonus);
        sum.add("negative levels", -whole(&self.system["attributes"]["energyDrain"]).unwrap_or(0).abs());
        let own =
            [format!("skill.{key}"), format!("skill.~{path}"), format!("skill.{path}"), format!("{ability}Skills")];
        let mut targets: Vec<&str> =
            own.iter().map(String::as_str).chain(["skills"]).chain((ranks == 0).then_some("unskills")).collect();
        targets.sort_unstable();
        targets.dedup();
        self.add_changes(&mut sum, &targets, name, sheet);
        if skill["acp"] == true {
            sheet.warnings.push(format!("{}'s skills leave out any penalty for armor, load or size.", sheet.name));
        }
        let total = sum.show(name, sheet);
        sheet.skills.push((name.into(), Ok(total)));
    }
}

pub fn read(json: &Value, sheet: &mut ImportedSheet) {
    let mut level = Working::default();
    for class in items_of(json, "class").filter(|class| class["system"]["subType"] != "mythic") {
        level.add(text(&class["name"]), whole(&class["system"]["level"]).unwrap_or(0));
    }
    sheet.level = level.show("level", sheet);

    let mut actor = Actor::of(json);
    let skills = &json["system"]["skills"];
    actor.skill("dip", "dip", "Diplomacy", &skills["dip"], sheet);
    for_an_npc(sheet, |sheet| other_skills(&mut actor, skills, sheet));

    let (coins, gear) = belongings(&json["system"], &json["items"]);
    (sheet.coins, sheet.gear) = (Some(coins), Some(gear));
}

/// Those with a rank in them.
fn other_skills(actor: &mut Actor, skills: &Value, sheet: &mut ImportedSheet) {
    let is_ranked = |skill: &Value| whole(&skill["rank"]).is_some_and(|ranks| ranks > 0);
    for (key, skill) in skills.as_object().into_iter().flatten().filter(|(key, _)| *key != "dip").take(LIST_ENTRIES) {
        let known = SKILLS.iter().find(|(known, _)| known == key).map(|(_, name)| *name);
        let name = known.or(skill["name"].as_str()).unwrap_or(key);
        let specialties = skill["subSkills"].as_object().into_iter().flatten();
        let specialties =
            specialties.map(|(id, one)| (format!("{key}.{id}"), format!("{name} ({})", text(&one["name"])), one));
        for (path, name, skill) in [(key.clone(), name.to_owned(), skill)].into_iter().chain(specialties) {
            if is_ranked(skill) && sheet.skills.len() <= LIST_ENTRIES {
                actor.skill(key, &path, &name, skill, sheet);
            }
        }
    }
}

/// The coins and the gear of an actor or a container, in gold.
fn belongings(holder: &Value, items: &Value) -> (f64, f64) {
    let in_purse = |purse: &str| {
        COINS.iter().map(|(coin, worth)| worth * amount(&holder[purse][coin]).unwrap_or(0.0)).sum::<f64>()
    };
    let mut coins = in_purse("currency") + in_purse("altCurrency");
    let mut gear = 0.0;
    for system in entries(items).map(|item| &item["system"]) {
        let (inner_coins, inner_gear) = belongings(system, system.get("items").unwrap_or(&system["inventoryItems"]));
        coins += inner_coins;
        gear += inner_gear + amount(&system["price"]).unwrap_or(0.0) * amount(&system["quantity"]).unwrap_or(1.0);
    }
    (coins, gear)
}
