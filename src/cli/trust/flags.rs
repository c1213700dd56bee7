//! The flags that Trust and Risk adds to the shared verbs.

use clap::{Args, builder::BoolishValueParser};

use crate::{cli::flags::SharedNpcFlags, pb};

#[derive(Args)]
#[group(skip)]
pub struct CharacterFlags {
    /// The Diplomacy bonus
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS", help_heading = "Trust and Risk")]
    diplomacy: Option<i32>,
    /// [default: by level]
    #[arg(long, value_name = "GOLD", help_heading = "Trust and Risk")]
    wealth: Option<i32>,
}

impl CharacterFlags {
    pub fn sheet(&self) -> pb::CharacterTrustSheet {
        pb::CharacterTrustSheet { diplomacy: self.diplomacy, wealth: self.wealth }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct NpcFlags {
    /// They have the gear of the next level
    #[arg(long, help_heading = "Trust and Risk")]
    heroic: bool,
    /// [default: by level]
    #[arg(long, alias = "gear", value_name = "GOLD", help_heading = "Trust and Risk")]
    gear_value: Option<i32>,
    /// The Diplomacy bonus
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS", help_heading = "Trust and Risk")]
    diplomacy: Option<i32>,
    /// [default: by type]
    #[arg(long, value_name = "RISK", help_heading = "Trust and Risk")]
    minimum_risk: Option<i32>,
}

impl NpcFlags {
    pub fn sheet(&self, shared: &SharedNpcFlags, old: &pb::Npc, clear: &[String]) -> pb::NpcTrustSheet {
        pb::NpcTrustSheet {
            level: shared.level,
            types: shared.types(&old.types, clear),
            skills: shared.skills(old.trust_sheet.clone().unwrap_or_default().skills, "skills", clear),
            heroic: self.heroic.then_some(true),
            gear_value: self.gear_value,
            diplomacy: self.diplomacy,
            minimum_risk: self.minimum_risk,
        }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct AdjustFlags {
    #[arg(long, value_name = "N")]
    trust_dc_penalty: Option<i32>,
    #[arg(long, value_name = "N")]
    future_trust_penalty: Option<i32>,
}

impl AdjustFlags {
    pub fn put_in(&self, command: &mut pb::AdjustCharacter) {
        command.trust_dc_penalty = self.trust_dc_penalty;
        command.future_trust_penalty = self.future_trust_penalty;
    }
}

#[derive(Args)]
#[group(skip)]
pub struct HouseRuleFlags {
    /// A tied negotiation goes to the character
    #[arg(long, num_args = 0..=1, default_missing_value = "on", value_parser = BoolishValueParser::new(), value_name = "on|off")]
    ties_go_to_character: Option<bool>,
    /// A contact refuses by the task's own Risk, not by their Minimum Risk
    #[arg(long, num_args = 0..=1, default_missing_value = "on", value_parser = BoolishValueParser::new(), value_name = "on|off")]
    minimum_risk_spares_refusal: Option<bool>,
    /// Days between monthly decay checks [default: 30]
    #[arg(long, value_name = "DAYS")]
    decay_month_days: Option<i32>,
    /// Days between yearly decay checks [default: 365]
    #[arg(long, value_name = "DAYS")]
    decay_year_days: Option<i32>,
}

impl HouseRuleFlags {
    pub fn put_in(&self, rules: &mut pb::HouseRules) {
        rules.ties_go_to_character = self.ties_go_to_character;
        rules.minimum_risk_spares_refusal = self.minimum_risk_spares_refusal;
        rules.decay_month_days = self.decay_month_days;
        rules.decay_year_days = self.decay_year_days;
    }
}
