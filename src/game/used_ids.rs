//! Every id that any version of history has given out. None of them is made again.
//!
//! A game knows only the ids of what it has now. An amendment plays on an earlier game, and may bring back what a later
//! one lacks, so two things could otherwise come by one id.

use imbl::OrdSet;
use serde::{Deserialize, Serialize};

use super::Profile;
use crate::{
    digest::digest,
    pb::{Event, event::Body},
};

#[derive(Clone, Copy)]
pub enum IdOf {
    Character,
    Npc,
    Task,
    Request,
    Debt,
}

/// It keeps their digests, which take less room.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UsedIds(OrdSet<u64>);

fn key(of: IdOf, id: &str) -> u64 {
    digest(&[&[of as u8], id.as_bytes()]) as u64
}

impl UsedIds {
    pub fn has(&self, of: IdOf, id: &str) -> bool {
        self.0.contains(&key(of, id))
    }

    pub fn absorb(&mut self, event: &Event, rules: &Profile) {
        let Some(body) = &event.body else { return };
        let mut add = |of, id: &str| self.0.extend((!id.is_empty()).then(|| key(of, id)));
        match body {
            Body::CharacterAdded(e) => add(IdOf::Character, &e.character),
            Body::NpcAdded(e) => [&e.npc, &e.table_id].into_iter().for_each(|id| add(IdOf::Npc, id)),
            Body::NpcUpdated(e) => add(IdOf::Npc, &e.table_id),
            Body::NpcGenerated(e) => add(IdOf::Npc, &e.npc),
            Body::NpcIdChanged(e) => add(IdOf::Npc, &e.npc),
            Body::RequestMade(e) => add(IdOf::Request, e.request.as_ref().map_or("", |request| &request.id)),
            Body::DebtRecorded(e) => add(IdOf::Debt, e.debt.as_ref().map_or("", |debt| &debt.id)),
            _ if rules.task_events.is_some_and(|kinds| kinds.opening == body.name()) => {
                add(IdOf::Task, body.subjects().task)
            }
            _ => {}
        }
    }
}
