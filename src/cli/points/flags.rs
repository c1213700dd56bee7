//! The flags that Contact Points adds to the shared verbs.

use clap::{Args, builder::BoolishValueParser};

use crate::{
    cli::flags::{SharedNpcFlags, each, extended, extended_names},
    exchange::typed,
    pb::{self, Capability},
};

#[derive(Args)]
#[group(skip)]
pub struct CharacterFlags {
    /// The Charisma modifier
    #[arg(long, allow_negative_numbers = true, value_name = "MODIFIER", help_heading = "Contact Points")]
    charisma: Option<i32>,
    /// The Persuasion bonus
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS", help_heading = "Contact Points")]
    persuasion: Option<i32>,
    /// A trained skill to add
    #[arg(long, value_name = "SKILL", help_heading = "Contact Points")]
    trained: Vec<String>,
    /// A feat to add
    #[arg(long, help_heading = "Contact Points")]
    feat: Vec<String>,
    /// A talent to add, with its tree, such as Presence:Influence
    #[arg(long, value_name = "NAME:TREE", help_heading = "Contact Points")]
    talent: Vec<String>,
    /// A title to add
    #[arg(long, help_heading = "Contact Points")]
    title: Vec<String>,
}

impl CharacterFlags {
    pub fn sheet(&self, old: Option<&pb::Character>, clear: &[String]) -> pb::CharacterPointsSheet {
        let old = old.and_then(|row| row.points_sheet.clone()).unwrap_or_default();

        pb::CharacterPointsSheet {
            charisma_modifier: self.charisma,
            persuasion: self.persuasion,
            trained_skills: extended_names(&old.trained_skills, &self.trained, "trainedSkills", clear),
            feats: extended_names(&old.feats, &self.feat, "feats", clear),
            // A talent can be taken more than once.
            talents: extended(&old.talents, each(&self.talent, typed::talents), "talents", clear, |_, _| false),
            titles: extended_names(&old.titles, &self.title, "titles", clear),
        }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct NpcFlags {
    /// specialist, expert or special [default: specialist]
    #[arg(long, value_parser = capability, help_heading = "Contact Points")]
    capability: Option<Capability>,
    /// Calling them into the field has a DC of 10 plus this
    #[arg(long, value_name = "LEVEL", help_heading = "Contact Points")]
    challenge_level: Option<i32>,
    /// 0 to 11
    #[arg(long, help_heading = "Contact Points")]
    influence: Option<i32>,
    #[command(flatten)]
    origin: Origin,
}

/// What `generate` would otherwise roll.
#[derive(Args)]
#[group(skip)]
pub struct Origin {
    #[arg(long, default_value = "", hide_default_value = true, help_heading = "Contact Points")]
    pub species: String,
    /// Their branch of the military
    #[arg(long, default_value = "", hide_default_value = true, help_heading = "Contact Points")]
    pub branch: String,
}

pub fn capability(text: &str) -> Result<Capability, String> {
    let found = Capability::from_str_name(&format!("CAPABILITY_{}", text.to_uppercase()));
    found.filter(|found| *found != Capability::Unspecified).ok_or_else(|| "write specialist, expert or special".into())
}

impl NpcFlags {
    pub fn sheet(&self, shared: &SharedNpcFlags, old: &pb::Npc, clear: &[String]) -> pb::NpcPointsSheet {
        pb::NpcPointsSheet {
            level: shared.level,
            types: shared.types(&old.types, clear),
            knowledge: shared.skills(old.points_sheet.clone().unwrap_or_default().knowledge, "knowledge", clear),
            capability: self.capability.map(Into::into),
            challenge_level: self.challenge_level,
            influence: self.influence,
            species: self.origin.species.clone(),
            service_branch: self.origin.branch.clone(),
        }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct AdjustFlags {
    #[arg(long, value_name = "N")]
    contact_points: Option<i32>,
}

impl AdjustFlags {
    pub fn put_in(&self, command: &mut pb::AdjustCharacter) {
        command.contact_points = self.contact_points;
    }
}

#[derive(Args)]
#[group(skip)]
pub struct HouseRuleFlags {
    /// Level 1 earns contact points too
    #[arg(long, num_args = 0..=1, default_missing_value = "on", value_parser = BoolishValueParser::new(), value_name = "on|off")]
    points_at_first_level: Option<bool>,
}

impl HouseRuleFlags {
    pub fn put_in(&self, rules: &mut pb::HouseRules) {
        rules.points_at_first_level = self.points_at_first_level;
    }
}
