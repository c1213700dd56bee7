//! Sheets and house rules: their limits, and updates that change only what is sent.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;

use super::{former::Mark, spelling};
use crate::{error::Result, limits, refusal, require};

/// A message whose fields are each either sent or not.
pub trait Sheet: Default + PartialEq {
    /// The field of a command that holds it, as `clear` spells it.
    const NAME: &str;
    const FIELDS: &[&str];

    fn merge(&mut self, sent: &Self);
    fn reset(&mut self, field: &str);
    fn validate(&self) -> Result;

    /// The fields that are set, each with a mark of its value.
    fn marks(&self) -> Vec<(&'static str, Mark)>;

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

    /// Whether `clear` names it, or a field of it.
    fn is_cleared(clear: &[String]) -> bool {
        !clear.is_empty() && Self::paths().iter().any(|path| clear.iter().any(|asked| is_same_path(path, asked)))
    }

    /// Every path that `clear` may name in it.
    fn paths() -> Vec<String> {
        let fields = Self::FIELDS.iter().map(|field| format!("{}.{}", Self::NAME, heck::AsLowerCamelCase(field)));
        fields.chain([Self::NAME.to_owned()]).collect()
    }
}

/// A sheet's place in a message that has a field for each rule set's.
pub trait SheetIn<M>: Sheet {
    fn held_by(message: &M) -> Option<&Self>;

    /// The message, with this sheet.
    fn put(sheet: Option<Self>, message: M) -> M;

    /// The sheet that a command sends, checked.
    fn sent_in(command: &M) -> Result<Option<&Self>> {
        Self::held_by(command).map(|sheet| sheet.validate().map(|()| sheet)).transpose()
    }
}

pub fn is_sent<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

/// Implements [`Sheet`], given the message's name in a command, all its fields, and its check.
macro_rules! sheet {
    ($type:ty, $name:literal, [$($field:ident),+], $validate:expr) => {
        impl $crate::game::sheets::Sheet for $type {
            const NAME: &str = $name;
            const FIELDS: &[&str] = &[$(stringify!($field)),+];

            fn merge(&mut self, sent: &Self) {
                // Naming every field makes a new one a compile error until it is listed.
                let Self { $($field),+ } = sent;
                $(if $crate::game::sheets::is_sent($field) { self.$field.clone_from($field); })+
            }

            fn reset(&mut self, field: &str) {
                let field = heck::ToSnakeCase::to_snake_case(field);
                $(if field == stringify!($field) { self.$field = Default::default(); })+
            }

            fn marks(&self) -> Vec<(&'static str, $crate::game::former::Mark)> {
                let mut marks = Vec::new();
                $(if $crate::game::sheets::is_sent(&self.$field) {
                    marks.push((stringify!($field), $crate::game::former::mark(stringify!($field), &self.$field)));
                })+
                marks
            }

            fn validate(&self) -> $crate::error::Result {
                let validate: fn(&Self) -> $crate::error::Result = $validate;
                validate(self).map_err(|error| error.at($name))
            }
        }
    };
}
pub(crate) use sheet;

/// Implements [`SheetIn`] for a rule set's two sheets, given the field that holds them in the shared messages.
macro_rules! sheets_in {
    ($field:ident: $character:ty, $npc:ty) => {
        sheets_in!($field, $character, [AddCharacter, UpdateCharacter, LevelUp, CharacterAdded, CharacterUpdated, Character, MakeRequest, PlayerRequest]);
        sheets_in!($field, $npc, [AddNpc, UpdateNpc, NpcAdded, NpcUpdated, Npc]);
    };
    ($field:ident, $sheet:ty, [$($message:ident),+]) => {$(
        impl $crate::game::sheets::SheetIn<$crate::pb::$message> for $sheet {
            fn held_by(message: &$crate::pb::$message) -> Option<&Self> {
                message.$field.as_ref()
            }

            fn put(sheet: Option<Self>, message: $crate::pb::$message) -> $crate::pb::$message {
                $crate::pb::$message { $field: sheet, ..message }
            }
        }
    )+};
}
pub(crate) use sheets_in;

pub fn check_bonuses(field: &str, bonuses: &BTreeMap<String, i32>) -> Result {
    limits::names(field, bonuses.keys())?;
    let mut seen = BTreeSet::new();
    for (name, bonus) in bonuses {
        limits::number(name, *bonus, limits::BONUS)?;
        require!(seen.insert(spelling::key(name)), InvalidField, "{field} has {name:?} twice; keep one");
    }
    Ok(())
}

/// A path may be spelled as in JSON, or as in the `.proto` files.
fn is_same_path(a: &str, b: &str) -> bool {
    a.split('.').map(ToSnakeCase::to_snake_case).eq(b.split('.').map(ToSnakeCase::to_snake_case))
}

/// Checks a `clear` list against the paths that the command has, and gives each in its JSON spelling.
pub fn clear_list(clear: &[String], paths: impl FnOnce() -> Vec<String>) -> Result<Vec<String>> {
    limits::names("clear", clear.iter())?;
    let paths = if clear.is_empty() { Vec::new() } else { paths() };

    let known = |asked: &String| {
        let found = paths.iter().find(|path| is_same_path(path, asked)).cloned();
        found.ok_or_else(|| refusal!(InvalidField, "clear can't reset {asked:?}; it takes {}", paths.join(", ")))
    };
    clear.iter().map(known).collect()
}
