//! Which events a read asks for.

use std::ops::RangeInclusive;

use crate::{
    error::Result,
    game::spelling,
    id,
    ledger::{Key, Probe},
    limits,
    pb::{Event, event::Body},
    refusal,
};

/// An empty or zero field matches everything. It is applied after sealing, so it can't probe a secret.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub character: String,
    pub npc: String,
    /// Every id that the NPC has had, if there are several.
    pub npc_ids: Vec<String>,
    pub task: String,
    pub session: i32,
    pub kinds: Vec<String>,
    pub from_day: i32,
    pub to_day: i32,
    pub with_rolls: bool,
    /// Only game events that stand are sought, so others may be passed over. Some are still visited.
    pub seeks_standing: bool,
    pub after: u64,
    /// Any event of the last command to count; 0 for the head.
    pub as_of: u64,
    pub newest_first: bool,
}

/// Makes a [`Filter`] from any request that has the filters' fields, and checks it.
#[macro_export]
macro_rules! filter_of {
    ($request:expr $(, $field:ident: $value:expr)* $(,)?) => {
        $crate::access::Filter {
            character: $request.character.clone(),
            npc: $request.npc.clone(),
            task: $request.task.clone(),
            session: $request.session,
            kinds: $request.kinds.clone(),
            from_day: $request.from_day,
            to_day: $request.to_day,
            $($field: $value,)*
            ..Default::default()
        }
        .checked()
    };
}

impl Filter {
    pub fn checked(mut self) -> Result<Self> {
        for (field, value) in [("character", &self.character), ("npc", &self.npc), ("task", &self.task)] {
            if !value.is_empty() {
                id::check(field, value)?;
            }
        }
        for (field, value) in [("session", self.session), ("fromDay", self.from_day), ("toDay", self.to_day)] {
            limits::number(field, value, 0..=i32::MAX)?;
        }
        limits::names("kinds", self.kinds.iter())?;
        for kind in &mut self.kinds {
            let bare = kind.replace(['_', '-'], "");
            let known = Body::NAMES.iter().find(|name| name.eq_ignore_ascii_case(&bare)).ok_or_else(|| {
                refusal!(
                    InvalidField,
                    "{kind:?} is not a kind of event, such as \"negotiationRolled\".{}",
                    spelling::suggestion(&bare, Body::NAMES)
                )
            })?;
            *kind = (*known).to_owned();
        }
        Ok(self)
    }

    fn days(&self) -> RangeInclusive<i32> {
        self.from_day..=if self.to_day == 0 { i32::MAX } else { self.to_day }
    }

    pub fn probe(&self, as_of: u64) -> Probe {
        let all = [
            (!self.character.is_empty()).then_some(Key::Character(&self.character)),
            (!self.npc.is_empty() && self.npc_ids.is_empty()).then_some(Key::Npc(&self.npc)),
            (!self.task.is_empty()).then_some(Key::Task(&self.task)),
            (self.session != 0).then_some(Key::Session(self.session)),
            self.with_rolls.then_some(Key::Roll),
        ];
        let probe = Probe::new(all.into_iter().flatten(), self.kinds.iter().map(|kind| Key::Kind(kind)), self.days());
        if self.seeks_standing { probe.standing_at(as_of) } else { probe }
    }

    pub fn matches(&self, event: &Event) -> bool {
        let subjects = event.subjects();
        let is = |wanted: &str, id: &str| wanted.is_empty() || wanted == id;
        (is(&self.character, subjects.character) || is(&self.character, subjects.second()))
            && (is(&self.npc, subjects.npc) || self.npc_ids.iter().any(|id| id == subjects.npc))
            && is(&self.task, subjects.task)
            && (self.session == 0 || self.session == event.session)
            && (self.kinds.is_empty()
                || event.body.as_ref().is_some_and(|body| self.kinds.iter().any(|kind| kind == body.name())))
            && self.days().contains(&event.day)
            && !(self.with_rolls && event.rolls.is_empty())
    }
}
