//! Foundry's Saga Edition system. The totals and modifiers that it stores are stale, so none is read.

use serde_json::Value;

use super::{
    json::{entries, items_of, spelled, text, whole},
    working::{Working, base_score, for_an_npc, modifier},
};
use crate::{
    game::{
        imported::{Build, ImportedSheet},
        spelling::same,
    },
    limits::LIST_ENTRIES,
    pb::Talent,
    wording::phrases::clipped,
};

const TRAINED: i32 = 5;
const FOCUS: i32 = 5;

struct Actor<'a> {
    system: &'a Value,
    /// Each change with its item. The export has a trait for every age, and only the actor's own counts.
    changes: Vec<(&'a Value, &'a Value)>,
}

fn suits_age(item: &Value, age: i32) -> bool {
    let needs = &item["system"]["prerequisite"];
    let bound = |name: &str, otherwise: i32| whole(&needs[name]).unwrap_or(otherwise);
    needs["type"] != "AGE" || (bound("low", 0)..=bound("high", i32::MAX)).contains(&age)
}

/// "knowledge (social sciences)" as a sheet prints it.
fn titled(key: &str) -> String {
    let capital = |(place, letter): (usize, char)| {
        let begins_word = place == 0 || (key[..place].ends_with([' ', '(']) && !key[place..].starts_with("the "));
        if begins_word { letter.to_ascii_uppercase() } else { letter }
    };
    key.char_indices().map(capital).collect()
}

impl<'a> Actor<'a> {
    fn of(actor: &'a Value) -> Self {
        let age = whole(&actor["system"]["age"]).or(whole(&actor["system"]["details"]["age"])).unwrap_or(0);
        let items = entries(&actor["items"]).filter(|item| suits_age(item, age));
        let changes = items.flat_map(|item| entries(&item["system"]["changes"]).map(move |change| (item, change)));
        Self { system: &actor["system"], changes: changes.collect() }
    }

    fn values(&self, key: &str) -> impl Iterator<Item = (&'a Value, &'a Value)> {
        self.changes
            .iter()
            .filter(move |(_, change)| change["key"] == key)
            .map(|(item, change)| (*item, &change["value"]))
    }

    fn grants(&self, key: &str, skill: &str) -> bool {
        self.values(key).any(|(_, value)| text(value).eq_ignore_ascii_case(skill))
    }

    /// Adds a bonus that is a plain number and always applies, and else names it.
    fn add(sum: &mut Working, item: &Value, bonus: &Value, what: &str, sheet: &mut ImportedSheet) {
        let is_gear = ["weapon", "armor", "equipment", "upgrade", "implant"].contains(&text(&item["type"]));
        let source = clipped(text(&item["name"]), 60);
        match whole(bonus).filter(|_| !is_gear) {
            Some(bonus) => sum.add(&source, bonus),
            None if sheet.warnings.len() < LIST_ENTRIES => sheet.warnings.push(format!(
                "{}'s {what} leaves out “{}” from {source}, which could not be worked out.",
                sheet.name,
                clipped(&spelled(bonus), 80)
            )),
            None => {}
        }
    }

    fn ability(&self, key: &str, name: &str, sheet: &mut ImportedSheet) -> i32 {
        let stored = self.system["abilities"].get(key).unwrap_or(&self.system["attributes"][key]);
        let ways = [&self.system["attributeGenerationType"], &self.system["settings"]["attributeGeneration"]];
        let mut score = Working::default();
        if ways.iter().any(|way| *way == "Manual") {
            score.add("set by hand", base_score(whole(&stored["manual"]).or(whole(&stored["base"])), name, sheet));
        } else {
            score.add("base", base_score(whole(&stored["base"]), name, sheet));
            for (item, bonus) in self.values(&format!("{}Bonus", name.to_lowercase())) {
                Self::add(&mut score, item, bonus, name, sheet);
            }
            let by_level = entries(&self.system["levelAttributeBonus"]).filter_map(|chosen| whole(&chosen[key]));
            score.add("levels", by_level.fold(0, i32::saturating_add));
        }
        score.add("custom bonus", whole(&stored["customBonus"]).unwrap_or(0));
        modifier(score.show(name, sheet))
    }

    fn skill(&self, name: &str, (ability, bonus): (&str, i32), is_trained: bool, sheet: &mut ImportedSheet) {
        let mut skills = self.system["skills"].as_object().into_iter().flatten();
        let stored = skills.find(|(key, _)| same(key, name)).map_or(&Value::Null, |(_, stored)| stored);
        let mut sum = Working::default();
        sum.add("half level", sheet.level / 2);
        sum.add(ability, bonus);
        sum.add("trained", if is_trained { TRAINED } else { 0 });
        sum.add("Skill Focus", if self.grants("skillFocus", name) { FOCUS } else { 0 });
        sum.add("set by hand", whole(&stored["manualBonus"]).unwrap_or(0));
        for (item, value) in self.values("skillBonus") {
            let (skill, bonus) = text(value).split_once(':').unwrap_or_default();
            if skill.eq_ignore_ascii_case(name) || skill == "all" {
                Self::add(&mut sum, item, &bonus.into(), name, sheet);
            }
        }
        let total = sum.show(name, sheet);
        sheet.skills.push((name.into(), Ok(total)));
    }
}

/// A feat's name, with what was chosen for it.
fn feat(item: &Value) -> String {
    let name = text(&item["name"]);
    let system = &item["system"];
    let focus = entries(&system["changes"]).find(|change| change["key"] == "skillFocus").map(|change| &change["value"]);
    let chosen = entries(&system["selectedChoices"]).chain(focus).map(text).find(|choice| !choice.is_empty());
    chosen.filter(|_| !name.contains('(')).map_or_else(|| name.to_owned(), |choice| format!("{name} ({choice})"))
}

fn talent(item: &Value) -> Talent {
    let tree = text(&item["system"]["talentTree"]).trim_end_matches(" Talent Tree");
    Talent { name: text(&item["name"]).into(), tree: tree.into() }
}

pub fn read(json: &Value, sheet: &mut ImportedSheet) {
    let mut level = Working::default();
    let mut heroic_levels = 0;
    for class in items_of(json, "class") {
        // Older versions have an item for each level.
        let levels = entries(&class["system"]["levelsTaken"]).count().clamp(1, 1_000) as i32;
        let name = text(&class["name"]);
        level.add(name, levels);
        heroic_levels += if ["Nonheroic", "Beast"].contains(&name) { 0 } else { levels };
    }
    sheet.level = level.show("level", sheet);

    let actor = Actor::of(json);
    let skills = actor.system["skills"].as_object().into_iter().flatten().take(LIST_ENTRIES);
    let trained = skills.filter(|(key, skill)| skill["trained"] == true || actor.grants("automaticTrainedSkill", key));
    let trained: Vec<String> = trained.map(|(key, _)| titled(key)).collect();
    let charisma_modifier = actor.ability("cha", "Charisma", sheet);
    actor.skill("Persuasion", ("Charisma", charisma_modifier), trained.iter().any(|name| name == "Persuasion"), sheet);
    let knowledge: Vec<&String> = trained.iter().filter(|name| name.starts_with("Knowledge")).collect();
    if !knowledge.is_empty() {
        for_an_npc(sheet, |sheet| {
            let intelligence = actor.ability("int", "Intelligence", sheet);
            knowledge.into_iter().for_each(|name| actor.skill(name, ("Intelligence", intelligence), true, sheet));
        });
    }
    sheet.build = Some(Build {
        charisma_modifier,
        heroic_levels,
        challenge_level: whole(&actor.system["cl"]).or(whole(&actor.system["details"]["cl"])),
        trained,
        feats: items_of(json, "feat").map(feat).collect(),
        talents: items_of(json, "talent").map(talent).collect(),
    });
}
