//! PCGen's XML export.

use super::working::{add_skill, amount, level};
use crate::{error::Result, exchange::xml::Node, game::imported::ImportedSheet, limits};

#[derive(Default)]
pub struct Reader {
    pub sheets: Vec<ImportedSheet>,
    /// The skill being read.
    skill: String,
    bonus: String,
    /// What the gear is priced in. Coins have no unit of their own.
    unit: String,
}

impl Reader {
    pub fn visit(&mut self, path: &str, node: Node) -> Result {
        // A party's export has its characters in one element more.
        let path = path.strip_prefix("/party").unwrap_or(path);
        let text = match node {
            Node::Open(_) if path == "/character" => {
                self.sheets.push(ImportedSheet::default());
                return limits::list("the file's characters", self.sheets.len());
            }
            Node::Close(text) => text,
            _ => return Ok(()),
        };
        let (Some(path), Some(sheet)) = (path.strip_prefix("/character"), self.sheets.last_mut()) else {
            return Ok(());
        };
        match path {
            "/basics/name" => sheet.name = text.into(),
            "/basics/character_type" => sheet.is_npc = text.eq_ignore_ascii_case("npc"),
            "/basics/classes/levels_total" => sheet.level = level(text, sheet)?,
            // Some exports have the coins in both places.
            "/basics/gold" | "/misc/gold" if !text.is_empty() => {
                sheet.coins = Some(amount("gold", without_unit(text))?)
            }
            "/equipment/total/value" => {
                sheet.gear = Some(amount("equipment/total/value", without_unit(text))?);
                self.unit = text[without_unit(text).len()..].trim().to_lowercase();
            }
            "/skills/skill/name" => self.skill = text.into(),
            "/skills/skill/skill_mod" => self.bonus = text.into(),
            "/skills/skill" => add_skill(sheet, std::mem::take(&mut self.skill), &std::mem::take(&mut self.bonus))?,
            "" => settle_money(sheet, &std::mem::take(&mut self.unit)),
            _ => {}
        }
        Ok(())
    }
}

fn without_unit(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_alphabetic() || c.is_whitespace() || c == '.')
}

fn settle_money(sheet: &mut ImportedSheet, unit: &str) {
    if !["", "gp", "gp.", "gold"].contains(&unit) {
        sheet.warnings.push(format!("{}'s money is in {unit:?}, not gold, and was left out.", sheet.name));
        (sheet.coins, sheet.gear) = (None, None);
    } else if sheet.coins.is_none() && sheet.gear.is_some() {
        sheet.warnings.push(format!("{}'s export has no coins in it, so only the gear is counted.", sheet.name));
    }
}
