//! Applying the events that both rule sets share. Applying an event decides nothing and cannot fail.

use std::sync::Arc;

use super::{
    Character, Game, HouseRules, Npc, Table,
    game::{MetNpc, Screen},
    rule_set,
    sheets::Sheet,
};
use crate::{
    calendar::Calendar,
    limits,
    pb::{self, Event, event::Body},
};

impl Game {
    pub fn evolve(&mut self, event: &Event) {
        let Some(body) = &event.body else { return };
        // A secret event never reaches the table's half, so nothing in it can leak from there.
        let retiring = rule_set::next_to_retire(&self.table);
        if !event.secret {
            self.table.evolve(body, event.day.clamp(*limits::DAY.start(), *limits::DAY.end()));
        }
        self.screen.evolve(body);
        rule_set::evolve_screen(self, body, retiring);
    }
}

fn calendar(message: Option<&pb::Calendar>) -> Option<Arc<Calendar>> {
    Calendar::new(message?.clone()).ok().map(Arc::new)
}

impl Table {
    fn character_mut(&mut self, id: &str) -> Option<&mut Character> {
        self.characters.get_mut(id).map(Arc::make_mut)
    }

    fn evolve(&mut self, body: &Body, day: i32) {
        self.day = day;
        let mut was_inactive = false;
        match body {
            Body::CampaignCreated(e) => {
                self.name = e.name.as_str().into();
                self.rule_set = e.rule_set();
                self.house_rules = HouseRules(e.house_rules.unwrap_or_default());
                self.session = e.sessions_played;
                self.calendar = calendar(e.calendar.as_ref());
            }
            Body::CharacterAdded(e) => {
                let character = Character {
                    name: e.name.clone(),
                    level: e.level,
                    inactive: false,
                    trust_sheet: e.trust_sheet.unwrap_or_default(),
                    points_sheet: e.points_sheet.clone().unwrap_or_default(),
                };
                self.characters.insert(e.character.as_str().into(), Arc::new(character));
            }
            Body::CharacterUpdated(e) => {
                if let Some(character) = self.character_mut(&e.character) {
                    if !e.name.is_empty() {
                        character.name.clone_from(&e.name);
                    }
                    character.level = e.level.unwrap_or(character.level);
                    character.trust_sheet.update(e.trust_sheet.as_ref(), &e.clear);
                    character.points_sheet.update(e.points_sheet.as_ref(), &e.clear);
                }
            }
            Body::CharacterLeveled(e) => {
                if let Some(character) = self.character_mut(&e.character) {
                    character.level = e.level;
                }
            }
            Body::CharacterActivitySet(e) => {
                if let Some(character) = self.character_mut(&e.character) {
                    was_inactive = std::mem::replace(&mut character.inactive, !e.active);
                }
            }
            Body::NpcMet(e) => {
                self.met.insert(e.npc.as_str().into(), MetNpc { name: e.name.as_str().into(), available: e.available });
            }
            Body::NpcRenamed(e) => {
                if let Some(npc) = self.met.get_mut(e.npc.as_str()) {
                    npc.name = e.name.as_str().into();
                }
            }
            Body::NpcAvailabilitySet(e) => {
                if let Some(npc) = self.met.get_mut(e.npc.as_str()) {
                    npc.available = e.available;
                }
            }
            Body::SessionStarted(e) => (self.session, self.session_open) = (e.session, true),
            Body::SessionEnded(_) => self.session_open = false,
            Body::HouseRulesSet(e) => self.house_rules.0.update(e.house_rules.as_ref(), &e.clear),
            Body::CalendarSet(e) => self.calendar = calendar(e.calendar.as_ref()),
            _ => {}
        }
        rule_set::evolve_table(self, body, was_inactive);
    }
}

impl Screen {
    fn evolve(&mut self, body: &Body) {
        match body {
            Body::NpcAdded(e) => self.add(
                &e.npc,
                Npc {
                    name: e.name.clone(),
                    notes: e.notes.clone(),
                    trust_sheet: e.trust_sheet.clone().unwrap_or_default(),
                    points_sheet: e.points_sheet.clone().unwrap_or_default(),
                    ..Npc::default()
                },
            ),
            Body::NpcGenerated(e) => self.add(
                &e.npc,
                Npc {
                    name: e.name.clone(),
                    points_sheet: e.points_sheet.clone().unwrap_or_default(),
                    species: e.species.clone(),
                    service_branch: e.service_branch.clone(),
                    needs_gm: e.needs_gm,
                    ..Npc::default()
                },
            ),
            Body::NpcUpdated(e) => {
                let Some(npc) = self.npcs.get_mut(e.npc.as_str()).map(Arc::make_mut) else { return };
                if !e.name.is_empty() {
                    npc.name.clone_from(&e.name);
                }
                if !e.notes.is_empty() || e.clear.iter().any(|path| path == "notes") {
                    npc.notes.clone_from(&e.notes);
                }
                npc.trust_sheet.update(e.trust_sheet.as_ref(), &e.clear);
                npc.points_sheet.update(e.points_sheet.as_ref(), &e.clear);
                npc.needs_gm &= e.points_sheet.is_none();
            }
            Body::NpcAvailabilitySet(e) => {
                if let Some(npc) = self.npcs.get_mut(e.npc.as_str()) {
                    Arc::make_mut(npc).available = e.available;
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, id: &str, npc: Npc) {
        self.npcs.insert(id.into(), Arc::new(Npc { available: true, ..npc }));
    }
}
