//! Applying the events of Contact Points.

use std::sync::Arc;

use super::{
    ContactPoints, Npc, Screen, State, Table,
    settled::Inquiry,
    state::{Connection, Generated, Purse},
};
use crate::{
    game::{Evolve, spelling},
    id::Pair,
    pb::{self, ConnectionStatus as Status, PointsEvent as Event, Subjects},
};

impl Evolve for ContactPoints {
    type Event<'a> = Event<'a>;

    fn evolve_table(table: &mut Table, event: Event, subjects: Subjects) {
        apply(&mut table.own, table.session, &Pair::of(subjects.character, subjects.npc), event);
    }

    fn evolve_screen(screen: &mut Screen, _: &Table, event: Event, _: Subjects) {
        // Nothing else of this rule set is kept behind the screen.
        let Event::NpcGenerated(e) = event else { return };
        screen.npcs.insert(e.npc.as_str().into(), Arc::new(Npc::new(&e.name, e.points_sheet.as_ref())));
        let generated =
            Generated { species: e.species.clone(), service_branch: e.service_branch.clone(), needs_gm: e.needs_gm };
        screen.own.generated.insert(e.npc.as_str().into(), Arc::new(generated));
    }

    fn on_character_adjusted(table: &mut Table, event: &pb::CharacterAdjusted) {
        let purse = table.own.purse(&Pair::of(&event.character, ""));
        purse.contact_points = event.contact_points.unwrap_or(purse.contact_points);
    }

    fn on_session_ended(table: &mut Table) {
        table.own.in_field.clear();
    }

    fn on_npc_id_changed(screen: &mut Screen, old: &str, new: &str) {
        let generated = screen.own.generated.remove(old).filter(|_| !new.is_empty());
        screen.own.generated.extend(generated.map(|generated| (crate::id::NpcId::from(new), generated)));
    }

    /// Sending a sheet is the GM's word that the NPC is detailed.
    fn on_npc_sheet_sent(screen: &mut Screen, npc: &str) {
        if let Some(generated) = screen.own.generated.get_mut(npc) {
            Arc::make_mut(generated).needs_gm = false;
        }
    }
}

fn apply(state: &mut State, session: i32, pair: &Pair, event: Event) {
    match event {
        Event::PointsAwarded(e) => state.pay(pair, e.points.saturating_neg(), 0),

        Event::HeroPointsAdjusted(e) => state.pay(pair, 0, e.change.saturating_neg()),
        Event::StoryFeatResolved(e) => {
            let feats = &mut state.purse(pair).resolved_feats;
            if !feats.iter().any(|feat| spelling::same(feat, &e.story_feat)) {
                feats.push(e.story_feat.clone());
            }
        }
        Event::ConnectionOpened(e) => {
            let status = if e.story_feat.is_empty() { Status::Potential } else { Status::Blocked };
            let connection = state.restart(pair, status);
            connection.disposition = e.disposition();
            connection.story_feat = e.story_feat.clone();
        }
        Event::DispositionRaised(e) => state.connection(pair).disposition = e.disposition(),
        Event::ConnectionUnblocked(_) => _ = state.restart(pair, Status::Potential),
        Event::ContactOffered(e) => {
            let connection = state.restart(pair, Status::Offered);
            connection.disposition = e.disposition();
            connection.offer = e.offer.clone();
            connection.offered_in = session;
        }
        Event::OfferRepriced(e) => state.connection(pair).offer.clone_from(&e.offer),
        Event::OfferLapsed(_) => _ = state.restart(pair, Status::Lapsed),
        Event::ContactAcquired(e) => {
            let connection = state.restart(pair, Status::Active);
            connection.level = e.level;
            connection.types = e.types.clone();
            connection.influence = e.influence;
            connection.relative = e.relative;
            connection.origin = e.origin();
            connection.disposition = e.disposition();
            state.pay(pair, e.cost, 0);
        }
        Event::ContactDeepened(e) => {
            state.connection(pair).level = e.level;
            state.pay(pair, e.cost, 0);
        }
        Event::ContactRevised(e) => {
            let connection = state.connection(pair);
            connection.types = e.types.clone();
            connection.influence = e.influence;
            state.pay(pair, e.cost, 0);
        }
        Event::ContactRetired(_) => state.connection(pair).status = Status::Retired,
        Event::InformationRequested(e) => {
            state.ask(
                pair,
                session,
                Inquiry { request: e.question.clone(), answered: e.answered, ..Inquiry::default() },
            );
        }
        Event::ServiceRequested(e) => {
            let service_type = e.r#type.clone();
            let request = e.description.clone();
            state.ask(pair, session, Inquiry { service_type, request, ..Inquiry::default() });
        }
        Event::InquiryDelivered(e) => {
            let key = (e.session, pair.clone());
            if let Some(inquiry) = state.inquiries.get_mut(&key).filter(|row| !row.delivered).map(Arc::make_mut) {
                inquiry.delivered = true;
                inquiry.answer = e.answer.clone();
                state.settled.note_delivery(&key, &mut state.inquiries);
            }
        }
        Event::ActivationDeclared(_) => {
            state.declared.insert(pair.character.clone(), pair.npc.clone());
            state.connection(pair).declared_in = session;
            state.pay(pair, 0, 1);
        }
        Event::ActivationRefunded(_) => {
            state.declared.remove(&pair.character);
            state.pay(pair, 0, -1);
        }
        Event::ActivationRolled(e) => {
            state.declared.remove(&pair.character);
            if e.passed {
                state.in_field.insert(pair.character.clone(), pair.npc.clone());
                state.connection(pair).used_in = session;
            }
        }
        // What comes of an encounter is in the events that follow it.
        Event::EncounterRecorded(_) => {}
        // These are always the GM's.
        Event::PriceDetailed(_) | Event::NpcGenerated(_) => {}
    }
}

impl State {
    fn purse(&mut self, pair: &Pair) -> &mut Purse {
        self.purses.entry(pair.character.clone()).or_default()
    }

    fn pay(&mut self, pair: &Pair, contact_points: i32, hero_points: i32) {
        let purse = self.purse(pair);
        purse.contact_points = purse.contact_points.saturating_sub(contact_points);
        purse.hero_points = purse.hero_points.saturating_sub(hero_points);
    }

    fn connection(&mut self, pair: &Pair) -> &mut Connection {
        Arc::make_mut(self.connections.entry(pair.clone()).or_default())
    }

    /// Starts the connection afresh in a status. Its disposition and this session's use stay.
    fn restart(&mut self, pair: &Pair, status: Status) -> &mut Connection {
        if status == Status::Offered {
            self.offered.insert(pair.clone());
        } else {
            self.offered.remove(pair);
        }
        let connection = self.connection(pair);
        let Connection { disposition, used_in, declared_in, .. } = *connection;
        *connection = Connection { status, disposition, used_in, declared_in, ..Connection::default() };
        connection
    }

    fn ask(&mut self, pair: &Pair, session: i32, inquiry: Inquiry) {
        self.connection(pair).used_in = session;
        self.inquiries.insert((session, pair.clone()), Arc::new(inquiry));
    }
}
