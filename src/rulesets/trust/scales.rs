//! Trust and Risk themselves: two scales from 1 to 5.

use serde::{Deserialize, Serialize};

use crate::{error::Result, limits};

macro_rules! scale {
    ($name:ident, $field:literal) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(i32);

        impl $name {
            pub const LOWEST: Self = Self(1);
            pub const HIGHEST: Self = Self(5);

            pub fn parse(value: i32) -> Result<Self> {
                limits::number($field, value, 1..=5).map(Self)
            }

            /// The nearest value on the scale.
            pub fn clamped(value: i32) -> Self {
                Self(value.clamp(1, 5))
            }

            pub const fn get(self) -> i32 {
                self.0
            }
        }
    };
}

scale!(Trust, "trust");
scale!(Risk, "risk");

impl Trust {
    pub const NAMES: [&str; 5] = ["Wary", "Skeptical", "Reliable", "Trustworthy", "Confidant"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self.0 as usize - 1]
    }

    pub fn dc(self) -> i32 {
        [20, 15, 10, 15, 20][self.0 as usize - 1]
    }

    /// Trust never leaves the scale.
    pub fn moved(self, steps: i32) -> Self {
        Self::clamped(self.0.saturating_add(steps))
    }
}

impl Risk {
    pub fn steps_above(self, trust: Trust) -> i32 {
        (self.0 - trust.0).max(0)
    }

    pub fn at_least(self, minimum: i32) -> Self {
        Self::clamped(self.0.max(minimum))
    }
}
