//! Ids: their form, and how one is made from a name.

use std::{borrow::Borrow, fmt, ops::Deref};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{error::Result, limits::ID_BYTES, require, texts::REDACTED};

pub fn is_valid(id: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=ID_BYTES).contains(&id.len()) && !id.starts_with('-') && id.bytes().all(allowed)
}

pub fn check(field: &str, id: &str) -> Result {
    require!(!id.is_empty(), MissingField, "{field} is required");
    require!(
        is_valid(id),
        InvalidId,
        "{field} {:?} is not an id; use up to {ID_BYTES} of a-z, 0-9 and '-', starting with a letter or digit",
        id.chars().take(ID_BYTES + 1).collect::<String>()
    );
    Ok(())
}

/// The ids that a name in any script could have, best first: `mira-voss`, `mira-voss-2` and so on.
pub fn candidates(name: &str, fallback: &str) -> impl Iterator<Item = String> + use<> {
    const STEM_BYTES: usize = 40;
    let start: String = name.chars().take(200).collect();
    let plain = deunicode::deunicode_with_tofu(&start, " ").to_ascii_lowercase().replace('\'', "");
    let mut stem = String::new();
    for word in plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if stem.is_empty() {
            stem.push_str(&word[..word.len().min(STEM_BYTES)]);
        } else if stem.len() + word.len() < STEM_BYTES {
            stem.extend(["-", word]);
        } else {
            break;
        }
    }
    if stem.is_empty() {
        stem.push_str(fallback);
    }
    (1u64..).map(move |n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") })
}

/// Whether [`fill`] could have made an id from a name.
pub fn is_made_from(id: &str, name: &str, fallback: &str) -> bool {
    let stem = candidates(name, fallback).next().unwrap_or_default();
    id == stem || id.rsplit_once('-').is_some_and(|(start, number)| start == stem && number.parse::<u64>().is_ok())
}

/// Gives `id` a free value made from the name, unless the caller chose one.
///
/// Suffixes double until one is free and are then bisected, so the thousandth "errand" costs twenty look-ups.
pub fn fill(id: &mut String, name: &str, fallback: &str, taken: impl Fn(&str) -> bool) {
    if !id.is_empty() {
        return;
    }
    // Hidden words give an id nothing to go by.
    let name = if name == REDACTED { "" } else { name };
    let stem = candidates(name, fallback).next().unwrap_or_default();
    let nth = |n: u64| if n == 1 { stem.clone() } else { format!("{stem}-{n}") };
    let mut used = 0;
    let mut free = 1;
    while taken(&nth(free)) {
        used = free;
        free = free.saturating_mul(2);
        if used == free {
            break;
        }
    }
    while free - used > 1 {
        let middle = used + (free - used) / 2;
        if taken(&nth(middle)) { used = middle } else { free = middle }
    }
    *id = nth(free);
}

macro_rules! ids {
    ($($name:ident: $field:literal),+) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(SmolStr);

        impl $name {
            pub fn parse(id: &str) -> Result<Self> {
                check($field, id).map(|()| Self::from(id))
            }
        }

        /// For an id that was checked before it was stored.
        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.into())
            }
        }

        impl From<&$name> for String {
            fn from(id: &$name) -> Self {
                id.0.as_str().to_owned()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )+};
}

ids!(CampaignId: "campaign", CharacterId: "character", NpcId: "npc", TaskId: "task");

/// A character and an NPC. Pairs sort by character, then NPC.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pair {
    pub character: CharacterId,
    pub npc: NpcId,
}

impl Pair {
    pub fn parse(character: &str, npc: &str) -> Result<Self> {
        Ok(Self { character: CharacterId::parse(character)?, npc: NpcId::parse(npc)? })
    }

    pub fn of(character: &str, npc: &str) -> Self {
        Self { character: character.into(), npc: npc.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_made_from_a_name_in_any_script() {
        let long = "x".repeat(300);
        for (name, expected) in [
            ("Mira Voss", "mira-voss"),
            ("Grum’shar", "grumshar"),
            ("Jörg Weiß", "jorg-weiss"),
            ("王五", "wang-wu"),
            ("???", "npc"),
            (&long, &long[..40]),
        ] {
            let mut id = String::new();
            fill(&mut id, name, "npc", |_| false);
            assert_eq!(id, expected);
        }
    }

    #[test]
    fn a_taken_id_gets_the_next_number() {
        let mut taken = Vec::new();
        for _ in 0..20 {
            let mut id = String::new();
            fill(&mut id, "Guard", "npc", |id| taken.iter().any(|other| other == id));
            taken.push(id);
        }
        assert_eq!(taken, candidates("Guard", "npc").take(20).collect::<Vec<_>>());
    }
}
