//! The flags that fill a sheet. A list flag adds to the list, unless `--clear` names it too.

use std::collections::BTreeMap;

use clap::Args;
use heck::ToLowerCamelCase;

use super::context::Context;
use crate::{
    pb::{self, Capability},
    rules::same,
};

#[derive(Args)]
pub struct CharacterSheet {
    /// The Diplomacy bonus
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS", help_heading = "Trust and Risk")]
    diplomacy: Option<i32>,
    /// [default: by level]
    #[arg(long, value_name = "GOLD", help_heading = "Trust and Risk")]
    wealth: Option<i32>,
    /// The Charisma modifier
    #[arg(long, allow_negative_numbers = true, value_name = "MODIFIER", help_heading = "Contact Points")]
    charisma: Option<i32>,
    /// The Persuasion bonus
    #[arg(long, allow_negative_numbers = true, value_name = "BONUS", help_heading = "Contact Points")]
    persuasion: Option<i32>,
    /// A trained skill to add
    #[arg(long, value_delimiter = ',', value_name = "SKILL", help_heading = "Contact Points")]
    trained: Vec<String>,
    /// A feat to add
    #[arg(long, value_delimiter = ',', help_heading = "Contact Points")]
    feat: Vec<String>,
    /// A talent to add, with its tree, such as Presence:Influence
    #[arg(long, value_delimiter = ',', value_name = "NAME:TREE", help_heading = "Contact Points")]
    talent: Vec<String>,
    /// A title to add
    #[arg(long, value_delimiter = ',', help_heading = "Contact Points")]
    title: Vec<String>,
}

#[derive(Args)]
pub struct NpcSheet {
    #[arg(long)]
    level: Option<i32>,
    /// A contact type to add, such as Fence or Medical
    #[arg(long = "type", value_delimiter = ',', value_name = "TYPE")]
    types: Vec<String>,
    /// A skill to add or change, such as Stealth=3; under Contact Points, a trained Knowledge
    #[arg(long = "skill", alias = "knowledge", value_delimiter = ',', value_name = "NAME=BONUS", value_parser = bonus)]
    skills: Vec<(String, i32)>,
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
    /// specialist, expert or special [default: specialist]
    #[arg(long, value_parser = capability, help_heading = "Contact Points")]
    capability: Option<Capability>,
    /// Calling them into the field has a DC of 10 plus this
    #[arg(long, value_name = "LEVEL", help_heading = "Contact Points")]
    challenge_level: Option<i32>,
    /// 0 to 11
    #[arg(long, help_heading = "Contact Points")]
    influence: Option<i32>,
}

fn bonus(text: &str) -> Result<(String, i32), String> {
    let parse = |(name, bonus): (&str, &str)| Some((name.trim().to_owned(), bonus.trim().parse().ok()?));
    text.rsplit_once(['=', ':', ' ']).and_then(parse).ok_or_else(|| "write it as NAME=BONUS, such as Stealth=3".into())
}

pub fn capability(text: &str) -> Result<Capability, String> {
    let found = Capability::from_str_name(&format!("CAPABILITY_{}", text.to_uppercase()));
    found.filter(|found| *found != Capability::Unspecified).ok_or_else(|| "write specialist, expert or special".into())
}

/// The API's paths for the fields named after `--clear`.
pub fn paths(clear: &[String], cx: &Context) -> Vec<String> {
    let sheet = if cx.is_trust() { "trustSheet" } else { "pointsSheet" };
    let path = |field: &String| match field.as_str() {
        _ if field == "notes" || field.contains('.') => field.clone(),
        "skills" if !cx.is_trust() => format!("{sheet}.knowledge"),
        "trained" => format!("{sheet}.trainedSkills"),
        _ => format!("{sheet}.{}", field.to_lower_camel_case()),
    };
    clear.iter().map(path).collect()
}

/// The list to send: nothing if nothing is added, and else the old one with the additions.
fn extended<T: Clone>(
    old: &[T],
    added: Vec<T>,
    field: &str,
    clear: &[String],
    replaces: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    let keeps_old = !added.is_empty() && !clear.iter().any(|path| path.rsplit('.').next() == Some(field));
    let kept: Vec<T> =
        old.iter().filter(|old| keeps_old && !added.iter().any(|new| replaces(old, new))).cloned().collect();
    [kept, added].concat()
}

fn names(old: &[String], added: &[String], field: &str, clear: &[String]) -> Vec<String> {
    extended(old, added.iter().map(|name| name.trim().to_owned()).collect(), field, clear, |a, b| same(a, b))
}

fn unless_empty<T: Default + PartialEq>(sheet: T) -> Option<T> {
    Some(sheet).filter(|sheet| *sheet != T::default())
}

impl CharacterSheet {
    pub fn over(
        &self,
        old: Option<&pb::Character>,
        clear: &[String],
    ) -> (Option<pb::CharacterTrustSheet>, Option<pb::CharacterPointsSheet>) {
        let old = old.and_then(|row| row.points_sheet.clone()).unwrap_or_default();
        let talent = |text: &String| {
            let (name, tree) = text.split_once([':', '=']).unwrap_or((text, ""));
            pb::Talent { name: name.trim().into(), tree: tree.trim().into() }
        };
        let points = pb::CharacterPointsSheet {
            charisma_modifier: self.charisma,
            persuasion: self.persuasion,
            trained_skills: names(&old.trained_skills, &self.trained, "trainedSkills", clear),
            feats: names(&old.feats, &self.feat, "feats", clear),
            // A talent can be taken more than once.
            talents: extended(&old.talents, self.talent.iter().map(talent).collect(), "talents", clear, |_, _| false),
            titles: names(&old.titles, &self.title, "titles", clear),
        };
        (unless_empty(pb::CharacterTrustSheet { diplomacy: self.diplomacy, wealth: self.wealth }), unless_empty(points))
    }
}

impl NpcSheet {
    pub fn over(
        &self,
        old: Option<&pb::Npc>,
        clear: &[String],
        cx: &Context,
    ) -> (Option<pb::NpcTrustSheet>, Option<pb::NpcPointsSheet>) {
        let old = old.cloned().unwrap_or_default();
        let (types, (old_trust, old_points)) = (
            names(&old.types, &self.types, "types", clear),
            (old.trust_sheet.unwrap_or_default(), old.points_sheet.unwrap_or_default()),
        );
        let bonuses = |old: BTreeMap<String, i32>, field| {
            extended(&Vec::from_iter(old), self.skills.clone(), field, clear, |a, b| same(&a.0, &b.0))
                .into_iter()
                .collect()
        };
        let Self { level, gear_value, diplomacy, minimum_risk, challenge_level, influence, .. } = *self;
        let mut trust = pb::NpcTrustSheet {
            heroic: self.heroic.then_some(true),
            gear_value,
            diplomacy,
            minimum_risk,
            ..Default::default()
        };
        let mut points = pb::NpcPointsSheet {
            capability: self.capability.map(Into::into),
            challenge_level,
            influence,
            ..Default::default()
        };
        if cx.is_trust() {
            (trust.level, trust.types, trust.skills) = (level, types, bonuses(old_trust.skills, "skills"));
        } else {
            (points.level, points.types, points.knowledge) = (level, types, bonuses(old_points.knowledge, "knowledge"));
        }
        (unless_empty(trust), unless_empty(points))
    }
}
