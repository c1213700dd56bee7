//! How each event of Contact Points reads: its story, and what the audit takes from it.

use super::{ContactPoints, Table};
use crate::{
    game::{
        Stories,
        reading::{Occasion, PublicCheck, Reading},
    },
    pb::{self, ContactOrigin, PointsEvent as Event, Term, event::Body},
    wording::{
        Telling,
        phrases::{count, list, plain, quoting, sum},
        telling::against_dc,
    },
};

impl Stories for ContactPoints {
    fn tell(t: &Telling, _: &Table, event: Event) -> Option<String> {
        tell(t, event)
    }

    fn adjusted_values(event: &pb::CharacterAdjusted) -> Vec<(&'static str, Option<i32>)> {
        vec![("contact points", event.contact_points)]
    }
}

pub fn read(body: &Body) -> Option<Reading<'_>> {
    Some(match Event::try_from(body).ok()? {
        Event::InformationRequested(e) => Reading::of_check(PublicCheck::ByNpc { face: e.face, passed: e.answered }),
        Event::ActivationRolled(e) => {
            Reading::of_check(PublicCheck::ByCharacter { total: e.total.as_ref(), passed: e.passed })
        }
        Event::ContactAcquired(e) => Reading::of_standing(e.level),
        Event::ContactDeepened(e) => Reading::of_standing(e.level),
        Event::PointsAwarded(_)
        | Event::EncounterRecorded(_)
        | Event::ConnectionOpened(_)
        | Event::DispositionRaised(_)
        | Event::StoryFeatResolved(_)
        | Event::ConnectionUnblocked(_)
        | Event::ContactOffered(_)
        | Event::OfferRepriced(_)
        | Event::OfferLapsed(_)
        | Event::PriceDetailed(_)
        | Event::ContactRevised(_)
        | Event::ContactRetired(_)
        | Event::HeroPointsAdjusted(_)
        | Event::ServiceRequested(_)
        | Event::InquiryDelivered(_)
        | Event::ActivationDeclared(_)
        | Event::ActivationRefunded(_) => Reading::default(),
        Event::NpcGenerated(_) => Reading::default().on(Occasion::Generating),
    })
}

fn breakdown(terms: &[Term]) -> String {
    terms.iter().map(|term| format!("{} {:+}", term.label, term.value)).collect::<Vec<_>>().join(", ")
}

/// `3 points at level 1, 4 at level 2`, for the depths that are allowed.
pub fn prices(prices: &[pb::Price]) -> String {
    let price = |price: &pb::Price| match price.level {
        1 => format!("{} at level 1", count(price.cost, "point")),
        level => format!("{} at level {level}", price.cost),
    };
    prices.iter().filter(|price| price.allowed).map(price).collect::<Vec<_>>().join(", ")
}

pub fn reach(types: &[String], influence: i32) -> String {
    format!("{}, influence {influence}", if types.is_empty() { "no type yet".to_owned() } else { list(types) })
}

fn offer(offer: Option<&pb::Offer>) -> Option<String> {
    offer.map(|offer| format!("({}): {}", reach(&offer.types, offer.influence), prices(&offer.prices)))
}

fn tell(t: &Telling, event: Event) -> Option<String> {
    let Telling { who, whom, .. } = t;
    Some(match event {
        Event::PointsAwarded(e) => {
            format!("Level {} earns {who} {} ({}).", e.level, count(e.points, "contact point"), breakdown(&e.breakdown))
        }
        Event::EncounterRecorded(e) => {
            let part = if e.contributed { "who contributed" } else { "who did not contribute" };
            format!("{who} ends a job with {whom}, {part}; their disposition is {}.", plain(e.disposition()))
        }
        Event::ConnectionOpened(e) if !e.story_feat.is_empty() => {
            format!("{whom} can't be {who}'s contact until {} is resolved.", e.story_feat)
        }
        Event::ConnectionOpened(_) | Event::ConnectionUnblocked(_) => {
            format!("{whom} will be on offer at {who}'s next level.")
        }
        Event::DispositionRaised(e) => format!("{whom} warms to {who}: {}.", plain(e.disposition())),
        Event::StoryFeatResolved(e) => format!("{who} resolves the story feat {}.", e.story_feat),
        Event::ContactOffered(e) => format!("{whom} is on offer to {who} {}.", offer(e.offer.as_ref())?),
        Event::OfferRepriced(e) => format!("{whom}'s offer to {who} changes {}.", offer(e.offer.as_ref())?),
        Event::OfferLapsed(_) => format!("{whom} is no longer on offer to {who}."),
        Event::ContactAcquired(e) => {
            let how = match (e.origin(), t.companion) {
                (ContactOrigin::Bought, Some(Body::PriceDetailed(pb::PriceDetailed { price: Some(price), .. }))) => {
                    format!("for {} ({})", count(e.cost, "point"), breakdown(&price.terms))
                }
                (ContactOrigin::Bought, _) => format!("for {}", count(e.cost, "point")),
                (ContactOrigin::Backstory, _) => "from their backstory".into(),
                _ => "from earlier days".into(),
            };
            let relative = if e.relative { ", a close relative," } else { "" };
            format!(
                "{who} gains {whom}{relative} as a level {} contact ({}) {how}.",
                e.level,
                reach(&e.types, e.influence)
            )
        }
        Event::ContactDeepened(e) => {
            format!("{who} deepens {whom} to level {} for {}.", e.level, count(e.cost, "point"))
        }
        Event::ContactRevised(e) => {
            let paid = if e.cost > 0 { format!(", which costs {}", count(e.cost, "point")) } else { String::new() };
            format!("{who}'s contact {whom} is now {}{paid}.", reach(&e.types, e.influence))
        }
        Event::ContactRetired(_) => format!("{whom} retires as {who}'s contact."),
        Event::HeroPointsAdjusted(e) => format!(
            "{who} {} {}.",
            if e.change < 0 { "loses" } else { "gains" },
            count(e.change.unsigned_abs(), "hero point")
        ),
        Event::InformationRequested(e) => {
            let roll = t.detail().map_or_else(|| format!("rolls {}", e.face), against_dc);
            format!(
                "{who} asks {whom} for information{} {whom} {roll}, and {}.",
                quoting(&e.question),
                if e.answered { "knows" } else { "does not know" }
            )
        }
        Event::ServiceRequested(e) => {
            format!("{who} asks {whom} for a service ({}){}", e.r#type, quoting(&e.description))
        }
        Event::InquiryDelivered(e) => {
            format!("{whom} gets back to {who} about session {}{}", e.session, quoting(&e.answer))
        }
        Event::ActivationDeclared(_) => format!("{who} spends a hero point to call {whom} into the field."),
        Event::ActivationRefunded(_) => format!("{whom} can't come, and {who} gets the hero point back."),
        Event::ActivationRolled(e) => {
            let roll = t.detail().map_or_else(|| sum(e.total.as_ref()), against_dc);
            format!("{who} {roll}: {whom} {}.", if e.passed { "joins them in the field" } else { "does not come" })
        }
        Event::NpcGenerated(e) => {
            let sheet = e.points_sheet.as_ref()?;
            let branch = if e.service_branch.is_empty() { String::new() } else { format!(", {}", e.service_branch) };
            let todo = if e.needs_gm { " The GM fills in the rest." } else { "" };
            format!(
                "The dice make {}: {}, {}{branch}.{todo}",
                e.name,
                e.species,
                reach(&sheet.types, sheet.influence())
            )
        }
        // The purchase before it tells it.
        Event::PriceDetailed(_) => return None,
    })
}
