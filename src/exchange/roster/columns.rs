//! The columns of a roster, and the headings that each goes by.

use crate::pb::RuleSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Column {
    Character,
    Npc,
    Notes,
    Types,
    NpcLevel,
    Trust,
    Heroic,
    GearValue,
    Diplomacy,
    MinimumRisk,
    Skills,
    Level,
    Capability,
    Influence,
    Relative,
    ChallengeLevel,
    Knowledge,
}

use Column::*;

impl Column {
    /// In the order that an export has them.
    pub fn of(rule_set: RuleSet) -> &'static [Self] {
        match rule_set {
            RuleSet::Trust => {
                &[Character, Npc, Trust, Types, NpcLevel, GearValue, Diplomacy, Notes, Heroic, MinimumRisk, Skills]
            }
            _ => &[
                Character, Npc, Level, Capability, Influence, Types, Notes, Relative, NpcLevel, ChallengeLevel,
                Knowledge,
            ],
        }
    }

    /// The usual heading, and then others that mean the same.
    fn headings(self) -> &'static [&'static str] {
        match self {
            Character => &["Character", "Character name", "PC", "Player character"],
            Npc => &["NPC", "NPC name", "Contact", "Contact name"],
            Notes => &["Notes", "Note"],
            Types => &["Types", "Type"],
            NpcLevel => &["NPC level"],
            Trust => &["Trust", "Trust score", "Trust level"],
            Heroic => &["Heroic"],
            GearValue => &["Gear value", "Gear", "Gear value (gp)"],
            Diplomacy => &["Diplomacy", "NPC Diplomacy"],
            MinimumRisk => &["Minimum Risk", "Min Risk", "MR"],
            Skills => &["Skills"],
            Level => &["Level", "Contact level", "Depth"],
            Capability => &["Capability"],
            Influence => &["Influence"],
            Relative => &["Relative"],
            ChallengeLevel => &["Challenge level", "CL"],
            Knowledge => &["Knowledge"],
        }
    }

    pub fn heading(self) -> &'static str {
        self.headings()[0]
    }

    /// Letter case, spacing and punctuation don't matter.
    pub fn is_headed(self, cell: &str) -> bool {
        let letters = |text| str::chars(text).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        cell.len() < 100 && self.headings().iter().any(|heading| letters(heading).eq(letters(cell)))
    }
}

pub fn is_header(cells: &[String]) -> bool {
    [Character, Npc].iter().all(|column| cells.iter().any(|cell| column.is_headed(cell)))
}
