//! Hero Lab's XML export.

use super::working::{COINS, add_skill, amount, level};
use crate::{error::Result, exchange::xml::Node, game::imported::ImportedSheet, limits};

#[derive(Default)]
pub struct Reader {
    pub sheets: Vec<ImportedSheet>,
    /// The skill being read.
    skill: String,
}

impl Reader {
    /// `path` is below `/document/public`.
    pub fn visit(&mut self, path: &str, node: Node) -> Result {
        let Node::Open(element) = node else { return Ok(()) };
        let attribute = |name| element.attribute(name);
        if path == "/character" {
            let is_npc = attribute("role")?.eq_ignore_ascii_case("npc");
            self.sheets.push(ImportedSheet { name: attribute("name")?, is_npc, ..Default::default() });
            return limits::list("the file's characters", self.sheets.len());
        }
        let (Some(path), Some(sheet)) = (path.strip_prefix("/character/"), self.sheets.last_mut()) else {
            return Ok(());
        };
        match path {
            "classes" => sheet.level = level(&attribute("level")?, sheet)?,
            "skills/skill" => {
                self.skill = attribute("name")?;
                // A skill that needs training has a value even for someone who can't try it.
                if attribute("usable")? != "no" {
                    add_skill(sheet, self.skill.clone(), &attribute("value")?)?;
                }
            }
            "skills/skill/situationalmodifiers"
                if self.skill == "Diplomacy" && sheet.warnings.len() < limits::LIST_ENTRIES =>
            {
                let condition = attribute("text")?;
                let told = format!("{}'s Diplomacy has its plain bonus; “{condition}” was left out.", sheet.name);
                sheet.warnings.extend((!condition.is_empty()).then_some(told));
            }
            // Its own total is always 0.
            "money" => {
                for (coin, worth) in COINS.into_iter().chain([("valuables", 1.0)]) {
                    *sheet.coins.get_or_insert(0.0) += worth * amount(coin, &attribute(coin)?)?;
                }
            }
            // A cost is for the whole quantity. Weapons and armor are listed again elsewhere.
            "gear/item/cost" | "magicitems/item/cost" => {
                *sheet.gear.get_or_insert(0.0) += amount("an item's cost", &attribute("value")?)?;
            }
            "minions/character" if sheet.warnings.len() < limits::LIST_ENTRIES => {
                sheet.warnings.push(format!("{}'s companion {} was left out.", sheet.name, attribute("name")?));
            }
            _ => {}
        }
        Ok(())
    }
}
