//! The one list of the rule sets. A new one is added to each item here, and the compiler finds any that is missed.

use serde::{Deserialize, Serialize};

use super::{points::ContactPoints, trust::TrustAndRisk};
use crate::{
    game::{self, Profile, Rules, cast::Cast},
    pb::RuleSet,
};

/// A campaign's state, under the one rule set that it plays. Cloning it is cheap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Game {
    Trust(game::Game<TrustAndRisk>),
    Points(game::Game<ContactPoints>),
}

pub const PROFILES: &[&Profile] = &[TrustAndRisk::PROFILE, ContactPoints::PROFILE];

/// Runs the same code on the game inside, whichever rule set's it is.
macro_rules! with_game {
    ($any:expr, $game:ident => $code:expr) => {
        match $any {
            $crate::rulesets::Game::Trust($game) => $code,
            $crate::rulesets::Game::Points($game) => $code,
        }
    };
}
pub(super) use with_game;

impl Game {
    /// A game before its first event.
    pub fn blank(rule_set: RuleSet) -> Option<Self> {
        match rule_set {
            RuleSet::Trust => Some(Self::Trust(Default::default())),
            RuleSet::ContactPoints => Some(Self::Points(Default::default())),
            RuleSet::Unspecified => None,
        }
    }

    /// Nobody, for two games that can't be of one campaign.
    pub(super) fn differences(&self, other: &Self) -> Cast {
        match (self, other) {
            (Self::Trust(one), Self::Trust(other)) => game::differences(one, other),
            (Self::Points(one), Self::Points(other)) => game::differences(one, other),
            (Self::Trust(_) | Self::Points(_), _) => Cast::default(),
        }
    }
}
