//! Critical failure, and what the character does about it (T19 to T23, R13).

use super::{Plan, Play, Risk, Scene, cultivation::trust_changed, state::Contact, tables, tasks};
use crate::{
    error::Result,
    game::{about, rows_of},
    id::{CharacterId, NpcId, Pair, TaskId},
    limits,
    pb::{self, RelationshipStatus as Status, TrustCause},
    refusal, require,
};

const DAYS_TO_SAVE_THEM: i32 = 7;

/// One row of the table under T19.
pub struct Stakes {
    /// Rectifying costs the gear value divided by this.
    gear_share: Option<i32>,
    pub others_lose: i32,
    pub future_trust_penalty: i32,
    pub trust_dc_penalty: i32,
    pub available_afterwards: bool,
}

pub fn stakes(risk: Risk) -> Stakes {
    let caught = Stakes {
        gear_share: None,
        others_lose: 0,
        future_trust_penalty: 0,
        trust_dc_penalty: 5,
        available_afterwards: true,
    };
    match risk.get() {
        ..=2 => Stakes { gear_share: Some(3), others_lose: 1, future_trust_penalty: 1, trust_dc_penalty: 0, ..caught },
        3 => Stakes { gear_share: Some(2), others_lose: 2, future_trust_penalty: 2, ..caught },
        4 => Stakes { others_lose: 3, available_afterwards: false, ..caught },
        _ => Stakes { others_lose: 4, available_afterwards: false, ..caught },
    }
}

/// Records a critical failure, and says whether the contact fell into trouble.
pub fn critical_failure(play: &mut Play, pair: &Pair, task: &TaskId, risk: Risk) -> bool {
    play.publish(about!(CriticalFailure, pair, task: task.into(), risk: risk.get()));
    if risk == Risk::LOWEST {
        return false;
    }
    let gear = play.game().screen.npcs.get(&pair.npc).map_or(0, |npc| tables::gear_value(&npc.sheet));
    let trouble = pb::Trouble {
        risk: risk.get(),
        cost: stakes(risk).gear_share.map_or(0, |share| gear / share),
        deadline_day: if risk == Risk::HIGHEST { play.today + DAYS_TO_SAVE_THEM } else { 0 },
    };
    play.publish(about!(TroubleStarted, pair, task: task.into(), trouble: Some(trouble)));
    play.set_available(&pair.npc, false);
    tasks::cancel_under_way(play, |other| other.npc == pair.npc);
    true
}

/// Makes the NPC available, unless another character's trouble still holds them.
fn release(play: &mut Play, npc: &NpcId) {
    if play.game().table.own.npc_in_trouble(npc).is_none() {
        play.set_available(npc, true);
    }
}

fn trouble_of(scene: Scene, pair: &Pair) -> Result<pb::Trouble> {
    Ok(Contact::find(scene, pair)?.with_status(&[Status::InTrouble])?.relationship.trouble.unwrap_or_default())
}

pub fn rectify(scene: Scene, command: &pb::RectifyTrouble) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let given = limits::optional("cost", command.cost, limits::GOLD)?;
    let cost = given.unwrap_or(trouble_of(scene, &pair)?.cost);
    Ok(Plan::new(move |play| {
        play.publish(about!(TroubleRectified, pair, cost, cost_given: given.is_some()));
        release(play, &pair.npc);
    }))
}

/// The most events that losing or restoring one of this character's contacts makes.
pub fn most_events(scene: Scene, character: &str) -> usize {
    rows_of(&scene.table.own.relationships, character).count() + 3
}

pub fn abandon(scene: Scene, command: &pb::AbandonContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let risk = Risk::clamped(trouble_of(scene, &pair)?.risk);
    limits::events(most_events(scene, &pair.character), "Rectify the trouble instead.")?;
    Ok(Plan::new(move |play| lose(play, &pair, risk, false)))
}

/// Applies the table: the contact is lost, and word gets round.
pub fn lose(play: &mut Play, pair: &Pair, risk: Risk, too_late: bool) {
    let Stakes { others_lose, future_trust_penalty, trust_dc_penalty, available_afterwards, .. } = stakes(risk);
    let restorable = risk == Risk::HIGHEST;
    play.publish(
        about!(ContactLost, pair, risk: risk.get(), future_trust_penalty, trust_dc_penalty, too_late, restorable),
    );
    let others = rows_of(&play.game().table.own.relationships, &pair.character);
    let losses = others.map(|(other, _)| (other.npc.clone(), -others_lose)).collect();
    spread(play, pair, losses, TrustCause::Fallout);
    if available_afterwards {
        release(play, &pair.npc);
    }
}

/// Moves the Trust of the character's other current contacts, because of what became of this one.
fn spread(play: &mut Play, pair: &Pair, steps: Vec<(NpcId, i32)>, cause: TrustCause) {
    for (npc, steps) in steps {
        let other = Pair { character: pair.character.clone(), npc };
        let current = play.game().table.own.relationships.get(&other).filter(|other| other.is_current());
        if let Some(from) = current.map(|other| other.trust).filter(|from| from.moved(steps) != *from) {
            let changed = trust_changed(&other, from, from.moved(steps), cause);
            play.publish(pb::TrustChanged { because_of: (&pair.npc).into(), ..changed });
        }
    }
}

/// Brings back a contact who was lost at Risk 5. Once that is publicly known, the others get their Trust back (T22).
pub fn restore(scene: Scene, command: &pb::RestoreContact) -> Result<Plan> {
    let pair = Pair::parse(&command.character, &command.npc)?;
    let Contact { npc, relationship, .. } = Contact::find(scene, &pair)?;
    let restores = relationship.restorable;
    let refund = relationship.refund.clone();
    if !restores {
        let name = &npc.name;
        require!(
            refund.is_some(),
            NothingToRestore,
            "{name} is not a contact lost at Risk 5; a grant brings back any other"
        );
        require!(
            command.publicly_known,
            NothingToRestore,
            "{name} is restored already; all that is left is to make it publicly known"
        );
    }
    limits::events(most_events(scene, &pair.character), "Grant the contact instead.")?;
    let refund = refund.filter(|_| command.publicly_known);
    Ok(Plan::new(move |play| {
        if restores {
            play.publish(about!(ContactRestored, pair));
            release(play, &pair.npc);
        }
        if let Some(refund) = refund {
            play.publish(about!(RestorationAnnounced, pair));
            spread(play, &pair, refund, TrustCause::Refund);
        }
    }))
}

fn unsettled(scene: Scene, pair: Option<&Pair>) -> Result {
    let Some(pair) = pair else { return Ok(()) };
    let character = &scene.any_character(&pair.character)?.name;
    let npc = &scene.npc(&pair.npc)?.name;
    Err(refusal!(ContactInTrouble, "{npc} is in trouble for {character}; rectify or abandon that first"))
}

/// Trouble holds an NPC until it is settled, so the GM can't mark them either way (T23).
pub fn check_availability(scene: Scene, npc: &NpcId) -> Result {
    unsettled(scene, scene.table.own.npc_in_trouble(npc))
}

/// A character can't leave play while a contact is in trouble for them (R6).
pub fn check_leaving(scene: Scene, character: &CharacterId) -> Result {
    unsettled(scene, scene.table.own.in_trouble.iter().find(|pair| pair.character == *character))
}
