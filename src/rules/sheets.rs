//! Sheets and house rules: their limits, and updates that change only what is sent.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;

use super::words;
use crate::{
    error::Result,
    limits::{self, BONUS, GOLD},
    pb::{Capability, CharacterPointsSheet, CharacterTrustSheet, HouseRules, NpcPointsSheet, NpcTrustSheet},
    refusal, require,
};

/// A message whose fields are each either sent or not.
pub trait Sheet: Default + PartialEq {
    /// The field of a command that holds it, as `clear` spells it.
    const NAME: &str;
    const FIELDS: &[&str];

    fn merge(&mut self, sent: &Self);
    fn reset(&mut self, field: &str);
    fn validate(&self) -> Result;

    /// Resets the named fields, then takes what was sent.
    fn update(&mut self, sent: Option<&Self>, clear: &[String]) {
        for path in clear {
            match path.split_once('.') {
                Some((sheet, field)) if sheet == Self::NAME => self.reset(field),
                None if path == Self::NAME => *self = Self::default(),
                _ => {}
            }
        }
        if let Some(sent) = sent {
            self.merge(sent);
        }
    }

    fn is_touched(sent: Option<&Self>, clear: &[String]) -> bool {
        sent.is_some() || clear.iter().any(|path| path.split('.').next() == Some(Self::NAME))
    }

    /// Every path that `clear` may name in it.
    fn paths() -> Vec<String> {
        let fields = Self::FIELDS.iter().map(|field| format!("{}.{}", Self::NAME, heck::AsLowerCamelCase(field)));
        fields.chain([Self::NAME.to_owned()]).collect()
    }
}

fn is_sent<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

macro_rules! sheet {
    ($type:ty, $name:literal, [$($field:ident),+], $validate:expr) => {
        impl Sheet for $type {
            const NAME: &str = $name;
            const FIELDS: &[&str] = &[$(stringify!($field)),+];

            fn merge(&mut self, sent: &Self) {
                // Naming every field makes a new one a compile error until it is listed.
                let Self { $($field),+ } = sent;
                $(if is_sent($field) { self.$field.clone_from($field); })+
            }

            fn reset(&mut self, field: &str) {
                let field = field.to_snake_case();
                $(if field == stringify!($field) { self.$field = Default::default(); })+
            }

            fn validate(&self) -> Result {
                let validate: fn(&Self) -> Result = $validate;
                validate(self).map_err(|error| error.at($name))
            }
        }
    };
}

sheet!(CharacterTrustSheet, "trustSheet", [diplomacy, wealth], |sheet| {
    limits::optional("diplomacy", sheet.diplomacy, BONUS)?;
    limits::optional("wealth", sheet.wealth, GOLD).map(drop)
});

sheet!(NpcTrustSheet, "trustSheet", [level, heroic, gear_value, diplomacy, skills, types, minimum_risk], |sheet| {
    limits::optional("level", sheet.level, limits::LEVEL)?;
    limits::optional("gearValue", sheet.gear_value, GOLD)?;
    limits::optional("diplomacy", sheet.diplomacy, BONUS)?;
    limits::optional("minimumRisk", sheet.minimum_risk, 0..=5)?;
    limits::names("types", sheet.types.iter())?;
    bonuses("skills", &sheet.skills)
});

sheet!(
    CharacterPointsSheet,
    "pointsSheet",
    [charisma_modifier, persuasion, trained_skills, feats, talents, titles],
    |sheet| {
        limits::optional("charismaModifier", sheet.charisma_modifier, BONUS)?;
        limits::optional("persuasion", sheet.persuasion, BONUS)?;
        limits::names("trainedSkills", sheet.trained_skills.iter())?;
        limits::names("feats", sheet.feats.iter())?;
        limits::names("titles", sheet.titles.iter())?;
        limits::names("talents", sheet.talents.iter().map(|talent| &talent.name))?;
        sheet.talents.iter().try_for_each(|talent| limits::name("a talent's tree", &talent.tree).map(drop))
    }
);

sheet!(NpcPointsSheet, "pointsSheet", [capability, level, challenge_level, knowledge, types, influence], |sheet| {
    if let Some(capability) = sheet.capability.filter(|capability| *capability != 0) {
        limits::choice::<Capability>("capability", capability)?;
    }
    limits::optional("level", sheet.level, limits::LEVEL_OR_NONE)?;
    limits::optional("challengeLevel", sheet.challenge_level, limits::LEVEL_OR_NONE)?;
    limits::optional("influence", sheet.influence, 0..=11)?;
    limits::names("types", sheet.types.iter())?;
    bonuses("knowledge", &sheet.knowledge)
});

sheet!(
    HouseRules,
    "houseRules",
    [
        ties_go_to_character, minimum_risk_spares_refusal, decay_month_days, decay_year_days, points_at_first_level,
        players_enter_dice
    ],
    |rules| {
        limits::optional("decayMonthDays", rules.decay_month_days, limits::DAYS)?;
        limits::optional("decayYearDays", rules.decay_year_days, limits::DAYS).map(drop)
    }
);

fn bonuses(field: &str, bonuses: &BTreeMap<String, i32>) -> Result {
    limits::names(field, bonuses.keys())?;
    let mut seen = BTreeSet::new();
    for (name, bonus) in bonuses {
        limits::number(name, *bonus, BONUS)?;
        require!(seen.insert(words::key(name)), InvalidField, "{field} has {name:?} twice; keep one");
    }
    Ok(())
}

/// Checks a `clear` list against the paths that the command has, and gives each in its JSON spelling.
pub fn clear_list(clear: &[String], paths: impl FnOnce() -> Vec<String>) -> Result<Vec<String>> {
    limits::names("clear", clear.iter())?;
    let paths = if clear.is_empty() { Vec::new() } else { paths() };
    let snake = |path: &str| path.split('.').map(ToSnakeCase::to_snake_case).collect::<Vec<_>>();
    let known = |asked: &String| {
        let found = paths.iter().find(|path| snake(path) == snake(asked)).cloned();
        found.ok_or_else(|| refusal!(InvalidField, "clear can't reset {asked:?}; it takes {}", paths.join(", ")))
    };
    clear.iter().map(known).collect()
}
