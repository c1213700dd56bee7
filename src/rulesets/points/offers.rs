//! From an encounter to an offer, and its lapse (P3 to P6).

use super::{Game, Plan, Play, Scene, state::Connection, tables};
use crate::{
    error::Result,
    game::{about, rows_of, spelling},
    id::{CharacterId, NpcId, Pair},
    limits,
    pb::{self, ConnectionStatus as Status, Disposition},
    wording::phrases::plain,
};

/// Types that the GM gave, each once, in the table's spelling where it has them.
pub fn own_types(names: &[String]) -> Vec<String> {
    let mut types: Vec<String> = Vec::new();
    for name in names {
        let name = spelling::find(name, tables::types()).unwrap_or(name);
        if !types.iter().any(|other| spelling::same(other, name)) {
            types.push(name.to_owned());
        }
    }
    types
}

fn offer(game: &Game, npc: &NpcId, disposition: Disposition) -> Option<pb::Offer> {
    let sheet = &game.screen.npcs.get(npc)?.sheet;
    let types = own_types(&sheet.types);
    let price = |level| pb::Price {
        level,
        cost: tables::price(sheet.capability(), level, sheet.influence(), types.len()).total(),
        allowed: disposition >= tables::disposition_for(level),
    };
    let prices = (1..=3).map(price).collect();
    Some(pb::Offer { prices, types, influence: sheet.influence(), has_no_influence: sheet.influence == Some(0) })
}

fn put_on_offer(play: &mut Play, pair: &Pair, disposition: Disposition) {
    let offer = offer(play.game(), &pair.npc, disposition);
    play.publish(about!(ContactOffered, pair, disposition: disposition.into(), offer));
}

/// What an encounter does to a connection.
enum Effect {
    /// It becomes potential, or blocked if there is a story feat.
    Open(Disposition),
    Offer,
    Warm,
    /// With why not, and what would change it.
    Nothing(String),
}

fn effect(before: Option<&Connection>, command: &pb::RecordEncounter, is_bound: bool) -> Effect {
    let disposition = command.disposition();
    let qualifies = command.contributed && disposition >= Disposition::Friendly;
    let Some(before) = before else {
        return match qualifies {
            true if command.offer_now && !is_bound => Effect::Offer,
            true => Effect::Open(disposition),
            false => Effect::Nothing("a connection takes an NPC who is friendly or warmer, and contributed".into()),
        };
    };
    let was = plain(before.disposition);
    Effect::Nothing(match before.status {
        Status::Potential | Status::Offered if is_bound => return Effect::Open(before.disposition),
        Status::Active if qualifies && disposition > before.disposition => return Effect::Warm,
        Status::Active if disposition < before.disposition => {
            format!("they are still a contact, and {was}; retire the contact, or mark them unavailable")
        }
        Status::Active => format!("they are a contact already, and {was}; only a warmer one who contributed counts"),
        Status::Blocked => format!("they are bound to {}; resolve that story feat", before.story_feat),
        _ if qualifies && command.offer_now && !is_bound => return Effect::Offer,
        _ if !qualifies => {
            format!("they stay {}; only a friendly or warmer one who contributed counts", plain(before.status))
        }
        Status::Potential | Status::Offered => {
            format!("the first one fixed them as {was}; offer them now to change that")
        }
        _ if is_bound => format!("they stay {}; resolve the story feat, and then offer them now", plain(before.status)),
        _ => format!("they stay {}; offer them now to give a second chance", plain(before.status)),
    })
}

pub fn record_encounter(scene: Scene, command: &pb::RecordEncounter) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let disposition: Disposition = limits::choice("disposition", command.disposition)?;
    let feat = limits::name("storyFeat", &command.story_feat)?;
    let (character, npc) = scene.pair(&pair)?;
    let state = &scene.table.own;
    let resolved = state
        .purses
        .get(&pair.character)
        .is_some_and(|purse| purse.resolved_feats.iter().any(|done| spelling::same(done, &feat)));
    let blocking_feat = if resolved || feat.trim().is_empty() { String::new() } else { feat };
    let is_bound = !blocking_feat.is_empty();
    let effect = effect(state.connections.get(&pair).map(AsRef::as_ref), command, is_bound);
    let (who, whom) = (&character.name, &npc.name);
    let warning = match &effect {
        Effect::Nothing(why) => Some(format!("This encounter changes nothing between {who} and {whom}: {why}.")),
        Effect::Warm if is_bound => {
            Some(format!("{whom} is {who}'s contact already, so the story feat blocks nothing."))
        }
        Effect::Open(_) if is_bound && command.offer_now => {
            Some(format!("The story feat keeps {whom} from being offered."))
        }
        Effect::Open(_) | Effect::Offer | Effect::Warm => None,
    };
    let recorded = about!(EncounterRecorded, pair, disposition: disposition.into(), contributed: command.contributed);
    let plan = Plan::new(move |play| {
        play.meet(&pair.npc);
        play.publish(recorded);
        match effect {
            Effect::Open(fixed) => {
                play.publish(about!(ConnectionOpened, pair, disposition: fixed.into(), story_feat: blocking_feat))
            }
            Effect::Offer => put_on_offer(play, &pair, disposition),
            Effect::Warm => play.publish(about!(DispositionRaised, pair, disposition: disposition.into())),
            Effect::Nothing(_) => {}
        }
    });
    Ok(plan.warning_of(Vec::from_iter(warning)))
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
