//! From an encounter to an offer, and its lapse (P3 to P6).

use super::{Game, Plan, Play, Scene, tables};
use crate::{
    error::Result,
    game::{about, rows_of, spelling},
    id::{CharacterId, NpcId, Pair},
    limits,
    pb::{self, ConnectionStatus as Status, Disposition, NpcPointsSheet},
};

/// The NPC's own types, each once, in the table's spelling where it has them.
pub fn own_types(sheet: &NpcPointsSheet) -> Vec<String> {
    let mut types: Vec<String> = Vec::new();
    for name in &sheet.types {
        let name = spelling::find(name, tables::types()).unwrap_or(name);
        if !types.iter().any(|other| spelling::same(other, name)) {
            types.push(name.to_owned());
        }
    }
    types
}

fn offer(game: &Game, npc: &NpcId, disposition: Disposition) -> Option<pb::Offer> {
    let sheet = &game.screen.npcs.get(npc)?.sheet;
    let types = own_types(sheet);
    let price = |level| pb::Price {
        level,
        cost: tables::price(sheet.capability(), level, sheet.influence(), types.len()).total(),
        allowed: disposition >= tables::disposition_for(level),
    };
    Some(pb::Offer { prices: (1..=3).map(price).collect(), types, influence: sheet.influence() })
}

fn put_on_offer(play: &mut Play, pair: &Pair, disposition: Disposition) {
    let offer = offer(play.game(), &pair.npc, disposition);
    play.publish(about!(ContactOffered, pair, disposition: disposition.into(), offer));
}

pub fn record_encounter(scene: Scene, command: &pb::RecordEncounter) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let disposition: Disposition = limits::choice("disposition", command.disposition)?;
    let feat = limits::name("storyFeat", &command.story_feat)?;
    scene.pair(&pair)?;
    let state = &scene.table.own;
    let resolved = state
        .purses
        .get(&pair.character)
        .is_some_and(|purse| purse.resolved_feats.iter().any(|done| spelling::same(done, &feat)));
    let blocking_feat = if resolved || feat.trim().is_empty() { String::new() } else { feat };
    let qualifies = command.contributed && disposition >= Disposition::Friendly;
    let offers_now = command.offer_now && blocking_feat.is_empty();
    let before = state.connections.get(&pair).map(|connection| (connection.status, connection.disposition));
    let recorded = about!(EncounterRecorded, pair, disposition: disposition.into(), contributed: command.contributed);
    Ok(Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(recorded);
        match before {
            _ if !qualifies => {}
            Some((Status::Active, old)) if disposition > old => {
                play.publish(about!(DispositionRaised, pair, disposition: disposition.into()));
            }
            Some((Status::Active | Status::Blocked, _)) => {}
            _ if offers_now => put_on_offer(play, &pair, disposition),
            None => {
                play.publish(about!(ConnectionOpened, pair, disposition: disposition.into(), story_feat: blocking_feat))
            }
            Some(_) => {}
        }
    }))
}

pub fn resolve_story_feat(scene: Scene, command: &pb::ResolveStoryFeat) -> Result<Plan> {
    let id = CharacterId::parse(&command.character)?;
    let story_feat = limits::required_name("storyFeat", &command.story_feat)?;
    scene.character(&id)?;
    let freed: Vec<_> = rows_of(&scene.table.own.connections, &id)
        .filter(|(_, connection)| {
            connection.status == Status::Blocked && spelling::same(&connection.story_feat, &story_feat)
        })
        .map(|(pair, _)| about!(ConnectionUnblocked, pair))
        .collect();
    limits::events(freed.len() + 1, "Bind fewer NPCs to one feat.")?;
    Ok(Plan::new(move |play| {
        play.publish(pb::StoryFeatResolved { character: (&id).into(), story_feat });
        for event in freed {
            play.publish(event);
        }
    }))
}

/// A level-up lapses the character's old offers, and makes new ones of their potential contacts (P5).
pub fn renew(play: &mut Play, character: &CharacterId) {
    let state = play.game().table.own.clone();
    for pair in state.pairs_in(character, Status::Offered) {
        play.publish(about!(OfferLapsed, pair));
    }
    for (pair, connection) in rows_of(&state.connections, character).filter(|(_, row)| row.status == Status::Potential)
    {
        put_on_offer(play, pair, connection.disposition);
    }
}

/// The session that is ending lapses the offers made before it started.
pub fn lapse_session_offers(play: &mut Play) {
    let state = play.game().table.own.clone();
    let session = play.game().table.session;
    for pair in &state.offered {
        if state.connections.get(pair).is_some_and(|connection| connection.offered_in < session) {
            play.publish(about!(OfferLapsed, pair));
        }
    }
}

/// Tells the table where a change to an NPC's sheet changes an open offer.
pub fn reprice_offers(play: &mut Play, npc: &NpcId) {
    let state = play.game().table.own.clone();
    for pair in state.offered.iter().filter(|pair| pair.npc == *npc) {
        let Some(connection) = state.connections.get(pair) else { continue };
        let offer = offer(play.game(), npc, connection.disposition);
        if offer != connection.offer {
            play.publish(about!(OfferRepriced, pair, offer));
        }
    }
}
