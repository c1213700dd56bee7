//! Reading a sheet's numbers, and adding them up in a way that can be shown.

use crate::{
    error::Result, exchange::cells::whole_number, game::imported::ImportedSheet, refusal, require,
    wording::phrases::clipped,
};

const MOST_SKILLS: usize = 2_000;
/// What each coin is worth in gold.
pub const COINS: [(&str, f64); 4] = [("pp", 10.0), ("gp", 1.0), ("sp", 0.1), ("cp", 0.01)];

#[derive(Default)]
pub struct Working(Vec<(String, i32)>);

impl Working {
    pub fn add(&mut self, source: &str, value: i32) {
        if value != 0 {
            self.0.push((clipped(source, 40).into(), value));
        }
    }

    pub fn total(&self) -> i32 {
        self.0.iter().fold(0, |total, (_, value)| total.saturating_add(*value))
    }

    /// Writes the sum on the sheet, as `Ila's Diplomacy is 9: ranks +3, class skill +3, Charisma +3.`, and gives it.
    pub fn show(&self, what: &str, sheet: &mut ImportedSheet) -> i32 {
        let terms: Vec<String> = self.0.iter().map(|(source, value)| format!("{source} {value:+}")).collect();
        let terms = if terms.is_empty() { "nothing adds to it".into() } else { terms.join(", ") };
        sheet.workings.push(format!("{}'s {what} is {}: {terms}.", sheet.name, self.total()));
        self.total()
    }
}

/// Keeps what is said about some totals for a sheet that turns out to be an NPC's.
pub fn for_an_npc(sheet: &mut ImportedSheet, work_out: impl FnOnce(&mut ImportedSheet)) {
    let (workings, warnings) = (sheet.workings.len(), sheet.warnings.len());
    work_out(sheet);
    sheet.npc_workings = sheet.workings.split_off(workings);
    sheet.npc_warnings = sheet.warnings.split_off(warnings);
}

/// An ability's score as the file has it, or else the average one.
pub fn base_score(stored: Option<i32>, ability: &str, sheet: &mut ImportedSheet) -> i32 {
    sheet.warnings.extend(
        stored.is_none().then(|| format!("{}'s sheet has no number for {ability}, so it counts as 10.", sheet.name)),
    );
    stored.unwrap_or(10)
}

pub fn modifier(score: i32) -> i32 {
    score.saturating_sub(10).div_euclid(2)
}

/// A level as a file spells it. A creature with no class has none.
pub fn level(text: &str, sheet: &ImportedSheet) -> Result<i32> {
    let place = format!("the sheet of {:?}: the level", clipped(&sheet.name, 60));
    if text.is_empty() { Ok(0) } else { whole_number(text).map_err(|error| error.at(place)) }
}

/// An amount that a program wrote, with a decimal point and perhaps commas between the thousands.
pub fn amount(what: &str, text: &str) -> Result<f64> {
    let whole = text.split('.').next().unwrap_or_default();
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let number = if is_grouped { text.replace(',', "") } else { text.replace(',', ".") };
    let number =
        if number.is_empty() { Some(0.0) } else { number.parse().ok().filter(|number: &f64| number.is_finite()) };
    number.ok_or_else(|| refusal!(InvalidFile, "{what}: {:?} is not a number", clipped(text, 40)))
}

pub fn add_skill(sheet: &mut ImportedSheet, name: String, bonus: &str) -> Result {
    require!(sheet.skills.len() < MOST_SKILLS, TooLarge, "a character has more than {MOST_SKILLS} skills");
    sheet.skills.extend((!bonus.is_empty() && !name.is_empty()).then(|| (name, whole_number(bonus))));
    Ok(())
}
