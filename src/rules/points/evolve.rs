//! Applying the events of Contact Points.

use std::sync::Arc;

use super::{
    State,
    state::{Connection, Inquiry, Purse},
};
use crate::{
    id::Pair,
    pb::{ConnectionStatus as Status, event::Body},
    rules::{Table, words},
};

pub fn evolve(table: &mut Table, body: &Body) {
    let (state, session, subjects) = (&mut table.points, table.session, body.subjects());
    let pair = &Pair::of(subjects.character, subjects.npc);
    match body {
        Body::PointsAwarded(e) => state.pay(pair, e.points.saturating_neg(), 0),
        Body::CharacterAdjusted(e) => {
            let purse = state.purse(pair);
            purse.contact_points = e.contact_points.unwrap_or(purse.contact_points);
        }
        Body::HeroPointsAdjusted(e) => state.pay(pair, 0, e.change.saturating_neg()),
        Body::StoryFeatResolved(e) => {
            let feats = &mut state.purse(pair).resolved_feats;
            if !feats.iter().any(|feat| words::same(feat, &e.story_feat)) {
                feats.push(e.story_feat.clone());
            }
        }
        Body::ConnectionOpened(e) => {
            let status = if e.story_feat.is_empty() { Status::Potential } else { Status::Blocked };
            let connection = state.restart(pair, status);
            (connection.disposition, connection.story_feat) = (e.disposition(), e.story_feat.clone());
        }
        Body::DispositionRaised(e) => state.connection(pair).disposition = e.disposition(),
        Body::ConnectionUnblocked(_) => _ = state.restart(pair, Status::Potential),
        Body::ContactOffered(e) => {
            let connection = state.restart(pair, Status::Offered);
            (connection.disposition, connection.offer, connection.offered_in) =
                (e.disposition(), e.offer.clone(), session);
        }
        Body::OfferRepriced(e) => state.connection(pair).offer.clone_from(&e.offer),
        Body::OfferLapsed(_) => _ = state.restart(pair, Status::Lapsed),
        Body::ContactAcquired(e) => {
            let connection = state.restart(pair, Status::Active);
            (connection.level, connection.types, connection.influence) = (e.level, e.types.clone(), e.influence);
            (connection.relative, connection.origin, connection.disposition) =
                (e.relative, e.origin(), e.disposition());
            state.pay(pair, e.cost, 0);
        }
        Body::ContactDeepened(e) => {
            state.connection(pair).level = e.level;
            state.pay(pair, e.cost, 0);
        }
        Body::ContactRevised(e) => {
            let connection = state.connection(pair);
            (connection.types, connection.influence) = (e.types.clone(), e.influence);
            state.pay(pair, e.cost, 0);
        }
        Body::ContactRetired(_) => state.connection(pair).status = Status::Retired,
        Body::InformationRequested(e) => {
            state.ask(
                pair,
                session,
                Inquiry { request: e.question.clone(), answered: e.answered, ..Inquiry::default() },
            );
        }
        Body::ServiceRequested(e) => {
            let (service_type, request) = (e.r#type.clone(), e.description.clone());
            state.ask(pair, session, Inquiry { service_type, request, ..Inquiry::default() });
        }
        Body::InquiryDelivered(e) => {
            if let Some(inquiry) = state.inquiries.get_mut(&(e.session, pair.clone())).map(Arc::make_mut) {
                (inquiry.delivered, inquiry.answer) = (true, e.answer.clone());
            }
        }
        Body::ActivationDeclared(_) => {
            state.declared.insert(pair.character.clone(), pair.npc.clone());
            state.connection(pair).declared_in = session;
            state.pay(pair, 0, 1);
        }
        Body::ActivationRefunded(_) => {
            state.declared.remove(&pair.character);
            state.pay(pair, 0, -1);
        }
        Body::ActivationRolled(e) => {
            state.declared.remove(&pair.character);
            if e.passed {
                state.in_field.insert(pair.character.clone(), pair.npc.clone());
                state.connection(pair).used_in = session;
            }
        }
        Body::SessionEnded(_) => state.in_field.clear(),
        _ => {}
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
