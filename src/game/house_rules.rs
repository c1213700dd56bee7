//! The choices that a table makes for itself.

use serde::{Deserialize, Serialize};

use super::sheets::sheet;
use crate::{limits, pb};

sheet!(
    pb::HouseRules,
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

/// The house rules that were set, read with their defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HouseRules {
    pub set: pb::HouseRules,
}

impl HouseRules {
    pub fn month_days(self) -> i32 {
        self.set.decay_month_days.unwrap_or(30).max(1)
    }

    pub fn year_days(self) -> i32 {
        self.set.decay_year_days.unwrap_or(365).max(1)
    }

    pub fn with_defaults(self) -> pb::HouseRules {
        pb::HouseRules {
            ties_go_to_character: Some(self.set.ties_go_to_character()),
            minimum_risk_spares_refusal: Some(self.set.minimum_risk_spares_refusal()),
            decay_month_days: Some(self.month_days()),
            decay_year_days: Some(self.year_days()),
            points_at_first_level: Some(self.set.points_at_first_level()),
            players_enter_dice: Some(self.set.players_enter_dice()),
        }
    }
}
