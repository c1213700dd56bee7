//! What a character sheet says, once its file is read.

use super::spelling;
use crate::{error::Result, limits::GOLD, pb::Talent, wording::phrases::gold};

#[derive(Clone, Debug, Default)]
pub struct ImportedSheet {
    pub name: String,
    /// 0 for a creature with no class.
    pub level: i32,
    pub is_npc: bool,
    /// Each skill with its bonus. A number that can't be read is an error only where it is needed.
    pub skills: Vec<(String, Result<i32>)>,
    /// In gold pieces.
    pub coins: Option<f64>,
    pub gear: Option<f64>,
    /// Only a Saga Edition sheet has one.
    pub build: Option<Build>,
    /// How each total that the file does not store was worked out.
    pub workings: Vec<String>,
    /// What was left out.
    pub warnings: Vec<String>,
    /// The same two, for the skills that only an NPC ever rolls.
    pub npc_workings: Vec<String>,
    pub npc_warnings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    pub charisma_modifier: i32,
    pub heroic_levels: i32,
    pub challenge_level: Option<i32>,
    pub trained: Vec<String>,
    pub feats: Vec<String>,
    pub talents: Vec<Talent>,
}

impl ImportedSheet {
    /// The bonus in a skill. It warns if the file has none.
    pub fn bonus(&self, skill: &str, warnings: &mut Vec<String>) -> Result<Option<i32>> {
        let found = self.skills.iter().rev().find(|(name, _)| spelling::same(name, skill));
        if found.is_none() {
            warnings.push(format!("{}'s sheet has no {skill}, so that was left as it is.", self.name));
        }
        found.map(|(_, bonus)| bonus.clone().map_err(|error| error.at(skill))).transpose()
    }

    /// A sum in whole gold pieces. It warns if there is none to go by, since the rules then take one from the level.
    pub fn whole_gold(&self, what: &str, sum: f64, warnings: &mut Vec<String>) -> Option<i32> {
        // Tenths of a coin don't add up exactly.
        let whole = (sum + 1e-6).floor();
        let is_usable = (1.0..=f64::from(*GOLD.end())).contains(&whole);
        if !is_usable {
            let has =
                if whole < 1.0 { "nothing with a price in gold".into() } else { format!("over {}", gold(*GOLD.end())) };
            warnings.push(format!("{}'s sheet has {has}, so {what} was not set from it.", self.name));
        }
        is_usable.then_some(whole as i32)
    }
}
