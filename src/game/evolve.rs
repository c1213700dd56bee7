//! Applying events to the state. Applying an event decides nothing and cannot fail.

use std::sync::Arc;

use super::{
    Character, Game, HouseRules, Npc, Parts, Screen, Table,
    former::{Former, mark},
    lore::relinked,
    sheets::{Sheet, SheetIn},
    state::MetNpc,
};
use crate::{
    calendar::Calendar,
    limits,
    pb::{self, Event, SharedEvent, Subjects, event::Body},
};

/// How a rule set's own state follows its events, and the shared events that touch it.
#[expect(unused_variables, reason = "the names tell an implementer what is given")]
pub trait Evolve: Parts {
    type Event<'a>: TryFrom<&'a Body> + Copy;

    /// It is given public events only.
    fn evolve_table(table: &mut Table<Self>, event: Self::Event<'_>, subjects: Subjects);

    /// It is given every event, after the table's half has had it.
    fn evolve_screen(screen: &mut Screen<Self>, table: &Table<Self>, event: Self::Event<'_>, subjects: Subjects);

    fn on_character_adjusted(table: &mut Table<Self>, event: &pb::CharacterAdjusted);

    fn on_character_returned(table: &mut Table<Self>, character: &str) {}

    fn on_time_advanced(table: &mut Table<Self>) {}

    fn on_house_rules_set(table: &mut Table<Self>) {}

    fn on_session_ended(table: &mut Table<Self>) {}

    fn on_npc_sheet_sent(screen: &mut Screen<Self>, npc: &str) {}

    /// `new` is empty for an NPC who is gone.
    fn on_npc_id_changed(screen: &mut Screen<Self>, old: &str, new: &str) {}
}

impl<R: Evolve> Game<R> {
    pub fn evolve(&mut self, event: &Event) {
        let Some(body) = &event.body else { return };
        // A secret event never reaches the table's half, so nothing in it can leak from there.
        let is_public = !event.secret;
        if is_public {
            self.table.day = event.day.clamp(*limits::DAY.start(), *limits::DAY.end());
        }
        if let Ok(own) = R::Event::try_from(body) {
            let subjects = body.subjects();
            if is_public {
                R::evolve_table(&mut self.table, own, subjects);
            }
            R::evolve_screen(&mut self.screen, &self.table, own, subjects);
        } else if let Ok(shared) = SharedEvent::try_from(body) {
            if is_public {
                self.table.evolve(shared);
            }
            self.screen.evolve(shared, event);
        }
    }
}

fn calendar(message: Option<&pb::Calendar>) -> Option<Arc<Calendar>> {
    Calendar::new(message?.clone()).ok().map(Arc::new)
}

fn update<S: Sheet>(sheet: &mut S, sent: Option<&S>, clear: &[String], former: &mut Former) {
    let before = sheet.marks();
    sheet.update(sent, clear);
    former.note_change(before, &sheet.marks());
}

impl<R: Evolve> Table<R> {
    fn character_mut(&mut self, id: &str) -> Option<&mut Character<R>> {
        self.characters.get_mut(id).map(Arc::make_mut)
    }

    fn evolve(&mut self, event: SharedEvent) {
        match event {
            SharedEvent::CampaignCreated(e) => {
                self.name = e.name.as_str().into();
                self.house_rules = HouseRules { set: e.house_rules.unwrap_or_default() };
                self.session = e.sessions_played;
                self.calendar = calendar(e.calendar.as_ref());
            }
            SharedEvent::CharacterAdded(e) => {
                let sheet = R::CharacterSheet::held_by(e).cloned().unwrap_or_default();
                let character = Character { name: e.name.clone(), level: e.level, sheet, ..Character::default() };
                self.characters.insert(e.character.as_str().into(), Arc::new(character));
            }
            SharedEvent::CharacterUpdated(e) => {
                let Some(character) = self.character_mut(&e.character) else { return };
                character.former.rename(&mut character.name, &e.name);
                character.level = e.level.unwrap_or(character.level);
                update(&mut character.sheet, SheetIn::held_by(e), &e.clear, &mut character.former);
            }
            SharedEvent::CharacterLeveled(e) => {
                let Some(character) = self.character_mut(&e.character) else { return };
                character.level = e.level;
                character.has_leveled = true;
            }
            SharedEvent::CharacterAdjusted(e) => R::on_character_adjusted(self, e),
            SharedEvent::CharacterActivitySet(e) => {
                let Some(character) = self.character_mut(&e.character) else { return };
                let was_inactive = std::mem::replace(&mut character.inactive, !e.active);
                if was_inactive && e.active {
                    R::on_character_returned(self, &e.character);
                }
            }
            SharedEvent::NpcMet(e) => {
                self.met.insert(
                    e.npc.as_str().into(),
                    MetNpc { name: e.name.as_str().into(), available: e.available, persona: None },
                );
            }
            SharedEvent::NpcRenamed(e) => {
                let Some(npc) = self.met.get_mut(e.npc.as_str()) else { return };
                npc.name = e.name.as_str().into();
            }
            SharedEvent::NpcAvailabilitySet(e) => {
                let Some(npc) = self.met.get_mut(e.npc.as_str()) else { return };
                npc.available = e.available;
            }
            SharedEvent::TimeAdvanced(_) => R::on_time_advanced(self),
            SharedEvent::SessionStarted(e) => {
                self.session = e.session;
                self.session_open = true;
            }
            SharedEvent::SessionEnded(_) => {
                self.session_open = false;
                R::on_session_ended(self);
            }
            SharedEvent::HouseRulesSet(e) => {
                self.house_rules.set.update(e.house_rules.as_ref(), &e.clear);
                R::on_house_rules_set(self);
            }
            SharedEvent::CalendarSet(e) => self.calendar = calendar(e.calendar.as_ref()),
            SharedEvent::CampaignUpdated(e) => {
                if !e.name.is_empty() {
                    self.name = e.name.as_str().into();
                }
                self.is_shelved = e.shelved.unwrap_or(self.is_shelved);
            }
            SharedEvent::NpcDescribed(e) => {
                let Some(npc) = self.met.get_mut(e.npc.as_str()) else { return };
                let persona =
                    pb::Persona { description: e.description.clone(), tags: e.tags.clone(), secret_tags: Vec::new() };
                npc.persona = persona.public_part().map(Arc::new);
            }
            SharedEvent::LinkShown(e) => self.lore.set_link(&e.npc, &e.other, &e.relation, true),
            SharedEvent::NoteAdded(e) => self.lore.add_note(self.day, e),
            SharedEvent::RequestMade(e) => self.requests.add(e.request.clone().unwrap_or_default()),
            SharedEvent::RequestAnswered(e) => self.requests.answer(e),
            SharedEvent::DebtRecorded(e) => self.debts.add(e.debt.clone().unwrap_or_default()),
            SharedEvent::DebtRepaid(e) => self.debts.repay(e.debt.as_ref().map_or("", |debt| &debt.id), e.amount),
            // These are always the GM's.
            SharedEvent::NpcAdded(_)
            | SharedEvent::NpcUpdated(_)
            | SharedEvent::NpcIdChanged(_)
            | SharedEvent::NpcRemoved(_)
            | SharedEvent::NpcsLinked(_)
            | SharedEvent::CheckDetailed(_) => {}
        }
    }
}

impl<R: Evolve> Screen<R> {
    fn evolve(&mut self, event: SharedEvent, envelope: &Event) {
        match event {
            SharedEvent::NpcAdded(e) => {
                let npc = Npc {
                    notes: e.notes.clone(),
                    persona: e.persona.clone().unwrap_or_default(),
                    table_id: Some(e.table_id.clone()).filter(|id| !id.is_empty() && *id != e.npc),
                    ..Npc::new(&e.name, R::NpcSheet::held_by(e))
                };
                self.npcs.insert(e.npc.as_str().into(), Arc::new(npc));
            }
            SharedEvent::NpcIdChanged(e) => {
                let Some(npc) = self.npcs.remove(e.former_id.as_str()).map(Arc::unwrap_or_clone) else { return };
                self.npcs.insert(e.npc.as_str().into(), Arc::new(Npc { table_id: None, ..npc }));
                for link in
                    self.lore.take_links(&e.former_id).into_iter().map(|link| relinked(link, &e.former_id, &e.npc))
                {
                    self.lore.set_link(&link.npc, &link.other, &link.relation, link.public);
                }
                self.pass_id_on(&e.former_id, &e.npc);
                R::on_npc_id_changed(self, &e.former_id, &e.npc);
            }
            SharedEvent::NpcRemoved(e) => {
                self.npcs.remove(e.npc.as_str());
                self.lore.take_links(&e.npc);
                if e.merged_into.is_empty() {
                    let former_ids = &self.former_ids;
                    self.lore.notes.retain(|note| **former_ids.get(&note.npc).unwrap_or(&note.npc) != *e.npc);
                }
                if let Some(kept) = self.npcs.get_mut(e.merged_into.as_str()).map(Arc::make_mut) {
                    kept.former.add_name(&e.name);
                }
                self.pass_id_on(&e.npc, &e.merged_into);
                R::on_npc_id_changed(self, &e.npc, "");
            }
            SharedEvent::NpcsLinked(e) => self.lore.set_link(&e.npc, &e.other, &e.relation, e.public),
            SharedEvent::NoteAdded(e) if envelope.secret => self.lore.add_note(envelope.day, e),
            SharedEvent::NpcUpdated(e) => {
                let Some(npc) = self.npcs.get_mut(e.npc.as_str()).map(Arc::make_mut) else { return };
                npc.former.rename(&mut npc.name, &e.name);
                if !e.notes.is_empty() || e.clear.iter().any(|path| path == "notes") {
                    let marks = |notes: &str| vec![("notes", mark("notes", &notes.trim()))];
                    npc.former.note_change(marks(&npc.notes), &marks(&e.notes));
                    npc.notes.clone_from(&e.notes);
                }
                if !e.table_id.is_empty() {
                    npc.table_id = Some(e.table_id.clone()).filter(|id| *id != e.npc);
                }
                update(&mut npc.persona, e.persona.as_ref(), &e.clear, &mut npc.former);
                let sheet = R::NpcSheet::held_by(e);
                update(&mut npc.sheet, sheet, &e.clear, &mut npc.former);
                if sheet.is_some() {
                    R::on_npc_sheet_sent(self, &e.npc);
                }
            }
            SharedEvent::NpcAvailabilitySet(e) => {
                let Some(npc) = self.npcs.get_mut(e.npc.as_str()).map(Arc::make_mut) else { return };
                npc.available = e.available;
            }
            // The table's half has all that these say, and a check changes nothing by itself.
            SharedEvent::CampaignCreated(_)
            | SharedEvent::CharacterAdded(_)
            | SharedEvent::CharacterUpdated(_)
            | SharedEvent::CharacterLeveled(_)
            | SharedEvent::CharacterAdjusted(_)
            | SharedEvent::CharacterActivitySet(_)
            | SharedEvent::NpcMet(_)
            | SharedEvent::NpcRenamed(_)
            | SharedEvent::TimeAdvanced(_)
            | SharedEvent::SessionStarted(_)
            | SharedEvent::SessionEnded(_)
            | SharedEvent::HouseRulesSet(_)
            | SharedEvent::CalendarSet(_)
            | SharedEvent::CampaignUpdated(_)
            | SharedEvent::NpcDescribed(_)
            | SharedEvent::LinkShown(_)
            | SharedEvent::NoteAdded(_)
            | SharedEvent::RequestMade(_)
            | SharedEvent::RequestAnswered(_)
            | SharedEvent::DebtRecorded(_)
            | SharedEvent::DebtRepaid(_)
            | SharedEvent::CheckDetailed(_) => {}
        }
    }
}
